package cpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const (
	u8   = tensor.Uint8
	s8   = tensor.Int8
	i32  = tensor.Int32
	bf16 = tensor.BFloat16
)

func TestNarrowLoopsAgreeWithTheReference(t *testing.T) {
	var all []*Engine
	for _, level := range simd.Levels() {
		for i, variant := range level.Variants() {
			e := newEngine(variant, 1+2*i)
			t.Cleanup(e.Close)
			all = append(all, e)
		}
	}
	for _, g := range []generator{
		{"bf16 matmul", func(t *trial) { t.wordMatMul(kernel.Pairs) }, []string{"matmul/gemm+bf16", "matmul/gemm+staged"}},
		{"int8 matmul", func(t *trial) { t.wordMatMul(kernel.Quads) }, []string{"matmul/gemm+int8", "matmul"}},
		{"bf16 conv", func(t *trial) { t.wordConv(kernel.Pairs) }, []string{"conv/gemm+bf16"}},
		{"int8 conv", func(t *trial) { t.wordConv(kernel.Quads) }, []string{"conv/gemm+int8", "conv"}},
		{"int8 depthwise", randomByteDepthwise, []string{"conv/depthwise+strips+int8", "conv/depthwise"}},
		{"float16 weights", randomHalves, []string{"matmul/gemm+staged"}},
		{"pack", randomWordPack, []string{"pack"}},
		{"integers", randomIntegerMap, []string{"map"}},
		{"casts", randomCasts, []string{"map"}},
		{"byte pool", randomBytePool, []string{"pool/vector"}},
	} {
		t.Run(g.name, func(t *testing.T) {
			var reached []string
			for seed := 0; seed < *trials && !t.Failed(); seed++ {
				trial := g.trial(t, seed)
				reached = append(reached, trial.check(all))
				task, buffers := trial.bind(all[0])
				// Several runs, since the helpers of other engines may allocate once as they park.
				assert.Zero(t, testing.AllocsPerRun(8, func() { _ = task.Run(buffers, nil) }), "%s: %v", task, trial)
			}
			assert.Subset(t, reached, g.reaches)
		})
	}
}

// spread gives integers their whole range, with many at its ends, where a shortcut would saturate.
func (t *trial) spread(d tensor.DType, data []byte) {
	extreme := t.IntN(3) == 0
	small, negative := t.IntN(3) == 0, t.IntN(2) == 0 // Four such weights only just fit 16 bits, until a stray one joins them.
	borderline := d == s8 && t.IntN(3) == 0           // A pair of such weights only just fits 16 bits, or only just does not.
	for i := 0; i < len(data) && d.IsInteger(); i++ {
		switch {
		case small && t.IntN(3000) > 0:
			data[i] = pick[byte](t, 31, 32, 32)
			if d == s8 && negative {
				data[i] = -data[i]
			}
		case borderline:
			data[i] = byte(pick[int8](t, 64, 64, -64, -64, 65, -65, 0, 0, 0, 1, -1, -128))
		case extreme:
			data[i] = pick[byte](t, 0x7f, 0x80, 0xff, 0xff)
		default:
			data[i] = byte(t.Uint32())
		}
	}
}

// factors adds data, and weights in a packing whose rows they fill, and an epilogue.
func (t *trial) factors(f kernel.Family, p kernel.Packing, data, weights, result []int) {
	x, w, value := u8, s8, i32
	if p == kernel.Pairs {
		x, w, value = bf16, bf16, pick(t, f32, f32, bf16)
	}
	t.family(f, value, result...)
	t.spread(x, t.operand(x, data...))
	t.spread(w, t.operand(w, wordShape(kernel.Pack{Packing: p, Batch: 1}, weights)...))
	if p == kernel.Pairs {
		t.epilogue()
	} else {
		t.requantise(t.node(kernel.Value, i32))
	}
}

func wordShape(f kernel.Pack, shape []int) []int {
	packed, n := packedShape(f, shape), f.Packing.Def().Rows
	packed[len(shape)-1] /= n
	packed[len(shape)] *= n
	return packed
}

func (t *trial) wordMatMul(p kernel.Packing) {
	s := t.sizes(100_000, 3, 200, 1200, 300)
	batch, m, k, n := s[0], s[1], s[2]*p.Def().Rows, s[3]
	t.terms = k
	t.factors(kernel.MatMul{Packing: p}, p, []int{pick(t, 1, batch), m, k}, []int{pick(t, 1, batch), k, n}, []int{batch, m, n})
}

func (t *trial) wordConv(p kernel.Packing) {
	s := t.sizes(8000, 2, pick(t, 1, 3), pick(t, 2, 20, 600), 100, 40, 20, 4)
	n, groups, in, out, space := s[0], s[1], s[2]*p.Def().Rows, s[3], s[4:pick(t, 5, 6, 6, 7)]
	w, cells := t.sliding(space, 9-2*len(space))
	t.terms = in * kernel.Dense(w.Size...).Len()
	f := kernel.Conv{Strides: w.Strides, Dilations: w.Dilations, Pads: w.Pads, Groups: groups, Packing: p}
	t.factors(f, p, image(n, space, groups*in), image(groups, append(w.Size, in), out), image(n, cells, groups*out))
}

func randomByteDepthwise(t *trial) {
	s := t.sizes(20_000, 2, 12, 40, 40)
	channels := s[1]*simd.ByteChannels - pick(t, 0, 0, 0, 3)
	space := s[2:pick(t, 3, 4, 4, 4)]
	w, cells := t.sliding(space, 7)
	t.family(kernel.Conv{Strides: w.Strides, Dilations: w.Dilations, Pads: w.Pads, Groups: channels}, f32, image(s[0], cells, channels)...)
	t.spread(u8, t.operand(u8, image(s[0], space, channels)...))
	t.spread(s8, t.operand(s8, append(w.Size, 1, channels)...))
	if t.IntN(2) == 0 {
		x := t.apply(kernel.RoundEven, pick(t, t.bias, t.relu)(t.with(kernel.Mul, t.node(kernel.Value, f32), 0x1p-10)))
		t.node(kernel.Cast, u8, t.with(kernel.Min, t.with(kernel.Max, t.with(kernel.Add, x, 7), 0), 255))
	}
}

func randomHalves(t *trial) {
	s := t.sizes(100_000, 200, 1200, 300)
	m, k, n, f := s[0], s[1], s[2], kernel.MatMul{Packing: pick(t, kernel.Unpacked, kernel.Panels, kernel.Panels)}
	weights := []int{k, n}
	if t.terms = k; f.Packing == kernel.Panels {
		weights = packedShape(kernel.Pack{Packing: f.Packing}, weights)
	}
	t.family(f, f32, m, n)
	t.operand(f32, m, k)
	t.operand(tensor.Float16, weights...)
	t.epilogue()
}

// requantise adds some of the steps from int32 sums to bytes. Its factors are powers of two, so
// that a fused multiply-add rounds as the reference does.
func (t *trial) requantise(x int) {
	zero := float64(t.IntN(9))
	quantise := func(x int, d tensor.DType) int {
		x = t.with(kernel.Add, t.apply(kernel.RoundEven, t.with(pick(t, kernel.Div, kernel.Sub), x, 0.3)), zero)
		return t.node(kernel.Cast, d, t.with(kernel.Min, t.with(kernel.Max, x, 0), pick(t, 127.0, 255, 255)))
	}
	dequantise := func(x int) int {
		return t.with(kernel.Mul, t.with(kernel.Sub, t.node(kernel.Cast, f32, x), pick(t, zero, zero, 3)), 0.25)
	}
	steps := []func(int) int{
		t.bias,
		func(x int) int { return t.apply(kernel.Sub, x, t.apply(kernel.Mul, t.loadSome(i32), t.loadSome(i32))) },
		func(x int) int {
			if x = t.bias(t.with(kernel.Mul, t.node(kernel.Cast, f32, x), 0x1p-12)); t.IntN(2) == 0 {
				return t.relu(x)
			}
			return x
		},
		func(x int) int { return quantise(x, pick(t, u8, s8)) },
		func(x int) int {
			return quantise(t.apply(kernel.Add, dequantise(x), dequantise(t.loadSome(pick(t, u8, s8)))), u8)
		},
	}
	for _, step := range steps[:t.IntN(len(steps)+1)] {
		x = step(x)
	}
}

func randomWordPack(t *trial) {
	f, d, shape := kernel.Pack{Packing: kernel.Quads, Batch: t.IntN(3)}, s8, t.sizes(5000, 3, 9, 50, 400)
	if t.IntN(2) == 0 {
		f.Packing, d = kernel.Pairs, bf16
	}
	shape[2] *= f.Packing.Def().Rows
	t.family(f, d, wordShape(f, shape)...)
	l := t.layout(shape)
	if t.IntN(2) == 0 { // Transposed, as the weights of a dense layer are.
		l.Strides[2], l.Strides[3], l.Strides[1], l.Strides[0] = 1, shape[2], shape[2]*shape[3], shape[1]*shape[2]*shape[3]
	}
	t.spread(d, t.place(d, l))
}

func randomIntegerMap(t *trial) {
	t.family(kernel.Map{}, 0, t.sizes(3000, 50, 300)...)
	x := t.load(i32, t.call.Result.Shape...)
	t.spread(i32, t.data[0])
	for range t.size(4) {
		op := pick(t, kernel.Add, kernel.Sub, kernel.Mul, kernel.Min, kernel.Max, kernel.And, kernel.ShiftRight)
		if t.IntN(2) == 0 {
			x = t.with(op, x, float64(t.IntN(50)-10))
		} else {
			x = t.apply(op, x, t.loadSome(i32))
			t.spread(i32, t.data[len(t.data)-1])
		}
	}
	if t.IntN(3) == 0 {
		other := pick(t, 0, x, t.with(kernel.And, x, -2))
		x = t.node(pick(t, kernel.Equal, kernel.NotEqual, kernel.Less, kernel.LessEqual), tensor.Bool, x, other)
	}
	t.node(kernel.Cast, pick(t, i32, u8, s8, f32, bf16, tensor.Bool), x)
}

// randomCasts takes floats of every size through integers and bfloat16.
func randomCasts(t *trial) {
	t.family(kernel.Map{}, 0, t.sizes(3000, 50, 300)...)
	x := t.load(f32, t.call.Result.Shape...)
	for element := range slices.Chunk(t.data[0], 4) {
		value := math.Ldexp(2*t.Float64()-1, pick(t, 8, 9, 17, 31, 32, 33, 40, 63, 64, -130))
		tensor.FloatScalar(f32, pick(t, value, value, value, value, pick(t, math.NaN(), math.Inf(1), math.Inf(-1), 0x1p31, -0x1p31, 0x1p63))).Store(element)
	}
	for range t.IntN(3) {
		x = t.node(kernel.Cast, pick(t, i32, u8, s8, f32, bf16), x)
	}
	t.node(kernel.Cast, pick(t, i32, u8, s8), x)
}

func randomBytePool(t *trial) {
	s, d := t.sizes(10000, 2, 100, 60, 60), pick(t, u8, s8)
	f, cells := t.sliding(s[2:], 4)
	f.Op = kernel.Maximum
	t.family(f, d, image(s[0], cells, s[1])...)
	t.spread(d, t.operand(d, image(s[0], s[2:], s[1])...))
	if t.IntN(2) == 0 {
		t.node(kernel.Cast, f32, t.node(kernel.Value, d))
	}
}

func BenchmarkWords(b *testing.B) {
	for _, s := range [][3]int{{128, 384, 1536}, {128, 1536, 384}, {3136, 64, 256}, {49, 2048, 512}, {1, 768, 3072}} {
		m, k, n := s[0], s[1], s[2]
		for _, p := range []kernel.Packing{kernel.Pairs, kernel.Quads} {
			measure(b, fmt.Sprintf("%dx%dx%d/%s", m, k, n, p), 2*m*k*n, "GOP/s", func(t *trial) {
				x, w, value := u8, s8, i32
				if p == kernel.Pairs {
					x, w, value = bf16, bf16, f32
				}
				t.family(kernel.MatMul{Packing: p}, value, m, n)
				t.operand(x, m, k)
				t.operand(w, wordShape(kernel.Pack{Packing: p}, []int{k, n})...)
				t.bias(t.node(kernel.Value, value))
			})
		}
	}
}
