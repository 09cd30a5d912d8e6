// Package comm defines the collective operators, in which every rank of a group
// takes part. A rank is one of the copies of a program that run together.
// docs/collectives.md is their manual.
//
// The operators have effects, so no pass drops one, and every rank runs them in
// the same order. Shapes depend on the size of the group, so that size is a
// part of the program: each operator has it as its attribute "ranks", which
// the compiler fills in. A rank's own number is known only at run time, so one
// lowered program serves the whole group.
package comm

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const prefix = "collective."

// size returns the number of ranks that an attribute states.
func size(c *ir.Checker, ranks int) int {
	if ranks < 0 || ranks > math.MaxInt32 {
		c.Failf("a group cannot have %d ranks", ranks)
	}
	return cmp.Or(ranks, 1)
}

var reducers = []kernel.Reducer{kernel.Sum, kernel.Product, kernel.Minimum, kernel.Maximum, kernel.Mean}

func reducible(c *ir.Checker, op kernel.Reducer, dtype tensor.DType) {
	if !slices.Contains(reducers, op) {
		c.Failf("op must be one of %q, but is %q", reducers, op)
	}
	if dtype == tensor.Bool {
		c.Failf("cannot reduce bool: cast it to an integer first")
	}
}

// AllReduceAttrs are the attributes of [AllReduce].
type AllReduceAttrs struct {
	Op    kernel.Reducer
	Ranks int
}

// AllReduce reduces a tensor across the ranks. Given a tuple, it reduces all of its tensors as one.
var AllReduce = ir.Define(ir.OpDef[AllReduceAttrs]{
	Name:     prefix + "all_reduce",
	Doc:      `The "sum", "product", "min", "max" or "mean" of the ranks' tensors, with the same bits on each. A tuple of tensors of one dtype is reduced as one.`,
	Operands: []string{"data"},
	Defaults: AllReduceAttrs{Op: kernel.Sum},
	Effect:   true,
	Relation: func(c *ir.Checker, a AllReduceAttrs, args []*ir.Value) types.Type {
		size(c, a.Ranks)
		tensors := args
		if fields, fused := args[0].Type.(types.Tuple); fused && len(fields) > 0 {
			tensors = nil
			for _, t := range fields {
				tensors = append(tensors, &ir.Value{Type: t})
			}
		}
		reducible(c, a.Op, c.SameDType(tensors...))
		return args[0].Type
	},
})

// AllGatherAttrs are the attributes of [AllGather].
type AllGatherAttrs struct {
	Axis, Ranks int
}

// AllGather concatenates the ranks' tensors.
var AllGather = ir.Define(ir.OpDef[AllGatherAttrs]{
	Name:     prefix + "all_gather",
	Doc:      "The ranks' tensors, concatenated along an axis in the order of the ranks.",
	Operands: []string{"data"},
	Effect:   true,
	Relation: func(c *ir.Checker, a AllGatherAttrs, args []*ir.Value) types.Type {
		t := c.Ranked(args[0], "the data", 1, ir.MaxRank)
		axis := c.Axis(a.Axis, t.Rank())
		t.Shape = t.Shape.With(axis, t.Shape[axis].Mul(types.Int(size(c, a.Ranks))))
		return t
	},
})

// ReduceScatterAttrs are the attributes of [ReduceScatter].
type ReduceScatterAttrs struct {
	Op          kernel.Reducer
	Axis, Ranks int
}

// ReduceScatter gives each rank its own slice of what [AllReduce] would give.
var ReduceScatter = ir.Define(ir.OpDef[ReduceScatterAttrs]{
	Name:     prefix + "reduce_scatter",
	Doc:      "This rank's slice of the all-reduce, along an axis that the number of ranks divides.",
	Operands: []string{"data"},
	Defaults: ReduceScatterAttrs{Op: kernel.Sum},
	Effect:   true,
	Relation: func(c *ir.Checker, a ReduceScatterAttrs, args []*ir.Value) types.Type {
		t := c.Ranked(args[0], "the data", 1, ir.MaxRank)
		ranks := types.Int(size(c, a.Ranks))
		reducible(c, a.Op, t.DType)
		axis := c.Axis(a.Axis, t.Rank())
		share := t.Shape[axis].FloorDiv(ranks)
		c.Equal(t.Shape[axis], share.Mul(ranks), "the axis cannot be shared equally among "+ranks.String()+" ranks")
		t.Shape = t.Shape.With(axis, share)
		return t
	},
})

// BroadcastAttrs are the attributes of [Broadcast].
type BroadcastAttrs struct {
	Root, Ranks int
}

// Broadcast gives every rank the tensor of one. The others' tensors give only their type.
var Broadcast = ir.Define(ir.OpDef[BroadcastAttrs]{
	Name:     prefix + "broadcast",
	Doc:      "The tensor of the root. That of any other rank must have the same type, and is ignored.",
	Operands: []string{"data"},
	Effect:   true,
	Relation: func(c *ir.Checker, a BroadcastAttrs, args []*ir.Value) types.Type {
		isRank(c, a.Root, a.Ranks)
		return c.Tensor(args[0])
	},
})

func isRank(c *ir.Checker, root, ranks int) {
	ranks = size(c, ranks)
	if root < 0 || root >= ranks {
		c.Failf("the root is rank %d, but the group has %d", root, ranks)
	}
}

// SizeAttrs are the attributes of the operators that have only the size of the group.
type SizeAttrs struct {
	Ranks int
}

var rankType = types.Tensor{DType: tensor.Int32}

// Rank is the place in its group of the rank that runs it. It is an effect so that it is never
// taken for a constant.
var Rank = ir.Define(ir.OpDef[SizeAttrs]{
	Name:   prefix + "rank",
	Doc:    "This rank's place in its group, from 0, as an int32.",
	Effect: true,
	Relation: func(c *ir.Checker, a SizeAttrs, _ []*ir.Value) types.Type {
		size(c, a.Ranks)
		return rankType
	},
})

// Size is the number of ranks, which is a constant.
var Size = ir.Define(ir.OpDef[SizeAttrs]{
	Name: prefix + "size",
	Doc:  "The number of ranks in the group, as a constant int32.",
	Lower: func(b *ir.Builder, a SizeAttrs, _ []*ir.Value) *ir.Value {
		return ops.Int(rankType.DType, int64(size(&b.Checker, a.Ranks)))
	},
})
