package memory

import (
	"fmt"

	"github.com/tenon/tenon/internal/backing"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// This file and padded.go define the scoped operators, which divide one backing tensor into fields
// and join them again with no copy: each lowers to [View]. Package internal/backing says where the
// fields lie. The fields in this file are exact slices along one axis.

// FieldAttrs are the attributes of [Field].
type FieldAttrs struct {
	Axis   int
	Begin  types.Dim
	Extent types.Dim `attr:",required"`
}

// Field is a slice of a backing tensor, which may itself be a strided view.
var Field = ir.Define(ir.OpDef[FieldAttrs]{
	Name:     "scoped.field",
	Doc:      "An alias of extent elements of the backing along an axis, from begin.",
	Operands: []string{"backing"},
	Lower: func(b *ir.Builder, a FieldAttrs, args []*ir.Value) *ir.Value {
		whole := b.Tensor(args[0])
		axis := b.Axis(a.Axis, whole.Rank())
		b.AtMost(types.Int(0), a.Begin, "the field begins before its backing")
		b.AtMost(a.Begin.Add(a.Extent), whole.Shape[axis], "the field ends after its backing")
		return viewOf(b, args[0], backing.Slice(wholeOf(&b.Checker, args[0]), axis, a.Begin, a.Extent))
	},
})

// wholeOf returns all of x as a field of itself.
func wholeOf(c *ir.Checker, x *ir.Value) backing.Field {
	return backing.Field{Shape: x.Shape(), Strides: locate(c, x).strides}
}

// viewOf returns a field of x.
func viewOf(b *ir.Builder, x *ir.Value, f backing.Field) *ir.Value {
	return View.Of(b, x, ir.NewDim(f.Offset), ir.NewList(f.Shape), ir.NewList(f.Strides))
}

// viewsOf returns a tuple of fields of x.
func viewsOf(b *ir.Builder, x *ir.Value, fields []backing.Field) *ir.Value {
	views := make([]*ir.Value, len(fields))
	for i, f := range fields {
		views[i] = viewOf(b, x, f)
	}
	return ir.NewTuple(views...)
}

// SplitAttrs are the attributes of [Split].
type SplitAttrs struct {
	Axis    int
	Extents []types.Dim `attr:",required"`
}

// Split divides all of a backing tensor into fields.
var Split = ir.Define(ir.OpDef[SplitAttrs]{
	Name:     "scoped.split",
	Doc:      "A tuple of aliases that divide the backing along an axis, with the given extents.",
	Operands: []string{"backing"},
	Lower: func(b *ir.Builder, a SplitAttrs, args []*ir.Value) *ir.Value {
		axis := b.Axis(a.Axis, b.Tensor(args[0]).Rank())
		return viewsOf(b, args[0], slicedLayout(&b.Checker, args[0], axis, a.Extents))
	},
})

// slicedLayout returns the slices of x with the given extents along an axis, which they must fill.
func slicedLayout(c *ir.Checker, x *ir.Value, axis int, extents []types.Dim) []backing.Field {
	if len(extents) == 0 {
		c.Failf("%w", backing.ErrNoFields)
	}
	c.Equal(backing.Total(extents), x.Shape()[axis], "the fields do not fill the backing exactly")
	return backing.Slices(wholeOf(c, x), axis, extents)
}

// ConcatAttrs are the attributes of [Concat].
type ConcatAttrs struct {
	Axis int
}

// Concat is the concatenation of fields that are in their places already.
var Concat = ir.Define(ir.OpDef[ConcatAttrs]{
	Name:     "scoped.concat",
	Doc:      "An alias of the backing, once a tuple of fields is shown to divide it, in order, along an axis.",
	Operands: []string{"backing", "fields"},
	Lower: func(b *ir.Builder, a ConcatAttrs, args []*ir.Value) *ir.Value {
		whole := args[0]
		rank := b.Tensor(whole).Rank()
		axis := b.Axis(a.Axis, rank)
		fields := fieldsOf(&b.Checker, whole, args[1])
		extents := make([]types.Dim, len(fields))
		for i, field := range fields {
			extents[i] = b.Ranked(field, fmt.Sprintf("field %d", i), rank, rank).Shape[axis]
		}
		requireInPlace(&b.Checker, whole, fields, slicedLayout(&b.Checker, whole, axis, extents))
		return viewOf(b, whole, wholeOf(&b.Checker, whole))
	},
})

// fieldsOf returns a projection, which is in no block, of each field in a tuple.
func fieldsOf(c *ir.Checker, whole, tuple *ir.Value) []*ir.Value {
	var fields []*ir.Value
	for i, t := range tupleType(c, tuple, "the fields") {
		field := &ir.Value{Expr: ir.Project{Index: i}, Args: []*ir.Value{tuple}, Type: t}
		c.SameDType(whole, field)
		fields = append(fields, field)
	}
	return fields
}

// requireInPlace requires that each field is the view of whole that the layout gives for it.
func requireInPlace(c *ir.Checker, whole *ir.Value, fields []*ir.Value, layout []backing.Field) {
	base := locate(c, whole)
	for i, field := range fields {
		at := locate(c, field)
		if at.root != base.root {
			c.Failf("field %d is not a part of the backing", i)
		}
		got := backing.Field{Offset: at.offset, Shape: field.Shape(), Strides: at.strides}
		want := layout[i]
		want.Offset = base.offset.Add(want.Offset)
		backing.RequireAt(i, got, want, c.Equal)
	}
}
