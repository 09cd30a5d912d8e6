package static

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func (e *Evaluator) kernel(v *ir.Value, family kernel.Family) []Element {
	switch f := family.(type) {
	case kernel.Conv, kernel.Pool, kernel.Attention, kernel.Recurrent, kernel.Fourier, kernel.Suppress, kernel.Regions:
		return nil // Their cost is not bounded by their operands' sizes, and they compute no shapes.
	case kernel.Gather:
		return e.moved(v, f)
	case kernel.Scatter:
		if f.Op == kernel.Replace {
			return e.moved(v, f)
		}
	case kernel.Reduce:
		if op, ok := combiners[f.Op]; ok && !v.DType().IsFloat() && e.Constant(v.Args[0]) == nil {
			return e.reduced(v, op)
		}
	}
	operands := make([]*tensor.Tensor, len(v.Args))
	for i, arg := range v.Args {
		operands[i] = e.Constant(arg)
		if operands[i] == nil {
			return nil
		}
	}
	if result := run(family, operands, v.DType(), shapeOf(v)); result != nil {
		return elementsOf(result)
	}
	return nil
}

// moved follows elements through a gather or a scatter, by running it on their positions.
func (e *Evaluator) moved(v *ir.Value, family kernel.Family) []Element {
	var sources []Element
	operands := make([]*tensor.Tensor, len(v.Args))
	for i, arg := range v.Args {
		if i == 1 {
			operands[i] = e.Constant(arg)
			continue
		}
		var positions []int64
		for _, element := range e.padded(arg) {
			positions = append(positions, int64(len(sources)))
			sources = append(sources, element)
		}
		operands[i], _ = tensor.New(positions, shapeOf(arg)...) // There is one for each element.
	}
	if operands[1] == nil {
		return nil
	}
	positions := run(family, operands, tensor.Int64, shapeOf(v))
	if positions == nil {
		return nil
	}
	elements := make([]Element, positions.Len())
	for i := range elements {
		elements[i] = sources[positions.At(i).Int()]
	}
	return elements
}

var combiners = map[kernel.Reducer]kernel.Op{
	kernel.Sum: kernel.Add, kernel.Product: kernel.Mul, kernel.Minimum: kernel.Min, kernel.Maximum: kernel.Max,
}

func (e *Evaluator) reduced(v *ir.Value, op kernel.Op) []Element {
	// Stretching the result's positions over the operand says where each of its elements goes.
	result := make([]Element, kernel.Layout{Shape: shapeOf(v)}.Len())
	positions := make([]int, len(result))
	for i := range positions {
		positions[i] = i
	}
	layout, _ := kernel.Dense(shapeOf(v)...).Broadcast(shapeOf(v.Args[0]))
	started := make([]bool, len(result))
	elements := e.padded(v.Args[0])
	for i, at := range read(positions, layout, 0) {
		if started[at] {
			result[at] = e.apply(op, v.DType(), result[at], elements[i])
		} else {
			result[at], started[at] = elements[i], true
		}
	}
	return result
}

// run returns what a family makes of constants, or nil if it fails, as it then will in the run.
func run(family kernel.Family, operands []*tensor.Tensor, dtype tensor.DType, shape []int) *tensor.Tensor {
	k := &kernel.Kernel{Family: family, Value: dtype}
	call := kernel.Call{Result: kernel.Dense(shape...)}
	var data [][]byte
	for _, t := range operands {
		k.Operands = append(k.Operands, t.DType())
		call.Operands = append(call.Operands, kernel.Dense(t.Shape()...))
		data = append(data, t.Bytes())
	}
	result, err := tensor.Zeros(dtype, shape...)
	if err != nil {
		return nil
	}
	if call, err = k.Broadcast(call); err != nil || kernel.Reference(k, call, data, result.Bytes()) != nil {
		return nil
	}
	return result
}
