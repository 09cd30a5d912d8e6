package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// smallSide is the most terms and columns in a small matrix, such as one that rotates or projects a point.
const smallSide = 4

// smallMatMul binds a product of many small matrices, each with weights of its own, and reports whether it did.
// To set up a microkernel for one would take longer than to multiply it.
func (b *binder) smallMatMul(p *product) bool {
	const mostRows = 8
	shared := p.weights.Rows.Stride == 0 && min(p.rows, p.weights.Rows.Run) > mostRows
	inFloats := p.data.DType == tensor.Float32 && p.weights.DType == tensor.Float32 && b.kernel.Value == tensor.Float32
	if shared || !inFloats || p.depth == 0 || p.depth > smallSide || p.cols > smallSide || len(b.kernel.Prologue) > 0 {
		return false
	}
	b.method = "small"
	epilogue := b.epilogue(p.frame, tensor.Float32)
	b.tiles(p.frame, tileFloats/smallSide-1, smallSide, 2*float64(p.depth), func(w *worker, t view.Tile) {
		run := min(p.data.Rows.Run, p.weights.Rows.Run)
		values := view.Slice[float32](w.tile, t.Rows*t.Cols+smallSide)
		for r, n := 0, 0; r < t.Rows; r += n {
			n = min(t.Rows-r, view.Left(run, t.Row+r))
			p.smallRows(values[r*t.Cols:], p.data.From(t.Row+r, 0), p.weights.From(t.Row+r, 0), n)
		}
		epilogue.Apply(&w.epilogue, t, w.tileRows(t.Cols).Plane())
	})
	return true
}

// smallRows writes n rows of the product, end to end. It always computes [smallSide] columns, of which the last real one
// stands in for any that are missing, and the next row overwrites those.
func (p *product) smallRows(values []float32, data, weights view.Plane, n int) {
	column := func(i int) int { return min(i, p.cols-1) * weights.Col }
	second, third, fourth := column(1), column(2), column(3)
	for r := range n {
		var s0, s1, s2, s3 float32
		datum, row := data.From(r, 0).Addr, weights.From(r, 0).Addr
		for range p.depth {
			x := *view.At[float32](datum)
			s0 += x * *view.At[float32](row)
			s1 += x * *view.At[float32](row.Plus(second))
			s2 += x * *view.At[float32](row.Plus(third))
			s3 += x * *view.At[float32](row.Plus(fourth))
			datum, row = datum.Plus(data.Col), row.Plus(p.inner.Stride)
		}
		*(*[smallSide]float32)(values[r*p.cols:]) = [smallSide]float32{s0, s1, s2, s3}
	}
}
