package cpu

import (
	"cmp"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Pool]{Bind: (*binder).pool}) }

func (b *binder) pool(f kernel.Pool) {
	x := &b.operands[0]
	win := newSlidingWindow(x, b.result, f.Size, f.Strides, f.Dilations, f.Pads)
	fr := b.lastAxis()
	taps := 1 // The most elements in a window.
	for _, s := range win.axes {
		taps *= min(cmp.Or(s.size, ceilDiv(s.in, s.out)+1), s.in)
	}
	if b.vectorPool(f, win, taps) {
		return
	}
	r := b.newReducer(f.Op, x.DType, taps, false)
	p := b.epilogue(fr, r.carrier)
	channel := x.Stride(fr.colAxis)
	b.tiles(fr, 1, laneCount, 3*float64(taps), func(w *worker, t view.Tile) {
		px := win.pixel(t.Row)
		src := win.image(&px).Plus(t.Col * channel)
		sz := &win.axes[0]
		sy := &win.axes[1]
		sx := &win.axes[2]
		rz := sz.reach(px.at[0])
		ry := sy.reach(px.at[1])
		rx := sx.reach(px.at[2])
		if rz.count*ry.count*rx.count == 0 {
			r.clear(w, t.Cols)
		}
		for line := range rz.count * ry.count {
			z, y := rz.first+line/ry.count*rz.stride, ry.first+line%ry.count*ry.stride
			for i := 0; i < rx.count && !w.stopped(); i++ {
				x := rx.first + i*rx.stride
				r.add(w, src.Plus(z*sz.step+y*sy.step+x*sx.step), channel, t.Cols, (z*sy.in+y)*sx.in+x, line == 0 && i == 0)
			}
		}
		r.finish(w, t.Cols, divisor(f, rz, ry, rx))
		p.Apply(&w.epilogue, t, r.totals(w, t.Cols))
	})
}

// divisor returns what the mean of a window divides by.
func divisor(f kernel.Pool, z, y, x reach) int {
	if f.CountPads {
		return z.padded * y.padded * x.padded
	}
	return z.count * y.count * x.count
}
