package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
)

// spatialLetters returns the letters of n spatial axes in a layout.
func spatialLetters(n int) string { return "DHW"[3-n:] }

// imageLayouts holds the layouts of an operator's data and result. The second defaults to the first.
type imageLayouts struct {
	Layout, OutLayout string
}

func channelsFirst(n int) imageLayouts { return imageLayouts{Layout: "NC" + spatialLetters(n)} }

// inChannelsFirst applies f, which works on channels-first images with n spatial axes, to x.
func (l imageLayouts) inChannelsFirst(b *ir.Builder, x *ir.Value, n int, f func(x *ir.Value) *ir.Value) *ir.Value {
	inner := channelsFirst(n).Layout
	return convertLayout(b, f(convertLayout(b, x, l.Layout, inner)), inner, cmp.Or(l.OutLayout, l.Layout))
}

// spatialRank returns the number of spatial axes of x, which is (n, c, space...).
func spatialRank(b *ir.Builder, x *ir.Value) int { return b.Ranked(x, "the data", 3, 5).Rank() - 2 }

// perAxis expands an attribute to one number for each of n axes. The attribute
// may hold n numbers, or one that applies to every axis, or none, in which case
// each axis gets otherwise.
func perAxis(b *ir.Builder, what string, values []int, n, otherwise int) []int {
	switch {
	case len(values) == 0:
		return slices.Repeat([]int{otherwise}, n)
	case slices.Min(values) < -math.MaxInt32 || slices.Max(values) > math.MaxInt32:
		b.Failf("%s %v must fit in 32 bits", what, values)
	case len(values) == 1:
		return slices.Repeat(values, n)
	case len(values) != n:
		b.Failf("%s %v must have 1 or %d entries", what, values, n)
	}
	return slices.Clone(values)
}

// perSide expands padding to 2n numbers: those before each of n axes, and then
// those after each. If only n are given, both sides of an axis get the same.
func perSide(b *ir.Builder, pads []int, n int) []int {
	if len(pads) == n {
		pads = slices.Concat(pads, pads)
	}
	return perAxis(b, "padding", pads, 2*n, 0)
}
