package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// KernelPack applies [kernel.Pack]. Over a constant, it runs once, at load.
var KernelPack = ir.Define(ir.OpDef[kernel.Pack]{
	Name:     "kernel.pack",
	Doc:      "Rearranges weights for kernel.matmul or kernel.conv.",
	Operands: []string{"weights"},
	Family:   itself[kernel.Pack],
	Relation: func(c *ir.Checker, a kernel.Pack, args []*ir.Value) types.Type {
		oneOf(c, "packing", a.Packing, convPackings[1:]...)
		w := c.Tensor(args[0])
		if t := winograd.Of(a.Packing); t != nil {
			w.Shape = winogradWindow(c, args[0], a.Packing, a.Batch, t.Packed)
		}
		exactAxis(c, a.Batch, w.Rank()-1)
		last, width := w.Rank()-1, types.Int(kernel.PanelWidth)
		w.Shape = slices.Insert(w.Shape.With(last, width), a.Batch, w.Shape[last].CeilDiv(width))
		if n := types.Int(a.Packing.Interleave()); !n.Is(1) {
			rows := w.Shape[last].FloorDiv(n)
			c.Equal(w.Shape[last], rows.Mul(n), fmt.Sprintf("the packing %s takes rows in groups of %v", a.Packing, n))
			w.Shape = w.Shape.With(last, rows).With(last+1, width.Mul(n))
		}
		return w
	},
})

var convPackings = []kernel.Packing{
	kernel.Unpacked, kernel.Panels, kernel.Pairs, kernel.Quads,
	kernel.Winograd, kernel.WinogradLine3, kernel.WinogradLine5, kernel.WinogradLine7,
}

// winogradWindow returns the shape of weights that go into or out of one of Winograd's packings,
// which resizes the window that starts at the given axis.
func winogradWindow(c *ir.Checker, weights *ir.Value, p kernel.Packing, axis int, resize func([]int) ([]int, bool)) types.Shape {
	w := c.Tensor(weights)
	if end := w.Rank() - 2; 0 < axis && axis < end && w.Shape[0].Is(1) && w.DType == tensor.Float32 {
		window, static := w.Shape[axis:end].Const()
		if window, ok := resize(window); static && ok {
			return slices.Concat(w.Shape[:axis], types.Ints(window...), w.Shape[end:])
		}
	}
	c.Failf("weights of type %v do not suit the packing %s", w, p)
	return w.Shape
}

// unpacked returns the shape that weights had before they were packed.
func unpacked(c *ir.Checker, p kernel.Packing, packed types.Shape, batch int, columns types.Dim) types.Shape {
	last, width, n := len(packed)-1, types.Int(kernel.PanelWidth), types.Int(p.Interleave())
	c.Equal(packed[last], width.Mul(n), "the panels have the wrong width")
	c.Equal(packed[batch], columns.CeilDiv(width), "the panels do not hold the columns")
	return slices.Delete(packed.With(last-1, packed[last-1].Mul(n)).With(last, columns), batch, batch+1)
}

// productDType returns the dtype of a sum of products.
func productDType(c *ir.Checker, x, w *ir.Value, out tensor.DType) tensor.DType {
	if x.DType().IsInteger() && w.DType().IsInteger() && out.IsInteger() {
		return out
	}
	in := tensor.Float32
	if x.DType() != in || w.DType() != tensor.Float16 { // Float32 data may have float16 weights.
		in = numbers.require(c, x, w)
	}
	if out != 0 && (out.IsFloat() != in.IsFloat() || out == tensor.Bool) {
		c.Failf("a product of %v cannot be kept in %v", in, out)
	}
	return cmp.Or(out, in)
}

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
	Operands: []string{"lhs", "rhs"},
	Family:   func(a MatMulKernelAttrs) kernel.Family { return a.MatMul },
	Relation: func(c *ir.Checker, a MatMulKernelAttrs, args []*ir.Value) types.Type {
		oneOf(c, "packing", a.Packing, kernel.Unpacked, kernel.Panels, kernel.Pairs, kernel.Quads)
		x, w := matrices(c, args[0], "the first operand"), matrices(c, args[1], "the second operand")
		if a.Packing != kernel.Unpacked {
			packed := c.Ranked(args[1], "the packed operand", 3, ir.MaxRank)
			w = splitMatrices(unpacked(c, a.Packing, packed.Shape, packed.Rank()-3, a.Columns))
		}
		c.Equal(x.columns, w.rows, "the inner dimensions differ")
		return types.Tensor{
			Shape: slices.Concat(c.Broadcast(x.batch, w.batch), types.Shape{x.rows, w.columns}),
			DType: productDType(c, args[0], args[1], a.OutDType),
		}
	},
})

// KernelAttention applies [kernel.Attention].
var KernelAttention = ir.Define(ir.OpDef[kernel.Attention]{
	Name:     "kernel.attention",
	Doc:      "softmax(where(keep, scale * queries * transpose(keys) + mask, fill)) * values, without storing the scores.",
	Operands: []string{"queries", "keys", "values", "mask?", "keep?", "fill?"},
	Family:   itself[kernel.Attention],
	Relation: func(c *ir.Checker, a kernel.Attention, args []*ir.Value) types.Type {
		q, k, v := matrices(c, args[0], "the queries"), matrices(c, args[1], "the keys"), matrices(c, args[2], "the values")
		c.Equal(q.columns, k.columns, "the queries and the keys differ in length")
		c.Equal(k.rows, v.rows, "the keys and the values differ in number")
		batch := c.Broadcast(q.batch, k.batch, v.batch)
		if want := a.Traits().Operands; len(args) != want {
			c.Failf("masked and selects call for %d operands, but there are %d", want, len(args))
		}
		for _, arg := range args[3:] {
			mask := c.Tensor(arg).Shape
			inner := max(len(mask)-2, 0)
			stretch(c, mask[inner:], types.Shape{q.rows, k.rows})
			batch = c.Broadcast(batch, mask[:inner])
		}
		if keep := len(args) - 2; a.Selects {
			if args[keep].DType() != tensor.Bool {
				c.Failf("keep must be bool, but is %v", args[keep].Type)
			}
			args = slices.Delete(slices.Clone(args), keep, keep+1)
		}
		return types.Tensor{Shape: slices.Concat(batch, types.Shape{q.rows, v.columns}), DType: floats.require(c, args...)}
	},
})

// A matrixShape is the shape of a batch of matrices.
type matrixShape struct {
	batch         types.Shape
	rows, columns types.Dim
}

func matrices(c *ir.Checker, v *ir.Value, what string) matrixShape {
	return splitMatrices(c.Ranked(v, what, 2, ir.MaxRank).Shape)
}

func splitMatrices(s types.Shape) matrixShape {
	return matrixShape{s[:len(s)-2], s[len(s)-2], s[len(s)-1]}
}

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
	Operands: []string{"data", "weights"},
	Defaults: ConvKernelAttrs{Conv: kernel.Conv{Groups: 1}},
	Family:   func(a ConvKernelAttrs) kernel.Family { return a.Conv },
	Relation: func(c *ir.Checker, a ConvKernelAttrs, args []*ir.Value) types.Type {
		oneOf(c, "packing", a.Packing, convPackings...)
		if a.Groups < 1 {
			c.Failf("groups must be positive, but is %d", a.Groups)
		}
		x, groups := c.Ranked(args[0], "the data", 3, 5).Shape, types.Int(a.Groups)
		last := len(x) - 1
		var w types.Shape
		if a.Packing == kernel.Unpacked {
			w = c.Ranked(args[1], "the weights", len(x), len(x)).Shape
		} else {
			packed := c.Ranked(args[1], "the packed weights", len(x)+2, len(x)+2).Shape
			if t := winograd.Of(a.Packing); t != nil {
				packed = winogradWindow(c, args[1], a.Packing, 2, t.Unpacked)
			}
			c.Equal(packed[0], groups, "the weights were packed for other groups")
			w = unpacked(c, a.Packing, packed, 1, a.Columns)[1:].With(last, a.Columns.Mul(groups))
		}
		c.Equal(x[last], w[last-1].Mul(groups), "the data's channels do not match the weights'")
		c.Equal(w[last], w[last].FloorDiv(groups).Mul(groups), "the groups do not divide the result's channels")
		space := slide(c, x[1:last], w[:last-1], a.Strides, a.Dilations, a.Pads, a.Band, false)
		return types.Tensor{Shape: slices.Concat(x[:1], space, w[last:]), DType: productDType(c, args[0], args[1], a.OutDType)}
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
		oneOf(c, "op", a.Op, kernel.Maximum, kernel.Sum, kernel.Mean, kernel.ArgMax)
		numbers.require(c, args[0])
		x := c.Ranked(args[0], "the data", 3, 5)
		last, space := x.Rank()-1, a.Cells
		if len(a.Size) > 0 {
			space = slide(c, x.Shape[1:last], types.Ints(a.Size...), a.Strides, a.Dilations, a.Pads, a.Band, a.Ceil)
		} else if len(space) != last-1 || len(a.Band) > 0 {
			c.Failf("want a size or cells for each of %d spatial axes", last-1)
		}
		if a.Op == kernel.ArgMax {
			x.DType = tensor.Int64
		}
		return types.Tensor{Shape: slices.Concat(x.Shape[:1], space, x.Shape[last:]), DType: x.DType}
	},
})

// A Band makes a window's kernel compute some of the rows of an image, inside a loop. If it is not
// empty, it holds three numbers for the first spatial axis: the padding before the data and the
// padding after it, which replace those in Pads, and the result's extent, which must follow from them.
type Band = []types.Dim

// slide returns the number of places that a window takes along each axis.
func slide(c *ir.Checker, space, window types.Shape, strides, dilations, pads []int, band Band, ceil bool) types.Shape {
	n := len(space)
	if len(window) != n || len(strides) != n || len(dilations) != n || len(pads) != 2*n {
		c.Failf("window %v, strides %v, dilations %v and padding %v do not suit %d spatial axes", window, strides, dilations, pads, n)
	}
	if slices.Min(strides) < 1 || slices.Min(dilations) < 1 || slices.Min(pads) < 0 {
		c.Failf("strides %v and dilations %v must be positive, and padding %v not negative", strides, dilations, pads)
	}
	if len(band) != 0 && len(band) != 3 {
		c.Failf("a band holds two paddings and an extent, but is %v", types.Shape(band))
	}
	one := types.Int(1)
	places := make(types.Shape, n)
	for i, extent := range space {
		if i == 0 && len(band) > 0 {
			places[i] = band[2]
			continue
		}
		c.AtMost(one, window[i], "the window is empty")
		stride, led := types.Int(strides[i]), extent.Add(types.Int(pads[i]))
		reach := window[i].Sub(one).Mul(types.Int(dilations[i])).Add(one)
		room := led.Add(types.Int(pads[n+i])).Sub(reach)
		places[i] = room.FloorDiv(stride).Add(one)
		if ceil {
			places[i] = types.Min(room.CeilDiv(stride).Add(one), led.CeilDiv(stride))
		}
		c.AtMost(types.Int(0), places[i], fmt.Sprintf("the window %v is larger than the padded data %v", window, space))
	}
	return places
}
