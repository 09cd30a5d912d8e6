// Package groupsize finds the operators of a module that depend on its group of ranks, and tells them
// the size of the group.
package groupsize

import (
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/comm"
	"github.com/tenon/tenon/types"
)

// Bind gives the size of the group to each operator of m that does not state
// one. If ranks is 0, the size is unknown, and those operators get 1. Otherwise
// it is an error for an operator to state another size.
func Bind(m *ir.Module, ranks int) error {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			e, ok := v.Expr.(*ir.Apply)
			if !ok || !dependsOnGroup(e) {
				continue
			}
			literal := e.Attrs.Get("ranks")
			switch stated, isNumber := ir.Integer(literal); {
			case literal == nil || isNumber && stated == 0:
				v.Expr = &ir.Apply{Name: e.Name, Attrs: e.Attrs.With("ranks", ir.Dim{Dim: types.Int(max(ranks, 1))})}
			case isNumber && ranks != 0 && stated != int64(ranks):
				return v.Span.Errorf("%s is for a group of %d ranks, but this group has %d", e.Name, stated, ranks)
			}
		}
	}
	return nil
}

// First returns the first binding of m that depends on the group, or nil if there is none.
func First(m *ir.Module) *ir.Value {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if e, ok := v.Expr.(*ir.Apply); ok && dependsOnGroup(e) {
				return v
			}
		}
	}
	return nil
}

func dependsOnGroup(e *ir.Apply) bool {
	return strings.HasPrefix(e.Name, "collective.") || e.Name == comm.Into.Name || e.Name == comm.RankInto.Name
}
