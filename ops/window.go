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

// around applies f, which works on channels-first images with n spatial axes, to x.
func (l imageLayouts) around(b *ir.Builder, x *ir.Value, n int, f func(x *ir.Value) *ir.Value) *ir.Value {
	inner := channelsFirst(n).Layout
	return relaid(b, f(relaid(b, x, l.Layout, inner)), inner, cmp.Or(l.OutLayout, l.Layout))
}

// spatialRank returns the number of spatial axes of x, which is (n, c, space...).
func spatialRank(b *ir.Builder, x *ir.Value) int { return b.Ranked(x, "the data", 3, 5).Rank() - 2 }

// perAxis returns n numbers, given that many, or one for all, or none for the default.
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

// perSide returns the padding before each of n axes and then after each, given that, or the same
// for both sides.
func perSide(b *ir.Builder, pads []int, n int) []int {
	if len(pads) == n {
		pads = slices.Concat(pads, pads)
	}
	return perAxis(b, "padding", pads, 2*n, 0)
}
