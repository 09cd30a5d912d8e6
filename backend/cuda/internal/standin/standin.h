// A stand-in, for tests, for the CUDA driver and NVRTC. It compiles a kernel's source with the
// host's C++ compiler and runs its threads one at a time. It is stricter than a real driver,
// and leaves queued work undone until something waits for it.
//
// This file is what the library and the kernels that it compiles agree on.
#pragma once

struct Coordinate { unsigned x; };

// The types that tensor cores multiply.
enum Factor { kFloat16, kBFloat16, kTF32 };

// What a running kernel sees of the scheduler.
struct Runtime {
  Coordinate thread, block;
  void (*barrier)(int line);
  unsigned long long (*shuffle)(unsigned long long value, int mask);
  bool misaligned;

  // See matrix.cpp.
  void (*mma)(Factor factor, float* sums, const unsigned* a, const unsigned* b);
  void (*ldmatrix)(bool transposed, unsigned* words, const void* row);
  void (*start_copy)(void* to, const void* from, bool present);
  void (*commit_copies)();
  void (*wait_for_copies)(int pending);
};

// What a compiled kernel exports, by the name standin_kernel.
struct Kernel {
  const char* name;
  void (*run)(const void* params, Runtime* runtime);
  int param_bytes;
  int pointers;  // The parameters start with this many.
  int max_threads;
  bool meets;  // Whether its threads ever wait for each other.
  char *shared_begin, *shared_end;
};

// What the stand-in's compiler puts before a shared object, to make an image.
struct Image {
  char magic[8];
  long architecture, size;
  long compiler;  // Its version, as 1000 * major + 10 * minor.
  bool ptx;
};

// Runs a grid. It returns a complaint, or null.
const char* run_grid(const Kernel& kernel, const void* params, unsigned blocks, unsigned threads);
