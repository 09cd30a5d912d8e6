package liveness

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
)

// An Invocation is a vm.invoke, with its number among the steps of its function.
type Invocation struct {
	Invoke *ir.Value
	Step   int
}

// Kernel returns the function that is run.
func (t Invocation) Kernel() *ir.Function { return t.Invoke.Args[0].Expr.(*ir.Function) }

// Operands returns the tensors that the kernel reads.
func (t Invocation) Operands() []*ir.Value { return t.Invoke.Args[1].Args }

// Result returns the tensor that the kernel writes.
func (t Invocation) Result() *ir.Value { return t.Invoke.Args[2].Args[0] }

// Scratch returns the kernel's working memory, or nil if it is given none.
func (t Invocation) Scratch() *ir.Value {
	if args := t.Invoke.Args; len(args) > 3 && len(args[3].Args) > 0 {
		return args[3].Args[0]
	}
	return nil
}

// Overwrites returns the operands that the kernel could write its result over. The caller must still
// check that the two roots have the same size, and that nothing reads the operand afterwards.
func (t Invocation) Overwrites(m *ir.Module) (operands []*ir.Value) {
	var safe []bool
	for _, operand := range t.Operands() {
		root := dialect.RootTensor(operand)
		sameType := operand.DType() == t.Result().DType() && slices.Equal(operand.Shape(), t.Result().Shape())
		if !sameType || !memory.AllocTensor.Is(root) {
			continue
		}
		if safe == nil {
			safe = fused.Overwritable(m, t.Kernel())
		}
		// Every operand in that root must be read element by element, just where the result is written.
		usable := true
		for i, other := range t.Operands() {
			usable = usable && (dialect.RootTensor(other) != root || safe[i] && dialect.SameLayout(other, t.Result()))
		}
		if usable {
			operands = append(operands, operand)
		}
	}
	return operands
}
