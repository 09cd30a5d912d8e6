package cpu

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

// A decoder's cache is longer at every step, and so are the masks beside it. The families that see such a
// length can take a new one without being bound again. Such a family splits its binding in two: what it
// allocates, which it does once, and a function that arranges the phases for the shapes that the operands
// have now. It hands that function to [binder.arrangeBy].

// arrangeBy calls arrange, now and whenever the task is resized. It must add the task's phases without
// allocating, or else report that the operands' shapes do not agree with each other.
func (b *binder) arrangeBy(arrange func() bool) {
	b.arrange = arrange
	if !arrange() {
		b.err = cmp.Or(b.err, errors.New("the shapes of the operands do not agree"))
	}
}

// Resize makes the task one for other layouts, which have been through [kernel.Kernel.Broadcast], and
// returns the scratch that it then needs in all. It allocates nothing. If it cannot, it reports false, and
// the task must not be run again.
func (t *Task) Resize(c kernel.Call) (scratch int, ok bool) {
	last := len(t.operands) - 1
	if t.arrange == nil || len(c.Operands) != last || !t.operands[last].Resize(c.Result) {
		return 0, false
	}
	for i, l := range c.Operands {
		if !t.operands[i].Resize(l) {
			return 0, false
		}
	}
	t.phases = t.phases[:0]
	t.scratch = 0
	ok = t.arrange()
	t.buffers = t.buffers[:len(t.operands)+min(t.scratch, 1)]
	return t.scratch * len(t.engine.helpers), ok
}

// resizableTiles is like [binder.tiles], for a body that ends with the epilogue p. Each time that the task
// is arranged, it updates f and p, and then calls refit. That updates whatever else the body reads, and
// chooses the tiles, or reports that the family's own operands do not agree.
func (b *binder) resizableTiles(f *frame, p *expr.Program, refit func() (tileShape, bool), body func(w *worker, t view.Tile)) {
	if b.err != nil {
		return
	}
	g := &grid{frame: f, body: body}
	unit := g.unit
	b.arrangeBy(func() bool {
		if !b.reframe(f) {
			return false
		}
		p.Reframe(f.rowAxes, f.colAxis)
		tile, ok := refit()
		b.loop(g.cut(tile), g.cycles(tile), unit)
		return ok
	})
}

// reframe updates the rows and the columns of f. It reports false unless the epilogue's operands still have
// the result's shape, the axes of the columns are still contiguous, and any passes are as they were.
func (b *binder) reframe(f *frame) bool {
	for _, o := range b.operands[b.kernel.Family.Traits().Operands:] {
		if !slices.Equal(o.Shape, b.result.Shape) {
			return false
		}
	}
	if rows := b.result.Count(f.rowAxes); f.passes == 0 {
		f.rows = rows
	} else if rows != f.rows || b.result.Shape[f.rowAxes[len(f.rowAxes)-1]] != f.span {
		return false
	}
	f.cols = b.result.Extent(f.colAxis)
	for _, axis := range f.outerColAxes {
		for i := range b.operands {
			if o := &b.operands[i]; o.Strides[axis] != f.cols*o.Strides[f.colAxis] {
				return false
			}
		}
		f.cols *= b.result.Shape[axis]
	}
	return true
}

// equalExcept reports whether two shapes of one rank are equal, apart from along some axes.
func equalExcept(a, b []int, axes ...int) bool {
	for axis, extent := range a {
		if extent != b[axis] && !slices.Contains(axes, axis) {
			return false
		}
	}
	return true
}
