package cpu

import (
	"encoding/binary"
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/internal/testing/allocs"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

var trials = flag.Int("trials", 40, "the number of random calls of each family")

// engines returns one with one thread and one with three, for each level.
func engines(tb testing.TB) []*Engine {
	var all []*Engine
	for _, level := range simd.Levels() {
		for _, threads := range []int{1, 3} {
			e := newEngine(level, threads)
			tb.Cleanup(e.Close)
			all = append(all, e)
		}
	}
	return all
}

// A generator makes random calls, which between them must reach each of the named tasks.
type generator struct {
	name    string
	build   func(*trial)
	reaches []string
}

var generators = []generator{
	{"map", randomMap, []string{"map", "map/transpose"}},
	{"functions", randomFunction, []string{"map"}},
	{"matmul", randomMatMul, []string{"matmul", "matmul/gemm", "matmul/gemm+staged"}},
	{"dots", randomDots, []string{"matmul/dots"}},
	{"conv", randomConv, []string{"conv", "conv/gemm", "conv/gemm+staged"}},
	{"prologue", randomPrologue, []string{"matmul/gemm", "conv/gemm", "conv/gemm+staged"}},
	{"depthwise", randomDepthwise, []string{"conv/depthwise"}},
	{"planar", randomPlanar, []string{"conv/planar"}},
	{"narrow", randomNarrow, nil},
	{"strips", randomStrips, nil},
	{"winograd", randomWinograd, []string{"conv/winograd"}},
	{"winograd line", randomWinogradLine, []string{"conv/winograd"}},
	{"pool", randomPool, []string{"pool", "pool/vector"}},
	{"reduce", randomReduce, []string{"reduce", "reduce/along", "reduce/across", "reduce/position"}},
	{"long reduce", randomLongReduce, []string{"reduce/across"}},
	{"norm", randomNorm, []string{"norm", "norm/vector"}},
	{"attention", randomAttention, []string{"attention", "attention/vector", "attention/split"}},
	{"resample", randomResample, []string{"resample", "resample/vector", "resample/staged"}},
	{"gather", randomGather, []string{"gather", "gather/rows"}},
	{"scatter", randomScatter, []string{"scatter", "scatter/rows"}},
	{"sort", randomSort, []string{"sort"}},
	{"short rows", randomShortRows, []string{"norm/short", "map"}},
	{"recurrent", randomRecurrent, []string{"recurrent/vector"}},
	{"scan", randomScan, []string{"scan", "scan/across"}},
	{"index map", randomIndexMap, []string{"map", "map/transpose"}},
	{"bands", randomBands, []string{"map"}},
	{"long rows", randomLongRows, []string{"map"}},
	{"small matrices", randomSmallMatrices, []string{"matmul/small"}},
	{"pack", randomPack, []string{"pack"}},
}

func (g generator) trial(tb testing.TB, seed int) *trial {
	t := newTrial(tb, seed)
	t.awkward = pick(t, 0, 0.1, 0.4)
	g.build(t)
	return t
}

func TestEveryLevelAgreesWithTheReference(t *testing.T) {
	all := engines(t)
	for _, g := range generators {
		t.Run(g.name, func(t *testing.T) {
			var reached []string
			for seed := 0; seed < *trials && !t.Failed(); seed++ {
				reached = append(reached, g.trial(t, seed).check(all))
			}
			assert.Subset(t, reached, g.reaches)
			if g.name == "narrow" && all[len(all)-1].level.Microkernel(simd.Columns) != nil {
				assert.Subset(t, reached, []string{"conv/gemm+columns", "matmul/gemm+columns"})
			}
			if g.name == "strips" && len(all[len(all)-1].level.Depthwise) > 0 {
				assert.Contains(t, reached, "conv/depthwise+strips")
			}
		})
	}
}

func TestRunDoesNotAllocate(t *testing.T) {
	for _, level := range simd.Levels() {
		e := newEngine(level, 1)
		for _, g := range generators {
			for seed := range *trials / 8 {
				trial := g.trial(t, seed)
				task, buffers := trial.bind(e)
				var err error
				assert.Zero(t, allocs.PerRun(1, func() { err = task.Run(buffers, nil) }), "%s on %s: %v", task, level.Name, trial)
				require.NoError(t, err)
			}
		}
	}
}

// sizes returns extents up to the given ones, with a product of at most budget.
func (t *trial) sizes(budget int, most ...int) []int {
	sizes := make([]int, len(most))
	for _, i := range t.Perm(len(most)) {
		limit := max(1, min(most[i], budget))
		sizes[i] = pick(t, t.size(limit), 1+t.IntN(limit))
		budget /= sizes[i]
	}
	return sizes
}

func (t *trial) shape() []int { return t.sizes(20000, slices.Repeat([]int{3000}, t.size(4))...) }

func randomMap(t *trial) {
	t.family(kernel.Map{}, 0, t.sizes(30000, slices.Repeat([]int{10000}, t.IntN(4))...)...)
	t.chain(t.load(t.float(), t.call.Result.Shape...))
}

func randomLongRows(t *trial) {
	t.family(kernel.Map{}, 0, t.size(5), 500+t.size(5000))
	t.chain(t.load(t.float(), t.call.Result.Shape...))
}

// randomBands compares integers by column, which mostly ascend, with integers by row.
func randomBands(t *trial) {
	batch, rows, cols := t.size(3), 1+t.size(20), 120+t.size(500)
	d := pick(t, tensor.Int32, tensor.Int64)
	t.family(kernel.Map{}, 0, batch, rows, cols)
	byColumn, byRow := t.load(d, cols), t.load(d, pick(t, 1, batch), rows, 1)
	step := pick(t, 1, 1, 2, 0, -1)
	for i := range len(t.data[0]) / d.Size() {
		tensor.IntScalar(d, int64(i*step)).Store(t.data[0][i*d.Size():])
	}
	for i := range len(t.data[1]) / d.Size() {
		tensor.IntScalar(d, int64(t.IntN(cols+20)-10)).Store(t.data[1][i*d.Size():])
	}
	sides := pick(t, []int{byColumn, byRow}, []int{byRow, byColumn})
	condition := t.node(pick(t, kernel.Less, kernel.LessEqual, kernel.Equal), tensor.Bool, sides...)
	value := pick(t, t.float(), t.integer())
	switch t.IntN(4) {
	case 0:
		t.node(kernel.Cast, value, condition)
	case 1:
		t.apply(kernel.Select, condition, t.loadSome(value), t.loadSome(value))
	case 2:
		x, filler := t.load(value, batch, rows, cols), t.node(kernel.Const, value)
		t.kernel.Epilogue[filler].Const = tensor.IntScalar(value, 7)
		t.apply(kernel.Select, condition, x, filler)
	}
}

func randomSmallMatrices(t *trial) {
	batch, m, k, n := t.size(3000), t.size(6), t.size(smallSide), t.size(smallSide)
	t.family(kernel.MatMul{}, f32, batch, m, n)
	t.operand(f32, pick(t, 1, batch), m, k)
	t.operand(f32, batch, k, n)
	t.epilogue()
}

func (t *trial) integer() tensor.DType {
	return pick(t, tensor.Int64, tensor.Int64, tensor.Int32, tensor.Int16, tensor.Int8, tensor.Uint8, tensor.Uint32, tensor.Uint64)
}

// randomIndexMap mixes integers, bools and casts, as the arithmetic of indices and masks does.
func randomIndexMap(t *trial) {
	t.family(kernel.Map{}, 0, t.sizes(10000, slices.Repeat([]int{5000}, t.IntN(4))...)...)
	x := t.load(t.integer(), t.call.Result.Shape...)
	for range t.size(8) {
		d := t.kernel.Epilogue[x].DType
		switch op := pick(t, kernel.Add, kernel.Mul, kernel.Xor, kernel.Max, kernel.FloorMod, kernel.Div); t.IntN(4) {
		case 0:
			x = t.with(op, x, float64(t.IntN(9)))
		case 1:
			x = t.apply(op, x, t.loadSome(d))
		case 2:
			x = t.apply(kernel.Select, t.node(kernel.Less, tensor.Bool, x, t.loadSome(d)), t.loadSome(d), x)
		default:
			x = t.node(kernel.Cast, t.integer(), t.node(kernel.Cast, pick(t, t.float(), t.integer(), tensor.Bool), x))
		}
	}
}

// randomFunction applies a power or another function to numbers and to special values.
func randomFunction(t *trial) {
	t.family(kernel.Map{}, 0, 100)
	x := t.load(f32, 100)
	for i, special := range []float64{0, math.Copysign(0, -1), 1, -1, 3, -3, 1e6, math.Inf(1), math.Inf(-1), math.NaN()} {
		tensor.FloatScalar(f32, special).Store(t.data[0][4*i:])
	}
	if t.IntN(3) == 0 {
		t.apply(pick(t, kernel.Sin, kernel.Cos, kernel.Tan, kernel.Atan, kernel.Expm1, kernel.Log1p, kernel.Sign), x)
		return
	}
	power := t.with(kernel.Pow, x, pick(t, -9, -3, -1, -0.75, -0.5, 0, 0.3, 0.5, 1, 1.5, 2, 8, 10, math.Inf(1)))
	if args := &t.kernel.Epilogue[power].Args; t.IntN(3) == 0 {
		args[0], args[1] = args[1], args[0]
	}
}

func randomMatMul(t *trial) {
	s, d := t.sizes(300_000, 3, 200, 2500, 300), pick(t, t.float(), t.float(), t.float(), tensor.Float64)
	batch, m, k, n := s[0], s[1], s[2], s[3]
	f := kernel.MatMul{Packing: pick(t, kernel.Unpacked, kernel.Panels)}
	t.family(f, d, batch, m, n)
	t.operand(d, pick(t, 1, batch), m, k)
	if t.terms = k; f.Packing == kernel.Panels {
		t.packed(d, kernel.Pack{Packing: f.Packing, Batch: 1}, pick(t, 1, batch), k, n)
	} else {
		t.operand(d, pick(t, 1, batch), k, n)
	}
	t.epilogue()
}

// randomDots multiplies by weights whose columns are contiguous.
func randomDots(t *trial) {
	s := t.sizes(100_000, 3, pick(t, 4, 300), 1500, pick(t, 1, 300))
	batch, m, k, n := s[0], s[1], s[2], s[3]
	t.family(kernel.MatMul{}, f32, batch, m, n)
	t.operand(f32, pick(t, 1, batch), m, k)
	l := t.layout([]int{pick(t, 1, batch), n, k})
	l.Shape[1], l.Shape[2], l.Strides[1], l.Strides[2] = k, n, l.Strides[2], l.Strides[1]
	t.place(f32, l)
	t.terms = k
	t.epilogue()
}

// sliding returns a window over the given space, and the space of the result.
func (t *trial) sliding(space []int, most int) (f kernel.Pool, out []int) {
	f.Pads = make([]int, 2*len(space))
	for i, n := range space {
		size, stride, dilation := t.size(most), pick(t, 1, 1, 2, 3), pick(t, 1, 1, 1, 2)
		reach := dilation*(size-1) + 1
		f.Pads[i] = t.IntN(reach + 1)
		f.Pads[len(space)+i] = max(t.IntN(reach), reach-n-f.Pads[i])
		f.Size, f.Strides, f.Dilations = append(f.Size, size), append(f.Strides, stride), append(f.Dilations, dilation)
		out = append(out, (n+f.Pads[i]+f.Pads[len(space)+i]-reach)/stride+1)
	}
	return f, out
}

func image(n int, space []int, channels int) []int {
	return slices.Concat([]int{n}, space, []int{channels})
}

func (t *trial) conv(d tensor.DType, packing kernel.Packing, n int, space []int, groups, in, out int) {
	w, cells := t.sliding(space, 9-2*len(space))
	t.family(kernel.Conv{Strides: w.Strides, Dilations: w.Dilations, Pads: w.Pads, Groups: groups, Packing: packing}, d, image(n, cells, groups*out)...)
	t.operand(d, image(n, space, groups*in)...)
	if t.terms = in * kernel.Dense(w.Size...).Len(); packing == kernel.Panels {
		t.packed(d, kernel.Pack{Packing: packing, Batch: 1}, image(groups, append(w.Size, in), out)...)
	} else {
		t.operand(d, append(w.Size, in, groups*out)...)
	}
	t.epilogue()
}

func randomConv(t *trial) {
	s := t.sizes(25000, 2, pick(t, 1, 3, 40), pick(t, 4, 40, 700), 100, 40, 20, 4)
	t.conv(t.float(), pick(t, kernel.Unpacked, kernel.Panels, kernel.Panels), s[0], s[4:pick(t, 5, 6, 6, 7)], s[1], s[2], s[3])
}

func randomPlanar(t *trial) {
	s := t.sizes(15_000, 2, pick(t, 1, 20), pick(t, 1, 9, 20), pick(t, 150, 9000), 150, 20)
	t.conv(pick(t, f32, f32, t.float()), pick(t, kernel.Unpacked, kernel.Panels), s[0], s[3:pick(t, 4, 5, 5, 6)], s[1], s[2], 1+t.IntN(planarSlab))
}

// randomNarrow multiplies long rows by few columns.
func randomNarrow(t *trial) {
	depth, width := 9+t.size(pick(t, 40, 300)), t.size(narrowColumns)
	if t.IntN(2) == 0 {
		t.conv(f32, kernel.Panels, 1, []int{3 + t.size(9), 4 + t.size(9)}, 1, depth, width)
		return
	}
	rows := 15 + t.size(150)
	t.terms = depth * t.size(12)
	t.family(kernel.MatMul{Packing: kernel.Panels}, f32, rows, width)
	t.operand(f32, rows, t.terms)
	t.packed(f32, kernel.Pack{Packing: kernel.Panels}, t.terms, width)
	t.epilogue()
}

// randomPrologue builds a map as an epilogue would be built, and puts a product after it.
func randomPrologue(t *trial) {
	s := t.sizes(200_000, 2, 20, 20, 700, 200)
	data, result, packing := s[:4], []int{s[0], s[1], s[2], s[4]}, pick(t, kernel.Unpacked, kernel.Panels)
	var f kernel.Family = kernel.MatMul{Packing: packing}
	weights, batch := []int{1, 1, s[3], s[4]}, 2
	if t.IntN(2) == 0 {
		f = kernel.Conv{Strides: []int{1, 1}, Dilations: []int{1, 1}, Pads: make([]int, 4), Groups: 1, Packing: packing}
		if batch = 1; packing == kernel.Panels {
			weights = slices.Insert(weights, 0, 1)
		}
	}
	t.family(f, f32, data...)
	x := t.load(f32, data...)
	if t.terms = s[3]; packing == kernel.Panels {
		t.packed(f32, kernel.Pack{Packing: packing, Batch: batch}, weights...)
	} else {
		t.operand(f32, weights...)
	}
	for range t.IntN(4) {
		x = pick(t, t.relu, t.bias, t.silu,
			func(x int) int { return t.apply(kernel.Mul, x, t.loadSome(f32)) },
			func(x int) int { return t.apply(kernel.Asinh, x) },
		)(x)
	}
	t.kernel.Prologue, t.kernel.Epilogue = t.kernel.Epilogue, nil
	t.family(f, f32, result...)
	t.epilogue()
}

func randomDepthwise(t *trial) {
	s := t.sizes(20000, 2, 300, 300, 40, 4)
	t.conv(t.float(), kernel.Unpacked, s[0], s[2:pick(t, 3, 4, 4, 5)], s[1], 1, 1)
}

// randomStrips makes the depthwise and narrowly grouped convolutions that images usually have.
func randomStrips(t *trial) {
	s, size, stride, group := t.sizes(8000, 2, 200, 40, 40), []int{t.size(7), pick(t, 3, 5, 7, t.size(24))}, pick(t, 1, 2), 1
	if t.IntN(2) == 0 {
		size[1], group = pick(t, 3, 3, 6), pick(t, 2, 4, 8)
	}
	f := kernel.Conv{Strides: []int{stride, stride}, Dilations: []int{1, 1}, Pads: make([]int, 4), Groups: ceilDiv(s[1], group)}
	if stride == 1 && t.IntN(2) == 0 {
		f.Dilations = []int{t.size(4), t.size(3)}
	}
	cells := make([]int, 2)
	for i, n := range s[2:] {
		reach := f.Dilations[i]*(size[i]-1) + 1
		f.Pads[i] = t.IntN(reach + 1)
		f.Pads[2+i] = max(t.IntN(reach+1), reach-n-f.Pads[i])
		cells[i] = (n+f.Pads[i]+f.Pads[2+i]-reach)/stride + 1
	}
	t.family(f, f32, image(s[0], cells, f.Groups*group)...)
	t.operand(f32, image(s[0], s[2:], f.Groups*group)...)
	t.operand(f32, size[0], size[1], group, f.Groups*group)
	t.terms = size[0] * size[1] * group
	t.epilogue()
}

func randomWinograd(t *trial) {
	s := t.sizes(12000, 2, 30, 50, pick(t, 20, 300), 100)
	pads := []int{t.IntN(3), t.IntN(3), 1 + t.IntN(2), 1 + t.IntN(2)}
	f := kernel.Conv{Strides: []int{1, 1}, Dilations: []int{1, 1}, Pads: pads, Groups: 1, Packing: pick(t, kernel.Winograd, kernel.WinogradSmall)}
	t.family(f, f32, s[0], s[1]+pads[0]+pads[2]-2, s[2]+pads[1]+pads[3]-2, s[4])
	t.operand(f32, s[:4]...)
	t.packed(f32, kernel.Pack{Packing: f.Packing, Batch: 1}, 1, 3, 3, s[3], s[4])
	t.terms = 9 * s[3] * 4 // It may be twice as far out.
	t.epilogue()
}

// line returns one of the packings for a line, and a window for it with the given number of axes.
func (t *trial) line(axes int) (p kernel.Packing, window []int, axis int) {
	p, window, axis = pick(t, kernel.WinogradLine3, kernel.WinogradLine5, kernel.WinogradLine7), slices.Repeat([]int{1}, axes), t.IntN(axes)
	window[axis] = winograd.Of(p).Taps
	return p, window, axis
}

func randomWinogradLine(t *trial) {
	s, axes := t.sizes(15000, 2, pick(t, 20, 1100), 100, 200, 10, 3), t.size(3)
	p, window, axis := t.line(axes)
	space, ones := s[3:3+axes], slices.Repeat([]int{1}, axes)
	f, cells := kernel.Conv{Strides: ones, Dilations: ones, Pads: make([]int, 2*axes), Groups: 1, Packing: p}, slices.Clone(space)
	f.Pads[axis] = t.size(12) - 1
	f.Pads[axes+axis] = max(t.size(12)-1, window[axis]-space[axis]-f.Pads[axis])
	cells[axis] += f.Pads[axis] + f.Pads[axes+axis] - window[axis] + 1
	t.family(f, f32, image(s[0], cells, s[2])...)
	t.operand(f32, image(s[0], space, s[1])...)
	t.packed(f32, kernel.Pack{Packing: p, Batch: 1}, image(1, append(window, s[1]), s[2])...)
	t.terms = window[axis] * s[1]
	t.epilogue()
}

// spoil now and then puts a NaN or an infinity in the data.
func (t *trial) spoil(d tensor.DType, data []byte) {
	if t.IntN(4) == 0 {
		tensor.FloatScalar(d, pick(t, math.NaN(), math.Inf(1), math.Inf(-1))).Store(data[t.IntN(len(data)/d.Size())*d.Size():])
	}
}

func randomPool(t *trial) {
	s, d := t.sizes(20000, 2, 100, 700, 60, 4), t.float()
	space := s[2:pick(t, 3, 4, 4, 5)]
	f, cells := t.sliding(space, 9-2*len(space))
	if t.IntN(3) == 0 {
		f, cells = kernel.Pool{}, t.sizes(20, slices.Repeat([]int{pick(t, 1, 9)}, len(space))...)
	}
	f.Op, f.CountPads = pick(t, kernel.Maximum, kernel.Sum, kernel.Mean, kernel.ArgMax), t.IntN(2) == 0
	t.reducing(f, f.Op, d, image(s[0], space, s[1]), image(s[0], cells, s[1]))
}

func (t *trial) reducing(f kernel.Family, op kernel.Reducer, d tensor.DType, shape, result []int) {
	t.spoil(d, t.operand(d, shape...))
	if op == kernel.Sum {
		t.terms = max(kernel.Dense(shape...).Len()/kernel.Dense(result...).Len(), 25)
	}
	if op == kernel.ArgMin || op == kernel.ArgMax {
		t.family(f, tensor.Int64, result...)
		return
	}
	t.family(f, d, result...)
	t.bias(t.node(kernel.Value, d))
	t.kernel.Epilogue = t.kernel.Epilogue[:pick(t, 1, 3)]
}

func randomReduce(t *trial) {
	shape := t.shape()
	f := kernel.Reduce{Op: pick(t, kernel.Sum, kernel.Mean, kernel.Minimum, kernel.Maximum, kernel.ArgMin, kernel.ArgMax), Last: t.IntN(2) == 0}
	if f.Axes = t.Perm(len(shape))[:t.size(len(shape))]; f.Op == kernel.ArgMin || f.Op == kernel.ArgMax {
		f.Axes = f.Axes[:1]
	}
	slices.Sort(f.Axes)
	result := slices.Clone(shape)
	for _, axis := range f.Axes {
		result[axis] = 1
	}
	t.reducing(f, f.Op, pick(t, t.float(), t.float(), t.integer()), shape, result)
}

// randomLongReduce makes few results from many members each, as pooling a whole image does.
func randomLongReduce(t *trial) {
	f := kernel.Reduce{Op: pick(t, kernel.Sum, kernel.Mean, kernel.Minimum, kernel.Maximum), Axes: []int{1, 2}}
	shape := []int{t.size(2), 10 + t.size(20), 20 + t.size(20), 20 + t.size(60)}
	t.reducing(f, f.Op, f32, shape, []int{shape[0], 1, 1, shape[3]})
}

func randomNorm(t *trial) {
	shape, d := t.sizes(20000, 3, 200, 7000), t.float()
	t.family(kernel.Norm{Kind: pick(t, kernel.Softmax, kernel.LogSoftmax, kernel.LayerNorm, kernel.RMSNorm), Epsilon: 1e-2}, d, shape...)
	if data := t.operand(d, shape...); t.IntN(2) == 0 {
		t.spoil(d, data)
	} else {
		t.epilogue()
	}
}

// randomShortRows has many rows of a few elements each.
func randomShortRows(t *trial) {
	shape, d := []int{t.size(3), 64 + t.size(600), t.size(7)}, t.float()
	if t.IntN(2) == 0 {
		t.family(kernel.Map{}, 0, shape...)
		t.chain(t.apply(kernel.Mul, t.load(d, shape...), t.loadSome(d)))
		return
	}
	t.family(kernel.Norm{Kind: pick(t, kernel.Softmax, kernel.LogSoftmax)}, d, shape...)
	if data := t.operand(d, shape...); t.IntN(2) == 0 {
		t.spoil(d, data)
	} else {
		t.epilogue()
	}
}

func randomAttention(t *trial) {
	s, d := t.sizes(pick(t, 3000, 3000, 15000), 3, 80, 2200), t.float()
	heads, m, n := s[0], s[1], s[2]
	if t.IntN(3) == 0 { // A step of a decoder.
		heads, m, n = t.size(8), pick(t, 1, 1, 2), pick(t, t.size(100), 500+t.size(700))
	}
	cached := d
	if d == tensor.Float32 {
		cached = pick(t, d, d, tensor.Float16, tensor.BFloat16)
	}
	depth, width := t.size(min(200, 200_000/(heads*m*n))), pick(t, 16, t.size(min(100, 200_000/(heads*m*n))))
	f := kernel.Attention{Scale: 2 / math.Sqrt(float64(depth)), Masked: t.IntN(2) == 0, Selects: t.IntN(2) == 0, ZeroNaN: t.IntN(2) == 0}
	t.family(f, d, heads, m, width)
	t.operand(d, heads, m, depth)
	t.spoil(cached, t.operand(cached, pick(t, 1, heads), n, depth))
	values := t.operand(cached, pick(t, 1, heads), n, width)
	if t.IntN(4) == 0 {
		tensor.FloatScalar(cached, math.NaN()).Store(values)
	}
	if f.Masked {
		mask := t.operand(d, pick(t, 1, heads), pick(t, 1, m), n)
		for at := range t.IntN(len(mask)/d.Size() + 1) { // Whole blocks of keys, and whole rows.
			tensor.FloatScalar(d, math.Inf(-1)).Store(mask[at*d.Size():])
		}
		t.spoil(d, mask)
	}
	if f.Selects {
		t.operand(tensor.Bool, pick(t, 1, m), pick(t, n, n, n, 1))
		fill := t.operand(d, pick(t, 1, m), pick(t, 1, n))
		tensor.FloatScalar(d, pick(t, math.Inf(-1), -1e4, 0)).Store(fill)
	}
}

// indices adds an int64 operand whose elements lie from -n up to n.
func (t *trial) indices(n int, shape ...int) {
	for word := range slices.Chunk(t.operand(tensor.Int64, shape...), 8) {
		binary.LittleEndian.PutUint64(word, uint64(t.IntN(2*n)-n))
	}
}

// along returns a shape, an axis, and the shape with another extent there.
func (t *trial) along() (shape []int, axis int, other []int) {
	shape = t.shape()
	axis, other = t.IntN(len(shape)), slices.Clone(shape)
	other[axis] = t.size(2 * shape[axis])
	return shape, axis, other
}

// sharing returns shape with 1 along some axes.
func (t *trial) sharing(shape []int) []int {
	shape = slices.Clone(shape)
	for i := range shape {
		shape[i] = pick(t, 1, shape[i])
	}
	return shape
}

func randomResample(t *trial) {
	shape, axis, result := t.along()
	d, taps := t.float(), t.size(4)
	t.family(kernel.Resample{Axis: axis}, d, result...)
	t.operand(d, shape...)
	t.indices(shape[axis]+1, result[axis], taps)
	t.operand(d, result[axis], taps)
	t.epilogue()
}

func randomGather(t *trial) {
	shape, axis, result := t.along()
	d := t.float()
	t.family(kernel.Gather{Axis: axis, Mode: pick(t, kernel.Strict, kernel.Clamp, kernel.Wrap)}, d, result...)
	t.operand(d, shape...)
	t.indices(shape[axis], t.sharing(result)...)
	t.epilogue()
}

func randomScatter(t *trial) {
	shape, axis, updates := t.along()
	d := pick(t, t.float(), t.integer())
	t.family(kernel.Scatter{Axis: axis, Op: pick(t, kernel.Replace, kernel.Sum, kernel.Maximum)}, d, shape...)
	t.operand(d, shape...)
	t.indices(shape[axis], t.sharing(updates)...)
	t.operand(d, updates...)
}

func randomSort(t *trial) {
	shape, d := t.sizes(10000, 20, 10000), pick(t, f32, tensor.BFloat16, tensor.Int8, tensor.Uint64)
	t.family(kernel.Sort{Descending: t.IntN(2) == 0}, tensor.Int64, shape[0], t.size(shape[1]))
	t.spoil(d, t.operand(d, shape...))
}

func randomScan(t *trial) {
	shape, d := t.shape(), pick(t, f32, tensor.Int8)
	t.family(kernel.Scan{Op: pick(t, kernel.Sum, kernel.Product), Exclusive: t.IntN(2) == 0}, d, shape...)
	t.operand(d, shape...)
}

func randomPack(t *trial) {
	f, d, shape := kernel.Pack{Packing: kernel.Panels, Batch: t.IntN(2)}, t.float(), t.sizes(10000, 3, 9, 100, 400)
	if p, window, _ := t.line(t.size(3)); t.IntN(2) == 0 {
		if t.IntN(2) == 0 {
			p, window = kernel.Winograd, []int{3, 3}
		}
		f, d, shape = kernel.Pack{Packing: p, Batch: 1}, f32, image(1, append(window, t.size(120)), t.size(40))
	}
	t.family(f, d, packedShape(f, shape)...)
	l, last := t.layout(shape), len(shape)-1
	if t.IntN(2) == 0 { // As a file has them: (batch, columns, channels, window...).
		file := kernel.Dense(slices.Concat(shape[:1], []int{shape[last], shape[last-1]}, shape[1:last-1])...).Strides
		l.Strides = slices.Concat(file[:1], file[3:], []int{file[2], file[1]})
	}
	t.place(d, l)
}
