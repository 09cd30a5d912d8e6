package ops

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Each operator named kernel.* applies one family of package kernel, which defines its meaning and
// its type. The attributes of these are just the family's parameters.
var (
	KernelReduce = DefineFamily[kernel.Reduce]("Combines elements along axes, which stay with extent 1.", "data")
	KernelNorm   = DefineFamily[kernel.Norm]("Normalises along the last axis.", "data")
	KernelScan   = DefineFamily[kernel.Scan]("The running sum or product along the last axis.", "data")
	KernelPack   = DefineFamily[kernel.Pack]("Rearranges weights for kernel.matmul or kernel.conv.", "weights")

	KernelResample = DefineFamily[kernel.Resample](
		"Weighted sums along an axis, from tables of positions and weights.", "data", "positions", "weights")
	KernelGather = DefineFamily[kernel.Gather](
		"Picks elements along an axis by indices of the same rank. The other axes broadcast.", "data", "indices")
	KernelScatter = DefineFamily[kernel.Scatter](
		"A copy of the data, with updates merged in at indices along an axis.", "data", "indices", "updates")
	KernelAttention = DefineFamily[kernel.Attention](
		"softmax(where(keep, scale * queries * transpose(keys) + mask, fill)) * values, without storing the scores.",
		"queries", "keys", "values", "mask?", "keep?", "fill?")
)

// The operators below have further attributes, which give what their families
// leave open: see [kernel.Open]. Those may be symbolic, so they are not
// parameters of the family. A back end reads them from the shape of the result.

// KernelIota applies [kernel.Iota].
var KernelIota = ir.Define(ir.OpDef[ShapeAttrs]{
	Name:   "kernel.iota",
	Doc:    "The int64 position of each element, in row-major order.",
	Family: func(ShapeAttrs) kernel.Family { return kernel.Iota{} },
	Relation: func(c *ir.Checker, a ShapeAttrs, args []*ir.Value) types.Type {
		return familyType(c, kernel.Iota{}, args, kernel.Open{Shape: a.Shape})
	},
})

// SortKernelAttrs are the attributes of [KernelSort].
type SortKernelAttrs struct {
	kernel.Sort
	Count types.Dim `attr:",required"`
}

// KernelSort applies [kernel.Sort].
var KernelSort = ir.Define(ir.OpDef[SortKernelAttrs]{
	Name:     "kernel.sort",
	Doc:      "The first count of the int64 positions that put the last axis in order.",
	Operands: []string{"data"},
	Family:   func(a SortKernelAttrs) kernel.Family { return a.Sort },
	Relation: func(c *ir.Checker, a SortKernelAttrs, args []*ir.Value) types.Type {
		return familyType(c, a.Sort, args, kernel.Open{Shape: types.Shape{a.Count}})
	},
})

// MatMulKernelAttrs are the attributes of [KernelMatMul].
type MatMulKernelAttrs struct {
	kernel.MatMul
	Columns  types.Dim    // Of the result, if the second operand is packed.
	OutDType tensor.DType // The operands', if it is not set.
}

// KernelMatMul applies [kernel.MatMul].
var KernelMatMul = ir.Define(ir.OpDef[MatMulKernelAttrs]{
	Name:     "kernel.matmul",
	Doc:      "(batch..., m, k) times (batch..., k, n). The batch axes broadcast.",
	Operands: []string{"lhs", "rhs", "scales?", "zero_points?"},
	Family:   func(a MatMulKernelAttrs) kernel.Family { return a.MatMul },
	Relation: func(c *ir.Checker, a MatMulKernelAttrs, args []*ir.Value) types.Type {
		return familyType(c, a.MatMul, args, kernel.Open{DType: a.OutDType, Shape: types.Shape{a.Columns}})
	},
})

// ConvKernelAttrs are the attributes of [KernelConv].
type ConvKernelAttrs struct {
	kernel.Conv
	Columns  types.Dim    // The result's channels in each group, if the weights are packed.
	OutDType tensor.DType // The operands', if it is not set.
	Band     Band
}

// KernelConv applies [kernel.Conv].
var KernelConv = ir.Define(ir.OpDef[ConvKernelAttrs]{
	Name:     "kernel.conv",
	Doc:      "Convolves (n, space..., c) with (window..., c / groups, o).",
	Operands: []string{"data", "weights", "scales?", "zero_points?"},
	Defaults: ConvKernelAttrs{Conv: kernel.Conv{Groups: 1}},
	Family:   func(a ConvKernelAttrs) kernel.Family { return a.Conv },
	Relation: func(c *ir.Checker, a ConvKernelAttrs, args []*ir.Value) types.Type {
		open := openImage(c, args[0], a.Band)
		open.DType = a.OutDType
		open.Shape[len(open.Shape)-1] = a.Columns.Mul(types.Int(a.Groups))
		return familyType(c, a.Conv, args, open)
	},
})

// PoolKernelAttrs are the attributes of [KernelPool].
type PoolKernelAttrs struct {
	kernel.Pool
	// Ceil adds a last window that overhangs, provided that it starts before the trailing padding.
	Ceil bool
	// Cells are the result's spatial extents, if the windows adapt.
	Cells types.Shape
	Band  Band
}

// KernelPool applies [kernel.Pool].
var KernelPool = ir.Define(ir.OpDef[PoolKernelAttrs]{
	Name:     "kernel.pool",
	Doc:      "Combines windows of (n, space..., c).",
	Operands: []string{"data"},
	Family:   func(a PoolKernelAttrs) kernel.Family { return a.Pool },
	Relation: func(c *ir.Checker, a PoolKernelAttrs, args []*ir.Value) types.Type {
		numbers.require(c, args[0])
		open := openImage(c, args[0], a.Band)
		open.Ceil = a.Ceil
		if len(a.Size) == 0 {
			open.Shape = slices.Concat(types.Shape{types.Any}, a.Cells, types.Shape{types.Any})
		}
		return familyType(c, a.Pool, args, open)
	},
})

// A Band makes a convolution or a pool compute only some rows of an image,
// inside a loop. It is empty, or holds three numbers for the first spatial
// axis. The first two are the padding before and after the data, and replace
// those in Pads. The third is the result's extent, which must follow from them.
type Band = []types.Dim

// openImage returns the [kernel.Open] for sliding a window over data. All of
// its extents are unknown, except the one that a band gives.
func openImage(c *ir.Checker, data *ir.Value, band Band) kernel.Open {
	rank := c.Ranked(data, "the data", 3, 5).Rank()
	open := kernel.Open{Shape: slices.Repeat(types.Shape{types.Any}, rank), Banded: len(band) > 0}
	if open.Banded {
		if len(band) != 3 {
			c.Failf("a band holds two paddings and an extent, but is %v", types.Shape(band))
		}
		open.Shape[1] = band[2]
	}
	return open
}
