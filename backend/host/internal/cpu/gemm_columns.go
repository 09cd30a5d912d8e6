package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
)

// A product with very few columns, such as the head of a detector, would leave most lanes of a vector
// idle. If its segments are long, the lanes take different terms of one sum instead.

// narrowColumns is the most columns of such a product.
const narrowColumns = 4

// suitsColumns reports whether the format [simd.Columns] pays for g.
func (g *gemm) suitsColumns() bool {
	const fewestRows, fewestTerms = 16, 2 * simd.FewestColumnTerms
	length := g.depth
	if taps := g.adjacentTaps(); g.depth <= fewChannels && !g.stageData && taps*g.depth <= simd.MaxZeros {
		length *= taps
	}
	sharesWeights := g.groups == 1 && g.weights.Rows.Stride == 0 && g.weights.Rows.Run >= g.rows
	return g.width <= narrowColumns && g.run >= fewestRows && length >= fewestTerms && sharesWeights && g.prologue == nil
}

func (g *gemm) takesColumns() bool { return g.microkernel.Format == simd.Columns }

// stageColumns copies the weights for the next call of the inner loop, a column to each row, unless they
// are there from the last block.
func (g *gemm) stageColumns(w *worker, weights view.Addr, term int) {
	depth := w.gemm.Segments * w.gemm.Depth
	w.gemm.B = simd.Rows{Addr: w.strip, Stride: 4 * depth}
	if g.held.has(w, g.task.runs, term) {
		return
	}
	for k, n := 0, 0; k < depth; k += n {
		n = min(depth-k, view.Left(g.inner.Run, term+k))
		src := view.Plane{Addr: weights.Plus(g.inner.Offset(term + k)), Row: g.weights.Col, Col: g.inner.Stride}
		w.level.Load(&w.mapping, w.gemm.B.From(0, k), src, g.weights.DType, g.width, n)
	}
}
