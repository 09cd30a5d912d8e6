package fusion

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A prologue is computed afresh for each block of a product's columns. Within these limits, that
// costs less than a pass through memory.
const (
	maxPrologue        = 4
	maxPrologueColumns = 320
)

// takePrologues merges clusters of scalar operators into the products that alone read them, and
// returns the bindings without their roots.
func takePrologues(block *ir.Block, bindings []*ir.Value, roots map[*ir.Value]*cluster) []*ir.Value {
	uses, merged := match.LazyUses(block), map[*ir.Value]bool{}
	for _, c := range roots {
		i := slices.IndexFunc(c.members, wantsPrologue)
		if i < 0 {
			continue
		}
		data := c.members[i].Args[0]
		if before := roots[data]; before != nil && before.isCheap() && uses()[data] == 1 {
			c.members, merged[data] = append(c.members, before.members...), true
		}
	}
	return slices.DeleteFunc(bindings, func(v *ir.Value) bool { return merged[v] })
}

// wantsPrologue reports whether v is a product with packed weights that can have a prologue.
func wantsPrologue(v *ir.Value) bool {
	conv, _ := ops.KernelConv.Match(v)
	matMul, _ := ops.KernelMatMul.Match(v)
	if conv.Packing != kernel.Panels && matMul.Packing != kernel.Panels {
		return false
	}
	k := kernel.Kernel{Family: v.Family(), Operands: []tensor.DType{v.Args[0].DType(), v.Args[1].DType()}, Value: v.DType()}
	weights, static := v.Args[1].Shape().Const()
	columns, known := v.Shape()[v.Rank()-1].Const()
	return static && known && columns <= maxPrologueColumns && k.TakesPrologue(weights)
}

// isCheap reports whether c does a little arithmetic on one tensor, with operands that vary only
// by channel and by image.
func (c *cluster) isCheap() bool {
	if c.hasFamily || len(c.members) > maxPrologue {
		return false
	}
	whole := map[*ir.Value]bool{}
	for _, v := range c.members {
		if v.DType() != tensor.Float32 || !slices.Contains([]kernel.Op{kernel.Add, kernel.Sub, kernel.Mul, kernel.Min, kernel.Max}, match.ScalarOp(v)) {
			return false
		}
		for _, arg := range v.Args {
			switch {
			case slices.Contains(c.members, arg):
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
