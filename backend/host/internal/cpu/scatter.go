package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Scatter]{Bind: (*binder).scatter}) }

func (b *binder) scatter(s kernel.Scatter) {
	u := &b.operands[2]
	if b.result.Bytes > 0 {
		b.copyFirst()
		for i := range b.phases {
			b.phases[i].copies = true
		}
	}
	last := u.Rank() - 1
	f := frame{rowAxes: view.Axes(last), colAxis: last, cols: u.Shape[last]}
	f.rows = u.Count(f.rowAxes)
	target := f.indexed(b.result, u.Shape, s.Axis)
	indices := f.of(&b.operands[1])
	updates := f.of(u)
	extent, stride := b.result.Shape[s.Axis], b.result.Strides[s.Axis]
	each := 1 // The columns that share an index, and so have distinct targets.
	if indices.Col == 0 && s.Axis != last {
		each = laneCount
	}
	// Updates to one element must keep their order, so one thread does them all.
	b.loop(1, 0, func(w *worker, _ int) {
		for row := 0; row < f.rows && f.cols > 0 && !w.stopped(); row++ {
			dst := target.From(row, 0)
			src := updates.From(row, 0)
			at := indices.From(row, 0)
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
