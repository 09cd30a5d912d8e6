package passes

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// A task is a vm.invoke, with its place among the steps of its function.
type task struct {
	invoke *ir.Value
	step   int
}

func (t task) kernel() *ir.Function  { return t.invoke.Args[0].Expr.(*ir.Function) }
func (t task) operands() []*ir.Value { return t.invoke.Args[1].Args }
func (t task) result() *ir.Value     { return t.invoke.Args[2].Args[0] }

// scratch returns nil if there is none.
func (t task) scratch() *ir.Value {
	if args := t.invoke.Args; len(args) > 3 && len(args[3].Args) > 0 {
		return args[3].Args[0]
	}
	return nil
}

// overwrites returns the operands whose roots the result's could share bytes with, if they were of
// one size, and the operand died as the result was born.
func (t task) overwrites(m *ir.Module) (operands []*ir.Value) {
	var safe []bool
	for _, operand := range t.operands() {
		root, usable := rootTensor(operand), operand.DType() == t.result().DType() && slices.Equal(operand.Shape(), t.result().Shape())
		if usable = usable && memory.AllocTensor.Is(root); usable && safe == nil {
			safe = fused.Overwritable(m, t.kernel())
		}
		for i, other := range t.operands() {
			usable = usable && (rootTensor(other) != root || safe[i] && sameWindow(other, t.result()))
		}
		if usable {
			operands = append(operands, operand)
		}
	}
	return operands
}

// A stretch is some tasks of one block that depend on each other only by reading what others have
// written, with nothing between them that depends on their order. So schedule may move them, and
// tile may cut them up.
type stretch struct {
	block      *ir.Block
	begin, end int // Its bindings. The first and the last are tasks.
	tasks      []task
}

// findStretches returns those of a function, in which each tensor still has a storage of its own.
func findStretches(m *ir.Module, fn *ir.Function, t *lifetimes) []stretch {
	f := stretchFinder{lifetimes: t, once: onceDefs(m), ahead: t.invokes, writes: make(map[*ir.Value]*writes, len(t.lives))}
	for v := range fn.Body.Walk() {
		f.noteWrites(v)
	}
	f.block(fn.Body)
	return f.stretches
}

type stretchFinder struct {
	*lifetimes
	once      map[string]bool
	ahead     []task                // The invocations that the sweep has not passed yet.
	writes    map[*ir.Value]*writes // By root.
	stretches []stretch
}

// writes sums up all that is written to a tensor.
type writes struct {
	views    []*ir.Value
	allRead  bool  // Whether all of it is read after one of them.
	disjoint *bool // Nil until it is asked.
}

// maxCompared bounds the writes to one tensor that are compared with each other.
const maxCompared = 64

// areDisjoint reports whether it is certain that no element is written twice. It is if the sizes of
// the writes add up to the root's, and the verifier has proved that they fill it.
func (w *writes) areDisjoint(root types.Shape) bool {
	if len(w.views) == 1 {
		return true
	}
	if w.disjoint == nil {
		var elements types.Dim
		windows := make([]window, len(w.views))
		for i, v := range w.views {
			_, windows[i] = rooted(v)
			elements = elements.Add(v.Shape().Len())
		}
		w.disjoint = new(w.allRead && elements == root.Len() || len(windows) <= maxCompared && allApart(windows, root))
	}
	return *w.disjoint
}

func (f *stretchFinder) noteWrites(v *ir.Value) {
	written := memory.Written(v)
	if len(written) == 0 {
		return
	}
	for i, arg := range v.Args {
		for leaf := range arg.Leaves() {
			if leaf.DType() == 0 {
				continue
			}
			root := rootTensor(leaf)
			w := f.writes[root]
			if slices.Contains(written, i) {
				if w == nil {
					w = &writes{allRead: memory.Result.Is(root)}
					f.writes[root] = w
				}
				w.views = append(w.views, leaf)
			} else if w != nil && len(w.views) > 1 && !w.allRead {
				_, read := rooted(leaf)
				w.allRead = read.fills(root.Shape())
			}
		}
	}
}

// settled reports whether each element of a root keeps the first value that it has.
func (f *stretchFinder) settled(root *ir.Value) bool {
	if l := f.of[root]; l != nil && (l.escapes || !f.ownsStorage(l)) {
		return false
	} else if l != nil || memory.Result.Is(root) {
		w := f.writes[root]
		return w != nil && w.areDisjoint(root.Shape())
	}
	_, isParam := root.Expr.(ir.Param)
	return isParam || root.IsAtom() || ops.ShapeValue.Is(root) || isWeight(root, f.once)
}

func (f *stretchFinder) block(block *ir.Block) {
	open := stretch{block: block}
	for i, v := range block.Bindings {
		if f.isTask(v) {
			if len(open.tasks) == 0 {
				open.begin = i
			}
			for f.ahead[0].invoke != v {
				f.ahead = f.ahead[1:]
			}
			open.end, open.tasks = i+1, append(open.tasks, f.ahead[0])
		} else if !f.isInert(v) {
			f.close(&open)
		}
		if isBranch(v) {
			for _, arm := range v.Blocks() {
				f.block(arm)
			}
		}
	}
	f.close(&open)
}

func (f *stretchFinder) close(open *stretch) {
	if len(open.tasks) > 1 {
		f.stretches = append(f.stretches, *open)
	}
	open.tasks = nil
}

func (f *stretchFinder) isTask(v *ir.Value) bool {
	if !memory.Invoke.Is(v) || !isKernel(v.Args[0]) || len(v.Args[2].Args) != 1 {
		return false
	}
	for _, arg := range v.Args[1:] {
		for leaf := range arg.Leaves() {
			if leaf.DType() == 0 || !f.settled(rootTensor(leaf)) {
				return false
			}
		}
	}
	return true
}

// isInert reports whether v touches no element of any tensor.
func (f *stretchFinder) isInert(v *ir.Value) bool {
	return v.Annotation == nil && (isKernel(v) || isWeight(v, f.once) || ops.ShapeValue.Is(v) || ir.ShapeCheck.Is(v) || ir.ShapeLet.Is(v) ||
		memory.View.Is(v) || memory.AllocStorage.Is(v) || memory.AllocTensor.Is(v) || memory.Result.Is(v))
}
