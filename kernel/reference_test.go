package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tensor"
)

const (
	b8  = tensor.Bool
	i8  = tensor.Int8
	u8  = tensor.Uint8
	i32 = tensor.Int32
	i64 = tensor.Int64
	f16 = tensor.Float16
	f32 = tensor.Float32
	f64 = tensor.Float64
)

var nan, inf = math.NaN(), math.Inf(1)

// An array lists its values in the order that they lie in memory.
type array struct {
	dtype  tensor.DType
	layout Layout
	values []float64
}

func dense(d tensor.DType, shape []int, values ...float64) array {
	return array{d, Dense(shape...), values}
}

func vector(d tensor.DType, values ...float64) array { return dense(d, []int{len(values)}, values...) }

func (a array) bytes() []byte {
	b := make([]byte, len(a.values)*a.dtype.Size())
	for i, v := range a.values {
		tensor.FloatScalar(a.dtype, v).Store(b[i*a.dtype.Size():])
	}
	return b
}

// place completes k with its operands' dtypes.
func place(k *Kernel, result array, operands ...array) (c Call, data [][]byte) {
	c.Result = result.layout
	for _, a := range operands {
		k.Operands, c.Operands, data = append(k.Operands, a.dtype), append(c.Operands, a.layout), append(data, a.bytes())
	}
	return c, data
}

func expect(t *testing.T, k Kernel, want array, operands ...array) {
	t.Helper()
	c, data := place(&k, want, operands...)
	c, err := k.Broadcast(c)
	require.NoError(t, err)
	result := make([]byte, len(want.bytes()))
	require.NoError(t, Reference(&k, c, data, result))
	got := make([]float64, len(want.values))
	for i := range got {
		got[i] = tensor.LoadScalar(want.dtype, result[i*want.dtype.Size():]).Float()
	}
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) < 1e-6 || math.IsNaN(a) && math.IsNaN(b) }
	assert.True(t, slices.EqualFunc(got, want.values, near), "%v: got %v, want %v", &k, got, want.values)
}

func TestScalarOps(t *testing.T) {
	dividends, divisors := vector(i8, 7, -7, 7, -7, 5, -128), vector(i8, 2, 2, -2, -2, 0, -1)
	halves := vector(f32, -2.5, -0.5, 0.5, 1.5, 2.7)
	left, right := vector(f32, 1, 2, nan, 7.5), vector(f32, 2, 2, 1, -2)
	one := func(v float64) []array { return []array{vector(f64, v)} }
	for _, tc := range []struct {
		op   Op
		args []array
		want array
	}{
		{Cast, []array{vector(f32, -1.9, 300, nan)}, vector(i8, -1, 44, 0)},
		{Neg, []array{vector(u8, 0, 1)}, vector(u8, 0, 255)},
		{Neg, one(2), vector(f64, -2)},
		{Abs, []array{vector(i8, -3, 3, -128)}, vector(i8, 3, 3, -128)},
		{Abs, []array{vector(u8, 200)}, vector(u8, 200)},
		{Sign, []array{vector(f32, -3, 0, 2, nan)}, vector(f32, -1, 0, 1, nan)},
		{Sign, []array{vector(i8, -3, 0, 2)}, vector(i8, -1, 0, 1)},
		{Not, []array{vector(b8, 0, 1)}, vector(b8, 1, 0)},
		{Not, []array{vector(i8, 0, 5)}, vector(i8, -1, -6)},
		{IsNaN, []array{vector(f16, inf, nan)}, vector(b8, 0, 1)},
		{Floor, []array{halves}, vector(f32, -3, -1, 0, 1, 2)},
		{Ceil, []array{halves}, vector(f32, -2, 0, 1, 2, 3)},
		{Trunc, []array{halves}, vector(f32, -2, 0, 0, 1, 2)},
		{RoundEven, []array{halves}, vector(f32, -2, 0, 0, 2, 3)},
		{RoundAway, []array{halves}, vector(f32, -3, -1, 1, 2, 3)},
		{Sqrt, one(9), vector(f64, 3)},
		{Exp, one(math.Ln2), vector(f64, 2)},
		{Expm1, one(math.Ln2), vector(f64, 1)},
		{Log, one(2), vector(f64, math.Ln2)},
		{Log1p, one(1), vector(f64, math.Ln2)},
		{Sigmoid, []array{vector(f64, -1000, math.Log(3), 1000)}, vector(f64, 0, 0.75, 1)},
		{Erf, one(1), vector(f64, 0.8427008)},
		{Sin, one(math.Pi / 6), vector(f64, 0.5)},
		{Cos, one(math.Pi / 3), vector(f64, 0.5)},
		{Tan, one(math.Pi / 4), vector(f64, 1)},
		{Asin, one(0.5), vector(f64, math.Pi/6)},
		{Acos, one(0.5), vector(f64, math.Pi/3)},
		{Atan, one(1), vector(f64, math.Pi/4)},
		{Sinh, one(math.Ln2), vector(f64, 0.75)},
		{Cosh, one(math.Ln2), vector(f64, 1.25)},
		{Tanh, one(math.Ln2), vector(f64, 0.6)},
		{Asinh, one(0.75), vector(f64, math.Ln2)},
		{Acosh, one(1.25), vector(f64, math.Ln2)},
		{Atanh, one(0.6), vector(f64, math.Ln2)},
		{Add, []array{dividends, divisors}, vector(i8, 9, -5, 5, -9, 5, 127)},
		{Add, []array{vector(f16, 2048), vector(f16, 1)}, vector(f16, 2048)},
		{Sub, []array{left, right}, vector(f32, -1, 0, nan, 9.5)},
		{Mul, []array{dividends, divisors}, vector(i8, 14, -14, -14, 14, 0, -128)},
		{Div, []array{dividends, divisors}, vector(i8, 3, -3, -3, 3, 0, -128)},
		{Rem, []array{dividends, divisors}, vector(i8, 1, -1, 1, -1, 0, 0)},
		{FloorDiv, []array{dividends, divisors}, vector(i8, 3, -4, -4, 3, 0, -128)},
		{FloorMod, []array{dividends, divisors}, vector(i8, 1, 1, -1, -1, 0, 0)},
		{Div, []array{left, right}, vector(f32, 0.5, 1, nan, -3.75)},
		{Rem, []array{left, right}, vector(f32, 1, 0, nan, 1.5)},
		{FloorDiv, []array{left, right}, vector(f32, 0, 1, nan, -4)},
		{FloorMod, []array{left, right}, vector(f32, 1, 0, nan, -0.5)},
		{Pow, []array{vector(i8, 3, 3, 2, -1, -1, 1, 0, 0), vector(i8, 4, 5, -1, -3, -2, -5, -1, 0)}, vector(i8, 81, -13, 0, -1, 1, 1, 0, 1)},
		{Pow, []array{vector(f32, 4, -2), vector(f32, 0.5, 3)}, vector(f32, 2, -8)},
		{Min, []array{left, right}, vector(f32, 1, 2, nan, -2)},
		{Max, []array{right, left}, vector(f32, 2, 2, nan, 7.5)},
		{Max, []array{vector(u8, 200), vector(u8, 1)}, vector(u8, 200)},
		{And, []array{vector(i8, 12), vector(i8, 10)}, vector(i8, 8)},
		{Or, []array{vector(i8, 12), vector(i8, 10)}, vector(i8, 14)},
		{Xor, []array{vector(b8, 1, 1), vector(b8, 0, 1)}, vector(b8, 1, 0)},
		{ShiftLeft, []array{vector(i8, 1, 1, 1), vector(i8, 7, 8, -1)}, vector(i8, -128, 0, 0)},
		{ShiftRight, []array{vector(i8, -8, -8, -8, 8), vector(i8, 1, 100, -1, 8)}, vector(i8, -4, -1, -1, 0)},
		{ShiftRight, []array{vector(u8, 128), vector(u8, 7)}, vector(u8, 1)},
		{Equal, []array{left, right}, vector(b8, 0, 1, 0, 0)},
		{NotEqual, []array{left, right}, vector(b8, 1, 0, 1, 1)},
		{Less, []array{left, right}, vector(b8, 1, 0, 0, 0)},
		{LessEqual, []array{left, right}, vector(b8, 1, 1, 0, 0)},
		{Select, []array{vector(b8, 1, 0, 0, 1), left, right}, vector(f32, 1, 2, 1, 7.5)},
	} {
		var e Expr
		for i, a := range tc.args {
			e = append(e, Node{Op: Load, DType: a.dtype, Args: [3]int{i}})
		}
		e = append(e, Node{Op: tc.op, DType: tc.want.dtype, Args: [3]int{0, 1, 2}})
		expect(t, Kernel{Family: Map{}, Epilogue: e}, tc.want, tc.args...)
	}
}

type ints = []int

func TestFamilies(t *testing.T) {
	matrix := dense(f32, ints{2, 3}, 1, 5, 5, 4, nan, 6)
	row := dense(f32, ints{1, 5, 1}, 1, 2, 3, 4, 5)
	panel := func(columns ...float64) []float64 { return append(columns, make([]float64, 16-len(columns))...) }
	pool := func(op Reducer, countPads bool) Pool {
		return Pool{Op: op, Size: ints{3}, Strides: ints{2}, Dilations: ints{1}, Pads: ints{1, 0}, CountPads: countPads}
	}
	grouped := Conv{Strides: ints{1}, Dilations: ints{1}, Pads: ints{0, 0}, Groups: 2}
	packed := grouped
	packed.Packing = Panels
	queries, keys, values := dense(f32, ints{2, 1}, 2, 0), dense(f32, ints{2, 1}, 0, math.Log(3)), dense(f32, ints{2, 1}, 4, 8)
	mask := dense(f32, ints{2, 1}, 0, -inf)

	for _, tc := range []struct {
		family Family
		in     []array
		want   array
	}{
		{Iota{}, nil, array{i64, Layout{Shape: ints{2, 2}, Strides: ints{-1, 2}}, []float64{2, 0, 3, 1}}},
		{Reduce{Op: Sum, Axes: ints{0}}, []array{matrix}, dense(f32, ints{1, 3}, 5, nan, 11)},
		{Reduce{Op: Sum, Axes: ints{0}}, []array{vector(f16, 2048, 1, 1)}, vector(f16, 2050)},
		{Reduce{Op: Product, Axes: ints{0, 1}}, []array{dense(i32, ints{2, 2}, 1, 2, 3, -4)}, dense(i32, ints{1, 1}, -24)},
		{Reduce{Op: Mean, Axes: ints{0}}, []array{vector(i8, -100, -101)}, vector(i8, -100)},
		{Reduce{Op: Mean, Axes: ints{0}}, []array{vector(f32)}, vector(f32, nan)},
		{Reduce{Op: Minimum, Axes: ints{1}}, []array{matrix}, dense(f32, ints{2, 1}, 1, nan)},
		{Reduce{Op: Minimum, Axes: ints{0}}, []array{vector(i8)}, vector(i8, 127)},
		{Reduce{Op: Minimum, Axes: ints{0}}, []array{vector(b8)}, vector(b8, 1)},
		{Reduce{Op: Maximum, Axes: ints{0}}, []array{vector(f16)}, vector(f16, -inf)},
		{Reduce{Op: ArgMax, Axes: ints{1}}, []array{matrix}, dense(i64, ints{2, 1}, 1, 1)},
		{Reduce{Op: ArgMax, Axes: ints{1}, Last: true}, []array{matrix}, dense(i64, ints{2, 1}, 2, 1)},
		{Reduce{Op: ArgMin, Axes: ints{1}}, []array{matrix}, dense(i64, ints{2, 1}, 0, 1)},
		{MatMul{}, []array{dense(i8, ints{2, 1, 2}, 1, 2, -3, 4), dense(u8, ints{2, 2}, 200, 1, 100, 0)}, dense(i32, ints{2, 1, 2}, 400, 1, -200, -3)},
		{MatMul{}, []array{dense(f32, ints{1, 0}), dense(f32, ints{0, 2})}, dense(f32, ints{1, 2}, 0, 0)},
		{MatMul{Packing: Panels}, []array{dense(f32, ints{1, 2}, 1, 10), dense(f32, ints{1, 2, 16}, append(panel(1, 2), panel(3, 4)...)...)}, dense(f32, ints{1, 2}, 31, 42)},
		{Conv{Strides: ints{2}, Dilations: ints{2}, Pads: ints{1, 1}, Groups: 1}, []array{row, dense(f32, ints{2, 1, 1}, 10, 1)}, dense(f32, ints{1, 3, 1}, 2, 24, 40)},
		{grouped, []array{dense(f32, ints{1, 1, 2}, 1, 10), dense(f32, ints{1, 1, 4}, 1, 2, 3, 4)}, dense(f32, ints{1, 1, 4}, 1, 2, 30, 40)},
		{packed, []array{dense(f32, ints{1, 1, 2}, 1, 10), dense(f32, ints{2, 1, 1, 1, 16}, append(panel(1, 2), panel(3, 4)...)...)}, dense(f32, ints{1, 1, 4}, 1, 2, 30, 40)},
		{pool(Maximum, false), []array{row}, dense(f32, ints{1, 2, 1}, 2, 4)},
		{pool(Sum, false), []array{row}, dense(f32, ints{1, 3, 1}, 3, 9, 9)},
		{pool(Mean, false), []array{row}, dense(f32, ints{1, 3, 1}, 1.5, 3, 4.5)},
		{pool(Mean, true), []array{row}, dense(f32, ints{1, 3, 1}, 1, 3, 4.5)},
		{Pool{Op: Mean, CountPads: true}, []array{row}, dense(f32, ints{1, 3, 1}, 1.5, 3, 4.5)},
		{Pool{Op: ArgMax}, []array{dense(f32, ints{1, 2, 2, 1}, 1, 9, 3, 2)}, dense(i64, ints{1, 1, 2, 1}, 2, 1)},
		{Norm{Kind: Softmax}, []array{dense(f64, ints{2, 2}, 1000, 1000+math.Log(3), -inf, -inf)}, dense(f64, ints{2, 2}, 0.25, 0.75, nan, nan)},
		{Norm{Kind: LogSoftmax}, []array{vector(f32, 7, 7)}, vector(f32, -math.Ln2, -math.Ln2)},
		{Norm{Kind: LayerNorm, Epsilon: 3}, []array{vector(f32, 1, 3)}, vector(f32, -0.5, 0.5)},
		{Norm{Kind: RMSNorm}, []array{vector(f32, 1, 7)}, vector(f32, 0.2, 1.4)},
		{Attention{Scale: 0.5}, []array{queries, keys, values}, dense(f32, ints{2, 1}, 7, 6)},
		{Attention{Scale: 0.5, Masked: true}, []array{queries, keys, values, mask}, dense(f32, ints{2, 1}, 7, nan)},
		{Attention{Scale: 0.5, Masked: true, ZeroNaN: true}, []array{queries, keys, values, mask}, dense(f32, ints{2, 1}, 7, 0)},
		{Resample{Axis: 1}, []array{row, dense(i64, ints{2, 2}, -1, 1, 3, 9), dense(f32, ints{2, 2}, 0.5, 0.5, 1, 2)}, dense(f32, ints{1, 2, 1}, 1.5, 14)},
		{Gather{Mode: Strict}, []array{dense(i8, ints{2, 2}, 1, 2, 3, 4), dense(i32, ints{2, 1}, -1, 0)}, dense(i8, ints{2, 2}, 3, 4, 1, 2)},
		{Gather{Mode: Clamp}, []array{vector(i8, 1, 2, 3), vector(i64, -1, 4)}, vector(i8, 1, 3)},
		{Gather{Mode: Clamp}, []array{vector(i8, 1, 2, 3), vector(tensor.Uint64, 1<<63)}, vector(i8, 3)},
		{Gather{Mode: Wrap}, []array{vector(i8, 1, 2, 3), vector(i64, -4, 4)}, vector(i8, 3, 2)},
		{Scatter{Op: Replace}, []array{vector(i8, 1, 2, 3), vector(i64, -1, 2), vector(i8, 8, 9)}, vector(i8, 1, 2, 9)},
		{Scatter{Op: Sum}, []array{vector(i8, 1, 2, 3), vector(i64, 0), vector(i8, 8, 9)}, vector(i8, 18, 2, 3)},
		{Sort{}, []array{matrix}, dense(i64, ints{2, 3}, 0, 1, 2, 0, 2, 1)},
		{Sort{Descending: true}, []array{matrix}, dense(i64, ints{2, 2}, 1, 2, 1, 2)},
		{Scan{Op: Sum}, []array{matrix}, dense(f32, ints{2, 3}, 1, 6, 11, 4, nan, nan)},
		{Scan{Op: Product, Exclusive: true}, []array{matrix}, dense(f32, ints{2, 3}, 1, 1, 5, 1, 4, nan)},
		{Pack{Packing: Panels}, []array{dense(i8, ints{2, 2}, 1, 2, 3, 4)}, dense(i8, ints{1, 2, 16}, append(panel(1, 2), panel(3, 4)...)...)},
		{Pack{Packing: Panels}, []array{dense(i8, ints{1, 17}, append(panel(1), 2)...)}, dense(i8, ints{2, 1, 16}, append(panel(1), panel(2)...)...)},
	} {
		expect(t, Kernel{Family: tc.family, Value: tc.want.dtype}, tc.want, tc.in...)
	}
}

// biased is max(matmul(a, b) + c, 0).
func biased() *Kernel {
	return &Kernel{Family: MatMul{}, Operands: []tensor.DType{f32, f32, f32}, Value: f32, Epilogue: Expr{
		{Op: Value, DType: f32}, {Op: Load, DType: f32, Args: [3]int{2}}, {Op: Add, DType: f32, Args: [3]int{0, 1}},
		{Op: Const, DType: f32, Const: tensor.FloatScalar(f32, 0)}, {Op: Max, DType: f32, Args: [3]int{2, 3}},
	}}
}

func TestEpilogueInPlace(t *testing.T) {
	c := Call{Operands: []Layout{Dense(2, 1), Dense(1, 2), Dense(2, 2)}, Result: Dense(2, 2)}
	result := vector(f32, 1, -9, 1, 1).bytes()
	require.NoError(t, Reference(biased(), c, [][]byte{vector(f32, 1, 2).bytes(), vector(f32, 3, 4).bytes(), result}, result))
	assert.Equal(t, vector(f32, 4, 0, 7, 9).bytes(), result)
}

func TestBadIndices(t *testing.T) {
	for _, tc := range []struct {
		family Family
		in     []array
		want   IndexError
	}{
		{Gather{Mode: Strict}, []array{vector(i8, 1), vector(i8, -2)}, IndexError{Index: -2, Extent: 1}},
		{Gather{Mode: Wrap}, []array{vector(i8), vector(i8, 0)}, IndexError{}},
		{Scatter{Op: Sum}, []array{vector(i8, 1), vector(i8, 1), vector(i8, 1)}, IndexError{Index: 1, Extent: 1}},
	} {
		k := Kernel{Family: tc.family, Value: i8}
		c, data := place(&k, vector(i8, 0), tc.in...)
		assert.Equal(t, &tc.want, Reference(&k, c, data, make([]byte, 1)))
	}
}

func TestReferenceRefusesShortBuffers(t *testing.T) {
	c := Call{Operands: []Layout{Dense(1, 1), Dense(1, 1), Dense(1, 1)}, Result: Dense(1, 1)}
	word := make([]byte, 4)
	require.ErrorContains(t, Reference(biased(), c, [][]byte{word, word[:3], word}, word), "operand 1: its layout spans 4 bytes")
	require.ErrorContains(t, Reference(biased(), c, [][]byte{word, word, word}, nil), "the result")
	require.ErrorContains(t, Reference(biased(), c, nil, word), "0 buffers for 3 operands")
}

func TestReferenceAllocatesNothingPerElement(t *testing.T) {
	allocs := func(n int) float64 {
		c := Call{Operands: []Layout{Dense(n, n), Dense(n, n), Dense(n, n)}, Result: Dense(n, n)}
		in, out, k := make([]byte, 4*n*n), make([]byte, 4*n*n), biased()
		return testing.AllocsPerRun(1, func() { require.NoError(t, Reference(k, c, [][]byte{in, in, in}, out)) })
	}
	assert.InDelta(t, allocs(2), allocs(20), 0)
}

func TestDescriptions(t *testing.T) {
	k := biased()
	assert.Equal(t, "matmul+add+max(float32, float32, float32) float32", k.String())
	assert.EqualValues(t, 2*5*(2*3+2), k.Flops(Call{Operands: []Layout{Dense(2, 3), Dense(3, 5), Dense(2, 5)}, Result: Dense(2, 5)}))

	k = &Kernel{Family: Conv{Groups: 2, Packing: Panels}, Operands: []tensor.DType{i8, u8}, Value: i32}
	assert.Equal(t, "conv{Groups:2 Packing:panel16.v1}(int8, uint8) int32", k.String())
	assert.EqualValues(t, 7*6*2*3*2, k.Flops(Call{Operands: []Layout{Dense(1, 9, 4), Dense(2, 1, 3, 2, 16)}, Result: Dense(1, 7, 6)}))

	k = &Kernel{Family: Conv{Groups: 1, Packing: Winograd}}
	assert.EqualValues(t, 8*8*16*2*3*3*4, k.Flops(Call{Operands: []Layout{Dense(1, 10, 10, 4), Dense(1, 1, 6, 6, 4, 16)}, Result: Dense(1, 8, 8, 16)}))

	for op := Load; op <= Select; op++ {
		assert.Regexp(t, `^[a-z_1]+$`, op.String())
	}
	assert.Equal(t, "op(0)", Op(0).String())
}
