package simd

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/view"
)

var stride = flag.Uint64("stride", 40009, "the step between the bit patterns of float32 that are tried; 1 tries all")

var specials = []float32{
	0, float32(math.Copysign(0, -1)), 1, -1, 0.5, -2.5, 88.3, 88.7, 88.8, -87.3, -103.9, -104,
	math.SmallestNonzeroFloat32, -math.SmallestNonzeroFloat32, 0x1p-126, 0x1p-127, math.MaxFloat32, -math.MaxFloat32,
	float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
}

// heap keeps what the loops are given off the stack.
var heap [][]float32

func rowOf(x []float32) Rows {
	heap = append(heap[max(0, len(heap)-8):], x)
	return Rows{Addr: view.Of(x)}
}

func apply(l *Level, op MapOp, operands ...[]float32) []float32 {
	dst := make([]float32, len(operands[0]))
	a := &MapArgs{Rows: 1, Cols: len(dst), Dst: rowOf(dst), Bounds: Bounds{-1, 0.5}, Divisor: 0.003}
	for i, x := range operands {
		*[]*Rows{&a.A, &a.B, &a.C}[i] = rowOf(x)
	}
	l.Map[op](a)
	return dst
}

// samples yields the special values, and then every stride-th float32, in batches.
func samples(yield func([]float32) bool) {
	batch := slices.Clone(specials)
	for bits := uint64(0); bits < 1<<32; bits += *stride {
		if batch = append(batch, math.Float32frombits(uint32(bits))); len(batch) == 1<<12 {
			if !yield(batch) {
				return
			}
			batch = batch[:0]
		}
	}
	yield(batch)
}

// The bounds here are those that docs/kernels.md states.
func TestApproximationsKeepTheirBounds(t *testing.T) {
	relative := func(bound, floor float64) func(x, y float64) float64 {
		return func(_, y float64) float64 { return bound*math.Abs(y) + floor }
	}
	ofInput := func(x, _ float64) float64 { return 3e-7*math.Abs(x) + 0x1p-149 }
	for name, f := range map[string]struct {
		op      MapOp
		exact   func(float64) float64
		allowed func(x, y float64) float64
	}{
		"exp":     {Exp, math.Exp, relative(2.5e-7, 0x1p-149)},
		"log":     {Log, math.Log, relative(2.5e-7, 0)},
		"expm1":   {Expm1, math.Expm1, relative(5e-7, 0)},
		"log1p":   {Log1p, math.Log1p, relative(3.5e-7, 0)},
		"sin":     {Sin, math.Sin, relative(2.5e-7, 0)},
		"cos":     {Cos, math.Cos, relative(2.5e-7, 0)},
		"asin":    {Asin, math.Asin, relative(6e-7, 0x1p-149)},
		"acos":    {Acos, math.Acos, relative(6e-7, 0x1p-149)},
		"atan":    {Atan, math.Atan, relative(6e-7, 0x1p-149)},
		"sinh":    {Sinh, math.Sinh, relative(6e-7, 0x1p-149)},
		"cosh":    {Cosh, math.Cosh, relative(6e-7, 0x1p-149)},
		"asinh":   {Asinh, math.Asinh, relative(6e-7, 0x1p-149)},
		"acosh":   {Acosh, math.Acosh, relative(6e-7, 0x1p-149)},
		"atanh":   {Atanh, math.Atanh, relative(6e-7, 0x1p-149)},
		"tanh":    {Tanh, math.Tanh, relative(4.5e-7, 0x1p-149)},
		"erf":     {Erf, math.Erf, relative(4.5e-7, 0x1p-149)},
		"sigmoid": {Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, relative(5.5e-7, 0x1p-126)},
		"silu":    {SiLU, func(x float64) float64 { return x / (1 + math.Exp(-x)) }, relative(5.5e-7, 0x1p-120)},
		"gelu":    {GELU, func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }, ofInput},
		"gelu by tanh": {GELUTanh, func(x float64) float64 {
			return x * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2
		}, ofInput},
	} {
		for _, l := range Levels() {
			t.Run(name+"/"+l.Name, func(t *testing.T) {
				for batch := range samples {
					for i, y := range apply(l, f.op, batch) {
						x := float64(batch[i])
						got, want := float64(y), f.exact(x)
						if !same(y, float32(want)) && (math.IsInf(want, 0) || !(math.Abs(got-want) <= f.allowed(x, want))) {
							require.Failf(t, "out of bounds", "at %v got %v, want %v", x, got, want)
						}
					}
				}
			})
		}
	}
}

func TestSaturatingFunctionsReachTheirLimitsExactly(t *testing.T) {
	far := []float32{-1e30, -200, 200, 1e30}
	for _, l := range Levels() {
		for op, want := range map[MapOp][]float32{
			Tanh: {-1, -1, 1, 1}, Erf: {-1, -1, 1, 1}, Sigmoid: {0, 0, 1, 1},
			SiLU: {0, 0, 200, 1e30}, GELU: {0, 0, 200, 1e30}, GELUTanh: {0, 0, 200, 1e30},
		} {
			assert.Equal(t, want, apply(l, op, far), "operation %d on %s", op, l.Name)
		}
	}
}

func same(x, y float32) bool {
	return math.Float32bits(x) == math.Float32bits(y) || math.IsNaN(float64(x)) && math.IsNaN(float64(y))
}

func TestExactOperationsAgreeBitForBit(t *testing.T) {
	var a, b []float32
	for _, x := range specials {
		a, b = append(a, slices.Repeat([]float32{x}, len(specials))...), append(b, specials...)
	}
	for _, l := range Levels()[1:] {
		for op := Copy; op < Exp; op++ {
			if op == MulAdd || op == MulAddClamp || op == ScaleInt || op == Requantise { // They may round once or twice.
				continue
			}
			want := apply(&portable, op, a, b, a)
			for i, got := range apply(l, op, a, b, a) {
				assert.True(t, same(got, want[i]), "operation %d of %v and %v on %s is %v, want %v", op, a[i], b[i], l.Name, got, want[i])
			}
		}
	}
}

func TestChoose(t *testing.T) {
	for _, l := range Levels() {
		chosen, err := Choose(l.Name)
		require.NoError(t, err)
		assert.Equal(t, l.Name, chosen.Name)
	}
	_, err := Choose("sse9")
	require.ErrorContains(t, err, `"sse9" is not an instruction-set level of this processor, which has portable`)
}
