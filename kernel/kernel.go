package kernel

import "github.com/tenon/tenon/tensor"

// A Kernel computes one result. Its family gives a value for each element of the result,
// and the epilogue turns that value into the element.
type Kernel struct {
	Family Family
	// Operands lists the family's operands, then those that only the prologue or only the epilogue loads.
	Operands []tensor.DType
	// Value is the dtype of the family's value, or zero for a [Map].
	Value tensor.DType
	// Prologue, unless it is empty, computes what the family reads in place of its first operand,
	// which it may load. It is allowed only where [Kernel.TakesPrologue], and a device may decline it.
	Prologue Expr
	// Epilogue may be empty, except in a [Map].
	Epilogue Expr
}

// Result returns the dtype of k's result.
func (k *Kernel) Result() tensor.DType {
	if len(k.Epilogue) == 0 {
		return k.Value
	}
	return k.Epilogue[len(k.Epilogue)-1].DType
}

// A Call gives the layouts of a kernel's operands and result. A back end
// receives it after [Kernel.Broadcast]. By then each operand of the epilogue
// has the result's shape, each operand of the prologue has the first operand's
// shape, and the axes that a family broadcasts have the same extents in all of
// its operands.
//
// An operand of the epilogue may be the very same view of memory as the result.
// So a back end must read each element of such an operand before it writes
// anything there, even a partial sum. The data of a [Scatter] may be the
// result's view too, and then need not be copied. Nothing else overlaps the
// result.
type Call struct {
	Operands []Layout
	Result   Layout
}

// Broadcast stretches the operands of c, by strides of 0, as [Call] describes.
func (k *Kernel) Broadcast(c Call) (Call, error) {
	traits := k.Family.Traits()
	out := Call{Operands: make([]Layout, len(c.Operands)), Result: c.Result}
	for i, operand := range c.Operands {
		shape := c.Result.Shape
		if i < traits.Operands {
			shape = recordOf(k.Family).broadcast(k.Family, c, i)
		} else if k.Prologue.loads(i) {
			shape = out.Operands[0].Shape
		}
		var err error
		if out.Operands[i], err = operand.Broadcast(shape); err != nil {
			return Call{}, err
		}
	}
	return out, nil
}
