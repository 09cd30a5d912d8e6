package kernel

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Reference computes k, one element at a time. The call is already broadcast, and each slice of
// bytes begins at the lowest element of its layout. A family accumulates floats in float64 and
// integers in 64 bits, and its value and each node of the epilogue are then rounded to their dtype.
//
// After an [IndexError] the result is partly written.
func Reference(k *Kernel, c Call, operands [][]byte, result []byte) error {
	if err := k.Check(c); err != nil {
		return err
	}
	if len(operands) != len(c.Operands) {
		return fmt.Errorf("%v: %d buffers for %d operands", k, len(operands), len(c.Operands))
	}
	in := make([]View, len(operands))
	var err error
	for i := range in {
		if in[i], err = newView(k.Operands[i], c.Operands[i], operands[i]); err != nil {
			return fmt.Errorf("%v: operand %d: %w", k, i, err)
		}
	}
	out, err := newView(k.Result(), c.Result, result)
	if err != nil {
		return fmt.Errorf("%v: the result: %w", k, err)
	}
	traits := k.Family.Traits()
	if out.Len() == 0 && !traits.RunsEmpty {
		return nil
	}
	family := slices.Clone(in[:traits.Operands])
	if len(k.Prologue) > 0 {
		family[0] = newDenseView(types.Tensor{Shape: types.Ints(in[0].Shape...), DType: in[0].DType})
		k.Prologue.apply(family[0], View{}, in)
	}
	if len(k.Epilogue) == 0 {
		return recordOf(k.Family).reference(k.Family, family, out)
	}
	value := newDenseView(types.Tensor{Shape: types.Ints(out.Shape...), DType: k.Value})
	if err := recordOf(k.Family).reference(k.Family, family, value); err != nil {
		return err
	}
	k.Epilogue.apply(out, value, in)
	return nil
}

// apply evaluates e for each element of out. The family's value has no dtype if there is none.
func (e Expr) apply(out, value View, operands []View) {
	nodes := make([]tensor.Scalar, len(e))
	for at := range out.Coordinates() {
		var x tensor.Scalar
		if value.DType != 0 {
			x = value.At(at)
		}
		out.Set(at, e.evaluate(nodes, x, operands, at))
	}
}
