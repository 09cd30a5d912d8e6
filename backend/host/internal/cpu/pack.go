package cpu

import (
	"fmt"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func (b *binder) pack(f kernel.Pack) {
	switch f.Packing {
	case kernel.Unpacked:
		b.mapping(kernel.Expr{{Op: kernel.Load, DType: b.result.DType}}, 1)
	case kernel.Panels:
		b.packPanels(f.Batch)
	case kernel.Winograd:
		b.packWinograd()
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

// winogradMatrix is the G of [kernel.Winograd].
var winogradMatrix = [simd.WinogradIn][3]float32{
	{1. / 4, 0, 0},
	{-1. / 6, -1. / 6, -1. / 6},
	{-1. / 6, 1. / 6, -1. / 6},
	{1. / 24, 1. / 12, 1. / 6},
	{1. / 24, -1. / 12, 1. / 6},
	{0, 0, 1},
}

// packWinograd takes a few channels of one panel at a time. Seen as one long row each, the taps
// are blended into the lines of G * g, and those into the points.
func (b *binder) packWinograd() {
	const taps, side = 3, simd.WinogradIn
	const chunk = tileFloats / (taps * side * kernel.PanelWidth)
	x, out := &b.operands[0], b.result
	depth, cols := x.Shape[3], x.Shape[4]
	down := ceilDiv(depth, chunk)
	b.loop(out.Shape[1]*down, 50*chunk*kernel.PanelWidth, func(w *worker, unit int) {
		panel, channel := unit/down, unit%down*chunk
		rows, n := min(chunk, depth-channel), min(kernel.PanelWidth, cols-panel*kernel.PanelWidth)
		length := rows * kernel.PanelWidth
		weights, lines := simd.Rows{Addr: w.stage, Stride: 4 * length}, w.tileRows(length)
		asPanel := func(addr view.Addr) view.Plane { return view.Plane{Addr: addr, Row: 4 * kernel.PanelWidth, Col: 4} }
		for tap := range taps * taps {
			src := view.Plane{Addr: x.Addr.Plus(tap/taps*x.Strides[1] + tap%taps*x.Strides[2]), Row: x.Strides[3], Col: x.Stride(4)}
			dst := asPanel(weights.From(tap, 0).Addr)
			w.level.Copy(&w.mapping, dst, src.From(channel, panel*kernel.PanelWidth), rows, n, 4)
			view.Copy(dst.From(0, n), view.Zeros(), rows, kernel.PanelWidth-n, 4)
		}
		for y := range side {
			w.blend(lines.From(y*taps, 0).Addr, simd.Rows{Addr: weights.Addr, Stride: taps * weights.Stride}, winogradMatrix[y][:], taps*length)
			for x := range side {
				w.blend(w.strip, lines.From(y*taps, 0), winogradMatrix[x][:], length)
				dst := view.Plane{Addr: out.Addr.Plus(panel*out.Strides[1] + y*out.Strides[2] + x*out.Strides[3]), Row: out.Strides[4], Col: out.Strides[5]}
				w.level.Copy(&w.mapping, dst.From(channel, 0), asPanel(w.strip), rows, kernel.PanelWidth, 4)
			}
		}
	})
}

// blend sets a row to the weighted sum of the rows of src. The weights are not on the stack.
func (w *worker) blend(dst view.Addr, src simd.Rows, weights []float32, cols int) {
	list := tapList{w: w, op: simd.WindowBlend, limit: maxTaps, dst: dst, src: src.Addr, cols: cols}
	for i, weight := range weights {
		if weight != 0 {
			list.addRun(simd.Tap{Offset: i * src.Stride, Weights: view.OfPointer(&weights[i])}, simd.Tap{}, 1)
		}
	}
	w.level.Window[simd.WindowBlend](list.args())
}
