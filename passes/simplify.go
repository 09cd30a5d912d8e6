package passes

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

// simplify removes work that changes nothing, and computes each value once. Every rule is exact,
// but for the rounding of a small power that becomes products.
func simplify(m *ir.Module, _ Config) error {
	return ir.Rewrite(m, simplifications()...)
}

func simplifications() []ir.Rule {
	return []ir.Rule{dropIdentity, mergeViews, mergeShuffles, narrowOperands, expandPower, decideSign, shareValues()}
}

// applies reports whether m applies an operator anywhere.
func applies(m *ir.Module, op *ir.Operator) bool {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if op.Is(v) {
				return true
			}
		}
	}
	return false
}

// scalarOp returns the scalar operation that v applies, or 0.
func scalarOp(v *ir.Value) kernel.Op {
	if op := v.Operator(); op != nil {
		return op.Scalar
	}
	return 0
}

// isView reports whether v is its operand's elements, seen another way.
func isView(v *ir.Value) bool {
	return ops.ViewReshape.Is(v) || ops.ViewTranspose.Is(v) || ops.ViewSlice.Is(v) || ops.ViewBroadcast.Is(v)
}

// isPure reports whether v applies an operator that depends on nothing but its operands' values.
func isPure(v *ir.Value) bool {
	op := v.Operator()
	return op != nil && !op.Effect && !inDialect(v)
}

// uniform returns the element that fills v, if it is a small constant or a view of one.
func uniform(v *ir.Value) (tensor.Scalar, bool) {
	const maxLen = 4096
	c := viewed(v).Constant()
	if c == nil || c.Len() == 0 || c.Len() > maxLen {
		return tensor.Scalar{}, false
	}
	data, size := c.Bytes(), c.DType().Size()
	return c.At(0), bytes.Equal(data[size:], data[:len(data)-size])
}

func isUniform(v *ir.Value, x float64) bool {
	s, ok := uniform(v)
	return ok && s.Float() == x
}

// isLiteral reports whether v is the scalar x, which enlarges nothing that it is combined with.
func isLiteral(v *ir.Value, x float64) bool { return v.Rank() == 0 && isUniform(v, x) }

// dropIdentity removes operators that give back an operand.
func dropIdentity(b *ir.Builder, v *ir.Value) *ir.Value {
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
	if !isPure(v) || len(v.Args) == 0 {
		return nil
	}
	x, op := v.Args[0], scalarOp(v)
	slice, isSlice := ops.ViewSlice.Match(v)
	transpose, isTranspose := ops.ViewTranspose.Match(v)
	switch sameShape := slices.Equal(x.Shape(), v.Shape()); {
	case sameShape && (ops.ViewReshape.Is(v) || ops.ViewBroadcast.Is(v)),
		sameShape && isSlice && slice.Begin.Is(0) && slice.Step == 1,
		isTranspose && slices.IsSorted(transpose.Axes),
		op == kernel.Cast && x.DType() == v.DType():
		return x
	case op.Arity() == 2 && isNeutral(op, v.Args[1]), (op == kernel.Div || op == kernel.Pow) && isUniform(v.Args[1], 1):
		return ops.Stretched(b, x, v.Shape()...)
	case isNeutral(op, x):
		return ops.Stretched(b, v.Args[1], v.Shape()...)
	}
	return nil
}

// isNeutral reports whether a commutative operation leaves as it is whatever it combines with v.
// Adding 0 to a float does not: it turns -0 into 0.
func isNeutral(op kernel.Op, v *ir.Value) bool {
	switch op {
	case kernel.Mul:
		return isUniform(v, 1)
	case kernel.And:
		return v.DType() == tensor.Bool && isUniform(v, 1)
	case kernel.Add, kernel.Or:
		return !v.DType().IsFloat() && isUniform(v, 0)
	}
	return false
}

// mergeViews makes one view of two of a kind.
func mergeViews(b *ir.Builder, v *ir.Value) *ir.Value {
	if !isView(v) || v.Operator() != v.Args[0].Operator() || ops.ViewSlice.Is(v) {
		return nil
	}
	x := v.Args[0].Args[0]
	if outer, ok := ops.ViewTranspose.Match(v); ok {
		inner, _ := ops.ViewTranspose.Match(v.Args[0])
		return ops.Permuted(b, x, permute(inner.Axes, outer.Axes)...)
	}
	if ops.ViewReshape.Is(v) {
		return ops.Reshaped(b, x, v.Shape()...)
	}
	return ops.Stretched(b, x, v.Shape()...)
}

// narrowOperands applies a scalar operator before a broadcast instead of after it, where it has
// fewer elements to compute, and makes a literal of any operand that is one constant throughout.
func narrowOperands(b *ir.Builder, v *ir.Value) *ir.Value {
	if scalarOp(v) == 0 {
		return nil
	}
	args := slices.Clone(v.Args)
	for i, arg := range args {
		if s, ok := uniform(arg); ok && (arg.Rank() > 0 || !arg.IsAtom()) {
			args[i] = ir.NewConst(tensor.FromScalar(s))
		} else if ops.ViewBroadcast.Is(arg) {
			args[i] = arg.Args[0]
		}
	}
	if slices.Equal(args, v.Args) {
		return nil
	}
	return ops.Stretched(b, reapply(b, v, args...), v.Shape()...)
}

// reapply applies the operator of v, with its attributes, to other operands.
func reapply(b *ir.Builder, v *ir.Value, args ...*ir.Value) *ir.Value {
	return b.Apply(v.Expr.(*ir.Apply), args...)
}

// expandPower computes a square or a cube by products.
func expandPower(b *ir.Builder, v *ir.Value) *ir.Value {
	if scalarOp(v) != kernel.Pow || v.Args[1].Rank() > 0 {
		return nil
	}
	switch x := v.Args[0]; {
	case isUniform(v.Args[1], 2):
		return ops.Multiply.Of(b, x, x)
	case isUniform(v.Args[1], 3):
		return ops.Multiply.Of(b, ops.Multiply.Of(b, x, x), x)
	}
	return nil
}

// decideSign knows that no position is negative. Exporters test that to make a mask of full size
// out of one that has a single row.
func decideSign(b *ir.Builder, v *ir.Value) *ir.Value {
	if scalarOp(v) != kernel.LessEqual || !isUniform(v.Args[0], 0) || !ops.KernelIota.Is(viewed(v.Args[1])) {
		return nil
	}
	return ops.Stretched(b, ops.Int(tensor.Bool, 1), v.Shape()...)
}

// shareValues returns a rule that reuses an earlier binding of the same expression. It is the last
// of its set, since it assumes that a binding which it does not replace is added.
func shareValues() ir.Rule {
	// An operand is a value or, since equal literals need not be one value, a scalar.
	type operand struct {
		value   *ir.Value
		literal tensor.Scalar
	}
	type key struct {
		op   *ir.Operator
		args [4]operand
	}
	type binding struct {
		value *ir.Value
		block *ir.Block
	}
	const maxCandidates = 16 // That differ only in their attributes.
	seen := map[key][]binding{}
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		k := key{op: v.Operator()}
		if !isPure(v) || len(v.Args) > len(k.args) {
			return nil
		}
		for i, arg := range v.Args {
			if c, ok := arg.Expr.(ir.Const); ok && arg.Rank() == 0 {
				k.args[i].literal = c.Tensor.At(0)
			} else {
				k.args[i].value = arg
			}
		}
		for _, earlier := range seen[k] {
			if b.Within(earlier.block) && reflect.DeepEqual(earlier.value.Expr.(*ir.Apply).Attrs, v.Expr.(*ir.Apply).Attrs) {
				return earlier.value
			}
		}
		recent := seen[k][max(len(seen[k])-maxCandidates, 0):]
		seen[k] = append(recent, binding{v, b.Current()})
		return nil
	}
}

// permute returns the list whose element i is s[axes[i]].
func permute[T any](s []T, axes []int) []T {
	permuted := make([]T, len(axes))
	for i, axis := range axes {
		permuted[i] = s[axis]
	}
	return permuted
}

// inverse returns the permutation that undoes axes.
func inverse(axes []int) []int {
	undo := make([]int, len(axes))
	for i, axis := range axes {
		undo[axis] = i
	}
	return undo
}
