// As much of cuBLAS as the BLAS provider calls.
#include <cublas_v2.h>

#include "driver.h"

struct cublasContext : Object {
  CUstream stream = nullptr;
};

namespace {

cublasStatus_t status(CUresult code) { return code == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE; }

template <class T> struct Matrix {
  T* data;
  bool transposed;
  int64_t leading, stride;

  T& at(int64_t batch, int64_t i, int64_t j) const { return data[batch * stride + (transposed ? j + i * leading : i + j * leading)]; }

  bool holds(int64_t batches, int64_t rows, int64_t columns) const {
    if (leading < std::max<int64_t>(1, transposed ? columns : rows)) return false;
    size_t bytes = (&at(batches - 1, rows - 1, columns - 1) + 1 - data) * sizeof(T);
    return batches * rows * columns == 0 || within(current()->memory, reinterpret_cast<uintptr_t>(data), bytes);
  }
};

template <class T>
CUresult gemm(cublasHandle_t handle, int64_t batches, int64_t m, int64_t n, int64_t k, T alpha, Matrix<const T> a, Matrix<const T> b, T beta, Matrix<T> c) {
  ENTER;
  OWNED(handle);
  REQUIRE(a.holds(batches, m, k) && b.holds(batches, k, n) && c.holds(batches, m, n), CUDA_ERROR_INVALID_VALUE);
  return queue(handle->stream, [=] {
    for (int64_t batch = 0; batch < batches; batch++)
      for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
          T sum = 0;
          for (int64_t l = 0; l < k; l++) sum += a.at(batch, i, l) * b.at(batch, l, j);
          c.at(batch, i, j) = alpha * sum + (beta == 0 ? 0 : beta * c.at(batch, i, j));
        }
    return CUDA_SUCCESS;
  });
}

}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return status([&] {
    ENTER;
    return *handle = make<cublasContext>(), CUDA_SUCCESS;
  }());
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) { return status(destroy(handle)); }

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) { return handle->stream = stream, CUBLAS_STATUS_SUCCESS; }

#define GEMM(name, T) \
  cublasStatus_t name(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int64_t m, int64_t n, int64_t k, \
                      const T* alpha, const T* a, int64_t lda, long long stride_a, const T* b, int64_t ldb, long long stride_b, \
                      const T* beta, T* c, int64_t ldc, long long stride_c, int64_t batches) { \
    return status(gemm<T>(handle, batches, m, n, k, *alpha, {a, op_a == CUBLAS_OP_T, lda, stride_a}, \
                          {b, op_b == CUBLAS_OP_T, ldb, stride_b}, *beta, {c, false, ldc, stride_c})); \
  }

GEMM(cublasSgemmStridedBatched_64, float)
GEMM(cublasDgemmStridedBatched_64, double)
