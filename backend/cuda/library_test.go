package cuda

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/testing/allocs"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// openWithLibrary returns a device that gives cuBLASLt every product that it can take, however small.
func openWithLibrary(t *testing.T) *device {
	d := openWithTensorCores(t)
	if libraryVersion() == 0 {
		t.Skip("cuBLASLt is not installed")
	}
	d.options.Algorithm = 1
	return d
}

// plainMatMul multiplies two batches of unpacked matrices.
func plainMatMul(a, b kernel.Layout) trial {
	return newTrial(kernel.MatMul{}, f32, dense(a.Shape[0], a.Shape[1], b.Shape[2]), a, b)
}

// then applies a unary operation to a trial's epilogue, or a binary one whose second operand has the given layout.
func (tr trial) then(op kernel.Op, d tensor.DType, operand ...kernel.Layout) trial {
	k := tr.kernel
	if len(k.Epilogue) == 0 {
		k.Epilogue = kernel.Expr{{Op: kernel.Value, DType: k.Value}}
	}
	args := [3]int{len(k.Epilogue) - 1}
	for _, layout := range operand {
		args[1] = len(k.Epilogue)
		k.Epilogue = append(k.Epilogue, kernel.Node{Op: kernel.Load, DType: d, Args: [3]int{len(k.Operands)}})
		k.Operands, tr.call.Operands = append(k.Operands, d), append(tr.call.Operands, layout)
	}
	k.Epilogue = append(k.Epilogue, kernel.Node{Op: op, DType: d, Args: args})
	if d != f32 {
		tr.rounding = 2 * lastPlace[d]
	}
	return tr
}

func TestTheLibraryTakesProductsAndTheirEpilogues(t *testing.T) {
	d := openWithLibrary(t)
	small := func() trial { return plainMatMul(dense(1, 5, 24), dense(1, 24, 16)) }
	for name, c := range map[string]struct {
		trial
		steps int
	}{
		"nothing after it":      {small(), 1},
		"a bias and a residual": {small().in(f16).then(kernel.Add, f32, spaced(1, 5, 16)).then(kernel.Add, f32, dense(16)), 1},
		"a cast":                {small().in(bf16).then(kernel.Cast, bf16), 1},
		"batches of transposes": {plainMatMul(transposed(3, 8, 12), transposed(3, 12, 4)).in(f32), 1},
		"a shared factor":       {plainMatMul(dense(2, 3, 8), dense(1, 8, 4)).biased(), 1},
		"a tail":                {small().biased().then(kernel.Tanh, f32).then(kernel.Mul, f32, dense(5, 1)), 2},
		"a second bias":         {small().biased().then(kernel.Add, f32, dense(16)), 2},
	} {
		t.Run(name, func(t *testing.T) {
			tr := c.bindOn(t, d, gen.LibraryProduct)
			assert.Len(t, tr.launch.(*launch).aligned.Steps, c.steps)
			tr.check(t, d)
		})
	}
}

func TestOurKernelsTakeWhatTheLibraryCannot(t *testing.T) {
	d := openWithLibrary(t)
	small := func() trial { return plainMatMul(dense(1, 5, 24), dense(1, 24, 16)).in(f16) }
	small().then(kernel.Tanh, f32).then(kernel.Add, f32, dense(5, 16)).bindOn(t, d, gen.MMAProduct) // It may be in place.
	small().biased().then(kernel.Cast, f16).bindOn(t, d, gen.MMAProduct)                            // The bias has another dtype.
	plainMatMul(dense(1, 5, 20), dense(1, 20, 16)).in(f16).bindOn(t, d, gen.MMAProduct)             // The rows are not aligned.

	tr := small().bindOn(t, d, gen.LibraryProduct)
	unaligned, err := tr.launch.(*launch).unaligned()
	require.NoError(t, err)
	assert.Equal(t, []gen.FastPath{gen.MMAProduct}, unaligned.FastPaths)

	counter(t, "launches") // The stand-in declines a batch of 7.
	plainMatMul(dense(7, 5, 24), dense(7, 24, 16)).in(f16).bindOn(t, d, gen.MMAProduct).check(t, d)
}

func TestTheLibraryRunsInAGraphWithItsWorkspace(t *testing.T) {
	d := openWithLibrary(t)
	products, descriptors := counter(t, "library_products"), counter(t, "library_descriptors")
	tr := plainMatMul(dense(1, 256, 256), dense(1, 256, 256)).bindOn(t, d, gen.LibraryProduct)
	scratch := tr.launch.(*launch).footprint.Scratch()
	require.Equal(t, 4<<20, scratch)
	ones := tensor.Vector(slices.Repeat([]float32{1}, 256*256)...).Bytes()
	workspace, err := upload(t, d, make([]byte, scratch+backend.Alignment)).Sub(backend.Alignment, scratch)
	require.NoError(t, err)
	buffers := []backend.Buffer{upload(t, d, ones), upload(t, d, ones), upload(t, d, ones), workspace}

	s, before := newStream(t, d), products()
	g, err := s.Capture(func() error { return s.Launch(tr.launch, buffers) })
	require.NoError(t, err)
	got := make([]float32, 256*256)
	require.NoError(t, s.Replay(g))
	require.NoError(t, s.Download(tensor.Vector(got...).Bytes(), buffers[2]))
	require.NoError(t, s.Wait())
	assert.Equal(t, []float32{256}, slices.Compact(got))
	assert.Equal(t, before+1, products())
	assert.Zero(t, descriptors())
}

func TestALibraryLaunchMakesNoHeapAllocation(t *testing.T) {
	d := openWithLibrary(t)
	tr := plainMatMul(dense(1, 4, 4), dense(1, 4, 4)).biased().bindOn(t, d, gen.LibraryProduct)
	var buffers []backend.Buffer
	for range 5 {
		buffers = append(buffers, upload(t, d, make([]byte, 64)))
	}
	s := newStream(t, d)
	assert.Zero(t, allocs.PerRun(10, func() { _ = s.Launch(tr.launch, buffers) }))
	require.NoError(t, s.Wait())
}

func TestOnlyLargeProductsGoToTheLibrary(t *testing.T) {
	installed := gen.Options{Processors: 100, Capability: 80, Library: func() int { return 1 }}
	missing := installed
	missing.Library = func() int { return 0 }
	takes := func(m, k, n int, o gen.Options) []gen.FastPath {
		tr := plainMatMul(dense(1, m, k), dense(1, k, n)).in(f16)
		plan, err := gen.New(tr.kernel, tr.call, o)
		require.NoError(t, err)
		return plan.FastPaths
	}
	assert.Equal(t, []gen.FastPath{gen.LibraryProduct}, takes(4096, 768, 768, installed))
	assert.Equal(t, []gen.FastPath{gen.MMAProduct}, takes(4096, 768, 768, missing))
	assert.Equal(t, []gen.FastPath{gen.MMAProduct}, takes(1, 4096, 4096, installed))

	packing := func(d tensor.DType, rows types.Dim) kernel.Packing {
		data := types.Tensor{DType: d, Shape: types.Shape{rows, types.Int(768)}}
		weights := types.Tensor{DType: d, Shape: types.Ints(768, 768)}
		return gen.Target.Packing(backend.Product{Family: kernel.MatMul{}, Data: data, Weights: weights, Value: data, Constant: true})
	}
	assert.Equal(t, kernel.Unpacked, packing(f16, types.Sym("n")))
	assert.Equal(t, kernel.Panels, packing(f16, types.Int(1)))
	assert.Equal(t, kernel.Unpacked, packing(f32, types.Int(4096)))
	assert.Equal(t, kernel.Panels, packing(f32, types.Sym("n")))
}
