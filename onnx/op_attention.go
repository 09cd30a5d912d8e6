package onnx

import (
	"cmp"
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var attentionFamily = family{title: "Attention", converters: map[string]converter{
	"Attention":       attention,
	"RotaryEmbedding": single(rotaryEmbedding),
}}

// splitHeads turns (batch, sequence, heads * size) into (batch, heads, sequence, size).
func (b builder) splitHeads(x *ir.Value, heads int) *ir.Value {
	count := types.Int(heads)
	return b.permute(b.regroup(x, 2, 1, count, b.dim(x, 2).FloorDiv(count)), 0, 2, 1, 3)
}

// mergeHeads undoes splitHeads.
func (b builder) mergeHeads(x *ir.Value) *ir.Value {
	return b.regroup(b.permute(x, 0, 2, 1, 3), 2, 2, b.dim(x, 1).Mul(b.dim(x, 3)))
}

// headed returns input i with an axis for its heads, of which an attribute gives the number.
func (n *node) headed(i int, attribute string) *ir.Value {
	if x := n.ranked(i, 3, 4); x.Rank() == 3 {
		return n.splitHeads(x, n.count(attribute, 0))
	}
	n.ignore(attribute)
	return n.in(i)
}

// remembered returns keys or values after those of the past, if there are any.
func (b builder) remembered(past, x *ir.Value) *ir.Value {
	if past == nil {
		return x
	}
	return b.concat(2, past, x)
}

// barred returns what to add to scores like x: 0 where a position is open, and otherwise a penalty.
func (b builder) barred(x, open *ir.Value, penalty float64) *ir.Value {
	return b.where(open, like(x, 0), like(x, penalty))
}

// causal bars each of the queries from the keys after its own, given how many are in the past.
func (b builder) causal(q, k *ir.Value, past types.Dim) *ir.Value {
	query := ops.Positions(b.Builder, 2, 0, b.dim(q, 2))
	return b.barred(q, b.atMost(b.iota(b.dim(k, 2)), b.add(query, b.sized(query, past))), math.Inf(-1))
}

// attentionScale returns what the scores are multiplied by.
func (n *node) attentionScale(q *ir.Value) float64 {
	if scale := n.float("scale", 0); scale != 0 {
		return scale
	}
	return 1 / math.Sqrt(float64(n.fixedDim(n.dim(q, 3), "the size of a head")))
}

// grouped gives the heads of x an axis for those that share keys and values, and one within each
// such group. A tensor that has one head broadcasts along both.
func (b builder) grouped(x *ir.Value, groups types.Dim) *ir.Value {
	if heads := b.dim(x, 1); !heads.Is(1) {
		return b.regroup(x, 1, 1, groups, heads.FloorDiv(groups))
	}
	return b.unsqueeze(x, 1)
}

// attend applies the attention kernel to (batch, heads, sequence, size). The mask may be nil.
func (b builder) attend(q, k, v, mask *ir.Value, scale float64) *ir.Value {
	args, heads, groups := []*ir.Value{q, k, b.cast(v, q.DType())}, b.dim(q, 1), b.dim(k, 1)
	if mask != nil {
		args = append(args, b.reshape(mask, append(ones(4-b.Ranked(mask, "the mask", 0, 4).Rank()), mask.Shape()...)...))
	}
	a := kernel.Attention{Scale: scale, Masked: mask != nil}
	if heads == groups {
		return ops.KernelAttention.Call(b.Builder, a, args...)
	}
	for i, x := range args {
		if i == 3 && !b.dim(x, 1).Is(1) {
			x = b.stretch(x, x.Shape().With(1, heads)...)
		}
		args[i] = b.grouped(x, groups)
	}
	return b.regroup(ops.KernelAttention.Call(b.Builder, a, args...), 1, 2, heads)
}

func attention(n *node) []*ir.Value {
	n.ignore("softmax_precision") // A softmax is always computed in at least float32.
	q, fresh := n.headed(0, "q_num_heads"), n.headed(1, "kv_num_heads")
	k, v := n.remembered(n.optional(4), fresh), n.remembered(n.optional(5), n.headed(2, "kv_num_heads"))
	mask := attentionMask(n, q, k)
	if n.flag("is_causal", false) {
		mask = n.biased(mask, n.causal(q, k, n.dim(k, 2).Sub(n.dim(fresh, 2))))
	}
	scale, limit, stage := n.attentionScale(q), n.float("softcap", 0), n.int("qk_matmul_output_mode", 0)
	outputs := []*ir.Value{nil, k, v}
	if limit <= 0 && !n.wants(3) {
		outputs[0] = n.attend(q, k, v, mask, scale)
	} else {
		heads, groups := n.dim(q, 1), n.dim(k, 1)
		product := func(x, y *ir.Value) *ir.Value {
			return n.regroup(n.matmul(n.grouped(x, groups), n.grouped(y, groups)), 1, 2, heads)
		}
		var stages [4]*ir.Value
		stages[0] = n.scaled(product(q, n.transposed(k)), scale)
		stages[1] = n.biased(stages[0], mask)
		if stages[2] = stages[1]; limit > 0 {
			stages[2] = n.scaled(n.op(ops.Tanh, n.scaled(stages[1], 1/limit)), limit)
		}
		stages[3] = ops.Normalised(n.Builder, stages[2], kernel.Norm{Kind: kernel.Softmax}, -1)
		if stage < 0 || stage >= len(stages) {
			n.Failf("qk_matmul_output_mode must be from 0 to 3, but is %d", stage)
		}
		outputs = append(outputs, stages[stage])
		outputs[0] = product(stages[3], n.cast(v, q.DType()))
	}
	if n.in(0).Rank() == 3 {
		outputs[0] = n.mergeHeads(outputs[0])
	}
	return outputs
}

// attentionMask returns what the inputs of an Attention add to its scores, or nil.
func attentionMask(n *node, q, k *ir.Value) *ir.Value {
	mask := n.optional(3)
	if mask != nil {
		if mask.DType() == tensor.Bool {
			mask = n.barred(q, mask, math.Inf(-1))
		}
		if mask = n.cast(mask, q.DType()); n.opset >= 24 {
			mask = n.pad(mask, -1, zero, n.static.Floored(n.dim(k, 2).Sub(n.dim(mask, -1))), negativeInfinity(q))
		}
	}
	if lengths := n.optional(6); lengths != nil {
		mask = n.biased(mask, n.barred(q, n.less(n.iota(n.dim(k, 2)), n.along(lengths, 0, 4)), math.Inf(-1)))
	}
	return mask
}

func rotaryEmbedding(n *node) *ir.Value {
	x := n.headed(0, "num_heads")
	half := cmp.Or(types.Int(n.int("rotary_embedding_dim", 0)), n.dim(x, 3)).FloorDiv(two)
	table := func(i int) *ir.Value {
		t := n.in(i)
		if positions := n.optional(3); positions != nil {
			t = n.lookUp(t, positions, 0)
		}
		return n.exactly(t, "the angles of the positions", n.Ranked(t, "the angles of the positions", 3, 3).Shape.With(2, half)...)
	}
	y := n.rotated(x, table(1), table(2), n.flag("interleaved", false))
	if n.in(0).Rank() == 3 {
		return n.mergeHeads(y)
	}
	return y
}

// rotated turns the first pairs of each head of x by angles of (batch, sequence, pairs). A pair is
// two neighbours if interleaved, and otherwise has an element from each half.
func (b builder) rotated(x, cos, sin *ir.Value, interleaved bool) *ir.Value {
	size, half := b.dim(x, 3), b.Ranked(cos, "the angles of the positions", 3, 3).Shape[2]
	turned, pairs, axis := half.Mul(two), types.Shape{two, half}, 3
	if interleaved {
		pairs, axis = types.Shape{half, two}, 4
	}
	cos, sin = b.unsqueeze(cos, 1), b.unsqueeze(sin, 1)
	parts := ops.Unstacked(b.Builder, b.regroup(b.slice(x, 3, zero, turned), 3, 1, pairs...), axis)
	y := b.stack(axis, b.sub(b.mul(cos, parts[0]), b.mul(sin, parts[1])), b.add(b.mul(sin, parts[0]), b.mul(cos, parts[1])))
	if y = b.regroup(y, 3, 2, turned); turned != size {
		y = b.concat(3, y, b.slice(x, 3, turned, size.Sub(turned)))
	}
	return y
}
