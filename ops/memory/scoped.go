package memory

import (
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A scoped allocation is one backing tensor that is divided into fields. Producers write the
// fields and a consumer reads the whole, or the other way about, and nothing is copied: each
// operator lowers to [View]. The fields in this file are exact slices along one axis.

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
		backing := b.Tensor(args[0])
		axis := b.Axis(a.Axis, backing.Rank())
		b.AtMost(types.Int(0), a.Begin, "the field begins before its backing")
		b.AtMost(a.Begin.Add(a.Extent), backing.Shape[axis], "the field ends after its backing")
		return slice(b, args[0], axis, a.Begin, a.Extent)
	},
})

func slice(b *ir.Builder, backing *ir.Value, axis int, begin, extent types.Dim) *ir.Value {
	strides := locate(&b.Checker, backing).strides
	return viewOf(b, backing, begin.Mul(strides[axis]), backing.Shape().With(axis, extent), strides)
}

func viewOf(b *ir.Builder, x *ir.Value, offset types.Dim, shape, strides types.Shape) *ir.Value {
	return View.Of(b, x, ir.NewDim(offset), ir.NewList(shape), ir.NewList(strides))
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
		backing := b.Tensor(args[0])
		axis := b.Axis(a.Axis, backing.Rank())
		if len(a.Extents) == 0 {
			b.Failf("there must be at least one field")
		}
		b.Equal(sum(a.Extents), backing.Shape[axis], "the fields do not fill the backing exactly")
		fields, begin := make([]*ir.Value, len(a.Extents)), types.Int(0)
		for i, extent := range a.Extents {
			fields[i], begin = slice(b, args[0], axis, begin, extent), begin.Add(extent)
		}
		return ir.NewTuple(fields...)
	},
})

func sum(dims []types.Dim) (total types.Dim) {
	for _, d := range dims {
		total = total.Add(d)
	}
	return total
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
		backing, whole := b.Tensor(args[0]), locate(&b.Checker, args[0])
		axis, begin := b.Axis(a.Axis, backing.Rank()), types.Int(0)
		for i, field := range fieldsOf(&b.Checker, args[0], args[1]) {
			shape := b.Ranked(field, fmt.Sprintf("field %d", i), backing.Rank(), backing.Rank()).Shape
			for other, d := range shape {
				if other != axis {
					b.Equal(d, backing.Shape[other], fmt.Sprintf("field %d and the backing differ along axis %d", i, other))
				}
			}
			requireAt(&b.Checker, i, field, location{whole.root, whole.offset.Add(begin.Mul(whole.strides[axis])), whole.strides})
			begin = begin.Add(shape[axis])
		}
		b.Equal(begin, backing.Shape[axis], "the fields do not fill the backing exactly")
		return viewOf(b, args[0], types.Int(0), backing.Shape, whole.strides)
	},
})

// fieldsOf returns a projection, which is in no block, of each field in a tuple.
func fieldsOf(c *ir.Checker, backing, tuple *ir.Value) []*ir.Value {
	var fields []*ir.Value
	for i, t := range tupleType(c, tuple, "the fields") {
		field := &ir.Value{Expr: ir.Project{Index: i}, Args: []*ir.Value{tuple}, Type: t}
		c.SameDType(backing, field)
		fields = append(fields, field)
	}
	if fields == nil {
		c.Failf("there must be at least one field")
	}
	return fields
}

// requireAt requires that a field is exactly where it belongs, so that no two overlap.
func requireAt(c *ir.Checker, i int, field *ir.Value, want location) {
	got := locate(c, field)
	if got.root != want.root {
		c.Failf("field %d is not a part of the backing", i)
	}
	c.Equal(got.offset, want.offset, fmt.Sprintf("field %d does not begin at its own element of the backing", i))
	for axis, d := range field.Shape() {
		if !d.Is(1) {
			c.Equal(got.strides[axis], want.strides[axis], fmt.Sprintf("field %d has the wrong stride along axis %d", i, axis))
		}
	}
}
