package liveness

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// An Interval is the steps during which the bytes of one memory.alloc_tensor are in use, through any
// view. The arms of a branch are numbered one after the other, so that they can share bytes.
type Interval struct {
	id           int // Its index in [Analysis.Intervals].
	Tensor       *ir.Value
	Lower, Upper int // Upper is exclusive, and 0 if no step uses the tensor.
	// Escapes says that the tensor is used in a way that this analysis does not follow.
	Escapes bool
	// Repeated says that it is used in a loop that it is outside of.
	Repeated bool
	// Region is the earliest place where its size is known.
	Region Site
	// DependsOnData says that its size does. Its Bound is nil unless that size has one.
	DependsOnData bool
	Bound         *Bound
}

// A Site is the place in a block before one of its bindings.
type Site struct {
	Block *ir.Block
	Index int
}

// A definition is where a symbol became known.
type definition struct {
	Site
	order int // Of two definitions that are both in scope, the later has the greater.
}

// Analysis holds the intervals of the tensors that a function itself allocates.
type Analysis struct {
	Intervals   []*Interval
	Of          map[*ir.Value]*Interval // By tensor or view.
	Invokes     []Invocation
	storageUses map[*ir.Value]int
	Steps       int
	closures    []closure

	entry   Site
	symbols map[string]definition // Those in scope.
	defined int
	// fromData holds the symbols that come from data, and bounds what is known to hold of them here.
	fromData map[string]bool
	bounds   map[string]types.Dim
}

// A closure is a function, with the symbols that it can see from the functions around it.
type closure struct {
	fn      *ir.Function
	symbols []string
}

// EachFunction calls f with some global functions, and with the local ones inside them.
func EachFunction(defs []*ir.Def, f func(*ir.Function, *Analysis) error) error {
	var queue []closure
	for _, def := range defs {
		queue = append(queue, closure{fn: def.Fn})
	}
	for i := 0; i < len(queue); i++ {
		t := analyse(queue[i])
		queue = append(queue, t.closures...)
		if err := f(queue[i].fn, t); err != nil {
			return err
		}
	}
	return nil
}

// Analyse finds the intervals in a global function. It leaves out the functions inside it.
func Analyse(fn *ir.Function) *Analysis { return analyse(closure{fn: fn}) }

func analyse(c closure) *Analysis {
	t := &Analysis{
		Of: map[*ir.Value]*Interval{}, storageUses: map[*ir.Value]int{},
		entry: Site{Block: c.fn.Body}, symbols: map[string]definition{},
		fromData: map[string]bool{}, bounds: map[string]types.Dim{},
	}
	t.define(c.symbols, t.entry)
	for _, p := range c.fn.Params {
		t.define(match.BareSymbols(p.Type), t.entry)
	}
	t.block(c.fn.Body, nil)
	return t
}

// define records the names that are not in scope yet, and returns them.
func (t *Analysis) define(names []string, at Site) (added []string) {
	t.defined++
	for _, name := range names {
		if _, ok := t.symbols[name]; !ok {
			t.symbols[name] = definition{at, t.defined}
			added = append(added, name)
		}
	}
	return added
}

func (t *Analysis) block(block *ir.Block, params []*ir.Value) {
	var local []string
	for _, p := range params {
		local = append(local, t.define(match.BareSymbols(p.Type), Site{Block: block})...)
	}
	for i, v := range block.Bindings {
		t.binding(v)
		if name, found := t.noteBound(v); found {
			defer delete(t.bounds, name)
		}
		if name, ok := ir.DefinedSymbol(v); ok {
			local = append(local, t.define([]string{name}, Site{Block: block, Index: i + 1})...)
		} else if v.Annotation != nil {
			local = append(local, t.define(match.BareSymbols(v.Type), Site{Block: block, Index: i + 1})...)
		}
	}
	for leaf := range block.Result.Leaves() {
		t.escape(leaf)
	}
	for _, name := range local {
		delete(t.symbols, name)
	}
}

func (t *Analysis) binding(v *ir.Value) {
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
		if !match.IsKernel(v) {
			t.capture(e)
		}
	default:
		for operand := range v.Operands() {
			t.escape(operand)
		}
		if branch, ok := e.(*ir.Match); ok {
			for _, arm := range branch.Arms {
				t.block(arm.Body, arm.Pattern.Vars())
			}
		}
	}
}

// loop numbers the body once. A tensor from outside that it uses lives through every iteration.
func (t *Analysis) loop(e *ir.Loop) {
	first := t.Steps
	outside := len(t.Intervals)
	index, _ := e.Index.Symbol()
	t.define([]string{index}, Site{Block: e.Body})
	t.block(e.Body, nil)
	delete(t.symbols, index)
	for use := range e.Body.Uses() {
		if l := t.Of[use]; l != nil && l.id < outside && l.Upper > first {
			l.Lower = min(l.Lower, first)
			l.Upper = t.Steps
			l.Repeated = true
		}
	}
}

// capture lets all that a local function mentions escape, and queues the function to be analysed apart.
func (t *Analysis) capture(fn *ir.Function) {
	for use := range fn.Body.Uses() {
		t.escape(use)
	}
	c := closure{fn: fn}
	for name := range t.symbols {
		c.symbols = append(c.symbols, name)
	}
	t.closures = append(t.closures, c)
}

func (t *Analysis) apply(v *ir.Value) {
	switch {
	case memory.AllocTensor.Is(v):
		tensor := v.Type.(types.Tensor)
		l := &Interval{id: len(t.Intervals), Tensor: v, Region: t.regionOf(tensor.Shape), Bound: t.boundOf(tensor)}
		l.DependsOnData = slices.ContainsFunc(tensor.Shape, t.dependsOnData)
		t.storageUses[v.Args[0]]++
		t.Intervals = append(t.Intervals, l)
		t.Of[v] = l
	case memory.View.Is(v):
		if l := t.Of[v.Args[0]]; l != nil {
			t.Of[v] = l
		}
	case memory.Invoke.Is(v):
		t.Invokes = append(t.Invokes, Invocation{v, t.Steps})
		t.step(v)
	case len(v.Args) > 0 && !memory.Kill.Is(v) && !memory.AllocStorage.Is(v) && !memory.Result.Is(v):
		t.step(v)
	}
}

// regionOf returns the earliest place where a shape is known.
func (t *Analysis) regionOf(shape types.Shape) Site {
	latest := definition{Site: t.entry}
	for _, d := range shape {
		for name := range d.Symbols() {
			if at := t.symbols[name]; at.order > latest.order {
				latest = at
			}
		}
	}
	return latest.Site
}

// step counts one step, which uses the operands of v.
func (t *Analysis) step(v *ir.Value) {
	for operand := range v.Operands() {
		if l := t.Of[operand]; l != nil {
			if l.Upper == 0 {
				l.Lower = t.Steps
			}
			l.Upper = t.Steps + 1
		}
	}
	t.Steps++
}

func (t *Analysis) escape(v *ir.Value) {
	if l := t.Of[v]; l != nil {
		l.Escapes = true
	} else if memory.AllocStorage.Is(v) {
		t.storageUses[v]++
	}
}

// OwnsStorage reports whether a tensor fills its storage, and nothing else uses that storage. Only such
// a tensor may be moved into an arena.
func (t *Analysis) OwnsStorage(l *Interval) bool {
	storage := l.Tensor.Args[0]
	return memory.AllocStorage.Is(storage) && t.storageUses[storage] == 1 && memory.DimOf(l.Tensor.Args[1]).Is(0) &&
		memory.DimOf(storage.Args[0]) == l.Tensor.Type.(types.Tensor).Bytes() &&
		memory.DimOf(storage.Args[1]).AtMost(types.Int(dialect.Alignment))
}
