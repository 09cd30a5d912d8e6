package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// A product reads and writes short pieces of many rows, which the processor cannot foresee. So
// each call of the inner loop asks for some of what later ones will want. This file says what.

// ahead returns the offset of the weights that a block wants after the first done of its columns.
func (g *gemm) ahead(col, done, cols, term int, after slab) int {
	switch {
	case done < cols:
		return g.column(col+done) + term*g.inner.Stride
	case after.segments > 0:
		return g.column(col) + (after.segment*g.length+after.start)*g.inner.Stride
	case col+cols < g.width:
		return g.column(col + cols)
	}
	return 0
}

// dataAhead returns the data that comes after a slab of t, unless it should be in the cache.
func (g *gemm) dataAhead(t view.Tile, col int, s, after slab) simd.Fetch {
	switch {
	case g.window != nil || g.data.DType != tensor.Float32 || g.data.Col != 4 || g.groups > 1 || g.data.Bytes <= cachedBytes:
	case after.segments > 0 && (col == 0 || 4*t.Rows*g.length > 2*cachedBytes):
		return simd.Fetch{Rows: simd.RowsOf(g.data.From(t.Row, after.start)), Bytes: 4 * after.depth}
	case after.segments > 0:
	case col+t.Cols == g.width && t.Row+t.Rows < g.rows:
		return simd.Fetch{Rows: simd.RowsOf(g.data.From(t.Row+t.Rows, 0)), Bytes: 4 * g.blockDepth}
	case s.start > 0 && 4*t.Rows*g.length > 2*cachedBytes:
		return simd.Fetch{Rows: simd.RowsOf(g.data.From(t.Row, 0)), Bytes: 4 * g.blockDepth}
	}
	return simd.Fetch{}
}

// share returns the part of f that falls to n of some columns, from the given one.
func share(f simd.Fetch, col, n, cols int) simd.Fetch {
	if f.Bytes == 0 {
		return f
	}
	start := roundUp(f.Bytes*col/cols, cacheLine)
	end := f.Bytes * (col + n) / cols
	return simd.Fetch{Rows: simd.Rows{Addr: f.Addr.Plus(start), Stride: f.Stride}, Bytes: end - start}
}

// fetchResult asks for the result and the addend, for the call after the one at column c of t.
func (g *gemm) fetchResult(a *simd.GemmArgs, t view.Tile, c int) {
	if g.rest.Result.Bytes <= cachedBytes {
		return
	}
	row := t.Row
	col := t.Col + c + a.Cols
	if col == g.cols && row+t.Rows < g.rows {
		row += t.Rows
		col = 0
	}
	bytes := 4 * a.Cols
	result := simd.RowsOf(g.rest.Result.From(row, col))
	if g.rest.Result.Col == 4 {
		a.Fetches[1] = simd.Fetch{Rows: result, Bytes: bytes}
	}
	if g.head.Addend != nil {
		if addend := simd.RowsOf(g.head.Addend.From(row, col)); addend != result {
			a.Fetches[2] = simd.Fetch{Rows: addend, Bytes: bytes}
		}
	}
}
