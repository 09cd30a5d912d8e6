package cpu

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/internal/dispatch"
	"github.com/tenon/tenon/kernel"
)

func init() {
	registerPacking(packingDef{
		Name:     kernel.Panels,
		Pack:     (*binder).packPanels,
		MatMul:   func(b *binder, f kernel.MatMul) { b.product(b.matMulProduct(f)) },
		Conv:     (*binder).panelConv,
		Wants:    wantsPanels,
		Priority: dispatch.ForAnyProduct,
	})
}

func (b *binder) panelConv(f kernel.Conv) {
	p := b.convProduct(f)
	if !b.planar(p) {
		b.product(p.simplified(f))
	}
}

// baseline holds the answers that suit any device.
var baseline = backend.TargetOf(backend.Description{})

// wantsPanels reports whether panels pay for p, which they do on the host wherever they do at all.
func wantsPanels(p backend.Product) bool { return baseline.Packing(p) == kernel.Panels }

func (b *binder) packPanels(f kernel.Pack) {
	batchAxes := f.Batch
	x, out := &b.operands[0], b.result
	last := x.Rank() - 1
	srcAxes, dstAxes := view.Axes(last)[batchAxes:], view.Axes(last + 1)[batchAxes+1:]
	src, dst := x.Matrix(srcAxes, last), out.Matrix(dstAxes, last+1)
	batches, panelAt := x.Walk(view.Axes(batchAxes)), out.Walk(view.Axes(batchAxes+1))
	rows := x.Count(srcAxes)
	panels := out.Shape[batchAxes]
	p := newPacker(src, rows, min(src.Rows.Run, dst.Rows.Run, rows))
	// A unit is a group of panels, which it fills a few rows at a time.
	group, step := 1, p.run
	if p.interleaved {
		step = stripFloats / kernel.PanelWidth / p.taps
	} else if src.Col == p.size { // Read a good length of each row while its page is open.
		group, step = 16, 16
	}
	across := ceilDiv(panels, group)
	b.loop(x.Count(view.Axes(batchAxes))*across, group*rows*kernel.PanelWidth, func(w *worker, unit int) {
		batch := unit / across
		first := unit % across * group
		for row := 0; row < p.run && !w.stopped(); row += step {
			for panel := first; panel < min(first+group, panels); panel++ {
				p.copyPanel(w, func(tap int) view.Plane {
					to := dst.From(tap*p.run+row, 0)
					to.Addr = to.Addr.Plus(panelAt.Offset(batch*panels + panel))
					return to
				}, batches.Offset(batch), row, min(step, p.run-row), panel)
			}
		}
	})
}
