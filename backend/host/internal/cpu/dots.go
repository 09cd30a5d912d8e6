package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

const (
	// dotRows is the most rows for which transposed weights are better read again than rearranged.
	dotRows = 3
	// The terms in a dot product must be enough to make up for summing the lanes of a vector, and
	// few enough that it soon ends.
	fewestTerms, mostTerms = 16, 1 << 20
)

// dots binds a matrix product as a dot product for each element, and reports whether it did. That
// suits weights whose columns are contiguous, if there is one of those or there are few rows.
func (b *binder) dots(p *product) bool {
	run := min(p.rows, p.data.Rows.Run, p.weights.Rows.Run)
	few := run <= dotRows || p.weights.Rows.Stride != 0
	if len(b.kernel.Prologue) > 0 || !few && p.cols > 1 ||
		!contiguousFloats(p.data.Operand) || p.weights.DType != tensor.Float32 || p.inner.Stride != 4 ||
		b.kernel.Value != tensor.Float32 || p.depth < fewestTerms || p.depth > mostTerms {
		return false
	}
	b.method = "dots"
	epilogue := b.epilogue(p.frame, tensor.Float32)
	count := max(1, cachedBytes/4/p.depth)
	rows, cols := dotRows, count
	if p.cols == 1 {
		rows = count
	}
	b.tiles(p.frame, rows, cols, float64(p.depth)/4, func(w *worker, t view.Tile) {
		values := w.tileRows(t.Cols)
		for r, n := 0, 1; r < t.Rows; r += n {
			data, weights := p.data.From(t.Row+r, 0), p.weights.From(t.Row+r, t.Col)
			if p.cols == 1 {
				n = min(t.Rows-r, view.Left(run, t.Row+r))
				w.dots(values.From(r, 0).Addr, simd.RowsOf(data), simd.RowsOf(weights), n, p.depth)
			} else {
				w.dots(values.From(r, 0).Addr, simd.Rows{Addr: data.Addr}, simd.RowsOf(weights.Transposed()), t.Cols, p.depth)
			}
		}
		epilogue.Apply(&w.epilogue, t, values.Plane())
	})
	return true
}

// dots writes a row of n elements, each the dot product of a row of a and one of b.
func (w *worker) dots(dst view.Addr, a, b simd.Rows, n, depth int) {
	w.row = simd.RowArgs{Rows: n, Cols: depth, Src: a, Dst: b, Totals: dst}
	w.level.Row[simd.RowDot](&w.row)
}
