// Package armsym gives lasting names to the symbols that the arms of branches take from data.
//
// Such a symbol goes out of scope when its arm ends, and other code may then reuse its name. But what
// the arm wrote is still in memory, so the verifier needs the value for the rest of the function:
//
//	if (%c) { shape.bind(%i, name=m); /* writes m elements of %a */ } else { ... };
//	shape.bind(%j, name=k);
//	/* reads k elements of %a, which is safe only if k <= m */
//
// So each such definition has a key, like "m@1", that no other has. The VM keeps a value under each key
// until the function returns, and the verifier asks for that.
package armsym

import (
	"slices"
	"strconv"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A key has one of these values when its symbol has none. A real value is never negative.
const (
	NotTaken = -1 // The run has taken another arm, so the definition will never be reached.
	NotYet   = -2 // The run may still reach the definition.
)

// A Symbol is one definition of a name.
type Symbol struct{ Name, Key string }

// A Table holds the symbols that have keys: those that an arm takes from data, and those outside
// any arm that reuse the name of an earlier arm's symbol.
type Table struct {
	// DefinedBy lists them by the binding, or the variable of a pattern, that defines them.
	DefinedBy map[*ir.Value][]Symbol
	// Within lists those of each arm and of each function's body, with those of the arms inside it.
	Within map[*ir.Block][]Symbol
}

// Find returns the table for a typed module. The keys depend only on the module.
func Find(m *ir.Module) Table {
	f := finder{Table: Table{DefinedBy: map[*ir.Value][]Symbol{}, Within: map[*ir.Block][]Symbol{}}}
	for _, def := range m.Defs {
		if slices.ContainsFunc(def.Fn.Body.Bindings, mayHoldArms) {
			f.inScope = map[string]bool{backend.Threads: true}
			f.ended = map[string]bool{}
			f.block(def.Fn.Body, def.Fn.Params, false)
		}
	}
	return f.Table
}

// mayHoldArms reports whether v is a branch, or a function that is not a kernel.
func mayHoldArms(v *ir.Value) bool {
	switch e := v.Expr.(type) {
	case *ir.If, *ir.Match:
		return true
	case *ir.Function:
		return !e.Attrs.Flag(ir.AttrPrimitive)
	}
	return false
}

type finder struct {
	Table
	inScope map[string]bool
	ended   map[string]bool // The names whose arms have ended.
	keys    int
}

// block visits an arm or the body of a function, and returns the symbols within it.
func (f *finder) block(block *ir.Block, params []*ir.Value, isArm bool) (within []Symbol) {
	var own []string
	define := func(v *ir.Value, name string, needsKey bool) {
		if f.inScope[name] {
			return
		}
		f.inScope[name] = true
		own = append(own, name)
		if needsKey {
			f.keys++
			symbol := Symbol{name, name + "@" + strconv.Itoa(f.keys)}
			f.DefinedBy[v] = append(f.DefinedBy[v], symbol)
			within = append(within, symbol)
		}
	}
	for _, p := range params {
		for _, name := range appendExtents(nil, p.Type) {
			define(p, name, isArm)
		}
	}
	for _, v := range block.Bindings {
		within = append(within, f.inside(v)...)
		if name, ok := ir.DefinedSymbol(v); ok {
			// The verifier computes the value of a shape.let for itself.
			define(v, name, ir.ShapeBind.Is(v) && (isArm || f.ended[name]))
		} else if v.Annotation != nil {
			for _, name := range appendExtents(nil, v.Type) {
				define(v, name, isArm || f.ended[name])
			}
		}
	}
	for _, name := range own {
		delete(f.inScope, name)
		f.ended[name] = f.ended[name] || isArm
	}
	if len(within) > 0 {
		f.Within[block] = within
	}
	return within
}

// inside visits the blocks of v, and returns the symbols that belong to the function around v.
func (f *finder) inside(v *ir.Value) (within []Symbol) {
	switch e := v.Expr.(type) {
	case *ir.If:
		return slices.Concat(f.block(e.Then, nil, true), f.block(e.Else, nil, true))
	case *ir.Match:
		for _, arm := range e.Arms {
			within = append(within, f.block(arm.Body, arm.Pattern.Vars(), true)...)
		}
	case *ir.Function:
		if mayHoldArms(v) {
			f.block(e.Body, e.Params, false)
		}
	}
	return within
}

// appendExtents appends each symbol that is a whole extent of a tensor, or of the tensors in a tuple.
func appendExtents(names []string, t types.Type) []string {
	switch t := t.(type) {
	case types.Tensor:
		for _, d := range t.Shape {
			if name, ok := d.Symbol(); ok && d != types.Any {
				names = append(names, name)
			}
		}
	case types.Tuple:
		for _, field := range t {
			names = appendExtents(names, field)
		}
	}
	return names
}
