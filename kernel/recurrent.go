package kernel

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Recurrent runs a recurrent layer over a whole batch of sequences, in float32. Each step multiplies
// the hidden state by the weights, adds that to the step's data, and passes the sums through a [Cell].
//
// The data is the layer's input after its own projection, biases included. It has a run of columns for
// each of the cell's gates. Each run is padded from the number of hidden units to whole panels, and
// what the padding holds does not matter. So with a width of ceil(units / 16) * 16, the operands are:
//
//	data       (steps, directions, batch, gates * width)
//	weights    (directions, units, gates * width), packed in [Panels]
//	hidden     (directions, batch, units), the state before the first step
//	cell       (directions, batch, units), likewise, for an [LSTM] only
//	bias       (directions, width), for a [GRUResetAfter] only
//	peepholes  (directions, 3 * width), only if Peepholes is set
//	lengths    (batch), of int64, only if Lengths is set
//
// The value is (rows, directions, batch, units). If Outputs is set, its first rows are the hidden
// state after each step. Then comes the last hidden state and, for an LSTM, the last cell state.
type Recurrent struct {
	Cell Cell
	// Gate is the function that opens a gate, and Candidate is the one that proposes a new state.
	Gate, Candidate Activation
	// Clip, unless it is 0, bounds the magnitude of each gate before its function is applied.
	Clip float64
	// Peepholes adds to each of an LSTM's first three gates the cell state times a vector of its own.
	// The gate o sees the new cell state.
	Peepholes bool
	// Coupled makes an LSTM's gate k equal 1 - i.
	Coupled bool
	// Reverse makes the first direction take the steps from last to first. A second always does.
	Reverse bool
	Outputs bool
	// Lengths gives each sequence a length of its own. At a step beyond that, it keeps its states
	// and its output is 0.
	Lengths bool
}

// A Cell is the rule by which a step changes the states. Below, f and g are the Gate and the Candidate
// of the [Recurrent], h is the hidden state, and x and W are one gate's data and weights.
type Cell string

const (
	// RNN has one gate: h = g(x + hW).
	RNN Cell = "rnn"
	// GRU has the gates z, r and n. The first two are f(x + hW). Then n = g(x + (r * h)W), and
	// h = n + z * (h - n).
	GRU Cell = "gru"
	// GRUResetAfter is a GRU in which n = g(x + r * (hW + bias)), as in PyTorch and cuDNN.
	GRUResetAfter Cell = "gru_reset_after"
	// LSTM has the gates i, o, k and n, and the cell state c. The first three are f(x + hW). Then
	// n = g(x + hW), c = k * c + i * n, and h = o * g(c).
	LSTM Cell = "lstm"
)

// Gates returns the number of c's gates.
func (c Cell) Gates() int {
	switch c {
	case RNN:
		return 1
	case LSTM:
		return 4
	}
	return 3
}

// States returns the number of tensors that c carries from step to step.
func (c Cell) States() int {
	if c == LSTM {
		return 2
	}
	return 1
}

// An Activation is a function that a [Cell] applies.
type Activation string

// The activations.
const (
	SigmoidActivation     Activation = "sigmoid"
	HardSigmoidActivation Activation = "hard_sigmoid" // 0.2x + 0.5, clamped between 0 and 1.
	TanhActivation        Activation = "tanh"
	ReLUActivation        Activation = "relu"
)

var activations = []Activation{SigmoidActivation, HardSigmoidActivation, TanhActivation, ReLUActivation}

func (a Activation) of(x float64) float64 {
	switch a {
	case SigmoidActivation:
		return 1 / (1 + math.Exp(-x))
	case HardSigmoidActivation:
		return min(max(0.2*x+0.5, 0), 1)
	case TanhActivation:
		return math.Tanh(x)
	}
	return max(x, 0)
}

// Traits implements [Family].
func (f Recurrent) Traits() Traits {
	t := Traits{Name: "recurrent", Operands: 3, Packing: Panels, UnitStride: true, Rereads: true}
	if f.Cell == LSTM || f.Cell == GRUResetAfter {
		t.Operands++
	}
	if f.Peepholes {
		t.Operands++
	}
	if f.Lengths {
		t.Operands++
	}
	return t
}

func init() {
	Define(FamilyDef[Recurrent]{
		Rule:      Recurrent.rule,
		Reference: Recurrent.reference,
		Axis:      Recurrent.axis,
		Flops:     Recurrent.flops,
	})
}

func (f Recurrent) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	requireOneOf(c, "cell", f.Cell, RNN, GRU, GRUResetAfter, LSTM)
	requireOneOf(c, "gate", f.Gate, activations...)
	requireOneOf(c, "candidate", f.Candidate, activations...)
	if !(f.Clip >= 0) {
		c.Failf("clip must not be negative, but is %v", f.Clip)
	}
	if f.Cell != LSTM && (f.Peepholes || f.Coupled) {
		c.Failf("only an LSTM has peepholes or coupled gates")
	}
	requireRank(c, "the data", in[0], 4, 4)
	requireRank(c, "the hidden state", in[2], 3, 3)
	steps, directions, batch := in[0].Shape[0], in[0].Shape[1], in[0].Shape[2]
	c.AtMost(directions, types.Int(2), "there are too many directions")
	units := in[2].Shape[2]
	panel := types.Int(PanelWidth)
	width := units.CeilDiv(panel).Mul(panel)
	panels := units.CeilDiv(panel).Mul(types.Int(f.Cell.Gates()))

	require := func(what string, t types.Tensor, d tensor.DType, shape ...types.Dim) {
		requireRank(c, what, t, len(shape), len(shape))
		if t.DType != d {
			c.Failf("%s must be %v, but is %v", what, d, t)
		}
		for i, extent := range shape {
			c.Equal(t.Shape[i], extent, "the shape of "+what+" does not suit the layer")
		}
	}
	require("the data", in[0], tensor.Float32, steps, directions, batch, panels.Mul(panel))
	require("the weights", in[1], tensor.Float32, directions, panels, units, panel)
	require("the hidden state", in[2], tensor.Float32, directions, batch, units)
	if f.Cell == LSTM {
		require("the cell state", in[3], tensor.Float32, directions, batch, units)
	}
	if f.Cell == GRUResetAfter {
		require("the bias", in[3], tensor.Float32, directions, width)
	}
	if f.Peepholes {
		require("the peepholes", in[4], tensor.Float32, directions, width.Mul(types.Int(3)))
	}
	if f.Lengths {
		require("the lengths", fromEnd(in, 1), tensor.Int64, batch)
	}
	rows := types.Int(f.Cell.States())
	if f.Outputs {
		rows = rows.Add(steps)
	}
	return types.Tensor{Shape: types.Shape{rows, directions, batch, units}, DType: tensor.Float32}
}

// axis allows slices of the batch, whose sequences are independent.
func (f Recurrent) axis(axis, _ int, _ []types.Shape) (Axis, bool) {
	operands := []int{2, Whole, 1}
	if f.Cell == LSTM {
		operands = append(operands, 1)
	}
	if f.Cell == GRUResetAfter || f.Peepholes {
		operands = append(operands, Whole)
	}
	if f.Lengths {
		operands = append(operands, 0)
	}
	return Axis{Operands: operands}, axis == 2
}

func (f Recurrent) flops(c Call) int {
	steps, hidden := c.Operands[0].Shape[0], c.Operands[2]
	return 2 * steps * hidden.Len() * f.Cell.Gates() * fromEnd(hidden.Shape, 1)
}

func (f Recurrent) reference(in []View, value View) error {
	weights := Panels.unpack(in[1:2], 1, fromEnd(in[0].Shape, 1))
	for direction := range value.Shape[1] {
		for item := range value.Shape[2] {
			s := sequence{Recurrent: f, in: in, weights: weights, direction: direction, item: item}
			s.run(value)
		}
	}
	return nil
}

// A sequence is one item of the batch, as the reference takes it through one direction.
type sequence struct {
	Recurrent
	in              []View
	weights         View // Unpacked.
	direction, item int
	states          [][]float64
}

func (s *sequence) run(value View) {
	units := value.Shape[3]
	store := func(row int, state []float64) {
		for u, x := range state {
			value.Set([]int{row, s.direction, s.item, u}, tensor.FloatScalar(value.DType, x))
		}
	}
	for _, initial := range s.in[2:][:s.Cell.States()] {
		state := make([]float64, units)
		for u := range state {
			state[u] = initial.At([]int{s.direction, s.item, u}).Float()
		}
		s.states = append(s.states, state)
	}
	steps := s.in[0].Shape[0]
	for i := range steps {
		step := i
		if s.Reverse || s.direction == 1 {
			step = steps - 1 - i
		}
		output := make([]float64, units)
		if !s.Lengths || int64(step) < s.in[len(s.in)-1].At([]int{s.item}).Int() {
			s.advance(step)
			output = s.states[0]
		}
		if s.Outputs {
			store(step, output)
		}
	}
	for i, state := range s.states {
		store(value.Shape[0]-len(s.states)+i, state)
	}
}

// advance takes one step, as [Cell] describes it.
func (s *sequence) advance(step int) {
	h := slices.Clone(s.states[0])
	width := fromEnd(s.weights.Shape, 1) / s.Cell.Gates()
	data := func(gate, u int) float64 {
		return s.in[0].At([]int{step, s.direction, s.item, gate*width + u}).Float()
	}
	product := func(state []float64, gate, u int) (sum float64) {
		for k, x := range state {
			sum += x * s.weights.At([]int{s.direction, k, gate*width + u}).Float()
		}
		return sum
	}
	clip := func(x float64) float64 {
		if s.Clip == 0 {
			return x
		}
		return min(max(x, -s.Clip), s.Clip)
	}
	propose := func(x float64) float64 { return s.Candidate.of(clip(x)) }
	open := func(gate, u int) float64 {
		sum := data(gate, u) + product(h, gate, u)
		if s.Peepholes {
			sum += s.in[4].At([]int{s.direction, gate*width + u}).Float() * s.states[1][u]
		}
		return s.Gate.of(clip(sum))
	}

	reset := slices.Clone(h)
	if s.Cell == GRU {
		for u := range reset {
			reset[u] *= open(1, u)
		}
	}
	for u := range h {
		switch s.Cell {
		case RNN:
			s.states[0][u] = propose(data(0, u) + product(h, 0, u))
		case GRU:
			n := propose(data(2, u) + product(reset, 2, u))
			s.states[0][u] = n + open(0, u)*(h[u]-n)
		case GRUResetAfter:
			bias := s.in[3].At([]int{s.direction, u}).Float()
			n := propose(data(2, u) + open(1, u)*(product(h, 2, u)+bias))
			s.states[0][u] = n + open(0, u)*(h[u]-n)
		case LSTM:
			input, keep := open(0, u), open(2, u)
			if s.Coupled {
				keep = 1 - input
			}
			s.states[1][u] = keep*s.states[1][u] + input*propose(data(3, u)+product(h, 3, u))
			s.states[0][u] = open(1, u) * s.Candidate.of(s.states[1][u])
		}
	}
}
