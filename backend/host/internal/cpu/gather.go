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
	data := f.indexed(x, b.result.Shape, g.Axis)
	indices := f.of(&b.operands[1])
	l := &lookup{b.Task, g.Mode, data, indices, x.Shape[g.Axis], x.Strides[g.Axis], f.cols, b.epilogue(f, x.DType)}
	room := tileBytes / 2 / x.DType.Size()
	if indices.Col != 0 {
		cols := min(f.cols, laneCount)
		b.tiles(f, room/cols, cols, 8, l.elements)
		return
	}
	b.method = "rows"
	cols := min(f.cols, room)
	b.tiles(f, min(room/cols, laneCount), cols, 0.5+20/float64(cols), l.rows)
}

// A lookup is a [kernel.Gather] at known shapes.
type lookup struct {
	*Task
	mode           kernel.IndexMode
	data, indices  view.Matrix
	extent, stride int // Of the data, along the axis.
	cols           int
	epilogue       *expr.Program
}

// locate returns the addresses that a row of n indices name, each from its own place in a row of
// the data. If one is out of range, it fails the task and returns nil.
func (l *lookup) locate(w *worker, n int, indices, data view.Plane, order, orderStep int) []uint64 {
	found := w.lanes(0, n)
	found.Load(l.indices.DType, indices.Addr, indices.Col)
	for i, index := range found {
		position := int(index)
		ok := index < uint64(l.extent)
		if !ok {
			position, ok = resolve(l.mode, l.indices.DType, index, l.extent)
			if !ok {
				l.fail(order+i*orderStep, position, l.extent)
				return nil
			}
		}
		found[i] = uint64(data.Addr.Plus(i*data.Col + position*l.stride))
	}
	return found
}

// elements does a tile in which each element has an index of its own.
func (l *lookup) elements(w *worker, t view.Tile) {
	size := l.data.DType.Size()
	values := view.Plane{Addr: w.tile, Row: t.Cols * size, Col: size}
	for r := range t.Rows {
		found := l.locate(w, t.Cols, l.indices.From(t.Row+r, t.Col), l.data.From(t.Row+r, t.Col), (t.Row+r)*l.cols+t.Col, 1)
		if found == nil {
			return
		}
		view.Collect(values.From(r, 0).Addr, found, size)
	}
	l.epilogue.Apply(&w.epilogue, t, values)
}

// rows does a tile in which each row has one index, as in a lookup in a table.
func (l *lookup) rows(w *worker, t view.Tile) {
	size := l.data.DType.Size()
	run := min(l.data.Rows.Run, l.indices.Rows.Run, l.epilogue.Run)
	for end := t.Row + t.Rows; t.Row < end; t.Row += t.Rows {
		t.Rows = min(end-t.Row, view.Left(run, t.Row))
		found := l.locate(w, t.Rows, l.indices.From(t.Row, 0).Transposed(), l.data.From(t.Row, t.Col).Transposed(), t.Row*l.cols, l.cols)
		if found == nil {
			return
		}
		values := view.Plane{Addr: w.tile, Row: t.Cols * size, Col: size}
		if l.epilogue.Direct() {
			values = l.epilogue.Result.From(t.Row, t.Col)
		}
		for r, row := range found {
			if dst := values.From(r, 0); l.data.Col == size {
				copy(view.Slice[byte](dst.Addr, t.Cols*size), view.Slice[byte](view.Addr(row), t.Cols*size))
			} else {
				w.level.Copy(&w.mapping, dst, view.Plane{Addr: view.Addr(row), Col: l.data.Col}, 1, t.Cols, size)
			}
		}
		if !l.epilogue.Direct() {
			l.epilogue.Apply(&w.epilogue, t, values)
		}
	}
}
