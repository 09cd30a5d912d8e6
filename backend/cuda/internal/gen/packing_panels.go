package gen

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
)

func init() {
	registerPacking(packingDef{
		Name:    kernel.Panels,
		Pack:    (*planner).packPanels,
		MatMul:  (*planner).matMul,
		Conv:    (*planner).conv,
		Scratch: productScratch,
		Wants:   func(p backend.Product) bool { return baseline.Packing(p) == kernel.Panels && !suitsLibrary(p) },
	})
}

// baseline holds the answers that suit any device.
var baseline = backend.TargetOf(backend.Description{})

func (p *planner) packPanels(f kernel.Pack) {
	x := p.operand(0)
	shape := p.call.Result.Shape
	last := len(x.Shape) - 1
	panels, stride := shape[f.Batch], x.Strides[last]
	before, rows := span(x.Layout, 0, f.Batch), span(x.Layout, f.Batch, last)

	s := p.begin("pack", eachThreads)
	s.view("x", x, 1, slices.Concat(before, group{{panels, kernel.PanelWidth * stride}}, rows, group{{kernel.PanelWidth, stride}}))
	s.offset("column", group{{before.len(), 0}, {panels, kernel.PanelWidth}, {rows.len(), 0}, {kernel.PanelWidth, 1}})
	s.param("width", x.Shape[last])
	s.param("step", stride)
	s.each(p.output(), 4, func(l kernel.Layout) (batch, row, col group) { return nil, nil, span(l, 0, len(shape)) }, "pack")
}
