package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var shapeOperators = operatorTable{title: "Shapes and layout", converters: map[string]converter{
	"Identity":  single(func(n *node) *ir.Value { return n.arg(0) }),
	"Shape":     single(shape),
	"Size":      single(size),
	"Reshape":   single(reshape),
	"Flatten":   single(flatten),
	"Squeeze":   single(squeeze),
	"Unsqueeze": single(unsqueeze),
	"Transpose": single(transpose),
	"Expand":    single(expand),
	"Concat":    single(concat),
	"Tile": single(func(n *node) *ir.Value {
		repeats := n.extents(n.wholeShape(n.in(1), "the repeats"), "the repeats")
		if len(repeats) != n.in(0).Rank() {
			n.Failf("want repeats for each axis of %v, got %v", n.in(0).Type, repeats)
		}
		return ops.Tiled(n.Builder, n.in(0), repeats)
	}),
	"DepthToSpace": single(func(n *node) *ir.Value { return blocks(n, ops.DepthToSpace) }),
	"SpaceToDepth": single(func(n *node) *ir.Value { return blocks(n, ops.SpaceToDepth) }),
	"Split":        split,
}}

func shape(n *node) *ir.Value {
	x := n.in(0)
	bound := func(name string, otherwise int) int {
		axis := n.int(name, otherwise)
		if axis < 0 {
			axis += x.Rank()
		}
		return min(max(axis, 0), x.Rank())
	}
	start := bound("start", 0)
	dims := x.Shape()[start:max(start, bound("end", x.Rank()))]
	if extents, ok := dims.Const(); ok {
		return intVector(extents)
	}
	for _, d := range dims {
		n.static.Assume(d)
	}
	return ops.ShapeValue.Call(n.Builder, ops.ValueAttrs{Dims: dims, Shape: []int{len(dims)}, DType: tensor.Int64})
}

// intVector returns an int64 constant.
func intVector(ints []int) *ir.Value {
	wide := make([]int64, len(ints))
	for i, x := range ints {
		wide[i] = int64(x)
	}
	return ir.NewConst(tensor.Vector(wide...))
}

func size(n *node) *ir.Value {
	length := n.in(0).Shape().Len()
	n.static.Assume(length)
	return ops.Extent(n.Builder, tensor.Int64, length)
}

func flatten(n *node) *ir.Value {
	x := n.in(0)
	axis := n.int("axis", 1)
	if axis != x.Rank() {
		axis = n.Axis(axis, x.Rank())
	}
	return n.matrix(x, axis)
}

func squeeze(n *node) *ir.Value {
	x := n.in(0)
	axes, _ := n.axes(1)
	if len(axes) == 0 {
		for axis, d := range x.Shape() {
			if !d.Differs(one) && n.fixedDim(d, "the rank of the result") == 1 {
				axes = append(axes, axis)
			}
		}
	}
	return ops.Squeezed(n.Builder, x, axes...)
}

func unsqueeze(n *node) *ir.Value {
	x := n.in(0)
	axes, ok := n.axes(1)
	if !ok {
		n.Failf("the axes are missing")
	}
	return ops.Expanded(n.Builder, x, axes...)
}

func transpose(n *node) *ir.Value {
	x := n.in(0)
	axes := n.ints("perm")
	if len(axes) == 0 {
		axes = interval(0, x.Rank())
		slices.Reverse(axes)
	}
	return n.permute(x, axes...)
}

func expand(n *node) *ir.Value {
	x := n.in(0)
	return n.stretch(x, n.Broadcast(x.Shape(), n.extents(n.wholeShape(n.in(1), "the shape"), "the shape"))...)
}

func blocks(n *node, op *ir.Op[ops.BlockAttrs]) *ir.Value {
	a := ops.BlockAttrs{BlockSize: n.count("blocksize", 0), Layout: "NCHW", Mode: n.choice("mode", "DCR", "CRD")}
	return op.Call(n.Builder, a, n.in(0))
}

func concat(n *node) *ir.Value {
	n.require("axis")
	return n.joined(n.int("axis", 0), n.all())
}

func split(n *node) []*ir.Value {
	x := n.in(0)
	axis := n.axis(0, x.Rank())
	count := n.int("num_outputs", len(n.Outputs))
	if count != len(n.Outputs) || count == 0 {
		n.Failf("the node has %d outputs, but asks for %d", len(n.Outputs), count)
	}
	total := x.Shape()[axis]
	var sizes types.Shape
	if given := n.operand("split", 1); given != nil && !given.Shape().Len().Is(0) {
		sizes = n.extents(n.wholeShape(given, "the sizes"), "the sizes")
		if len(sizes) != count {
			n.Failf("the node has %d outputs, but %d sizes", count, len(sizes))
		}
	} else if n.opset < 18 {
		sizes = slices.Repeat(types.Shape{total.FloorDiv(types.Int(count))}, count)
	} else {
		each := total.CeilDiv(types.Int(count))
		sizes = slices.Repeat(types.Shape{each}, count)
		sizes[count-1] = n.natural(total.Sub(each.Mul(types.Int(count-1))), "the last size")
	}
	return n.splitBySizes(x, axis, sizes)
}

// splitBySizes splits x along an axis, into parts of the given sizes.
func (b builder) splitBySizes(x *ir.Value, axis int, sizes types.Shape) []*ir.Value {
	var total types.Dim
	for _, size := range sizes {
		total = total.Add(size)
	}
	b.Equal(total, b.dim(x, axis), "the parts do not add up to the whole")
	parts := make([]*ir.Value, len(sizes))
	begin := zero
	for i, size := range sizes {
		parts[i] = b.slice(x, axis, begin, size)
		begin = begin.Add(size)
	}
	return parts
}

// splitEvenly splits x along an axis, into equal parts.
func (b builder) splitEvenly(x *ir.Value, axis, count int) []*ir.Value {
	return b.splitBySizes(x, axis, slices.Repeat(types.Shape{b.dim(x, axis).FloorDiv(types.Int(count))}, count))
}
