package strided

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// Positions lists where each element is, in row-major order. The layout must have no symbols.
func (w Layout) Positions() []int {
	offset, _ := w.Offset.Const()
	shape, _ := w.Shape.Const()
	strides, _ := w.Strides.Const()
	if slices.Contains(shape, 0) {
		return nil
	}
	positions := make([]int, 1, kernel.Layout{Shape: shape}.Len())
	positions[0] = int(offset)
	for axis, extent := range slices.Backward(shape) {
		inner := positions
		for i := 1; i < extent; i++ {
			for _, at := range inner {
				positions = append(positions, at+i*strides[axis])
			}
		}
	}
	return positions
}

// A Layout places a tensor's elements among those of a dense one. It counts in elements.
type Layout struct {
	Offset         types.Dim
	Shape, Strides types.Shape
}

// Dense returns the row-major layout of a shape, with no gaps.
func Dense(shape types.Shape) Layout { return Layout{Shape: shape, Strides: shape.Strides()} }

// Same reports whether w and other certainly put every element in the same place.
func (w Layout) Same(other Layout) bool {
	if w.Offset != other.Offset || !slices.Equal(w.Shape, other.Shape) {
		return false
	}
	for i, extent := range w.Shape {
		if !extent.Is(1) && w.Strides[i] != other.Strides[i] {
			return false
		}
	}
	return true
}

// IsDense reports whether the elements certainly lie in row-major order with no gaps.
func (w Layout) IsDense() bool { return w.Same(Layout{w.Offset, w.Shape, w.Shape.Strides()}) }

// Fills reports whether w certainly shows every element of a dense tensor, in some order of its axes.
func (w Layout) Fills(shape types.Shape) bool {
	axes := LongAxes(w.Shape)
	step := types.Int(1)
	for len(axes) > 0 {
		i := slices.IndexFunc(axes, func(axis int) bool { return w.Strides[axis] == step })
		if i < 0 {
			return false
		}
		step = step.Mul(w.Shape[axes[i]])
		axes = slices.Delete(axes, i, i+1)
	}
	return step == shape.Len()
}

// AllApart reports whether layouts within a dense tensor certainly share no element: each two take
// different ranges of some axis, as the fields of a concatenation do.
func AllApart(layouts []Layout, root types.Shape) bool {
	periods := append(root.Strides(), root.Len())
	for i, w := range layouts {
		for _, other := range layouts[:i] {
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
func (w Layout) within(period types.Dim) (begin, end int64, ok bool) {
	length, fixed := period.Const()
	offset, placed := w.Offset.Const()
	if !fixed || !placed || length == 0 {
		return 0, 0, false
	}
	begin, end = offset%length, offset%length+1
	for i, extent := range w.Shape {
		stride, strided := w.Strides[i].Const()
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

// UnitStride reports whether neighbours along the last axis are neighbours in memory.
func (w Layout) UnitStride() bool {
	last := len(w.Shape) - 1
	return last < 0 || w.Shape[last].Is(1) || w.Strides[last].Is(1)
}

// Transpose returns the layout whose axis i is axis axes[i] of w.
func (w Layout) Transpose(axes []int) Layout {
	return Layout{w.Offset, w.Shape.Permute(axes), w.Strides.Permute(axes)}
}

// Slice returns extent elements along an axis, a step apart, of which the first is at begin.
func (w Layout) Slice(axis int, begin, extent types.Dim, step int) Layout {
	stride := w.Strides[axis]
	return Layout{w.Offset.Add(begin.Mul(stride)), w.Shape.With(axis, extent), w.Strides.With(axis, stride.Mul(types.Int(step)))}
}

func (w Layout) broadcast(shape types.Shape) Layout {
	strides := make(types.Shape, len(shape))
	for i, extent := range w.Shape {
		at := len(shape) - len(w.Shape) + i
		strides[at] = w.Strides[i]
		if extent != shape[at] {
			// The stride is 0 if the extent turns out to be 1.
			one := types.Int(1)
			strides[at] = strides[at].Mul(types.Max(types.Min(extent.Sub(one), one), types.Int(0)))
		}
	}
	return Layout{w.Offset, shape, strides}
}

// Reshape regroups the axes, if each group of them that merges is evenly spaced.
func (w Layout) Reshape(shape types.Shape) (Layout, bool) {
	if w.IsDense() {
		return Layout{w.Offset, shape, shape.Strides()}, true
	}
	strides := shape.Strides() // These stand for axes of extent 1.
	for _, g := range Regroup(w.Shape, shape) {
		for i := 1; i < len(g.From); i++ {
			if w.Strides[g.From[i-1]] != w.Strides[g.From[i]].Mul(w.Shape[g.From[i]]) {
				return Layout{}, false
			}
		}
		var step types.Dim
		if len(g.From) > 0 {
			step = w.Strides[g.From[len(g.From)-1]]
		}
		for _, axis := range slices.Backward(g.To) {
			strides[axis] = step
			step = step.Mul(shape[axis])
		}
	}
	return Layout{w.Offset, shape, strides}, true
}

// View returns the layout of the view v, given that w is its operand's. It reports false for a reshape
// that needs a copy.
func (w Layout) View(v *ir.Value) (Layout, bool) {
	if a, ok := ops.ViewTranspose.Match(v); ok {
		return w.Transpose(a.Axes), true
	}
	if a, ok := ops.ViewSlice.Match(v); ok {
		return w.Slice(a.Axis, a.Begin, a.Extent, a.Step), true
	}
	if ops.ViewBroadcast.Is(v) {
		return w.broadcast(v.Shape()), true
	}
	return w.Reshape(v.Shape())
}

// Source is the inverse of [Layout.View]: it returns the layout that the operand of v must have for v to
// have w. Only a transpose or a reshape has one, since only they show every element exactly once.
func (w Layout) Source(v *ir.Value) (Layout, bool) {
	if a, ok := ops.ViewTranspose.Match(v); ok {
		return w.Transpose(Inverse(a.Axes)), true
	}
	if ops.ViewReshape.Is(v) {
		return w.Reshape(v.Args[0].Shape())
	}
	return Layout{}, false
}
