package gen

// A slidingWindow moves over the spatial axes of the first operand. If it has no size, the windows
// divide the operand evenly among the elements of the result, as those of an adaptive pool do.
type slidingWindow struct {
	size, strides, dilations, pads []int
}

// window declares what window.cu needs. It returns a group for the data's batch axis, and one for
// each of three spatial axes.
func (s *source) window(w slidingWindow) []group {
	x, result := s.planner.call.Operands[0], s.planner.call.Result
	space := len(x.Shape) - 2
	s.constant("SPACE", space)
	groups := []group{pick(x, 0)}
	taps := 1
	for i, name := range []string{"z", "y", "x"} {
		at := i + space - 3
		size := 1
		stride := 1
		dilation := 1
		pad := 0
		trail := 0
		along := group(nil)
		cells := 1
		if at >= 0 {
			along = pick(x, 1+at)
			cells = result.Shape[1+at]
		}
		if at >= 0 && len(w.size) > 0 {
			size = w.size[at]
			stride = w.strides[at]
			dilation = w.dilations[at]
			pad = w.pads[at]
			trail = w.pads[space+at]
		}
		groups = append(groups, along)
		taps *= size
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
