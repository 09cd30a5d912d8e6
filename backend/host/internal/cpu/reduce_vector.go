package cpu

import (
	"math/bits"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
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
	d := r.data.DType
	switch {
	case !ok || !inFloat32(d) || r.count == 0:
		return false
	case r.members.Stride == d.Size() && (r.run >= 8 || r.run >= 4 && r.cols < 8):
		b.method = "along"
		b.reduceAlong(r, loops.along)
	case d == tensor.Float32 && r.data.Col == 4 && r.cols >= 4:
		b.method = "across"
		b.reduceAcross(r, loops.across)
	default:
		return false
	}
	return true
}

// reduceAlong totals pieces of each run of members, and combines those in float64.
func (b *binder) reduceAlong(r *reduction, op simd.RowOp) {
	p := b.epilogue(r.frame, tensor.Float32)
	piece := min(r.run, stageFloats/2)
	divisor := 1.0
	if r.kind == kernel.Mean {
		divisor = float64(r.count)
	}
	b.tiles(r.frame, 1, min(maxRows, stageFloats/piece), 8+float64(r.count)/8, func(w *worker, t view.Tile) {
		totals := view.Slice[float64](w.strip, t.Cols)
		first := r.data.From(t.Row, t.Col)
		for i, n := 0, 0; i < r.count && !w.stopped(); i += n {
			n = min(piece, view.Left(r.run, i))
			src := view.Plane{Addr: first.Addr.Plus(r.members.Offset(i)), Row: first.Col, Col: r.members.Stride}
			w.onRows(op, simd.Rows{}, w.floats(w.stage, src, r.data.DType, t.Cols, n), t.Cols, n)
			for c, part := range w.totals[:t.Cols] {
				switch x := float64(part); {
				case i == 0:
					totals[c] = x
				case op == simd.RowSum:
					totals[c] += x
				case op == simd.RowMax:
					totals[c] = max(totals[c], x)
				default:
					totals[c] = min(totals[c], x)
				}
			}
		}
		values := view.Slice[float32](w.target(p, t, 0).Addr, t.Cols)
		for c, total := range totals {
			values[c] = float32(total / divisor)
		}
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
