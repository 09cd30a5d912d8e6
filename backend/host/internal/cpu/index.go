package cpu

import (
	"math"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// resolve returns the position that an index names along an axis of n elements, if it names one.
// Otherwise it returns the index, for the error.
func resolve(mode kernel.IndexMode, d tensor.DType, index uint64, n int) (int, bool) {
	i := int(index)
	if d == tensor.Uint64 && i < 0 {
		if i = math.MaxInt; mode == kernel.Wrap && n > 0 {
			i = int(index % uint64(n))
		}
	}
	switch {
	case n == 0, mode == kernel.Strict && (i < -n || i >= n):
		return i, false
	case mode == kernel.Clamp:
		return max(0, min(i, n-1)), true
	case mode == kernel.Wrap:
		i %= n
	}
	if i < 0 {
		i += n
	}
	return i, true
}

// indexed sees o through a frame of the given shape, with every coordinate along one axis taken as 0.
func (f frame) indexed(o *view.Operand, shape []int, axis int) view.Matrix {
	strides := slices.Clone(o.Strides)
	strides[axis] = 0
	m := view.Matrix{Operand: o, Rows: view.NewWalk(shape, strides, f.rowAxes)}
	if f.colAxis != axis {
		m.Col = o.Stride(f.colAxis)
	}
	return m
}

func (b *binder) gather(g kernel.Gather) {
	x := &b.operands[0]
	f := b.innermost(slices.DeleteFunc(view.Axes(x.Rank()), func(axis int) bool { return b.result.Shape[axis] == 1 }))
	data, indices := f.indexed(x, b.result.Shape, g.Axis), f.of(&b.operands[1])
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
		position, ok := int(index), index < uint64(l.extent)
		if !ok {
			if position, ok = resolve(l.mode, l.indices.DType, index, l.extent); !ok {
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
	size, run := l.data.DType.Size(), min(l.data.Rows.Run, l.indices.Rows.Run, l.epilogue.Run)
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

func (b *binder) scatter(s kernel.Scatter) {
	u := &b.operands[2]
	if b.result.Bytes > 0 {
		b.mapping(kernel.Expr{{Op: kernel.Load, DType: u.DType}}, 1)
		for i := range b.phases {
			b.phases[i].copies = true
		}
	}
	last := u.Rank() - 1
	f := frame{rowAxes: view.Axes(last), colAxis: last, cols: u.Shape[last]}
	f.rows = u.Count(f.rowAxes)
	target, indices, updates := f.indexed(b.result, u.Shape, s.Axis), f.of(&b.operands[1]), f.of(u)
	extent, stride := b.result.Shape[s.Axis], b.result.Strides[s.Axis]
	each := 1 // The columns that share an index, and so have distinct targets.
	if indices.Col == 0 && s.Axis != last {
		each = laneCount
	}
	// Updates to one element must keep their order, so one thread does them all.
	b.loop(1, 0, func(w *worker, _ int) {
		for row := 0; row < f.rows && f.cols > 0 && !w.stopped(); row++ {
			dst, src, at := target.From(row, 0), updates.From(row, 0), indices.From(row, 0)
			for col := 0; col < f.cols && !w.stopped(); col += each {
				index := w.lanes(0, 1)
				index.Load(indices.DType, at.From(0, col).Addr, 0)
				position, ok := resolve(kernel.Strict, indices.DType, index[0], extent)
				if !ok {
					b.fail(0, position, extent)
					return
				}
				to := view.Plane{Addr: dst.Addr.Plus(col*dst.Col + position*stride), Col: dst.Col}
				merge(w, s.Op, u, to, src.From(0, col), min(each, f.cols-col))
			}
		}
	})
}

// merge combines n of the updates into dst.
func merge(w *worker, r kernel.Reducer, updates *view.Operand, dst, src view.Plane, n int) {
	d := updates.DType
	if r == kernel.Replace {
		view.Copy(dst, src, 1, n, d.Size())
		return
	}
	op, _ := wide.Combiner(r, d)
	old, update := w.lanes(0, n), w.lanes(1, n)
	old.Load(d, dst.Addr, dst.Col)
	update.Load(d, src.Addr, src.Col)
	wide.Apply(op, d, old, old, update)
	old.Round(d)
	old.Store(d, dst.Addr, dst.Col)
}

// scatterResult is the position of a scatter's result among its buffers.
const scatterResult = 3
