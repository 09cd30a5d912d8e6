package cpu

import (
	"math"
	"math/bits"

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
		totals := wide.Lanes(view.Slice[uint64](w.strip, t.Cols))
		loaded := view.Slice[uint64](w.strip.Plus(8*t.Cols), t.Cols)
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

// reduceAcross treats the members as the taps of a window. If they are many and the results few,
// it first reduces parts of them, so that each thread reads only the rows that it has just written.
// The parts do not depend on the number of threads, and so neither does the rounding.
func (b *binder) reduceAcross(r *reduction, op simd.WindowOp) {
	const fewestMembers = 32
	p := b.epilogue(r.frame, tensor.Float32)
	members := r.members
	count := r.count
	parts := min(stripFloats/(r.rows*r.cols), r.count/fewestMembers)
	first := func(t view.Tile) view.Addr { return r.data.From(t.Row, t.Col).Addr }
	if parts > 1 && r.data.Bytes > cachedBytes/4 {
		parts = 1 << (bits.Len(uint(parts)) - 1)
		partial := func(row, part int) view.Addr { return b.caller.strip.Plus(4 * (row*parts + part) * r.cols) }
		b.loop(r.rows*parts, r.count/parts*r.cols/8, func(w *worker, unit int) {
			row, part := unit/parts, unit%parts
			a := w.listMembers(op, partial(row, part), r.data.From(row, 0).Addr, r.cols, &r.members, part*r.count/parts, (part+1)*r.count/parts)
			w.level.Window[op](a)
		})
		members = view.Walk{Run: view.Endless, Stride: 4 * r.cols}
		count = parts
		first = func(t view.Tile) view.Addr { return partial(t.Row, 0).Plus(4 * t.Col) }
	}
	cols := min(1024, evenPart(r.cols, ceilDiv(r.cols*r.rows, b.threads), 32))
	b.tiles(r.frame, 1, cols, float64(count)/8, func(w *worker, t view.Tile) {
		a := w.listMembers(op, w.target(p, t, 0).Addr, first(t), t.Cols, &members, 0, count)
		if r.kind == kernel.Mean {
			a.Scale = 1 / float32(r.count)
		}
		w.level.Window[op](a)
		w.finish(p, t)
	})
}

// listMembers returns the arguments that finish combining a range of members.
func (w *worker) listMembers(op simd.WindowOp, dst, src view.Addr, cols int, members *view.Walk, first, end int) *simd.WindowArgs {
	const batch = 32 // Few enough rows to stay in the cache while the loop sweeps their columns.
	list := tapList{w: w, op: op, limit: batch, dst: dst, src: src, cols: cols}
	for i, n := first, 0; i < end && !w.stopped(); i += n {
		n = min(end-i, view.Left(members.Run, i), maxTaps)
		list.addRun(simd.Tap{Offset: members.Offset(i)}, simd.Tap{Offset: members.Stride}, n)
	}
	return list.args()
}

// findExtremes gives the positions of the greatest or the least of float32 members.
func (b *binder) findExtremes(r *reduction) {
	p := b.epilogue(r.frame, tensor.Int64)
	sign := float32(1)
	if r.kind == kernel.ArgMin {
		sign = -1
	}
	cols := max(1, min(laneCount, mapTile/r.count))
	step := mapTile
	if abs(r.data.Col) < abs(r.members.Stride) { // Then the columns share each line of the cache.
		cols, step = laneCount, 8
	}
	b.tiles(r.frame, 1, cols, 2*float64(r.count), func(w *worker, t view.Tile) {
		positions := w.values(t.Cols)
		peaks := view.Slice[float32](w.stage, t.Cols)
		src := r.data.From(t.Row, t.Col)
		stride := r.members.Stride
		for c := range peaks {
			peaks[c] = *view.At[float32](src.From(0, c).Addr) * sign
			positions[c] = 0
		}
		for first := 1; first < r.count && !w.stopped(); first += step {
			for c, peak := range peaks {
				member := src.From(0, c).Addr.Plus(first * stride)
				for i, end := first, min(first+step, r.count); i < end; i, member = i+1, member.Plus(stride) {
					if x := *view.At[float32](member) * sign; !(x < peak) && r.beats(x, peak) {
						peak = x
						positions[c] = uint64(i)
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
