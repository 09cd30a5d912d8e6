package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Gather]{Bind: (*binder).gather}) }

func (b *binder) gather(g kernel.Gather) {
	x := &b.operands[0]
	f := b.innermost(slices.DeleteFunc(view.Axes(x.Rank()), func(axis int) bool { return b.result.Shape[axis] == 1 }))
	if wide := b.widened(f, b.all()); slices.Contains(wide.rowAxes, g.Axis) {
		f = wide
	}
	l := &lookup{data: view.Matrix{Operand: x}, indices: f.of(&b.operands[1]), epilogue: b.epilogue(f, x.DType)}
	l.indexReader = b.indexReader(g.Mode, l.indices.DType, x.Shape[g.Axis])
	strides := make([]int, x.Rank()) // Those of the data, with none along the axis.
	body := l.elements
	byRows := l.indices.Col == 0
	if byRows {
		b.method = "rows"
		body = l.rows
	}
	b.resizableTiles(&f, l.epilogue, func() (tileShape, bool) {
		l.indices.Reframe(f.rowAxes, f.colAxis)
		f.index(&l.data, strides, b.result.Shape, g.Axis)
		l.extent = x.Shape[g.Axis]
		l.stride = x.Strides[g.Axis]
		l.cols = f.cols
		return l.tileShape(byRows), slices.Equal(l.indices.Shape, b.result.Shape) && equalExcept(x.Shape, b.result.Shape, g.Axis)
	}, body)
}

func (l *lookup) tileShape(byRows bool) tileShape {
	room := tileBytes / 2 / l.data.DType.Size()
	if !byRows {
		cols := min(l.cols, arrayLength)
		return tileShape{room / cols, cols, 2}
	}
	cols := min(l.cols, room)
	return tileShape{min(room/cols, laneCount), cols, 0.5 + 20/float64(cols)}
}

// A lookup is a [kernel.Gather] at known shapes.
type lookup struct {
	indexReader
	data, indices view.Matrix
	stride        int // Of the data, along the axis.
	cols          int
	epilogue      *expr.Program
}

// elements does a tile in which each element has an index of its own.
func (l *lookup) elements(w *worker, t view.Tile) {
	size := l.data.DType.Size()
	values := view.Plane{Addr: w.tile, Row: t.Cols * size, Col: size}
	var positions []int64
	var indices view.Plane // Those that the positions came from, which may serve many rows.
	for r := range t.Rows {
		if next := l.indices.From(t.Row+r, t.Col); next != indices {
			indices = next
			positions = l.positions(w, indices, t.Cols, (t.Row+r)*l.cols+t.Col, 1)
		}
		if positions == nil {
			return
		}
		dst, src := values.From(r, 0), l.data.From(t.Row+r, t.Col)
		if l.epilogue.Direct() {
			dst = l.epilogue.Result.From(t.Row+r, t.Col)
		}
		src.Row = l.stride
		view.Gather(dst.Addr, src, positions, size)
	}
	if !l.epilogue.Direct() {
		l.epilogue.Apply(&w.epilogue, t, values)
	}
}

// rows does a tile in which each row has one index, as in a lookup in a table.
func (l *lookup) rows(w *worker, t view.Tile) {
	size := l.data.DType.Size()
	run := min(l.data.Rows.Run, l.indices.Rows.Run, l.epilogue.Run)
	for end := t.Row + t.Rows; t.Row < end; t.Row += t.Rows {
		t.Rows = min(end-t.Row, view.Left(run, t.Row))
		positions := l.positions(w, l.indices.From(t.Row, 0).Transposed(), t.Rows, t.Row*l.cols, l.cols)
		if positions == nil {
			return
		}
		data := l.data.From(t.Row, t.Col)
		values := view.Plane{Addr: w.tile, Row: t.Cols * size, Col: size}
		if l.epilogue.Direct() {
			values = l.epilogue.Result.From(t.Row, t.Col)
		}
		for r, position := range positions {
			row := data.From(r, 0).Addr.Plus(int(position) * l.stride)
			if dst := values.From(r, 0).Addr; data.Col == size {
				copy(view.Slice[byte](dst, t.Cols*size), view.Slice[byte](row, t.Cols*size))
			} else {
				w.copyRun(dst, size, row, data.Col, t.Cols, size)
			}
		}
		if !l.epilogue.Direct() {
			l.epilogue.Apply(&w.epilogue, t, values)
		}
	}
}
