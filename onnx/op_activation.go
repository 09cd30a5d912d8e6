package onnx

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
)

// An activation is a function with up to two parameters. The recurrent operators name them too.
type activation struct {
	parameters []parameter
	apply      func(b builder, x *ir.Value, p []float64) *ir.Value
}

// A parameter is a float attribute and its default.
type parameter struct {
	name      string
	otherwise float64
}

var activations = map[string]activation{
	"Relu":     {nil, func(b builder, x *ir.Value, _ []float64) *ir.Value { return b.relu(x) }},
	"Sigmoid":  {nil, func(b builder, x *ir.Value, _ []float64) *ir.Value { return b.op(ops.Sigmoid, x) }},
	"Tanh":     {nil, func(b builder, x *ir.Value, _ []float64) *ir.Value { return b.op(ops.Tanh, x) }},
	"Softplus": {nil, func(b builder, x *ir.Value, _ []float64) *ir.Value { return b.softplus(x) }},
	"Softsign": {nil, func(b builder, x *ir.Value, _ []float64) *ir.Value { return b.div(x, b.shifted(b.op(ops.Abs, x), 1)) }},
	"Mish":     {nil, func(b builder, x *ir.Value, _ []float64) *ir.Value { return b.mul(x, b.op(ops.Tanh, b.softplus(x))) }},
	"HardSwish": {nil, func(b builder, x *ir.Value, _ []float64) *ir.Value {
		return b.mul(x, b.hardSigmoid(x, 1.0/6, 0.5))
	}},
	"HardSigmoid": {[]parameter{{"alpha", 0.2}, {"beta", 0.5}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		return b.hardSigmoid(x, p[0], p[1])
	}},
	"LeakyRelu": {[]parameter{{"alpha", 0.01}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		return b.belowZero(x, b.scaled(x, p[0]))
	}},
	"ThresholdedRelu": {[]parameter{{"alpha", 1}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		return b.where(b.less(like(x, p[0]), x), x, like(x, 0))
	}},
	"Elu": {[]parameter{{"alpha", 1}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		return b.belowZero(x, b.scaled(b.op(ops.Expm1, x), p[0]))
	}},
	"Celu": {[]parameter{{"alpha", 1}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		return b.belowZero(x, b.scaled(b.op(ops.Expm1, b.scaled(x, 1/p[0])), p[0]))
	}},
	"Selu": {[]parameter{{"alpha", 1.67326319217681884765625}, {"gamma", 1.05070102214813232421875}},
		func(b builder, x *ir.Value, p []float64) *ir.Value {
			return b.scaled(b.belowZero(x, b.scaled(b.op(ops.Expm1, x), p[0])), p[1])
		}},
	"Swish": {[]parameter{{"alpha", 1}}, func(b builder, x *ir.Value, p []float64) *ir.Value { return b.swish(x, p[0]) }},
	"Shrink": {[]parameter{{"bias", 0}, {"lambd", 0.5}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		y := b.widened(x)
		above := b.where(b.less(like(y, p[1]), y), b.shifted(y, -p[0]), like(y, 0))
		return b.cast(b.where(b.less(y, like(y, -p[1])), b.shifted(y, p[0]), above), x.DType())
	}},
}

var activationOperators = operatorTable{title: "Activations", converters: withActivations(map[string]converter{
	"PRelu": single(func(n *node) *ir.Value { return n.belowZero(n.in(0), n.mul(n.in(0), n.in(1))) }),
	"Gelu": single(func(n *node) *ir.Value {
		if n.choice("approximate", "none", "tanh") == "tanh" {
			return n.fastGelu(n.in(0))
		}
		return n.gelu(n.in(0))
	}),
})}

func withActivations(converters map[string]converter) map[string]converter {
	for name, a := range activations {
		converters[name] = single(func(n *node) *ir.Value {
			values := make([]float64, len(a.parameters))
			for i, p := range a.parameters {
				values[i] = n.float(p.name, p.otherwise)
			}
			return a.apply(n.builder, n.in(0), values)
		})
	}
	return converters
}

// belowZero returns y where x is negative, and otherwise x.
func (b builder) belowZero(x, y *ir.Value) *ir.Value { return b.where(b.less(x, like(x, 0)), y, x) }

// softplus is log(1 + exp(x)), in a form that does not overflow.
func (b builder) softplus(x *ir.Value) *ir.Value {
	return b.add(b.relu(x), b.op(ops.Log1p, b.op(ops.Exp, b.op(ops.Negative, b.op(ops.Abs, x)))))
}

func (b builder) hardSigmoid(x *ir.Value, alpha, beta float64) *ir.Value {
	return b.clip(b.shifted(b.scaled(x, alpha), beta), like(x, 0), like(x, 1))
}

func (b builder) swish(x *ir.Value, alpha float64) *ir.Value {
	return b.mul(x, b.op(ops.Sigmoid, b.scaled(x, alpha)))
}

func (b builder) gelu(x *ir.Value) *ir.Value {
	return b.scaled(b.mul(x, b.shifted(b.op(ops.Erf, b.scaled(x, 1/math.Sqrt2)), 1)), 0.5)
}

func (b builder) fastGelu(x *ir.Value) *ir.Value {
	scale := math.Sqrt(2 / math.Pi)
	inner := b.mul(x, b.shifted(b.scaled(b.square(x), 0.044715*scale), scale))
	return b.scaled(b.mul(x, b.shifted(b.op(ops.Tanh, inner), 1)), 0.5)
}
