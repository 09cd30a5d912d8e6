package passes

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// A window places a tensor's elements among those of a dense one. It counts in elements.
type window struct {
	offset         types.Dim
	shape, strides types.Shape
}

func denseWindow(shape types.Shape) window { return window{shape: shape, strides: shape.Strides()} }

// same reports whether w and other certainly put every element in the same place.
func (w window) same(other window) bool {
	if w.offset != other.offset || !slices.Equal(w.shape, other.shape) {
		return false
	}
	for i, extent := range w.shape {
		if !extent.Is(1) && w.strides[i] != other.strides[i] {
			return false
		}
	}
	return true
}

// isDense reports whether the elements certainly lie in row-major order with no gaps.
func (w window) isDense() bool { return w.same(window{w.offset, w.shape, w.shape.Strides()}) }

// fills reports whether w certainly shows every element of a dense tensor, in some order of its axes.
func (w window) fills(shape types.Shape) bool {
	axes, step := longAxes(w.shape), types.Int(1)
	for len(axes) > 0 {
		i := slices.IndexFunc(axes, func(axis int) bool { return w.strides[axis] == step })
		if i < 0 {
			return false
		}
		step, axes = step.Mul(w.shape[axes[i]]), slices.Delete(axes, i, i+1)
	}
	return step == shape.Len()
}

// allApart reports whether windows on a dense tensor certainly share no element: each two take
// different ranges of some axis, as the fields of a concatenation do.
func allApart(windows []window, root types.Shape) bool {
	periods := append(root.Strides(), root.Len())
	for i, w := range windows {
		for _, other := range windows[:i] {
			if !slices.ContainsFunc(periods, func(period types.Dim) bool {
				begin, end, ok := w.within(period)
				otherBegin, otherEnd, otherOK := other.within(period)
				return ok && otherOK && (end <= otherBegin || otherEnd <= begin)
			}) {
				return false
			}
		}
	}
	return true
}

// within returns the range that holds the positions of w's elements, modulo a period, if it is constant.
func (w window) within(period types.Dim) (begin, end int64, ok bool) {
	length, fixed := period.Const()
	offset, placed := w.offset.Const()
	if !fixed || !placed || length == 0 {
		return 0, 0, false
	}
	begin, end = offset%length, offset%length+1
	for i, extent := range w.shape {
		stride, strided := w.strides[i].Const()
		n, sized := extent.Const()
		if !strided || stride < 0 || !sized && stride%length != 0 {
			return 0, 0, false
		}
		if stride%length != 0 {
			end += (n - 1) * stride
		}
	}
	return begin, end, end <= length
}

// unitStride reports whether neighbours along the last axis are neighbours in memory.
func (w window) unitStride() bool {
	last := len(w.shape) - 1
	return last < 0 || w.shape[last].Is(1) || w.strides[last].Is(1)
}

func (w window) transpose(axes []int) window {
	return window{w.offset, w.shape.Permute(axes), w.strides.Permute(axes)}
}

func (w window) slice(axis int, begin, extent types.Dim, step int) window {
	stride := w.strides[axis]
	return window{w.offset.Add(begin.Mul(stride)), w.shape.With(axis, extent), w.strides.With(axis, stride.Mul(types.Int(step)))}
}

func (w window) broadcast(shape types.Shape) window {
	strides := make(types.Shape, len(shape))
	for i, extent := range w.shape {
		at := len(shape) - len(w.shape) + i
		if strides[at] = w.strides[i]; extent != shape[at] {
			// The stride is 0 if the extent turns out to be 1.
			one := types.Int(1)
			strides[at] = strides[at].Mul(types.Max(types.Min(extent.Sub(one), one), types.Int(0)))
		}
	}
	return window{w.offset, shape, strides}
}

// reshape regroups the axes, if each group of them that merges is evenly spaced.
func (w window) reshape(shape types.Shape) (window, bool) {
	if w.isDense() {
		return window{w.offset, shape, shape.Strides()}, true
	}
	strides := shape.Strides() // These stand for axes of extent 1.
	for _, g := range regroup(w.shape, shape) {
		for i := 1; i < len(g.from); i++ {
			if w.strides[g.from[i-1]] != w.strides[g.from[i]].Mul(w.shape[g.from[i]]) {
				return window{}, false
			}
		}
		var step types.Dim
		if len(g.from) > 0 {
			step = w.strides[g.from[len(g.from)-1]]
		}
		for _, axis := range slices.Backward(g.to) {
			strides[axis], step = step, step.Mul(shape[axis])
		}
	}
	return window{w.offset, shape, strides}, true
}

// view returns the window of the view v, given that w is its operand's.
func (w window) view(v *ir.Value) (window, bool) {
	if a, ok := ops.ViewTranspose.Match(v); ok {
		return w.transpose(a.Axes), true
	}
	if a, ok := ops.ViewSlice.Match(v); ok {
		return w.slice(a.Axis, a.Begin, a.Extent, a.Step), true
	}
	if ops.ViewBroadcast.Is(v) {
		return w.broadcast(v.Shape()), true
	}
	return w.reshape(v.Shape())
}

// source is the inverse of view, for the views that show every element exactly once.
func (w window) source(v *ir.Value) (window, bool) {
	if a, ok := ops.ViewTranspose.Match(v); ok {
		return w.transpose(inverse(a.Axes)), true
	}
	if ops.ViewReshape.Is(v) {
		return w.reshape(v.Args[0].Shape())
	}
	return window{}, false
}

// A group is the axes on each side of a reshape that hold the same elements.
type group struct{ from, to []int }

// regroup splits a reshape into the smallest groups that it can prove, in order. Axes of extent 1
// are in none. The shapes are known to hold equally many elements.
func regroup(from, to types.Shape) []group {
	var groups []group
	a, b := longAxes(from), longAxes(to)
	for len(a) > 0 && len(b) > 0 {
		i, j := 1, 1
		for {
			x, y := from.Permute(a[:i]).Len(), to.Permute(b[:j]).Len()
			if x == y {
				break
			}
			if _, divides := y.Quotient(x); i < len(a) && (divides || j == len(b)) {
				i++
			} else if j < len(b) {
				j++
			} else {
				break
			}
		}
		groups, a, b = append(groups, group{a[:i], b[:j]}), a[i:], b[j:]
	}
	if len(a) > 0 || len(b) > 0 { // Their extents will turn out to be 1, or there are no elements.
		groups = append(groups, group{a, b})
	}
	return groups
}

// longAxes returns the axes whose extents are not known to be 1.
func longAxes(shape types.Shape) []int {
	var axes []int
	for axis, extent := range shape {
		if !extent.Is(1) {
			axes = append(axes, axis)
		}
	}
	return axes
}
