package rebuild

import (
	"github.com/tenon/tenon/ir"
)

func mentions(block *ir.Block, v *ir.Value) bool {
	for use := range block.Uses() {
		if use == v {
			return true
		}
	}
	return false
}

// recursiveDefs returns the global functions that lie on a cycle of mentions, or between two.
// They are what is left once those that mention nothing, or that nothing mentions, are peeled off.
func recursiveDefs(m *ir.Module) map[string]bool {
	left := map[string]bool{}
	callees := map[string][]string{}
	callers := map[string][]string{}
	for _, def := range m.Defs {
		left[def.Name] = true
		for use := range def.Fn.Body.Uses() {
			if g, ok := use.Expr.(ir.Global); ok {
				callees[def.Name] = append(callees[def.Name], g.Name)
				callers[g.Name] = append(callers[g.Name], def.Name)
			}
		}
	}
	peel := func(edges, reverse map[string][]string) {
		var free []string
		degree := map[string]int{}
		for _, def := range m.Defs {
			degree[def.Name] = len(edges[def.Name])
			if degree[def.Name] == 0 {
				free = append(free, def.Name)
			}
		}
		for i := 0; i < len(free); i++ {
			delete(left, free[i])
			for _, name := range reverse[free[i]] {
				degree[name]--
				if degree[name] == 0 {
					free = append(free, name)
				}
			}
		}
	}
	peel(callees, callers)
	peel(callers, callees)
	return left
}
