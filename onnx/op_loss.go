package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

var lossOperators = operatorTable{title: "Losses", converters: map[string]converter{
	"NegativeLogLikelihoodLoss": single(func(n *node) *ir.Value { return likelihoodLoss(n, n.atLeast(0, 2)) }),
	"SoftmaxCrossEntropyLoss": func(n *node) []*ir.Value {
		logs := ops.Normalised(n.Builder, n.atLeast(0, 2), kernel.Norm{Kind: kernel.LogSoftmax}, 1)
		return []*ir.Value{likelihoodLoss(n, logs), logs}
	},
}}

func likelihoodLoss(n *node, logs *ir.Value) *ir.Value {
	labels := n.cast(n.in(1), tensor.Int64)
	counted := ops.Int(tensor.Bool, 1)
	if ignored := n.int64s("ignore_index"); len(ignored) > 0 {
		counted = n.op(ops.NotEqual, labels, ops.Int(tensor.Int64, ignored[0]))
		labels = n.where(counted, labels, like(labels, 0))
	}
	weights := n.stretch(like(logs, 1), labels.Shape()...)
	if classes := n.optional(2); classes != nil {
		weights = n.lookUp(classes, labels, 0)
	}
	picked := n.squeeze(ops.Gathered(n.Builder, logs, n.unsqueeze(labels, 1), 1), 1)
	losses := n.where(counted, n.mul(n.op(ops.Negative, picked), weights), like(logs, 0))
	switch n.choice("reduction", "mean", "sum", "none") {
	case "none":
		return losses
	case "sum":
		return n.total(kernel.Sum, losses)
	}
	return n.div(n.total(kernel.Sum, losses), n.total(kernel.Sum, n.where(counted, weights, like(logs, 0))))
}
