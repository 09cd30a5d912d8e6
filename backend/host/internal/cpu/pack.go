package cpu

import (
	"fmt"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func (b *binder) pack(f kernel.Pack) {
	switch f.Packing {
	case kernel.Unpacked:
		b.mapping(kernel.Expr{{Op: kernel.Load, DType: b.result.DType}}, 1)
	case kernel.Panels:
		b.packPanels(f.Batch)
	default:
		b.err = fmt.Errorf("unknown packing %q", f.Packing)
	}
}

func (b *binder) packPanels(batchAxes int) {
	x, out := &b.operands[0], b.result
	last := x.Rank() - 1
	srcAxes, dstAxes := view.Axes(last)[batchAxes:], view.Axes(last + 1)[batchAxes+1:]
	src, dst := x.Matrix(srcAxes, last), out.Matrix(dstAxes, last+1)
	batch, panel := x.Walk(view.Axes(batchAxes)), out.Walk(view.Axes(batchAxes+1))
	rows, cols, panels, size := x.Count(srcAxes), x.Shape[last], out.Shape[batchAxes], x.DType.Size()
	run := min(src.Rows.Run, dst.Rows.Run, rows)
	b.loop(x.Count(view.Axes(batchAxes))*panels, rows*kernel.PanelWidth, func(w *worker, unit int) {
		col := unit % panels * kernel.PanelWidth
		n := min(kernel.PanelWidth, cols-col)
		for row := 0; row < rows; row += run {
			from, to := src.From(row, col), dst.From(row, 0)
			from.Addr, to.Addr = from.Addr.Plus(batch.Offset(unit/panels)), to.Addr.Plus(panel.Offset(unit))
			w.level.Copy(&w.mapping, to, from, run, n, size)
			view.Copy(to.From(0, n), view.Zeros(), run, kernel.PanelWidth-n, size)
		}
	})
}
