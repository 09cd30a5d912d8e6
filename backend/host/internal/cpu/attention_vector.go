package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// attentionRows is the most queries that share each block of keys.
const attentionRows = 60

// vectorAttention binds a in float32, and reports whether it could.
//
// A block of queries meets the keys a block at a time. Each query keeps its greatest score so far,
// and its sums are scaled down whenever that rises, so no more than a tile of scores ever exists.
func (b *binder) vectorAttention(a *attention) bool {
	room := stageFloats / (a.depth + a.width) // For the queries and their sums.
	if !inFloat32(a.q.DType) || room == 0 || a.keys == 0 || a.depth == 0 {
		return false
	}
	b.method = "vector"
	rows := min(a.queries, even(a.queries, min(attentionRows, room), min(room, simd.TileRows)))
	keys := even(a.keys, min(tileFloats/rows, simd.MaxZeros), kernel.PanelWidth)
	down := ceilDiv(a.queries, rows)
	b.loop(a.heads*down, max(rows, simd.TileRows)*a.keys*(a.depth+a.width+16)/16, func(w *worker, unit int) {
		query := unit % down * rows
		a.block(b.Task, w, unit/down, query, min(rows, a.queries-query), keys)
	})
	return true
}

// block computes some rows of one head, with the given number of keys at a time.
func (a *attention) block(t *Task, w *worker, head, query, rows, keys int) {
	d := a.q.DType
	sums := simd.Rows{Addr: w.stage, Stride: 4 * a.width}
	queries := simd.Rows{Addr: sums.From(rows, 0).Addr, Stride: 4 * a.depth}
	for r := range rows {
		w.centres[r], w.scales[r], w.peaks[r], w.sums[r] = 0, float32(a.Scale), float32(math.Inf(-1)), 0
	}
	w.onRows(simd.RowScale, queries, w.floats(queries.Addr, a.q.matrix(head).From(query, 0), d, rows, a.depth), rows, a.depth)
	for key := 0; key < a.keys && !t.stopped(); key += keys {
		n := min(keys, a.keys-key)
		scores := w.tileRows(roundUp(n, kernel.PanelWidth))
		w.multiply(scores, false, queries, a.k.matrix(head).From(key, 0).Transposed(), d, rows, n, a.depth)
		if a.Masked {
			mask := w.floats(w.strip, a.mask.matrix(head).From(query, key), d, rows, n)
			w.mapping = simd.MapArgs{Rows: rows, Cols: n, Dst: scores, A: scores, B: mask}
			w.level.Map[simd.Add](&w.mapping)
		}
		w.weigh(scores, rows, n)
		if key > 0 {
			w.onRows(simd.RowScale, sums, sums, rows, a.width)
		}
		w.multiply(sums, key > 0, scores, a.v.matrix(head).From(key, 0), d, rows, a.width, n)
	}
	for r, total := range w.sums[:rows] {
		if w.scales[r] = 1 / total; a.ZeroNaN && !(total > 0) {
			w.scales[r] = 0
			clear(view.Slice[float32](sums.From(r, 0).Addr, a.width))
		}
	}
	w.onRows(simd.RowScale, sums, sums, rows, a.width)
	w.level.Store(&w.mapping, a.out.matrix(head).From(query, 0), d, sums, rows, a.width)
}

// weigh turns scores into weights, and updates each row's peak and sum. It leaves centres of 0,
// and in the scales what the earlier weights have shrunk by.
func (w *worker) weigh(scores simd.Rows, rows, cols int) {
	w.onRows(simd.RowMax, scores, scores, rows, cols)
	for r, peak := range w.totals[:rows] {
		peak = max(peak, w.peaks[r])
		w.centres[r] = max(peak, -math.MaxFloat32) // So that a row that is all masked weighs 0.
		w.scales[r], w.peaks[r] = w.peaks[r]-w.centres[r], peak
	}
	scales := simd.Rows{Addr: view.Of(w.scales[:])}
	w.mapping = simd.MapArgs{Rows: 1, Cols: rows, Dst: scales, A: scales}
	w.level.Map[simd.Exp](&w.mapping)
	w.onRows(simd.RowExp, scores, scores, rows, cols)
	for r, total := range w.totals[:rows] {
		w.centres[r], w.sums[r] = 0, w.sums[r]*w.scales[r]+total
	}
}

// multiply sets dst to a * b, or adds that to it. The elements of b have dtype d.
func (w *worker) multiply(dst simd.Rows, add bool, a simd.Rows, b view.Plane, d tensor.DType, rows, cols, depth int) {
	step := even(depth, stripFloats/w.level.Strip(rows), 1)
	for k := 0; k < depth; k += step {
		w.listRows(a.From(0, k), rows)
		for c, n := 0, 0; c < cols; c += n {
			n = w.stripWidth(rows, cols-c)
			g, src := &w.gemm, b.From(k, c)
			g.Rows, g.Cols, g.Segments, g.Depth = rows, n, 1, min(step, depth-k)
			g.Table, g.Start, g.Dst = simd.Rows{Addr: w.table}, simd.Zeros(), dst.From(0, c)
			g.Base, g.Addend, g.Bounds, g.Fetches = 0, simd.Rows{}, simd.Unbounded(), [3]simd.Fetch{}
			if add || k > 0 {
				g.Start = g.Dst
			}
			if d == tensor.Float32 && src.Col == 4 && rows <= fewRows && n%kernel.PanelWidth == 0 {
				g.B, g.Panel, g.Ahead = simd.RowsOf(src), 4*kernel.PanelWidth, src.Addr
			} else {
				w.level.Load(&w.mapping, w.useStrip(g.Depth, n), src, d, g.Depth, n)
			}
			w.level.Gemm(g)
		}
	}
}
