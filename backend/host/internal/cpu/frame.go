package cpu

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/view"
)

// A frame sees the result as a matrix. One axis gives its columns, and several may number its rows.
type frame struct {
	rowAxes      []int
	colAxis      int   // May be [view.NoAxis].
	outerColAxes []int // Any more axes of the columns, innermost first: see [binder.widened].
	rows, cols   int
	// These are 0 unless [binder.lengthened] has reordered the rows. Then the rows come in runs of
	// span, and each set of passes consecutive runs is interleaved in memory. One unit of work visits
	// the same rows of every run in a set, so that it uses whole lines of the cache.
	passes, span int
}

func (b *binder) frame(rowAxes []int, colAxis int) frame {
	return frame{rowAxes: rowAxes, colAxis: colAxis, rows: b.result.Count(rowAxes), cols: b.result.Extent(colAxis)}
}

// lastAxis returns the frame whose rows lie along the result's last axis, in their natural order.
func (b *binder) lastAxis() frame {
	last := b.result.Rank() - 1
	return b.frame(view.Axes(last), last)
}

// memoryOrder returns those axes of the result that have several elements, by falling stride in o.
func (b *binder) memoryOrder(o *view.Operand, except ...int) []int {
	axes := slices.DeleteFunc(view.Axes(o.Rank(), except...), func(axis int) bool { return b.result.Shape[axis] == 1 })
	slices.SortStableFunc(axes, func(i, j int) int { return cmp.Compare(abs(o.Strides[j]), abs(o.Strides[i])) })
	return axes
}

// innermost returns the frame whose columns are the last of the given axes.
func (b *binder) innermost(axes []int) frame {
	if len(axes) == 0 {
		return b.frame(nil, view.NoAxis)
	}
	return b.frame(axes[:len(axes)-1], axes[len(axes)-1])
}

// of returns an operand of the result's shape as a matrix with the axes of f.
func (f frame) of(o *view.Operand) view.Matrix { return o.Matrix(f.rowAxes, f.colAxis) }

// tiles adds a phase that visits f in tiles of at most rows by cols, where one element takes
// about the given number of cycles.
func (b *binder) tiles(f frame, rows, cols int, cycles float64, body func(w *worker, t view.Tile)) {
	g := &grid{frame: &f, body: body}
	tile := tileShape{rows, cols, cycles}
	b.loop(g.cut(tile), g.cycles(tile), g.unit)
}

// A tileShape is the most rows and columns in a tile, and about the cycles that one element takes.
type tileShape struct {
	rows, cols int
	cycles     float64
}

// A grid is a frame that has been cut into tiles.
type grid struct {
	*frame
	tileRows, tileCols int
	across, down       int // The tiles in a row of them, and in a column of one span.
	body               func(w *worker, t view.Tile)
}

// cut chooses the tiles, and returns the number of units of work.
func (g *grid) cut(most tileShape) (units int) {
	g.tileRows = max(1, min(most.rows, g.rows))
	g.tileCols = min(most.cols, g.cols)
	g.across = ceilDiv(g.cols, g.tileCols)
	if g.passes == 0 {
		return ceilDiv(g.rows, g.tileRows) * g.across
	}
	g.tileRows = min(g.tileRows, g.span)
	g.down = ceilDiv(g.span, g.tileRows)
	return g.rows / g.span / g.passes * g.down * g.across
}

// cycles estimates what one unit takes, once g has been cut.
func (g *grid) cycles(tile tileShape) int {
	return int(min(tile.cycles*float64(max(g.passes, 1)*g.tileRows*g.tileCols), tileCycles))
}

func (g *grid) unit(w *worker, unit int) {
	t := view.Tile{Row: unit}
	if g.across > 1 {
		t.Row, t.Col = unit/g.across, unit%g.across*g.tileCols
	}
	t.Cols = min(g.tileCols, g.cols-t.Col)
	if g.passes == 0 {
		t.Row *= g.tileRows
		t.Rows = min(g.tileRows, g.rows-t.Row)
		g.body(w, t)
		return
	}
	first := t.Row / g.down * g.passes
	row := t.Row % g.down * g.tileRows
	t.Rows = min(g.tileRows, g.span-row)
	for pass := first; pass < first+g.passes; pass++ {
		t.Row = pass*g.span + row
		g.body(w, t)
	}
}

// lengthened returns f with a long axis as the last of its rows, if the strides of the operands
// would otherwise break them into short runs. It is for [binder.tiles].
func (b *binder) lengthened(f frame, operands []view.Operand) frame {
	const fewest, mostPasses = 8, 64
	run := f.rows
	for i := range operands {
		run = min(run, operands[i].Walk(f.rowAxes).Run)
	}
	if run >= fewest || run*f.cols > laneCount {
		return f
	}
	for i, passes := len(f.rowAxes)-1, 1; i >= 0 && passes <= mostPasses; i-- {
		span := b.result.Shape[f.rowAxes[i]]
		if span >= 2*fewest {
			f.rowAxes = slices.Concat(f.rowAxes[:i], f.rowAxes[i+1:], f.rowAxes[i:i+1])
			f.passes = passes
			f.span = span
			break
		}
		passes *= span
	}
	return f
}

func abs(n int) int { return max(n, -n) }
