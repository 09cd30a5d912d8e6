package onnx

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

var indexFamily = family{title: "Slicing, padding and indexing", converters: map[string]converter{
	"Slice":          single(slice),
	"Pad":            single(pad),
	"CenterCropPad":  single(centerCropPad),
	"Gather":         single(func(n *node) *ir.Value { return n.lookUp(n.in(0), n.in(1), n.int("axis", 0)) }),
	"GatherElements": single(func(n *node) *ir.Value { return ops.Gathered(n.Builder, n.in(0), n.in(1), n.int("axis", 0)) }),
	"GatherND": single(func(n *node) *ir.Value {
		return ops.GatheredAt(n.Builder, n.in(0), coordinates(n), n.int("batch_dims", 0))
	}),
	"Scatter":         single(scatterElements),
	"ScatterElements": single(scatterElements),
	"ScatterND": single(func(n *node) *ir.Value {
		return ops.ScatteredAt(n.Builder, n.in(0), coordinates(n), n.in(2), merger(n))
	}),
	"TensorScatter":   single(tensorScatter),
	"OneHot":          single(oneHot),
	"ReverseSequence": single(reverseSequence),
	"Trilu": single(func(n *node) *ir.Value {
		return ops.Triangle(n.Builder, n.in(0), cmp.Or(n.optional(1), ops.Int(tensor.Int64, 0)), n.flag("upper", true))
	}),
}}

func slice(n *node) *ir.Value {
	x, starts, ends := n.in(0), n.operand("starts", 1), n.operand("ends", 2)
	if starts == nil || ends == nil {
		n.Failf("the starts and the ends must be given")
	}
	from, to := n.scalars(starts, "the starts"), n.scalars(ends, "the ends")
	axes, given := n.axes(3)
	if !given {
		axes = interval(0, len(from))
	}
	steps := slices.Repeat([]int64{1}, len(from))
	if v := n.optional(4); v != nil {
		steps = n.fixedInt64s(v, "the steps")
	}
	if len(to) != len(from) || len(axes) != len(from) || len(steps) != len(from) {
		n.Failf("there are %d starts, %d ends, %d axes and %d steps", len(from), len(to), len(axes), len(steps))
	}
	for i, axis := range n.distinctAxes(axes, x.Rank()) {
		begin, end := n.unbounded(from[i], x.Shape()[axis]), n.unbounded(to[i], x.Shape()[axis])
		x = ops.StridedBy(n.Builder, x, axis, begin, end, ops.Int(tensor.Int64, steps[i]))
	}
	return x
}

// farBound is the least of the numbers that exporters write for "as far as there is".
const farBound = 1_000_000_000

// unbounded takes a far bound to lie beyond the axis, which is checked, and so keeps it out of the types.
func (b builder) unbounded(bound *ir.Value, extent types.Dim) *ir.Value {
	c := bound.Constant()
	if _, fixed := extent.Const(); fixed || c == nil {
		return bound
	}
	far := c.At(0).Float()
	if math.Abs(far) < farBound || math.Abs(far) > math.MaxUint32 {
		return bound
	}
	b.AtMost(extent, types.Int(int64(math.Abs(far))-1), "the axis is too long")
	return like(bound, math.Copysign(math.MaxInt64, far))
}

// axesOrAll returns the axes that the node names, as numbers from 0, or else every axis.
func (n *node) axesOrAll(i, rank int) []int {
	if axes, _ := n.axes(i); len(axes) > 0 {
		return n.distinctAxes(axes, rank)
	}
	return interval(0, rank)
}

func pad(n *node) *ir.Value {
	x, pads, value := n.in(0), n.operand("pads", 1), n.optional(2)
	mode := ops.PadMode(n.choice("mode", "constant", "reflect", "edge", "wrap"))
	if pads == nil {
		n.Failf("the pads must be given")
	}
	if n.has("value") {
		value = like(x, n.float("value", 0))
	}
	axes, given := n.axesOrAll(3, x.Rank()), n.scalars(n.wholeShape(pads, "the pads"), "the pads")
	if len(given) != 2*len(axes) {
		n.Failf("want two pads for each of %d axes, got %d in all", len(axes), len(given))
	}
	if len(axes) == 0 {
		return x
	}
	widths := make([]types.Dim, 2*x.Rank())
	for i, width := range given {
		widths[axes[i%len(axes)]+i/len(axes)*x.Rank()] = n.signed(width)
	}
	return ops.Padded(n.Builder, x, mode, widths, n.present(value))
}

// signed returns an int64 scalar of either sign as a dimension.
func (b builder) signed(x *ir.Value) types.Dim {
	if known, ok := ops.Known(x); ok {
		return known[0]
	}
	above := b.relu(x)
	below := b.sub(above, x)
	return b.Bind(above).Sub(b.Bind(below))
}

// present returns v, or nil if it has no elements, which is how older opsets leave an input out.
func (b builder) present(v *ir.Value) *ir.Value {
	if v == nil || v.Shape().Len().Is(0) {
		return nil
	}
	return v
}

func centerCropPad(n *node) *ir.Value {
	x := n.in(0)
	axes, sizes := n.axesOrAll(2, x.Rank()), n.extents(n.wholeShape(n.in(1), "the shape"), "the shape")
	if len(sizes) != len(axes) {
		n.Failf("want an extent for each of %d axes, got %v", len(axes), sizes)
	}
	for i, axis := range axes {
		kept := types.Min(sizes[i], x.Shape()[axis])
		x = n.slice(x, axis, x.Shape()[axis].Sub(kept).FloorDiv(two), kept)
		added := sizes[i].Sub(kept)
		x = n.pad(x, axis, added.FloorDiv(two), added.Sub(added.FloorDiv(two)), nil)
	}
	return x
}

// coordinates returns a tensor for each entry along the last axis of the indices.
func coordinates(n *node) []*ir.Value {
	indices := n.atLeast(1, 1)
	if depth := n.fixedDim(n.dim(indices, -1), "the rank of the result"); depth > n.in(0).Rank() {
		n.Failf("%v cannot be indexed by %d coordinates", n.in(0).Type, depth)
	}
	return ops.Unstacked(n.Builder, indices, -1)
}

func merger(n *node) kernel.Reducer {
	return map[string]kernel.Reducer{
		"none": kernel.Replace, "add": kernel.Sum, "mul": kernel.Product, "min": kernel.Minimum, "max": kernel.Maximum,
	}[n.choice("reduction", "none", "add", "mul", "min", "max")]
}

func scatterElements(n *node) *ir.Value {
	return ops.Scattered(n.Builder, n.in(0), n.in(1), n.in(2), n.int("axis", 0), merger(n))
}

func tensorScatter(n *node) *ir.Value {
	cache, update := n.atLeast(0, 2), n.in(1)
	axis := n.axis(-2, cache.Rank())
	indices := n.reshape(n.iota(n.dim(update, axis)), ones(cache.Rank()).With(axis, n.dim(update, axis))...)
	if starts := n.optional(2); starts != nil {
		indices = n.add(indices, n.along(starts, 0, cache.Rank()))
	}
	if n.choice("mode", "linear", "circular") == "circular" {
		indices = n.op(ops.FloorMod, indices, n.sized(indices, cache.Shape()[axis]))
	}
	return n.scatter(kernel.Replace, cache, indices, update, axis)
}

func oneHot(n *node) *ir.Value {
	depth := n.extent(n.cast(n.in(1), tensor.Int64), "the depth")
	indices, values := n.cast(n.in(0), tensor.Int64), n.reshape(n.in(2), two)
	if n.opset >= 11 {
		indices = n.belowZero(indices, n.add(indices, n.sized(indices, depth)))
	}
	return ops.OneHot(n.Builder, indices, depth, n.int("axis", -1), n.pick(values, 0, one), n.pick(values, 0, zero))
}

func reverseSequence(n *node) *ir.Value {
	axis := func(name string, otherwise int) ir.Literal { return ir.Dim{Dim: types.Int(n.int(name, otherwise))} }
	attrs := ir.Attrs{{Name: "seq_axis", Value: axis("time_axis", 0)}, {Name: "batch_axis", Value: axis("batch_axis", 1)}}
	return n.Apply(&ir.Apply{Name: "reverse_sequence", Attrs: attrs}, n.in(0), n.in(1))
}
