package ops

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// KernelRegions applies [kernel.Regions].
var KernelRegions = DefineFamily[kernel.Regions](
	"Pools a grid of cells in each region (x, y, x, y) of an image of (n, height, width, c).", "data", "regions", "images")

// SuppressKernelAttrs are the attributes of [KernelSuppress].
type SuppressKernelAttrs struct {
	kernel.Suppress
	Count types.Dim `attr:",required"`
}

// KernelSuppress applies [kernel.Suppress].
var KernelSuppress = ir.Define(ir.OpDef[SuppressKernelAttrs]{
	Name:     "kernel.suppress",
	Doc:      "For each image and class, the first count of the boxes that non-maximum suppression keeps, and then -1s.",
	Operands: []string{"boxes", "scores", "overlap", "threshold?"},
	Family:   func(a SuppressKernelAttrs) kernel.Family { return a.Suppress },
	Relation: func(c *ir.Checker, a SuppressKernelAttrs, args []*ir.Value) types.Type {
		return familyType(c, a.Suppress, args, kernel.Open{Shape: types.Shape{a.Count}})
	},
})
