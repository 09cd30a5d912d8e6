package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/static"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// This file reads the operands that decide types, such as axes and shapes. The
// methods whose names begin with "fixed" need constants, and specialise the
// model to get them. The others need only dimensions, and bind a fresh symbol
// for any that depends on data. In each, the parameter what names the operand
// in errors.

// fixed returns the value of v.
func (im *importer) fixed(v *ir.Value, what string) *tensor.Tensor {
	t := im.static.Constant(v)
	if t == nil {
		im.specialise(what, []*ir.Value{v})
	}
	if t.Len() > static.MaxLen {
		im.Failf("%s cannot be as large as %v", what, v.Type)
	}
	return t
}

func (im *importer) fixedScalar(v *ir.Value, what string) tensor.Scalar {
	t := im.fixed(v, what)
	if t.Len() != 1 {
		im.Failf("%s must have one element, but is %v", what, v.Type)
	}
	return t.At(0)
}

func (im *importer) fixedInt64s(v *ir.Value, what string) []int64 {
	t := im.fixed(v, what)
	values := make([]int64, t.Len())
	for i := range values {
		values[i] = t.At(i).Int()
	}
	return values
}

func (n *node) fixedInts(v *ir.Value, what string) []int {
	return n.narrow(n.fixedInt64s(v, what), what)
}

func (n *node) fixedInt(v *ir.Value, what string) int {
	return n.narrow([]int64{n.fixedScalar(v, what).Int()}, what)[0]
}

// fixedDim returns the value of d.
func (n *node) fixedDim(d types.Dim, what string) int {
	value, ok := d.Const()
	if !ok {
		n.specialise(what, nil, d)
	}
	return n.narrow([]int64{value}, what)[0]
}

// fixedLen returns the number of elements in a list, such as a shape.
func (im *importer) fixedLen(v *ir.Value, what string) int {
	length, ok := static.Len(v)
	if _, fixed := v.Shape().Const(); !fixed {
		im.specialise("the length of "+what, nil, v.Shape()...)
	} else if !ok {
		im.Failf("%s cannot be as large as %v", what, v.Type)
	}
	return length
}

// elements returns a list of integers as dimensions. For each element that is
// known as a dimension, it calls known with its position and that dimension.
// For each other, it calls unknown with its position and an int64 scalar that
// holds it.
func (im *importer) elements(v *ir.Value, what string, known func(int, types.Dim) types.Dim, unknown func(int, *ir.Value) types.Dim) types.Shape {
	dims := make(types.Shape, im.fixedLen(v, what))
	if !v.DType().IsInteger() {
		im.Failf("%s must be integers, but is %v", what, v.Type)
	}
	elements := im.static.Elements(v)
	for i := range dims {
		if elements != nil {
			if d, ok := elements[i].Dim(); ok {
				dims[i] = known(i, d)
				continue
			}
		}
		dims[i] = unknown(i, im.cast(im.pick(im.flat(v), 0, types.Int(i)), tensor.Int64))
	}
	return dims
}

// natural requires that d is not negative.
func (im *importer) natural(d types.Dim, what string) types.Dim {
	if !im.static.Natural(d) {
		im.AtMost(zero, d, what+" must not be negative")
		im.static.Assume(d)
	}
	return d
}

// extents returns a list of integers that must not be negative.
func (im *importer) extents(v *ir.Value, what string) types.Shape {
	return im.elements(v, what,
		func(_ int, d types.Dim) types.Dim { return im.natural(d, what) },
		func(_ int, x *ir.Value) types.Dim { return im.Bind(x) })
}

// extent returns one integer that must not be negative.
func (im *importer) extent(v *ir.Value, what string) types.Dim {
	return im.extents(im.scalar(v), what)[0]
}

// scalars returns a list of integers as int64 scalars, of which those that are known are [ops.KnownDims].
func (im *importer) scalars(v *ir.Value, what string) (scalars []*ir.Value) {
	keep := func(x *ir.Value) types.Dim {
		scalars = append(scalars, x)
		return zero
	}
	im.elements(v, what,
		func(_ int, d types.Dim) types.Dim { return keep(ops.Extent(im.Builder, tensor.Int64, d)) },
		func(_ int, x *ir.Value) types.Dim { return keep(x) })
	return scalars
}

// wholeShape returns v, an operand that gives every extent of a result. If v is
// itself an input of the model, it specialises the model on v's value, since
// otherwise nothing would be known of the result's shape.
func (im *importer) wholeShape(v *ir.Value, what string) *ir.Value {
	if im.inputs[v] && !v.Shape().Len().Is(0) {
		im.specialise(what, []*ir.Value{v})
	}
	return v
}
