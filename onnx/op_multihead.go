package onnx

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// This file converts Attention and MultiHeadAttention of the domain com.microsoft.

// A keyValueCache says how a node adds new keys and values to those of the past.
type keyValueCache struct {
	builder
	// used is the number of past tokens in a buffer of fixed capacity, which the new ones are
	// written into. It is nil if the past holds only tokens, and so grows.
	used *types.Dim
}

// keyValueCache returns the cache of a node whose input i, if it is given, is past_sequence_length.
func (n *node) keyValueCache(i int) keyValueCache {
	cache := keyValueCache{builder: n.builder}
	if length := n.optional(i); length != nil {
		used := n.extent(length, "past_sequence_length")
		cache.used = &used
	}
	return cache
}

// extend returns the cache that the node gives out, and the part of it that holds tokens.
func (c keyValueCache) extend(past, fresh *ir.Value) (present, tokens *ir.Value) {
	if c.used == nil || past == nil {
		present = c.appendToPast(past, fresh)
		return present, present
	}
	total := c.used.Add(c.dim(fresh, 2))
	c.AtMost(total, c.dim(past, 2), "the cache has no room for the new tokens")
	present = c.writeCache(past, fresh, ops.Extent(c.Builder, tensor.Int64, *c.used))
	return present, c.slice(present, 2, zero, total)
}

// projectedAttention is com.microsoft.Attention, which projects its own queries, keys and values.
func projectedAttention(n *node) []*ir.Value {
	const bias, keyMask, past, scoreBias, pastLength = 2, 3, 4, 5, 6
	n.refuseFlags("do_rotary")
	n.ignore("rotary_embedding_dim")
	n.refuseInputsFrom(pastLength + 1)
	cache := keyValueCache{builder: n.builder}
	if n.flag("past_present_share_buffer", false) && n.optional(past) != nil {
		if n.optional(pastLength) == nil {
			n.unsupported("a shared buffer is not supported without past_sequence_length")
		}
		cache = n.keyValueCache(pastLength)
	}

	projected := n.biased(n.matmul(n.ranked(0, 3, 3), n.ranked(1, 2, 2)), n.optional(bias))
	var qkv []*ir.Value
	if len(n.ints("qkv_hidden_sizes")) > 0 {
		qkv = n.splitBySizes(projected, 2, types.Ints(n.each("qkv_hidden_sizes", 3, 0)...))
	} else {
		qkv = n.splitEvenly(projected, 2, 3)
	}
	for i, x := range qkv {
		qkv[i] = n.splitHeads(x, n.count("num_heads", 0))
	}
	var pastKeys, pastValues *ir.Value
	if n.optional(past) != nil {
		pastKeys = n.pick(n.ranked(past, 5, 5), 0, zero)
		pastValues = n.pick(n.in(past), 0, one)
	}
	presentKeys, k := cache.extend(pastKeys, qkv[1])
	presentValues, v := cache.extend(pastValues, qkv[2])

	a := dotProduct{q: qkv[0], k: k, v: v, bias: n.optional(scoreBias)}
	y, _ := n.maskedAttention(a, n.optional(keyMask), n.dim(qkv[1], 2))
	if !n.wants(1) {
		return []*ir.Value{y}
	}
	return []*ir.Value{y, n.stack(0, presentKeys, presentValues)}
}

func multiHeadAttention(n *node) []*ir.Value {
	const keyMask, scoreBias, pastKeys, pastValues, pastLength, beams = 4, 5, 6, 7, 8, 9
	n.refuseInputsFrom(beams + 1)
	qkv := n.multiHeadOperands()
	cache := n.keyValueCache(pastLength)
	presentKeys, k := cache.extend(n.optional(pastKeys), qkv[1])
	presentValues, v := cache.extend(n.optional(pastValues), qkv[2])
	if n.optional(beams) != nil {
		sources := n.beamSources(n.ranked(beams, 3, 3), n.dim(k, 2), n.dim(qkv[1], 2))
		k = n.gather(k, sources, 0, kernel.Strict)
		v = n.gather(v, sources, 0, kernel.Strict)
	}
	a := dotProduct{q: qkv[0], k: k, v: v, bias: n.optional(scoreBias)}
	y, scores := n.maskedAttention(a, n.optional(keyMask), n.dim(qkv[1], 2))
	return []*ir.Value{y, presentKeys, presentValues, scores}
}

// beamSources says which sequence of the batch holds each key of each sequence, as (batch, 1, keys, 1).
// The batch has several beams for each prompt, and a beam search leaves each past token where it
// was computed: indirection, (prompts, beams, capacity), names that beam. New keys are a beam's own.
func (b builder) beamSources(indirection *ir.Value, keys, newKeys types.Dim) *ir.Value {
	sources := b.cast(b.slice(indirection, 2, zero, keys), tensor.Int64)
	isPast := b.less(b.iota(keys), b.dimLike(sources, keys.Sub(newKeys)))
	sources = b.where(isPast, sources, b.positions(sources, 1))
	firstBeam := b.mul(b.positions(sources, 0), b.dimLike(sources, b.dim(sources, 1)))
	return b.unsqueeze(b.matrix(b.add(firstBeam, sources), 2), 1, 3)
}

// multiHeadOperands returns the queries, keys and values of MultiHeadAttention by heads, each with
// its part of the bias.
func (n *node) multiHeadOperands() []*ir.Value {
	const bias = 3
	// A packed input is (batch, sequence, heads, operands, size).
	unpack := func(i, operands int) (parts []*ir.Value) {
		packed := n.ranked(i, 5, 5)
		n.Equal(n.dim(packed, 3), types.Int(operands), "the packed input holds the wrong number of operands")
		for j := range operands {
			parts = append(parts, n.regroup(n.pick(packed, 3, types.Int(j)), 2, 2, n.dim(packed, 2).Mul(n.dim(packed, 4))))
		}
		return parts
	}
	var qkv []*ir.Value
	switch {
	case n.optional(1) == nil:
		qkv = unpack(0, 3)
	case n.optional(2) == nil:
		qkv = append([]*ir.Value{n.ranked(0, 3, 3)}, unpack(1, 2)...)
	default:
		qkv = []*ir.Value{n.ranked(0, 3, 3), n.ranked(1, 3, 4), n.ranked(2, 3, 4)}
	}
	var offset types.Dim
	for i, x := range qkv {
		if x.Rank() == 4 {
			continue // It was projected, and biased, in an earlier run.
		}
		if n.optional(bias) != nil {
			x = n.add(x, n.slice(n.in(bias), 0, offset, n.dim(x, 2)))
		}
		qkv[i] = n.splitHeads(x, n.count("num_heads", 0))
		offset = offset.Add(n.dim(x, 2))
	}
	return qkv
}

// maskedAttention completes a by the node's attributes and a mask of keys, which may be nil, given
// how many of the keys are new. It returns the result with its heads merged, and the masked scores.
func (n *node) maskedAttention(a dotProduct, keyMask *ir.Value, newKeys types.Dim) (y, scores *ir.Value) {
	// These operators define their mask of keys as a penalty that is added, not as a selection.
	penalty := like(a.q, n.float("mask_filter_value", -10000))
	a.scale = n.nonzeroScale(a.q)
	a.mayHideAll = a.bias != nil
	if keyMask != nil {
		open := n.openKeys(keyMask, n.dim(a.q, 0), n.dim(a.k, 2))
		a.bias = n.biased(a.bias, n.where(open, like(a.q, 0), penalty))
		a.mayHideAll = a.mayHideAll || is(penalty.Constant(), math.Inf(-1))
	}
	if n.flag("unidirectional", false) {
		a.visible = n.unidirectional(n.dim(a.q, 2), n.dim(a.k, 2), newKeys)
	}
	y, stages := n.attend(a)
	return n.mergeHeads(y), stages[maskedScores]
}

// unidirectional says which keys each query sees: the past ones, and the new ones up to its own
// position. The last query sees them all, even if there are more new keys than queries.
func (b builder) unidirectional(queries, keys, newKeys types.Dim) *ir.Value {
	query := ops.Positions(b.Builder, 2, 0, queries)
	lastKey := b.add(query, b.dimLike(query, keys.Sub(newKeys)))
	if queries != newKeys {
		isLast := b.equal(query, b.dimLike(query, queries.Sub(one)))
		lastKey = b.where(isLast, b.dimLike(query, keys), lastKey)
	}
	return b.atMost(b.iota(keys), lastKey)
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
	mask = n.cast(mask, tensor.Int64)
	at := n.iota(keys)
	missing := batch.Mul(two).Sub(n.dim(mask, 0))
	n.Equal(missing.Mul(missing.Sub(batch)), zero, "the mask must have one or two entries for each sequence")
	bounds := n.splitEvenly(n.pad(mask, 0, zero, missing, nil), 0, 2)
	return n.and(n.less(at, n.along(bounds[0], 0, 4)), n.atMost(n.along(bounds[1], 0, 4), at))
}
