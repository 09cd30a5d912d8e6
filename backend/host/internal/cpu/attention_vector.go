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
	m := b.level.Microkernel(simd.Floats)
	rows := min(a.queries, evenPart(a.queries, min(attentionRows, room), min(room, m.TileRows)))
	down := ceilDiv(a.queries, rows)
	attendToAll := func(w *worker, unit int) {
		query := unit % down * rows
		block := queryBlock{head: unit / down, first: query, rows: min(rows, a.queries-query)}
		a.accumulate(w, block, 0, a.keys)
		a.store(w, block)
	}
	trySplit := func() bool { return false }
	if a.queries > fewRows(m) {
		a.held = make(scratchContents, b.threads)
	} else if rows == a.queries {
		trySplit = b.splitAttention(a, m)
	}
	b.arrangeBy(func() bool {
		if !a.takeKeys() {
			return false
		}
		a.blockKeys = evenPart(a.keys, min(tileFloats/rows, simd.MaxZeros), kernel.PanelWidth)
		if trySplit() {
			return true
		}
		b.method = "vector"
		if a.held != nil {
			b.claimScratch()
			a.packed = min(a.keys, heldKeys)
		}
		b.productLoop(m, a.heads*down, max(rows, m.TileRows)*a.keys*(a.depth+a.width+16)/16, attendToAll)
		return true
	})
	return true
}

// A queryBlock is a run of the queries of one head.
type queryBlock struct{ head, first, rows int }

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
		if !a.held.has(w, a.runs, a.firstToShare(head)) {
			keys.pack(w)
			values.pack(w)
		}
	}
	return keys, values
}

// firstToShare returns the first of the neighbouring heads that have the same keys and values as head.
func (a *vectorAttention) firstToShare(head int) int {
	if a.k.batch.Stride != 0 || a.v.batch.Stride != 0 {
		return head
	}
	return head - head%min(a.k.batch.Run, a.v.batch.Run)
}

// weighted returns where w keeps each query's weighted sum of the values.
func (a *vectorAttention) weighted(w *worker) simd.Rows {
	return simd.Rows{Addr: w.stage, Stride: 4 * a.width}
}

// accumulate has some queries meet the keys from begin up to end. For each query, it leaves in w the
// greatest score (peaks), the total of the weights (sums) and the [vectorAttention.weighted] values.
func (a *vectorAttention) accumulate(w *worker, block queryBlock, begin, end int) {
	rows := block.rows
	keys, values := a.factors(w, block.head)
	weighted := a.weighted(w)
	queries := simd.Rows{Addr: weighted.From(rows, 0).Addr, Stride: 4 * a.depth}
	for r := range rows {
		w.centres[r] = 0
		w.scales[r] = float32(a.Scale)
		w.peaks[r] = float32(math.Inf(-1))
		w.sums[r] = 0
	}
	given := w.floats(queries.Addr, a.q.matrix(block.head).From(block.first, 0), a.q.DType, rows, a.depth)
	w.onRows(simd.RowScale, queries, given, rows, a.depth)
	wanted := a.ahead(block)
	for key := begin; key < end && !w.stopped(); key += a.blockKeys {
		n := min(a.blockKeys, end-key)
		scores := w.tileRows(roundUp(n, kernel.PanelWidth))
		tile := view.Tile{Row: block.first, Col: key, Rows: rows, Cols: n}
		w.multiply(scores, simd.Zeros(), queries, rows, &keys, view.Tile{Col: key, Rows: a.depth, Cols: n}, wanted[:2]...)
		if a.Masked {
			a.addMask(w, scores, block.head, tile)
		}
		if a.Selects {
			a.hide(w, scores, block.head, tile)
		}
		w.weigh(scores, rows, n)
		earlier := simd.Zeros()
		if key > begin {
			earlier = weighted
			w.onRows(simd.RowScale, weighted, weighted, rows, a.width)
		}
		w.multiply(weighted, earlier, scores, rows, &values, view.Tile{Row: key, Rows: n, Cols: a.width}, wanted[2:]...)
		clear(wanted[:])
	}
}

// store writes the results of some queries that have met every key.
func (a *vectorAttention) store(w *worker, block queryBlock) {
	weighted := a.weighted(w)
	for r, total := range w.sums[:block.rows] {
		w.centres[r] = 0
		w.scales[r] = 1 / total
		if a.ZeroNaN && !(total > 0) {
			w.scales[r] = 0
		}
		if a.ZeroNaN && math.IsNaN(float64(total)) {
			a.weighByZero(w, weighted.From(r, 0), block.head)
		}
	}
	out := a.out.matrix(block.head).From(block.first, 0)
	if a.out.DType == tensor.Float32 && out.Col == 4 {
		w.onRows(simd.RowScale, simd.RowsOf(out), weighted, block.rows, a.width)
		return
	}
	w.onRows(simd.RowScale, weighted, weighted, block.rows, a.width)
	w.level.Store(&w.mapping, out, a.out.DType, weighted, block.rows, a.width)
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
func (a *vectorAttention) weighByZero(w *worker, sums simd.Rows, head int) {
	_, values := a.factors(w, head)
	earlier := simd.Zeros()
	for key := 0; key < a.keys; key += a.blockKeys {
		n := min(a.blockKeys, a.keys-key)
		w.multiply(sums, earlier, simd.Zeros(), 1, &values, view.Tile{Row: key, Rows: n, Cols: a.width})
		earlier = sums
	}
}

// ahead returns what a block should ask for: its result, the next block's queries, and its share
// of the next head's keys and values.
func (a *vectorAttention) ahead(block queryBlock) [4]simd.Fetch {
	head, query := block.head, block.first
	size := a.q.DType.Size()
	next := min(head+1, a.heads-1)
	from := func(p view.Plane, row, cols int) simd.Fetch {
		return simd.Fetch{Rows: simd.RowsOf(p.From(row, 0)), Bytes: size * cols}
	}
	queries := from(a.q.matrix(head), query+block.rows, a.depth)
	if query+block.rows == a.queries {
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
