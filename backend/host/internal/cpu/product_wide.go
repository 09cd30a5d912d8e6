package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
)

// wideRows is the number of rows that share each load of the weights in [binder.wideProduct].
const wideRows = 8

// wideProduct is the general implementation of a product.
func (b *binder) wideProduct(p *product) {
	value := b.kernel.Value
	epilogue := b.epilogue(p.frame, wide.Carrier(value))
	run := min(p.weights.Rows.Run, p.rows)
	if p.weights.Rows.Stride != 0 {
		run = 1
	}
	down, across := ceilDiv(run, wideRows), ceilDiv(p.width, kernel.PanelWidth)
	cycles := 2 * min(run, wideRows) * min(p.width, kernel.PanelWidth) * (p.taps*p.depth + 1)
	b.loop(p.rows/run*down*p.groups*across, cycles, func(w *worker, unit int) {
		col := unit % across * kernel.PanelWidth
		group := unit / across % p.groups
		block := unit / across / p.groups
		row := block % down * wideRows
		t := view.Tile{Row: block/down*run + row, Col: group*p.width + col, Rows: min(wideRows, run-row), Cols: min(kernel.PanelWidth, p.width-col)}
		sums := w.values(t.Rows * t.Cols)
		sums.Fill(0)
		weights := p.weights.From(t.Row, 0).Addr.Plus(group*p.group + p.column(col))
		for tap := 0; tap < p.taps && !w.stopped(); tap++ {
			for k := 0; k < p.depth && !w.stopped(); k += laneCount {
				n := min(laneCount, p.depth-k)
				for r := range t.Rows {
					p.loadData(w.lanes(r, n), t.Row+r, tap, group*p.depth+k)
					w.lanes(r, n).Cast(p.data.DType, value)
				}
				for i := range n {
					line := w.lanes(wideRows, t.Cols)
					line.Load(p.weights.DType, weights.Plus(p.inner.Offset(tap*p.depth+k+i)), p.weights.Col)
					line.Cast(p.weights.DType, value)
					for r := range t.Rows {
						sums[r*t.Cols:][:t.Cols].AddProduct(value, w.lanes(r, n)[i], line)
					}
				}
			}
		}
		epilogue.Apply(&w.epilogue, t, sums.Plane(t.Cols))
	})
}

// loadData fills dst with channels from under one tap of a row's window.
func (p *product) loadData(dst wide.Lanes, row, tap, channel int) {
	if p.window == nil {
		dst.Load(p.data.DType, p.data.From(row, channel).Addr, p.data.Col)
		return
	}
	px := p.window.pixel(row)
	if src, inside := p.window.tap(&px, tap); inside {
		dst.Load(p.data.DType, src.Plus(channel*p.data.Col), p.data.Col)
	} else {
		dst.Fill(0)
	}
}
