package gen

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// eachThreads is the size of a block whose threads work alone. Small blocks spread a small
// result over more multiprocessors.
const eachThreads = 128

// each ends a source whose bodies define the value of an element, given its row and column.
func (s *source) each(o output, width int, arrange arrangement, bodies ...string) {
	s.output(o, width, arrange)
	_, _, col := arrange(o.result.Layout)
	s.param("count", o.result.Len())
	s.divisor("columns", col.len())
	s.end(ceilDiv(o.result.Len()/width, eachThreads), append(bodies, "each")...)
}

// flat returns the arrangement with one row, which goes through the axes in the given order.
func flat(order []int) arrangement {
	return func(l kernel.Layout) (batch, row, col group) { return nil, nil, pick(l, order...) }
}

// byRows is the arrangement whose columns are the last axis.
func byRows(l kernel.Layout) (batch, row, col group) {
	groups := rowsOf(l)
	return nil, groups[0], groups[1]
}

func (p *planner) mapped(o output) {
	order := memoryOrder(o.result.Layout)
	p.begin("map", eachThreads).each(o, widthOf(pick(o.result.Layout, order...).fastest().extent), flat(order), "map")
}

// copyFirst copies the first operand to the result.
func (p *planner) copyFirst() {
	from := p.operand(0)
	p.mapped(output{epilogue: kernel.Expr{{Op: kernel.Load, DType: from.dtype}}, operands: []array{from}, result: p.result()})
	p.plan.Steps[len(p.plan.Steps)-1].Copies = slices.Equal(from.Strides, p.call.Result.Strides)
}

func (p *planner) iota() {
	order := memoryOrder(p.call.Result)
	s := p.begin("iota", eachThreads)
	s.offset("position", pick(kernel.Dense(p.call.Result.Shape...), order...))
	s.each(p.output(), 1, flat(order), "iota")
}

func (p *planner) pack(f kernel.Pack) {
	if f.Packing == kernel.Unpacked {
		p.copyFirst()
		return
	}
	x, shape := p.operand(0), p.call.Result.Shape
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

// lookup writes the view x of data that is read at a position along one axis, and otherwise at
// the coordinates of the result. It returns the order of the result's axes, and how many
// neighbours share a position, given the layout of the positions.
func (s *source) lookup(along int, positions kernel.Layout) (order []int, width int) {
	x, result := s.planner.operand(0), s.planner.call.Result
	order, width = memoryOrder(result), 1
	if run := pick(positions, order...).fastest(); run.stride == 0 {
		width = widthOf(run.extent)
	}
	rest := kernel.Layout{Shape: result.Shape, Strides: slices.Clone(x.Strides)}
	rest.Strides[along] = 0
	s.view("x", x, width, pick(x.Layout, along), pick(rest, order...))
	return order, width
}

// checkIndices declares what index.cu needs.
func (s *source) checkIndices(mode kernel.IndexMode, extent int) {
	s.flag("CLAMP", mode == kernel.Clamp)
	s.flag("WRAP", mode == kernel.Wrap)
	s.param("extent", extent)
	s.pointer("fault", tensor.Int64, Pointer{Buffer: Fault, Align: 8})
	s.planner.plan.Checks, s.planner.plan.Extent = mode == kernel.Strict || extent == 0, extent
}

func (p *planner) gather(f kernel.Gather) {
	index := p.operand(1)
	s := p.begin("gather", eachThreads)
	order, width := s.lookup(f.Axis, index.Layout)
	s.view("index", index, 1, pick(index.Layout, order...))
	s.checkIndices(f.Mode, p.call.Operands[0].Shape[f.Axis])
	s.each(p.output(), width, flat(order), "index", "gather")
}

func (p *planner) resample(f kernel.Resample) {
	// spread stretches a table's rows over the result.
	spread := func(table array) kernel.Layout {
		l := kernel.Layout{Shape: p.call.Result.Shape, Strides: make([]int, len(p.call.Result.Shape))}
		l.Strides[f.Axis] = table.Strides[0]
		return l
	}
	positions, weights := p.operand(1), p.operand(2)
	varying := spread(positions)
	varying.Strides[f.Axis] = 1 // The weights may differ where the positions do not.
	s := p.begin("resample", eachThreads)
	order, width := s.lookup(f.Axis, varying)
	s.view("position", positions, 1, pick(spread(positions), order...), pick(positions.Layout, 1))
	s.view("weight", weights, 1, pick(spread(weights), order...), pick(weights.Layout, 1))
	s.param("taps", positions.Shape[1])
	s.checkIndices(kernel.Clamp, p.call.Operands[0].Shape[f.Axis])
	s.each(p.output(), width, flat(order), "index", "resample")
}

func (p *planner) scatter(f kernel.Scatter) {
	index, updates, out := p.operand(1), p.operand(2), p.result()
	if out.Len() > 0 {
		p.copyFirst()
	}
	if updates.Len() == 0 {
		return
	}
	order, length := memoryOrder(updates.Layout, f.Axis), updates.Shape[f.Axis]
	lines := updates.Len() / length
	shares := 1
	for shares < length/4 && shares*lines < p.Processors*eachThreads {
		shares *= 2
	}
	s := p.begin("scatter", eachThreads)
	s.view("index", index, 1, pick(index.Layout, order...), pick(index.Layout, f.Axis))
	s.view("x", updates, 1, pick(updates.Layout, order...), pick(updates.Layout, f.Axis))
	s.view("out", out, 1, pick(kernel.Layout{Shape: updates.Shape, Strides: out.Strides}, order...), pick(out.Layout, f.Axis))
	s.merge(f.Op, computed(out.dtype))
	s.checkIndices(kernel.Strict, out.Shape[f.Axis])
	s.divisor("lines", lines)
	s.param("shares", shares)
	s.param("length", length)
	s.end(ceilDiv(lines*shares, eachThreads), "index", "scatter")
}
