package memory

import (
	"github.com/tenon/tenon/internal/backing"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The fields in this file are dense tensors of any shapes, each aligned and padded, in a backing
// vector. One collective over the vector then stands for one over each field.

const defaultAlignment = 64

// PaddedOffsets returns the element at which each field begins, and then the length of their
// backing. Every field, the last too, is padded to a multiple of alignment bytes, which must be a
// power of two.
func PaddedOffsets(d tensor.DType, shapes []types.Shape, alignment int) []types.Dim {
	return backing.PaddedOffsets(d, shapes, alignment)
}

// paddedLayout returns the layout of fields in whole, which must be a dense vector of just their length.
func paddedLayout(c *ir.Checker, whole *ir.Value, shapes []types.Shape, alignment int) backing.Layout {
	t := c.Ranked(whole, "the backing", 1, 1)
	layout, err := backing.Padded(t.DType, shapes, alignment)
	if err != nil {
		c.Failf("%w", err)
	}
	c.Equal(locate(c, whole).strides[0], types.Int(1), "the backing is not dense")
	c.Equal(layout.Backing.Shape[0], t.Shape[0], "the padded fields do not fill the backing exactly")
	return layout
}

// PaddedSplitAttrs are the attributes of [PaddedSplit].
type PaddedSplitAttrs struct {
	Shapes    []types.Shape `attr:",required"`
	Alignment int
}

// PaddedSplit gives the fields of a backing vector, to be written or read.
var PaddedSplit = ir.Define(ir.OpDef[PaddedSplitAttrs]{
	Name:     "scoped.padded_split",
	Doc:      "A tuple of dense aliases with the given shapes, each beginning at a multiple of alignment bytes in a backing vector.",
	Operands: []string{"backing"},
	Defaults: PaddedSplitAttrs{Alignment: defaultAlignment},
	Lower: func(b *ir.Builder, a PaddedSplitAttrs, args []*ir.Value) *ir.Value {
		layout := paddedLayout(&b.Checker, args[0], a.Shapes, a.Alignment)
		return viewsOf(b, args[0], layout.Fields)
	},
})

// PaddedConcatAttrs are the attributes of [PaddedConcat].
type PaddedConcatAttrs struct {
	Alignment int
}

// PaddedConcat gives the whole of a backing vector whose fields are in their places already. It
// writes zeros to the padding, so that all of the vector can be read.
var PaddedConcat = ir.Define(ir.OpDef[PaddedConcatAttrs]{
	Name:     "scoped.padded_concat",
	Doc:      "An alias of the backing, once a tuple of fields is shown to be its padded_split. It zeroes the padding.",
	Operands: []string{"backing", "fields"},
	Defaults: PaddedConcatAttrs{defaultAlignment},
	Effect:   true,
	Lower: func(b *ir.Builder, a PaddedConcatAttrs, args []*ir.Value) *ir.Value {
		whole := args[0]
		fields := fieldsOf(&b.Checker, whole, args[1])
		shapes := make([]types.Shape, len(fields))
		for i, field := range fields {
			shapes[i] = field.Shape()
		}
		layout := paddedLayout(&b.Checker, whole, shapes, a.Alignment)
		requireInPlace(&b.Checker, whole, fields, layout.Fields)
		for _, padding := range layout.Padding {
			zero(b, viewOf(b, whole, padding))
		}
		return viewOf(b, whole, backing.Dense(types.Int(0), whole.Shape()))
	},
})

// zero invokes a kernel that copies zeros into the vector x.
func zero(b *ir.Builder, x *ir.Value) {
	p := ir.NewParam("zeros", x.Type)
	identity := &ir.Function{
		Params: []*ir.Value{p},
		Attrs:  ir.Attrs{{Name: ir.AttrPrimitive, Value: ir.Dim{Dim: types.Int(1)}}},
		Body:   &ir.Block{Result: p},
	}
	zeros := viewOf(b, ops.Int(x.DType(), 0), backing.Field{Shape: x.Shape(), Strides: types.Ints(0)})
	Invoke.Of(b, b.Emit(identity, identity.Type()), ir.NewTuple(zeros), ir.NewTuple(x))
}
