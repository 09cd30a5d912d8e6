package ops

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// maxParts bounds the values that one operator may be split into, so that a small attribute
// cannot ask for a huge program.
const maxParts = 1 << 14

// KnownDims returns the elements of a small integer tensor, if they do not depend on data: that is,
// if it is a constant or a [ShapeValue].
func KnownDims(v *ir.Value) ([]types.Dim, bool) {
	if !v.DType().IsInteger() {
		return nil, false
	}
	if a, ok := ShapeValue.Match(v.Origin()); ok {
		return slices.Clone(a.Dims), true
	}
	c := v.Constant()
	if c == nil || c.Len() > maxParts {
		return nil, false
	}
	dims := make([]types.Dim, c.Len())
	for i := range dims {
		dims[i] = types.Int(c.At(i).Int())
	}
	return dims, true
}

// dimsOf returns the elements of an integer scalar or vector, which must not be negative, as
// dimensions. Unless they are known to [KnownDims], each is a fresh symbol.
func dimsOf(b *ir.Builder, v *ir.Value) []types.Dim {
	return bindEach(b, elements(b, v, "a size")...)
}

// bindEach returns integer scalars as dimensions. Their shape.bind operators
// follow one another with no work in between, so that they start only one new
// region of memory.
func bindEach(b *ir.Builder, scalars ...*ir.Value) []types.Dim {
	dims := make([]types.Dim, len(scalars))
	for i, v := range scalars {
		if known, ok := KnownDims(v); ok {
			dims[i] = known[0]
			b.AtMost(types.Int(0), dims[i], "a size is negative")
		} else {
			dims[i] = b.Bind(v)
		}
	}
	return dims
}

// Extents returns dimensions as a vector of the given dtype.
func Extents(b *ir.Builder, d tensor.DType, dims []types.Dim) *ir.Value {
	extents, ok := types.Shape(dims).Const()
	if !ok {
		return ShapeValue.Call(b, ValueAttrs{Dims: slices.Clone(dims), Shape: []int{len(dims)}, DType: d})
	}
	t, err := tensor.Zeros(d, len(extents))
	if err != nil {
		b.Failf("%w", err)
	}
	for i, n := range extents {
		t.Set(i, tensor.IntScalar(tensor.Int64, int64(n)))
	}
	return ir.NewConst(t)
}

// index returns a dimension as an int64 scalar.
func index(b *ir.Builder, n types.Dim) *ir.Value { return Extent(b, tensor.Int64, n) }

// integer returns n as an int64 scalar.
func integer(n int64) *ir.Value { return Int(tensor.Int64, n) }

// elements returns the elements of a short integer tensor, as int64 scalars.
func elements(b *ir.Builder, v *ir.Value, what string) []*ir.Value {
	t := b.Ranked(v, what, 0, 1)
	n, ok := t.Shape.Len().Const()
	if !ok || n > 2*ir.MaxRank || !t.DType.IsInteger() {
		b.Failf("%s must be a fixed number of integers, at most %d, but is %v", what, 2*ir.MaxRank, t)
	}
	known, ok := KnownDims(v)
	if !ok {
		return Unstacked(b, Reshaped(b, Converted(b, v, tensor.Int64), types.Int(n)), 0)
	}
	scalars := make([]*ir.Value, n)
	for i, d := range known {
		scalars[i] = index(b, d)
	}
	return scalars
}

// asScalar returns the one element of v as a scalar of the given dtype, which is still a constant
// or [KnownDims] if v is.
func asScalar(b *ir.Builder, v *ir.Value, d tensor.DType, what string) *ir.Value {
	b.Equal(b.Tensor(v).Shape.Len(), types.Int(1), what+" must have one element")
	if c := v.Constant(); c != nil {
		return ir.NewConst(tensor.FromScalar(c.At(0).Cast(d)))
	}
	if known, ok := KnownDims(v); ok {
		return Extent(b, d, known[0])
	}
	return Converted(b, Reshaped(b, v), d)
}

// nonEmpty returns the fields of a tuple of one or more tensors.
func nonEmpty(b *ir.Builder, tuple *ir.Value) []*ir.Value {
	fields := b.Fields(tuple)
	if len(fields) == 0 {
		b.Failf("want a tuple of one or more tensors, got ()")
	}
	return fields
}

// sameShape requires that two shapes are equal. The subject names them, as "x and y".
func sameShape(b *ir.Builder, x, y types.Shape, subject string) {
	reason := fmt.Sprintf("%s must have one shape, but have %v and %v", subject, x, y)
	if len(x) != len(y) {
		b.Failf("%s", reason)
	}
	for i, d := range x {
		b.Equal(d, y[i], reason)
	}
}

// distinctAxes returns axes as numbers from 0, none of which may be repeated.
func distinctAxes(b *ir.Builder, axes []int, rank int) []int {
	var exact []int
	for _, axis := range axes {
		axis = b.Axis(axis, rank)
		if slices.Contains(exact, axis) {
			b.Failf("axis %d is named twice", axis)
		}
		exact = append(exact, axis)
	}
	return exact
}

// otherAxes returns, in order, the axes that are not listed.
func otherAxes(axes []int, rank int) []int {
	return slices.DeleteFunc(axesBetween(0, rank), func(axis int) bool { return slices.Contains(axes, axis) })
}

// axesBetween returns from, from + 1 and so on, short of to.
func axesBetween(from, to int) []int {
	var axes []int
	for axis := from; axis < to; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// placesIn returns where each of the wanted names is in a list of them, or -1.
func placesIn[T comparable](names, wanted []T) []int {
	places := make([]int, len(wanted))
	for i, name := range wanted {
		places[i] = slices.Index(names, name)
	}
	return places
}

// unitShape returns the shape of the given rank that holds one element.
func unitShape(rank int) types.Shape { return slices.Repeat(types.Shape{types.Int(1)}, rank) }

// divideExactly returns n / divisor, which must leave no remainder.
func divideExactly(b *ir.Builder, n, divisor types.Dim, what string) types.Dim {
	quotient := n.FloorDiv(divisor)
	b.Equal(quotient.Mul(divisor), n, fmt.Sprintf("%v does not divide %s", divisor, what))
	return quotient
}

// requireAttr returns the value of an attribute, and fails if it is still the zero
// value.
func requireAttr[T comparable](b *ir.Builder, attribute string, value T) T {
	var unset T
	if value == unset {
		b.Failf("attribute %s must be given", attribute)
	}
	return value
}

// lookUpAttr looks the value of a string attribute up in meanings, and fails if it
// is not there.
func lookUpAttr[T any](b *ir.Builder, attribute, value string, meanings map[string]T) T {
	oneOf(&b.Checker, attribute, value, slices.Sorted(maps.Keys(meanings))...)
	return meanings[value]
}

// workingDType returns the dtype for intermediate arithmetic on d: a float of at least 32 bits.
func workingDType(d tensor.DType) tensor.DType {
	if d == tensor.Float64 {
		return d
	}
	return tensor.Float32
}

// oneOf requires that an attribute has one of the given values.
func oneOf[T ~string](c *ir.Checker, attribute string, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		c.Failf("%s must be one of %q, but is %q", attribute, allowed, value)
	}
}

// A matrixShape is the shape of a batch of matrices.
type matrixShape struct {
	batch         types.Shape
	rows, columns types.Dim
}

func matrices(c *ir.Checker, v *ir.Value, what string) matrixShape {
	s := c.Ranked(v, what, 2, ir.MaxRank).Shape
	return matrixShape{s[:len(s)-2], s[len(s)-2], s[len(s)-1]}
}
