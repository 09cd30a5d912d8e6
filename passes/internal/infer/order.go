package infer

import "github.com/tenon/tenon/ir"

// calleesFirst returns the global functions, each after those that it mentions unless they are
// mutually recursive. A caller then sees all that is known of a callee's result.
func calleesFirst(m *ir.Module) []*ir.Def {
	if len(m.Defs) < 2 {
		return m.Defs
	}
	byName := make(map[string]*ir.Def, len(m.Defs))
	for _, def := range m.Defs {
		byName[def.Name] = def
	}
	type frame struct {
		def     *ir.Def
		callees []string
	}
	var order []*ir.Def
	var stack []frame
	seen := make(map[*ir.Def]bool, len(m.Defs))
	push := func(def *ir.Def) {
		if def != nil && !seen[def] {
			seen[def] = true
			stack = append(stack, frame{def, globalsOf(def.Fn.Body)})
		}
	}
	for _, root := range m.Defs {
		push(root)
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if len(top.callees) == 0 {
				order = append(order, top.def)
				stack = stack[:len(stack)-1]
				continue
			}
			callee := top.callees[0]
			top.callees = top.callees[1:]
			push(byName[callee])
		}
	}
	return order
}

// globalsOf returns the global functions that a block mentions. It looks into a shared tuple only
// once, since nothing has yet refused one that is too large to walk.
func globalsOf(body *ir.Block) (names []string) {
	seen := map[*ir.Value]bool{}
	var stack []*ir.Value
	look := func(operands ...*ir.Value) {
		stack = append(stack, operands...)
		for len(stack) > 0 {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			switch e := v.Expr.(type) {
			case ir.Global:
				names = append(names, e.Name)
			case ir.Tuple:
				if !seen[v] {
					seen[v] = true
					stack = append(stack, v.Args...)
				}
			}
		}
	}
	for v := range body.Walk() {
		look(v.Args...)
		for _, inner := range v.Blocks() {
			look(inner.Result)
		}
	}
	look(body.Result)
	return names
}
