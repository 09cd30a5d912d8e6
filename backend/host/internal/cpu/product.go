package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A product is a matrix product or a convolution. Each row of the result multiplies a row of
// data, which for a convolution is the channels under every tap of a window, by the weights.
type product struct {
	frame
	groups, taps int
	depth, width int // The channels of one group, in the data and in the result.

	data   view.Matrix    // Its rows mean nothing if there is a window.
	window *slidingWindow // Nil for a matrix product, and for a convolution that is one.

	packing kernel.Packing
	weights view.Matrix // For each row of the result, the first of its weights.
	group   int         // The weights' stride between groups.
	panel   int         // Their stride between runs of [kernel.PanelWidth] columns.
	inner   view.Walk   // Over their taps and channels.
}

// column returns the offset of a column within one group of the weights.
func (p *product) column(col int) int {
	return col/kernel.PanelWidth*p.panel + col%kernel.PanelWidth*p.weights.Col
}

// inPanels reports whether the rows of each panel of the weights lie end to end.
func (p *product) inPanels() bool { return p.inner.Stride == kernel.PanelWidth*p.weights.Col }

// inFloat32 reports whether float32 arithmetic serves for a value of the given dtype.
func (p *product) inFloat32(value tensor.DType) bool {
	if isByte(p.data.DType) && isByte(p.weights.DType) {
		return value == tensor.Float32
	}
	return inFloat32(p.data.DType) && (value == p.data.DType || value == tensor.Float32)
}

// matMulProduct returns the product that a matrix product is.
func (b *binder) matMulProduct(f kernel.MatMul) *product {
	x, w := &b.operands[0], &b.operands[1]
	p := &product{frame: b.lastAxis(), groups: 1, taps: 1, packing: f.Packing}
	p.data = p.of(x)
	p.depth, p.width = x.Shape[p.colAxis], p.cols
	batch := append(slices.Clone(w.Strides[:p.colAxis-1]), 0)
	p.weights = view.Matrix{Operand: w, Rows: view.NewWalk(b.result.Shape, batch, p.rowAxes), Col: w.Stride(w.Rank() - 1)}
	p.inner = w.Walk([]int{w.Rank() - 2})
	p.panel = kernel.PanelWidth * p.weights.Col
	if f.Packing != kernel.Unpacked {
		p.panel = w.Strides[w.Rank()-3]
	}
	return p
}

// convProduct returns the product that a convolution is. It always has a window.
func (b *binder) convProduct(f kernel.Conv) *product {
	x, w := &b.operands[0], &b.operands[1]
	p := &product{frame: b.lastAxis(), groups: f.Groups, packing: f.Packing}
	p.data = p.of(x)
	p.depth, p.width = x.Shape[p.colAxis]/f.Groups, p.cols/f.Groups
	p.weights = w.Matrix(nil, w.Rank()-1)
	inner := view.Axes(w.Rank() - 1)
	p.group, p.panel = p.width*p.weights.Col, kernel.PanelWidth*p.weights.Col
	if f.Packing != kernel.Unpacked { // Then the weights lead with their groups and their panels.
		p.group, p.panel = w.Strides[0], w.Strides[1]
		inner = inner[2:]
	}
	p.inner = w.Walk(inner)
	p.window = newSlidingWindow(x, b.result, w.Shape[inner[0]:inner[len(inner)-1]], f.Strides, f.Dilations, f.Pads)
	p.taps = p.window.taps()
	return p
}

// simplified drops the window of a convolution that reads one pixel for each result, in order,
// since that is a matrix product. It returns p.
func (p *product) simplified(f kernel.Conv) *product {
	if p.taps == 1 && slices.Max(f.Strides) == 1 && slices.Max(f.Pads) == 0 {
		p.window = nil
	}
	return p
}

// product binds a product whose weights are addressed by their elements: in float32 if that
// serves, and otherwise by the general implementation.
func (b *binder) product(p *product) {
	if p.depth > 0 && p.inFloat32(b.kernel.Value) {
		b.gemm(p, b.level.Microkernel(simd.Floats))
	} else {
		b.wideProduct(p)
	}
}
