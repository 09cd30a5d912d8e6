package ops

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Each operator named kernel.* applies one family of package kernel, which defines its meaning.

// KernelIota applies [kernel.Iota].
var KernelIota = ir.Define(ir.OpDef[ShapeAttrs]{
	Name:   "kernel.iota",
	Doc:    "The int64 position of each element, in row-major order.",
	Family: func(ShapeAttrs) kernel.Family { return kernel.Iota{} },
	Relation: func(_ *ir.Checker, a ShapeAttrs, _ []*ir.Value) types.Type {
		return types.Tensor{Shape: a.Shape, DType: tensor.Int64}
	},
})

// KernelReduce applies [kernel.Reduce].
var KernelReduce = ir.Define(ir.OpDef[kernel.Reduce]{
	Name:     "kernel.reduce",
	Doc:      "Combines elements along axes, which stay with extent 1.",
	Operands: []string{"data"},
	Family:   itself[kernel.Reduce],
	Relation: func(c *ir.Checker, a kernel.Reduce, args []*ir.Value) types.Type {
		x := c.Tensor(args[0])
		oneOf(c, "op", a.Op, kernel.Sum, kernel.Product, kernel.Mean, kernel.Minimum, kernel.Maximum, kernel.ArgMin, kernel.ArgMax)
		for i, axis := range a.Axes {
			if exactAxis(c, axis, x.Rank()); i > 0 && axis <= a.Axes[i-1] {
				c.Failf("axes %v must be in increasing order", a.Axes)
			}
			x.Shape = x.Shape.With(axis, types.Int(1))
		}
		switch a.Op {
		case kernel.Sum, kernel.Product, kernel.Mean:
			numbers.require(c, args[0])
		case kernel.ArgMin, kernel.ArgMax:
			if x.DType = tensor.Int64; len(a.Axes) != 1 {
				c.Failf("%s takes one axis", a.Op)
			}
		}
		return x
	},
})

// KernelNorm applies [kernel.Norm].
var KernelNorm = ir.Define(ir.OpDef[kernel.Norm]{
	Name:     "kernel.norm",
	Doc:      "Normalises along the last axis.",
	Operands: []string{"data"},
	Family:   itself[kernel.Norm],
	Relation: func(c *ir.Checker, a kernel.Norm, args []*ir.Value) types.Type {
		oneOf(c, "kind", a.Kind, kernel.Softmax, kernel.LogSoftmax, kernel.LayerNorm, kernel.RMSNorm)
		floats.require(c, args[0])
		return c.Ranked(args[0], "the data", 1, ir.MaxRank)
	},
})

// KernelResample applies [kernel.Resample].
var KernelResample = ir.Define(ir.OpDef[kernel.Resample]{
	Name:     "kernel.resample",
	Doc:      "Weighted sums along an axis, from tables of positions and weights.",
	Operands: []string{"data", "positions", "weights"},
	Family:   itself[kernel.Resample],
	Relation: func(c *ir.Checker, a kernel.Resample, args []*ir.Value) types.Type {
		floats.require(c, args[0], args[2])
		positions, weights := c.Ranked(args[1], "the positions", 2, 2), c.Ranked(args[2], "the weights", 2, 2)
		if positions.DType != tensor.Int64 {
			c.Failf("the positions must be int64, but are %v", positions)
		}
		for i, d := range positions.Shape {
			c.Equal(d, weights.Shape[i], "the positions and the weights differ in shape")
		}
		x := c.Tensor(args[0])
		exactAxis(c, a.Axis, x.Rank())
		return types.Tensor{Shape: x.Shape.With(a.Axis, positions.Shape[0]), DType: x.DType}
	},
})

// KernelGather applies [kernel.Gather].
var KernelGather = ir.Define(ir.OpDef[kernel.Gather]{
	Name:     "kernel.gather",
	Doc:      "Picks elements along an axis by indices of the same rank. The other axes broadcast.",
	Operands: []string{"data", "indices"},
	Family:   itself[kernel.Gather],
	Relation: func(c *ir.Checker, a kernel.Gather, args []*ir.Value) types.Type {
		oneOf(c, "mode", a.Mode, kernel.Strict, kernel.Clamp, kernel.Wrap)
		x, indices := indexed(c, a.Axis, args[0], args[1])
		return types.Tensor{Shape: c.Broadcast(x.Shape.With(a.Axis, types.Int(1)), indices.Shape), DType: x.DType}
	},
})

// KernelScatter applies [kernel.Scatter].
var KernelScatter = ir.Define(ir.OpDef[kernel.Scatter]{
	Name:     "kernel.scatter",
	Doc:      "A copy of the data, with updates merged in at indices along an axis.",
	Operands: []string{"data", "indices", "updates"},
	Family:   itself[kernel.Scatter],
	Relation: func(c *ir.Checker, a kernel.Scatter, args []*ir.Value) types.Type {
		oneOf(c, "op", a.Op, kernel.Replace, kernel.Sum, kernel.Product, kernel.Minimum, kernel.Maximum)
		x, indices := indexed(c, a.Axis, args[0], args[1])
		c.SameDType(args[0], args[2])
		updates := c.Ranked(args[2], "the updates", x.Rank(), x.Rank())
		stretch(c, indices.Shape, updates.Shape)
		for axis, d := range updates.Shape {
			if axis != a.Axis {
				c.AtMost(d, x.Shape[axis], fmt.Sprintf("the updates overhang the data along axis %d", axis))
			}
		}
		return x
	},
})

func indexed(c *ir.Checker, axis int, data, indices *ir.Value) (types.Tensor, types.Tensor) {
	x := c.Tensor(data)
	exactAxis(c, axis, x.Rank())
	integers.require(c, indices)
	return x, c.Ranked(indices, "the indices", x.Rank(), x.Rank())
}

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
		x := c.Ranked(args[0], "the data", 1, ir.MaxRank)
		c.AtMost(a.Count, x.Shape[x.Rank()-1], "the axis has too few elements")
		return types.Tensor{Shape: x.Shape.With(x.Rank()-1, a.Count), DType: tensor.Int64}
	},
})

// KernelScan applies [kernel.Scan].
var KernelScan = ir.Define(ir.OpDef[kernel.Scan]{
	Name:     "kernel.scan",
	Doc:      "The running sum or product along the last axis.",
	Operands: []string{"data"},
	Family:   itself[kernel.Scan],
	Relation: func(c *ir.Checker, a kernel.Scan, args []*ir.Value) types.Type {
		oneOf(c, "op", a.Op, kernel.Sum, kernel.Product)
		numbers.require(c, args[0])
		return c.Ranked(args[0], "the data", 1, ir.MaxRank)
	},
})

func itself[F kernel.Family](f F) kernel.Family { return f }

// oneOf requires that an attribute has one of the given values.
func oneOf[T ~string](c *ir.Checker, attribute string, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		c.Failf("%s must be one of %q, but is %q", attribute, allowed, value)
	}
}
