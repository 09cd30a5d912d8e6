package ops

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// KernelCount applies [kernel.Count].
var KernelCount = DefineFamily[kernel.Count]("The number of bools that are true.", "data")

// NonzeroKernelAttrs are the attributes of [KernelNonzero].
type NonzeroKernelAttrs struct {
	Count types.Dim `attr:",required"`
}

// KernelNonzero applies [kernel.Nonzero].
var KernelNonzero = ir.Define(ir.OpDef[NonzeroKernelAttrs]{
	Name:     "kernel.nonzero",
	Doc:      "The int64 coordinates of the first count bools that are true, as (rank, count).",
	Operands: []string{"data"},
	Family:   func(NonzeroKernelAttrs) kernel.Family { return kernel.Nonzero{} },
	Relation: func(c *ir.Checker, a NonzeroKernelAttrs, args []*ir.Value) types.Type {
		return familyType(c, kernel.Nonzero{}, args, kernel.Open{Shape: types.Shape{a.Count}})
	},
})
