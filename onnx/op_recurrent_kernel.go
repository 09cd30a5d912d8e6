package onnx

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The methods in this file convert a recurrent layer to two kernels: a product that projects its whole
// input, and a [kernel.Recurrent] that takes all the steps of both directions.

// kernelActivations holds the activations that a [kernel.Recurrent] has, with their default parameters.
var kernelActivations = map[string]kernel.Activation{
	"sigmoid": kernel.SigmoidActivation, "hardsigmoid": kernel.HardSigmoidActivation,
	"tanh": kernel.TanhActivation, "relu": kernel.ReLUActivation,
}

// asFamily returns the kernel that computes the layer, if there is one and the device runs it.
func (l *layer) asFamily() (kernel.Recurrent, bool) {
	f := kernel.Recurrent{Cell: l.kind, Reverse: l.reverse, Outputs: l.wants(0), Lengths: l.lengths != nil}
	if f.Cell == kernel.GRU && l.flag("linear_before_reset", false) {
		f.Cell = kernel.GRUResetAfter
	}
	if f.Cell == kernel.LSTM {
		f.Coupled = l.flag("input_forget", false)
		f.Peepholes = l.optional(7) != nil
	}
	f.Clip = l.float("clip", 0)
	if l.rounds || l.x.DType() == tensor.Float64 || l.has("clip") && !(f.Clip > 0) {
		return f, false
	}
	for i, named := range l.activations[:l.directions*len(l.functions)] {
		a := kernelActivations[strings.ToLower(named.name)]
		role := &f.Candidate
		if i%len(l.functions) == 0 && f.Cell != kernel.RNN {
			role = &f.Gate
		}
		if a == "" || !named.hasDefaults() || *role != "" && *role != a {
			return f, false
		}
		*role = a
	}
	if f.Cell == kernel.RNN {
		f.Gate = f.Candidate
	}
	return f, l.runs(f)
}

// padGates takes (directions, gates * hidden, ...), and pads each gate to the given width.
func (l *layer) padGates(x *ir.Value, gates int, width types.Dim) *ir.Value {
	x = l.regroup(x, 1, 1, types.Int(gates), l.hidden)
	return l.regroup(l.pad(x, 2, zero, width.Sub(l.hidden), nil), 1, 2, width.Mul(types.Int(gates)))
}

// inKernel returns the layer's outputs with the steps or the directions as their first axis.
func (l *layer) inKernel(f kernel.Recurrent) []*ir.Value {
	directions := types.Int(l.directions)
	steps, batch := l.dim(l.x, 0), l.dim(l.x, 1)
	panel := types.Int(kernel.PanelWidth)
	width := l.hidden.CeilDiv(panel).Mul(panel)
	columns := width.Mul(types.Int(f.Cell.Gates()))
	padded := func(x *ir.Value) *ir.Value { return l.padGates(x, f.Cell.Gates(), width) }

	data := l.widened(l.matmul(l.x, l.transposed(l.matrix(padded(l.weights), 2))))
	var operands []*ir.Value
	for _, state := range l.initial {
		operands = append(operands, l.widened(state))
	}
	// The kernel's own bias is the part of the state's that the reset gate scales. The rest joins the data.
	resetBias := l.zeros(tensor.Float32, directions, width)
	if l.inputBias != nil {
		inputBias, stateBias := padded(l.widened(l.inputBias)), padded(l.widened(l.stateBias))
		if f.Cell == kernel.GRUResetAfter {
			before := columns.Sub(width)
			resetBias = l.slice(stateBias, 1, before, width)
			stateBias = l.pad(l.slice(stateBias, 1, zero, before), 1, zero, width, nil)
		}
		data = l.add(data, l.flat(l.add(inputBias, stateBias)))
	}
	if f.Cell == kernel.GRUResetAfter {
		operands = append(operands, resetBias)
	}
	if f.Peepholes {
		peepholes := l.requireShape(l.widened(l.in(7)), "P", directions, l.hidden.Mul(types.Int(3)))
		operands = append(operands, l.padGates(peepholes, 3, width))
	}
	if f.Lengths {
		operands = append(operands, l.lengths)
	}
	data = l.permute(l.reshape(data, steps, batch, directions, columns), 0, 2, 1, 3)
	weights := ops.KernelPack.Call(l.Builder, kernel.Pack{Packing: kernel.Panels, Batch: 1}, l.transposed(padded(l.widened(l.recurrence))))
	rows := ops.KernelRecurrent.Call(l.Builder, f, slices.Concat([]*ir.Value{data, weights}, operands)...)

	outputs := []*ir.Value{l.zeros(l.x.DType(), steps, directions, batch, l.hidden)}
	first := zero // The row of the first state.
	if f.Outputs {
		outputs[0] = l.cast(l.slice(rows, 0, zero, steps), l.x.DType())
		first = steps
	}
	for i := range l.initial {
		outputs = append(outputs, l.cast(l.pick(rows, 0, first.Add(types.Int(i))), l.x.DType()))
	}
	return outputs
}
