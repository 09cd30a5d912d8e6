package match

import (
	"strings"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// LazyUses returns a function that counts the uses in a block, if it is ever called.
func LazyUses(block *ir.Block) func() map[*ir.Value]int {
	var uses map[*ir.Value]int
	return func() map[*ir.Value]int {
		if uses == nil {
			uses = map[*ir.Value]int{}
			for use := range block.Uses() {
				uses[use]++
			}
		}
		return uses
	}
}

// InDialect reports whether v applies an operator that works on memory, and not on values.
func InDialect(v *ir.Value) bool {
	e, ok := v.Expr.(*ir.Apply)
	if !ok {
		return false
	}
	family, _, _ := strings.Cut(e.Name, ".")
	return family == "memory" || family == "vm" || family == "scoped"
}

// IsKernelCall reports whether v calls a Primitive function, as fuse leaves it.
func IsKernelCall(v *ir.Value) bool {
	_, ok := v.Expr.(ir.Call)
	return ok && IsKernel(v.Args[0])
}

// IsKernel reports whether v is a Primitive function.
func IsKernel(v *ir.Value) bool {
	fn, ok := v.Expr.(*ir.Function)
	return ok && fn.Attrs.Flag(ir.AttrPrimitive)
}

// DescribeCall returns the kernel of a call for which [IsKernelCall] holds.
func DescribeCall(call *ir.Value) *fused.Kernel {
	return fused.Describe(call.Args[0].Expr.(*ir.Function))
}

// IsBranch reports whether v is an if or a match.
func IsBranch(v *ir.Value) bool {
	switch v.Expr.(type) {
	case *ir.If, *ir.Match:
		return true
	}
	return false
}

// MaxViewChain bounds how far a rule follows a chain of views, which keeps a sweep linear.
const MaxViewChain = 16

// BeneathViews returns the first value under v that is not a view. It gives up after [MaxViewChain] views.
func BeneathViews(v *ir.Value) *ir.Value {
	for i := 0; i < MaxViewChain && IsView(v); i++ {
		v = v.Args[0]
	}
	return v
}

// BeneathReshape returns what v is a reshape of, or else v.
func BeneathReshape(v *ir.Value) *ir.Value {
	if ops.ViewReshape.Is(v) {
		return v.Args[0]
	}
	return v
}

// Applies reports whether m applies an operator anywhere.
func Applies(m *ir.Module, op *ir.Operator) bool {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if op.Is(v) {
				return true
			}
		}
	}
	return false
}

// ScalarOp returns the scalar operation that v applies, or 0.
func ScalarOp(v *ir.Value) kernel.Op {
	if op := v.Operator(); op != nil {
		return op.Scalar
	}
	return 0
}

// IsView reports whether v is its operand's elements, seen another way.
func IsView(v *ir.Value) bool {
	return ops.ViewReshape.Is(v) || ops.ViewTranspose.Is(v) || ops.ViewSlice.Is(v) || ops.ViewBroadcast.Is(v)
}

// IsPure reports whether v applies an operator that depends on nothing but its operands' values.
func IsPure(v *ir.Value) bool {
	op := v.Operator()
	return op != nil && !op.Effect && !InDialect(v)
}

// OperandShapes returns the shape of each argument of v.
func OperandShapes(v *ir.Value) []types.Shape {
	shapes := make([]types.Shape, len(v.Args))
	for i, arg := range v.Args {
		shapes[i] = arg.Shape()
	}
	return shapes
}
