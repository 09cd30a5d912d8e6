package ops

import (
	"fmt"
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var (
	_ = keepingType(unary("copy(data)", "The same value.", func(_ *ir.Builder, x *ir.Value) *ir.Value { return x }))
	_ = binary("cast_like(data, dtype_like)", "Converts to the dtype of the second operand.",
		func(b *ir.Builder, x, other *ir.Value) *ir.Value { return Converted(b, x, other.DType()) })

	_ = binary("greater(lhs, rhs)", "lhs > rhs.", swapped(Less))
	_ = binary("greater_equal(lhs, rhs)", "lhs >= rhs.", swapped(LessEqual))
	_ = binary("logical_and(lhs, rhs)", "And, of bools.", logical(BitwiseAnd))
	_ = binary("logical_or(lhs, rhs)", "Or, of bools.", logical(BitwiseOr))
	_ = binary("logical_xor(lhs, rhs)", "Exclusive or, of bools.", logical(BitwiseXor))
	_ = keepingType(unary("logical_not(data)", "Negates bools.", func(b *ir.Builder, x *ir.Value) *ir.Value {
		bools.require(&b.Checker, x)
		return BitwiseNot.Of(b, x)
	}))

	_ = unary("isinf(data)", "Whether x is infinite.", againstInfinity(Equal))
	_ = unary("isfinite(data)", "Whether x is neither infinite nor NaN.", againstInfinity(Less))
	_ = keepingType(unary("log2(data)", "The logarithm to base 2.", logarithm(math.Ln2)))
	_ = keepingType(unary("log10(data)", "The logarithm to base 10.", logarithm(math.Ln10)))
	_ = keepingType(unary("rsqrt(data)", "1 / sqrt(x).", func(b *ir.Builder, x *ir.Value) *ir.Value {
		return Divide.Of(b, scalarLike(x, 1), Sqrt.Of(b, x))
	}))

	_ = keepingType(unary("nn.relu(data)", "max(x, 0).", func(b *ir.Builder, x *ir.Value) *ir.Value {
		return Maximum.Of(b, x, scalarLike(x, 0))
	}))
	_ = keepingType(composite("nn.leaky_relu(data)", "x where it is positive, and otherwise alpha * x.",
		leakyAttrs{Alpha: 0.25}, lowerLeakyReLU))
	_ = keepingType(deducing("nn.prelu(data, alpha)", "nn.leaky_relu with an alpha for each position along an axis.", AxisAttrs{1},
		channelVector, func(b *ir.Builder, a AxisAttrs, args []*ir.Value) *ir.Value {
			return leakyReLU(b, args[0], alignVector(b, args[1], args[0], a.Axis, "alpha"))
		}))
	_ = keepingType(deducing("nn.bias_add(data, bias)", "Adds a vector along an axis.", AxisAttrs{1},
		channelVector, func(b *ir.Builder, a AxisAttrs, args []*ir.Value) *ir.Value {
			return Add.Of(b, args[0], alignVector(b, args[1], args[0], a.Axis, "the bias"))
		}))
	_ = keepingType(composite("clip(data)", "Limits x to a_min and a_max, each converted to the nearest value of its dtype's range.",
		clipAttrs{}, func(b *ir.Builder, a clipAttrs, args []*ir.Value) *ir.Value {
			return clipped(b, args[0], a.AMin, a.AMax)
		}))
	_ = composite("nn.dropout(data)", "(data, mask), as at inference: the data is unchanged and the mask is all ones.",
		dropoutAttrs{Rate: 0.5}, func(b *ir.Builder, _ dropoutAttrs, args []*ir.Value) *ir.Value {
			x := b.Tensor(args[0])
			return ir.NewTuple(args[0], filled(b, Int(x.DType, 1), x.Shape...))
		})
)

type (
	leakyAttrs   struct{ Alpha float64 }
	dropoutAttrs struct{ Rate float64 }
	clipAttrs    struct {
		AMin, AMax float64 `attr:",required"`
	}
)

// scalarLike returns a scalar constant of the dtype of x.
func scalarLike(x *ir.Value, value float64) *ir.Value { return Float(x.DType(), value) }

func swapped(op *ir.Op[ir.NoAttrs]) func(*ir.Builder, *ir.Value, *ir.Value) *ir.Value {
	return func(b *ir.Builder, x, y *ir.Value) *ir.Value { return op.Of(b, y, x) }
}

func logical(op *ir.Op[ir.NoAttrs]) func(*ir.Builder, *ir.Value, *ir.Value) *ir.Value {
	return func(b *ir.Builder, x, y *ir.Value) *ir.Value {
		bools.require(&b.Checker, x, y)
		return op.Of(b, x, y)
	}
}

func againstInfinity(compare *ir.Op[ir.NoAttrs]) func(*ir.Builder, *ir.Value) *ir.Value {
	return func(b *ir.Builder, x *ir.Value) *ir.Value {
		if !x.DType().IsFloat() {
			x = Converted(b, x, tensor.Float32)
		}
		return compare.Of(b, Abs.Of(b, x), scalarLike(x, math.Inf(1)))
	}
}

// logarithm works in float64, so that a power of the base gives a whole number in any narrower dtype.
func logarithm(logOfBase float64) func(*ir.Builder, *ir.Value) *ir.Value {
	return func(b *ir.Builder, x *ir.Value) *ir.Value {
		d := floats.require(&b.Checker, x)
		natural := Log.Of(b, Converted(b, x, tensor.Float64))
		return Converted(b, Divide.Of(b, natural, scalarLike(natural, logOfBase)), d)
	}
}

func lowerLeakyReLU(b *ir.Builder, a leakyAttrs, args []*ir.Value) *ir.Value {
	x := args[0]
	alpha := Float(floats.require(&b.Checker, x), a.Alpha)
	if 0 < a.Alpha && a.Alpha <= 1 {
		return Maximum.Of(b, x, Multiply.Of(b, x, alpha))
	}
	return leakyReLU(b, x, alpha)
}

// leakyReLU returns alpha * x where x is negative, and x elsewhere.
func leakyReLU(b *ir.Builder, x, alpha *ir.Value) *ir.Value {
	return Where.Of(b, Less.Of(b, x, scalarLike(x, 0)), Multiply.Of(b, x, alpha), x)
}

// channelVector deduces an operand that has an element for each position along the data's axis.
func channelVector(b *ir.Builder, a AxisAttrs, args []*ir.Value) types.Type {
	return vectorAlong(b, args[0], a.Axis)
}

// alignVector returns a vector shaped to broadcast along one axis of x. It passes nil through.
func alignVector(b *ir.Builder, vector, x *ir.Value, axis int, what string) *ir.Value {
	if vector == nil {
		return nil
	}
	t := b.Tensor(x)
	axis = b.Axis(axis, t.Rank())
	n := b.Ranked(vector, what, 1, 1).Shape[0]
	b.Equal(n, t.Shape[axis], fmt.Sprintf("%s must be as long as axis %d of %v", what, axis, t.Shape))
	return Reshaped(b, vector, unitShape(t.Rank()-axis).With(0, t.Shape[axis])...)
}

// clipped limits x to the range from low to high. It skips a bound that no
// value of the dtype can cross.
func clipped(b *ir.Builder, x *ir.Value, low, high float64) *ir.Value {
	least, greatest := limits(numbers.require(&b.Checker, x))
	bound := func(value float64) *ir.Value { return scalarLike(x, min(max(value, least), greatest)) }
	if low > least {
		x = Maximum.Of(b, x, bound(low))
	}
	if high < greatest {
		x = Minimum.Of(b, x, bound(high))
	}
	return x
}

// limits returns the range of a numeric dtype.
func limits(d tensor.DType) (least, greatest float64) {
	values := math.Ldexp(1, 8*d.Size())
	switch {
	case d.IsFloat():
		return math.Inf(-1), math.Inf(1)
	case d.IsUnsigned():
		return 0, values - 1
	}
	return -values / 2, values/2 - 1
}
