package static

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// An Element is a constant, a ratio of two dimensions, or, if it is the zero Element, unknown.
// A bool is 0 or 1, and only a float has a denominator other than 1.
type Element struct {
	scalar   tensor.Scalar
	num, den types.Dim
}

// maxDenominator bounds the floats that count as exact ratios. A float32 holds the product of
// one and any likely extent without rounding.
const maxDenominator = 1 << 10

var zero, one = types.Int(0), types.Int(1)

// whole returns the whole number d as an element of a dtype. Extents are
// assumed to fit in 32 bits, so a symbolic one is unknown in any narrower
// dtype.
func whole(dtype tensor.DType, d types.Dim) Element {
	if n, ok := d.Const(); ok {
		return Element{scalar: tensor.IntScalar(dtype, n)}
	}
	switch dtype {
	case tensor.Bool, tensor.Int32, tensor.Int64, tensor.Float32, tensor.Float64:
		if d.Valid() {
			return Element{num: d, den: one}
		}
	}
	return Element{}
}

// ratio returns num / den as an element, for a den that is not negative.
func ratio(dtype tensor.DType, num, den types.Dim) Element {
	if quotient, ok := num.Quotient(den); ok {
		return whole(dtype, quotient)
	}
	if !num.Valid() || !den.Valid() || dtype.Size() < 4 {
		return Element{}
	}
	return Element{num: num, den: den}
}

// Known reports whether anything is known of e.
func (e Element) Known() bool { return e != Element{} }

// Const returns e, if it is the same in every run.
func (e Element) Const() (tensor.Scalar, bool) { return e.scalar, e.scalar.DType() != 0 }

// Dim returns e, if it is known to be a whole number.
func (e Element) Dim() (types.Dim, bool) {
	num, den, ok := e.Ratio()
	return num, ok && den == one
}

// Ratio returns e as a fraction whose denominator is not negative.
func (e Element) Ratio() (num, den types.Dim, ok bool) {
	s, constant := e.Const()
	switch {
	case !constant:
		return e.num, e.den, e.Known()
	case !s.DType().IsFloat():
		return types.Int(s.Int()), one, s.DType() != tensor.Uint64 || s.Int() >= 0
	}
	for d := 1; d <= maxDenominator; d *= 2 {
		if x := s.Float() * float64(d); x == math.Trunc(x) && math.Abs(x) <= 1<<24 {
			return types.Int(int64(x)), types.Int(d), true
		}
	}
	return zero, zero, false
}

// exact reports whether a float holds e without rounding. A ratio that a float
// must round can still be rounded to the right integer, but further arithmetic
// on it might not match the run's.
func (e Element) exact() bool {
	_, den, ok := e.Ratio()
	n, constant := den.Const()
	return ok && constant && n <= maxDenominator && n&(n-1) == 0
}

func elementsOf(t *tensor.Tensor) []Element {
	elements := make([]Element, t.Len())
	for i := range elements {
		elements[i].scalar = t.At(i)
	}
	return elements
}

// constant returns the elements as a tensor, or nil unless all are constants.
func constant(elements []Element, dtype tensor.DType, shape []int) *tensor.Tensor {
	if elements == nil || slices.ContainsFunc(elements, func(e Element) bool { return e.scalar.DType() == 0 }) {
		return nil
	}
	t, err := tensor.Zeros(dtype, shape...)
	if err != nil {
		return nil
	}
	for i, e := range elements {
		t.Set(i, e.scalar)
	}
	return t
}
