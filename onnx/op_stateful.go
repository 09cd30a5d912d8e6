package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// The operators in this file carry a state of fixed size from one run to the next, where attention
// would carry a cache that grows.

var statefulOperators = operatorTable{title: "Layers with a state", converters: map[string]converter{
	"LinearAttention":     linearAttention,
	"CausalConvWithState": causalConv,
}}

// ONNX Runtime had these operators before the standard did.
var microsoftStatefulOperators = operatorTable{title: statefulOperators.title, domain: microsoft, converters: statefulOperators.converters}

// linearAttention keeps a matrix of (key size, value size) for each head of keys. Each token decays
// that matrix, adds the outer product of its key and its value, and multiplies its query by the
// result. Under a delta rule, it adds only what the matrix does not yet give for its key.
func linearAttention(n *node) []*ir.Value {
	const pastState, decays, rates = 3, 4, 5
	n.ignore("chunk_size")
	rule := n.choice("update_rule", "gated_delta", "linear", "gated", "delta")
	gated := rule == "gated" || rule == "gated_delta"
	delta := rule == "delta" || rule == "gated_delta"
	if gated != (n.optional(decays) != nil) || delta != (n.optional(rates) != nil) {
		n.Failf("the gated rules, and no others, take decay, and the delta rules take beta, but the inputs do not suit %q", rule)
	}
	heads, groups := n.count("q_num_heads", 0), n.count("kv_num_heads", 0)
	// byToken returns input i, which has the given number of heads, as (tokens, batch, groups, heads of
	// a group, size). If there are fewer heads than groups, each serves several consecutive groups.
	byToken := func(i, heads int) *ir.Value {
		if heads < 1 || max(heads, groups)%min(heads, groups) != 0 {
			n.Failf("%q has %d heads, which do not suit kv_num_heads, %d", n.Inputs[i], heads, groups)
		}
		x := n.widened(n.ranked(i, 3, 3))
		size := n.dim(x, 2).FloorDiv(types.Int(heads))
		x = n.regroup(x, 2, 1, types.Int(heads), one, size)
		if heads < groups {
			x = n.stretch(x, x.Shape().With(3, types.Int(groups/heads))...)
		}
		return n.move(n.regroup(x, 2, 2, types.Int(groups), types.Int(max(heads/groups, 1))), 1, 0)
	}
	q, v := byToken(0, heads), byToken(2, groups)
	keyHeads := groups
	if n.Domain == microsoft { // There the keys may have fewer heads than the values.
		keyHeads = n.fixedDim(n.dim(n.in(1), -1).FloorDiv(types.Max(n.dim(q, 4), one)), "the number of heads")
	}
	k := byToken(1, keyHeads)
	sequences := []*ir.Value{q, k, v}
	if gated { // There is a decay for each head, or for each row of its state.
		sequences = append(sequences, n.transposed(n.op(ops.Exp, byToken(decays, groups))))
	}
	if delta { // There is a rate for each head, or one for all.
		sequences = append(sequences, n.unsqueeze(n.move(n.widened(n.ranked(rates, 3, 3)), 1, 0), 3, 4))
	}

	dtype := n.in(0).DType()
	stateType := dtype
	initial := n.zeros(q.DType(), n.dim(q, 1), types.Int(groups), n.dim(k, 4), n.dim(v, 4))
	if past := n.optional(pastState); past != nil {
		stateType = past.DType()
		initial = n.requireShape(n.cast(past, q.DType()), "past_state", initial.Shape()...)
	}
	results := n.scanRows([]*ir.Value{initial}, sequences, func(carried, token []*ir.Value) step {
		state := carried[0]
		key, value := token[1], token[2]
		if gated {
			state = n.mul(state, n.stretch(token[3], state.Shape()...))
		}
		if delta {
			rate := n.stretch(token[len(token)-1], value.Shape()...)
			value = n.mul(rate, n.sub(value, n.matmul(key, state)))
		}
		state = n.requireShape(n.add(state, n.mul(n.transposed(key), value)), "the state", initial.Shape()...)
		return step{carried: []*ir.Value{state}, rows: []*ir.Value{n.matmul(token[0], state)}}
	})
	y := n.move(results[1], 0, 1)
	y = n.scaled(n.regroup(y, 2, 3, y.Shape()[2:].Len()), n.nonzeroScale(q))
	return []*ir.Value{n.cast(y, dtype), n.cast(results[0], stateType)}
}

// causalConv convolves each channel with its own last few elements. Its state is the elements
// that came just before the input.
func causalConv(n *node) []*ir.Value {
	const bias, pastState = 2, 3
	n.ignore("ndim") // Any but 1 goes with inputs of a higher rank, which are refused.
	x, weights := n.ranked(0, 3, 3), n.ranked(1, 3, 3)
	n.SameDType(x, weights)
	remembered := n.natural(n.dim(weights, 2).Sub(one), "the length of the state")
	padded := n.pad(x, 2, remembered, zero, nil)
	if past := n.optional(pastState); past != nil {
		padded = n.concat(2, n.requireShape(past, "past_state", x.Shape().With(2, remembered)...), x)
	}
	channels := n.fixedDim(n.dim(weights, 0), "the number of channels")
	y := ops.Convolved(n.Builder, padded, weights, n.optional(bias), n.weightWindow(padded, weights).options(channels))
	if n.choice("activation", "none", "silu", "swish") != "none" {
		y = n.swish(y, 1)
	}
	return []*ir.Value{y, n.slice(padded, 2, n.dim(x, 2), remembered)}
}
