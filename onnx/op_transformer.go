package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

var transformerOperators = operatorTable{title: "Fused layers", domain: microsoft, converters: map[string]converter{
	"Gelu":      single(func(n *node) *ir.Value { return n.gelu(n.in(0)) }),
	"BiasGelu":  single(func(n *node) *ir.Value { return n.gelu(n.add(n.in(0), n.in(1))) }),
	"FastGelu":  single(func(n *node) *ir.Value { return n.fastGelu(n.biased(n.in(0), n.optional(1))) }),
	"QuickGelu": single(func(n *node) *ir.Value { return n.swish(n.in(0), n.float("alpha", 1.702)) }),
	"FusedMatMul": single(func(n *node) *ir.Value {
		return n.scaled(n.matmul(n.fusedFactor(0, "A"), n.fusedFactor(1, "B")), n.float("alpha", 1))
	}),
	"FusedConv": single(func(n *node) *ir.Value {
		return n.activated(n.biased(conv(n), n.optional(3)), n.floats("activation_params"))
	}),
	"FusedGemm": single(func(n *node) *ir.Value {
		return n.activated(gemm(n), slices.Concat(n.floats("activation_alpha"), n.floats("activation_beta"), n.floats("activation_gamma")))
	}),

	"SkipLayerNormalization":           func(n *node) []*ir.Value { return skipNorm(n, kernel.LayerNorm, n.optional(3), n.optional(4)) },
	"SkipSimplifiedLayerNormalization": func(n *node) []*ir.Value { return skipNorm(n, kernel.RMSNorm, nil, n.optional(3)) },
	"EmbedLayerNormalization":          embedNorm,
	"Attention":                        projectedAttention,
	"MultiHeadAttention":               multiHeadAttention,
}}

// fusedFactor returns an operand of FusedMatMul, after the transposes that the attributes for its
// letter ask for. A batch transpose moves the first axis behind the batch axes, to be the rows.
func (n *node) fusedFactor(i int, letter string) *ir.Value {
	x := n.atLeast(i, 1)
	if n.flag("transBatch"+letter, false) {
		x = n.move(n.atLeast(i, 3), 0, -2)
	}
	if n.flag("trans"+letter, false) && x.Rank() > 1 {
		x = n.transposed(x)
	}
	return x
}

// activated applies the activation that a fused node names, if any, with its first parameters.
func (n *node) activated(x *ir.Value, given []float64) *ir.Value {
	name := n.text("activation", "")
	if name == "" {
		return x
	}
	if name == "Clip" && len(given) == 2 {
		return n.clip(x, like(x, given[0]), like(x, given[1]))
	}
	a := n.activation(name)
	values := make([]float64, len(a.parameters))
	for i, p := range a.parameters {
		values[i] = p.otherwise
	}
	copy(values, given)
	return a.apply(n.builder, x, values)
}

// refuseFlags refuses a node that turns on any of these attributes.
func (n *node) refuseFlags(names ...string) {
	for _, name := range names {
		if n.flag(name, false) {
			n.unsupported("unsupported attribute %q", name)
		}
	}
}

// refuseInputsFrom refuses a node that has input i, or any after it.
func (n *node) refuseInputsFrom(i int) {
	for ; i < len(n.args); i++ {
		if n.args[i] != nil {
			n.unsupported("unsupported input %q", n.Inputs[i])
		}
	}
}

// fusedEpsilon is the default epsilon in ONNX Runtime's layers.
const fusedEpsilon = 1e-12

func (n *node) fusedNorm(kind kernel.NormKind, x, scale, shift *ir.Value) *ir.Value {
	y := ops.Normalised(n.Builder, x, kernel.Norm{Kind: kind, Epsilon: n.float("epsilon", fusedEpsilon)}, -1)
	return ops.Affine(n.Builder, y, scale, shift)
}

func skipNorm(n *node, kind kernel.NormKind, shift, bias *ir.Value) []*ir.Value {
	sum := n.add(n.biased(n.in(0), bias), n.in(1))
	if n.wants(1) || n.wants(2) {
		n.unsupported("the statistics, which are for training, are not supported")
	}
	return []*ir.Value{n.fusedNorm(kind, sum, n.in(2), shift), nil, nil, sum}
}

func embedNorm(n *node) []*ir.Value {
	n.ignore("mask_index_type")
	words := n.ranked(0, 2, 2)
	sum := n.lookUp(n.in(2), words, 0)
	if positions := n.optional(8); positions != nil {
		sum = n.add(sum, n.lookUp(n.in(3), positions, 0))
	} else {
		sum = n.add(sum, n.slice(n.in(3), 0, zero, n.dim(words, 1)))
	}
	if segments := n.optional(1); segments != nil {
		sum = n.add(sum, n.lookUp(n.in(4), segments, 0))
	}
	lengths := n.zeros(tensor.Int32, n.dim(words, 0))
	if mask := n.optional(7); mask != nil {
		lengths = n.squeeze(n.reduce(kernel.Sum, n.cast(n.equal(mask, like(mask, 1)), tensor.Int32), 1), 1)
	}
	return []*ir.Value{n.fusedNorm(kernel.LayerNorm, sum, n.in(5), n.in(6)), lengths, sum}
}
