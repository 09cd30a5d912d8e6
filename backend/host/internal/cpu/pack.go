package cpu

import (
	"fmt"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
)

// A packer reads weights as runs of rows, which for a convolution are the channels of each tap.
type packer struct {
	src        view.Matrix
	run, taps  int
	cols, size int
	// interleaved says that a column's taps lie together, channel by channel, as most files have
	// them. All the taps of some channels are then transposed at once.
	interleaved bool
}

func (b *binder) pack(f kernel.Pack) {
	switch t := winograd.Of(f.Packing); {
	case f.Packing == kernel.Unpacked:
		b.mapping(kernel.Expr{{Op: kernel.Load, DType: b.result.DType}}, 1)
	case f.Packing == kernel.Panels:
		b.packPanels(f.Batch)
	case f.Packing.Def().Rows > 1:
		b.packWords(f)
	case t != nil:
		b.packWinograd(t)
	default:
		b.err = fmt.Errorf("unknown packing %q", f.Packing)
	}
}

func newPacker(src view.Matrix, rows, run int) *packer {
	p := &packer{src: src, run: run, taps: rows / run, cols: src.Shape[src.Rank()-1], size: src.DType.Size()}
	p.interleaved = p.size == 4 && p.taps > 1 && p.taps <= stripFloats/kernel.PanelWidth && (run == 1 || src.Rows.Stride == 4*p.taps)
	for tap := 0; tap < p.taps && p.interleaved; tap++ {
		p.interleaved = src.Rows.Offset(tap*run) == 4*tap
	}
	return p
}

// copyPanel copies some rows of every run to the planes that dst gives, and pads them. The
// weights start offset bytes into the operand.
func (p *packer) copyPanel(w *worker, dst func(tap int) view.Plane, offset, row, rows, panel int) {
	col := panel * kernel.PanelWidth
	cols := min(kernel.PanelWidth, p.cols-col)
	if p.interleaved {
		src := view.Plane{Addr: p.src.From(row, col).Addr.Plus(offset), Row: 4, Col: p.src.Col}
		w.level.Copy(&w.mapping, view.Plane{Addr: w.strip, Row: panelRow, Col: 4}, src, rows*p.taps, cols, 4)
	}
	for tap := range p.taps {
		src, to := view.Plane{Addr: w.strip.Plus(tap * panelRow), Row: p.taps * panelRow, Col: 4}, dst(tap)
		if !p.interleaved {
			src = p.src.From(tap*p.run+row, col)
			src.Addr = src.Addr.Plus(offset)
		}
		w.level.Copy(&w.mapping, to, src, rows, cols, p.size)
		if cols < kernel.PanelWidth {
			view.Copy(to.From(0, cols), view.Zeros(), rows, kernel.PanelWidth-cols, p.size)
		}
	}
}

func (b *binder) packPanels(batchAxes int) {
	x, out := &b.operands[0], b.result
	last := x.Rank() - 1
	srcAxes, dstAxes := view.Axes(last)[batchAxes:], view.Axes(last + 1)[batchAxes+1:]
	src, dst := x.Matrix(srcAxes, last), out.Matrix(dstAxes, last+1)
	batches, panelAt := x.Walk(view.Axes(batchAxes)), out.Walk(view.Axes(batchAxes+1))
	rows, panels := x.Count(srcAxes), out.Shape[batchAxes]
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
		batch, first := unit/across, unit%across*group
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

// packWinograd takes a few channels of one panel at a time. Seen as one long row each, the taps
// are blended into the points.
func (b *binder) packWinograd(t *winograd.Transform) {
	x, out, matrix := &b.operands[0], b.result, narrowed(t.Whole(t.Weights))
	last := x.Rank() - 1
	depth, taps := x.Shape[last-1], len(matrix[0])
	p := newPacker(x.Matrix(view.Axes(last), last), taps*depth, depth)
	dst, chunk := out.Matrix(view.Axes(last + 1)[1:], last+1), stageFloats/kernel.PanelWidth/taps
	down := ceilDiv(depth, chunk)
	b.loop(out.Shape[1]*down, 50*chunk*kernel.PanelWidth, func(w *worker, unit int) {
		panel, row := unit/down, unit%down*chunk
		rows := min(chunk, depth-row)
		asPanel := func(addr view.Addr) view.Plane { return view.Plane{Addr: addr, Row: panelRow, Col: 4} }
		p.copyPanel(w, func(tap int) view.Plane { return asPanel(w.stage.Plus(tap * rows * panelRow)) }, 0, row, rows, panel)
		for point, weights := range matrix {
			w.blend(simd.Rows{Addr: w.tile}, simd.Rows{Addr: w.stage}, rows*panelRow, weights, 1, rows*kernel.PanelWidth)
			to := dst.From((panel*len(matrix)+point)*depth+row, 0)
			w.level.Copy(&w.mapping, to, asPanel(w.tile), rows, kernel.PanelWidth, 4)
		}
	})
}
