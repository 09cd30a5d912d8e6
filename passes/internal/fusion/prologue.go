package fusion

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// takePrologues merges clusters of scalar operators into the products that alone read them, and
// returns the bindings without their roots.
func takePrologues(block *ir.Block, bindings []*ir.Value, roots map[*ir.Value]*cluster, targets *env.Targets) []*ir.Value {
	uses := match.LazyUses(block)
	merged := map[*ir.Value]bool{}
	for _, c := range roots {
		i := slices.IndexFunc(c.members, takesPrologue)
		if i < 0 {
			continue
		}
		product := c.members[i]
		data := product.Args[0]
		before := roots[data]
		if before == nil || !before.readsOneTensor() {
			continue
		}
		if targets.Of(product).Prologue(env.ProductOf(product, false), before.operations()) && uses()[data] == 1 {
			c.members = append(c.members, before.members...)
			merged[data] = true
		}
	}
	return slices.DeleteFunc(bindings, func(v *ir.Value) bool { return merged[v] })
}

// takesPrologue reports whether v is a product that can have a prologue.
func takesPrologue(v *ir.Value) bool {
	if v.Family() == nil || len(v.Args) != 2 {
		return false
	}
	k := kernel.Kernel{Family: v.Family(), Operands: []tensor.DType{v.Args[0].DType(), v.Args[1].DType()}, Value: v.DType()}
	weights, static := v.Args[1].Shape().Const()
	return static && k.TakesPrologue(weights)
}

// operations lists those of a cluster that has no family.
func (c *cluster) operations() []kernel.Op {
	operations := make([]kernel.Op, len(c.members))
	for i, v := range c.members {
		operations[i] = match.ScalarOp(v)
	}
	return operations
}

// readsOneTensor reports whether c applies scalar operators to one tensor of float32, with other
// operands that vary only by channel and by image.
func (c *cluster) readsOneTensor() bool {
	if c.family != nil {
		return false
	}
	whole := map[*ir.Value]bool{}
	for _, v := range c.members {
		if v.DType() != tensor.Float32 {
			return false
		}
		for _, arg := range v.Args {
			switch {
			case slices.Contains(c.members, arg):
			case arg.DType() != tensor.Float32:
				return false
			case slices.Equal(arg.Shape(), v.Shape()):
				whole[arg] = true
			case !perChannel(arg.Shape(), v.Rank()):
				return false
			}
		}
	}
	return len(whole) == 1
}

// perChannel reports whether a shape, once broadcast to a rank, has one element along every axis
// between the first and the last.
func perChannel(shape types.Shape, rank int) bool {
	if len(shape) == rank {
		shape = shape[1:]
	}
	return len(shape) == 0 || !slices.ContainsFunc(shape[:len(shape)-1], func(d types.Dim) bool { return !d.Is(1) })
}
