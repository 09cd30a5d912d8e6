// Package kernel describes the work that a back end does. Every operator decomposes into kernels,
// and a kernel is one family, such as a matrix product, followed by a fused scalar expression.
//
// Each family has a file here, with its record: its shape rule, what its axes mean, and its
// reference. See [FamilyDef]. Each arrangement of weights has a record too: see [PackingDef].
//
// A [Kernel] says what to compute, with no shapes. A [Call] gives the shape and strides of
// every operand and result, and the bytes arrive last, at each launch. [Reference] is the
// slow, obvious implementation that folds constants and is the oracle for every back end.
//
// Any operand may have any strides, zero and negative ones too, and any result may have any
// strides under which its elements are distinct. A back end must be right for all of them,
// and fast for those that the compiler arranges: see [Traits].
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

// A Call places a kernel's operands and result. After [Kernel.Broadcast], which is how a back
// end receives it, each operand of the epilogue has the result's shape, each of the prologue has
// the first operand's, and the axes that a family broadcasts have the same extents in all of its
// operands.
//
// An operand of the epilogue may be the very same view of memory as the result, so a back end
// reads such an element before it writes it, even with a partial sum. So may the data of a
// [Scatter], which then need not be copied. Nothing else overlaps the result.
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
