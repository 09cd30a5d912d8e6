package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const (
	// wideRows is the most rows that share each copy of the weights in a [wideProduct].
	wideRows = tileBytes / simd.WideRowBytes
	// wideDepth is the most terms in that copy, which then fills half the strip.
	wideDepth = 128
	// wideStaged is the most rows of the data that are copied at once.
	wideStaged = 24
)

// A wideProduct is the general implementation of a product, on elements that are widened to 64 bits.
// Its unit of work is a block of rows by one panel of columns.
type wideProduct struct {
	*product
	multiply             func(*simd.WideArgs)
	castData, castWeight widener
}

// A widener casts elements to the dtype of the product's value, and then widens them.
type widener [2]caster

func (b *binder) widener(d tensor.DType) widener {
	return widener{b.caster(d, b.kernel.Value), b.caster(b.kernel.Value, wide.Carrier(b.kernel.Value))}
}

// isCopy reports whether no bit changes.
func (c *widener) isCopy() bool { return len(c[0].loops)+len(c[1].loops) == 0 }

func (c *widener) widen(w *worker, dst, src view.Addr, stride, n int) {
	c[1].write(w, dst, 8, c[0].read(w, w.table, src, stride, n), n)
}

func (b *binder) wideProduct(general *product) {
	value := b.kernel.Value
	p := &wideProduct{general, b.level.WideProduct(value), b.widener(general.data.DType), b.widener(general.weights.DType)}
	epilogue := b.epilogue(p.frame, wide.Carrier(value))
	run := min(p.weights.Rows.Run, p.rows) // The rows that have the same weights.
	if p.weights.Rows.Stride != 0 {
		run = 1
	}
	down, across := ceilDiv(run, wideRows), ceilDiv(p.width, kernel.PanelWidth)
	b.loop(p.rows/run*down*p.groups*across, (min(run, wideRows)+8)*2*(p.taps*p.depth+1), func(w *worker, unit int) {
		col := unit % across * kernel.PanelWidth
		group := unit / across % p.groups
		block := unit / across / p.groups
		row := block % down * wideRows
		t := view.Tile{Row: block/down*run + row, Col: group*p.width + col, Rows: min(wideRows, run-row), Cols: min(kernel.PanelWidth, p.width-col)}
		clear(view.Slice[byte](w.tile, t.Rows*simd.WideRowBytes))
		weights := p.weights.From(t.Row, 0).Addr.Plus(group*p.group + p.column(col))
		for tap := range p.taps {
			for k := 0; k < p.depth && !w.stopped(); k += wideDepth {
				n := min(wideDepth, p.depth-k)
				p.copyWeights(w, weights, tap*p.depth+k, n, t.Cols)
				p.multiplyRows(w, t, tap, group*p.depth+k, n)
			}
		}
		epilogue.Apply(&w.epilogue, t, view.Plane{Addr: w.tile, Row: simd.WideRowBytes, Col: 8})
	})
}

// copyWeights puts n rows of a panel in w's strip.
func (p *wideProduct) copyWeights(w *worker, panel view.Addr, first, n, cols int) {
	if cols < kernel.PanelWidth { // What lay there might be denormal, and so slow.
		clear(view.Slice[byte](w.strip, n*simd.WideRowBytes))
	}
	if p.castWeight.isCopy() && n <= view.Left(p.inner.Run, first) {
		src := view.Plane{Addr: panel.Plus(p.inner.Offset(first)), Row: p.inner.Stride, Col: p.weights.Col}
		w.level.Copy(&w.mapping, view.Plane{Addr: w.strip, Row: simd.WideRowBytes, Col: 8}, src, n, cols, 8)
		return
	}
	for i := range n {
		p.castWeight.widen(w, w.strip.Plus(i*simd.WideRowBytes), panel.Plus(p.inner.Offset(first+i)), p.weights.Col, cols)
	}
}

// multiplyRows adds, to the sums in w's tile, n channels from under one tap times the weights in its strip.
func (p *wideProduct) multiplyRows(w *worker, t view.Tile, tap, channel, n int) {
	inPlace := p.window == nil && p.castData.isCopy() && p.data.Col == 8
	for done, rows := 0, 0; done < t.Rows; done += rows {
		data := simd.Rows{Addr: w.stage, Stride: 8 * n}
		if inPlace {
			rows = min(t.Rows-done, view.Left(p.data.Rows.Run, t.Row+done))
			data = simd.RowsOf(p.data.From(t.Row+done, channel))
		} else {
			rows = min(t.Rows-done, wideStaged)
			for r := range rows {
				p.stageRow(w, data.From(r, 0).Addr, t.Row+done+r, tap, channel, n)
			}
		}
		w.wide = simd.WideArgs{Rows: rows, Depth: n, A: data, B: w.strip, Sums: w.tile.Plus(done * simd.WideRowBytes)}
		p.multiply(&w.wide)
	}
}

func (p *wideProduct) stageRow(w *worker, dst view.Addr, row, tap, channel, n int) {
	if p.window == nil {
		p.castData.widen(w, dst, p.data.From(row, channel).Addr, p.data.Col, n)
		return
	}
	px := p.window.pixel(row)
	if src, inside := p.window.tap(&px, tap); inside {
		p.castData.widen(w, dst, src.Plus(channel*p.data.Col), p.data.Col, n)
	} else {
		clear(view.Slice[uint64](dst, n))
	}
}
