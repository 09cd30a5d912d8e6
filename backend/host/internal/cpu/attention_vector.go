package cpu

import (
	"bytes"
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const (
	// attentionRows is the most queries that share each block of keys.
	attentionRows = 60
	// heldKeys is the most keys, with their values, that a thread packs once for a whole head.
	// Any others are packed afresh for each block of queries.
	heldKeys = 512
)

// attentionScratch has room for the first keys and values of a head, in panels.
func attentionScratch(_ kernel.Attention, operands []types.Shape, _ types.Shape) types.Dim {
	keys, values := operands[1], operands[2]
	last := len(keys) - 1
	panel := types.Int(kernel.PanelWidth)
	held := types.Min(keys[last-1], types.Int(heldKeys)).CeilDiv(panel).Mul(panel)
	return held.Mul(keys[last].Add(values[len(values)-1].CeilDiv(panel).Mul(panel))).Mul(types.Int(4))
}

// A vectorAttention is an attention in float32.
//
// A block of queries meets the keys a block at a time. Each query keeps its greatest score so far,
// and its sums are scaled down whenever that rises, so no more than a tile of scores ever exists.
type vectorAttention struct {
	*attention
	*Task
	blockKeys int
	packed    int // The keys that are packed in the scratch.
	held      scratchContents
}

// vectorAttention binds a in float32, and reports whether it could.
func (b *binder) vectorAttention(general *attention) bool {
	a := &vectorAttention{attention: general, Task: b.Task}
	room := stageFloats / (a.depth + a.width) // For the queries and their sums.
	if !inFloat32(a.q.DType) || room == 0 || a.width > simd.MaxZeros || a.keys == 0 || a.depth == 0 {
		return false
	}
	b.method = "vector"
	m := b.level.Microkernel(simd.Floats)
	rows := min(a.queries, evenPart(a.queries, min(attentionRows, room), min(room, m.TileRows)))
	a.blockKeys = evenPart(a.keys, min(tileFloats/rows, simd.MaxZeros), kernel.PanelWidth)
	if a.queries > fewRows(m) {
		b.claimScratch()
		a.packed = min(a.keys, heldKeys)
		a.held = make(scratchContents, b.threads)
	}
	down := ceilDiv(a.queries, rows)
	b.productLoop(m, a.heads*down, max(rows, m.TileRows)*a.keys*(a.depth+a.width+16)/16, func(w *worker, unit int) {
		query := unit % down * rows
		a.block(w, unit/down, query, min(rows, a.queries-query))
	})
	return true
}

// factors returns the transposed keys and the values of a head. It packs the first of each,
// unless w's scratch has them from its last block.
func (a *vectorAttention) factors(w *worker, head int) (keys, values factor) {
	keys = factor{plane: a.k.matrix(head).Transposed(), dtype: a.k.DType}
	values = factor{plane: a.v.matrix(head), dtype: a.v.DType}
	if a.packed > 0 {
		keys.panels = a.scratchOf(w)
		keys.rows = a.depth
		keys.cols = a.packed
		values.panels = keys.panels.Plus(4 * a.depth * roundUp(a.packed, kernel.PanelWidth))
		values.rows = a.packed
		values.cols = a.width
		if !a.held.has(w, a.runs, head) {
			keys.pack(w)
			values.pack(w)
		}
	}
	return keys, values
}

// block computes some rows of one head.
func (a *vectorAttention) block(w *worker, head, query, rows int) {
	d := a.q.DType
	keys, values := a.factors(w, head)
	sums := simd.Rows{Addr: w.stage, Stride: 4 * a.width}
	queries := simd.Rows{Addr: sums.From(rows, 0).Addr, Stride: 4 * a.depth}
	for r := range rows {
		w.centres[r] = 0
		w.scales[r] = float32(a.Scale)
		w.peaks[r] = float32(math.Inf(-1))
		w.sums[r] = 0
	}
	w.onRows(simd.RowScale, queries, w.floats(queries.Addr, a.q.matrix(head).From(query, 0), d, rows, a.depth), rows, a.depth)
	wanted := a.ahead(head, query, rows)
	for key := 0; key < a.keys && !w.stopped(); key += a.blockKeys {
		n := min(a.blockKeys, a.keys-key)
		scores := w.tileRows(roundUp(n, kernel.PanelWidth))
		earlier := simd.Zeros()
		w.multiply(scores, simd.Zeros(), queries, rows, &keys, view.Tile{Col: key, Rows: a.depth, Cols: n}, wanted[:2]...)
		if a.Masked {
			a.addMask(w, scores, head, view.Tile{Row: query, Col: key, Rows: rows, Cols: n})
		}
		if a.Selects {
			a.hide(w, scores, head, view.Tile{Row: query, Col: key, Rows: rows, Cols: n})
		}
		w.weigh(scores, rows, n)
		if key > 0 {
			earlier = sums
			w.onRows(simd.RowScale, sums, sums, rows, a.width)
		}
		w.multiply(sums, earlier, scores, rows, &values, view.Tile{Row: key, Rows: n, Cols: a.width}, wanted[2:]...)
		clear(wanted[:])
	}
	for r, total := range w.sums[:rows] {
		w.scales[r] = 1 / total
		if a.ZeroNaN && !(total > 0) {
			w.scales[r] = 0
		}
		if a.ZeroNaN && math.IsNaN(float64(total)) {
			a.weighByZero(w, sums.From(r, 0), &values)
		}
	}
	if out := a.out.matrix(head).From(query, 0); d == tensor.Float32 && out.Col == 4 {
		w.onRows(simd.RowScale, simd.RowsOf(out), sums, rows, a.width)
	} else {
		w.onRows(simd.RowScale, sums, sums, rows, a.width)
		w.level.Store(&w.mapping, out, d, sums, rows, a.width)
	}
}

// addMask adds the mask to a tile of one head's scores. The product cannot start from the mask
// instead, since each of its terms would then be rounded at the size of a value such as -10000.
func (a *vectorAttention) addMask(w *worker, scores simd.Rows, head int, t view.Tile) {
	mask := w.floats(w.strip, a.mask.matrix(head).From(t.Row, t.Col), a.q.DType, t.Rows, t.Cols)
	w.mapping = simd.MapArgs{Rows: t.Rows, Cols: t.Cols, Dst: scores, A: scores, B: mask}
	w.level.Map[simd.Add](&w.mapping)
}

// hide puts the fill in place of the scores that are not kept. They are a tile of one head's.
func (a *vectorAttention) hide(w *worker, scores simd.Rows, head int, t view.Tile) {
	keep := a.keep.matrix(head).From(t.Row, t.Col)
	if keep.Row == 0 && keep.Col == 1 && bytes.IndexByte(view.Slice[byte](keep.Addr, t.Cols), 0) < 0 {
		return // Every query has the same mask, as for padding, and it hides none of these keys.
	}
	src := a.fill.matrix(head).From(t.Row, t.Col)
	var fill simd.Rows
	if src.Row == 0 {
		fill.Addr = w.floats(w.strip, src, a.fill.DType, 1, t.Cols).Addr
	} else {
		fill = w.floats(w.strip, src, a.fill.DType, t.Rows, t.Cols)
	}
	w.level.Keep(&w.mapping, scores, keep, fill, t.Rows, t.Cols)
}

// weighByZero replaces the sums of a row whose weights are NaN by those for weights of 0. They are
// 0 too, except where a value is itself NaN or infinite.
func (a *vectorAttention) weighByZero(w *worker, sums simd.Rows, values *factor) {
	earlier := simd.Zeros()
	for key := 0; key < a.keys; key += a.blockKeys {
		n := min(a.blockKeys, a.keys-key)
		w.multiply(sums, earlier, simd.Zeros(), 1, values, view.Tile{Row: key, Rows: n, Cols: a.width})
		earlier = sums
	}
}

// ahead returns what a block should ask for: its result, the next block's queries, and its share
// of the next head's keys and values.
func (a *vectorAttention) ahead(head, query, rows int) [4]simd.Fetch {
	size := a.q.DType.Size()
	next := min(head+1, a.heads-1)
	from := func(p view.Plane, row, cols int) simd.Fetch {
		return simd.Fetch{Rows: simd.RowsOf(p.From(row, 0)), Bytes: size * cols}
	}
	queries := from(a.q.matrix(head), query+rows, a.depth)
	if query+rows == a.queries {
		queries = from(a.q.matrix(next), 0, a.depth)
	}
	return [...]simd.Fetch{from(a.out.matrix(head), query, a.width), queries, from(a.k.matrix(next), query, a.depth), from(a.v.matrix(next), query, a.width)}
}

// weigh turns scores into weights, and updates each row's peak and sum. It leaves centres of 0,
// and in the scales what the earlier weights have shrunk by.
func (w *worker) weigh(scores simd.Rows, rows, cols int) {
	w.onRows(simd.RowPeak, scores, scores, rows, cols)
	for r, peak := range w.totals[:rows] {
		peak = max(peak, w.peaks[r])
		w.centres[r] = max(peak, -math.MaxFloat32) // So that a row that is all masked weighs 0.
		w.scales[r] = w.peaks[r] - w.centres[r]
		w.peaks[r] = peak
	}
	scales := simd.Rows{Addr: view.Of(w.scales[:])}
	w.mapping = simd.MapArgs{Rows: 1, Cols: rows, Dst: scales, A: scales}
	w.level.Map[simd.Exp](&w.mapping)
	w.onRows(simd.RowExp, scores, scores, rows, cols)
	for r, total := range w.totals[:rows] {
		w.centres[r] = 0
		w.sums[r] = w.sums[r]*w.scales[r] + total
	}
}
