// Runs the threads of a block as coroutines. Each warp runs as far as it can before the next
// starts, and blocks take turns at going forward and backward, so a missing barrier shows.
#undef _FORTIFY_SOURCE  // It forbids a jump to another stack.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "grid.h"

namespace {

constexpr size_t kStackBytes = (64 << 10) + 320;  // Not a power of two, which would crowd one cache set.

enum State { kEnded, kAtBarrier, kAtShuffle, kAtInstruction };

struct Thread {
  jmp_buf resume;
  bool made;
  State state;
  int detail;  // The barrier's line, or the shuffle's mask.
  unsigned long long value;
  WarpInstruction instruction;
  void* operands;
};

Thread threads[kMaxThreads];
jmp_buf scheduler;
Runtime runtime;
const Kernel* kernel;
const void* params;
const char* late_complaint;

void pause(State state, int detail) {
  Thread& t = threads[runtime.thread.x];
  t.state = state;
  t.detail = detail;
  if (!_setjmp(t.resume)) _longjmp(scheduler, 1);
}

void thread_main() {
  for (;;) {
    kernel->run(params, &runtime);
    pause(kEnded, 0);
  }
}

// A context starts a thread on its own stack. After that, jumps are cheaper: they make no system call.
__attribute__((noinline)) void resume(int i) {
  static char* stacks = static_cast<char*>(malloc(kMaxThreads * kStackBytes));
  runtime.thread.x = i;
  if (_setjmp(scheduler)) return;
  if (threads[i].made) _longjmp(threads[i].resume, 1);
  threads[i].made = true;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks + i * kStackBytes, 0, kStackBytes};
  makecontext(&context, thread_main, 0);
  setcontext(&context);
}

bool together(int first, int count) {
  return std::all_of(threads + first, threads + first + count,
                     [&](Thread& t) { return t.state == threads[first].state && t.detail == threads[first].detail; });
}

const char* run_instruction(int first) {
  void* operands[kWarp];
  for (int lane = 0; lane < kWarp; lane++) {
    if (threads[first + lane].instruction != threads[first].instruction) return "the threads of a warp went to different instructions";
    operands[lane] = threads[first + lane].operands;
  }
  return threads[first].instruction(operands);
}

const char* run_warp(int first, bool backward) {
  for (;;) {
    for (int lane = 0; lane < kWarp; lane++) resume(first + (backward ? kWarp - 1 - lane : lane));
    if (!together(first, kWarp)) return "the threads of a warp went to different barriers or shuffles";
    if (threads[first].state == kAtInstruction) {
      if (const char* complaint = run_instruction(first)) return complaint;
      continue;
    }
    if (threads[first].state != kAtShuffle) return nullptr;
    for (int lane = 0; lane < kWarp; lane++)
      if (int other = lane ^ threads[first].detail; lane < other) std::swap(threads[first + lane].value, threads[first + other].value);
  }
}

const char* run_block(int count, bool backward) {
  if (kernel->shared_begin) memset(kernel->shared_begin, 0xff, kernel->shared_end - kernel->shared_begin);
  do {
    for (int first = 0; first < count; first += kWarp)
      if (const char* complaint = run_warp(backward ? count - kWarp - first : first, backward)) return complaint;
    if (!together(0, count)) return "the warps of a block went to different barriers";
  } while (threads[0].state == kAtBarrier);
  return drop_copies(count) ? "a block ended before its copies did" : nullptr;
}

// Threads that never wait need no stacks of their own.
const char* run_alone(int count, bool backward) {
  for (int i = 0; i < count; i++) {
    runtime.thread.x = backward ? count - 1 - i : i;
    kernel->run(params, &runtime);
  }
  return nullptr;
}

}  // namespace

const Kernel& running() { return *kernel; }
int running_thread() { return runtime.thread.x; }
void complain(const char* complaint) { late_complaint = complaint; }

void meet_warp(WarpInstruction instruction, void* operands) {
  threads[runtime.thread.x].instruction = instruction;
  threads[runtime.thread.x].operands = operands;
  pause(kAtInstruction, 0);
}

const char* run_grid(const Kernel& k, const void* p, unsigned blocks, unsigned count) {
  kernel = &k;
  params = p;
  runtime = {};
  late_complaint = nullptr;
  add_matrix_instructions(runtime);
  runtime.barrier = [](int line) { pause(kAtBarrier, line); };
  runtime.shuffle = [](unsigned long long value, int mask) {
    threads[runtime.thread.x].value = value;
    pause(kAtShuffle, mask);
    return threads[runtime.thread.x].value;
  };
  for (unsigned block = blocks; block-- > 0;) {
    runtime.block.x = block;
    if (const char* complaint = (k.meets ? run_block : run_alone)(count, block % 2)) {
      for (Thread& t : threads) t.made = false;  // They were stopped half way.
      drop_copies(count);
      return complaint;
    }
  }
  return runtime.misaligned ? "an access was misaligned" : late_complaint;
}
