package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Reduce]{Bind: (*binder).reduce}) }

// A reducer combines runs of elements of any dtype, lane by lane.
type reducer struct {
	kind     kernel.Reducer
	dtype    tensor.DType
	last     bool // Of equal elements, the position of the later one wins.
	op       kernel.Op
	identity uint64
}

func newReducer(kind kernel.Reducer, d tensor.DType, last bool) *reducer {
	op, identity := wide.Combiner(kind, d)
	return &reducer{kind, d, last, op, identity}
}

func (r *reducer) positional() bool { return r.kind == kernel.ArgMin || r.kind == kernel.ArgMax }

// carrier returns the dtype of the totals.
func (r *reducer) carrier() tensor.DType {
	if r.positional() {
		return tensor.Int64
	}
	return wide.Carrier(r.dtype)
}

// The runs of a worker's stage that a reducer uses.
const (
	loadedLanes = iota
	bestLanes   // The keys of the elements whose positions are in the totals.
	partialLanes
)

func (r *reducer) begin(totals wide.Lanes) {
	if r.positional() {
		totals.Fill(math.MaxUint64) // No position yet.
	} else {
		totals.Fill(r.identity)
	}
}

// add merges one element into each total. That of lane i has the position first + i*step.
func (r *reducer) add(w *worker, totals wide.Lanes, src view.Addr, stride, first, step int) {
	loaded := w.lanes(loadedLanes, len(totals))
	loaded.Load(r.dtype, src, stride)
	if !r.positional() {
		wide.Apply(r.op, r.dtype, totals, totals, loaded)
		return
	}
	loaded.Keys(r.dtype, r.kind == kernel.ArgMin, math.MaxUint64)
	best := w.lanes(bestLanes, len(totals))
	for i, key := range loaded {
		if totals[i] == math.MaxUint64 || key > best[i] || key == best[i] && r.last {
			best[i] = key
			totals[i] = uint64(first + i*step)
		}
	}
}

// fold merges totals, to each of which something has been added, into one.
func (r *reducer) fold(w *worker, totals wide.Lanes) uint64 {
	if !r.positional() {
		return totals.Fold(r.op, r.dtype)
	}
	best := w.lanes(bestLanes, len(totals))
	winner := 0
	for i, key := range best {
		if key > best[winner] || key == best[winner] && totals[i] > totals[winner] == r.last {
			winner = i
		}
	}
	return totals[winner]
}

// finish turns totals into values. A mean divides by count.
func (r *reducer) finish(totals wide.Lanes, count int) {
	switch {
	case r.kind == kernel.Mean:
		totals.Average(r.dtype, count)
	case r.positional():
		for i, position := range totals.Ints() {
			totals[i] = uint64(max(position, 0))
		}
	}
}

// A reduction is a [kernel.Reduce] at known shapes.
type reduction struct {
	*reducer
	frame
	data    view.Matrix // The first element that goes into each value.
	members view.Walk   // From there to the others.
	count   int
}

func (b *binder) reduce(f kernel.Reduce) {
	x := &b.operands[0]
	r := &reduction{reducer: newReducer(f.Op, x.DType, f.Last), members: x.Walk(f.Axes), count: x.Count(f.Axes)}
	r.frame = b.innermost(b.memoryOrder(x))
	r.data = r.of(x)
	if b.vectorReduce(r) {
		return
	}
	p := b.epilogue(r.frame, r.carrier())
	body, cols := r.across, laneCount
	if run := min(r.members.Run, r.count); run >= r.cols || run >= 16 && abs(r.members.Stride) < abs(r.data.Col) {
		body = r.along
		cols = max(1, min(laneCount, mapTile/r.count))
	}
	b.tiles(r.frame, 1, cols, 3*float64(r.count+1), func(w *worker, t view.Tile) {
		totals := w.values(t.Cols)
		body(w, totals, r.data.From(t.Row, t.Col).Addr)
		r.finish(totals, r.count)
		p.Apply(&w.epilogue, t, totals.Plane(t.Cols))
	})
}

// across gives each value a lane.
func (r *reduction) across(w *worker, totals wide.Lanes, src view.Addr) {
	r.begin(totals)
	for i := 0; i < r.count && !w.stopped(); i++ {
		r.add(w, totals, src.Plus(r.members.Offset(i)), r.data.Col, i, 0)
	}
}

// along spreads the members of one value at a time over the lanes.
func (r *reduction) along(w *worker, totals wide.Lanes, src view.Addr) {
	run := min(r.members.Run, r.count)
	partial := w.lanes(partialLanes, min(run, laneCount/4))
	for c := range totals {
		r.begin(partial)
		for i, n := 0, 0; i < r.count; i += n {
			if w.stopped() {
				return
			}
			n = min(len(partial), view.Left(run, i))
			r.add(w, partial[:n], src.Plus(c*r.data.Col+r.members.Offset(i)), r.members.Stride, i, 1)
		}
		totals[c] = r.fold(w, partial)
	}
}
