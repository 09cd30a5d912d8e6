package onnx

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

// A floatFormat is the layout of a float's bits, below its sign.
type floatFormat struct{ exponent, fraction int }

var floatFormats = map[tensor.DType]floatFormat{
	tensor.Float16: {5, 10}, tensor.BFloat16: {8, 7}, tensor.Float32: {8, 23}, tensor.Float64: {11, 52},
}

// least returns the exponent of the least normal number.
func (f floatFormat) least() float64 { return 2 - math.Ldexp(1, f.exponent-1) }

func (f floatFormat) infinity() int64 { return (1<<f.exponent - 1) << f.fraction }

func (f floatFormat) sign() int64 { return 1 << (f.exponent + f.fraction) }

// bitCast keeps every bit of a constant, and of a value that it casts back to the dtype that it had.
func bitCast(n *node) *ir.Value {
	x := n.in(0)
	to := n.dtype("to", 0)
	if x.DType().Size() != to.Size() {
		n.Failf("%v and %v differ in width", x.DType(), to)
	}
	if source := n.bitSources[x]; source != nil {
		x = source
	}
	if x.DType() == to {
		return x
	}
	if c := x.Constant(); c != nil && to != tensor.Bool {
		same, _ := tensor.FromBytes(to, c.Bytes(), c.Shape()...) // The dtypes have one width.
		return ir.NewConst(same)
	}
	y := n.reinterpreted(x, to)
	if to != tensor.Bool {
		n.bitSources[y] = x
	}
	return y
}

// reinterpreted works out the bits by exact arithmetic, since no kernel does it. A NaN loses its payload.
func (b builder) reinterpreted(x *ir.Value, to tensor.DType) *ir.Value {
	if x.DType().IsFloat() {
		x = b.bitsOf(b.cast(x, tensor.Float64), floatFormats[x.DType()])
	}
	if to.IsFloat() {
		x = b.fromBits(b.cast(x, tensor.Int64), floatFormats[to])
	}
	return b.cast(x, to)
}

func (b builder) twoTo(exponent *ir.Value) *ir.Value {
	return b.op(ops.Power, like(exponent, 2), exponent)
}

// bitsOf returns, as an int64, the bits that the float64 x has in the format f.
func (b builder) bitsOf(x *ir.Value, f floatFormat) *ir.Value {
	integer := func(n int64) *ir.Value { return ops.Int(tensor.Int64, n) }
	size := b.op(ops.Abs, x)
	// The nearest whole logarithm is the exponent, or one more.
	exponent := b.op(ops.RoundEven, b.scaled(b.op(ops.Log, size), math.Log2E))
	exponent = b.clip(exponent, like(x, f.least()), like(x, 1-f.least()))
	exponent = b.max(b.sub(exponent, b.cast(b.less(size, b.twoTo(exponent)), x.DType())), like(x, f.least()))
	// A normal number's leading 1 carries into the exponent's field, as it must.
	digits := b.cast(b.scaled(b.div(size, b.twoTo(exponent)), math.Ldexp(1, f.fraction)), tensor.Int64)
	bits := b.add(b.mul(b.cast(b.shifted(exponent, -f.least()), tensor.Int64), integer(1<<f.fraction)), digits)
	bits = b.where(b.equal(size, like(x, math.Inf(1))), integer(f.infinity()), bits)
	bits = b.where(b.op(ops.IsNaN, x), integer(f.infinity()|1<<(f.fraction-1)), bits)
	negative := b.less(b.min(x, b.div(like(x, 1), x)), like(x, 0))
	return b.where(negative, b.or(bits, integer(f.sign())), bits)
}

// fromBits is the inverse of [builder.bitsOf].
func (b builder) fromBits(bits *ir.Value, f floatFormat) *ir.Value {
	integer := func(n int64) *ir.Value { return ops.Int(tensor.Int64, n) }
	size := b.and(bits, integer(f.sign()-1))
	above := b.relu(b.shifted(b.op(ops.RightShift, size, integer(int64(f.fraction))), -1)) // How far the exponent is above the least.
	digits := b.cast(b.sub(size, b.mul(above, integer(1<<f.fraction))), tensor.Float64)
	x := b.mul(b.scaled(digits, math.Ldexp(1, -f.fraction)), b.twoTo(b.shifted(b.cast(above, tensor.Float64), f.least())))
	x = b.where(b.less(integer(f.infinity()), size), like(x, math.NaN()), x)
	return b.where(b.equal(b.and(bits, integer(f.sign())), integer(0)), x, b.op(ops.Negative, x))
}
