package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Reduce]{Bind: (*binder).reduce}) }

// A reduction is a [kernel.Reduce] at known shapes. The members of a value are the elements that go into it.
type reduction struct {
	*reducer
	frame
	data    view.Matrix // The first member of each value.
	members view.Walk   // From there to the others.
	count   int
	run     int // The members that lie a constant stride apart.

	// These find the position of an extreme.
	equal, isNaN, beats, choose simd.ArrayLoop
	widenPositions              caster
}

func (b *binder) reduce(f kernel.Reduce) {
	x := &b.operands[0]
	r := &reduction{members: x.Walk(f.Axes), count: x.Count(f.Axes)}
	r.reducer = b.newReducer(f.Op, x.DType, r.count, f.Last)
	r.run = min(r.members.Run, r.count)
	r.frame = b.widened(b.innermost(b.memoryOrder(x)), b.all())
	r.data = r.of(x)
	if b.vectorReduce(r) {
		return
	}
	if r.positional() {
		b.method = "position"
		b.preparePositions(r)
	}
	p := b.epilogue(r.frame, r.carrier)
	refit := func() (tileShape, bool) {
		count := x.Count(f.Axes)
		suits := count == r.count || !x.DType.IsFloat() // How floats are summed depends on their number.
		r.count = count
		r.data.Reframe(r.rowAxes, r.colAxis)
		r.members.Reset(x.Shape, x.Strides, f.Axes)
		r.run = min(r.members.Run, count)
		return r.tileShape(), suits && equalExcept(x.Shape, b.result.Shape, f.Axes...)
	}
	b.resizableTiles(&r.frame, p, refit, func(w *worker, t view.Tile) {
		if first := r.data.From(t.Row, t.Col).Addr; r.goesAlong() {
			r.along(w, first, t.Cols)
		} else {
			r.across(w, first, t.Cols)
		}
		r.finish(w, t.Cols, r.count)
		p.Apply(&w.epilogue, t, r.totals(w, t.Cols))
	})
}

// goesAlong reports whether [reduction.along] is faster than [reduction.across].
func (r *reduction) goesAlong() bool {
	const longRun = 32
	return r.run >= r.cols || r.run >= longRun && abs(r.members.Stride) < abs(r.data.Col)
}

func (r *reduction) tileShape() tileShape {
	tile := tileShape{1, arrayLength, float64(r.count+2) / 2}
	if r.goesAlong() {
		tile.cols = max(1, min(arrayLength, 4*mapTile/r.count))
	} else if abs(r.data.Col) > r.data.DType.Size() { // Then the tile is read again for each member, and must stay in the cache.
		tile.cols = max(laneCount/4, min(arrayLength, tileBytes/2/abs(r.data.Col)))
	}
	return tile
}

// across totals n values together, a member of each at a time. If each has a few members that lie
// together, it transposes them first.
func (r *reduction) across(w *worker, src view.Addr, n int) {
	members, stride := r.members, r.data.Col
	size := r.data.DType.Size()
	if members.Stride == size && r.run == r.count && n*r.count*size <= tileBytes/2 {
		staged := view.Plane{Addr: w.strip, Row: n * size, Col: size}
		w.level.Copy(&w.mapping, staged, view.Plane{Addr: src, Row: size, Col: stride}, r.count, n, size)
		src, stride = staged.Addr, size
		members = view.Walk{Run: view.Endless, Stride: staged.Row}
	}
	switch {
	case r.count == 0:
		r.clear(w, n)
	case r.positional() && r.positionsAcross(w, src, &members, stride, n):
	default:
		for i := 0; i < r.count && !w.stopped(); i++ {
			r.add(w, src.Plus(members.Offset(i)), stride, n, i, i == 0)
		}
	}
}

// along totals n values in turn, an array of members at a time.
func (r *reduction) along(w *worker, src view.Addr, n int) {
	r.clear(w, n)
	for c := range n {
		first, total := src.Plus(c*r.data.Col), r.totals(w, n).From(0, c).Addr
		if r.positional() {
			*view.At[int64](total) = int64(r.position(w, first))
		} else {
			r.foldMembers(w, total, first)
		}
	}
}

// piece returns as many members as an array takes, from the i-th, and their number.
func (r *reduction) piece(w *worker, first view.Addr, i int) (view.Addr, int) {
	n := min(arrayLength, view.Left(r.run, i))
	return r.elements.read(w, w.array(loadedArray), first.Plus(r.members.Offset(i)), r.members.Stride, n), n
}

func (r *reduction) foldMembers(w *worker, total, first view.Addr) {
	for i := 0; i < r.count && !w.stopped(); {
		members, n := r.piece(w, first, i)
		w.apply(r.fold, n, total, members, 0)
		i += n
	}
}
