package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/internal/dispatch"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerWords(words{Format: simd.Pairs, method: "+bf16"}, pairsPay)
	// Bytes are packed even if they are not constant, since no fast kernel takes them otherwise.
	registerWords(words{Format: simd.Quads, method: "+int8"}, func(backend.Product) bool { return true })
}

// pairsPay reports whether the weights of p are constant, and fill a panel well.
func pairsPay(p backend.Product) bool {
	const fewest = 8
	matrix, static := p.Weights.Shape[p.Weights.Rank()-2:].Const()
	return p.Constant && !p.Repeated && static && min(matrix[0], matrix[1]) >= fewest
}

// words is a packing that interleaves rows, so that a word of 4 bytes holds several terms of one
// sum: two bfloat16 or four bytes. Counted in words, the data and the weights lie just as those of
// a product in float32 do, so the same driver serves, with another microkernel.
type words struct {
	simd.Format
	method string // What the task's name gains.
}

// registerWords registers a packing. It is wanted for a product that its microkernel can compute,
// if the terms fill whole words and if packing them pays.
func registerWords(w words, pays func(backend.Product) bool) {
	registerPacking(packingDef{
		Name:   w.Packing,
		Pack:   (*binder).packWords,
		MatMul: func(b *binder, f kernel.MatMul) { w.bind(b, b.matMulProduct(f)) },
		Conv:   func(b *binder, f kernel.Conv) { w.bind(b, b.convProduct(f).simplified(f)) },
		Wants: func(p backend.Product) bool {
			depth := p.Weights.Shape[p.Weights.Rank()-2]
			return w.multiplies(p.Data.DType, p.Weights.DType, p.Value.DType) && w.divides(depth) && pays(p)
		},
		Priority: dispatch.ForDType,
	})
}

// multiplies reports whether the microkernel computes a product of these dtypes. Sums in float32
// may be rounded to the data's dtype afterwards.
func (w words) multiplies(data, weights, value tensor.DType) bool {
	return data == w.Data && weights == w.Weights && (value == w.Sums || value == data && data.IsFloat())
}

// terms returns the number of terms in a word.
func (w words) terms() int { return w.Packing.Def().Rows }

// divides reports whether so many terms are known to fill whole words.
func (w words) divides(depth types.Dim) bool {
	terms := types.Int(w.terms())
	return depth.FloorDiv(terms).Mul(terms) == depth
}

// bind multiplies words if the dtypes and the strides allow it, and otherwise elements.
func (w words) bind(b *binder, p *product) {
	data, weights := p.data.Operand, p.weights.Operand
	contiguous := p.data.Col == data.DType.Size() && p.weights.Col == weights.DType.Size()
	if p.depth == 0 || !contiguous || !w.multiplies(data.DType, weights.DType, b.kernel.Value) {
		b.splitWords(p)
		b.product(p)
		return
	}
	// The driver only moves the words, so it may take them for float32.
	data.DType, weights.DType = tensor.Float32, tensor.Float32
	p.data.Col, p.weights.Col = 4, 4
	p.depth /= w.terms()
	p.packing = kernel.Panels
	b.gemm(p, b.level.Microkernel(w.Format))
	b.method += w.method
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
	p.weights.Col = n * p.weights.Col
	p.packing = kernel.Panels
}

// packWords takes a few words of each column at a time, under every tap.
func (b *binder) packWords(f kernel.Pack) {
	const step = 16
	x := &b.operands[0]
	out := b.result
	n := f.Packing.Def().Rows
	last := x.Rank() - 1
	size := x.DType.Size()
	axes, packedAxes := view.Axes(last-1), view.Axes(last)
	batches, taps := x.Walk(axes[:f.Batch]), x.Walk(axes[f.Batch:])
	packedBatches, packedTaps := out.Walk(packedAxes[:f.Batch]), out.Walk(packedAxes[f.Batch+1:])
	depth := out.Shape[last]
	width := x.Shape[last]
	tapCount := x.Count(axes[f.Batch:])
	term, place := x.Strides[last-1], out.Strides[last+1]
	down := ceilDiv(depth, step)
	b.loop(x.Count(axes[:f.Batch])*down, step*n*width*tapCount, func(w *worker, unit int) {
		batch := unit / down
		row := unit % down * step
		rows := min(step, depth-row)
		for col := 0; col < width; col += kernel.PanelWidth {
			cols := min(kernel.PanelWidth, width-col)
			for tap := range tapCount {
				src := view.Plane{Addr: x.Addr.Plus(batches.Offset(batch) + taps.Offset(tap)), Row: n * term, Col: x.Strides[last]}.From(row, col)
				dst := view.Plane{Addr: out.Addr.Plus(packedBatches.Offset(batch) + packedTaps.Offset(tap)), Row: out.Strides[last], Col: n * place}
				dst.Addr = dst.Addr.Plus(col/kernel.PanelWidth*out.Strides[f.Batch] + row*dst.Row)
				dense := n*size == 4 && place == size
				switch {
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
