package onnx

import (
	"cmp"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

var decoderOperators = operatorTable{title: "Language models", domain: microsoft, converters: map[string]converter{
	"GroupQueryAttention":  groupQueryAttention,
	"RotaryEmbedding":      single(fusedRotary),
	"MatMulNBits":          single(matMulNBits),
	"GatherBlockQuantized": single(gatherBlockQuantized),
	"MoE":                  single(mixtureOfExperts),
	"QMoE":                 single(quantisedMixtureOfExperts),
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
