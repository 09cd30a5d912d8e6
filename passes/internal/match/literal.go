package match

import (
	"bytes"
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// WithLiteral matches a commutative operation on x and a literal.
func WithLiteral(v *ir.Value, op kernel.Op) (x *ir.Value, literal float64, ok bool) {
	if ScalarOp(v) == op {
		for i, arg := range slices.Backward(v.Args) {
			if s, ok := Uniform(arg); ok && arg.Rank() == 0 {
				return v.Args[1-i], s.Float(), true
			}
		}
	}
	return nil, 0, false
}

// Scaled matches x times, or divided by, a finite literal.
func Scaled(v *ir.Value) (x *ir.Value, factor float64, ok bool) {
	x, factor, ok = WithLiteral(v, kernel.Mul)
	if ScalarOp(v) == kernel.Div {
		x, factor, ok = WithLiteral(v, kernel.Div)
		factor = 1 / factor
		ok = ok && x == v.Args[0]
	}
	return x, factor, ok && factor != 0 && !math.IsInf(factor, 0) && !math.IsNaN(factor)
}

// Uniform returns the element that fills v, if it is a small constant or a view of one.
func Uniform(v *ir.Value) (tensor.Scalar, bool) {
	const maxLen = 4096
	c := BeneathViews(v).Constant()
	if c == nil || c.Len() == 0 || c.Len() > maxLen {
		return tensor.Scalar{}, false
	}
	data := c.Bytes()
	size := c.DType().Size()
	return c.At(0), bytes.Equal(data[size:], data[:len(data)-size])
}

// IsUniform reports whether [Uniform] finds that every element of v is x.
func IsUniform(v *ir.Value, x float64) bool {
	s, ok := Uniform(v)
	return ok && s.Float() == x
}

// IsLiteral reports whether v is the scalar x, which enlarges nothing that it is combined with.
func IsLiteral(v *ir.Value, x float64) bool { return v.Rank() == 0 && IsUniform(v, x) }
