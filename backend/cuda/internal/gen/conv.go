package gen

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

// splitLast cuts the last axis of l into so many equal pieces, and returns the groups that count
// the pieces and the elements of one.
func splitLast(l kernel.Layout, pieces int) (outer, inner group) {
	last := pick(l, len(l.Shape)-1)[0]
	n := last.extent / pieces
	return group{{pieces, n * last.stride}}, group{{n, last.stride}}
}

// conv plans a convolution as a product whose batches are the groups, and whose rows are pixels.
func (p *planner) conv(f kernel.Conv) {
	x, weights := p.operand(0), p.operand(1)
	last := len(x.Shape) - 1
	groups, channels := splitLast(x.Layout, f.Groups)
	m := product{arrange: func(l kernel.Layout) (batch, row, col group) {
		batch, col = splitLast(l, f.Groups)
		return batch, span(l, 0, last), col
	}}
	if f.Packing == kernel.Panels {
		m.right = []group{pick(weights.Layout, 0), pick(weights.Layout, 1), span(weights.Layout, 2, last+2), pick(weights.Layout, last+2)}
	} else {
		batch, col := splitLast(weights.Layout, f.Groups)
		m.right = []group{batch, nil, span(weights.Layout, 0, last), col}
	}
	m.packed = f.Packing == kernel.Panels
	w := slidingWindow{strides: f.Strides, dilations: f.Dilations, pads: f.Pads}
	for _, a := range m.right[2][:last-1] {
		w.size = append(w.size, a.extent)
	}

	switch {
	case f.Packing == kernel.Unpacked && channels.len() == 1 && f.Groups > 1:
		p.depthwise(w, f.Groups)
		return
	case m.right[2].len() == channels.len() && !slices.ContainsFunc(f.Pads, func(n int) bool { return n != 0 }):
		// A window of one pixel reads a matrix that is already in memory.
		pixels := span(x.Layout, 0, last)
		for i, stride := range f.Strides {
			pixels[1+i] = axis{p.call.Result.Shape[1+i], stride * pixels[1+i].stride}
		}
		m.fromRows(x, groups, pixels, channels)
	default:
		m.run = channels.len()
		m.left = func(s *source, width int) []string {
			s.view("a", x, width, slices.Concat([]group{groups}, s.window(w), []group{channels})...)
			s.divisor("channels", channels.len())
			return []string{"window", "patches"}
		}
	}
	p.product(m)
}

// depthwise plans a convolution in which each channel of the result reads one of the data.
func (p *planner) depthwise(w slidingWindow, groups int) {
	x, weights := p.operand(0), p.operand(1)
	last := len(x.Shape) - 1
	outputs := weights.Shape[last]
	width := widthOf(outputs)
	s := p.begin("depthwise", eachThreads)
	s.view("a", x, width, append(s.window(w), group{{groups, x.Strides[last]}, {outputs / groups, 0}})...)
	s.view("b", weights, width, rowsOf(weights.Layout)...)
	s.factors()
	p.plan.Name = "depthwise"
	s.each(p.output(), width, byRows, "window", "depthwise")
}
