package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// An array is a tensor in one of a launch's buffers.
type array struct {
	buffer, offset int // The offset is in bytes.
	dtype          tensor.DType
	kernel.Layout
}

type axis struct{ extent, stride int }

// A group is the axes that one index of a kernel counts through, the last fastest.
type group []axis

// span returns the group of l's axes from first up to last.
func span(l kernel.Layout, first, last int) group {
	g := make(group, last-first)
	for i := range g {
		g[i] = axis{l.Shape[first+i], l.Strides[first+i]}
	}
	return g
}

// pick returns the group of the given axes of l.
func pick(l kernel.Layout, axes ...int) group {
	g := make(group, len(axes))
	for i, a := range axes {
		g[i] = axis{l.Shape[a], l.Strides[a]}
	}
	return g
}

// rowsOf returns two groups: all axes but the last, and the last.
func rowsOf(l kernel.Layout) []group {
	last := len(l.Shape) - 1
	return []group{span(l, 0, last), pick(l, last)}
}

// memoryOrder returns l's axes, but for those left out, from the slowest in memory to the fastest.
func memoryOrder(l kernel.Layout, leftOut ...int) []int {
	var axes []int
	for i, n := range l.Shape {
		if n != 1 && !slices.Contains(leftOut, i) {
			axes = append(axes, i)
		}
	}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(abs(l.Strides[b]), abs(l.Strides[a])) })
	return axes
}

func abs(n int) int { return max(n, -n) }

func (g group) len() int {
	n := 1
	for _, a := range g {
		n *= a.extent
	}
	return n
}

// merged returns the fewest axes that visit the same elements in the same order.
func (g group) merged() group {
	var out group
	for _, a := range g {
		last := len(out) - 1
		switch {
		case a.extent == 1:
		case last >= 0 && out[last].stride == a.extent*a.stride:
			out[last] = axis{out[last].extent * a.extent, a.stride}
		default:
			out = append(out, a)
		}
	}
	return out
}

// fastest returns the axis along which the index moves first.
func (g group) fastest() axis {
	if m := g.merged(); len(m) > 0 {
		return m[len(m)-1]
	}
	return axis{extent: 1}
}

// widthOf returns how many neighbours of a run of n elements a thread takes at once.
func widthOf(n int) int {
	if n%4 == 0 {
		return 4
	}
	return 1
}

// Operands that divide the same index by the same number share the parameter, so that the
// compiler divides once.
type divisorKey struct{ index, value int }

func (s *source) sharedDivisor(index, value int) string {
	key := divisorKey{index, value}
	if s.divisors[key] == "" {
		s.divisors[key] = s.divisor(fmt.Sprint("divisor", len(s.divisors)), value)
	}
	return s.divisors[key]
}

// indices returns the names of n indices, each after a comma and a prefix.
func indices(prefix string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, ", %si%d", prefix, i)
	}
	return text.String()
}

// offset writes name_offset, which takes an index for each group and counts elements.
func (s *source) offset(name string, groups ...group) {
	terms := []string{"(idx)0"}
	for i, g := range groups {
		s.reach(g.len())
		g = g.merged()
		for j, a := range g {
			if a.stride == 0 {
				continue
			}
			term := fmt.Sprint("i", i)
			if j < len(g)-1 {
				term += " / " + s.sharedDivisor(i, g[j+1:].len())
			}
			if j > 0 {
				term += " % " + s.sharedDivisor(i, a.extent)
			}
			if a.stride != 1 {
				term += " * " + s.param(fmt.Sprintf("%s_stride%d", name, len(terms)), a.stride)
			}
			terms = append(terms, term)
		}
	}
	s.printf("DEV idx %s_offset(const Params& p%s) { return %s; }", name, indices("idx ", len(groups)), strings.Join(terms, " + "))
}

// whole reports whether every run of width elements along the last group can be moved by one
// instruction, if the buffer is aligned.
func whole(width, origin int, groups []group) bool {
	var all group
	for _, g := range groups {
		all = append(all, g.merged()...)
	}
	run := groups[len(groups)-1].fastest()
	return run.stride == 1 && run.extent%width == 0 && origin%width == 0 &&
		!slices.ContainsFunc(all[:len(all)-1], func(a axis) bool { return a.stride%width != 0 })
}

// view writes name_load and name_store, which take an index for each group, and move width
// elements along the last. That index is a multiple of width, as is the length of its group.
func (s *source) view(name string, a array, width int, groups ...group) {
	length, origin := a.Span()
	s.reach(length)
	s.offset(name, groups...)
	size := a.dtype.Size()
	to := Pointer{Buffer: a.buffer, Offset: a.offset + origin*size, Align: size}
	at := func(lane string) string {
		return fmt.Sprintf("p.%s[%[1]s_offset(p%s%s)]", name, indices("", len(groups)), lane)
	}
	stored := fmt.Sprintf("Vec<%v, %d>", a.dtype, width)
	lanes := fmt.Sprintf("UNROLL for (int l = 0; l < %d; l++)", width)
	read := fmt.Sprintf("%s raw.lane[l] = %s;", lanes, at(" + l"))
	write := fmt.Sprintf("%s %s = raw.lane[l];", lanes, at(" + l"))
	if run := groups[len(groups)-1].fastest(); run.stride == 0 && run.extent%width == 0 {
		read = fmt.Sprintf("%s raw.lane[l] = %s;", lanes, at(""))
	} else if width > 1 && !s.planner.Unaligned && whole(width, origin+a.offset/size, groups) {
		to.Align = min(width*size, 16)
		read, write = fmt.Sprintf("raw = *(%s*)&%s;", stored, at("")), fmt.Sprintf("*(%s*)&%s = raw;", stored, at(""))
	}
	s.pointer(name, a.dtype, to)

	held := fmt.Sprintf("Vec<%v, %d>", computed(a.dtype), width)
	params := indices("idx ", len(groups))
	s.printf("DEV %s %s_load(const Params& p%s) {\n  %s raw;\n  %s\n  %[1]s v;\n  %[6]s v.lane[l] = widen(raw.lane[l]);\n  return v;\n}",
		held, name, params, stored, read, lanes)
	if name == "out" {
		s.printf("DEV void out_store(const Params& p%s, %s v) {\n  %s raw;\n  %s raw.lane[l] = %s;\n  %s\n}",
			params, held, stored, lanes, narrowed("v.lane[l]", a.dtype), write)
	}
}
