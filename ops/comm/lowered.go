package comm

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// IntoAttrs are the attributes of [Into].
type IntoAttrs struct {
	Kind        string `attr:",required"` // The name of the operator, without "collective.".
	Op          kernel.Reducer
	Root, Ranks int
	// Fields are the shapes of the tensors that a fused all-reduce stands for. The ranks compare them.
	Fields []types.Shape
}

// Into is a collective once lowered. It gathers and scatters along the first axis. In an all-reduce or
// a broadcast, the result may be the data. The scratch has the size that collective.TempBytes gives.
var Into = memory.Writer(ir.Define(ir.OpDef[IntoAttrs]{
	Name:     "vm.collective",
	Doc:      "Writes the result of a collective on the first axis of a dense tensor, with a uint8 vector as scratch.",
	Operands: []string{"data", "result", "scratch?"},
	Defaults: IntoAttrs{Op: kernel.Sum},
	Effect:   true,
	Relation: intoRelation,
}), 1, 2)

func intoRelation(c *ir.Checker, a IntoAttrs, args []*ir.Value) types.Type {
	dtype := c.SameDType(args[:2]...)
	ranks := types.Int(size(c, a.Ranks))
	data, result := args[0].Shape(), args[1].Shape()
	stacked := func(v *ir.Value) types.Shape {
		shape := c.Ranked(v, "a block", 1, ir.MaxRank).Shape
		return shape.With(0, shape[0].Mul(ranks))
	}
	switch prefix + a.Kind {
	case AllReduce.Name:
		reducible(c, a.Op, dtype)
	case AllGather.Name:
		data = stacked(args[0])
	case ReduceScatter.Name:
		reducible(c, a.Op, dtype)
		result = stacked(args[1])
	case Broadcast.Name:
		isRank(c, a.Root, a.Ranks)
	default:
		c.Failf("there is no collective %q", a.Kind)
	}
	if len(data) != len(result) {
		c.Failf("the result is %v, but the data is %v", args[1].Type, args[0].Type)
	}
	for i, d := range data {
		if d.Differs(result[i]) { // The executor checks the sizes that depend on symbols.
			c.Failf("the result is %v, but the data is %v", args[1].Type, args[0].Type)
		}
	}
	if len(args) > 2 && c.Ranked(args[2], "the scratch", 1, 1).DType != tensor.Uint8 {
		c.Failf("the scratch must be a uint8 vector, but is %v", args[2].Type)
	}
	return types.Unit
}

// RankInto is [Rank] once lowered.
var RankInto = memory.Writer(ir.Define(ir.OpDef[SizeAttrs]{
	Name:     "vm.rank",
	Doc:      "Writes the result of collective.rank into an int32 scalar.",
	Operands: []string{"result"},
	Effect:   true,
	Relation: func(c *ir.Checker, a SizeAttrs, args []*ir.Value) types.Type {
		size(c, a.Ranks)
		if !types.Equal(args[0].Type, rankType) {
			c.Failf("the result must be an int32 scalar, but is %v", args[0].Type)
		}
		return types.Unit
	},
}), 0)
