package cpu

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/view"
)

// A frame sees the result as a matrix. One axis gives its columns, and several may number its rows.
type frame struct {
	rowAxes    []int
	colAxis    int // May be [view.NoAxis].
	rows, cols int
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
	rows = max(1, min(rows, f.rows))
	cols = min(cols, f.cols)
	across := ceilDiv(f.cols, cols)
	if f.passes > 0 {
		rows = min(rows, f.span)
		down := ceilDiv(f.span, rows)
		b.loop(f.rows/f.span/f.passes*down*across, int(min(cycles*float64(f.passes*rows*cols), tileCycles)), func(w *worker, unit int) {
			col := unit % across * cols
			row := unit / across % down * rows
			first := unit / across / down * f.passes
			for pass := first; pass < first+f.passes; pass++ {
				body(w, view.Tile{Row: pass*f.span + row, Col: col, Rows: min(rows, f.span-row), Cols: min(cols, f.cols-col)})
			}
		})
		return
	}
	b.loop(ceilDiv(f.rows, rows)*across, int(min(cycles*float64(rows*cols), tileCycles)), func(w *worker, unit int) {
		t := view.Tile{Row: unit * rows}
		if across > 1 {
			t.Row, t.Col = unit/across*rows, unit%across*cols
		}
		t.Rows, t.Cols = min(rows, f.rows-t.Row), min(cols, f.cols-t.Col)
		body(w, t)
	})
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
