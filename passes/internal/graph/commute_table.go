package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
)

// maxTable is the most elements in a table that tabulate computes with, and so keeps a copy of.
const maxTable = 1 << 16

// tabulate returns a rule that applies a scalar operator to a small constant table, once, instead
// of to the rows that are gathered from it, unless those are stored anyway. It is exact.
func tabulate(m *ir.Module) ir.Rule {
	constant := match.Constants{}
	stored := map[*ir.Value]bool{}
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			for operand := range v.Operands() {
				stored[operand] = stored[operand] || match.ScalarOp(v) == 0
			}
		}
	}
	isLookup := func(v *ir.Value) bool {
		a, ok := ops.KernelGather.Match(v)
		if !ok || stored[v] || !constant.Has(v.Args[0]) || a.Axis != v.Rank()-2 || v.Shape()[v.Rank()-1] != v.Args[0].Shape()[v.Rank()-1] {
			return false
		}
		size, _ := v.Args[0].Shape().Len().Const()
		return size <= maxTable
	}
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		if constant.Note(v) || match.ScalarOp(v) == 0 {
			return nil
		}
		at := slices.IndexFunc(v.Args, isLookup)
		if at < 0 || !slices.Equal(v.Args[at].Shape(), v.Shape()) {
			return nil
		}
		lookup := v.Args[at]
		args := slices.Clone(v.Args)
		for i, arg := range args {
			if isLookup(arg) && sameLookup(arg, lookup) {
				args[i] = arg.Args[0]
			} else if !constant.Has(arg) || !isRow(arg) {
				return nil
			}
		}
		rows := match.Reapply(b, lookup, match.Reapply(b, v, args...), lookup.Args[1])
		stored[rows] = stored[v]
		return rows
	}
}

// sameLookup reports whether two gathers take the same places of their tables.
func sameLookup(v, w *ir.Value) bool {
	return v.Family() == w.Family() && v.Args[1] == w.Args[1] && slices.Equal(v.Args[0].Shape(), w.Args[0].Shape())
}
