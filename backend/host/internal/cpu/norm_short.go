package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// shortRows is the most rows in a tile of a [shortSoftmax].
const shortRows = 256

// A shortSoftmax takes rows that are shorter than a vector, such as a detector's two scores for each box.
// It transposes a tile, so that each lane works on a row of its own.
type shortSoftmax struct {
	logarithm bool
	data      view.Matrix
	epilogue  *expr.Program
}

// shortSoftmax binds a norm as one, and reports whether it did.
func (b *binder) shortSoftmax(f kernel.Norm, fr frame, x view.Matrix, epilogue *expr.Program) bool {
	run := min(x.Rows.Run, epilogue.Run)
	if f.Kind != kernel.Softmax && f.Kind != kernel.LogSoftmax || fr.cols >= fewColumns || min(fr.rows, run) < 2*fewColumns {
		return false
	}
	b.method = "short"
	s := &shortSoftmax{f.Kind == kernel.LogSoftmax, x, epilogue}
	b.tiles(fr, shortRows, fr.cols, 4, func(w *worker, t view.Tile) {
		for end := t.Row + t.Rows; t.Row < end; t.Row += t.Rows {
			t.Rows = min(end-t.Row, view.Left(run, t.Row))
			s.normalise(w, t)
		}
	})
	return true
}

func (s *shortSoftmax) normalise(w *worker, t view.Tile) {
	apply := func(op simd.MapOp, dst, x, y simd.Rows, rows int) {
		w.mapping = simd.MapArgs{Rows: rows, Cols: t.Rows, Dst: dst, A: x, B: y}
		w.level.Map[op](&w.mapping)
	}
	// Each row of these is a column of the data, but every row of the totals is the same.
	scores := simd.Rows{Addr: w.stage, Stride: 4 * shortRows}
	weights := scores.From(t.Cols, 0)
	totals := simd.Rows{Addr: w.strip}
	total := func(op simd.MapOp, x simd.Rows) {
		apply(simd.Copy, totals, x, simd.Rows{}, 1)
		for col := 1; col < t.Cols; col++ {
			apply(op, totals, totals, x.From(col, 0), 1)
		}
	}

	w.level.Load(&w.mapping, scores, s.data.From(t.Row, 0).Transposed(), s.data.DType, t.Cols, t.Rows)
	total(simd.Max, scores)
	apply(simd.Sub, scores, scores, totals, t.Cols)
	apply(simd.Exp, weights, scores, simd.Rows{}, t.Cols)
	total(simd.Add, weights)
	if s.logarithm {
		apply(simd.Log, totals, totals, simd.Rows{}, 1)
		apply(simd.Sub, scores, scores, totals, t.Cols)
	} else {
		apply(simd.Div, scores, weights, totals, t.Cols)
	}
	w.level.Store(&w.mapping, w.target(s.epilogue, t, 0).Plane().Transposed(), tensor.Float32, scores, t.Cols, t.Rows)
	w.finish(s.epilogue, t)
}
