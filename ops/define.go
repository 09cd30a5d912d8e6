package ops

import (
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A lowering builds an operator out of others.
type lowering[A any] = func(b *ir.Builder, a A, args []*ir.Value) *ir.Value

// A deduction gives the type of the operand that follows args: see [ir.OpDef.NextOperand].
type deduction[A any] = func(b *ir.Builder, a A, args []*ir.Value) types.Type

// composite registers an operator whose type is that of its decomposition. The signature is its
// name and its operands, as "take(data, indices)".
func composite[A any](signature, doc string, defaults A, lower lowering[A]) *ir.Op[A] {
	return deducing(signature, doc, defaults, nil, lower)
}

// deducing registers a [composite] for which inference can work out the types
// of the later operands from the first operand and the attributes, as it can
// the weight of nn.dense.
func deducing[A any](signature, doc string, defaults A, next deduction[A], lower lowering[A]) *ir.Op[A] {
	name, operands, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	return ir.Define(ir.OpDef[A]{
		Name: name, Doc: doc, Operands: strings.Fields(strings.ReplaceAll(operands, ",", " ")),
		Defaults: defaults, NextOperand: next, Lower: lower,
	})
}

// keepingType marks an operator whose result always has the type of its first operand.
func keepingType[A any](op *ir.Op[A]) *ir.Op[A] {
	op.KeepsType = true
	return op
}

// vectorAlong returns the type of a vector that has an element for each position along an axis of x.
func vectorAlong(b *ir.Builder, x *ir.Value, axis int) types.Type {
	t := b.Tensor(x)
	return types.Tensor{Shape: types.Shape{t.Shape[b.Axis(axis, t.Rank())]}, DType: t.DType}
}

// unary registers a [composite] of one tensor that has no attributes.
func unary(signature, doc string, lower func(b *ir.Builder, x *ir.Value) *ir.Value) *ir.Op[ir.NoAttrs] {
	return composite(signature, doc, ir.NoAttrs{}, func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
		b.Tensor(args[0])
		return lower(b, args[0])
	})
}

// binary registers a [composite] of two tensors that has no attributes.
func binary(signature, doc string, lower func(b *ir.Builder, x, y *ir.Value) *ir.Value) *ir.Op[ir.NoAttrs] {
	return composite(signature, doc, ir.NoAttrs{}, func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
		b.Tensor(args[0])
		b.Tensor(args[1])
		return lower(b, args[0], args[1])
	})
}

// dtypeAttrs are the attributes of an operator that has only the dtype of its result.
type dtypeAttrs struct {
	DType tensor.DType
}

// optionalAxis holds an axis that may be None.
type optionalAxis struct {
	Axis *int
}

// required returns the axis, for an operator that cannot do without it.
func (a optionalAxis) required(b *ir.Builder) int { return *requireAttr(b, "axis", a.Axis) }

// orFlattened returns x and the axis or, if that is None, x flattened and its only axis.
func (a optionalAxis) orFlattened(b *ir.Builder, x *ir.Value) (*ir.Value, int) {
	if a.Axis == nil {
		return flattened(b, x), 0
	}
	return x, *a.Axis
}
