package memory

import (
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
	unit := types.Int(max(alignment/max(d.Size(), 1), 1))
	offsets := make([]types.Dim, len(shapes)+1)
	for i, shape := range shapes {
		offsets[i+1] = offsets[i].Add(shape.Len().CeilDiv(unit).Mul(unit))
	}
	return offsets
}

// paddedLayout is [PaddedOffsets] for a backing that must be a dense vector of just that length.
func paddedLayout(c *ir.Checker, backing *ir.Value, shapes []types.Shape, alignment int) []types.Dim {
	t := c.Ranked(backing, "the backing", 1, 1)
	switch {
	case len(shapes) == 0:
		c.Failf("there must be at least one field")
	case alignment <= 0 || alignment&(alignment-1) != 0:
		c.Failf("the alignment must be a power of two, but is %d", alignment)
	}
	offsets := PaddedOffsets(t.DType, shapes, alignment)
	c.Equal(locate(c, backing).strides[0], types.Int(1), "the backing is not dense")
	c.Equal(offsets[len(shapes)], t.Shape[0], "the padded fields do not fill the backing exactly")
	return offsets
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
		offsets := paddedLayout(&b.Checker, args[0], a.Shapes, a.Alignment)
		fields := make([]*ir.Value, len(a.Shapes))
		for i, shape := range a.Shapes {
			fields[i] = viewOf(b, args[0], offsets[i], shape, shape.Strides())
		}
		return ir.NewTuple(fields...)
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
		backing, fields := args[0], fieldsOf(&b.Checker, args[0], args[1])
		shapes := make([]types.Shape, len(fields))
		for i, field := range fields {
			shapes[i] = field.Shape()
		}
		offsets, whole := paddedLayout(&b.Checker, backing, shapes, a.Alignment), locate(&b.Checker, backing)
		for i, field := range fields {
			requireAt(&b.Checker, i, field, location{whole.root, whole.offset.Add(offsets[i]), shapes[i].Strides()})
			if end := offsets[i].Add(shapes[i].Len()); end != offsets[i+1] {
				zero(b, viewOf(b, backing, end, types.Shape{offsets[i+1].Sub(end)}, types.Ints(1)))
			}
		}
		return viewOf(b, backing, types.Int(0), backing.Shape(), types.Ints(1))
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
	zeros := viewOf(b, ops.Int(x.DType(), 0), types.Int(0), x.Shape(), types.Ints(0))
	Invoke.Of(b, b.Emit(identity, identity.Type()), ir.NewTuple(zeros), ir.NewTuple(x))
}
