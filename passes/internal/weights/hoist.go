package weights

import (
	"slices"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// Hoist moves every computation that depends only on constants into a function that runs once, at
// load. That is where weights are packed. A mere view of a constant stays, and costs nothing.
func Hoist(m *ir.Module, _ env.Env) error {
	h := &hoister{
		constant: match.Constants{}, index: map[*ir.Value]int{}, body: &ir.Block{},
		moved: map[*ir.Value]*ir.Value{}, computed: map[*ir.Value]*ir.Value{},
	}
	var users []*ir.Def
	for _, def := range m.Defs {
		if def.Name == ir.Main {
			h.always = def.Fn.Body
		}
		before := h.found
		if !def.Fn.Attrs.Flag(ir.AttrOnce) && h.block(def.Fn.Body) > before {
			users = append(users, def)
		}
	}
	if len(users) == 0 {
		return nil
	}
	name := "weights"
	for i := 1; m.Def(name) != nil; i++ {
		name = "weights_" + strconv.Itoa(i)
	}
	h.body.Result = ir.NewTuple(h.results...)
	once := &ir.Function{Attrs: ir.Attrs{}.With(ir.AttrOnce, ir.Dim{Dim: types.Int(1)}), Body: h.body}
	global := &ir.Value{Expr: ir.Global{Name: name}, Type: once.Type()}
	for _, def := range users {
		call := &ir.Value{Name: "weights", Expr: ir.Call{}, Args: []*ir.Value{global}, Type: h.body.Result.Type, Span: def.Span}
		for v := range def.Fn.Body.Walk() {
			if i, ok := h.index[v]; ok {
				v.Expr, v.Args = ir.Project{Index: i}, []*ir.Value{call}
			}
		}
		def.Fn.Body.Bindings = slices.Insert(def.Fn.Body.Bindings, 0, call)
	}
	m.Defs = append(m.Defs, &ir.Def{Name: name, Fn: once, Type: once.Type(), Span: users[0].Span})
	ir.Prune(m)
	return nil
}

type hoister struct {
	constant match.Constants
	index    map[*ir.Value]int       // The result that stands for a hoisted value.
	moved    map[*ir.Value]*ir.Value // The copy of a constant value in the new function.
	computed map[*ir.Value]*ir.Value // The constant value itself or, for a view, the one beneath it.
	results  []*ir.Value
	body     *ir.Block
	always   *ir.Block // The block that every run evaluates.
	found    int       // Counts the uses of hoisted values.
}

// block hoists the constant values that the rest of a block uses, and returns h.found.
func (h *hoister) block(block *ir.Block) int {
	for _, v := range block.Bindings {
		if (block == h.always || !mayFail(v)) && h.constant.Note(v) {
			h.move(v)
			continue
		}
		for operand := range v.Operands() {
			h.export(operand)
		}
		if !match.IsKernel(v) {
			for _, inner := range v.Blocks() {
				h.block(inner)
			}
		}
	}
	for leaf := range block.Result.Leaves() {
		h.export(leaf)
	}
	return h.found
}

// move copies a binding that depends only on constants into the new function.
func (h *hoister) move(v *ir.Value) {
	h.computed[v] = v
	if match.IsView(v) {
		h.computed[v] = h.computed[v.Args[0]]
	}
	moved := *v
	moved.Args = match.Substituted(v.Args, h.moved)
	h.moved[v] = &moved
	h.body.Bindings = append(h.body.Bindings, &moved)
}

// export makes v a result of the new function, if it has been moved there. For a view it exports what is viewed.
func (h *hoister) export(v *ir.Value) {
	v = h.computed[v]
	moved, ok := h.moved[v]
	if !ok {
		return
	}
	h.found++
	if _, ok := h.index[v]; !ok {
		h.index[v] = len(h.results)
		h.results = append(h.results, moved)
	}
}

// mayFail reports whether v could stop the run, which it must not do from a branch never taken.
func mayFail(v *ir.Value) bool {
	return v.Family() != nil && v.Family().Traits().MayFail
}
