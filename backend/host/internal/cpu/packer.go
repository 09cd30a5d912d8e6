package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

// A packer copies weights into panels. It sees them as a matrix whose rows come in runs with a constant
// stride. For a convolution, a run is the channels of one tap.
type packer struct {
	src        view.Matrix
	run, taps  int
	cols, size int
	// interleaved says that a column's taps lie together, channel by channel, as most files have
	// them. All the taps of some channels are then transposed at once.
	interleaved bool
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
		src := view.Plane{Addr: w.strip.Plus(tap * panelRow), Row: p.taps * panelRow, Col: 4}
		to := dst(tap)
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
