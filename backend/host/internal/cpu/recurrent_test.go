package cpu

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

var cells = []kernel.Cell{kernel.RNN, kernel.GRU, kernel.GRUResetAfter, kernel.LSTM}

// recurrent makes a call of the cell. Its weights are small, so that no step magnifies an error.
func (t *trial) recurrent(cell kernel.Cell, steps, directions, batch, units int) {
	f := kernel.Recurrent{
		Cell:      cell,
		Gate:      pick(t, kernel.SigmoidActivation, kernel.HardSigmoidActivation),
		Candidate: pick(t, kernel.TanhActivation, kernel.ReLUActivation),
		Reverse:   t.IntN(2) == 0, Outputs: t.IntN(4) > 0, Lengths: t.IntN(2) == 0,
		Clip: pick(t, 0, 0, 0.5), Peepholes: cell == kernel.LSTM && t.IntN(2) == 0, Coupled: cell == kernel.LSTM && t.IntN(3) == 0,
	}
	rows := cell.States()
	if f.Outputs {
		rows += steps
	}
	width := roundUp(units, kernel.PanelWidth)
	t.family(f, f32, rows, directions, batch, units)
	t.operand(f32, steps, directions, batch, cell.Gates()*width)
	weights := t.operand(f32, directions, cell.Gates()*width/kernel.PanelWidth, units, kernel.PanelWidth)
	for word := range slices.Chunk(weights, 4) {
		tensor.FloatScalar(f32, tensor.LoadScalar(f32, word).Float()/math.Sqrt(float64(units))).Store(word)
	}
	for range cell.States() {
		t.operand(f32, directions, batch, units)
	}
	if cell == kernel.GRUResetAfter {
		t.operand(f32, directions, width)
	}
	if f.Peepholes {
		t.operand(f32, directions, 3*width)
	}
	if f.Lengths {
		for word := range slices.Chunk(t.operand(tensor.Int64, batch), 8) {
			binary.LittleEndian.PutUint64(word, uint64(t.IntN(steps+3)-1))
		}
	}
}

func randomRecurrent(t *trial) {
	s := t.sizes(600, 70, 100)
	t.recurrent(pick(t, cells...), t.IntN(5), pick(t, 1, 2), s[0], s[1])
}

func TestThreadsShareTheUnitsOfALargeRecurrentLayer(t *testing.T) {
	all := engines(t)
	for seed, cell := range cells {
		call := newTrial(t, seed)
		call.recurrent(cell, 3, 1+seed%2, 2, map[int]int{1: 410, 3: 330, 4: 210}[cell.Gates()])
		call.check(all)
		task, _ := call.bind(all[len(all)-1])
		assert.Len(t, task.phases, 3, "%s should run in lockstep", cell)
	}
}
