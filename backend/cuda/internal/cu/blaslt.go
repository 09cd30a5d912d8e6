package cu

import (
	"errors"
	"fmt"
	"structs"
	"unsafe"

	"github.com/tenon/tenon/tensor"
)

var cublasLt = &library{
	Library:  toolkitLibrary("cuBLASLt", "TENON_CUDA_BLASLT", fileNames{"libcublasLt.so.%d", "cublasLt64_%d.dll"}),
	describe: func(int32) string { return "cuBLASLt failed" },
}

var (
	cublasLtGetVersion = cublasLt.declare("cublasLtGetVersion", "void")
	cublasLtCreate     = cublasLt.declare("cublasLtCreate", "cublasLtHandle_t*")
	cublasLtDestroy    = cublasLt.declare("cublasLtDestroy", "cublasLtHandle_t")

	ltDescCreate  = cublasLt.declare("cublasLtMatmulDescCreate", "cublasLtMatmulDesc_t*, cublasComputeType_t, cudaDataType_t")
	ltDescDestroy = cublasLt.declare("cublasLtMatmulDescDestroy", "cublasLtMatmulDesc_t")
	ltDescSet     = cublasLt.declare("cublasLtMatmulDescSetAttribute",
		"cublasLtMatmulDesc_t, cublasLtMatmulDescAttributes_t, const void*, size_t")

	ltLayoutCreate  = cublasLt.declare("cublasLtMatrixLayoutCreate", "cublasLtMatrixLayout_t*, cudaDataType, uint64_t, uint64_t, int64_t")
	ltLayoutDestroy = cublasLt.declare("cublasLtMatrixLayoutDestroy", "cublasLtMatrixLayout_t")
	ltLayoutSet     = cublasLt.declare("cublasLtMatrixLayoutSetAttribute",
		"cublasLtMatrixLayout_t, cublasLtMatrixLayoutAttribute_t, const void*, size_t")

	ltPreferenceCreate  = cublasLt.declare("cublasLtMatmulPreferenceCreate", "cublasLtMatmulPreference_t*")
	ltPreferenceDestroy = cublasLt.declare("cublasLtMatmulPreferenceDestroy", "cublasLtMatmulPreference_t")
	ltPreferenceSet     = cublasLt.declare("cublasLtMatmulPreferenceSetAttribute",
		"cublasLtMatmulPreference_t, cublasLtMatmulPreferenceAttributes_t, const void*, size_t")

	ltHeuristic = cublasLt.declare("cublasLtMatmulAlgoGetHeuristic", "cublasLtHandle_t, cublasLtMatmulDesc_t, "+
		"cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, "+
		"cublasLtMatmulPreference_t, int, cublasLtMatmulHeuristicResult_t*, int*")
	ltMatmul = cublasLt.declare("cublasLtMatmul", "cublasLtHandle_t, cublasLtMatmulDesc_t, const void*, "+
		"const void*, cublasLtMatrixLayout_t, const void*, cublasLtMatrixLayout_t, const void*, "+
		"const void*, cublasLtMatrixLayout_t, void*, cublasLtMatrixLayout_t, const cublasLtMatmulAlgo_t*, void*, size_t, cudaStream_t")
)

// The header's constants.
const (
	computeFloat32 = 68
	computeTF32    = 77

	descTransposeA = 3
	descTransposeB = 4
	descEpilogue   = 7
	descBias       = 8
	epilogueBias   = 4

	layoutBatches     = 5
	layoutBatchStride = 6

	preferWorkspace  = 1
	preferReductions = 3
	preferAlignmentA = 5
	preferAlignmentB = 6
	preferAlignmentC = 7
	preferAlignmentD = 8
	reduceInFloat32  = 2
)

// dataTypes holds the header's number for each dtype that an [LtProduct] may have.
var dataTypes = map[tensor.DType]uintptr{tensor.Float32: 0, tensor.Float16: 2, tensor.BFloat16: 14}

const (
	// LtAlignment divides the address of every row of an [LtProduct]'s matrices, and that of its bias.
	LtAlignment = 16
	// LtWorkspaceAlignment divides the address of its workspace.
	LtWorkspaceAlignment = 256
)

// LoadLt loads cuBLASLt, and returns its version.
func LoadLt() (int, error) {
	if err := cublasLt.Load(); err != nil {
		return 0, err
	}
	return int(cublasLtGetVersion.CallWords()), nil
}

// An Lt is a handle of cuBLASLt. Any number of threads may use it at once.
type Lt uintptr

// NewLt returns a handle for the current context. [LoadLt] must have succeeded.
func NewLt() (Lt, error) { return get[Lt](cublasLtCreate) }

// Destroy releases lt.
func (lt Lt) Destroy() error { return cublasLtDestroy.call(uintptr(lt)) }

// An LtProduct sets D to A * B, plus C and a bias if it has them. D has M rows and N columns, the
// bias has an element for each row, and neither C nor D is transposed. The sums are float32.
type LtProduct struct {
	Factors        tensor.DType // Of A and B.
	Result         tensor.DType // Of C, D and the bias.
	TF32           bool         // Whether factors of float32 may be rounded.
	Batch, M, N, K int
	A, B, C, D     Matrix // Their addresses are given apart, at each launch.
	HasC, HasBias  bool
	Workspace      int // The most bytes that it may use.
}

// LtAddresses say where the operands of an [LtProduct] lie.
type LtAddresses struct{ A, B, C, D, Bias, Workspace uint64 }

// An LtAlgorithm is one way in which cuBLASLt can compute a product.
type LtAlgorithm struct {
	_         structs.HostLayout
	algorithm [8]uint64
	workspace uintptr
	status    int32
	_         [5]int32
}

// An LtLauncher holds what cuBLASLt reads during a call, so that a launch allocates nothing. One
// goroutine may use it at a time. The library's descriptors live for one call only, as they cost little.
type LtLauncher struct {
	err         error // The first since the last release.
	operation   uintptr
	preference  uintptr
	a, b, c, d  uintptr // The layouts.
	attribute   uint64
	alpha, beta float32
	algorithm   LtAlgorithm
}

// NewLtLauncher returns a launcher that is on the heap, where its fields do not move.
//
//go:noinline
func NewLtLauncher() *LtLauncher { return &LtLauncher{} }

func addressOf[T any](field *T) uintptr { return uintptr(unsafe.Pointer(field)) }

// try calls a function, unless an earlier one has failed.
func (l *LtLauncher) try(p proc, args ...uintptr) {
	if l.err == nil {
		l.err = p.call(args...)
	}
}

// set gives a descriptor an attribute of so many bytes. Every processor that CUDA supports is little-endian.
func (l *LtLauncher) set(p proc, descriptor, attribute uintptr, value uint64, bytes uintptr) {
	l.attribute = value
	l.try(p, descriptor, attribute, addressOf(&l.attribute), bytes)
}

func (l *LtLauncher) describeMatrix(layout *uintptr, m Matrix, d tensor.DType, batch, rows, columns int) {
	if m.Transposed {
		rows, columns = columns, rows
	}
	l.try(ltLayoutCreate, addressOf(layout), dataTypes[d], uintptr(rows), uintptr(columns), uintptr(m.Leading))
	if batch > 1 {
		l.set(ltLayoutSet, *layout, layoutBatches, uint64(batch), 4)
		l.set(ltLayoutSet, *layout, layoutBatchStride, uint64(m.Stride), 8)
	}
}

// describe makes the descriptors of p. They must be released.
func (l *LtLauncher) describe(p *LtProduct, bias uint64) {
	compute := uintptr(computeFloat32)
	if p.TF32 {
		compute = computeTF32
	}
	l.try(ltDescCreate, addressOf(&l.operation), compute, dataTypes[tensor.Float32])
	l.set(ltDescSet, l.operation, descTransposeA, uint64(p.A.operation()), 4)
	l.set(ltDescSet, l.operation, descTransposeB, uint64(p.B.operation()), 4)
	if p.HasBias {
		l.set(ltDescSet, l.operation, descEpilogue, epilogueBias, 4)
		l.set(ltDescSet, l.operation, descBias, bias, 8)
	}
	c := p.D // The library wants a layout even where it does not read C.
	if p.HasC {
		c = p.C
	}
	l.describeMatrix(&l.a, p.A, p.Factors, p.Batch, p.M, p.K)
	l.describeMatrix(&l.b, p.B, p.Factors, p.Batch, p.K, p.N)
	l.describeMatrix(&l.c, c, p.Result, p.Batch, p.M, p.N)
	l.describeMatrix(&l.d, p.D, p.Result, p.Batch, p.M, p.N)
}

// release destroys the descriptors, and returns the first error since they were made.
func (l *LtLauncher) release() error {
	destroy := func(p proc, descriptor uintptr) {
		if descriptor != 0 {
			p.CallWords(descriptor)
		}
	}
	destroy(ltDescDestroy, l.operation)
	destroy(ltPreferenceDestroy, l.preference)
	for _, layout := range [...]uintptr{l.a, l.b, l.c, l.d} {
		destroy(ltLayoutDestroy, layout)
	}
	err := l.err
	*l = LtLauncher{}
	return err
}

// Algorithm returns the one that cuBLASLt expects to be fastest for p, or with a rank above 0 a later choice.
// It adds up any partial sums in float32 and in a fixed order, so it gives the same bits every time.
func (lt Lt) Algorithm(p *LtProduct, rank int) (LtAlgorithm, error) {
	l := NewLtLauncher()
	l.describe(p, LtAlignment) // The library looks at the bias's address only for its alignment.
	l.try(ltPreferenceCreate, addressOf(&l.preference))
	l.set(ltPreferenceSet, l.preference, preferWorkspace, uint64(p.Workspace), 8)
	l.set(ltPreferenceSet, l.preference, preferReductions, reduceInFloat32, 4)
	for _, matrix := range []uintptr{preferAlignmentA, preferAlignmentB, preferAlignmentC, preferAlignmentD} {
		l.set(ltPreferenceSet, l.preference, matrix, LtAlignment, 4)
	}
	results := make([]LtAlgorithm, rank+1)
	var count int32
	if l.err == nil {
		l.err = ltHeuristic.callWithPointers(uintptr(lt), l.operation, l.a, l.b, l.c, l.d, l.preference,
			uintptr(len(results)), uintptr(unsafe.Pointer(&results[0])), uintptr(unsafe.Pointer(&count)))
	}
	if err := l.release(); err != nil {
		return LtAlgorithm{}, err
	}
	if int(count) <= rank || results[rank].status != 0 {
		return LtAlgorithm{}, fmt.Errorf("%s has no algorithm for the product: %w", cublasLt.Title, errors.ErrUnsupported)
	}
	return results[rank], nil
}

// Launch queues a product.
func (l *LtLauncher) Launch(lt Lt, s Stream, p *LtProduct, algorithm *LtAlgorithm, at LtAddresses) error {
	l.describe(p, at.Bias)
	l.algorithm = *algorithm
	l.alpha = 1
	if p.HasC {
		l.beta = 1
	} else {
		at.C = at.D
	}
	l.try(ltMatmul, uintptr(lt), l.operation, addressOf(&l.alpha), uintptr(at.A), l.a, uintptr(at.B), l.b,
		addressOf(&l.beta), uintptr(at.C), l.c, uintptr(at.D), l.d,
		addressOf(&l.algorithm), uintptr(at.Workspace), uintptr(p.Workspace), uintptr(s))
	return l.release()
}
