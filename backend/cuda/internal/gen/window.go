package gen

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
