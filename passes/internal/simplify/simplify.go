package simplify

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/tensor"
)

// Run removes work that changes nothing, and computes each value once. Every rule is exact,
// but for the rounding of a small power that becomes products.
func Run(m *ir.Module, _ env.Env) error {
	return ir.Rewrite(m, rules()...)
}

func rules() []ir.Rule {
	return []ir.Rule{DropIdentity, MergeViews, mergeShuffles, NarrowOperands, expandPower, decideSign, ShareValues()}
}

// DropIdentity removes operators that give back an operand.
func DropIdentity(b *ir.Builder, v *ir.Value) *ir.Value {
	if p, ok := v.Expr.(ir.Project); ok && v.Args[0].Expr == (ir.Tuple{}) {
		return v.Args[0].Args[p.Index]
	}
	if concat, ok := ops.TensorConcat.Match(v); ok {
		parts := b.Fields(v.Args[0])
		full := slices.DeleteFunc(slices.Clone(parts), func(p *ir.Value) bool { return p.Shape()[concat.Axis].Is(0) })
		if len(full) > 0 && (len(full) < len(parts) || len(full) == 1 || v.Args[0].Expr != ir.Tuple{}) {
			return ops.Reshaped(b, ops.Joined(b, concat.Axis, full...), v.Shape()...)
		}
		return nil
	}
	if !match.IsPure(v) || len(v.Args) == 0 {
		return nil
	}
	x := v.Args[0]
	op := match.ScalarOp(v)
	slice, isSlice := ops.ViewSlice.Match(v)
	transpose, isTranspose := ops.ViewTranspose.Match(v)
	sameShape := slices.Equal(x.Shape(), v.Shape())
	switch {
	case sameShape && (ops.ViewReshape.Is(v) || ops.ViewBroadcast.Is(v)),
		sameShape && isSlice && slice.Begin.Is(0) && slice.Step == 1,
		isTranspose && slices.IsSorted(transpose.Axes),
		op == kernel.Cast && x.DType() == v.DType():
		return x
	case op.Arity() == 2 && isNeutral(op, v.Args[1]), (op == kernel.Div || op == kernel.Pow) && match.IsUniform(v.Args[1], 1):
		return ops.Stretched(b, x, v.Shape()...)
	case isNeutral(op, x):
		return ops.Stretched(b, v.Args[1], v.Shape()...)
	}
	return nil
}

// isNeutral reports whether v is the identity of a commutative operation, as 1 is of a product. For floats,
// 0 is not the identity of a sum, since it turns -0 into 0.
func isNeutral(op kernel.Op, v *ir.Value) bool {
	switch op {
	case kernel.Mul:
		return match.IsUniform(v, 1)
	case kernel.And:
		return v.DType() == tensor.Bool && match.IsUniform(v, 1)
	case kernel.Add, kernel.Or:
		return !v.DType().IsFloat() && match.IsUniform(v, 0)
	}
	return false
}

// MergeViews makes one view of two transposes, two reshapes or two broadcasts in a row.
func MergeViews(b *ir.Builder, v *ir.Value) *ir.Value {
	if !match.IsView(v) || v.Operator() != v.Args[0].Operator() || ops.ViewSlice.Is(v) {
		return nil
	}
	x := v.Args[0].Args[0]
	if outer, ok := ops.ViewTranspose.Match(v); ok {
		inner, _ := ops.ViewTranspose.Match(v.Args[0])
		return ops.Permuted(b, x, strided.Permute(inner.Axes, outer.Axes)...)
	}
	if ops.ViewReshape.Is(v) {
		return ops.Reshaped(b, x, v.Shape()...)
	}
	return ops.Stretched(b, x, v.Shape()...)
}

// NarrowOperands applies a scalar operator before a broadcast instead of after it, where it has
// fewer elements to compute, and makes a literal of any operand that is one constant throughout.
func NarrowOperands(b *ir.Builder, v *ir.Value) *ir.Value {
	if match.ScalarOp(v) == 0 {
		return nil
	}
	args := slices.Clone(v.Args)
	for i, arg := range args {
		if s, ok := match.Uniform(arg); ok && (arg.Rank() > 0 || !arg.IsAtom()) {
			args[i] = ir.NewConst(tensor.FromScalar(s))
		} else if ops.ViewBroadcast.Is(arg) {
			args[i] = arg.Args[0]
		}
	}
	if slices.Equal(args, v.Args) {
		return nil
	}
	return ops.Stretched(b, match.Reapply(b, v, args...), v.Shape()...)
}

// expandPower computes a square or a cube by products.
func expandPower(b *ir.Builder, v *ir.Value) *ir.Value {
	if match.ScalarOp(v) != kernel.Pow || v.Args[1].Rank() > 0 {
		return nil
	}
	switch x := v.Args[0]; {
	case match.IsUniform(v.Args[1], 2):
		return ops.Multiply.Of(b, x, x)
	case match.IsUniform(v.Args[1], 3):
		return ops.Multiply.Of(b, ops.Multiply.Of(b, x, x), x)
	}
	return nil
}

// decideSign rewrites 0 <= iota as true. Exporters use that test to make a mask of full size
// out of one that has a single row.
func decideSign(b *ir.Builder, v *ir.Value) *ir.Value {
	if match.ScalarOp(v) != kernel.LessEqual || !match.IsUniform(v.Args[0], 0) || !ops.KernelIota.Is(match.BeneathViews(v.Args[1])) {
		return nil
	}
	return ops.Stretched(b, ops.Int(tensor.Bool, 1), v.Shape()...)
}
