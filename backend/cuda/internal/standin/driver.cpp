// The driver API, for two devices of different architectures.
//
// These environment variables make it pose as another system:
//
//   TENON_STANDIN_DRIVER  the driver's version, such as 12040
//   TENON_STANDIN_CARD    the compute capability of both devices, such as 120
//   TENON_STANDIN_BROKEN  part of the name of a kernel that is to do nothing
//   TENON_STANDIN_RIGID   1 for a driver that refuses to change a graph
#include "driver.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "grid.h"

struct CUfunc_st : Object {
  const Kernel* kernel;
};

struct CUmod_st : Object {
  void* library;
  CUfunction function;
};

struct CUevent_st : Object {
  std::shared_ptr<Queue> queue;
  long position = 0;
  bool asked = false;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

struct CUgraphExec_st : Object {
  std::weak_ptr<Object> source;  // The graph whose nodes name this one's.
  std::vector<Work> work;
};

std::mutex lock;

namespace {

constexpr int kDevices = 2, kArchitectures[kDevices] = {90, 75}, kProcessors[kDevices] = {132, 40};
constexpr size_t kMemory = size_t{8} << 30, kAlignment = 256, kGuard = 1 << 16;

CUctx_st contexts[kDevices];
thread_local std::vector<CUcontext> stack;
bool initialised;
long launches, replays, loose, instantiations, updates, transferred;

size_t round_up(size_t n, size_t step) { return (n + step - 1) / step * step; }

int posed(const char* variable, int otherwise) {
  const char* value = getenv(variable);
  return value ? atoi(value) : otherwise;
}

int driver_version() { return posed("TENON_STANDIN_DRIVER", CUDA_VERSION); }
int architecture_of(int device) { return posed("TENON_STANDIN_CARD", kArchitectures[device]); }
int architecture() { return architecture_of(current() - contexts); }

bool is_broken(const Kernel& kernel) {
  const char* part = getenv("TENON_STANDIN_BROKEN");
  return part && strstr(kernel.name, part);
}

CUresult run_until(Queue& q, long position) {
  for (; q.done < position; q.done++) {
    Work work = std::move(q.work.front());
    q.work.pop_front();
    if (current()->error == CUDA_SUCCESS) current()->error = work();
  }
  return current()->error;
}

CUresult drain(CUstream stream) {
  REQUIRE(!stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  return run_until(*stream->queue, stream->queue->queued);
}

// Memory starts as NaN, and ends against a page that cannot be touched.
CUresult allocate(std::map<uintptr_t, size_t>& ranges, size_t size, uintptr_t* address) {
  REQUIRE(size > 0, CUDA_ERROR_INVALID_VALUE);
  size_t used = 0;
  for (auto [_, n] : ranges) used += n;
  if (size > kMemory - used) return CUDA_ERROR_OUT_OF_MEMORY;
  size_t length = round_up(size, kGuard);
  char* base = static_cast<char*>(mmap(nullptr, length + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (base == MAP_FAILED || mprotect(base + kGuard, length, PROT_READ | PROT_WRITE)) return CUDA_ERROR_OUT_OF_MEMORY;
  memset(base + kGuard, 0xff, length);
  *address = reinterpret_cast<uintptr_t>(base) + kGuard + length - round_up(size, kAlignment);
  ranges[*address] = size;
  return CUDA_SUCCESS;
}

// This waits for nothing, so work that is still queued on the memory will fault.
CUresult release(std::map<uintptr_t, size_t>& ranges, uintptr_t address) {
  REQUIRE(ranges.count(address), CUDA_ERROR_INVALID_VALUE);
  size_t size = ranges[address], length = round_up(size, kGuard);
  munmap(reinterpret_cast<void*>(address + round_up(size, kAlignment) - length - kGuard), length + 2 * kGuard);
  ranges.erase(address);
  return CUDA_SUCCESS;
}

bool reachable(uintptr_t address, size_t size) {
  return within(current()->memory, address, size) || within(current()->pinned, address, size);
}

CUresult queue_copy(CUstream stream, uintptr_t to, uintptr_t from, size_t size) {
  REQUIRE(to + size <= from || from + size <= to, CUDA_ERROR_INVALID_VALUE);
  return queue(stream, [=] {
    REQUIRE(reachable(to, size) && reachable(from, size), CUDA_ERROR_ILLEGAL_ADDRESS);
    memcpy(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), size);
    return CUDA_SUCCESS;
  });
}

template <class T> CUresult queue_fill(CUdeviceptr to, T value, size_t count, CUstream stream) {
  ENTER;
  ON_DEVICE(to, count * sizeof(T));
  REQUIRE(to % sizeof(T) == 0, CUDA_ERROR_INVALID_VALUE);
  return queue(stream, [=] {
    ON_DEVICE(to, count * sizeof(T));
    std::fill_n(reinterpret_cast<T*>(to), count, value);
    return CUDA_SUCCESS;
  });
}

bool all_reachable(const Kernel& kernel, const std::vector<uintptr_t>& params) {
  return std::all_of(params.begin(), params.begin() + kernel.pointers, [](uintptr_t p) { return !p || reachable(p, 0); });
}

// Checks a grid, and gives the work that runs it.
CUresult grid_work(CUfunction function, unsigned blocks, unsigned threads, void** arguments, Work* work) {
  OWNED(function);
  const Kernel* kernel = function->kernel;
  REQUIRE(0 < blocks && blocks < 1u << 31 && 0 < threads && threads <= 1024 && threads % 32 == 0, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(int(threads) <= kernel->max_threads && kernel->param_bytes <= 4096, CUDA_ERROR_INVALID_VALUE);
  std::vector<uintptr_t> params(kernel->param_bytes / sizeof(uintptr_t));
  memcpy(params.data(), arguments[0], kernel->param_bytes);
  REQUIRE(all_reachable(*kernel, params), CUDA_ERROR_INVALID_VALUE);
  *work = [=] {
    OWNED(function);
    REQUIRE(all_reachable(*kernel, params), CUDA_ERROR_ILLEGAL_ADDRESS);
    launches++;
    if (is_broken(*kernel)) return CUDA_SUCCESS;
    const char* complaint = run_grid(*kernel, params.data(), blocks, threads);
    return complaint ? refuse(CUDA_ERROR_LAUNCH_FAILED, kernel->name, complaint) : CUDA_SUCCESS;
  };
  return CUDA_SUCCESS;
}

}  // namespace

CUcontext current() { return stack.empty() ? nullptr : stack.back(); }

CUresult refuse(CUresult code, const char* function, const char* why) {
  fprintf(stderr, "CUDA stand-in: %s: refused: %s\n", function, why);
  return code;
}

bool within(const std::map<uintptr_t, size_t>& ranges, uintptr_t address, size_t size) {
  auto range = ranges.upper_bound(address);
  return range != ranges.begin() && (--range, address + size <= range->first + range->second);
}

CUresult queue(CUstream stream, Work work) {
  OWNED(stream);
  stream->after_kernel = false;
  if (stream->capture) {
    CUgraph graph = stream->capture;
    graph->last = &graph->nodes.emplace_back(graph->work.size());
    graph->work.push_back(std::move(work));
  } else {
    stream->queue->work.push_back(std::move(work));
    stream->queue->queued++;
  }
  return current()->error;
}

CUresult destroy(const void* handle) {
  ENTER;
  OWNED(handle);
  current()->objects.erase(handle);
  return CUDA_SUCCESS;
}

// For tests: the grids and graphs that have run, and the things that have not been released.
extern "C" long standin_launches() { return std::lock_guard(lock), launches; }
extern "C" long standin_replays() { return std::lock_guard(lock), replays; }
// The grids that were launched outside any graph, the graphs that were made ready, and the nodes that were changed.
extern "C" long standin_loose() { return std::lock_guard(lock), loose; }
extern "C" long standin_instantiations() { return std::lock_guard(lock), instantiations; }
extern "C" long standin_updates() { return std::lock_guard(lock), updates; }
// The bytes that have been sent to a device or fetched from one.
extern "C" long standin_transferred() { return std::lock_guard(lock), transferred; }
extern "C" long standin_matrix_products() { return std::lock_guard(lock), matrix_products; }

extern "C" long standin_live() {
  std::lock_guard held(lock);
  long n = 0;
  for (CUctx_st& c : contexts) n += c.users + c.objects.size() + c.memory.size() + c.pinned.size();
  return n;
}

CUresult cuInit(unsigned flags) {
  std::lock_guard held(lock);
  REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
  initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) { return *version = driver_version(), CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult code, const char** text) {
  *text = code == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "refused by the stand-in";
  return CUDA_SUCCESS;
}

#define DEVICE(device) \
  std::lock_guard held(lock); \
  REQUIRE(initialised, CUDA_ERROR_NOT_INITIALIZED); \
  REQUIRE(0 <= device && device < kDevices, CUDA_ERROR_INVALID_DEVICE)

CUresult cuDeviceGetCount(int* count) {
  DEVICE(0);
  return *count = kDevices, CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  DEVICE(ordinal);
  return *device = ordinal, CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  DEVICE(device);
  return snprintf(name, size, "stand-in on the host"), CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  DEVICE(device);
  return *bytes = kMemory, CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  DEVICE(device);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return *value = 0, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return *value = 1 << 16, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = kProcessors[device], CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = architecture_of(device) / 10, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = architecture_of(device) % 10, CUDA_SUCCESS;
    default: return refuse(CUDA_ERROR_INVALID_VALUE, __func__, "an unknown attribute");
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  DEVICE(device);
  *context = &contexts[device];
  contexts[device].users++;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  DEVICE(device);
  REQUIRE(contexts[device].users > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--contexts[device].users == 0) contexts[device].error = CUDA_SUCCESS;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  std::lock_guard held(lock);
  REQUIRE(contexts <= context && context < contexts + kDevices && context->users > 0, CUDA_ERROR_INVALID_CONTEXT);
  stack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  std::lock_guard held(lock);
  REQUIRE(current(), CUDA_ERROR_INVALID_CONTEXT);
  *context = current();
  stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  ENTER;
  for (CUstream stream : current()->streams)
    if (CUresult code = drain(stream)) return code;
  return current()->error;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  ENTER;
  return allocate(current()->memory, size, reinterpret_cast<uintptr_t*>(address));
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER;
  return release(current()->memory, address);
}

CUresult cuMemHostAlloc(void** address, size_t size, unsigned flags) {
  ENTER;
  REQUIRE(flags == CU_MEMHOSTALLOC_DEVICEMAP, CUDA_ERROR_INVALID_VALUE);
  return allocate(current()->pinned, size, reinterpret_cast<uintptr_t*>(address));
}

CUresult cuMemFreeHost(void* address) {
  ENTER;
  return release(current()->pinned, reinterpret_cast<uintptr_t>(address));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  ENTER;
  ON_DEVICE(to, size);
  REQUIRE(within(current()->pinned, reinterpret_cast<uintptr_t>(from), size), CUDA_ERROR_INVALID_VALUE);
  transferred += size;
  return queue_copy(stream, to, reinterpret_cast<uintptr_t>(from), size);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER;
  ON_DEVICE(from, size);
  REQUIRE(within(current()->pinned, reinterpret_cast<uintptr_t>(to), size), CUDA_ERROR_INVALID_VALUE);
  transferred += size;
  return queue_copy(stream, reinterpret_cast<uintptr_t>(to), from, size);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER;
  ON_DEVICE(to, size);
  ON_DEVICE(from, size);
  return queue_copy(stream, to, from, size);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) { return queue_fill(to, value, count, stream); }
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) { return queue_fill(to, value, count, stream); }

CUresult cuModuleLoadData(CUmodule* module, const void* bytes) {
  ENTER;
  auto image = static_cast<const Image*>(bytes);
  REQUIRE(memcmp(image->magic, "standin", 8) == 0, CUDA_ERROR_INVALID_IMAGE);
  REQUIRE(image->architecture <= architecture(), CUDA_ERROR_NO_BINARY_FOR_GPU);
  REQUIRE(image->ptx || image->architecture / 10 == architecture() / 10, CUDA_ERROR_NO_BINARY_FOR_GPU);
  REQUIRE(image->compiler / 1000 <= driver_version() / 1000, CUDA_ERROR_INVALID_IMAGE);
  REQUIRE(!image->ptx || image->compiler <= driver_version(), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  static long loaded;  // The loader takes a name that it has seen for the same library.
  auto path = std::filesystem::temp_directory_path() / ("standin-" + std::to_string(getpid()) + "-" + std::to_string(loaded++));
  std::ofstream(path).write(reinterpret_cast<const char*>(image + 1), image->size);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  std::filesystem::remove(path);
  if (!library) return refuse(CUDA_ERROR_INVALID_IMAGE, __func__, dlerror());
  auto kernel = static_cast<const Kernel*>(dlsym(library, "standin_kernel"));
  REQUIRE(kernel->shared_end - kernel->shared_begin <= 48 << 10, CUDA_ERROR_INVALID_IMAGE);
  *module = make<CUmod_st>();
  (*module)->library = library;
  (*module)->function = make<CUfunc_st>();
  (*module)->function->kernel = kernel;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  ENTER;
  OWNED(module);
  REQUIRE(strcmp(name, module->function->kernel->name) == 0, CUDA_ERROR_NOT_FOUND);
  return *function = module->function, CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER;
  OWNED(module);
  dlclose(module->library);
  current()->objects.erase(module->function);
  current()->objects.erase(module);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  ENTER;
  CUstream stream = config->hStream;
  OWNED(stream);
  REQUIRE(config->gridDimY == 1 && config->gridDimZ == 1 && config->blockDimY == 1 && config->blockDimZ == 1, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(config->sharedMemBytes == 0 && !extra, CUDA_ERROR_INVALID_VALUE);
  for (unsigned i = 0; i < config->numAttrs; i++) {
    REQUIRE(config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(architecture() >= 90 && stream->after_kernel, CUDA_ERROR_NOT_SUPPORTED);
  }
  Work work;
  if (CUresult code = grid_work(function, config->gridDimX, config->blockDimX, arguments, &work)) return code;
  CUresult code = queue(stream, std::move(work));
  stream->after_kernel = true;
  if (stream->capture) {
    stream->capture->last->is_kernel = true;
  } else {
    loose++;
  }
  return code;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  ENTER;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
  current()->streams.push_back(*stream = make<CUstream_st>());
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER;
  OWNED(stream);
  REQUIRE(stream->queue->work.empty(), CUDA_ERROR_NOT_READY);
  std::erase(current()->streams, stream);
  current()->objects.erase(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER;
  OWNED(stream);
  return drain(stream);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER;
  OWNED(event);
  REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
  return queue(stream, [q = event->queue, position = event->position] { return q ? run_until(*q, position) : CUDA_SUCCESS; });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  ENTER;
  return *event = make<CUevent_st>(), CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER;
  OWNED(event);
  OWNED(stream);
  REQUIRE(!stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  event->time = std::make_shared<std::chrono::steady_clock::time_point>();
  event->queue = stream->queue;
  event->position = stream->queue->queued + 1;
  event->asked = false;
  return queue(stream, [time = event->time] { return *time = std::chrono::steady_clock::now(), CUDA_SUCCESS; });
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER;
  OWNED(event);
  return event->queue ? run_until(*event->queue, event->position) : CUDA_SUCCESS;
}

// To ask twice is to wait.
CUresult cuEventQuery(CUevent event) {
  ENTER;
  OWNED(event);
  if (!event->queue || event->queue->done >= event->position) return current()->error;
  return std::exchange(event->asked, true) ? run_until(*event->queue, event->position) : CUDA_ERROR_NOT_READY;
}

#undef cuEventElapsedTime  // Drivers before 12.8 have only the first version.
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  ENTER;
  for (CUevent event : {start, end}) {
    OWNED(event);
    REQUIRE(event->queue, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(event->queue->done >= event->position, CUDA_ERROR_NOT_READY);
  }
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  ENTER;
  OWNED(stream);
  REQUIRE(!stream->capture && mode == CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_ILLEGAL_STATE);
  stream->capture = make<CUgraph_st>();
  stream->after_kernel = false;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  ENTER;
  OWNED(stream);
  REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  *graph = std::exchange(stream->capture, nullptr);
  stream->after_kernel = false;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long) {
  ENTER;
  OWNED(graph);
  instantiations++;
  *exec = make<CUgraphExec_st>();
  (*exec)->source = current()->objects[graph];
  (*exec)->work = graph->work;
  return CUDA_SUCCESS;
}

// Drivers before 12.3 have no later version.
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                              const CUgraphNode** last, size_t* count) {
  ENTER;
  OWNED(stream);
  REQUIRE(stream->capture && status && !id && !graph, CUDA_ERROR_INVALID_VALUE);
  *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  *last = &stream->capture->last;
  *count = stream->capture->last ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* params) {
  ENTER;
  OWNED(exec);
  if (posed("TENON_STANDIN_RIGID", 0)) return CUDA_ERROR_INVALID_VALUE;
  auto source = std::static_pointer_cast<CUgraph_st>(exec->source.lock());
  REQUIRE(source && std::ranges::any_of(source->nodes, [=](auto& own) { return &own == node; }), CUDA_ERROR_INVALID_VALUE);
  REQUIRE(node->is_kernel && params->sharedMemBytes == 0 && !params->extra && !params->kern, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(params->gridDimY == 1 && params->gridDimZ == 1 && params->blockDimY == 1 && params->blockDimZ == 1, CUDA_ERROR_INVALID_VALUE);
  updates++;
  return grid_work(params->func, params->gridDimX, params->blockDimX, params->kernelParams, &exec->work[node->position]);
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  ENTER;
  OWNED(exec);
  return queue(stream, [all = exec->work] {  // A copy, since a later change must not reach this launch.
    replays++;
    for (const Work& work : all)
      if (CUresult code = work()) return code;
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }
CUresult cuGraphExecDestroy(CUgraphExec exec) { return destroy(exec); }
