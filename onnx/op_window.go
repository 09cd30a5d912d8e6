package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var windowOperators = operatorTable{title: "Convolution and pooling", converters: map[string]converter{
	"Conv":              single(conv),
	"ConvTranspose":     single(convTranspose),
	"MaxPool":           maxPool,
	"AveragePool":       single(func(n *node) *ir.Value { return n.averagePool(n.image(0)) }),
	"LpPool":            single(lpPool),
	"MaxUnpool":         single(maxUnpool),
	"Col2Im":            single(col2Im),
	"GlobalAveragePool": single(func(n *node) *ir.Value { return ops.PooledGlobally(n.Builder, n.in(0), kernel.Mean) }),
	"GlobalMaxPool":     single(func(n *node) *ir.Value { return ops.PooledGlobally(n.Builder, n.in(0), kernel.Maximum) }),
	"GlobalLpPool": single(func(n *node) *ir.Value {
		x := n.atLeast(0, 2)
		return n.cast(n.norm(n.widened(x), n.order(), interval(2, x.Rank())...), x.DType())
	}),
}}

// image returns input i, which is (n, c, space...) with 1 to 3 spatial axes.
func (n *node) image(i int) *ir.Value { return n.ranked(i, 3, 5) }

// A slidingWindow is how an operator slides over the spatial axes.
type slidingWindow struct {
	size                     types.Shape
	strides, dilations, pads []int
	auto                     string
}

func (n *node) window(size types.Shape) slidingWindow {
	rank := len(size)
	w := slidingWindow{
		size: size, strides: n.each("strides", rank, 1), dilations: n.each("dilations", rank, 1), pads: n.each("pads", 2*rank, 0),
		auto: n.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""),
	}
	if rank == 0 || slices.Min(w.strides) < 1 || slices.Min(w.dilations) < 1 {
		n.Failf("strides %v and dilations %v must be positive", w.strides, w.dilations)
	}
	if w.auto == "VALID" || w.same() {
		clear(w.pads)
	}
	return w
}

// weightWindow returns the window of a convolution of x, which its weights decide.
func (n *node) weightWindow(x, weights *ir.Value) slidingWindow {
	size := n.Ranked(weights, "the weights", x.Rank(), x.Rank()).Shape[2:]
	if n.has("kernel_shape") {
		for i, extent := range n.each("kernel_shape", len(size), 1) {
			n.Equal(size[i], types.Int(extent), "kernel_shape does not match the weights")
		}
	}
	return n.window(size)
}

func (n *node) poolWindow(x *ir.Value) slidingWindow {
	n.require("kernel_shape")
	return n.window(types.Ints(n.each("kernel_shape", x.Rank()-2, 1)...))
}

func (w slidingWindow) same() bool { return w.auto == "SAME_UPPER" || w.auto == "SAME_LOWER" }

// reach returns how far the window spans along a spatial axis.
func (w slidingWindow) reach(axis int) types.Dim {
	return w.size[axis].Sub(one).Mul(types.Int(w.dilations[axis])).Add(one)
}

// places returns the number of places that the window takes along an axis of that extent.
func (w slidingWindow) places(axis int, extent types.Dim) types.Dim {
	padded := extent.Add(types.Int(w.pads[axis] + w.pads[len(w.size)+axis]))
	return padded.Sub(w.reach(axis)).FloorDiv(types.Int(w.strides[axis])).Add(one)
}

// spread returns the extent that so many places of the window cover, with the padding.
func (w slidingWindow) spread(axis int, places types.Dim) types.Dim {
	return places.Sub(one).Mul(types.Int(w.strides[axis])).Add(w.reach(axis))
}

// sides shares some padding between the two ends of an axis.
func (w slidingWindow) sides(total types.Dim) (before, after types.Dim) {
	half := total.FloorDiv(two)
	if w.auto == "SAME_UPPER" {
		return half, total.Sub(half)
	}
	return total.Sub(half), half
}

// applyAutoPad works out the padding for auto_pad, and returns the data to use.
// Padding that is a constant goes into w.pads. Padding that depends on a symbol
// is added to x as elements of the value fill. A nil fill says that no value
// would give the right result, and the model is then specialised.
func (n *node) applyAutoPad(w slidingWindow, x, fill *ir.Value) *ir.Value {
	if !w.same() {
		return x
	}
	for i, extent := range x.Shape()[2:] {
		total := n.static.Floored(w.spread(i, extent.CeilDiv(types.Int(w.strides[i]))).Sub(extent))
		before, after := w.sides(total)
		if _, fixed := total.Const(); fixed || fill == nil {
			w.pads[i] = n.fixedDim(before, "the padding")
			w.pads[len(w.size)+i] = n.fixedDim(after, "the padding")
		} else {
			x = n.pad(x, 2+i, before, after, fill)
		}
	}
	return x
}

func (w slidingWindow) options(groups int) ops.ConvOptions {
	return ops.ConvOptions{Strides: w.strides, Dilations: w.dilations, Pads: w.pads, Groups: groups}
}

func conv(n *node) *ir.Value {
	x := n.image(0)
	weights := n.in(1)
	n.SameDType(x, weights)
	w := n.weightWindow(x, weights)
	x = n.applyAutoPad(w, x, like(x, 0))
	return ops.Convolved(n.Builder, x, weights, n.optional(2), w.options(n.count("group", 1)))
}

func convTranspose(n *node) *ir.Value {
	x := n.image(0)
	weights := n.in(1)
	w := n.weightWindow(x, weights)
	rank := x.Rank() - 2
	extra := n.each("output_padding", rank, 0)
	wanted := n.ints("output_shape")
	if len(wanted) == rank+2 {
		wanted = wanted[2:]
	} else if len(wanted) > 0 {
		wanted = n.each("output_shape", rank, 0)
	}
	for i, extent := range x.Shape()[2:] {
		n.fixedDim(w.size[i], "the window")
		if len(wanted) > 0 || w.same() {
			target := extent.Mul(types.Int(w.strides[i]))
			if len(wanted) > 0 {
				target = types.Int(wanted[i])
			}
			total := types.Int(n.fixedDim(w.spread(i, extent).Add(types.Int(extra[i])).Sub(target), "the padding"))
			before, _ := w.sides(types.Max(total, zero)) // A result that is too short is extended at its end.
			w.pads[i] = n.fixedDim(before, "the padding")
			w.pads[rank+i] = n.fixedDim(total.Sub(before), "the padding")
		}
		w.pads[rank+i] -= extra[i]
	}
	return ops.Deconvolved(n.Builder, x, weights, n.optional(2), w.options(n.count("group", 1)))
}

// pool combines each window of x. The fill is as for [node.applyAutoPad].
func (n *node) pool(p kernel.Pool, x, fill *ir.Value) *ir.Value {
	w := n.poolWindow(x)
	x = n.applyAutoPad(w, x, fill)
	p.Size, _ = w.size.Const()
	p.Strides = w.strides
	p.Dilations = w.dilations
	p.Pads = w.pads
	return ops.Pooled(n.Builder, x, ops.PoolKernelAttrs{Pool: p, Ceil: n.flag("ceil_mode", false) && !w.same()})
}

func (n *node) averagePool(x *ir.Value) *ir.Value {
	if n.flag("count_include_pad", false) {
		return n.pool(kernel.Pool{Op: kernel.Mean, CountPads: true}, x, like(x, 0))
	}
	return n.pool(kernel.Pool{Op: kernel.Mean}, x, nil)
}

func lpPool(n *node) *ir.Value {
	x := n.widened(n.image(0))
	p := n.order()
	return n.cast(n.root(n.pool(kernel.Pool{Op: kernel.Sum}, n.magnitude(x, p), like(x, 0)), p), n.in(0).DType())
}

func maxPool(n *node) []*ir.Value {
	x := n.image(0)
	columnMajor := n.flag("storage_order", false)
	var fill *ir.Value
	if x.DType().IsFloat() {
		fill = negativeInfinity(x)
	}
	y := n.pool(kernel.Pool{Op: kernel.Maximum}, x, fill)
	if !n.wants(1) {
		return []*ir.Value{y}
	}
	space := x.Shape()[2:]
	at := n.pool(kernel.Pool{Op: kernel.ArgMax}, x, nil)
	if columnMajor {
		rowMajor := at
		at = like(at, 0)
		for i, stride := range space.Strides() {
			coordinate := n.op(ops.Mod, n.div(rowMajor, n.dimLike(at, stride)), n.dimLike(at, space[i]))
			at = n.add(at, n.mul(coordinate, n.dimLike(at, space[:i].Len())))
		}
	}
	plane := n.add(n.mul(n.positions(x, 0), n.dimLike(at, x.Shape()[1])), n.positions(x, 1))
	return []*ir.Value{y, n.add(at, n.mul(plane, n.dimLike(at, space.Len())))}
}

func maxUnpool(n *node) *ir.Value {
	x := n.image(0)
	w := n.poolWindow(x)
	shape := slices.Clone(x.Shape())
	for i := range w.size {
		shape[2+i] = w.spread(i, shape[2+i]).Sub(types.Int(w.pads[i] + w.pads[len(w.size)+i]))
	}
	y := n.reshape(n.scatter(kernel.Replace, n.zeros(x.DType(), shape.Len()), n.flat(n.in(1)), n.flat(x), 0), shape...)
	if given := n.optional(2); given != nil {
		for axis, extent := range n.extents(n.wholeShape(given, "the shape"), "the shape") {
			y = n.pad(y, axis, zero, extent.Sub(n.dim(y, axis)), nil)
		}
	}
	return y
}

// col2Im adds each element of each block into its place in the padded image, and then crops that.
func col2Im(n *node) *ir.Value {
	x := n.ranked(0, 3, 3)
	space := n.extents(n.wholeShape(n.in(1), "the image's shape"), "the image's shape")
	w := n.window(types.Ints(n.fixedInts(n.in(2), "the block's shape")...))
	rank := len(space)
	if len(w.size) != rank {
		n.Failf("the image %v and the block %v differ in rank", space, w.size)
	}
	padded := make(types.Shape, rank)
	at := ops.Int(tensor.Int64, 0)
	for i, extent := range space {
		padded[i] = extent.Add(types.Int(w.pads[i] + w.pads[rank+i]))
		at = n.add(n.mul(at, n.dimLike(at, padded[i])), n.tapPositions(w, i, w.places(i, extent)))
	}
	batch := x.Shape()[0]
	channels := x.Shape()[1].FloorDiv(w.size.Len())
	n.Equal(x.Shape()[2], at.Shape()[rank:].Len(), "the number of blocks does not suit the image")
	x = n.reshape(x, batch, channels, at.Shape().Len())
	y := n.scatter(kernel.Sum, n.zeros(x.DType(), batch, channels, padded.Len()), n.unsqueeze(n.flat(at), 0, 1), x, 2)
	y = n.regroup(y, 2, 1, padded...)
	for i, extent := range space {
		y = n.slice(y, 2+i, types.Int(w.pads[i]), extent)
	}
	return y
}

// tapPositions returns the position along one padded axis of each tap of a window at each of its
// places, in a shape that broadcasts to (taps..., places...).
func (b builder) tapPositions(w slidingWindow, axis int, places types.Dim) *ir.Value {
	rank := len(w.size)
	tap := ops.Positions(b.Builder, 2*rank, axis, w.size[axis])
	place := ops.Positions(b.Builder, 2*rank, rank+axis, places)
	return b.add(b.scaled(tap, float64(w.dilations[axis])), b.scaled(place, float64(w.strides[axis])))
}
