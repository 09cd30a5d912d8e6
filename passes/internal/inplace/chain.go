package inplace

import (
	"slices"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// A finder finds the chains of states in a function, before any of them is rewritten.
type finder struct {
	uses   map[*ir.Value]int
	params map[string]bool // Their names.
}

func newFinder(fn *ir.Function) *finder {
	f := &finder{uses: match.LazyUses(fn.Body)(), params: map[string]bool{}}
	for _, p := range fn.Params {
		f.params[p.Name] = true
	}
	return f
}

// chain returns the links from a state's parameter to its result, in that order. It reports false unless
// they can all run in the state's buffer.
func (f *finder) chain(s states.State, param, result *ir.Value) (links []*ir.Value, found bool) {
	destroyed := false // Whether a later link overwrites what v holds.
	for v := result; v != param; {
		previous := continues(v)
		if previous == nil || v.Annotation != nil {
			return nil, false
		}
		destroyed = destroyed || ops.Where.Is(v) || ops.KernelScatter.Is(v)
		if destroyed && f.uses[previous] > 1 {
			return nil, false
		}
		links = append(links, v)
		v = previous
	}
	slices.Reverse(links)
	return links, !f.params[states.LengthName(s.Input)] && staysInBuffer(s, links)
}

// continues returns the value that v updates or views, if v can be a link, and otherwise nil.
func continues(v *ir.Value) *ir.Value {
	scatter, scatters := ops.KernelScatter.Match(v)
	switch {
	case ops.ViewTranspose.Is(v), ops.ViewReshape.Is(v):
		return v.Args[0]
	case ops.TensorConcat.Is(v) && v.Args[0].IsAtom():
		return v.Args[0].Args[0]
	case scatters && scatter.Op == kernel.Replace && scatter.Axis < v.Rank()-1 && picksRows(v.Args[1], v):
		return v.Args[0]
	case ops.Where.Is(v) && isZero(v.Args[2]) && picksRows(v.Args[0], v) && slices.Equal(v.Shape(), v.Args[1].Shape()):
		return v.Args[1]
	}
	return nil
}

// picksRows reports whether some indices, or a condition, have the rank of v and are the same all along
// its last axis. The VM moves one run of elements at a time, which is slow if each is a single element.
func picksRows(selector, v *ir.Value) bool {
	last := v.Rank() - 1
	if last < 0 || selector.Rank() != v.Rank() {
		return false
	}
	return selector.Shape()[last].Is(1) || strided.Natural(selector).Strides[last].Is(0)
}

func isZero(v *ir.Value) bool {
	s, uniform := match.Uniform(v)
	return uniform && s.Bits() == 0
}

// staysInBuffer follows the layout of a state through its chain. It reports whether rows are appended
// only along the axis that grows, and every element ends where the state's next run will look for it.
func staysInBuffer(s states.State, links []*ir.Value) bool {
	buffer := s.Type.Shape
	if s.Grows() {
		buffer = buffer.With(s.Axis, types.Sym("?capacity"))
	}
	strides := buffer.Strides()
	w := strided.Layout{Shape: s.Type.Shape, Strides: strides}
	axis := s.Axis // Where the axis that grows is in w.
	for _, link := range links {
		concat, appends := ops.TensorConcat.Match(link)
		transpose, transposes := ops.ViewTranspose.Match(link)
		ok := true
		switch {
		case appends:
			ok = concat.Axis == axis
			w.Shape = link.Shape()
		case transposes:
			w = w.Transpose(transpose.Axes)
			axis = slices.Index(transpose.Axes, axis)
		case ops.ViewReshape.Is(link):
			w, ok = w.Reshape(link.Shape())
			ok = ok && !s.Grows()
		}
		if !ok {
			return false
		}
	}
	if !s.Grows() && !slices.Equal(w.Shape, buffer) {
		return false
	}
	return axis == s.Axis && w.Same(strided.Layout{Shape: w.Shape, Strides: strides})
}
