// The state of the stand-in's driver. One lock guards it all.
#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "standin.h"

using Work = std::function<CUresult()>;

// Something that belongs to a context, and may be used only while that is current.
struct Object {
  virtual ~Object() = default;
};

struct Queue {
  std::deque<Work> work;
  long queued = 0, done = 0;
};

struct CUgraphNode_st {
  size_t position;  // In the work of its graph.
  bool is_kernel = false;
};

struct CUgraph_st : Object {
  std::vector<Work> work;
  std::deque<CUgraphNode_st> nodes;
  CUgraphNode last = nullptr;
};

struct CUstream_st : Object {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  CUgraph capture = nullptr;
  bool after_kernel = false;
};

struct CUctx_st {
  int users = 0;
  CUresult error = CUDA_SUCCESS;  // As on a device, a fault spoils the context.
  std::map<const void*, std::shared_ptr<Object>> objects;
  std::map<uintptr_t, size_t> memory, pinned;
  std::vector<CUstream> streams;
};

extern std::mutex lock;
CUcontext current();

// Explains on standard error why a call is refused, and returns the code.
CUresult refuse(CUresult code, const char* function, const char* why);

bool within(const std::map<uintptr_t, size_t>& ranges, uintptr_t address, size_t size);
CUresult queue(CUstream stream, Work work);
CUresult destroy(const void* handle);

#define REQUIRE(condition, code) \
  if (!(condition)) return refuse(code, __func__, #condition)
#define ENTER \
  std::lock_guard<std::mutex> held(lock); \
  REQUIRE(current() && current()->users > 0, CUDA_ERROR_INVALID_CONTEXT)
#define OWNED(handle) REQUIRE(current()->objects.count(handle), CUDA_ERROR_INVALID_HANDLE)
#define ON_DEVICE(address, size) REQUIRE(within(current()->memory, address, size), CUDA_ERROR_INVALID_VALUE)

template <class T> T* make() {
  auto object = std::make_shared<T>();
  current()->objects[object.get()] = object;
  return object.get();
}
