package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// The operators in this file are whole layers with quantised inputs. Each dequantises them, and is
// then converted as the layer of floats.

// keep leaves the node with the given inputs, in that order.
func (n *node) keep(inputs ...int) {
	proto := *n.Node
	args := make([]*ir.Value, len(inputs))
	proto.Inputs = make([]string, len(inputs))
	for to, from := range inputs {
		args[to] = n.arg(from)
		if args[to] != nil {
			proto.Inputs[to] = n.Inputs[from]
		}
	}
	n.Node, n.args = &proto, args
}

// restore dequantises input i, by the inputs whose numbers are scale and zero.
func (n *node) restore(i, scale, zero int) {
	n.args[i] = n.dequantise(quantised{n.in(i), n.in(scale), n.optional(zero)}, n.in(scale).DType())
}

func qAttention(n *node) []*ir.Value {
	n.refuseInputsFrom(9)
	n.restore(0, 3, 6)
	n.restore(1, 4, 7)
	n.keep(0, 1, 2, 5, 8)
	return projectedAttention(n)
}

func qEmbedNorm(n *node) []*ir.Value {
	const scales, zeros = 6, 11 // How far each table's parameters are after it.
	for i := 2; i <= 6; i++ {
		if n.optional(i) != nil {
			n.restore(i, i+scales, i+zeros)
		}
	}
	n.keep(interval(0, 8)...)
	return embedNorm(n)
}

// dynamicQuantizeLSTM has its weights transposed, with parameters for each direction and perhaps
// for each column. It quantises the input as a whole, and the state at each step.
func dynamicQuantizeLSTM(n *node) []*ir.Value {
	for i, first := range []int{8, 10} {
		q := quantised{n.ranked(1+i, 3, 3), n.in(first), n.in(first + 1)}
		for _, p := range []**ir.Value{&q.scale, &q.zero} {
			shape := n.Ranked(*p, "a parameter", 1, 2).Shape
			*p = n.reshape(*p, slices.Concat(shape[:1], ones(3-len(shape)), shape[1:])...)
		}
		n.args[1+i] = n.transposed(n.dequantise(q, tensor.Float32))
	}
	n.keep(interval(0, 8)...)
	rounding := lstm
	rounding.rounds = true
	return rounding.convert(n)
}
