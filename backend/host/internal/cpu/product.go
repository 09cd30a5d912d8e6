package cpu

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A product is a matrix product or a convolution. Each row of the result multiplies a row of
// data, which for a convolution is the channels under every tap of a window, by the weights.
type product struct {
	frame
	groups, taps int
	depth, width int // The channels of one group, in the data and in the result.

	data   view.Matrix // Its rows mean nothing if there is a window.
	window *window     // Nil for a matrix product, and for a convolution that is one.

	packing kernel.Packing
	weights view.Matrix // For each row of the result, the first of its weights.
	group   int         // The weights' stride between groups.
	panel   int         // Their stride between runs of [kernel.PanelWidth] columns.
	inner   view.Walk   // Over their taps and channels.

	loop func(*simd.GemmArgs) // Multiplies words of 4 bytes.
	sums tensor.DType         // What that gives.
}

// column returns the offset of a column within one group of the weights.
func (p *product) column(col int) int {
	return col/kernel.PanelWidth*p.panel + col%kernel.PanelWidth*p.weights.Col
}

// inPanels reports whether the rows of each panel of the weights lie end to end.
func (p *product) inPanels() bool { return p.inner.Stride == kernel.PanelWidth*p.weights.Col }

// inFloat32 reports whether float32 arithmetic serves for a value of the given dtype.
func (p *product) inFloat32(value tensor.DType) bool {
	return inFloat32(p.data.DType) && (value == p.data.DType || value == tensor.Float32)
}

// knows reports whether the host reads a packing, and otherwise fails the binding.
func (b *binder) knows(packing kernel.Packing) bool {
	if packing != kernel.Unpacked && packing != kernel.Panels && packing.Def().Rows == 1 {
		b.err = fmt.Errorf("unknown packing %q", packing)
	}
	return b.err == nil
}

func (b *binder) matMul(f kernel.MatMul) {
	if !b.knows(f.Packing) {
		return
	}
	x, w := &b.operands[0], &b.operands[1]
	p := &product{frame: b.lastAxis(), groups: 1, taps: 1, packing: f.Packing}
	p.data, p.depth, p.width = p.of(x), x.Shape[p.colAxis], p.cols
	batch := append(slices.Clone(w.Strides[:p.colAxis-1]), 0)
	p.weights = view.Matrix{Operand: w, Rows: view.NewWalk(b.result.Shape, batch, p.rowAxes), Col: w.Stride(w.Rank() - 1)}
	p.inner, p.panel = w.Walk([]int{w.Rank() - 2}), kernel.PanelWidth*p.weights.Col
	if f.Packing != kernel.Unpacked {
		p.panel = w.Strides[w.Rank()-3]
	}
	if !b.dots(p) {
		b.product(p)
	}
}

func (b *binder) conv(f kernel.Conv) {
	if t := winograd.Of(f.Packing); t != nil {
		b.winograd(f, t)
		return
	}
	if !b.knows(f.Packing) {
		return
	}
	x, w := &b.operands[0], &b.operands[1]
	p := &product{frame: b.lastAxis(), groups: f.Groups, packing: f.Packing}
	p.data, p.depth, p.width = p.of(x), x.Shape[p.colAxis]/f.Groups, p.cols/f.Groups
	p.weights = w.Matrix(nil, w.Rank()-1)
	inner := view.Axes(w.Rank() - 1)
	p.group, p.panel = p.width*p.weights.Col, kernel.PanelWidth*p.weights.Col
	if f.Packing != kernel.Unpacked {
		p.group, p.panel, inner = w.Strides[0], w.Strides[1], inner[2:]
	}
	p.inner = w.Walk(inner)
	p.window = newWindow(x, b.result, w.Shape[inner[0]:inner[len(inner)-1]], f.Strides, f.Dilations, f.Pads)
	p.taps = p.window.taps()
	if len(b.kernel.Prologue) == 0 && (b.comb(p) || b.depthwise(p)) {
		return
	}
	if p.taps == 1 && slices.Max(f.Strides) == 1 && slices.Max(f.Pads) == 0 {
		p.window = nil
	}
	b.product(p)
}

func (b *binder) product(p *product) {
	if p.loop, p.sums = b.level.Gemm, tensor.Float32; p.packing.Def().Rows > 1 {
		if b.wordProduct(p) {
			return
		}
		b.splitWords(p)
	}
	if p.depth > 0 && p.inFloat32(b.kernel.Value) {
		b.gemm(p)
	} else {
		b.wideProduct(p)
	}
}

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
		col, group, block := unit%across*kernel.PanelWidth, unit/across%p.groups, unit/across/p.groups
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
