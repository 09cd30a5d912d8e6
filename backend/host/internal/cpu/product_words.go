package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// wordProduct binds a product whose weights are interleaved, and reports whether it could.
//
// A word of 4 bytes holds two bfloat16 or four bytes. Counted in words, the data and the weights
// lie just as those of a product in float32 do, so the same driver serves, with another inner loop.
func (b *binder) wordProduct(p *product) bool {
	x, w, value := p.data.Operand, p.weights.Operand, b.kernel.Value
	if p.depth == 0 || p.data.Col != x.DType.Size() || p.weights.Col != w.DType.Size() {
		return false
	}
	var method string
	switch {
	case p.packing == kernel.Pairs && x.DType == tensor.BFloat16 && p.inFloat32(value):
		method, p.loop = "+bf16", b.level.Pairs
	case p.packing == kernel.Quads && x.DType == tensor.Uint8 && w.DType == tensor.Int8 && value == tensor.Int32:
		method, p.loop, p.sums = "+int8", b.level.Quads, tensor.Int32
	default:
		return false
	}
	x.DType, w.DType, p.data.Col, p.weights.Col = tensor.Float32, tensor.Float32, 4, 4
	p.depth, p.packing = p.depth/p.packing.Def().Rows, kernel.Panels
	b.gemm(p)
	b.method += method
	return true
}

// splitWords makes p address interleaved weights by their elements, as it would those in panels.
func (b *binder) splitWords(p *product) {
	w, n := p.weights.Operand, p.packing.Def().Rows
	last := w.Rank() - 1
	axes := []int{last - 1, last}
	if _, isConv := b.kernel.Family.(kernel.Conv); isConv {
		axes = view.Axes(w.Rank())[2:]
	}
	p.inner = view.NewWalk(append(slices.Clone(w.Shape[:last]), n), w.Strides, axes)
	p.weights.Col, p.packing = n*p.weights.Col, kernel.Panels
}

// packWords takes a few words of each column at a time, under every tap.
func (b *binder) packWords(f kernel.Pack) {
	const words = 16
	x, out, n := &b.operands[0], b.result, f.Packing.Def().Rows
	last, size := x.Rank()-1, x.DType.Size()
	axes, packedAxes := view.Axes(last-1), view.Axes(last)
	batches, taps := x.Walk(axes[:f.Batch]), x.Walk(axes[f.Batch:])
	packedBatches, packedTaps := out.Walk(packedAxes[:f.Batch]), out.Walk(packedAxes[f.Batch+1:])
	depth, width, tapCount := out.Shape[last], x.Shape[last], x.Count(axes[f.Batch:])
	term, place := x.Strides[last-1], out.Strides[last+1]
	down := ceilDiv(depth, words)
	b.loop(x.Count(axes[:f.Batch])*down, words*n*width*tapCount, func(w *worker, unit int) {
		batch, row := unit/down, unit%down*words
		rows := min(words, depth-row)
		for col := 0; col < width; col += kernel.PanelWidth {
			cols := min(kernel.PanelWidth, width-col)
			for tap := range tapCount {
				src := view.Plane{Addr: x.Addr.Plus(batches.Offset(batch) + taps.Offset(tap)), Row: n * term, Col: x.Strides[last]}.From(row, col)
				dst := view.Plane{Addr: out.Addr.Plus(packedBatches.Offset(batch) + packedTaps.Offset(tap)), Row: out.Strides[last], Col: n * place}
				dst.Addr = dst.Addr.Plus(col/kernel.PanelWidth*out.Strides[f.Batch] + row*dst.Row)
				switch dense := n*size == 4 && place == size; {
				case dense && term == size:
					w.level.Copy(&w.mapping, dst, src, rows, cols, 4)
				case dense && src.Col == size && cols == kernel.PanelWidth &&
					w.level.Interleave(&w.mapping, simd.RowsOf(dst), simd.Rows{Addr: src.Addr, Stride: term}, rows, size):
				default:
					interleave(dst, src, place, term, n, rows, cols, size)
				}
				if cols < kernel.PanelWidth {
					interleave(dst.From(0, cols), view.Zeros(), place, 0, n, rows, kernel.PanelWidth-cols, size)
				}
			}
		}
	})
}

// interleave copies n planes, which lie the given steps apart.
func interleave(dst, src view.Plane, dstStep, srcStep, n, rows, cols, size int) {
	for range n {
		view.Copy(dst, src, rows, cols, size)
		dst.Addr, src.Addr = dst.Addr.Plus(dstStep), src.Addr.Plus(srcStep)
	}
}
