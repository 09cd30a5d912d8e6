package selftest

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

// recurrent returns a call of f. Its weights are small, so that no step magnifies an error.
func recurrent(f kernel.Recurrent, steps, directions, batch, units int) spec {
	panels := (units + kernel.PanelWidth - 1) / kernel.PanelWidth
	width := panels * kernel.PanelWidth
	gates := f.Cell.Gates()
	state := of(f32, directions, batch, units)
	weights := of(f32, directions, gates*panels, units, kernel.PanelWidth).holding(between(-1/float64(units), 1/float64(units)))
	operands := []operand{of(f32, steps, directions, batch, gates*width), weights, state}
	if f.Cell == kernel.LSTM {
		operands = append(operands, state)
	}
	if f.Cell == kernel.GRUResetAfter {
		operands = append(operands, of(f32, directions, width))
	}
	if f.Peepholes {
		operands = append(operands, of(f32, directions, 3*width))
	}
	if f.Lengths {
		operands = append(operands, of(i64, batch).holding(cycle(2, 99, 0, 3, -1)))
	}
	rows := f.Cell.States()
	if f.Outputs {
		rows += steps
	}
	return call(f, f32, ints{rows, directions, batch, units}, operands...)
}

func recurrentCases() []spec {
	var specs []spec
	for _, cell := range []kernel.Cell{kernel.RNN, kernel.GRU, kernel.GRUResetAfter, kernel.LSTM} {
		usual := kernel.Recurrent{Cell: cell, Gate: kernel.SigmoidActivation, Candidate: kernel.TanhActivation, Outputs: true}
		ragged := kernel.Recurrent{Cell: cell, Gate: kernel.HardSigmoidActivation, Candidate: kernel.ReLUActivation, Outputs: true, Lengths: true}
		ragged.Clip = 0.75
		ragged.Peepholes = cell == kernel.LSTM
		ragged.Coupled = cell == kernel.LSTM
		specs = append(specs, recurrent(usual, 3, 1, 1, 70), recurrent(ragged, 4, 2, 5, 5))
	}
	last := kernel.Recurrent{Cell: kernel.LSTM, Gate: kernel.SigmoidActivation, Candidate: kernel.TanhActivation, Reverse: true}
	return slices.Concat(specs, recurrent(last, 3, 1, 2, 18).inEveryStyle(), []spec{recurrent(last, 0, 2, 2, 3), recurrent(last, 2, 1, 0, 3)})
}
