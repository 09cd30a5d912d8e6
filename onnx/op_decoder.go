package onnx

import (
	"cmp"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var decoderOperators = operatorTable{title: "Language models", domain: microsoft, converters: map[string]converter{
	"GroupQueryAttention": groupQueryAttention,
	"RotaryEmbedding":     single(fusedRotary),
	"MatMulNBits":         single(matMulNBits),
}}

// fusedRotary converts com.microsoft.RotaryEmbedding. Its input of positions
// may hold just the first, from which the others count up.
func fusedRotary(n *node) *ir.Value {
	n.refuseFlags("is_packed_batching")
	n.ignore("scale") // ONNX Runtime does too.
	x := n.ranked(0, 3, 4)
	positions := n.ranked(1, 0, 2)
	half := n.dim(n.ranked(2, 2, 2), 1)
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
		// ONNX Runtime reads a table as rows of the width that it needs, even if the table is wider.
		angles := n.ranked(i, 2, 2)
		width := cmp.Or(types.Int(turned/2), half)
		rows := n.slice(n.flat(angles), 0, zero, n.dim(angles, 0).Mul(width))
		return n.lookUp(n.reshape(rows, n.dim(angles, 0), width), positions, 0)
	}
	y := n.rotated(x, table(2), table(3), n.flag("interleaved", false))
	if n.in(0).Rank() == 3 {
		return n.mergeHeads(y)
	}
	return y
}

// matMulNBits multiplies by weights of a few bits each, which have a scale for each block.
func matMulNBits(n *node) *ir.Value {
	n.ignore("accuracy_level")
	if n.optional(4) != nil {
		n.unsupported("unsupported input %q", n.Inputs[4])
	}
	bits := n.int("bits", 4)
	size := types.Int(n.count("block_size", 0))
	if bits != 2 && bits != 4 && bits != 8 {
		n.Failf("bits must be 2, 4 or 8, but is %d", bits)
	}
	depth, columns := types.Int(n.count("K", 0)), types.Int(n.count("N", 0))
	blocks := depth.CeilDiv(size)
	perBlock := func(x *ir.Value) *ir.Value { return n.reshape(n.cast(x, tensor.Float32), columns, blocks, one) }
	origin := ops.Float(tensor.Float32, float64(int(1)<<(bits-1)))
	if points := n.optional(3); points != nil {
		// The zero points are packed too, and those of each column start on a new
		// byte.
		if points.DType() == tensor.Uint8 {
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
	base := float64(int(1) << bits)
	width := packed.Shape().Len().FloorDiv(rows)
	rest := b.cast(b.reshape(packed, rows, width), tensor.Float32)
	fields := make([]*ir.Value, 8/bits)
	for i := range len(fields) - 1 {
		higher := b.op(ops.Floor, b.scaled(rest, 1/base))
		fields[i] = b.sub(rest, b.scaled(higher, base))
		rest = higher
	}
	fields[len(fields)-1] = rest
	return b.reshape(b.stack(2, fields...), rows, width.Mul(types.Int(len(fields))))
}
