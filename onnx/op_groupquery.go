package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// This file converts com.microsoft.GroupQueryAttention. Each sequence of its batch has a length of
// its own, so the new keys and values are written into the cache at a different place for each.

// The inputs of GroupQueryAttention, after the queries, keys and values.
const (
	gqaPastKeys = 3 + iota
	gqaPastValues
	gqaLastPositions // Of each sequence, with the new tokens.
	gqaTotalLength   // Of the longest sequence.
	gqaCosines
	gqaSines
	gqaPositions
	gqaBias
	gqaSinks
	gqaKeyScale
	gqaValueScale
	gqaQueryNorm
	gqaKeyNorm
	gqaInputCount
)

// A groupQuery is a GroupQueryAttention node, with the positions of its tokens.
type groupQuery struct {
	*node
	total   types.Dim // The length of the longest sequence.
	lengths *ir.Value // Of each sequence, with the new tokens: (batch, 1).
	places  *ir.Value // Of each query in its sequence: (batch, queries).
	window  int       // How many keys a query sees at most, or -1.

	// keys holds the position in its sequence of each key that is attended to. It is a vector,
	// or (batch, 1, 1, keys) if the cache slides.
	keys *ir.Value
}

func groupQueryAttention(n *node) []*ir.Value {
	n.refuseInputsFrom(gqaInputCount)
	q, k, v := n.groupedOperands()
	steps, newKeys := n.dim(q, 2), n.dim(k, 2)
	// A layer that reads another layer's cache brings no keys of its own.
	n.Equal(newKeys.Mul(newKeys.Sub(steps)), zero, "there must be a key for each query, or none")

	g := groupQuery{node: n, total: n.extent(n.in(gqaTotalLength), "total_sequence_length")}
	g.lengths = n.shifted(n.reshape(n.cast(n.in(gqaLastPositions), tensor.Int64), n.dim(q, 0), one), 1)
	g.places = n.add(g.before(steps), n.iota(steps))
	q = g.withPositions(g.normalised(q, gqaQueryNorm))
	k = g.withPositions(g.normalised(k, gqaKeyNorm))

	g.window = n.int("local_window_size", -1)
	g.keys = n.iota(g.total)
	remember := g.remember
	if n.flag("sliding_window_cache", false) {
		if g.window <= 0 || n.optional(gqaBias) != nil || n.wants(3) {
			n.unsupported("a sliding cache needs local_window_size, and allows neither attention_bias nor output_qk")
		}
		capacity := n.dim(n.ranked(gqaPastKeys, 4, 4), 2)
		g.keys = n.add(n.along(g.evicted(g.before(newKeys), capacity), 0, 4), n.iota(capacity.Add(newKeys)))
		remember = g.slide
	}
	presentKeys, k := remember(k, gqaPastKeys, g.cacheFormat("k_quant_type", gqaKeyScale, k))
	presentValues, v := remember(v, gqaPastValues, g.cacheFormat("v_quant_type", gqaValueScale, v))

	a := dotProduct{q: q, k: k, v: v, scale: n.nonzeroScale(q), softCap: n.float("softcap", 0)}
	g.applyMasks(&a)
	g.addSink(&a)
	y, stages := n.attend(a)
	outputs := []*ir.Value{n.mergeHeads(y), presentKeys, presentValues}
	switch mode := n.int("qk_output", 0); mode {
	case 0:
	case 1:
		scores := n.slice(stages[maskedScores], 3, zero, g.total)
		outputs = append(outputs, n.where(g.visible(), scores, like(scores, 0)))
	case 2:
		outputs = append(outputs, n.slice(stages[attentionWeights], 3, zero, g.total))
	default:
		n.Failf("qk_output must be from 0 to 2, but is %d", mode)
	}
	return outputs
}

// groupedOperands returns the queries, keys and values by heads. One input may hold them all.
func (n *node) groupedOperands() (q, k, v *ir.Value) {
	heads, shared := n.count("num_heads", 0), n.count("kv_num_heads", 0)
	if n.optional(1) != nil {
		return n.splitHeads(n.ranked(0, 3, 3), heads), n.splitHeads(n.ranked(1, 3, 3), shared), n.splitHeads(n.ranked(2, 3, 3), shared)
	}
	parts := n.splitBySizes(n.splitHeads(n.ranked(0, 3, 3), heads+2*shared), 1, types.Ints(heads, shared, shared))
	return parts[0], parts[1], parts[2]
}

// before returns how many tokens of each sequence come before the given number of new ones. A
// prompt may be padded at its end, and so have more new tokens than its length.
func (g groupQuery) before(fresh types.Dim) *ir.Value {
	return g.relu(g.sub(g.lengths, g.dimLike(g.lengths, fresh)))
}

// normalised applies an RMS norm to each head of x, if the node has its weights as input i.
func (g groupQuery) normalised(x *ir.Value, i int) *ir.Value {
	norm := kernel.Norm{Kind: kernel.RMSNorm, Epsilon: g.float("qk_norm_epsilon", 1e-6)}
	if g.optional(i) == nil {
		return x
	}
	return g.mul(ops.Normalised(g.Builder, x, norm, -1), g.ranked(i, 1, 1))
}

// withPositions applies the rotary embedding to queries or new keys, if the node asks for it.
func (g groupQuery) withPositions(x *ir.Value) *ir.Value {
	interleaved := g.flag("rotary_interleaved", false)
	if !g.flag("do_rotary", false) {
		return x
	}
	positions := g.places
	if g.optional(gqaPositions) != nil {
		// A first prompt counts up from the first position that is given, and ignores the others.
		given := g.ranked(gqaPositions, 2, 2)
		steps := g.dim(g.places, 1)
		counted := g.add(g.slice(g.flat(given), 0, zero, one), g.iota(steps))
		isFirstPrompt := g.equal(g.dimLike(given, steps), g.dimLike(given, g.total))
		positions = g.where(isFirstPrompt, counted, given)
	}
	positions = g.slice(positions, 1, zero, g.dim(x, 2))
	cos := g.lookUp(g.ranked(gqaCosines, 2, 2), positions, 0)
	sin := g.lookUp(g.ranked(gqaSines, 2, 2), positions, 0)
	return g.rotated(x, cos, sin, interleaved)
}

// remember writes new keys or values after those that each sequence has in input i. It returns the
// new cache, which is as long as the old one or as the total length, whichever is greater, and
// the floats that the cache holds up to the total length.
func (g groupQuery) remember(fresh *ir.Value, i int, format cacheFormat) (present, tokens *ir.Value) {
	count := g.dim(fresh, 2)
	stored := format.encode(fresh)
	kept := g.before(count)
	if g.optional(i) == nil {
		present = g.zeros(stored.DType(), stored.Shape().With(2, g.total)...)
	} else {
		past := g.zeroBeyondLength(g.ranked(i, 4, 4), kept)
		present = g.pad(past, 2, zero, types.Max(g.total.Sub(g.dim(past, 2)), zero), nil)
	}
	present = g.writeCache(present, stored, kept)
	return present, format.decode(g.slice(present, 2, zero, g.total), fresh.DType())
}

// evicted returns how many tokens a sliding cache has dropped from sequences of the given lengths.
// Whenever it is full, it drops all that the next query cannot see.
func (g groupQuery) evicted(lengths *ir.Value, capacity types.Dim) *ir.Value {
	g.AtMost(types.Int(g.window), capacity, "a sliding cache must hold local_window_size tokens")
	block := g.dimLike(lengths, capacity.Sub(types.Int(g.window-1)))
	excess := g.relu(g.sub(lengths, g.dimLike(lengths, capacity)))
	return g.mul(g.div(g.shifted(g.add(excess, block), -1), block), block)
}

// slide is like remember, for a cache that keeps its capacity by dropping its oldest tokens. The
// floats that it returns are those of the old cache and of the new tokens.
func (g groupQuery) slide(fresh *ir.Value, i int, format cacheFormat) (present, tokens *ir.Value) {
	past := g.ranked(i, 4, 4)
	count, capacity := g.dim(fresh, 2), g.dim(past, 2)
	oldStart := g.evicted(g.before(count), capacity)
	newStart := g.evicted(g.lengths, capacity)
	kept := g.sub(g.before(count), oldStart)
	all := g.pad(g.zeroBeyondLength(past, kept), 2, zero, count, nil)
	all = g.writeCache(all, format.encode(fresh), kept)
	rows := g.unsqueeze(g.add(g.sub(newStart, oldStart), g.iota(capacity)), 1, 3)
	present = g.zeroBeyondLength(g.gather(all, rows, 2, kernel.Clamp), g.sub(g.lengths, newStart))
	return present, format.decode(all, fresh.DType())
}

// visible says which keys each query may see, as (batch, 1, queries, keys).
func (g groupQuery) visible() *ir.Value {
	places := g.unsqueeze(g.places, 1, 3)
	visible := g.less(g.keys, g.along(g.lengths, 0, 4))
	if g.flag("causal", true) {
		visible = g.and(visible, g.atMost(g.keys, places))
	}
	if g.window >= 0 {
		visible = g.and(visible, g.less(g.shifted(places, -float64(g.window)), g.keys))
	}
	return visible
}

func (g groupQuery) applyMasks(a *dotProduct) {
	a.visible = g.visible()
	a.mayHideAll = g.window >= 0 // The window of a query that is padding may hold only padding.
	if g.optional(gqaBias) != nil {
		a.bias = g.slice(g.ranked(gqaBias, 4, 4), 3, zero, g.total)
		a.mayHideAll = true
	}
}

// addSink gives each head of a its sink, if the node has any. A sink is a score that takes its
// share of the softmax and adds nothing to the result, so it is a last key and value of zeros,
// whose bias is that score. A smooth softmax has sinks of 0.
func (g groupQuery) addSink(a *dotProduct) {
	smooth := g.int("smooth_softmax", 0) == 1
	sinks := g.optional(gqaSinks)
	if !smooth && sinks == nil {
		return
	}
	a.k = g.pad(a.k, 2, zero, one, nil)
	a.v = g.pad(a.v, 2, zero, one, nil)
	a.visible = g.pad(a.visible, 3, zero, one, like(a.visible, 1))
	a.mayHideAll = false
	bias := like(a.q, 0)
	if a.bias != nil {
		a.bias = g.pad(a.bias, 3, zero, one, nil)
		bias = a.bias
	}
	if sinks != nil {
		keys := g.iota(g.dim(a.k, 2))
		sinks = g.along(g.requireShape(sinks, "head_sink", g.dim(a.q, 1)), 1, 4)
		a.bias = g.where(g.equal(keys, g.dimLike(keys, g.dim(a.k, 2).Sub(one))), sinks, bias)
	}
}

// A cacheFormat says how a cache stores keys or values. A quantised one holds multiples of a scale,
// either as int8, or plus 8 in each half of a uint8, the low half first.
type cacheFormat struct {
	builder
	scale *ir.Value // It is nil if the cache holds floats.
	bits  int
}

// cacheFormat returns the format that an attribute names for x, whose scale is input i.
func (g groupQuery) cacheFormat(attribute string, i int, x *ir.Value) cacheFormat {
	format := cacheFormat{builder: g.builder, bits: g.int("kv_cache_bit_width", 0)}
	switch g.choice(attribute, "NONE", "PER_TENSOR", "PER_CHANNEL") {
	case "NONE":
		return format
	case "PER_TENSOR":
		format.scale = g.scalar(g.in(i))
	default:
		format.scale = g.reshape(g.in(i), g.dim(x, 1), one, g.dim(x, 3))
	}
	if format.bits != 4 && format.bits != 8 {
		g.Failf("kv_cache_bit_width must be 4 or 8 for a quantised cache, but is %d", format.bits)
	}
	return format
}

func (f cacheFormat) encode(x *ir.Value) *ir.Value {
	if f.scale == nil {
		return x
	}
	limit := float64(int(1) << (f.bits - 1))
	x = f.op(ops.RoundEven, f.div(f.cast(x, f.scale.DType()), f.scale))
	x = f.clip(x, like(x, -limit), like(x, limit-1))
	if f.bits == 8 {
		return f.cast(x, tensor.Int8)
	}
	pairs := f.regroup(f.shifted(x, limit), 3, 1, f.dim(x, 3).FloorDiv(two), two)
	return f.cast(f.add(f.pick(pairs, 4, zero), f.scaled(f.pick(pairs, 4, one), 16)), tensor.Uint8)
}

func (f cacheFormat) decode(cache *ir.Value, to tensor.DType) *ir.Value {
	if f.scale == nil {
		return cache
	}
	if f.bits == 4 {
		cache = f.shifted(f.cast(f.bitFields(cache, 4), tensor.Float32), -8)
	}
	return f.cast(f.mul(f.cast(cache, f.scale.DType()), f.scale), to)
}
