package memory

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The operators in this file are TVM's spellings, which are read and never written.

var _ = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "vm.invoke_tvm_op",
	Doc:      "TVM's spelling of vm.invoke.",
	Operands: []string{"kernel", "operands", "results"},
	Effect:   true,
	Relation: invokeRelation,
	Lower: func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
		return Canonical(b, &ir.Apply{Name: Invoke.Name}, args)
	},
})

type shapeOfAttrs struct {
	DType tensor.DType
}

var shapeOf = ir.Define(ir.OpDef[shapeOfAttrs]{
	Name:     "vm.shape_of",
	Doc:      "The extents of a tensor, as a vector. It reads no element.",
	Operands: []string{"tensor"},
	Defaults: shapeOfAttrs{tensor.Int64},
	Lower: func(b *ir.Builder, a shapeOfAttrs, args []*ir.Value) *ir.Value {
		shape := b.Tensor(args[0]).Shape
		if !a.DType.IsInteger() {
			b.Failf("dtype must be an integer type, but is %q", a.DType)
		}
		return ops.ShapeValue.Call(b, ops.ValueAttrs{Dims: append(types.Shape{}, shape...), Shape: []int{len(shape)}, DType: a.DType})
	},
})

type reshapeAttrs struct {
	Newshape types.Shape
}

var _ = ir.Define(ir.OpDef[reshapeAttrs]{
	Name:     "vm.reshape_tensor",
	Doc:      "An alias of a tensor in another shape, which newshape may assert.",
	Operands: []string{"tensor", "shape"},
	Lower: func(b *ir.Builder, a reshapeAttrs, args []*ir.Value) *ir.Value {
		x := b.Tensor(args[0])
		typeShape(&b.Checker, readShape(&b.Checker, args[1], a.Newshape), a.Newshape)
		shape := bindShape(b, args[1], a.Newshape)
		if !isDense(args[0]) {
			return ops.Reshaped(b, args[0], shape...)
		}
		b.Equal(x.Shape.Len(), shape.Len(), "the shapes differ in their number of elements")
		return View.Of(b, args[0], ir.NewDim(types.Int(0)), ir.NewList(shape), ir.NewList(shape.Strides()))
	},
})

// isDense reports whether the definition of v shows it to be a row-major tensor of the dialect.
func isDense(v *ir.Value) bool {
	v = unwrap(v)
	for applies(v, "vm.reshape_tensor") {
		v = unwrap(v.Args[0])
	}
	if View.Is(v) {
		return IsCanonical(v) && slices.Equal(ShapeOf(v.Args[3]), v.Shape().Strides())
	}
	return AllocTensor.Is(v) || Result.Is(v)
}
