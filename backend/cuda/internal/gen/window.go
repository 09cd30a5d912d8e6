package gen

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

// A window slides over the spatial axes of the first operand. Without a size, it adapts.
type window struct {
	size, strides, dilations, pads []int
}

// window declares what window.cu needs. It returns a group for the data's batch axis, and one for
// each of three spatial axes.
func (s *source) window(w window) []group {
	x, result := s.planner.call.Operands[0], s.planner.call.Result
	space := len(x.Shape) - 2
	s.constant("SPACE", space)
	groups, taps := []group{pick(x, 0)}, 1
	for i, name := range []string{"z", "y", "x"} {
		at := i + space - 3
		size, stride, dilation, pad, trail := 1, 1, 1, 0, 0
		along, cells := group(nil), 1
		if at >= 0 {
			along, cells = pick(x, 1+at), result.Shape[1+at]
		}
		if at >= 0 && len(w.size) > 0 {
			size, stride, dilation, pad, trail = w.size[at], w.strides[at], w.dilations[at], w.pads[at], w.pads[space+at]
		}
		groups, taps = append(groups, along), taps*size
		s.reach(cells*stride + size*dilation)
		s.param("extent_"+name, along.len())
		s.divisor("cells_"+name, cells)
		s.param("pad_"+name, pad)
		s.param("padded_"+name, along.len()+trail)
		s.printf("constexpr idx SIZE_%c = %d, STRIDE_%[1]c = %[3]d, DILATION_%[1]c = %[4]d;", "ZYX"[i], max(size, 1), stride, dilation)
	}
	s.constant("TAPS", taps)
	return groups
}

func (p *planner) pool(f kernel.Pool) {
	x := p.operand(0)
	last := len(x.Shape) - 1
	unpadded := !slices.ContainsFunc(f.Pads, func(n int) bool { return n != 0 })
	covered := len(f.Size) == 0 || unpadded && slices.Equal(f.Size, x.Shape[1:last]) && slices.Max(f.Dilations) == 1
	if covered && span(p.call.Result, 1, last).len() == 1 && f.Op != kernel.ArgMax {
		p.reduce(kernel.Reduce{Op: f.Op, Axes: []int{1, 2, 3}[:last-1]})
		return
	}
	width := widthOf(x.Shape[last])
	s := p.begin("pool", eachThreads)
	s.view("a", x, width, append(s.window(window{f.Size, f.Strides, f.Dilations, f.Pads}), pick(x.Layout, last))...)
	s.reducer(f.Op, x.dtype, false)
	s.flag("ADAPTIVE", len(f.Size) == 0)
	s.flag("COUNT_PADS", f.CountPads)
	s.each(p.output(), width, byRows, "window", "reducer", "pool")
}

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
	w := window{strides: f.Strides, dilations: f.Dilations, pads: f.Pads}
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
func (p *planner) depthwise(w window, groups int) {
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
