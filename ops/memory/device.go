package memory

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// InfeedAttrs are the attributes of [Infeed]: the shape and dtype of each tensor in a batch.
type InfeedAttrs struct {
	Shapes []types.Shape  `attr:",required"`
	DTypes []tensor.DType `attr:"dtypes,required"`
}

var flag = types.Tensor{DType: tensor.Bool}

// Infeed waits for the next batch. Its result is (more, (tensors...)). Once the feed has ended,
// more is false and the tensors are zeros.
var Infeed = ir.Define(ir.OpDef[InfeedAttrs]{
	Name:   "device.infeed",
	Doc:    "Takes the next batch, as (more, (tensors...)). After the last one, more is False and the tensors are zeros.",
	Effect: true,
	Relation: func(c *ir.Checker, a InfeedAttrs, _ []*ir.Value) types.Type {
		if len(a.Shapes) != len(a.DTypes) {
			c.Failf("there are %d shapes, but %d dtypes", len(a.Shapes), len(a.DTypes))
		}
		batch := make(types.Tuple, len(a.Shapes))
		for i, shape := range a.Shapes {
			t := types.Tensor{Shape: shape, DType: a.DTypes[i]}
			if t.DType == 0 || t.Rank() > ir.MaxRank {
				c.Failf("tensor %d needs a dtype, and a rank of at most %d", i, ir.MaxRank)
			}
			for _, d := range shape {
				notNegative(c, known(c, d, "an extent"), "an extent")
			}
			known(c, t.Bytes(), "the size")
			batch[i] = t
		}
		return types.Tuple{flag, batch}
	},
})

// InfeedInto is [Infeed] once lowered. It writes the flattened result: more, then each tensor.
var InfeedInto = Writer(ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "vm.infeed",
	Doc:      "Writes the flattened result of device.infeed into a tuple of dense tensors.",
	Operands: []string{"results"},
	Effect:   true,
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		results := tupleType(c, args[0], "the results")
		if len(results) == 0 || !types.Equal(results[0], flag) {
			c.Failf("the results must begin with a bool, but are %v", results)
		}
		for _, t := range results {
			c.Tensor(&ir.Value{Type: t})
		}
		return types.Unit
	},
}), 0)

// Outfeed emits a copy of a tensor, or of a tuple of them. Lowering leaves it as it is.
var Outfeed = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "device.outfeed",
	Doc:      "Emits a copy of a tensor, or of a nested tuple of them.",
	Operands: []string{"data"},
	Effect:   true,
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		if _, err := FlattenType(args[0].Type); err != nil {
			c.Failf("%w", err)
		}
		return types.Unit
	},
})

// Copy copies one dense tensor into another, which may be on another device.
var Copy = Writer(ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "vm.copy",
	Doc:      "Copies a dense tensor into one of the same type, on any device.",
	Operands: []string{"source", "destination"},
	Effect:   true,
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		from, to := c.Tensor(args[0]), c.Tensor(args[1])
		if from.DType != to.DType || from.Rank() != to.Rank() {
			c.Failf("cannot copy %v into %v", from, to)
		}
		for i, d := range from.Shape {
			c.Equal(d, to.Shape[i], "the source and the destination differ in shape")
		}
		return types.Unit
	},
}), 1)
