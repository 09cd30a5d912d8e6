package gen

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// These families read or write at positions that another operand gives.
func init() {
	registerFamily(familyDef[kernel.Gather]{Bind: (*planner).gather})
	registerFamily(familyDef[kernel.Resample]{Bind: (*planner).resample})
	registerFamily(familyDef[kernel.Scatter]{Bind: (*planner).scatter})
}

// lookup writes the view x of data that is read at a position along one axis, and otherwise at
// the coordinates of the result. It returns the order of the result's axes, and how many
// neighbours share a position, given the layout of the positions.
func (s *source) lookup(along int, positions kernel.Layout) (order []int, width int) {
	x := s.planner.operand(0)
	result := s.planner.call.Result
	order = memoryOrder(result)
	width = 1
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
	s.planner.plan.Checks = mode == kernel.Strict || extent == 0
	s.planner.plan.Extent = extent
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
	index := p.operand(1)
	updates := p.operand(2)
	out := p.result()
	if out.Len() > 0 {
		p.copyFirst()
	}
	if updates.Len() == 0 {
		return
	}
	order := memoryOrder(updates.Layout, f.Axis)
	length := updates.Shape[f.Axis]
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
