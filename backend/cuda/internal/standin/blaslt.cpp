// As much of cuBLASLt as large products use. It computes in the plainest way, and refuses what the
// real library's manual does not allow.
#include <cublasLt.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "driver.h"

struct cublasLtContext : Object {};

namespace {

constexpr int kAlgorithms = 2;
constexpr size_t kWorkspace = 1 << 20, kWorkspaceAlignment = 256;

// A descriptor is its attributes, each of which must be set with its own size.
struct Descriptor {
  std::map<int, size_t> sizes;
  std::map<int, uint64_t> values;

  int64_t operator[](int attribute) const { return values.count(attribute) ? values.at(attribute) : 0; }
};

long descriptors, products;

const Descriptor& of(const void* handle) { return *static_cast<const Descriptor*>(handle); }

template <class Handle> cublasStatus_t create(Handle* handle, Descriptor descriptor) {
  std::lock_guard held(lock);
  descriptors++;
  *handle = reinterpret_cast<Handle>(new Descriptor(descriptor));
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t discard(void* handle) {
  std::lock_guard held(lock);
  descriptors--;
  delete static_cast<Descriptor*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set(void* handle, int attribute, const void* value, size_t size) {
  auto descriptor = static_cast<Descriptor*>(handle);
  if (!descriptor->sizes.count(attribute) || descriptor->sizes[attribute] != size) return CUBLAS_STATUS_INVALID_VALUE;
  memcpy(&(descriptor->values[attribute] = 0), value, size);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t status(CUresult code) { return code == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE; }

// A batch of column-major matrices, or of their transposes.
struct Matrices {
  uintptr_t address;
  int64_t type, rows, columns, leading, batches, stride;
  bool transposed;

  Matrices(const void* data, const Descriptor& layout, int64_t operation = CUBLAS_OP_N)
      : address(reinterpret_cast<uintptr_t>(data)), type(layout[CUBLASLT_MATRIX_LAYOUT_TYPE]),
        rows(layout[CUBLASLT_MATRIX_LAYOUT_ROWS]), columns(layout[CUBLASLT_MATRIX_LAYOUT_COLS]),
        leading(layout[CUBLASLT_MATRIX_LAYOUT_LD]), batches(layout[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT]),
        stride(layout[CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET]), transposed(operation == CUBLAS_OP_T) {
    if (transposed) std::swap(rows, columns);
  }

  size_t size() const { return type == CUDA_R_32F ? 4 : 2; }
  uintptr_t at(int64_t batch, int64_t i, int64_t j) const { return address + (batch * stride + (transposed ? j + i * leading : i + j * leading)) * size(); }

  bool on_device(size_t alignment) const {
    size_t bytes = at(batches - 1, rows - 1, columns - 1) + size() - address;
    return leading >= (transposed ? columns : rows) && address % alignment == 0 && within(current()->memory, address, bytes);
  }

  float load(int64_t batch, int64_t i, int64_t j) const {
    auto element = reinterpret_cast<const void*>(at(batch, i, j));
    if (type == CUDA_R_32F) return *static_cast<const float*>(element);
    if (type == CUDA_R_16F) return *static_cast<const _Float16*>(element);
    return std::bit_cast<float>(uint32_t{*static_cast<const uint16_t*>(element)} << 16);
  }

  void store(int64_t batch, int64_t i, int64_t j, float x) const {
    auto element = reinterpret_cast<void*>(at(batch, i, j));
    uint32_t bits = std::bit_cast<uint32_t>(x);
    if (type == CUDA_R_32F) *static_cast<float*>(element) = x;
    if (type == CUDA_R_16F) *static_cast<_Float16*>(element) = x;
    if (type == CUDA_R_16BF) *static_cast<uint16_t*>(element) = x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

float to_tf32(float x) { return std::isfinite(x) ? std::bit_cast<float>((std::bit_cast<uint32_t>(x) + 0x1000) & 0xffffe000) : x; }

// What the stand-in keeps in an algorithm.
enum { kAlignmentWord, kWorkspaceWord };

CUresult multiply(cublasLtHandle_t handle, const Descriptor& operation, float alpha, Matrices a, Matrices b, float beta, Matrices c,
                  Matrices d, cublasLtMatmulAlgo_t algorithm, uintptr_t workspace, size_t workspace_bytes, CUstream stream) {
  ENTER;
  OWNED(handle);
  constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;
  size_t alignment = algorithm.data[kAlignmentWord], used = algorithm.data[kWorkspaceWord];
  bool tf32 = operation[CUBLASLT_MATMUL_DESC_COMPUTE_TYPE] == CUBLAS_COMPUTE_32F_FAST_TF32;
  bool biased = operation[CUBLASLT_MATMUL_DESC_EPILOGUE] == CUBLASLT_EPILOGUE_BIAS;
  Matrices bias = d;
  bias.address = operation[CUBLASLT_MATMUL_DESC_BIAS_POINTER];
  bias.batches = bias.columns = 1;
  REQUIRE(alignment > 0 && operation[CUBLASLT_MATMUL_DESC_SCALE_TYPE] == CUDA_R_32F, invalid);
  REQUIRE(tf32 ? a.type == CUDA_R_32F : operation[CUBLASLT_MATMUL_DESC_COMPUTE_TYPE] == CUBLAS_COMPUTE_32F, invalid);
  REQUIRE(a.type == b.type && c.type == d.type && (d.type == a.type || d.type == CUDA_R_32F), invalid);
  REQUIRE(a.rows == d.rows && b.columns == d.columns && a.columns == b.rows && c.rows == d.rows && c.columns == d.columns, invalid);
  for (const Matrices& m : {a, b, c, d}) REQUIRE(m.batches == d.batches && m.on_device(alignment), invalid);
  REQUIRE(c.address != d.address || (c.leading == d.leading && c.stride == d.stride), invalid);
  REQUIRE(!biased || bias.on_device(alignment), invalid);
  REQUIRE(used <= workspace_bytes && workspace % kWorkspaceAlignment == 0, invalid);
  REQUIRE(workspace_bytes == 0 || within(current()->memory, workspace, workspace_bytes), invalid);
  return queue(stream, [=] {
    products++;
    if (used > 0) memset(reinterpret_cast<void*>(workspace), 0xff, workspace_bytes);
    auto factor = [=](float x) { return tf32 ? to_tf32(x) : x; };
    for (int64_t batch = 0; batch < d.batches; batch++)
      for (int64_t j = 0; j < d.columns; j++)
        for (int64_t i = 0; i < d.rows; i++) {
          float sum = 0;
          for (int64_t k = 0; k < a.columns; k++) sum += factor(a.load(batch, i, k)) * factor(b.load(batch, k, j));
          d.store(batch, i, j, alpha * sum + (beta == 0 ? 0 : beta * c.load(batch, i, j)) + (biased ? bias.load(0, i, 0) : 0));
        }
    return CUDA_SUCCESS;
  });
}

}  // namespace

// For tests: the products that have run, and the descriptors that have not been destroyed.
extern "C" long standin_library_products() { return std::lock_guard(lock), products; }
extern "C" long standin_library_descriptors() { return std::lock_guard(lock), descriptors; }

size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return status([&] {
    ENTER;
    return *handle = make<cublasLtContext>(), CUDA_SUCCESS;
  }());
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return status(destroy(handle)); }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle, cublasComputeType_t compute, cudaDataType_t scale) {
  return create(handle, {{{CUBLASLT_MATMUL_DESC_TRANSA, 4}, {CUBLASLT_MATMUL_DESC_TRANSB, 4}, {CUBLASLT_MATMUL_DESC_EPILOGUE, 4},
                          {CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8}},
                         {{CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute}, {CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale}}});
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle, cudaDataType type, uint64_t rows, uint64_t columns, int64_t leading) {
  return create(handle, {{{CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4}, {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8}},
                         {{CUBLASLT_MATRIX_LAYOUT_TYPE, type}, {CUBLASLT_MATRIX_LAYOUT_ROWS, rows}, {CUBLASLT_MATRIX_LAYOUT_COLS, columns},
                          {CUBLASLT_MATRIX_LAYOUT_LD, leading}, {CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1}}});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* handle) {
  Descriptor preference = {{{CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 8}, {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 4}}, {}};
  for (int alignment = CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES; alignment <= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES; alignment++) {
    preference.sizes[alignment] = 4;
    preference.values[alignment] = 256;
  }
  return create(handle, preference);
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) { return discard(handle); }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) { return discard(handle); }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t handle) { return discard(handle); }

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t handle, cublasLtMatmulDescAttributes_t attribute, const void* value, size_t size) {
  return set(handle, attribute, value, size);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle, cublasLtMatrixLayoutAttribute_t attribute, const void* value, size_t size) {
  return set(handle, attribute, value, size);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t handle, cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t size) {
  return set(handle, attribute, value, size);
}

// A real library declines some products, and so does this one: those with a batch of 7.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t d, cublasLtMatmulPreference_t handle, int wanted,
                                              cublasLtMatmulHeuristicResult_t* results, int* count) {
  if (of(d)[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] == 7) return CUBLAS_STATUS_NOT_SUPPORTED;
  const Descriptor& preference = of(handle);
  cublasLtMatmulHeuristicResult_t result = {};
  result.workspaceSize = std::min<size_t>(preference[CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES], kWorkspace);
  result.algo.data[kWorkspaceWord] = result.workspaceSize;
  for (int alignment = CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES; alignment <= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES; alignment++)
    result.algo.data[kAlignmentWord] = std::max<uint64_t>(result.algo.data[kAlignmentWord], preference[alignment]);
  *count = std::min(wanted, kAlgorithms);
  std::fill_n(results, *count, result);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description, const void* alpha, const void* a,
                              cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                              cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* algorithm,
                              void* workspace, size_t workspace_bytes, cudaStream_t stream) {
  const Descriptor& operation = of(description);
  return status(multiply(handle, operation, *static_cast<const float*>(alpha), {a, of(a_layout), operation[CUBLASLT_MATMUL_DESC_TRANSA]},
                         {b, of(b_layout), operation[CUBLASLT_MATMUL_DESC_TRANSB]}, *static_cast<const float*>(beta), {c, of(c_layout)},
                         {d, of(d_layout)}, *algorithm, reinterpret_cast<uintptr_t>(workspace), workspace_bytes, stream));
}
