package onnx

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// This file builds scaled dot-product attention, which several operators share. It spells out the
// two products and the softmax between them, and the pass "attention" makes one kernel of those.

// A dotProduct describes softmax(mask(cap(scale * q * transpose(k)) + bias)) * v.
type dotProduct struct {
	// The operands are (batch, heads, sequence, size). The keys and values may have fewer heads
	// than the queries. Each of their heads then serves a group of consecutive query heads.
	q, k, v *ir.Value
	scale   float64
	// softCap, if it is positive, replaces each score x by softCap * tanh(x / softCap).
	softCap float64
	// bias is added to the scores, and visible says which keys each query may see. Each
	// broadcasts to (batch, heads, queries, keys), or is nil. The score of a hidden key is
	// replaced by minus infinity, so it has no effect even if it is NaN.
	bias, visible *ir.Value
	// mayHideAll says that bias and visible might leave a query with no key. Such a query gives zeros.
	mayHideAll bool
}

// The stages of a dotProduct, numbered as the attribute qk_matmul_output_mode numbers them.
const (
	rawScores = iota
	cappedScores
	maskedScores
	attentionWeights
	stageCount
)

// attend returns the result of a, and its stages, which are (batch, heads, queries, keys).
// A stage costs nothing unless it is read.
func (b builder) attend(a dotProduct) (y *ir.Value, stages [stageCount]*ir.Value) {
	dtype := b.SameDType(a.q, a.k)
	if a.softCap > 0 {
		// The kernel has no soft cap, so the scores are stored, and they could overflow 16 bits.
		a.q, a.k = b.widened(a.q), b.widened(a.k)
	}
	heads := headGroups{builder: b, heads: b.dim(a.q, 1), groups: b.dim(a.k, 1)}
	scores := b.scaled(heads.product(heads.split(a.q), b.transposed(a.k)), a.scale)
	stages[rawScores] = scores
	if a.softCap > 0 {
		scores = b.scaled(b.op(ops.Tanh, b.scaled(scores, 1/a.softCap)), a.softCap)
	}
	stages[cappedScores] = scores

	bias, visible := heads.mask(a.bias, scores), heads.mask(a.visible, scores)
	if bias != nil {
		scores = b.add(scores, b.cast(bias, scores.DType()))
	}
	if visible != nil {
		scores = b.where(visible, scores, negativeInfinity(scores))
	}
	stages[maskedScores] = scores

	weights := b.softmax(scores)
	y = heads.product(weights, b.cast(a.v, weights.DType()))
	if a.mayHideAll {
		seesAny := b.seesAnyKey(bias, visible)
		weights = b.where(seesAny, weights, like(weights, 0))
		y = b.where(seesAny, y, like(y, 0))
	}
	stages[attentionWeights] = weights
	for i, stage := range stages {
		stages[i] = b.cast(heads.merge(stage), dtype)
	}
	return b.cast(heads.merge(y), dtype), stages
}

func (b builder) softmax(scores *ir.Value) *ir.Value {
	return ops.Normalised(b.Builder, scores, kernel.Norm{Kind: kernel.Softmax}, -1)
}

// seesAnyKey says for each query whether the masks leave it a key. One of them may be nil. It does
// not look at the scores, so a NaN that comes from the data stays in the result.
func (b builder) seesAnyKey(bias, visible *ir.Value) *ir.Value {
	if bias != nil {
		visible = b.andMasks(visible, b.op(ops.NotEqual, bias, negativeInfinity(bias)))
	}
	return b.reduce(kernel.Maximum, visible, visible.Rank()-1)
}

// andMasks returns the conjunction of two masks, either of which may be nil.
func (b builder) andMasks(x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	return b.and(x, y)
}

// headGroups lays out query heads as (groups, heads of a group), so that the keys and values of a
// group broadcast to its heads without a copy. It changes nothing if each head is its own group.
type headGroups struct {
	builder
	heads, groups types.Dim
}

// split lays out the heads of x, which has all of them or one for all.
func (g headGroups) split(x *ir.Value) *ir.Value {
	switch {
	case g.heads == g.groups:
		return x
	case g.dim(x, 1).Is(1):
		return g.unsqueeze(x, 1)
	}
	x = g.stretch(x, x.Shape().With(1, g.heads)...)
	return g.regroup(x, 1, 1, g.groups, g.heads.FloorDiv(g.groups))
}

// merge undoes split.
func (g headGroups) merge(x *ir.Value) *ir.Value {
	if g.heads == g.groups {
		return x
	}
	return g.regroup(x, 1, 2, g.heads)
}

// product multiplies x, whose heads are split, by y, which has a head for each group.
func (g headGroups) product(x, y *ir.Value) *ir.Value {
	if g.heads != g.groups {
		y = g.unsqueeze(y, 2)
	}
	return g.matmul(x, y)
}

// mask lays out a mask like the scores, to whose shape it must broadcast. It may be nil.
func (g headGroups) mask(mask, scores *ir.Value) *ir.Value {
	if mask == nil {
		return nil
	}
	mask = g.split(g.withAllAxes(mask))
	g.stretch(mask, scores.Shape()...) // This only checks that the mask broadcasts.
	return mask
}

// withAllAxes gives a mask the four axes (batch, heads, queries, keys).
func (b builder) withAllAxes(mask *ir.Value) *ir.Value {
	missing := 4 - b.Ranked(mask, "the mask", 0, 4).Rank()
	return b.unsqueeze(mask, interval(0, missing)...)
}

// splitHeads turns (batch, sequence, heads * size) into (batch, heads, sequence, size).
func (b builder) splitHeads(x *ir.Value, heads int) *ir.Value {
	count := types.Int(heads)
	return b.permute(b.regroup(x, 2, 1, count, b.dim(x, 2).FloorDiv(count)), 0, 2, 1, 3)
}

// mergeHeads undoes splitHeads.
func (b builder) mergeHeads(x *ir.Value) *ir.Value {
	return b.regroup(b.permute(x, 0, 2, 1, 3), 2, 2, b.dim(x, 1).Mul(b.dim(x, 3)))
}

// appendToPast returns keys or values after those of the past, if there are any.
func (b builder) appendToPast(past, x *ir.Value) *ir.Value {
	if past == nil {
		return x
	}
	return b.concat(2, past, x)
}

// writeCache returns a cache with new tokens in it, from a row that start gives for each sequence.
func (b builder) writeCache(cache, fresh, start *ir.Value) *ir.Value {
	rows := b.add(b.along(start, 0, 4), b.positions(fresh, 2))
	return b.scatter(kernel.Replace, cache, rows, fresh, 2)
}

// zeroBeyondLength returns a cache of keys or values, with zeros in the rows beyond
// each sequence's length. Those rows are undefined, and a NaN in one would
// survive a weight of 0.
func (b builder) zeroBeyondLength(cache, lengths *ir.Value) *ir.Value {
	inUse := b.less(b.positions(cache, 2), b.along(lengths, 0, 4))
	return b.where(inUse, cache, like(cache, 0))
}

// defaultScale returns one over the square root of the size of a head of q.
func (n *node) defaultScale(q *ir.Value) float64 {
	return 1 / math.Sqrt(float64(n.fixedDim(n.dim(q, -1), "the size of a head")))
}

// scale returns the attribute "scale", or the default scale for q if there is none.
func (n *node) scale(q *ir.Value) float64 {
	if n.has("scale") {
		return n.float("scale", 0)
	}
	return n.defaultScale(q)
}

// nonzeroScale is like scale, for the operators in which a scale of 0 asks for the default.
func (n *node) nonzeroScale(q *ir.Value) float64 {
	if scale := n.float("scale", 0); scale != 0 {
		return scale
	}
	return n.defaultScale(q)
}
