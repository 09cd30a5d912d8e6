package liveness

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// A Segment is a run of invocations in one block that depend on each other only by reading what others
// have written, with nothing between them that depends on their order. So the pass schedule may reorder
// them, and the pass tile may run them in slices.
type Segment struct {
	Block       *ir.Block
	Begin, End  int // Its bindings. The first and the last are invocations.
	Invocations []Invocation
}

// FindSegments returns the segments of a function, in which each tensor still has a storage of its own.
func FindSegments(m *ir.Module, fn *ir.Function, t *Analysis) []Segment {
	f := segmentFinder{Analysis: t, once: match.OnceDefs(m), ahead: t.Invokes, writes: make(map[*ir.Value]*writes, len(t.Intervals))}
	for v := range fn.Body.Walk() {
		f.noteWrites(v)
	}
	f.block(fn.Body)
	return f.segments
}

type segmentFinder struct {
	*Analysis
	once     map[string]bool
	ahead    []Invocation          // The invocations that the sweep has not passed yet.
	writes   map[*ir.Value]*writes // By root.
	segments []Segment
}

// writes sums up all that is written to a tensor.
type writes struct {
	views    []*ir.Value
	allRead  bool  // Whether the whole tensor is read after some of the writes.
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
		layouts := make([]strided.Layout, len(w.views))
		for i, v := range w.views {
			_, layouts[i] = dialect.RootAndLayout(v)
			elements = elements.Add(v.Shape().Len())
		}
		w.disjoint = new(w.allRead && elements == root.Len() || len(layouts) <= maxCompared && strided.AllApart(layouts, root))
	}
	return *w.disjoint
}

func (f *segmentFinder) noteWrites(v *ir.Value) {
	written := memory.Written(v)
	if len(written) == 0 {
		return
	}
	for i, arg := range v.Args {
		for leaf := range arg.Leaves() {
			if leaf.DType() == 0 {
				continue
			}
			root := dialect.RootTensor(leaf)
			w := f.writes[root]
			if slices.Contains(written, i) {
				if w == nil {
					w = &writes{allRead: memory.Result.Is(root)}
					f.writes[root] = w
				}
				w.views = append(w.views, leaf)
			} else if w != nil && len(w.views) > 1 && !w.allRead {
				_, read := dialect.RootAndLayout(leaf)
				w.allRead = read.Fills(root.Shape())
			}
		}
	}
}

// settled reports whether each element of a root is written at most once, so that readers need only wait
// for its writers.
func (f *segmentFinder) settled(root *ir.Value) bool {
	if l := f.Of[root]; l != nil && (l.Escapes || !f.OwnsStorage(l)) {
		return false
	} else if l != nil || memory.Result.Is(root) {
		w := f.writes[root]
		return w != nil && w.areDisjoint(root.Shape())
	}
	_, isParam := root.Expr.(ir.Param)
	return isParam && f.writes[root] == nil || root.IsAtom() || ops.ShapeValue.Is(root) || match.IsWeight(root, f.once)
}

func (f *segmentFinder) block(block *ir.Block) {
	open := Segment{Block: block}
	for i, v := range block.Bindings {
		if f.isMovable(v) {
			if len(open.Invocations) == 0 {
				open.Begin = i
			}
			for f.ahead[0].Invoke != v {
				f.ahead = f.ahead[1:]
			}
			open.End = i + 1
			open.Invocations = append(open.Invocations, f.ahead[0])
		} else if !f.isInert(v) {
			f.close(&open)
		}
		if match.IsBranch(v) {
			for _, arm := range v.Blocks() {
				f.block(arm)
			}
		}
	}
	f.close(&open)
}

func (f *segmentFinder) close(open *Segment) {
	if len(open.Invocations) > 1 {
		f.segments = append(f.segments, *open)
	}
	open.Invocations = nil
}

// isMovable reports whether v invokes a kernel on tensors that are all settled.
func (f *segmentFinder) isMovable(v *ir.Value) bool {
	if !memory.Invoke.Is(v) || !match.IsKernel(v.Args[0]) || len(v.Args[2].Args) != 1 {
		return false
	}
	for _, arg := range v.Args[1:] {
		for leaf := range arg.Leaves() {
			if leaf.DType() == 0 || !f.settled(dialect.RootTensor(leaf)) {
				return false
			}
		}
	}
	return true
}

// isInert reports whether v touches no element of any tensor.
func (f *segmentFinder) isInert(v *ir.Value) bool {
	return v.Annotation == nil && (match.IsKernel(v) || match.IsWeight(v, f.once) || ops.ShapeValue.Is(v) || ir.ShapeCheck.Is(v) || ir.ShapeLet.Is(v) ||
		memory.View.Is(v) || memory.AllocStorage.Is(v) || memory.AllocTensor.Is(v) || memory.Result.Is(v))
}
