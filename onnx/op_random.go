package onnx

import (
	"math"
	"math/bits"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var randomOperators = operatorTable{title: "Random numbers", converters: map[string]converter{
	"RandomUniform":     ofShape(randomUniform),
	"RandomUniformLike": ofInput(randomUniform),
	"RandomNormal":      ofShape(randomNormal),
	"RandomNormalLike":  ofInput(randomNormal),
	"Bernoulli":         single(bernoulli),
	"Multinomial":       single(multinomial),
	"Dropout":           dropout,
}}

// A distribution draws a tensor by the attributes of a node.
type distribution func(n *node, dtype tensor.DType, shape types.Shape) *ir.Value

// ofShape converts an operator whose attributes give the type of its result.
func ofShape(draw distribution) converter {
	return single(func(n *node) *ir.Value {
		n.require("shape")
		shape := n.extents(ir.NewConst(tensor.Vector(n.int64s("shape")...)), "the shape")
		return draw(n, n.dtype("dtype", tensor.Float32), shape)
	})
}

// ofInput converts an operator whose result has the shape of its input, and by default its dtype.
func ofInput(draw distribution) converter {
	return single(func(n *node) *ir.Value { return draw(n, n.dtype("dtype", n.in(0).DType()), n.in(0).Shape()) })
}

func randomUniform(n *node, dtype tensor.DType, shape types.Shape) *ir.Value {
	low, high := n.float("low", 0), n.float("high", 1)
	fraction := n.widened(n.uniform(dtype, shape))
	return n.cast(n.shifted(n.scaled(fraction, high-low), low), dtype)
}

func randomNormal(n *node, dtype tensor.DType, shape types.Shape) *ir.Value {
	working := dtype
	if dtype == tensor.Float16 || dtype == tensor.BFloat16 {
		working = tensor.Float32
	}
	standard := n.normal(working, shape)
	return n.cast(n.shifted(n.scaled(standard, n.float("scale", 1)), n.float("mean", 0)), dtype)
}

func bernoulli(n *node) *ir.Value {
	chance := n.widened(n.in(0))
	happens := n.less(n.uniform(chance.DType(), chance.Shape()), chance)
	return n.cast(happens, n.dtype("dtype", n.in(0).DType()))
}

// multinomial lays the weights of the classes end to end, and finds the class in which a uniform
// point lies by a binary search.
func multinomial(n *node) *ir.Value {
	logits := n.cast(n.ranked(0, 2, 2), tensor.Float64)
	classes := n.dim(logits, 1)
	n.AtMost(one, classes, "there must be a class to draw")
	weights := n.op(ops.Exp, n.sub(logits, n.reduce(kernel.Maximum, logits, 1)))
	ends := ops.Scanned(n.Builder, weights, 1, kernel.Scan{Op: kernel.Sum})
	shape := types.Shape{n.dim(logits, 0), types.Int(n.count("sample_size", 1))}
	points := n.mul(n.uniform(tensor.Float64, shape), n.slice(ends, 1, classes.Sub(one), one))

	most, isFixed := classes.Const()
	if !isFixed {
		most = math.MaxInt32
		n.AtMost(classes, types.Int(most), "there are too many classes")
	}
	// class counts those that end at or before each point. Each step settles one of its bits.
	class := n.zeros(tensor.Int64, shape...)
	for bit := bits.Len64(uint64(most)) - 1; bit >= 0; bit-- {
		further := n.add(class, ops.Int(tensor.Int64, 1<<bit))
		end := n.gather(ends, n.shifted(further, -1), 1, kernel.Clamp)
		class = n.where(n.atMost(end, points), further, class)
	}
	return n.cast(class, n.dtype("dtype", tensor.Int32))
}

// dropout gives its input and a mask of ones. In training it zeroes a share of both at random, and
// scales up the rest of the input to keep its mean.
func dropout(n *node) []*ir.Value {
	n.ignore("seed")
	x := n.in(0)
	maskType := tensor.Bool
	if n.opset < 10 {
		maskType = x.DType()
	}
	ratio := ops.Float(tensor.Float32, n.float("ratio", 0.5))
	if given := n.optional(1); given != nil {
		ratio = n.scalar(given)
	}
	training := n.optional(2)
	if training == nil || n.fixedScalar(training, "the training mode").Int() == 0 || is(n.static.Constant(ratio), 0) {
		return []*ir.Value{x, n.stretch(ops.Int(maskType, 1), x.Shape()...)}
	}
	wide := n.widened(x)
	ratio = n.cast(ratio, wide.DType())
	kept := n.atMost(ratio, n.uniform(wide.DType(), x.Shape()))
	y := n.where(kept, n.div(wide, n.sub(like(wide, 1), ratio)), like(wide, 0))
	return []*ir.Value{n.cast(y, x.DType()), n.cast(kept, maskType)}
}
