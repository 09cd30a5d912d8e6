package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// panelRow is the size of a row of a panel of float32.
const panelRow = 4 * kernel.PanelWidth

// A factor is the right-hand side of a product within a larger kernel, with any strides.
type factor struct {
	plane view.Plane
	dtype tensor.DType
	// Its first rows and cols may also be in panels of float32.
	panels     view.Addr
	rows, cols int
}

// pack fills the panels.
func (f *factor) pack(w *worker) {
	const batch = 64 // Few enough rows to stay in the cache from one panel to the next.
	for row := 0; row < f.rows; row += batch {
		for col := 0; col < f.cols; col += kernel.PanelWidth {
			dst := f.packedFrom(row, col)
			rows := min(batch, f.rows-row)
			cols := min(kernel.PanelWidth, f.cols-col)
			w.padPanel(dst, rows, cols)
			w.level.Load(&w.mapping, dst, f.plane.From(row, col), f.dtype, rows, cols)
		}
	}
}

func (f *factor) packedFrom(row, col int) simd.Rows {
	return simd.Rows{Addr: f.panels.Plus((col/kernel.PanelWidth*f.rows + row) * panelRow), Stride: panelRow}
}

// padPanel clears a panel that has fewer columns than its width. The inner loop multiplies the
// others too, and would be slow if they happened to be denormal.
func (w *worker) padPanel(panel simd.Rows, rows, cols int) {
	if cols < kernel.PanelWidth {
		w.level.Copy(&w.mapping, panel.Plane(), view.Zeros(), rows, kernel.PanelWidth, 4)
	}
}

// multiply sets dst = start + a * part, where a has the given number of rows, and part is a rectangle
// of b whose first column begins a panel. Meanwhile it fetches the wanted rows into the cache.
func (w *worker) multiply(dst, start, a simd.Rows, rows int, b *factor, part view.Tile, wanted ...simd.Fetch) {
	if src := b.plane.From(part.Row, part.Col); rows <= dotRows && b.dtype == tensor.Float32 && src.Row == 4 && part.Rows >= fewestTerms &&
		rows*part.Cols <= stripFloats {
		products := simd.Rows{Addr: w.strip, Stride: 4 * part.Cols}
		for r := range rows {
			w.dots(products.From(r, 0).Addr, simd.Rows{Addr: a.From(r, 0).Addr}, simd.RowsOf(src.Transposed()), part.Cols, part.Rows)
		}
		w.mapping = simd.MapArgs{Rows: rows, Cols: part.Cols, Dst: dst, A: start, B: products}
		w.level.Map[simd.Add](&w.mapping)
		return
	}
	packed := part.Row+part.Rows <= b.rows && part.Col+part.Cols <= b.cols
	step := part.Rows
	if !packed {
		step = evenPart(part.Rows, stripFloats/w.microkernel.Strip(rows), 1)
	}
	w.listRows(a, rows)
	g := &w.gemm
	*g = simd.GemmArgs{Rows: rows, Segments: 1, Bounds: simd.Unbounded()}
	copy(g.Fetches[:], wanted)
	for k := 0; k < part.Rows; k += step {
		g.Base = 4 * k
		g.Depth = min(step, part.Rows-k)
		for c := 0; c < part.Cols; c += g.Cols {
			g.Cols = w.stripWidth(rows, part.Cols-c)
			g.Table.Addr = w.table
			g.Start = start.From(0, c)
			g.Dst = dst.From(0, c)
			if k > 0 {
				g.Start = g.Dst
			}
			src := b.plane.From(part.Row+k, part.Col+c)
			switch {
			case packed:
				g.B = b.packedFrom(part.Row, part.Col+c)
				g.Panel = b.rows * panelRow
				g.Ahead = g.B.Addr
			case b.dtype == tensor.Float32 && src.Col == 4 && rows <= fewRows(w.microkernel) && g.Cols%kernel.PanelWidth == 0:
				g.B = simd.RowsOf(src)
				g.Panel = panelRow
				g.Ahead = src.Addr
			default:
				w.level.Load(&w.mapping, w.useStrip(g.Depth, g.Cols), src, b.dtype, g.Depth, g.Cols)
			}
			w.microkernel.Loop(g)
			clear(g.Fetches[:])
		}
	}
}

// useStrip makes w's strip the weights of its next product, and returns it for the caller to fill.
func (w *worker) useStrip(depth, cols int) simd.Rows {
	strip := simd.Rows{Addr: w.strip, Stride: 4 * roundUp(cols, kernel.PanelWidth)}
	last := (cols - 1) / kernel.PanelWidth * kernel.PanelWidth
	w.padPanel(strip.From(0, last), depth, cols-last)
	w.gemm.B = strip
	w.gemm.Panel = panelRow
	w.gemm.Ahead = w.strip
	return strip
}

// stripWidth returns how many of the columns that are left the next call of the inner loop takes.
func (w *worker) stripWidth(rows, left int) int {
	if n := w.microkernel.Strip(rows); n <= left {
		return n
	}
	return min(left, w.microkernel.Strip(w.microkernel.TileRows))
}

// listRows fills w's table with one segment for each of n rows.
func (w *worker) listRows(rows simd.Rows, n int) {
	table := view.Slice[view.Addr](w.table, n)
	for r := range table {
		table[r] = rows.Addr
		rows = rows.From(1, 0)
	}
}
