package liveness

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
)

// A Invocation is a vm.invoke, with its place among the steps of its function.
type Invocation struct {
	Invoke *ir.Value
	Step   int
}

func (t Invocation) Kernel() *ir.Function { return t.Invoke.Args[0].Expr.(*ir.Function) }

func (t Invocation) Operands() []*ir.Value { return t.Invoke.Args[1].Args }

func (t Invocation) Result() *ir.Value { return t.Invoke.Args[2].Args[0] }

// Scratch returns nil if there is none.
func (t Invocation) Scratch() *ir.Value {
	if args := t.Invoke.Args; len(args) > 3 && len(args[3].Args) > 0 {
		return args[3].Args[0]
	}
	return nil
}

// Overwrites returns the operands whose roots the result's could share bytes with, if they were of
// one size, and the operand died as the result was born.
func (t Invocation) Overwrites(m *ir.Module) (operands []*ir.Value) {
	var safe []bool
	for _, operand := range t.Operands() {
		root, usable := dialect.RootTensor(operand), operand.DType() == t.Result().DType() && slices.Equal(operand.Shape(), t.Result().Shape())
		if usable = usable && memory.AllocTensor.Is(root); usable && safe == nil {
			safe = fused.Overwritable(m, t.Kernel())
		}
		for i, other := range t.Operands() {
			usable = usable && (dialect.RootTensor(other) != root || safe[i] && dialect.SameLayout(other, t.Result()))
		}
		if usable {
			operands = append(operands, operand)
		}
	}
	return operands
}
