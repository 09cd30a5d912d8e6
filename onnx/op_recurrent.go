package onnx

import (
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var recurrentOperators = operatorTable{title: "Recurrent layers", converters: map[string]converter{
	"RNN":  recurrent{kind: kernel.RNN, functions: []string{"Tanh"}, cell: rnnCell}.convert,
	"GRU":  recurrent{kind: kernel.GRU, functions: []string{"Sigmoid", "Tanh"}, cell: gruCell}.convert,
	"LSTM": lstm.convert,
}}

var lstm = recurrent{kind: kernel.LSTM, functions: []string{"Sigmoid", "Tanh", "Tanh"}, cell: lstmCell}

// recurrentActivations are the functions that only a recurrent layer can name.
var recurrentActivations = map[string]activation{
	"Affine": {[]parameter{{"alpha", 1}, {"beta", 0}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		return b.shifted(b.scaled(x, p[0]), p[1])
	}},
	"ScaledTanh": {[]parameter{{"alpha", 1}, {"beta", 1}}, func(b builder, x *ir.Value, p []float64) *ir.Value {
		return b.scaled(b.op(ops.Tanh, b.scaled(x, p[1])), p[0])
	}},
}

// A recurrent is a kind of recurrent layer.
type recurrent struct {
	kind      kernel.Cell
	functions []string // The default activations of one direction.
	rounds    bool     // What is multiplied by weights is first rounded to 8 bits.
	// cell returns the bias to add to the projected input, and the step from states to states.
	cell func(d *direction) (bias *ir.Value, next transition)
}

// A transition takes the projected input, (batch, gates * hidden), and the states, each
// (batch, hidden), of which the first is also the output.
type transition func(x *ir.Value, states []*ir.Value) []*ir.Value

// A layer is a recurrent node, with its inputs checked. Those that have an axis for the directions have
// it first.
type layer struct {
	*node
	recurrent
	directions           int
	reverse              bool // Whether the first direction runs backwards. A second always does.
	hidden               types.Dim
	x                    *ir.Value // (steps, batch, features)
	weights, recurrence  *ir.Value
	inputBias, stateBias *ir.Value // Both, or neither, are nil.
	lengths              *ir.Value // It may be nil.
	initial              []*ir.Value
	activations          []namedActivation // Those of each direction in turn.
}

// A direction is one pass of a layer over the sequence, where that is built as a loop.
type direction struct {
	*node
	index                int
	hidden               types.Dim
	recurrence           *ir.Value // (hidden, gates * hidden)
	inputBias, stateBias *ir.Value // Both, or neither, are nil.
	activations          []namedActivation
	limit                float64
	rounds               bool
}

func (r recurrent) convert(n *node) []*ir.Value {
	batchFirst := n.flag("layout", false)
	timeFirst := func(x *ir.Value) *ir.Value {
		if batchFirst {
			return n.permute(x, 1, 0, 2)
		}
		return x
	}
	l := r.read(n, timeFirst)
	var outputs []*ir.Value
	if f, ok := l.asFamily(); ok {
		outputs = l.inKernel(f)
	} else {
		outputs = l.inLoops()
	}
	if batchFirst {
		outputs[0] = n.move(outputs[0], 2, 0)
	}
	for i := 1; i < len(outputs); i++ {
		outputs[i] = timeFirst(outputs[i])
	}
	return outputs
}

// read checks the inputs of n. The function timeFirst moves the batch to the second axis.
func (r recurrent) read(n *node, timeFirst func(*ir.Value) *ir.Value) *layer {
	mode := n.choice("direction", "forward", "reverse", "bidirectional")
	l := &layer{node: n, recurrent: r, directions: 1, reverse: mode == "reverse"}
	if mode == "bidirectional" {
		l.directions = 2
	}
	l.x = timeFirst(n.ranked(0, 3, 3))
	l.hidden = n.dim(n.ranked(2, 3, 3), 2)
	if n.has("hidden_size") {
		n.Equal(l.hidden, types.Int(n.int("hidden_size", 0)), "the weights do not suit hidden_size")
	}
	directions, batch := types.Int(l.directions), n.dim(l.x, 1)
	width := l.hidden.Mul(types.Int(r.kind.Gates()))
	l.weights = n.requireShape(n.in(1), "W", directions, width, n.dim(n.in(1), -1))
	l.recurrence = n.requireShape(n.in(2), "R", directions, width, l.hidden)
	if biases := n.optional(3); biases != nil {
		biases = n.requireShape(biases, "B", directions, width.Mul(two))
		l.inputBias = n.slice(biases, 1, zero, width)
		l.stateBias = n.slice(biases, 1, width, width)
	}
	if lengths := n.optional(4); lengths != nil {
		l.lengths = n.cast(n.requireShape(lengths, "sequence_lens", batch), tensor.Int64)
	}
	for i := range r.kind.States() {
		state := n.zeros(l.x.DType(), directions, batch, l.hidden)
		if given := n.optional(5 + i); given != nil {
			state = n.requireShape(timeFirst(given), "an initial state", state.Shape()...)
		}
		l.initial = append(l.initial, state)
	}
	l.activations = n.recurrentFunctions(r.functions, l.directions)
	return l
}

// inLoops builds a loop for each direction. That serves the layers that no kernel computes.
func (l *layer) inLoops() []*ir.Value {
	columns := make([][]*ir.Value, 1+len(l.initial)) // Each output, for each direction.
	for i := range l.directions {
		for j, v := range l.inLoop(i) {
			columns[j] = append(columns[j], v)
		}
	}
	outputs := []*ir.Value{l.stack(1, columns[0]...)}
	for _, column := range columns[1:] {
		outputs = append(outputs, l.stack(0, column...))
	}
	return outputs
}

// requireShape requires that x has the given shape, and returns it in those very dimensions.
func (b builder) requireShape(x *ir.Value, what string, shape ...types.Dim) *ir.Value {
	for i, d := range b.Ranked(x, what, len(shape), len(shape)).Shape {
		if d != shape[i] {
			b.Equal(d, shape[i], what+" must have shape "+types.Shape(shape).String())
		}
	}
	return b.reshape(x, shape...)
}

// own returns this direction's part of x, or nil if x is nil.
func (d *direction) own(x *ir.Value) *ir.Value {
	if x == nil {
		return nil
	}
	return d.pick(x, 0, types.Int(d.index))
}

func (d *direction) project(x, weights *ir.Value) *ir.Value {
	if d.rounds {
		x = d.dequantise(d.quantiseToFit(x), x.DType())
	}
	return d.matmul(x, weights)
}

// inLoop returns the output of every step of one direction, and its last states.
func (l *layer) inLoop(index int) []*ir.Value {
	d := &direction{
		node: l.node, index: index, hidden: l.hidden, activations: l.activations[index*len(l.functions):],
		limit: l.float("clip", math.Inf(1)), rounds: l.rounds,
	}
	d.recurrence = d.transposed(d.own(l.recurrence))
	d.inputBias, d.stateBias = d.own(l.inputBias), d.own(l.stateBias)
	x := l.x
	backward := l.reverse || index == 1
	bias, next := l.cell(d)
	sequences := []*ir.Value{d.reversedIf(d.biased(d.project(x, d.transposed(d.own(l.weights))), bias), backward)}
	if l.lengths != nil {
		sequences = append(sequences, d.reversedIf(d.less(d.positions(x, 0), d.along(l.lengths, 1, 3)), backward))
	}
	states := make([]*ir.Value, len(l.initial))
	for i, all := range l.initial {
		states[i] = d.own(all)
	}
	results := d.scanRows(states, sequences, func(old, rows []*ir.Value) step {
		s := step{carried: next(rows[0], old)}
		output := s.carried[0]
		if len(rows) > 1 { // Past its length, a sequence keeps its states and gives zeros.
			output = d.where(rows[1], output, like(output, 0))
			for i, state := range s.carried {
				s.carried[i] = d.where(rows[1], state, old[i])
			}
		}
		if d.wants(0) {
			s.rows = []*ir.Value{output}
		}
		return s
	})
	outputs := d.zeros(x.DType(), d.dim(x, 0), d.dim(x, 1), d.hidden)
	if d.wants(0) {
		outputs = d.reversedIf(results[len(states)], backward)
	}
	return append([]*ir.Value{outputs}, results[:len(states)]...)
}

// A namedActivation is an activation that a layer names, with the values of its parameters.
type namedActivation struct {
	activation
	name   string
	values []float64
}

// hasDefaults reports whether each parameter has its default value, as a file's float32 holds that.
func (a namedActivation) hasDefaults() bool {
	return slices.EqualFunc(a.parameters, a.values, func(p parameter, v float64) bool { return float32(p.otherwise) == float32(v) })
}

// recurrentFunctions returns the activations of each direction in turn. Those that have
// parameters take them in order from the node's lists.
func (n *node) recurrentFunctions(defaults []string, directions int) (functions []namedActivation) {
	names := n.texts("activations")
	lists := [2][]float64{n.floats("activation_alpha"), n.floats("activation_beta")}
	if len(names) == 0 {
		names = append(append(names, defaults...), defaults...)
	}
	if len(names) < directions*len(defaults) {
		n.Failf("want %d activations, got %q", directions*len(defaults), names)
	}
	for _, name := range names {
		a := n.activation(name)
		values := make([]float64, len(a.parameters))
		for i, p := range a.parameters {
			values[i] = p.otherwise
			if len(lists[i]) > 0 {
				values[i], lists[i] = lists[i][0], lists[i][1:]
			}
		}
		functions = append(functions, namedActivation{a, name, values})
	}
	return functions
}

func (n *node) activation(name string) activation {
	for _, table := range []map[string]activation{activations, recurrentActivations} {
		for known, a := range table {
			if strings.EqualFold(known, name) {
				return a
			}
		}
	}
	n.unsupported("unsupported activation %q", name)
	return activation{}
}

// gate applies activation i to x, within the layer's limit.
func (d *direction) gate(i int, x *ir.Value) *ir.Value {
	if !math.IsInf(d.limit, 1) {
		x = d.clip(x, like(x, -d.limit), like(x, d.limit))
	}
	return d.activate(i, x)
}

func (d *direction) activate(i int, x *ir.Value) *ir.Value {
	a := d.activations[i]
	return a.apply(d.builder, x, a.values)
}

func rnnCell(d *direction) (*ir.Value, transition) {
	return d.biased(d.inputBias, d.stateBias), func(x *ir.Value, states []*ir.Value) []*ir.Value {
		return []*ir.Value{d.gate(0, d.add(d.matmul(states[0], d.recurrence), x))}
	}
}

func gruCell(d *direction) (*ir.Value, transition) {
	blend := func(update, candidate, h *ir.Value) []*ir.Value {
		return []*ir.Value{d.add(candidate, d.mul(d.gate(0, update), d.sub(h, candidate)))}
	}
	if d.flag("linear_before_reset", false) {
		return d.inputBias, func(x *ir.Value, states []*ir.Value) []*ir.Value {
			xs := d.splitEvenly(x, 1, 3)
			hs := d.splitEvenly(d.biased(d.matmul(states[0], d.recurrence), d.stateBias), 1, 3)
			reset := d.gate(0, d.add(xs[1], hs[1]))
			return blend(d.add(xs[0], hs[0]), d.gate(1, d.add(xs[2], d.mul(reset, hs[2]))), states[0])
		}
	}
	weights := d.splitBySizes(d.recurrence, 1, types.Shape{d.hidden.Mul(two), d.hidden})
	return d.biased(d.inputBias, d.stateBias), func(x *ir.Value, states []*ir.Value) []*ir.Value {
		xs, hs := d.splitEvenly(x, 1, 3), d.splitEvenly(d.matmul(states[0], weights[0]), 1, 2)
		reset := d.gate(0, d.add(xs[1], hs[1]))
		return blend(d.add(xs[0], hs[0]), d.gate(1, d.add(d.matmul(d.mul(reset, states[0]), weights[1]), xs[2])), states[0])
	}
}

func lstmCell(d *direction) (*ir.Value, transition) {
	const input, output, forget, cell = 0, 1, 2, 3 // The order of the gates, and of the peepholes.
	coupled := d.flag("input_forget", false)
	var peepholes []*ir.Value
	if p := d.own(d.optional(7)); p != nil {
		peepholes = d.splitEvenly(d.requireShape(p, "P", d.hidden.Mul(types.Int(3))), 0, 3)
	}
	return d.biased(d.inputBias, d.stateBias), func(x *ir.Value, states []*ir.Value) []*ir.Value {
		gates := d.splitEvenly(d.add(d.project(states[0], d.recurrence), x), 1, 4)
		open := func(which int, c *ir.Value) *ir.Value {
			if peepholes == nil {
				return d.gate(0, gates[which])
			}
			return d.gate(0, d.add(gates[which], d.mul(peepholes[which], c)))
		}
		i, f := open(input, states[1]), open(forget, states[1])
		if coupled {
			f = d.sub(like(i, 1), i)
		}
		c := d.add(d.mul(f, states[1]), d.mul(i, d.gate(1, gates[cell])))
		return []*ir.Value{d.mul(open(output, c), d.activate(2, c)), c}
	}
}
