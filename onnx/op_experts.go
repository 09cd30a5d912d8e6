package onnx

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A mixture of experts has several feed-forward networks, the experts, and sends each token through k
// of them. A router's logits choose those, and give each a share of the result. Each expert has a first
// layer, an activation and a second layer. It may have a third layer beside the first, whose result
// multiplies the activation.

// An expertLayer gives the numbers of the inputs that hold one layer of every expert. MoE has no scales
// or zero points.
type expertLayer struct{ weights, bias, scales, zeros int }

// An expertMixture converts one node.
type expertMixture struct {
	*node
	experts int
	chosen  *ir.Value // The experts of each token, as (tokens, k).
	// bits is 0 unless the weights are quantised. If blockSize is 0 too, each column has one scale.
	bits, blockSize int
}

func mixtureOfExperts(n *node) *ir.Value {
	m := expertMixture{node: n}
	return m.convert([3]expertLayer{{weights: 2, bias: 3}, {weights: 4, bias: 5}, {weights: 6, bias: 7}}, nil)
}

func quantisedMixtureOfExperts(n *node) *ir.Value {
	n.refuseInputsFrom(15)
	m := expertMixture{node: n, bits: n.codeBits("expert_weight_bits"), blockSize: max(n.int("block_size", 0), 0)}
	return m.convert([3]expertLayer{{2, 4, 3, 11}, {5, 7, 6, 12}, {8, 10, 9, 13}}, n.optional(14))
}

// convert returns the node's result. The shares may be nil: see [expertMixture.route].
func (m *expertMixture) convert(layers [3]expertLayer, shares *ir.Value) *ir.Value {
	input := m.ranked(0, 2, 3)
	if !input.DType().IsFloat() {
		m.Failf("want floats, got %v", input.Type)
	}
	x := m.cast(m.matrix(input, input.Rank()-1), tensor.Float32)
	width := m.fixedDim(m.dim(x, 1), "the width of a token")
	second := m.ranked(layers[1].weights, 3, 3)
	m.experts = m.fixedDim(m.dim(second, 0), "the number of experts")
	if width == 0 || m.experts == 0 {
		m.Failf("the tokens and the experts must not be empty, but are %v and %v", input.Type, second.Type)
	}
	hidden := m.fixedDim(second.Shape()[1:].Len(), "the size of an expert") * m.perByte() / width

	shares = m.route(m.dim(x, 0), shares)
	x = m.stretch(m.unsqueeze(x, 1), m.dim(x, 0), m.dim(m.chosen, 1), m.dim(x, 1))
	y := m.apply(layers[1], m.activate(x, layers[0], layers[2], hidden), width)
	sum := m.reduce(kernel.Sum, m.mul(y, m.unsqueeze(shares, 2)), 1)
	return m.cast(m.reshape(sum, input.Shape()...), input.DType())
}

// perByte returns the number of quantised weights in a byte, or 1 if they are floats.
func (m *expertMixture) perByte() int {
	if m.bits == 0 {
		return 1
	}
	return 8 / m.bits
}

// route chooses the experts, and returns the share of each. Those come from the given shares of all the
// experts or, if that is nil, from a softmax of the logits.
func (m *expertMixture) route(tokens types.Dim, given *ir.Value) *ir.Value {
	shape := types.Shape{tokens, types.Int(m.experts)}
	logits := m.cast(m.requireShape(m.in(1), "the router's logits", shape...), tensor.Float32)
	k := m.count("k", 1)
	if k > m.experts {
		m.Failf("k is %d, but there are only %d experts", k, m.experts)
	}
	var best *ir.Value
	best, m.chosen = ops.Sorted(m.Builder, logits, 1, types.Int(k), true)
	var shares *ir.Value
	switch sparse := m.flag("use_sparse_mixer", false); {
	case given != nil:
		all := m.cast(m.requireShape(given, "the router's weights", shape...), tensor.Float32)
		shares = m.gather(all, m.chosen, 1, kernel.Clamp)
	case sparse:
		m.ignore("normalize_routing_weights")
		return m.sparseShares(logits, best, k)
	default:
		shares = m.gather(m.softmax(logits), m.chosen, 1, kernel.Clamp)
	}
	if !m.flag("normalize_routing_weights", false) {
		return shares
	}
	total := m.reduce(kernel.Sum, shares, 1)
	return m.where(m.equal(total, like(total, 0)), like(total, 0), m.div(shares, total))
}

// sparseShares is the SparseMixer of Phi-3.5-MoE, as it is at inference. An expert's share is its softmax
// among the experts whose logits come near its own, apart from any that was chosen before it.
func (m *expertMixture) sparseShares(logits, best *ir.Value, k int) *ir.Value {
	const nearness = 0.02 // Relative to the logits.
	if k != 2 {
		m.Failf("the sparse mixer chooses 2 experts, but k is %d", k)
	}
	logits, best = m.unsqueeze(logits, 1), m.unsqueeze(best, 2)
	far := m.less(m.scaled(m.max(m.op(ops.Abs, logits), best), nearness), m.sub(best, logits))
	first := m.unsqueeze(m.slice(m.chosen, 1, zero, one), 2)
	taken := m.and(m.equal(m.positions(logits, 2), first), m.equal(m.positions(best, 1), like(first, 1)))
	terms := m.where(m.or(far, taken), like(logits, 0), m.op(ops.Exp, m.sub(logits, best)))
	return m.div(like(terms, 1), m.squeeze(m.reduce(kernel.Sum, terms, 2), 2))
}

// activate returns what goes into the second layer, which has so many terms.
func (m *expertMixture) activate(x *ir.Value, first, third expertLayer, hidden int) *ir.Value {
	const concatenated = 2 // The value of swiglu_fusion for which the gates all come before the factors.
	kind := m.choice("activation_type", "relu", "gelu", "silu", "swiglu", "identity")
	fusion := m.int("swiglu_fusion", 0)
	var gate, factor *ir.Value
	switch {
	case m.optional(third.weights) != nil:
		gate, factor = m.apply(first, x, hidden), m.apply(third, x, hidden)
	case kind != "swiglu":
		gate = m.apply(first, x, hidden)
	case fusion == concatenated:
		both := m.regroup(m.apply(first, x, 2*hidden), 2, 1, two, types.Int(hidden))
		gate, factor = m.pick(both, 2, zero), m.pick(both, 2, one)
	default:
		both := m.regroup(m.apply(first, x, 2*hidden), 2, 1, types.Int(hidden), two)
		gate, factor = m.pick(both, 3, zero), m.pick(both, 3, one)
	}

	alpha, beta := m.float("activation_alpha", 1), m.float("activation_beta", 0)
	limit := like(x, m.float("swiglu_limit", math.Inf(1)))
	switch kind {
	case "relu":
		gate = m.relu(gate)
	case "gelu":
		gate = m.fastGelu(gate)
	case "silu":
		gate = m.mul(gate, m.op(ops.Sigmoid, gate))
	case "swiglu":
		gate = m.min(gate, limit)
		gate = m.mul(gate, m.op(ops.Sigmoid, m.scaled(gate, alpha)))
		factor = m.shifted(m.clip(factor, m.op(ops.Negative, limit), limit), beta)
	}
	if factor == nil {
		return gate
	}
	return m.mul(gate, factor)
}

// apply passes rows of (tokens, k, terms) through a layer of their experts, which has so many columns.
// The weights are (experts, columns, terms) in memory, although older files swap the last two extents.
func (m *expertMixture) apply(layer expertLayer, x *ir.Value, columns int) *ir.Value {
	terms := m.dim(x, 2)
	weights := m.reshape(m.in(layer.weights), types.Int(m.experts), types.Int(columns), terms.CeilDiv(types.Int(m.perByte())))
	product := kernel.RoutedMatMul{Columns: columns}
	if m.bits > 0 {
		q := m.quantisedLayer(layer, weights)
		if packed := m.packExperts(q); packed != nil {
			product.Blocks, weights = packed.Blocks, packed.packed
			x = ops.BlockData(m.Builder, x, product.Blocks, false)
		} else {
			weights = m.slice(m.expanded(q, tensor.Float32), 2, zero, terms)
		}
	}
	y := ops.KernelRoutedMatMul.Call(m.Builder, product, x, weights, m.unsqueeze(m.chosen, 2))
	if bias := m.optional(layer.bias); bias != nil {
		bias = m.requireShape(bias, "a bias", types.Ints(m.experts, columns)...)
		y = m.add(y, m.cast(ops.Taken(m.Builder, bias, m.chosen, 0, kernel.Clamp), tensor.Float32))
	}
	return y
}

func (m *expertMixture) quantisedLayer(layer expertLayer, codes *ir.Value) blockQuantised {
	scales, zeros := m.in(layer.scales), m.optional(layer.zeros)
	if m.blockSize > 0 && scales.Rank() == 3 {
		return m.inContainers(codes, scales, zeros, m.bits, m.blockSize)
	}
	q := m.inContainers(codes, scales, nil, m.bits, max(m.fixedDim(m.dim(codes, 2), "the size of an expert")*m.perByte(), 1))
	if zeros != nil { // There is one for each column, and those of an expert are packed together.
		columns := m.dim(codes, 1)
		zeros = m.reshape(zeros, m.dim(codes, 0), columns.CeilDiv(types.Int(m.perByte())))
		q.zero = m.unsqueeze(m.slice(m.bitFields(zeros, m.bits), 1, zero, columns), 2)
	}
	return q
}

// packExperts is [importer.packBlocks] for weights of (experts, columns, terms). It packs them as one
// matrix, in which each expert begins a panel.
func (m *expertMixture) packExperts(q blockQuantised) *blockMatrix {
	experts, columns := m.dim(q.values, 0), m.dim(q.values, 1)
	panels := columns.CeilDiv(types.Int(kernel.PanelWidth))
	padded := panels.Mul(types.Int(kernel.PanelWidth))
	for _, part := range []**ir.Value{&q.values, &q.bytes, &q.scale, &q.zero} {
		if *part == nil {
			continue
		}
		if padded != columns {
			*part = m.pad(*part, 1, zero, padded.Sub(columns), nil)
		}
		*part = m.regroup(*part, 0, 2, experts.Mul(padded))
	}
	q.axis = 1
	matrix := m.packBlocks(q)
	if matrix != nil {
		matrix.packed = m.regroup(matrix.packed, 0, 1, experts, panels)
	}
	return matrix
}
