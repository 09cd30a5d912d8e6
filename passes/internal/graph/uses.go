package graph

import "github.com/tenon/tenon/ir"

// countUses returns how often each value is an operand or a result in the module.
func countUses(m *ir.Module) map[*ir.Value]int {
	uses := map[*ir.Value]int{}
	for _, def := range m.Defs {
		for use := range def.Fn.Body.Uses() {
			uses[use]++
		}
	}
	return uses
}
