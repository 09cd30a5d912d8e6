package gen

import (
	"cmp"
	"math"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Recurrent]{
		Bind: (*planner).recurrent, Scratch: recurrentScratch, Packings: []kernel.Packing{kernel.Panels},
	})
}

// statePlanes is the number of vectors that a sequence keeps in the scratch: see recurrent.cu.
const statePlanes = 3

func recurrentScratch(_ kernel.Recurrent, operands []types.Shape, _ types.Shape) types.Dim {
	return operands[2].Len().Mul(types.Int(statePlanes * tensor.Float32.Size()))
}

// activationSources holds each activation as an expression in x.
var activationSources = map[kernel.Activation]string{
	kernel.SigmoidActivation:     "op_sigmoid(x)",
	kernel.HardSigmoidActivation: "op_min(op_max(0.2f * x + 0.5f, 0.0f), 1.0f)",
	kernel.TanhActivation:        "tanh(x)",
	kernel.ReLUActivation:        "op_max(x, 0.0f)",
}

func (p *planner) recurrent(f kernel.Recurrent) {
	const fewUnits, threadsForFew, threadsForMany = 64, 64, 512
	x, hidden := p.operand(0), p.operand(2)
	directions, batch, units := hidden.Shape[0], hidden.Shape[1], hidden.Shape[2]
	threads := threadsForMany
	if units <= fewUnits {
		threads = threadsForFew
	}
	s := p.begin("recurrent", threads)
	byAxis := func(name string, a array) {
		groups := make([]group, len(a.Shape))
		for axis := range groups {
			groups[axis] = pick(a.Layout, axis)
		}
		s.view(name, a, 1, groups...)
	}
	byAxis("x", x)
	byAxis("weights", p.operand(1))
	byAxis("hidden", hidden)
	byAxis("out", p.result())
	switch f.Cell {
	case kernel.LSTM:
		s.printf("#define LSTM")
		byAxis("cell", p.operand(3))
	case kernel.GRUResetAfter:
		s.printf("#define GRU_RESET_AFTER")
		byAxis("bias", p.operand(3))
	case kernel.GRU:
		s.printf("#define GRU")
	case kernel.RNN:
	}
	if f.Peepholes {
		s.printf("#define PEEPHOLES")
		byAxis("peepholes", p.operand(4))
	}
	if f.Lengths {
		s.printf("#define LENGTHS")
		byAxis("lengths", p.operand(f.Traits().Operands-1))
	}
	planes := p.temporary(tensor.Float32, statePlanes*hidden.Len())
	s.reach(planes.Len())
	s.pointer("planes", tensor.Float32, Pointer{Buffer: planes.buffer, Offset: planes.offset, Align: tensor.Float32.Size()})
	s.constant("PLANES", statePlanes)
	s.constant("PANEL", kernel.PanelWidth)
	s.real("clip", tensor.Float32, cmp.Or(f.Clip, math.Inf(1)))
	s.flag("COUPLED", f.Coupled)
	s.flag("REVERSE", f.Reverse)
	s.flag("OUTPUTS", f.Outputs)
	s.printf("DEV float gate_function(float x) { return %s; }", activationSources[f.Gate])
	s.printf("DEV float candidate_function(float x) { return %s; }", activationSources[f.Candidate])
	s.param("steps", x.Shape[0])
	s.divisor("batch", batch)
	s.param("units", units)
	s.param("width", x.Shape[3]/f.Cell.Gates())
	s.end(directions*batch, "recurrent")
}
