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

var decoderFamily = family{title: "Language models", domain: microsoft, converters: map[string]converter{
	"GroupQueryAttention": groupQueryAttention,
	"RotaryEmbedding":     single(fusedRotary),
	"MatMulNBits":         single(matMulNBits),
}}

// fusedRotary is com.microsoft.RotaryEmbedding, whose positions may be only the first of them.
func fusedRotary(n *node) *ir.Value {
	n.unset("is_packed_batching")
	n.ignore("scale") // ONNX Runtime does too.
	x, positions, half := n.ranked(0, 3, 4), n.ranked(1, 0, 2), n.dim(n.ranked(2, 2, 2), 1)
	heads, turned := n.int("num_heads", 0), n.int("rotary_embedding_dim", 0)
	if x.Rank() == 3 {
		if heads <= 0 {
			heads = n.fixedDim(n.dim(x, 2).FloorDiv(half.Mul(two)), "the number of heads")
		}
		x = n.splitHeads(x, heads)
	}
	if positions.Rank() < 2 {
		positions = n.unsqueeze(n.add(n.iota(n.dim(x, 2)), n.scalar(positions)), 0)
	}
	table := func(i int) *ir.Value {
		return n.lookUp(n.slice(n.ranked(i, 2, 2), 1, zero, cmp.Or(types.Int(turned/2), half)), positions, 0)
	}
	y := n.rotated(x, table(2), table(3), n.flag("interleaved", false))
	if n.in(0).Rank() == 3 {
		return n.mergeHeads(y)
	}
	return y
}

// groupQueryAttention writes each sequence's new keys and values after those that it has, into a
// cache that is as long as the old one or as the total length, whichever is greater.
func groupQueryAttention(n *node) []*ir.Value {
	n.unset("qk_output")
	n.inputsEnd(11)
	if n.int("smooth_softmax", 0) > 0 || n.float("softcap", 0) != 0 {
		n.unsupported("a smooth or capped softmax is not supported")
	}
	q, k, v := n.groupedOperands()
	steps, total := n.dim(q, 2), n.extent(n.in(6), "total_sequence_length")
	last := n.reshape(n.cast(n.in(5), tensor.Int64), n.dim(q, 0), one)
	places := n.add(n.relu(n.sub(last, n.sized(last, steps.Sub(one)))), n.iota(steps)) // (batch, steps)
	if interleaved := n.flag("rotary_interleaved", false); n.flag("do_rotary", false) {
		positions := cmp.Or(n.optional(9), places)
		cos, sin := n.lookUp(n.ranked(7, 2, 2), positions, 0), n.lookUp(n.ranked(8, 2, 2), positions, 0)
		q, k = n.rotated(q, cos, sin, interleaved), n.rotated(k, cos, sin, interleaved)
	}
	places = n.unsqueeze(places, 1, 3)
	remember := func(i int, fresh *ir.Value) *ir.Value {
		cache := n.zeros(fresh.DType(), fresh.Shape().With(2, total)...)
		if n.optional(i) != nil {
			past := n.ranked(i, 4, 4)
			cache = n.pad(past, 2, zero, types.Max(total.Sub(n.dim(past, 2)), zero), nil)
		}
		return n.scatter(kernel.Replace, cache, places, fresh, 2)
	}
	k, v = remember(3, k), remember(4, v)

	open := n.atMost(n.iota(total), places)
	if window := n.int("local_window_size", -1); window > 0 {
		open = n.and(open, n.less(n.shifted(places, -float64(window)), n.iota(total)))
	}
	mask := n.biased(n.barred(q, open, math.Inf(-1)), n.optional(10))
	y := n.attend(q, n.slice(k, 2, zero, total), n.slice(v, 2, zero, total), mask, n.attentionScale(q))
	return []*ir.Value{n.mergeHeads(y), k, v}
}

// groupedOperands returns the queries, keys and values by heads. One input may hold them all.
func (n *node) groupedOperands() (q, k, v *ir.Value) {
	heads, shared := n.count("num_heads", 0), n.count("kv_num_heads", 0)
	if n.optional(1) != nil {
		return n.splitHeads(n.ranked(0, 3, 3), heads), n.splitHeads(n.ranked(1, 3, 3), shared), n.splitHeads(n.ranked(2, 3, 3), shared)
	}
	parts := n.cut(n.splitHeads(n.ranked(0, 3, 3), heads+2*shared), 1, types.Ints(heads, shared, shared))
	return parts[0], parts[1], parts[2]
}

// matMulNBits multiplies by weights of a few bits each, which have a scale for each block.
func matMulNBits(n *node) *ir.Value {
	n.ignore("accuracy_level")
	if n.optional(4) != nil {
		n.unsupported("unsupported input %q", n.Inputs[4])
	}
	bits, size := n.int("bits", 4), types.Int(n.count("block_size", 0))
	if bits != 2 && bits != 4 && bits != 8 {
		n.Failf("bits must be 2, 4 or 8, but is %d", bits)
	}
	depth, columns := types.Int(n.count("K", 0)), types.Int(n.count("N", 0))
	blocks := depth.CeilDiv(size)
	perBlock := func(x *ir.Value) *ir.Value { return n.reshape(n.cast(x, tensor.Float32), columns, blocks, one) }
	origin := ops.Float(tensor.Float32, float64(int(1)<<(bits-1)))
	if points := n.optional(3); points != nil {
		if points.DType() == tensor.Uint8 { // Each column's begin a byte.
			points = n.slice(n.bitFields(points, columns, bits), 1, zero, blocks)
		}
		origin = perBlock(points)
	}
	w := n.mul(n.sub(n.reshape(n.bitFields(n.in(1), columns, bits), columns, blocks, size), origin), perBlock(n.in(2)))
	w = n.slice(n.regroup(n.cast(w, n.in(0).DType()), 1, 2, blocks.Mul(size)), 1, zero, depth)
	return n.biased(n.matmul(n.in(0), n.transposed(w)), n.optional(5))
}

// bitFields returns, as rows of floats, the numbers that are packed into bytes, lowest bits first.
func (b builder) bitFields(packed *ir.Value, rows types.Dim, bits int) *ir.Value {
	if packed.DType() != tensor.Uint8 {
		b.Failf("packed numbers must be uint8, but are %v", packed.Type)
	}
	base, width := float64(int(1)<<bits), packed.Shape().Len().FloorDiv(rows)
	rest, fields := b.cast(b.reshape(packed, rows, width), tensor.Float32), make([]*ir.Value, 8/bits)
	for i := range len(fields) - 1 {
		higher := b.op(ops.Floor, b.scaled(rest, 1/base))
		fields[i], rest = b.sub(rest, b.scaled(higher, base)), higher
	}
	fields[len(fields)-1] = rest
	return b.reshape(b.stack(2, fields...), rows, width.Mul(types.Int(len(fields))))
}
