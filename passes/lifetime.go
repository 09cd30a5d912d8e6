package passes

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
)

// A life is the steps during which the bytes of one memory.alloc_tensor are in use, through any
// view. The arms of a branch are numbered one after the other, so that they can share bytes.
type life struct {
	id           int // Its place among the lives.
	tensor       *ir.Value
	lower, upper int // Upper is exclusive, and 0 if no step uses the tensor.
	// escapes says that the tensor is used in a way that this analysis does not follow.
	escapes bool
	// repeated says that it is used in a loop that it is outside of.
	repeated bool
	// region is the earliest place where its size is known.
	region site
}

// A site is the place in a block before one of its bindings.
type site struct {
	block *ir.Block
	index int
}

// A definition is where a symbol became known.
type definition struct {
	site
	order int // Of two definitions that are both in scope, the later has the greater.
}

// lifetimes holds the lives of the tensors that a function itself allocates.
type lifetimes struct {
	lives       []*life
	of          map[*ir.Value]*life // By tensor or view.
	invokes     []task
	storageUses map[*ir.Value]int
	steps       int
	closures    []closure

	entry   site
	symbols map[string]definition // Those in scope.
	defined int
}

// A closure is a nested function, with the symbols that it can see.
type closure struct {
	fn      *ir.Function
	symbols []string
}

// eachFunction calls f with some global functions, and with the local ones inside them.
func eachFunction(defs []*ir.Def, f func(*ir.Function, *lifetimes) error) error {
	var queue []closure
	for _, def := range defs {
		queue = append(queue, closure{fn: def.Fn})
	}
	for i := 0; i < len(queue); i++ {
		t := findLifetimes(queue[i])
		queue = append(queue, t.closures...)
		if err := f(queue[i].fn, t); err != nil {
			return err
		}
	}
	return nil
}

func findLifetimes(c closure) *lifetimes {
	t := &lifetimes{
		of: map[*ir.Value]*life{}, storageUses: map[*ir.Value]int{},
		entry: site{block: c.fn.Body}, symbols: map[string]definition{},
	}
	t.define(c.symbols, t.entry)
	for _, p := range c.fn.Params {
		t.define(bareSymbols(p.Type), t.entry)
	}
	t.block(c.fn.Body, nil)
	return t
}

// define records the names that are not in scope yet, and returns them.
func (t *lifetimes) define(names []string, at site) (added []string) {
	t.defined++
	for _, name := range names {
		if _, ok := t.symbols[name]; !ok {
			t.symbols[name], added = definition{at, t.defined}, append(added, name)
		}
	}
	return added
}

func (t *lifetimes) block(block *ir.Block, params []*ir.Value) {
	var local []string
	for _, p := range params {
		local = append(local, t.define(bareSymbols(p.Type), site{block: block})...)
	}
	for i, v := range block.Bindings {
		t.binding(v)
		if name, ok := ir.DefinedSymbol(v); ok {
			local = append(local, t.define([]string{name}, site{block: block, index: i + 1})...)
		} else if v.Annotation != nil {
			local = append(local, t.define(bareSymbols(v.Type), site{block: block, index: i + 1})...)
		}
	}
	for leaf := range block.Result.Leaves() {
		t.escape(leaf)
	}
	for _, name := range local {
		delete(t.symbols, name)
	}
}

func (t *lifetimes) binding(v *ir.Value) {
	switch e := v.Expr.(type) {
	case *ir.Apply:
		t.apply(v)
	case *ir.If:
		t.step(v)
		t.block(e.Then, nil)
		t.block(e.Else, nil)
	case *ir.Loop:
		t.loop(e)
	case *ir.Function:
		if !isKernel(v) {
			t.capture(e)
		}
	default:
		for operand := range v.Operands() {
			t.escape(operand)
		}
		if match, ok := e.(*ir.Match); ok {
			for _, arm := range match.Arms {
				t.block(arm.Body, arm.Pattern.Vars())
			}
		}
	}
}

// loop numbers the body once. A tensor from outside that it uses lives through every turn.
func (t *lifetimes) loop(e *ir.Loop) {
	first, outside := t.steps, len(t.lives)
	index, _ := e.Index.Symbol()
	t.define([]string{index}, site{block: e.Body})
	t.block(e.Body, nil)
	delete(t.symbols, index)
	for use := range e.Body.Uses() {
		if l := t.of[use]; l != nil && l.id < outside && l.upper > first {
			l.lower, l.upper, l.repeated = min(l.lower, first), t.steps, true
		}
	}
}

func (t *lifetimes) capture(fn *ir.Function) {
	for use := range fn.Body.Uses() {
		t.escape(use)
	}
	c := closure{fn: fn}
	for name := range t.symbols {
		c.symbols = append(c.symbols, name)
	}
	t.closures = append(t.closures, c)
}

func (t *lifetimes) apply(v *ir.Value) {
	switch {
	case memory.AllocTensor.Is(v):
		latest := definition{site: t.entry}
		for _, d := range v.Shape() {
			for name := range d.Symbols() {
				if at := t.symbols[name]; at.order > latest.order {
					latest = at
				}
			}
		}
		l := &life{id: len(t.lives), tensor: v, region: latest.site}
		t.storageUses[v.Args[0]]++
		t.lives, t.of[v] = append(t.lives, l), l
	case memory.View.Is(v):
		if l := t.of[v.Args[0]]; l != nil {
			t.of[v] = l
		}
	case memory.Invoke.Is(v):
		t.invokes = append(t.invokes, task{v, t.steps})
		t.step(v)
	case len(v.Args) > 0 && !memory.Kill.Is(v) && !memory.AllocStorage.Is(v) && !memory.Result.Is(v):
		t.step(v)
	}
}

// step counts one step, which uses the operands of v.
func (t *lifetimes) step(v *ir.Value) {
	for operand := range v.Operands() {
		if l := t.of[operand]; l != nil {
			if l.upper == 0 {
				l.lower = t.steps
			}
			l.upper = t.steps + 1
		}
	}
	t.steps++
}

func (t *lifetimes) escape(v *ir.Value) {
	if l := t.of[v]; l != nil {
		l.escapes = true
	} else if memory.AllocStorage.Is(v) {
		t.storageUses[v]++
	}
}
