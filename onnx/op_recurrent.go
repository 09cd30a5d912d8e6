package onnx

import (
	"math"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var recurrentOperators = operatorTable{title: "Recurrent layers", converters: map[string]converter{
	"RNN":  recurrent{gates: 1, states: 1, functions: []string{"Tanh"}, cell: rnnCell}.convert,
	"GRU":  recurrent{gates: 3, states: 1, functions: []string{"Sigmoid", "Tanh"}, cell: gruCell}.convert,
	"LSTM": lstm.convert,
}}

var lstm = recurrent{gates: 4, states: 2, functions: []string{"Sigmoid", "Tanh", "Tanh"}, cell: lstmCell}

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
	gates, states int
	functions     []string
	quantised     bool // What is multiplied by weights is first rounded to 8 bits.
	// cell returns the bias to add to the projected input, and the step from states to states.
	cell func(d *direction) (bias *ir.Value, next transition)
}

// A transition takes the projected input, (batch, gates * hidden), and the states, each
// (batch, hidden), of which the first is also the output.
type transition func(x *ir.Value, states []*ir.Value) []*ir.Value

// A direction is one pass of a layer over the sequence.
type direction struct {
	*node
	index                int
	hidden               types.Dim
	recurrence           *ir.Value // (hidden, gates * hidden)
	inputBias, stateBias *ir.Value // Both, or neither, are nil.
	functions            []func(*ir.Value) *ir.Value
	limit                float64
	quantised            bool
}

func (r recurrent) convert(n *node) []*ir.Value {
	mode := n.choice("direction", "forward", "reverse", "bidirectional")
	batchFirst := n.flag("layout", false)
	count := 1
	if mode == "bidirectional" {
		count = 2
	}
	timeFirst := func(x *ir.Value) *ir.Value {
		if batchFirst {
			return n.permute(x, 1, 0, 2)
		}
		return x
	}
	x := timeFirst(n.ranked(0, 3, 3))
	hidden := n.dim(n.ranked(2, 3, 3), 2)
	if n.has("hidden_size") {
		n.Equal(hidden, types.Int(n.int("hidden_size", 0)), "the weights do not suit hidden_size")
	}
	initial := make([]*ir.Value, r.states)
	for i := range initial {
		initial[i] = n.zeros(x.DType(), types.Int(count), n.dim(x, 1), hidden)
		if given := n.optional(5 + i); given != nil {
			initial[i] = n.requireShape(timeFirst(given), "an initial state", initial[i].Shape()...)
		}
	}
	functions := n.recurrentFunctions(r.functions, count)
	columns := make([][]*ir.Value, 1+r.states) // Each output, for each direction.
	for i := range count {
		d := &direction{node: n, index: i, hidden: hidden, functions: functions[i*len(r.functions):], limit: n.float("clip", math.Inf(1)), quantised: r.quantised}
		for j, v := range r.run(d, x, initial, mode == "reverse" || i == 1) {
			columns[j] = append(columns[j], v)
		}
	}
	outputs := []*ir.Value{n.stack(1, columns[0]...)}
	if batchFirst {
		outputs[0] = n.move(outputs[0], 2, 0)
	}
	for _, column := range columns[1:] {
		outputs = append(outputs, timeFirst(n.stack(0, column...)))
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

// own returns this direction's part of input i, or nil.
func (d *direction) own(i int, what string, shape ...types.Dim) *ir.Value {
	if d.optional(i) == nil {
		return nil
	}
	return d.requireShape(d.pick(d.in(i), 0, types.Int(d.index)), what, shape...)
}

func (d *direction) project(x, weights *ir.Value) *ir.Value {
	if d.quantised {
		x = d.dequantise(d.quantiseToFit(x), x.DType())
	}
	return d.matmul(x, weights)
}

// run returns the output of every step, and the last states.
func (r recurrent) run(d *direction, x *ir.Value, initial []*ir.Value, backward bool) []*ir.Value {
	width := d.hidden.Mul(types.Int(r.gates))
	weights := d.transposed(d.own(1, "W", width, d.dim(d.in(1), -1)))
	d.recurrence = d.transposed(d.own(2, "R", width, d.hidden))
	if biases := d.own(3, "B", width.Mul(two)); biases != nil {
		d.inputBias = d.slice(biases, 0, zero, width)
		d.stateBias = d.slice(biases, 0, width, width)
	}
	bias, next := r.cell(d)
	sequences := []*ir.Value{d.reversedIf(d.biased(d.project(x, weights), bias), backward)}
	if lengths := d.optional(4); lengths != nil {
		lengths = d.along(d.cast(d.requireShape(lengths, "sequence_lens", d.dim(x, 1)), tensor.Int64), 1, 3)
		sequences = append(sequences, d.reversedIf(d.less(d.positions(x, 0), lengths), backward))
	}
	states := make([]*ir.Value, len(initial))
	for i, all := range initial {
		states[i] = d.pick(all, 0, types.Int(d.index))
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

// recurrentFunctions returns the activations of each direction in turn. Those that have
// parameters take them in order from the node's lists.
func (n *node) recurrentFunctions(defaults []string, directions int) (functions []func(*ir.Value) *ir.Value) {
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
		functions = append(functions, func(x *ir.Value) *ir.Value { return a.apply(n.builder, x, values) })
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
	return d.functions[i](x)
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
	if p := d.own(7, "P", d.hidden.Mul(types.Int(3))); p != nil {
		peepholes = d.splitEvenly(p, 0, 3)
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
		return []*ir.Value{d.mul(open(output, c), d.functions[2](c)), c}
	}
}
