package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

// microsoftQuantisedOperators holds the operators that ONNX Runtime's quantiser and optimiser write.
var microsoftQuantisedOperators = operatorTable{title: "Quantised layers", domain: microsoft, converters: map[string]converter{
	"QuantizeLinear":           single(quantizeLinear),
	"DequantizeLinear":         single(dequantizeLinear),
	"QAttention":               qAttention,
	"QEmbedLayerNormalization": qEmbedNorm,
	"DynamicQuantizeLSTM":      dynamicQuantizeLSTM,
	"QGemm":                    single(qGemm),
	"QLinearAdd": single(func(n *node) *ir.Value {
		return n.requantised(n.add(n.dequantisedInput(0), n.dequantisedInput(3)), 6, n.in(0))
	}),
	"QLinearMul": single(func(n *node) *ir.Value {
		return n.requantised(n.mul(n.dequantisedInput(0), n.dequantisedInput(3)), 6, n.in(0))
	}),
	"QLinearConcat": single(qLinearConcat),
	"QLinearWhere": single(func(n *node) *ir.Value {
		return n.requantised(n.where(n.in(0), n.dequantisedInput(1), n.dequantisedInput(4)), 7, n.in(1))
	}),
	"QLinearSigmoid": inFloats(func(n *node, x *ir.Value) *ir.Value { return n.op(ops.Sigmoid, x) }),
	"QLinearLeakyRelu": inFloats(func(n *node, x *ir.Value) *ir.Value {
		return n.belowZero(x, n.scaled(x, n.float("alpha", 0.01)))
	}),
	"QLinearSoftmax": inFloats(func(n *node, x *ir.Value) *ir.Value {
		return ops.Normalised(n.Builder, x, kernel.Norm{Kind: kernel.Softmax}, n.softmaxAxes(x, n.count("opset", 0))...)
	}),
	"QLinearAveragePool": inFloats(func(n *node, x *ir.Value) *ir.Value {
		n.image(0)
		return n.withChannelsFirst(x, n.averagePool)
	}),
	"QLinearGlobalAveragePool": inFloats(func(n *node, x *ir.Value) *ir.Value {
		return n.withChannelsFirst(x, func(x *ir.Value) *ir.Value { return ops.PooledGlobally(n.Builder, x, kernel.Mean) })
	}),
	"DynamicQuantizeMatMul": single(func(n *node) *ir.Value {
		return n.biased(n.realProduct(n.quantiseToFit(n.in(0)), n.quantised(1)), n.optional(4))
	}),
	"MatMulIntegerToFloat": single(func(n *node) *ir.Value {
		x := quantised{n.in(0), n.in(2), n.optional(4)}
		w := quantised{n.in(1), n.in(3), n.optional(5)}
		return n.biased(n.cast(n.realProduct(x, w), x.scale.DType()), n.optional(6))
	}),
}}

// dequantisedInput returns what inputs i, i + 1 and i + 2 stand for.
func (n *node) dequantisedInput(i int) *ir.Value { return n.dequantise(n.quantised(i), tensor.Float32) }

// requantised quantises x by inputs i and i + 1, to the dtype of another tensor.
func (n *node) requantised(x *ir.Value, i int, other *ir.Value) *ir.Value {
	return n.rounded(n.div(x, n.scalar(n.in(i))), n.optional(i+1), other.DType())
}

// inFloats converts an operator of one quantised tensor by its meaning for floats.
func inFloats(apply func(n *node, x *ir.Value) *ir.Value) converter {
	return single(func(n *node) *ir.Value { return n.requantised(apply(n, n.dequantisedInput(0)), 3, n.in(0)) })
}

func (im *importer) realProduct(x, w quantised) *ir.Value {
	return im.rescaled(im.centredProduct(x, w, tensor.Float32), nil, im.productScale(x, w))
}

func qGemm(n *node) *ir.Value {
	x, w := n.quantised(0), n.quantised(3)
	x.values, w.values = n.factor(0, "transA"), n.factor(3, "transB")
	sums := n.centredProduct(x, w, tensor.Float32)
	scale := n.scaled(n.productScale(x, w), n.float("alpha", 1))
	if n.optional(7) == nil {
		return n.rescaled(sums, n.optional(6), scale)
	}
	return n.requantise(sums, n.optional(6), scale, 7)
}

func qLinearConcat(n *node) *ir.Value {
	n.require("axis")
	var parts []*ir.Value
	for i := 2; i < len(n.args); i += 3 {
		parts = append(parts, n.requantised(n.dequantisedInput(i), 0, n.in(i)))
	}
	return n.concat(n.int("axis", 0), parts...)
}

// withChannelsFirst applies a function of (batch, channels, space...) to x, whose channels are last
// if the node says so.
func (n *node) withChannelsFirst(x *ir.Value, apply func(*ir.Value) *ir.Value) *ir.Value {
	if !n.flag("channels_last", false) {
		return apply(x)
	}
	return n.move(apply(n.move(x, -1, 1)), 1, -1)
}
