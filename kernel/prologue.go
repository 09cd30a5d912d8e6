package kernel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/tensor"
)

// TakesPrologue reports whether k may have a prologue, given the shape of its second operand. It
// must be a product of float32 that reads each row of data for one row of the result: a [MatMul],
// or a [Conv] with a window of one tap, strides of 1 and no padding.
func (k *Kernel) TakesPrologue(weights []int) bool {
	if len(k.Operands) < 2 || k.Operands[0] != tensor.Float32 || k.Operands[1] != tensor.Float32 || k.Value != tensor.Float32 {
		return false
	}
	return recordOf(k.Family).prologue(k.Family, weights)
}

// loads reports whether e loads the numbered operand.
func (e Expr) loads(operand int) bool {
	return slices.ContainsFunc(e, func(n Node) bool { return n.Op == Load && n.Args[0] == operand })
}

// prologue returns the prologue as a [Map] kernel of its own, and a call of
// that kernel with a dense result.
func (k *Kernel) prologue(c Call) (*Kernel, Call) {
	return &Kernel{Family: Map{}, Operands: k.Operands, Epilogue: k.Prologue}, Call{c.Operands, Dense(c.Operands[0].Shape...)}
}

// checkPrologue checks the prologue of a call whose family has been checked
// already.
func (k *Kernel) checkPrologue(c Call) error {
	if len(k.Prologue) == 0 {
		return nil
	}
	if len(c.Operands) < 2 || !k.TakesPrologue(c.Operands[1].Shape) {
		return errors.New("it cannot have a prologue")
	}
	m, call := k.prologue(c)
	for i, n := range k.Prologue {
		if err := m.checkNode(i, call); err != nil {
			return fmt.Errorf("node %d of the prologue, %v: %w", i, n.Op, err)
		}
	}
	return wantDType("the prologue's", m.Result(), k.Operands[0])
}
