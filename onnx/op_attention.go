package onnx

import (
	"cmp"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var attentionOperators = operatorTable{title: "Attention", converters: map[string]converter{
	"Attention":       attention,
	"RotaryEmbedding": single(rotaryEmbedding),
}}

var previewOperators = operatorTable{title: "Previews", domain: preview, converters: map[string]converter{
	"FlexAttention": single(flexAttention),
}}

// inputWithHeads returns input i with an axis for its heads, of which an attribute gives the number.
func (n *node) inputWithHeads(i int, attribute string) *ir.Value {
	if x := n.ranked(i, 3, 4); x.Rank() == 3 {
		return n.splitHeads(x, n.count(attribute, 0))
	}
	n.ignore(attribute)
	return n.in(i)
}

// The optional inputs of Attention.
const (
	attentionMask = 3 + iota
	attentionPastKeys
	attentionPastValues
	attentionLengths
)

func attention(n *node) []*ir.Value {
	n.ignore("softmax_precision") // A softmax is always computed in at least float32.
	stage := n.int("qk_matmul_output_mode", rawScores)
	if stage < 0 || stage >= stageCount {
		n.Failf("qk_matmul_output_mode must be from 0 to %d, but is %d", stageCount-1, stage)
	}
	q, newKeys := n.inputWithHeads(0, "q_num_heads"), n.inputWithHeads(1, "kv_num_heads")
	k := n.appendToPast(n.optional(attentionPastKeys), newKeys)
	v := n.appendToPast(n.optional(attentionPastValues), n.inputWithHeads(2, "kv_num_heads"))
	a := dotProduct{q: q, k: k, v: v, scale: n.scale(q), softCap: n.float("softcap", 0)}
	n.applyAttentionMask(&a)

	// The queries follow the past keys. If the cache is kept outside the operator, lengths says how
	// much of it is in use, and the queries are the last tokens of that part.
	keys := n.iota(n.dim(k, 2))
	firstQuery := n.dimLike(keys, n.dim(k, 2).Sub(n.dim(newKeys, 2)))
	if lengths := n.optional(attentionLengths); lengths != nil {
		lengths = n.along(lengths, 0, 4)
		a.v = n.zeroBeyondLength(v, lengths)
		a.visible = n.andMasks(a.visible, n.less(keys, lengths))
		a.mayHideAll = true
		if n.optional(attentionPastKeys) == nil {
			firstQuery = n.sub(lengths, n.dimLike(keys, n.dim(q, 2)))
		}
	}
	if n.flag("is_causal", false) {
		a.visible = n.andMasks(a.visible, n.atMost(keys, n.add(n.positions(q, 2), firstQuery)))
	}

	y, stages := n.attend(a)
	if n.in(0).Rank() == 3 {
		y = n.mergeHeads(y)
	}
	return []*ir.Value{y, k, v, stages[stage]}
}

// applyAttentionMask gives a the mask of an Attention node, if it has one. From opset 24, a mask
// may cover only the first keys, and then hides the rest.
func (n *node) applyAttentionMask(a *dotProduct) {
	mask := n.optional(attentionMask)
	if mask == nil {
		return
	}
	padded := func(mask, hidden *ir.Value) *ir.Value {
		if n.opset < 24 || mask.Rank() == 0 {
			return mask
		}
		missing := n.static.Floored(n.dim(a.k, 2).Sub(n.dim(mask, -1)))
		return n.pad(mask, -1, zero, missing, hidden)
	}
	a.mayHideAll = true
	if mask.DType() == tensor.Bool {
		a.visible = padded(mask, nil)
	} else {
		a.bias = padded(n.cast(mask, a.q.DType()), negativeInfinity(a.q))
	}
}

// flexAttention lets one subgraph change the scores, and another the weights that come of them.
func flexAttention(n *node) *ir.Value {
	q := n.ranked(0, 4, 4)
	k := n.ranked(1, 4, 4)
	v := n.ranked(2, 4, 4)
	precision := n.dtype("softmax_precision", n.widened(q).DType())
	heads := headGroups{builder: n.builder, heads: n.dim(q, 1), groups: n.dim(k, 1)}
	modified := func(attribute string, x *ir.Value) *ir.Value {
		if !n.has(attribute) {
			return x
		}
		x = heads.merge(x)
		results := n.call(newScope(n.scope, n.scope.frame), n.graph(attribute), x)
		if len(results) != 1 || results[0] == nil {
			n.Failf("%s must give one tensor", attribute)
		}
		return heads.split(n.requireShape(results[0], "the result of "+attribute, x.Shape()...))
	}
	scores := n.scaled(heads.product(heads.split(n.widened(q)), n.transposed(n.widened(k))), n.scale(q))
	scores = modified("score_mod", n.cast(scores, precision))
	weights := modified("prob_mod", n.softmax(scores))
	return n.cast(heads.merge(heads.product(weights, n.cast(v, precision))), q.DType())
}

func rotaryEmbedding(n *node) *ir.Value {
	x := n.inputWithHeads(0, "num_heads")
	half := cmp.Or(types.Int(n.int("rotary_embedding_dim", 0)), n.dim(x, 3)).FloorDiv(two)
	table := func(i int) *ir.Value {
		t := n.in(i)
		if positions := n.optional(3); positions != nil {
			t = n.lookUp(t, positions, 0)
		}
		return n.requireShape(t, "the angles of the positions", n.Ranked(t, "the angles of the positions", 3, 3).Shape.With(2, half)...)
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
	size := b.dim(x, 3)
	half := b.Ranked(cos, "the angles of the positions", 3, 3).Shape[2]
	turned := half.Mul(two)
	pairs := types.Shape{two, half}
	axis := 3
	if interleaved {
		pairs, axis = types.Shape{half, two}, 4
	}
	cos, sin = b.unsqueeze(cos, 1), b.unsqueeze(sin, 1)
	parts := ops.Unstacked(b.Builder, b.regroup(b.slice(x, 3, zero, turned), 3, 1, pairs...), axis)
	y := b.stack(axis, b.sub(b.mul(cos, parts[0]), b.mul(sin, parts[1])), b.add(b.mul(sin, parts[0]), b.mul(cos, parts[1])))
	y = b.regroup(y, 3, 2, turned)
	if turned != size {
		y = b.concat(3, y, b.slice(x, 3, turned, size.Sub(turned)))
	}
	return y
}
