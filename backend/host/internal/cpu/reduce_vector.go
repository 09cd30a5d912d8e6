package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// vectorReducers gives the loops for a reducer, along contiguous members and across them.
var vectorReducers = map[kernel.Reducer]struct {
	along  simd.RowOp
	across simd.WindowOp
}{
	kernel.Sum:     {simd.RowSum, simd.WindowSum},
	kernel.Mean:    {simd.RowSum, simd.WindowSum},
	kernel.Maximum: {simd.RowMax, simd.WindowMax},
	kernel.Minimum: {simd.RowMin, simd.WindowMin},
}

// vectorReduce binds a reduction in float32, and reports whether it could.
func (b *binder) vectorReduce(r *reduction) bool {
	loops, ok := vectorReducers[r.kind]
	run := min(r.members.Run, r.count)
	switch {
	case r.positional() && r.dtype == tensor.Float32 && r.count > 0:
		b.method = "position"
		b.findExtremes(r)
	case !ok || !inFloat32(r.dtype) || r.count == 0:
		return false
	case r.members.Stride == r.dtype.Size() && run >= 4:
		b.method = "along"
		b.reduceAlong(r, loops.along, run)
	case r.dtype == tensor.Float32 && r.data.Col == 4 && r.cols >= 4:
		b.method = "across"
		b.reduceAcross(r, loops.across)
	default:
		return false
	}
	return true
}

// reduceAlong totals pieces of each run of members, and combines those in float64.
func (b *binder) reduceAlong(r *reduction, op simd.RowOp, run int) {
	p := b.epilogue(r.frame, tensor.Float32)
	piece := min(run, stageFloats/2)
	b.tiles(r.frame, 1, min(maxRows, stageFloats/piece), 8+float64(r.count)/8, func(w *worker, t view.Tile) {
		totals, loaded := wide.Lanes(view.Slice[uint64](w.strip, t.Cols)), view.Slice[uint64](w.strip.Plus(8*t.Cols), t.Cols)
		totals.Fill(r.identity)
		first := r.data.From(t.Row, t.Col)
		for i, n := 0, 0; i < r.count && !w.stopped(); i += n {
			n = min(piece, view.Left(run, i))
			src := view.Plane{Addr: first.Addr.Plus(r.members.Offset(i)), Row: first.Col, Col: r.members.Stride}
			w.onRows(op, simd.Rows{}, w.floats(w.stage, src, r.dtype, t.Cols, n), t.Cols, n)
			wide.Lanes(loaded).Load(tensor.Float32, view.Of(w.totals[:]), 4)
			wide.Apply(r.op, r.dtype, totals, totals, loaded)
		}
		r.finish(totals, r.count)
		totals.Store(tensor.Float32, w.target(p, t, 0).Addr, 4)
		w.finish(p, t)
	})
}

// reduceAcross treats the members as the taps of a window.
func (b *binder) reduceAcross(r *reduction, op simd.WindowOp) {
	const batch = 32 // Few enough rows to stay in the cache while the loop sweeps their columns.
	p := b.epilogue(r.frame, tensor.Float32)
	cols := min(1024, even(r.cols, ceilDiv(r.cols*r.rows, b.threads), 32))
	b.tiles(r.frame, 1, cols, float64(r.count)/8, func(w *worker, t view.Tile) {
		list := tapList{w: w, op: op, limit: batch, dst: w.target(p, t, 0).Addr, src: r.data.From(t.Row, t.Col).Addr, cols: t.Cols}
		for i, n := 0, 0; i < r.count && !w.stopped(); i += n {
			n = min(r.count-i, view.Left(r.members.Run, i), maxTaps)
			list.addRun(simd.Tap{Offset: r.members.Offset(i)}, simd.Tap{Offset: r.members.Stride}, n)
		}
		a := list.args()
		if r.kind == kernel.Mean {
			a.Scale = 1 / float32(r.count)
		}
		w.level.Window[op](a)
		w.finish(p, t)
	})
}

// findExtremes gives the positions of the greatest or the least of float32 members.
func (b *binder) findExtremes(r *reduction) {
	p, sign := b.epilogue(r.frame, tensor.Int64), float32(1)
	if r.kind == kernel.ArgMin {
		sign = -1
	}
	cols, step := max(1, min(laneCount, mapTile/r.count)), mapTile
	if abs(r.data.Col) < abs(r.members.Stride) { // Then the columns share each line of the cache.
		cols, step = laneCount, 8
	}
	b.tiles(r.frame, 1, cols, 2*float64(r.count), func(w *worker, t view.Tile) {
		positions, peaks := w.values(t.Cols), view.Slice[float32](w.stage, t.Cols)
		src, stride := r.data.From(t.Row, t.Col), r.members.Stride
		for c := range peaks {
			peaks[c], positions[c] = *view.At[float32](src.From(0, c).Addr)*sign, 0
		}
		for first := 1; first < r.count && !w.stopped(); first += step {
			for c, peak := range peaks {
				member := src.From(0, c).Addr.Plus(first * stride)
				for i, end := first, min(first+step, r.count); i < end; i, member = i+1, member.Plus(stride) {
					if x := *view.At[float32](member) * sign; !(x < peak) && r.beats(x, peak) {
						peak, positions[c] = x, uint64(i)
					}
				}
				peaks[c] = peak
			}
		}
		p.Apply(&w.epilogue, t, positions.Plane(t.Cols))
	})
}

// beats reports whether x takes the place of an earlier peak, than which it is not less.
func (r *reduction) beats(x, peak float32) bool {
	if math.IsNaN(float64(peak)) {
		return r.last && math.IsNaN(float64(x))
	}
	return x != peak || r.last
}
