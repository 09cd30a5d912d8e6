package cu

import (
	"fmt"
	"unsafe"
)

var cublas = &library{
	Library: toolkitLibrary("cuBLAS", "TENON_CUDA_BLAS",
		fileNames{"libcublas.so.%d", "cublas64_%d.dll"}, fileNames{"libcublasLt.so.%d", "cublasLt64_%d.dll"}),
	describe: func(int32) string { return "cuBLAS failed" },
}

const gemmParams = "cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t, int64_t, int64_t, const %s*, " +
	"const %[1]s*, int64_t, long long, const %[1]s*, int64_t, long long, const %[1]s*, %[1]s*, int64_t, long long, int64_t"

var (
	cublasCreate    = cublas.declare("cublasCreate_v2", "cublasHandle_t*")
	cublasDestroy   = cublas.declare("cublasDestroy_v2", "cublasHandle_t")
	cublasSetStream = cublas.declare("cublasSetStream_v2", "cublasHandle_t, cudaStream_t")
	cublasSgemm     = cublas.declare("cublasSgemmStridedBatched_64", fmt.Sprintf(gemmParams, "float"))
	cublasDgemm     = cublas.declare("cublasDgemmStridedBatched_64", fmt.Sprintf(gemmParams, "double"))
)

const (
	operationNone      = 0
	operationTranspose = 1
)

// A BLAS is a handle of cuBLAS.
type BLAS uintptr

// LoadBLAS loads cuBLAS.
func LoadBLAS() error { return cublas.Load() }

// NewBLAS returns a handle for the current context. [LoadBLAS] must have succeeded.
func NewBLAS() (BLAS, error) { return get[BLAS](cublasCreate) }

// Destroy releases b.
func (b BLAS) Destroy() error { return cublasDestroy.call(uintptr(b)) }

// A Matrix is a batch of column-major matrices, or of their transposes.
type Matrix struct {
	Addr            uint64
	Transposed      bool
	Leading, Stride int
}

func (m Matrix) operation() uintptr {
	if m.Transposed {
		return operationTranspose
	}
	return operationNone
}

// A Gemm sets C, which is not transposed, to Alpha * A * B + Beta * C.
type Gemm struct {
	Double         bool // Whether the elements are float64 rather than float32.
	Batch, M, N, K int
	Alpha, Beta    float64
	A, B, C        Matrix
}

// Gemm queues g.
func (b BLAS) Gemm(s Stream, g Gemm) error {
	if err := cublasSetStream.call(uintptr(b), uintptr(s)); err != nil {
		return err
	}
	gemm := cublasSgemm
	alpha := unsafe.Pointer(new(float32(g.Alpha)))
	beta := unsafe.Pointer(new(float32(g.Beta)))
	if g.Double {
		gemm = cublasDgemm
		alpha = unsafe.Pointer(&g.Alpha)
		beta = unsafe.Pointer(&g.Beta)
	}
	return gemm.callWithPointers(uintptr(b), g.A.operation(), g.B.operation(), uintptr(g.M), uintptr(g.N), uintptr(g.K),
		uintptr(alpha), uintptr(g.A.Addr), uintptr(g.A.Leading), uintptr(g.A.Stride),
		uintptr(g.B.Addr), uintptr(g.B.Leading), uintptr(g.B.Stride),
		uintptr(beta), uintptr(g.C.Addr), uintptr(g.C.Leading), uintptr(g.C.Stride), uintptr(g.Batch))
}
