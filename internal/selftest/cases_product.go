package selftest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func panels(columns int) int { return (columns + kernel.PanelWidth - 1) / kernel.PanelWidth }

// packed is weights (batch..., rows..., columns) as they are in [kernel.Panels].
func packed(d tensor.DType, batch, rows []int, columns int) operand {
	inPanel := kernel.Dense(rows...).Len() * kernel.PanelWidth
	shape := slices.Concat(batch, ints{panels(columns)}, rows, ints{kernel.PanelWidth})
	return of(d, shape...).holding(func(d tensor.DType, i int, r *rand.Rand) tensor.Scalar {
		if i/inPanel%panels(columns)*kernel.PanelWidth+i%kernel.PanelWidth >= columns {
			return tensor.IntScalar(d, 0)
		}
		return noise(d, i, r)
	})
}

func matMul(d tensor.DType, p kernel.Packing, m, k, n int) spec {
	b := of(d, k, n)
	if p == kernel.Panels {
		b = packed(d, nil, ints{k}, n)
	}
	return call(kernel.MatMul{Packing: p}, d, ints{m, n}, of(d, m, k), b).summing(k)
}

// quantised gives a product operands of two integer dtypes, and an int32 value.
func (s spec) quantised(a, b tensor.DType) spec {
	s.operands = slices.Clone(s.operands)
	s.operands[0].dtype = a
	s.operands[1].dtype = b
	s.value = i32
	return s
}

func matMulCases() []spec {
	var specs []spec
	for _, p := range []kernel.Packing{kernel.Unpacked, kernel.Panels} {
		for _, size := range [][3]int{{1, 1, 1}, {1, 130, 83}, {6, 16, 64}, {15, 33, 49}, {67, 9, 130}, {33, 70, 1}, {3, 0, 5}, {0, 3, 5}} {
			specs = append(specs, matMul(f32, p, size[0], size[1], size[2]))
		}
		small := matMul(f32, p, 7, 19, 21)
		specs = append(specs, small.biased().inEveryStyle()...)
		specs = append(specs, small.biased().gelu(), small.then(kernel.Mul, 7, 1).cast(f16),
			matMul(f32, p, 9, 1100, 18).biased().residual().relu(), // Deep enough to be summed in parts.
			matMul(f32, p, 2, 0, 3).biased().residual(),
			small.quantised(u8, i8), small.quantised(i8, i8).cast(f32).then(kernel.Mul, 21), matMul(i64, p, 3, 5, 17))
		for _, d := range otherFloats {
			specs = append(specs, matMul(d, p, 5, 37, 19).biased())
		}
	}
	plain, inPanels := kernel.MatMul{}, kernel.MatMul{Packing: kernel.Panels}
	return append(specs,
		matMul(f16, kernel.Unpacked, 1, 4096, 2).holding(0, cycle(1), "of ones").holding(1, cycle(1), "").exactly(),
		call(plain, f32, ints{5, 18}, of(f16, 5, 9), of(f16, 9, 18)).summing(9),
		call(plain, f32, ints{13, 35}, of(f32, 13, 40), of(f32, 40, 35).laid(transposed)).summing(40).noted("by transposed"),
		call(plain, f32, ints{1, 35}, of(f32, 1, 70), of(f32, 70, 35).laid(transposed)).summing(70).noted("by transposed"),
		call(plain, f32, ints{2, 3, 5, 17}, of(f32, 2, 1, 5, 9), of(f32, 3, 9, 17)).summing(9).then(kernel.Add, 3, 1, 17),
		call(inPanels, f32, ints{3, 5, 17}, of(f32, 3, 5, 9), packed(f32, nil, ints{9}, 17)).summing(9).then(kernel.Add, 5, 17),
		call(inPanels, f32, ints{3, 5, 17}, of(f32, 5, 9), packed(f32, ints{3}, ints{9}, 17)).summing(9))
}

// A slide is how a window moves along every spatial axis.
type slide struct{ size, stride, dilation, before, after int }

// along returns the window's parameters, and the shape of the result, for data of shape x.
func (w slide) along(x []int, roundUp bool) (size, strides, dilations, pads, result []int) {
	n := len(x) - 2
	result = slices.Clone(x)
	for i := 1; i <= n; i++ {
		slack := x[i] + w.before + w.after - w.dilation*(w.size-1) - 1
		if roundUp {
			slack += w.stride - 1
		}
		result[i] = slack/w.stride + 1
	}
	each := func(v int) []int { return slices.Repeat(ints{v}, n) }
	return each(w.size), each(w.stride), each(w.dilation), append(each(w.before), each(w.after)...), result
}

var (
	pointwise = slide{1, 1, 1, 0, 0}
	same3     = slide{3, 1, 1, 1, 1}
	halving3  = slide{3, 2, 1, 1, 1}
)

func conv(x operand, w slide, groups, outputs int, p kernel.Packing) spec {
	size, strides, dilations, pads, result := w.along(x.shape, false)
	result[len(result)-1] = outputs
	f := kernel.Conv{Strides: strides, Dilations: dilations, Pads: pads, Groups: groups, Packing: p}
	return convolve(f, x, size, result)
}

func convolve(f kernel.Conv, x operand, window, result []int) spec {
	rows := slices.Concat(window, ints{x.shape[len(x.shape)-1] / f.Groups})
	outputs := result[len(result)-1]
	weights := of(x.dtype, slices.Concat(rows, ints{outputs})...)
	if f.Packing == kernel.Panels {
		weights = packed(x.dtype, ints{f.Groups}, rows, outputs/f.Groups)
	}
	return call(f, x.dtype, result, x, weights).summing(kernel.Dense(rows...).Len())
}

func convCases() []spec {
	const unpacked, inPanels = kernel.Unpacked, kernel.Panels
	general := conv(of(f32, 2, 6, 7, 5), same3, 1, 19, inPanels)
	depthwise := conv(of(f32, 2, 6, 11, 19), same3, 19, 19, unpacked)
	lopsided := kernel.Conv{Strides: ints{1, 3}, Dilations: ints{2, 1}, Pads: ints{0, 2, 3, 1}, Groups: 1, Packing: inPanels}
	lopsidedDepthwise := lopsided
	lopsidedDepthwise.Groups = 5
	lopsidedDepthwise.Packing = unpacked
	specs := slices.Concat(general.biased().inEveryStyle(), depthwise.biased().inEveryStyle(), []spec{
		general, general.biased().residual().relu(), general.quantised(u8, i8),
		depthwise, depthwise.biased().residual().relu(), depthwise.quantised(i8, i8),
		conv(of(f32, 2, 5, 7, 24), pointwise, 1, 67, inPanels).biased().gelu(),
		conv(of(f32, 1, 2, 3, 1100), pointwise, 1, 17, inPanels).residual(),
		conv(of(f32, 1, 7, 7, 8), slide{1, 2, 1, 0, 0}, 1, 16, inPanels),
		conv(of(f32, 1, 3, 3, 8), slide{1, 1, 1, 2, 1}, 1, 16, inPanels).biased(), // Some windows are all padding.
		conv(of(f32, 1, 13, 15, 3), slide{7, 2, 1, 3, 3}, 1, 32, inPanels).biased().relu(),
		conv(of(f32, 1, 9, 10, 32), same3, 1, 33, inPanels).biased().residual(),
		conv(of(f32, 1, 3, 3, 130), same3, 1, 16, inPanels).residual(),
		conv(of(f32, 1, 9, 8, 6), halving3, 3, 51, inPanels).biased(),
		conv(of(f32, 1, 5, 5, 4), same3, 4, 8, inPanels),
		conv(of(f32, 1, 5, 5, 4), same3, 2, 6, unpacked),
		conv(of(f32, 1, 5, 6, 3), slide{2, 1, 1, 0, 1}, 1, 5, unpacked),
		conv(of(f32, 2, 41, 7), slide{5, 2, 3, 4, 0}, 1, 18, inPanels).then(kernel.Mul, 2, 1, 18),
		conv(of(f32, 1, 4, 5, 4, 3), halving3, 1, 17, inPanels),
		convolve(lopsided, of(f32, 1, 6, 9, 5), ints{3, 2}, ints{1, 5, 4, 7}),
		convolve(lopsidedDepthwise, of(f32, 1, 6, 9, 5), ints{3, 2}, ints{1, 5, 4, 5}),
		conv(of(f32, 1, 9, 17, 67), halving3, 67, 67, unpacked).then(kernel.Mul, 5, 9, 1),
		conv(of(f32, 1, 4, 9, 32), slide{7, 1, 1, 3, 3}, 32, 32, unpacked),
		conv(of(f32, 2, 20, 17), slide{3, 1, 2, 2, 2}, 17, 17, unpacked),
		conv(of(f32, 1, 3, 4, 5, 3), same3, 3, 3, unpacked),
		conv(of(f32, 0, 4, 4, 3), same3, 1, 4, inPanels),
		conv(of(f32, 1, 4, 4, 0), same3, 1, 4, inPanels).biased(),
	})
	for _, d := range otherFloats {
		specs = append(specs, conv(of(d, 1, 4, 5, 3), same3, 1, 17, inPanels).biased(), conv(of(d, 1, 4, 5, 3), same3, 3, 3, unpacked))
	}
	return specs
}

func attention(d tensor.DType, m, n, depth, e int) spec {
	return call(kernel.Attention{Scale: 0.4}, d, ints{2, m, e}, of(d, 2, m, depth), of(d, 2, n, depth), of(d, 2, n, e))
}

// masked hides from query i each key j for which hidden is true.
func (s spec) masked(zeroNaN bool, note string, hidden func(i, j int) bool) spec {
	m, n := s.result[1], s.operands[1].shape[1]
	s.family = kernel.Attention{Scale: 0.4, Masked: true, ZeroNaN: zeroNaN}
	s.operands = append(slices.Clip(s.operands), of(s.value, m, n).holding(func(d tensor.DType, i int, r *rand.Rand) tensor.Scalar {
		if hidden(i/n, i%n) {
			return tensor.FloatScalar(d, -inf)
		}
		return noise(d, i, r)
	}))
	return s.noted(note)
}

// selecting puts a fill in place of the score of query i and key j where hidden is true.
func (s spec) selecting(fill float64, note string, hidden func(i, j int) bool) spec {
	m, n := s.result[1], s.operands[1].shape[1]
	family := s.family.(kernel.Attention)
	family.Selects = true
	s.family = family
	keep := of(tensor.Bool, m, n).holding(func(d tensor.DType, i int, _ *rand.Rand) tensor.Scalar {
		if hidden(i/n, i%n) {
			return tensor.IntScalar(d, 0)
		}
		return tensor.IntScalar(d, 1)
	})
	s.operands = append(slices.Clip(s.operands), keep, of(s.value).holding(cycle(fill)))
	return s.noted(note)
}

// firstIsNaN fills a tensor with noise, but for its first element.
func firstIsNaN(d tensor.DType, i int, r *rand.Rand) tensor.Scalar {
	if i == 0 {
		return tensor.FloatScalar(d, math.NaN())
	}
	return noise(d, i, r)
}

func attentionCases() []spec {
	causal := func(i, j int) bool { return j > i }
	oneRow := func(i, _ int) bool { return i == 1 }
	small := attention(f32, 7, 9, 5, 6)
	specs := slices.Concat(small.masked(false, "causal", causal).inEveryStyle(), []spec{
		small, attention(f32, 1, 1, 1, 1), attention(f32, 1, 150, 64, 64), attention(f32, 35, 67, 17, 33),
		attention(f32, 0, 3, 4, 4), attention(f32, 3, 0, 4, 4),
		small.masked(false, "a row hidden", oneRow), small.masked(true, "a row hidden", oneRow),
		attention(f32, 33, 33, 32, 32).masked(true, "causal", causal),
		attention(f32, 3, 600, 4, 4).masked(false, "the first keys hidden", func(_, j int) bool { return j < 550 }),
		attention(f32, 35, 67, 17, 33).selecting(-inf, "causal by selection", causal),
		small.selecting(-1e9, "a row replaced", oneRow),
		small.masked(false, "", causal).selecting(-1e4, "added and selected", oneRow),
		small.selecting(-inf, "", func(_, j int) bool { return j == 0 }).holding(1, firstIsNaN, "a hidden key is NaN"),
		small.masked(true, "", oneRow).holding(2, firstIsNaN, "a row hidden, and a value NaN"),
		small.holding(0, cycle(16), "large scores").holding(1, cycle(4, 4, 4, 4, 4, 4, 4.125), ""),
		call(kernel.Attention{Scale: 1, Masked: true}, f32, ints{2, 3, 5, 8},
			of(f32, 2, 3, 5, 4), of(f32, 2, 1, 7, 4).laid(transposed), of(f32, 2, 1, 7, 8), of(f32, 2, 1, 1, 7)),
		call(kernel.Attention{Scale: 0.4}, f32, ints{2, 3, 1, 8},
			of(f32, 2, 3, 1, 16), of(f32, 2, 1, 530, 16), of(f32, 2, 1, 530, 8)).noted("a step with grouped heads"),
		call(kernel.Attention{Scale: 0.4}, f32, ints{2, 3, 8},
			of(f32, 2, 3, 4), of(tensor.Float16, 2, 7, 4), of(tensor.BFloat16, 2, 7, 8)).noted("a narrow cache"),
	})
	for _, d := range otherFloats {
		specs = append(specs, attention(d, 5, 9, 8, 7).masked(false, "causal", causal))
	}
	return specs
}

func pack(x operand, batch int) spec {
	last := len(x.shape) - 1
	result := packed(x.dtype, x.shape[:batch], x.shape[batch:last], x.shape[last]).shape
	return call(kernel.Pack{Packing: kernel.Panels, Batch: batch}, x.dtype, result, x).exactly()
}

func packCases() []spec {
	return append(pack(of(f32, 2, 3, 2, 19), 1).inEveryStyle(),
		pack(of(f32, 5, 32), 0), pack(of(f32, 37, 50).laid(transposed), 0).noted("from transposed"), pack(of(f32, 0, 5), 0),
		pack(of(i8, 2, 5, 17), 1), pack(of(f16, 3, 3, 2, 1), 0), pack(of(f64, 3, 17), 0))
}
