package passes

import (
	"slices"
	"sync"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
)

// commute exchanges operators where the other order is less work.
func commute(m *ir.Module, _ Config) error {
	var rules []ir.Rule
	uses := sync.OnceValue(func() map[*ir.Value]int { return ir.CountUses(m) })
	if applies(m, ops.KernelPool.Operator) {
		rules = append(rules, poolFirst(uses()))
	}
	if applies(m, ops.KernelConv.Operator) {
		rules = append(rules, enlargeLast(uses()))
	}
	if applies(m, ops.Multiply.Operator) || applies(m, ops.Divide.Operator) {
		rules = append(rules, scaler{uses(), constants{}, map[*ir.Value]bool{}}.rule)
	}
	if applies(m, ops.KernelGather.Operator) {
		rules = append(rules, tabulate(m))
	}
	if rules == nil {
		return nil
	}
	return ir.Rewrite(m, append(rules, mergeViews)...)
}

// unbiased returns what v adds a row to, with that row, or else v and nil.
func unbiased(v *ir.Value, uses map[*ir.Value]int) (x, bias *ir.Value) {
	if scalarOp(v) == kernel.Add && uses[v] == 1 {
		for i, x := range v.Args {
			if x.Family() != nil && slices.Equal(x.Shape(), v.Shape()) && isRow(v.Args[1-i]) {
				return x, v.Args[1-i]
			}
		}
	}
	return v, nil
}

// poolFirst returns a rule that averages before a pointwise convolution and its bias, instead of
// after them, so that they have fewer pixels. Only the rounding changes.
func poolFirst(uses map[*ir.Value]int) ir.Rule {
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		pool, ok := ops.KernelPool.Match(v)
		if !ok || pool.Op != kernel.Mean || len(pool.Size) == 0 || slices.Max(pool.Pads) > 0 || slices.Min(pool.Strides) < 2 {
			return nil
		}
		conv, bias := unbiased(v.Args[0], uses)
		if uses[conv] != 1 || !isPointwise(conv) {
			return nil
		}
		y := reapply(b, conv, reapply(b, v, conv.Args[0]), conv.Args[1])
		return ops.Affine(b, y, nil, bias)
	}
}

// isRow reports whether v varies along its last axis at most.
func isRow(v *ir.Value) bool { return v.Shape()[:max(v.Rank()-1, 0)].Len().Is(1) }

// isPointwise reports whether v convolves floats, each pixel by itself.
func isPointwise(v *ir.Value) bool {
	a, ok := ops.KernelConv.Match(v)
	return ok && a.Packing == kernel.Unpacked && v.DType().IsFloat() && v.DType() == v.Args[0].DType() &&
		batchOf(v.Args[1]).Len().Is(1) && slices.Max(a.Strides) == 1 && slices.Max(a.Pads) == 0
}

// maxTable is the most elements in a table that tabulate computes with, and so keeps a copy of.
const maxTable = 1 << 16

// tabulate returns a rule that applies a scalar operator to a small constant table, once, instead
// of to the rows that are gathered from it, unless those are stored anyway. It is exact.
func tabulate(m *ir.Module) ir.Rule {
	constant, stored := constants{}, map[*ir.Value]bool{}
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			for operand := range v.Operands() {
				stored[operand] = stored[operand] || scalarOp(v) == 0
			}
		}
	}
	isLookup := func(v *ir.Value) bool {
		a, ok := ops.KernelGather.Match(v)
		if !ok || stored[v] || !constant.has(v.Args[0]) || a.Axis != v.Rank()-2 || v.Shape()[v.Rank()-1] != v.Args[0].Shape()[v.Rank()-1] {
			return false
		}
		size, _ := v.Args[0].Shape().Len().Const()
		return size <= maxTable
	}
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		if constant.note(v) || scalarOp(v) == 0 {
			return nil
		}
		at := slices.IndexFunc(v.Args, isLookup)
		if at < 0 || !slices.Equal(v.Args[at].Shape(), v.Shape()) {
			return nil
		}
		lookup, args := v.Args[at], slices.Clone(v.Args)
		for i, arg := range args {
			if isLookup(arg) && sameLookup(arg, lookup) {
				args[i] = arg.Args[0]
			} else if !constant.has(arg) || !isRow(arg) {
				return nil
			}
		}
		rows := reapply(b, lookup, reapply(b, v, args...), lookup.Args[1])
		stored[rows] = stored[v]
		return rows
	}
}

// sameLookup reports whether two gathers take the same places of their tables.
func sameLookup(v, w *ir.Value) bool {
	return v.Family() == w.Family() && v.Args[1] == w.Args[1] && slices.Equal(v.Args[0].Shape(), w.Args[0].Shape())
}
