package passes

import (
	"slices"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// hoist moves every computation that depends only on constants into a function that runs once, at
// load. That is where weights are packed. A mere view of a constant stays, and costs nothing.
func hoist(m *ir.Module, _ Config) error {
	h := &hoister{
		constant: constants{}, index: map[*ir.Value]int{}, body: &ir.Block{},
		moved: map[*ir.Value]*ir.Value{}, computed: map[*ir.Value]*ir.Value{},
	}
	var users []*ir.Def
	for _, def := range m.Defs {
		if def.Name == ir.Main {
			h.always = def.Fn.Body
		}
		if before := h.found; !def.Fn.Attrs.Flag(ir.AttrOnce) && h.block(def.Fn.Body) > before {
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
	constant constants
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
		if (block == h.always || !mayFail(v)) && h.constant.note(v) {
			h.move(v)
			continue
		}
		for operand := range v.Operands() {
			h.export(operand)
		}
		if !isKernel(v) {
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

func (h *hoister) move(v *ir.Value) {
	if h.computed[v] = v; isView(v) {
		h.computed[v] = h.computed[v.Args[0]]
	}
	moved := *v
	moved.Args = substituted(v.Args, h.moved)
	h.moved[v], h.body.Bindings = &moved, append(h.body.Bindings, &moved)
}

// substituted returns a copy of operands in which values are replaced, inside tuples too.
func substituted(operands []*ir.Value, replacements map[*ir.Value]*ir.Value) []*ir.Value {
	operands = slices.Clone(operands)
	for i, v := range operands {
		if replacement, ok := replacements[v]; ok {
			operands[i] = replacement
		} else if v.Expr == (ir.Tuple{}) {
			operands[i] = ir.NewTuple(substituted(v.Args, replacements)...)
		}
	}
	return operands
}

func (h *hoister) export(v *ir.Value) {
	v = h.computed[v]
	moved, ok := h.moved[v]
	if !ok {
		return
	}
	h.found++
	if _, ok := h.index[v]; !ok {
		h.index[v], h.results = len(h.results), append(h.results, moved)
	}
}

// onceDefs says which global functions run once.
func onceDefs(m *ir.Module) map[string]bool {
	once := map[string]bool{}
	for _, def := range m.Defs {
		once[def.Name] = def.Fn.Attrs.Flag(ir.AttrOnce)
	}
	return once
}

// isWeight reports whether v is the result of a function that runs once, or a part of it.
func isWeight(v *ir.Value, once map[string]bool) bool {
	for len(v.Args) > 0 {
		switch v.Expr.(type) {
		case ir.Project:
			v = v.Args[0]
		case ir.Call:
			g, ok := v.Args[0].Expr.(ir.Global)
			return ok && once[g.Name]
		default:
			return false
		}
	}
	return false
}

// isKernel reports whether v is a Primitive function.
func isKernel(v *ir.Value) bool {
	fn, ok := v.Expr.(*ir.Function)
	return ok && fn.Attrs.Flag(ir.AttrPrimitive)
}

// constants holds the bindings that depend only on constants, each with the number of elements
// that those constants have.
type constants map[*ir.Value]int64

func (c constants) has(v *ir.Value) bool {
	_, derived := c[v]
	_, literal := v.Expr.(ir.Const)
	return derived || literal
}

// note adds v to the set if it belongs there. Its operands have been noted.
func (c constants) note(v *ir.Value) bool {
	size, static := v.Shape().Len().Const()
	if !isPure(v) || !static || v.DType() == 0 || !hasConstantAttrs(v) || ops.DeviceCopy.Is(v) {
		return false
	}
	var sources int64
	for operand := range v.Operands() {
		if !c.has(operand) {
			return false
		}
		if t := operand.Constant(); t != nil {
			sources += int64(t.Len())
		}
		sources += c[operand]
	}
	// What is far larger than its sources is cheaper to compute each time than to keep.
	const growth, allowance = 4, 1 << 16
	if !isView(v) && !ops.KernelPack.Is(v) && size/growth > sources+allowance {
		return false
	}
	c[v] = min(sources, size)
	return true
}

func hasConstantAttrs(v *ir.Value) bool {
	constant := true
	v.Expr.(*ir.Apply).Attrs.MapDims(func(d types.Dim) types.Dim {
		_, ok := d.Const()
		constant = constant && ok
		return d
	})
	return constant
}

// mayFail reports whether v could stop the run, which it must not do from a branch never taken.
func mayFail(v *ir.Value) bool {
	gather, ok := ops.KernelGather.Match(v)
	return ok && gather.Mode == kernel.Strict || ops.KernelScatter.Is(v)
}
