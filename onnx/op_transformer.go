package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var transformerFamily = family{title: "Fused layers", domain: microsoft, converters: map[string]converter{
	"Gelu":      single(func(n *node) *ir.Value { return n.gelu(n.in(0)) }),
	"BiasGelu":  single(func(n *node) *ir.Value { return n.gelu(n.add(n.in(0), n.in(1))) }),
	"FastGelu":  single(func(n *node) *ir.Value { return n.fastGelu(n.biased(n.in(0), n.optional(1))) }),
	"QuickGelu": single(func(n *node) *ir.Value { return n.swish(n.in(0), n.float("alpha", 1.702)) }),
	"FusedMatMul": single(func(n *node) *ir.Value {
		n.unset("transBatchA", "transBatchB")
		return n.scaled(n.matmul(n.factor(0, ir.MaxRank, "transA"), n.factor(1, ir.MaxRank, "transB")), n.float("alpha", 1))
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

// unset refuses a node that turns on any of these attributes.
func (n *node) unset(names ...string) {
	for _, name := range names {
		if n.flag(name, false) {
			n.unsupported("unsupported attribute %q", name)
		}
	}
}

// inputsEnd refuses a node that has input i, or any after it.
func (n *node) inputsEnd(i int) {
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

// projectedAttention is com.microsoft.Attention, which projects its own queries, keys and values.
func projectedAttention(n *node) []*ir.Value {
	n.unset("do_rotary", "past_present_share_buffer")
	n.ignore("rotary_embedding_dim")
	n.inputsEnd(6)
	projected := n.biased(n.matmul(n.ranked(0, 3, 3), n.ranked(1, 2, 2)), n.optional(2))
	var qkv []*ir.Value
	if len(n.ints("qkv_hidden_sizes")) > 0 {
		qkv = n.cut(projected, 2, types.Ints(n.each("qkv_hidden_sizes", 3, 0)...))
	} else {
		qkv = n.share(projected, 2, 3)
	}
	for i, x := range qkv {
		qkv[i] = n.splitHeads(x, n.count("num_heads", 0))
		if past := n.optional(4); past != nil && i > 0 {
			qkv[i] = n.remembered(n.pick(past, 0, types.Int(i-1)), qkv[i])
		}
	}
	past := n.dim(qkv[1], 2).Sub(n.dim(qkv[0], 2))
	outputs := []*ir.Value{n.fusedAttention(qkv[0], qkv[1], qkv[2], n.optional(3), n.optional(5), past)}
	if n.wants(1) {
		outputs = append(outputs, n.stack(0, qkv[1:]...))
	}
	return outputs
}

func multiHeadAttention(n *node) []*ir.Value {
	n.inputsEnd(8)
	if n.arg(1) == nil || n.arg(2) == nil {
		n.unsupported("packed queries, keys and values are not supported")
	}
	qkv := []*ir.Value{n.ranked(0, 3, 3), n.ranked(1, 3, 4), n.ranked(2, 3, 4)}
	var offset types.Dim
	for i, x := range qkv {
		if x.Rank() == 4 {
			continue // It was projected, and biased, in an earlier run.
		}
		if bias := n.optional(3); bias != nil {
			x = n.add(x, n.slice(bias, 0, offset, n.dim(x, 2)))
		}
		qkv[i], offset = n.splitHeads(x, n.count("num_heads", 0)), offset.Add(n.dim(x, 2))
	}
	k, v := n.remembered(n.optional(6), qkv[1]), n.remembered(n.optional(7), qkv[2])
	return []*ir.Value{n.fusedAttention(qkv[0], k, v, n.optional(4), n.optional(5), n.dim(k, 2).Sub(n.dim(qkv[1], 2))), k, v}
}

// fusedAttention attends under ONNX Runtime's masks, either of which may be nil.
func (n *node) fusedAttention(q, k, v, keys, bias *ir.Value, past types.Dim) *ir.Value {
	if penalty := n.float("mask_filter_value", -10000); keys != nil {
		bias = n.biased(bias, n.barred(q, n.openKeys(keys, n.dim(q, 0), n.dim(k, 2)), penalty))
	}
	if n.flag("unidirectional", false) {
		bias = n.biased(bias, n.causal(q, k, past))
	}
	return n.mergeHeads(n.attend(q, k, v, bias, n.attentionScale(q)))
}

// openKeys says which keys a mask leaves open. It has a flag for each, or for each and each
// query, or it lists where each sequence ends, and then perhaps where each begins.
func (n *node) openKeys(mask *ir.Value, batch, keys types.Dim) *ir.Value {
	switch n.Ranked(mask, "the mask", 1, 3).Rank() {
	case 2:
		return n.unsqueeze(n.less(like(mask, 0), mask), 1, 2)
	case 3:
		return n.unsqueeze(n.less(like(mask, 0), mask), 1)
	}
	mask, at := n.cast(mask, tensor.Int64), n.iota(keys)
	missing := batch.Mul(two).Sub(n.dim(mask, 0))
	n.Equal(missing.Mul(missing.Sub(batch)), zero, "the mask must have one or two entries for each sequence")
	bounds := n.share(n.pad(mask, 0, zero, missing, nil), 0, 2)
	return n.and(n.less(at, n.along(bounds[0], 0, 4)), n.atMost(n.along(bounds[1], 0, 4), at))
}
