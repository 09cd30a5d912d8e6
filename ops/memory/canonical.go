package memory

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// Canonical adds an application of a primitive of this package in the one form that passes and
// the VM read: every number is an [ir.Dim], every shape an [ir.List] of them, every tuple of
// operands or results is written out, and no attribute is TVM's. A number that is computed when
// the program runs is bound to a symbol first, and an asserted shape is checked.
//
// What is canonical already is added as it is. The kill of what has become an atom is dropped.
func Canonical(b *ir.Builder, e *ir.Apply, args []*ir.Value) *ir.Value {
	if e.Name == Kill.Name && len(args) == 1 && args[0].IsAtom() {
		return ir.NewTuple()
	}
	v := &ir.Value{Expr: e, Args: args}
	if IsCanonical(v) {
		return b.Apply(e, args...)
	}
	c := &b.Checker
	switch e.Name {
	case AllocStorage.Name:
		a, _ := AllocStorage.Match(v)
		size := bind(b, readScalar(c, args[0], "the size"))
		return AllocStorage.Call(b, StorageAttrs{Device: a.Device}, ir.NewDim(size), ir.NewDim(alignmentOf(c, args)))
	case AllocTensor.Name:
		a, _ := AllocTensor.Match(v)
		offset, shape := bind(b, readScalar(c, args[1], "the offset")), bindShape(b, args[2], a.asserted(c))
		return AllocTensor.Call(b, TensorAttrs{DType: a.DType}, args[0], ir.NewDim(offset), ir.NewList(shape))
	case View.Name:
		offset, shape := bindSigned(b, readScalar(c, args[1], "the offset")), bindShape(b, args[2], nil)
		var strides types.Shape
		for _, stride := range readVector(c, args[3], "the strides") {
			strides = append(strides, bindSigned(b, stride))
		}
		return b.Apply(e, args[0], ir.NewDim(offset), ir.NewList(shape), ir.NewList(strides))
	case Result.Name:
		return b.Apply(e, ir.NewDim(readScalar(c, args[0], "the index").dim), ir.NewList(bindShape(b, args[1], nil)))
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if isNamedTuple(arg) {
			args[i] = writtenOut(b, arg)
		}
	}
	return b.Apply(e, args...)
}

// IsCanonical reports whether [Canonical] would leave the application v as it is.
func IsCanonical(v *ir.Value) bool {
	switch v.Expr.(*ir.Apply).Name {
	case AllocStorage.Name:
		a, _ := AllocStorage.Match(v)
		hinted := a.DType != 0 || a.VirtualDevice != nil || a.DeviceType != nil || a.DeviceID != nil
		return !hinted && len(v.Args) == 2 && areDims(v.Args)
	case AllocTensor.Name:
		a, _ := AllocTensor.Match(v)
		return a.ConstShape == nil && a.AssertShape == nil && areDims(v.Args[1:])
	case View.Name:
		return areDims(v.Args[1:])
	case Result.Name:
		return areDims(v.Args)
	case Invoke.Name, InfeedInto.Name:
		return !slices.ContainsFunc(v.Args, isNamedTuple)
	}
	return true
}

func areDims(values []*ir.Value) bool {
	for _, v := range values {
		if _, ok := v.Expr.(ir.Dim); !ok && (v.Expr != ir.List{} || !areDims(v.Args)) {
			return false
		}
	}
	return true
}

func isNamedTuple(v *ir.Value) bool {
	_, ok := v.Type.(types.Tuple)
	return ok && !v.IsAtom()
}

// writtenOut returns a tuple of the projections of v. It does not look for the values that v
// was made of, since their names may have been killed.
func writtenOut(b *ir.Builder, v *ir.Value) *ir.Value {
	var fields []*ir.Value
	for i, t := range v.Type.(types.Tuple) {
		fields = append(fields, b.Emit(ir.Project{Index: i}, t, v))
	}
	return ir.NewTuple(fields...)
}

// scalar returns a number that is computed when the program runs.
func (n number) scalar(b *ir.Builder) *ir.Value {
	if n.tensor.Rank() == 0 {
		return n.tensor
	}
	return ops.Reshaped(b, ops.Sliced(b, n.tensor, 0, types.Int(n.element), types.Int(1)))
}

func bind(b *ir.Builder, n number) types.Dim {
	if n.tensor == nil {
		return n.dim
	}
	return b.Bind(n.scalar(b))
}

// bindSigned binds a number that may be negative, which no symbol is, as a difference of two.
func bindSigned(b *ir.Builder, n number) types.Dim {
	if n.tensor == nil {
		return n.dim
	}
	x := n.scalar(b)
	above := ops.Maximum.Of(b, x, ops.Int(x.DType(), 0))
	below := ops.Subtract.Of(b, above, x)
	return b.Bind(above).Sub(b.Bind(below))
}

// bindShape returns the extents that v holds, and checks any that are asserted.
func bindShape(b *ir.Builder, v *ir.Value, asserted types.Shape) types.Shape {
	extents := readShape(&b.Checker, v, asserted)
	shape := make(types.Shape, len(extents))
	for i, extent := range extents {
		shape[i] = bind(b, extent)
		if i < len(asserted) && asserted[i] != types.Any {
			b.Equal(shape[i], asserted[i], "the shape is not as asserted")
			shape[i] = asserted[i]
		}
	}
	return shape
}
