package onnx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var indexOperators = operatorTable{title: "Slicing, padding and indexing", converters: map[string]converter{
	"Slice":          single(slice),
	"Pad":            single(pad),
	"CenterCropPad":  single(centerCropPad),
	"Gather":         single(func(n *node) *ir.Value { return n.tableLookUp(n.in(0), n.in(1), n.int("axis", 0)) }),
	"GatherElements": single(func(n *node) *ir.Value { return ops.Gathered(n.Builder, n.in(0), n.in(1), n.int("axis", 0)) }),
	"GatherND": single(func(n *node) *ir.Value {
		return ops.GatheredAt(n.Builder, n.in(0), coordinates(n), n.int("batch_dims", 0))
	}),
	"Scatter":         single(scatterElements),
	"ScatterElements": single(scatterElements),
	"ScatterND":       single(scatterND),
	"TensorScatter":   single(tensorScatter),
	"OneHot":          single(oneHot),
	"ReverseSequence": single(reverseSequence),
	"Trilu": single(func(n *node) *ir.Value {
		return ops.Triangle(n.Builder, n.in(0), cmp.Or(n.optional(1), ops.Int(tensor.Int64, 0)), n.flag("upper", true))
	}),
}}

func slice(n *node) *ir.Value {
	x := n.in(0)
	starts := n.operand("starts", 1)
	ends := n.operand("ends", 2)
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
		begin := n.unbounded(from[i], x.Shape()[axis])
		end := n.unbounded(to[i], x.Shape()[axis])
		var y *ir.Value
		if steps[i] == 1 {
			y = n.unclamped(x, axis, [2]*ir.Value{begin, end})
		} else if steps[i] < 0 {
			begin = n.backwardStart(begin, x.Shape()[axis])
		}
		if y == nil {
			y = ops.StridedBy(n.Builder, x, axis, begin, end, ops.Int(tensor.Int64, steps[i]))
		}
		x = y
	}
	return x
}

// backwardStart moves a start that lies before the axis to its first element. A backward slice
// from there holds that element in ONNX, and is empty in Python and for [ops.StridedBy].
func (b builder) backwardStart(begin *ir.Value, extent types.Dim) *ir.Value {
	known, ok := ops.KnownDims(begin)
	switch {
	case !ok:
		return b.max(begin, b.dimLike(begin, zero.Sub(extent)))
	case types.Int(-1).AtMost(known[0]):
		return begin
	case known[0].AtMost(types.Int(math.MinInt64 / 2)):
		return like(begin, 0)
	case known[0].AtMost(types.Int(-1)):
		return b.dimLike(begin, types.Max(known[0].Add(extent), zero))
	}
	return b.dimLike(begin, types.Max(known[0], zero.Sub(extent)))
}

const (
	// farBound is the least of the large numbers that exporters write as a
	// slice's bound to mean the end of the axis.
	farBound = 1_000_000_000
	// sliceShortfall limits what is assumed to keep a slice's bounds within its
	// axis: a computed extent may be assumed to have up to this many elements.
	sliceShortfall = 16
)

// unbounded replaces a bound of at least [farBound] by the end of the axis,
// which keeps that number out of the types. It assumes that the axis is shorter
// than the bound.
func (im *importer) unbounded(bound *ir.Value, extent types.Dim) *ir.Value {
	c := bound.Constant()
	if _, fixed := extent.Const(); fixed || c == nil || im.static.Suppose == nil {
		return bound
	}
	far := c.At(0).Float()
	if size := math.Abs(far); size < farBound || size > math.MaxUint32 || !im.suppose(types.Int(int64(size)-1).Sub(extent)) {
		return bound
	}
	return like(bound, math.Copysign(math.MaxInt64, far))
}

// unclamped slices x without clamping the bounds, if they are known or may be
// assumed to lie within the axis. Otherwise it returns nil. Clamping adds a min
// and a max to the extent, and doing so in every layer of a network would make
// its types huge.
func (im *importer) unclamped(x *ir.Value, axis int, bounds [2]*ir.Value) *ir.Value {
	extent := x.Shape()[axis]
	var at [2]types.Dim
	for i, bound := range bounds {
		known, ok := ops.KnownDims(bound)
		switch {
		case !ok:
			return nil
		case known[0].Is(math.MaxInt64):
			at[i] = extent
		case im.static.Natural(known[0]):
			at[i] = known[0]
		case im.static.Natural(types.Int(-1).Sub(known[0])):
			at[i] = known[0].Add(extent)
		default:
			return nil
		}
	}
	shortfall := int64(sliceShortfall)
	if _, bare := extent.Symbol(); bare {
		shortfall = 0
	}
	im.static.Assume(extent)
	if !im.static.Likely(shortfall, at[0], at[1].Sub(at[0]), extent.Sub(at[1])) {
		return nil
	}
	return im.slice(x, axis, at[0], at[1].Sub(at[0]))
}

// axesOrAll returns the axes that the node names, as numbers from 0, or else every axis.
func (n *node) axesOrAll(i, rank int) []int {
	if axes, _ := n.axes(i); len(axes) > 0 {
		return n.distinctAxes(axes, rank)
	}
	return interval(0, rank)
}

func pad(n *node) *ir.Value {
	x := n.in(0)
	pads := n.operand("pads", 1)
	value := n.optional(2)
	mode := ops.PadMode(n.choice("mode", "constant", "reflect", "edge", "wrap"))
	if pads == nil {
		n.Failf("the pads must be given")
	}
	if n.has("value") {
		value = like(x, n.float("value", 0))
	}
	axes := n.axesOrAll(3, x.Rank())
	given := n.scalars(n.wholeShape(pads, "the pads"), "the pads")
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
	if mode == ops.PadConstant && slices.ContainsFunc(widths, mayBeNegative) && n.static.Likely(0, widths...) {
		return n.bordered(x, widths, cmp.Or(n.nilIfEmpty(value), like(x, 0)))
	}
	return ops.Padded(n.Builder, x, mode, widths, n.nilIfEmpty(value))
}

// mayBeNegative reports whether d cannot be proved to be at least 0.
func mayBeNegative(d types.Dim) bool { return !zero.AtMost(d) }

// bordered pads by widths that are taken not to be negative, and so keeps cropping out of the types.
func (b builder) bordered(x *ir.Value, widths []types.Dim, value *ir.Value) *ir.Value {
	for axis := range x.Rank() {
		border := func(width types.Dim) *ir.Value { return b.stretch(b.scalar(value), x.Shape().With(axis, width)...) }
		parts := []*ir.Value{border(widths[axis]), x, border(widths[x.Rank()+axis])}
		x = b.concat(axis, slices.DeleteFunc(parts, func(part *ir.Value) bool { return part != x && part.Shape()[axis].Is(0) })...)
	}
	return x
}

// signed returns an int64 scalar of either sign as a dimension.
func (b builder) signed(x *ir.Value) types.Dim {
	if known, ok := ops.KnownDims(x); ok {
		return known[0]
	}
	above := b.relu(x)
	below := b.sub(above, x)
	return b.Bind(above).Sub(b.Bind(below))
}

// nilIfEmpty returns v, or nil if it has no elements, which is how older opsets leave an input out.
func (b builder) nilIfEmpty(v *ir.Value) *ir.Value {
	if v == nil || v.Shape().Len().Is(0) {
		return nil
	}
	return v
}

func centerCropPad(n *node) *ir.Value {
	x := n.in(0)
	axes := n.axesOrAll(2, x.Rank())
	sizes := n.extents(n.wholeShape(n.in(1), "the shape"), "the shape")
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

func scatterND(n *node) *ir.Value {
	x, updates := n.in(0), n.in(2)
	at := coordinates(n)
	if c := n.static.Constant(n.in(1)); c != nil && c.Len() > 0 {
		starts, extents := blockOf(c)
		if extents != nil && mayHold(x.Shape(), starts, extents) {
			listed, inner := n.in(1).Shape()[:n.in(1).Rank()-1], x.Shape()[len(at):]
			updates = n.requireShape(updates, "the updates", slices.Concat(listed, inner)...)
			return n.scatterBlock(merger(n), x, starts, n.reshape(updates, slices.Concat(extents, inner)...))
		}
	}
	return ops.ScatteredAt(n.Builder, x, at, updates, merger(n))
}

// blockOf returns the starts and the extents of a block, if some coordinates list its elements in row-major
// order, as those of an assignment to a slice do. Otherwise it returns nil.
func blockOf(coordinates *tensor.Tensor) (starts, extents types.Shape) {
	shape := coordinates.Shape()
	depth := shape[len(shape)-1]
	count := int64(coordinates.Len() / depth)
	starts, extents = make(types.Shape, depth), make(types.Shape, depth)
	stride := int64(1) // The coordinates in the list from one step along the axis to the next.
	for axis := depth - 1; axis >= 0; axis-- {
		first, last := coordinates.At(axis).Int(), coordinates.At(coordinates.Len()-depth+axis).Int()
		if first < 0 || last < first || last-first >= count/stride || last >= farBound {
			return nil, nil
		}
		extent := last - first + 1
		for i := range count {
			if coordinates.At(int(i)*depth+axis).Int() != first+i/stride%extent {
				return nil, nil
			}
		}
		starts[axis], extents[axis] = types.Int(first), types.Int(extent)
		stride *= extent
	}
	if stride != count {
		return nil, nil
	}
	return starts, extents
}

// mayHold reports whether a block is not certain to overhang a shape.
func mayHold(shape, starts, extents types.Shape) bool {
	for axis, start := range starts {
		if shape[axis].Add(one).AtMost(start.Add(extents[axis])) {
			return false
		}
	}
	return true
}

// scatterBlock merges updates into the block of x that has the given starts. The axes after the last whose
// start is not 0 need no index, so a kernel copies along them. The others are merged into one.
func (b builder) scatterBlock(op kernel.Reducer, x *ir.Value, starts types.Shape, updates *ir.Value) *ir.Value {
	indexed := len(starts)
	for indexed > 1 && starts[indexed-1].Is(0) {
		indexed--
	}
	at := ops.Int(tensor.Int64, 0)
	for axis, start := range starts[:indexed] {
		b.AtMost(start.Add(b.dim(updates, axis)), b.dim(x, axis), fmt.Sprintf("an index is out of range along axis %d", axis))
		along := ops.Positions(b.Builder, updates.Rank(), axis, b.dim(updates, axis))
		if axis > 0 {
			at = b.mul(at, b.dimLike(at, b.dim(x, axis)))
		}
		at = b.add(at, b.add(along, b.dimLike(at, start)))
	}
	merged := func(v *ir.Value) *ir.Value { return b.regroup(v, 0, indexed, v.Shape()[:indexed].Len()) }
	return b.reshape(b.scatter(op, merged(x), merged(at), merged(updates), 0), x.Shape()...)
}

func tensorScatter(n *node) *ir.Value {
	cache := n.atLeast(0, 2)
	update := n.in(1)
	axis := n.axis(-2, cache.Rank())
	indices := n.reshape(n.iota(n.dim(update, axis)), ones(cache.Rank()).With(axis, n.dim(update, axis))...)
	if starts := n.optional(2); starts != nil {
		indices = n.add(indices, n.along(starts, 0, cache.Rank()))
	}
	if n.choice("mode", "linear", "circular") == "circular" {
		indices = n.op(ops.FloorMod, indices, n.dimLike(indices, cache.Shape()[axis]))
	}
	return n.scatter(kernel.Replace, cache, indices, update, axis)
}

func oneHot(n *node) *ir.Value {
	depth := n.extent(n.cast(n.in(1), tensor.Int64), "the depth")
	indices := n.cast(n.in(0), tensor.Int64)
	values := n.reshape(n.in(2), two)
	if n.opset >= 11 {
		indices = n.belowZero(indices, n.add(indices, n.dimLike(indices, depth)))
	}
	return ops.OneHot(n.Builder, indices, depth, n.int("axis", -1), n.pick(values, 0, one), n.pick(values, 0, zero))
}

func reverseSequence(n *node) *ir.Value {
	axis := func(name string, otherwise int) ir.Literal { return ir.Dim{Dim: types.Int(n.int(name, otherwise))} }
	attrs := ir.Attrs{{Name: "seq_axis", Value: axis("time_axis", 0)}, {Name: "batch_axis", Value: axis("batch_axis", 1)}}
	return n.Apply(&ir.Apply{Name: "reverse_sequence", Attrs: attrs}, n.in(0), n.in(1))
}
