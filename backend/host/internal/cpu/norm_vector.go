package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// normFloats is the most elements of a norm in a tile, which it reads several times.
const normFloats = 2048

// A norm is a [kernel.Norm] in float32. It takes several short rows at a time, or a long one in pieces.
type norm struct {
	kernel.Norm
	data     view.Matrix
	cols     int
	epilogue *expr.Program
}

func (b *binder) vectorNorm(f kernel.Norm, fr frame, x view.Matrix) {
	n := &norm{f, x, fr.cols, b.epilogue(fr, tensor.Float32)}
	if b.err != nil || b.shortSoftmax(f, fr, x, n.epilogue) {
		return
	}
	b.method = "vector"
	run := min(x.Rows.Run, n.epilogue.Run)
	b.tiles(fr, min(maxRows, normFloats/fr.cols), fr.cols, 1, func(w *worker, t view.Tile) {
		for end := t.Row + t.Rows; t.Row < end; t.Row += t.Rows {
			t.Rows = min(end-t.Row, view.Left(run, t.Row))
			n.normalise(w, t)
		}
	})
}

// piece returns the part of t from the given column, and the data there.
func (n *norm) piece(w *worker, t view.Tile, col int) (view.Tile, simd.Rows) {
	t.Col = col
	t.Cols = min(normFloats, n.cols-col)
	return t, w.floats(w.stage, n.data.From(t.Row, col), n.data.DType, t.Rows, t.Cols)
}

// total returns what op makes of each whole row. What it writes of the last piece is in w's tile.
func (n *norm) total(w *worker, t view.Tile, op simd.RowOp) []float32 {
	var carry float64 // There is only one row if there are several pieces.
	for col := 0; col < n.cols && !w.stopped(); col += normFloats {
		part, src := n.piece(w, t, col)
		w.onRows(op, w.tileRows(part.Cols), src, part.Rows, part.Cols)
		if x := float64(w.totals[0]); col == 0 {
			carry = x
		} else if op == simd.RowPeak {
			carry = max(carry, x)
		} else {
			carry += x
		}
	}
	w.totals[0] = float32(carry)
	return w.totals[:t.Rows]
}

func (n *norm) normalise(w *worker, t view.Tile) {
	switch n.Kind {
	case kernel.Softmax, kernel.LogSoftmax:
		n.softmax(w, t)
		return
	case kernel.LayerNorm:
		for r, sum := range n.total(w, t, simd.RowSum) {
			w.centres[r] = sum / float32(n.cols)
		}
	default:
		clear(w.centres[:t.Rows])
	}
	for r, squares := range n.total(w, t, simd.RowSquares) {
		w.scales[r] = float32(1 / math.Sqrt(float64(squares)/float64(n.cols)+n.Epsilon))
	}
	for col := 0; col < n.cols && !w.stopped(); col += normFloats {
		part, src := n.piece(w, t, col)
		n.write(w, part, src)
	}
}

// write centres and scales src, as the value of t.
func (n *norm) write(w *worker, t view.Tile, src simd.Rows) {
	w.onRows(simd.RowScale, w.target(n.epilogue, t, 0), src, t.Rows, t.Cols)
	w.finish(n.epilogue, t)
}

func (n *norm) softmax(w *worker, t view.Tile) {
	peaks := w.peaks[:copy(w.peaks[:], n.total(w, t, simd.RowPeak))]
	copy(w.centres[:], peaks)
	// The last step subtracts the offsets and scales.
	offsets := w.sums[:t.Rows]
	for r, sum := range n.total(w, t, simd.RowExp) {
		offsets[r], w.scales[r] = 0, 1/sum
		if n.Kind == kernel.LogSoftmax {
			offsets[r] = float32(math.Log(float64(sum)))
			w.scales[r] = 1
		}
	}
	for col := 0; col < n.cols && !w.stopped(); col += normFloats {
		part, src := n.piece(w, t, col)
		tile := w.tileRows(part.Cols)
		copy(w.centres[:], peaks)
		if n.Kind == kernel.LogSoftmax {
			w.onRows(simd.RowScale, tile, src, part.Rows, part.Cols)
		} else if n.cols > normFloats { // Otherwise the tile still has the exponentials.
			w.onRows(simd.RowExp, tile, src, part.Rows, part.Cols)
		}
		copy(w.centres[:], offsets)
		n.write(w, part, tile)
	}
}
