package cuda

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const f16, bf16 = tensor.Float16, tensor.BFloat16

// lastPlace is the relative error of rounding to each dtype that tensor cores take, where float32 stands for TF32.
var lastPlace = map[tensor.DType]float64{f16: 0x1p-11, bf16: 0x1p-8, f32: 0x1p-11}

// openWithTensorCores skips the test on a GPU that lacks them.
func openWithTensorCores(t *testing.T) *device {
	d := open(t, "cuda")
	if d.options.Capability < 80 {
		t.Skip("the GPU is older than sm_80")
	}
	return d
}

// in gives a product factors of the dtype d, or if that is float32 lets them be rounded. The sums stay in float32.
func (tr trial) in(d tensor.DType) trial {
	if d != f32 {
		return tr.typed(0, d).typed(1, d)
	}
	switch f := tr.kernel.Family.(type) {
	case kernel.MatMul:
		f.RoundFactors = true
		tr.kernel.Family = f
	case kernel.Conv:
		f.RoundFactors = true
		tr.kernel.Family = f
	}
	tr.rounding = lastPlace[f32]
	return tr
}

// bindOn binds a trial, which must take the given fast paths.
func (tr trial) bindOn(t *testing.T, d *device, paths ...gen.FastPath) trial {
	t.Helper()
	tr = tr.bind(t, d)
	require.Equal(t, paths, tr.launch.(*launch).aligned.FastPaths, tr.launch.String())
	return tr
}

// transposed returns the layout of a batch of matrices that are stored column by column.
func transposed(batch, rows, columns int) kernel.Layout {
	return kernel.Layout{Shape: []int{batch, rows, columns}, Strides: []int{rows * columns, 1, rows}}
}

func TestEveryTilingOnTensorCores(t *testing.T) {
	d := openWithTensorCores(t)
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	var trials []trial
	for _, dtype := range []tensor.DType{f16, f32} {
		for _, tiling := range gen.MMATilings(dtype) {
			m, n := tiling.M+1, tiling.N+4
			d.options.Tiling = tiling
			// The terms go round the ring of stages more than once.
			channels := (tiling.K*(tiling.Stages+1)/72 + 1) * 8
			trials = append(trials, convTrial(1, 3, m/3+1, channels, n, 3, 1).in(dtype).bindOn(t, d, gen.MMAConv))
			d.options.Tiling.Parts = 2
			matMul := newTrial(kernel.MatMul{}, f32, spaced(1, m, n), dense(1, m, 264), transposed(1, 264, n))
			trials = append(trials, matMul.biased().in(dtype).bindOn(t, d, gen.MMAProduct))
		}
	}
	checkAll(t, d, trials)
}

func TestTensorCoresReadAnyLayout(t *testing.T) {
	d := openWithTensorCores(t)
	matMul := func(a, b kernel.Layout) trial {
		return newTrial(kernel.MatMul{}, f32, spaced(a.Shape[0], a.Shape[1], b.Shape[2]), a, b)
	}
	grouped := kernel.Conv{Strides: []int{2}, Dilations: []int{2}, Pads: []int{1, 3}, Groups: 2}
	narrowSums := matMul(dense(1, 9, 32), dense(1, 32, 8)).in(f16)
	narrowSums.kernel.Value, narrowSums.rounding = f16, 2*lastPlace[f16]
	checkAll(t, d, []trial{
		matMul(dense(2, 19, 40), dense(2, 40, 24)).in(bf16).bindOn(t, d, gen.MMAProduct),
		matMul(dense(2, 1, 17), dense(2, 17, 9)).in(f16).bindOn(t, d, gen.MMAProduct),
		matMul(transposed(2, 5, 21), transposed(1, 21, 10)).in(f32).bindOn(t, d, gen.MMAProduct),
		narrowSums.bindOn(t, d, gen.MMAProduct),
		convTrial(2, 5, 6, 3, 10, 3, 2).in(bf16).bindOn(t, d, gen.MMAConv),
		newTrial(grouped, f32, dense(2, 5, 16), dense(2, 9, 16), dense(3, 8, 16)).in(f16).bindOn(t, d, gen.MMAConv),
	})
}

// attentionTrial has two heads, which share their keys and a mask.
func attentionTrial(queries, keys tensor.DType, m, n, depth, width int) trial {
	f := kernel.Attention{Scale: 0.3, Masked: true, RoundFactors: queries == f32}
	tr := newTrial(f, queries, spaced(2, m, width), dense(2, m, depth), dense(1, n, depth), dense(2, n, width), dense(m, n))
	tr.kernel.Operands = []tensor.DType{queries, keys, keys, queries}
	tr.rounding = 4 * lastPlace[keys]
	return tr
}

func TestAttentionOnTensorCores(t *testing.T) {
	d := openWithTensorCores(t)
	trials := []trial{
		attentionTrial(f16, f16, 17, 70, 64, 64),
		attentionTrial(bf16, bf16, 3, 65, 80, 72),
		attentionTrial(f32, f16, 1, 40, 136, 136),
		attentionTrial(f32, f32, 9, 35, 128, 128),
		attentionTrial(f32, f32, 5, 66, 18, 22),
	}
	for i, tr := range trials {
		trials[i] = tr.bindOn(t, d, gen.MMAAttention)
	}
	d.options.Processors = 1 // So that a warp takes two bands of queries.
	twoBands := attentionTrial(f16, f16, 130, 33, 16, 16).bindOn(t, d, gen.MMAAttention)
	require.Contains(t, twoBands.launch.String(), "mma 128x")
	checkAll(t, d, append(trials, twoBands))
}

func TestTensorCoresKeepTheMeaningOfAMask(t *testing.T) {
	d := openWithTensorCores(t)
	const m, n, depth = 5, 70, 16
	nan, inf := math.NaN(), math.Inf(1)
	for _, zeroNaN := range []bool{false, true} {
		f := kernel.Attention{Scale: 1, Masked: true, Selects: true, ZeroNaN: zeroNaN, RoundFactors: true}
		tr := newTrial(f, f32, dense(m, depth), dense(m, depth), dense(n, depth), dense(n, depth), dense(m, n), dense(m, n), dense(1, 1))
		tr = tr.typed(1, f16).typed(2, f16).typed(4, tensor.Bool)
		table := func(i int, element func(row, column int) float64) []byte {
			x, err := tensor.Zeros(tr.kernel.Operands[i], tr.call.Operands[i].Shape...)
			require.NoError(t, err)
			for j := range x.Len() {
				columns := tr.call.Operands[i].Shape[1]
				x.Set(j, tensor.FloatScalar(f32, element(j/columns, j%columns)).Cast(x.DType()))
			}
			return x.Bytes()
		}
		choose := func(condition bool, yes, no float64) float64 {
			return map[bool]float64{true: yes, false: no}[condition]
		}
		memory := [][]byte{
			table(0, func(_, _ int) float64 { return 0 }),
			table(1, func(key, _ int) float64 { return choose(key == 3, nan, 1) }),
			table(2, func(key, column int) float64 { return choose(key == 5 && column == 0, nan, float64(key%4)) }),
			// The rows are open, closed, closed until the second tile of keys, NaN, and infinite.
			table(3, func(row, key int) float64 {
				return []float64{0, -inf, choose(key < 66, -inf, 0), choose(key == 68, nan, 0), choose(key == 1, inf, 0)}[row]
			}),
			table(4, func(_, key int) float64 { return choose(key == 3, 0, 1) }),
			table(5, func(_, _ int) float64 { return -inf }),
		}
		tr = tr.bindOn(t, d, gen.MMAAttention)
		got, want := tensor.Vector(make([]float32, m*depth)...), tensor.Vector(make([]float32, m*depth)...)
		require.NoError(t, kernel.Reference(tr.kernel, tr.call, memory, want.Bytes()))
		var buffers []backend.Buffer
		for _, bytes := range append(memory, got.Bytes(), nil) {
			buffers = append(buffers, upload(t, d, bytes))
		}
		s := newStream(t, d)
		require.NoError(t, s.Launch(tr.launch, buffers))
		require.NoError(t, s.Download(got.Bytes(), buffers[len(memory)]))
		require.NoError(t, s.Wait())
		for i := range want.Len() {
			assert.InDelta(t, want.At(i).Float(), got.At(i).Float(), 1e-5, "row %d, column %d, ZeroNaN %t", i/depth, i%depth, zeroNaN)
		}
	}
}

func TestWhereTensorCoresAreLeftAlone(t *testing.T) {
	plans := func(tr trial, o gen.Options) []gen.FastPath {
		call, err := tr.kernel.Broadcast(tr.call)
		require.NoError(t, err)
		o.Processors = 100
		plan, err := gen.New(tr.kernel, call, o)
		require.NoError(t, err)
		return plan.FastPaths
	}
	exact := attentionTrial(f32, f16, 64, 64, 64, 64)
	exact.kernel.Family = kernel.Attention{Scale: 1, Masked: true}
	for _, tr := range []trial{matMulTrial(64, 64, 64), convTrial(1, 8, 8, 64, 64, 3, 1), exact} {
		assert.Empty(t, plans(tr, gen.Options{Capability: 90}), "float32 is exact unless it may be rounded")
	}
	for _, tr := range []trial{matMulTrial(64, 64, 64).in(f16), convTrial(1, 8, 8, 64, 64, 3, 1).in(f32), attentionTrial(bf16, bf16, 64, 64, 64, 64)} {
		paths := plans(tr, gen.Options{Capability: 80})
		require.Len(t, paths, 1)
		assert.Empty(t, plans(tr, gen.Options{Capability: 75}), "an older GPU")
		assert.Empty(t, plans(tr, gen.Options{Capability: 80, Disabled: slices.Clone(paths)}))
	}
	positions := plainMatMul(dense(1, 64, 1), dense(1, 1, 4096)).in(f32)
	for _, method := range gen.NewSurvey(positions.kernel, positions.call, gen.Options{Processors: 100, Capability: 80}).Methods {
		assert.Zero(t, method.Tiling.Stages, "tuning must not round positions")
	}
	tiny := matMulTrial(1, 8, 4).in(f16)
	assert.Empty(t, plans(tiny, gen.Options{Capability: 80}))
	assert.Equal(t, []gen.FastPath{gen.MMAProduct}, plans(tiny, gen.Options{Capability: 80, Forced: gen.MMAProduct}))
}
