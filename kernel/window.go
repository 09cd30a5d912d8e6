package kernel

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/types"
)

// A sliding is the geometry that [Conv] and [Pool] share: a window that moves over (n, space..., c).
type sliding struct {
	window                   types.Shape
	strides, dilations, pads []int
}

// requireImage checks that the data has a batch, 1 to 3 spatial axes and channels, and returns the
// spatial extents.
func requireImage(c Checker, data types.Tensor) types.Shape {
	requireRank(c, "the data", data, 3, 5)
	return data.Shape[1 : data.Rank()-1]
}

// resultExtents returns the number of positions that the window takes along
// each spatial axis. If mayOverhang is set, there may be one more, at which the
// window reaches past the padding. Whether there is depends on open.
func (s sliding) resultExtents(c Checker, space types.Shape, open Open, mayOverhang bool) types.Shape {
	n := len(space)
	s.check(c, n)
	zero, one := types.Int(0), types.Int(1)
	extents := make(types.Shape, n)
	for i, extent := range space {
		given, isGiven := open.extent(1 + n - i)
		if i == 0 && open.Banded {
			extents[i] = given
			continue
		}
		c.AtMost(one, s.window[i], "the window is empty")
		stride := types.Int(s.strides[i])
		reach := s.window[i].Sub(one).Mul(types.Int(s.dilations[i])).Add(one)
		starts := extent.Add(types.Int(s.pads[i])) // The positions before the trailing padding.
		room := starts.Add(types.Int(s.pads[n+i])).Sub(reach)
		extents[i] = room.FloorDiv(stride).Add(one)
		switch {
		case open.Ceil:
			extents[i] = types.Min(room.CeilDiv(stride).Add(one), starts.CeilDiv(stride))
		case isGiven && mayOverhang && given == room.CeilDiv(stride).Add(one):
			extents[i] = given
		case isGiven: // A call is well defined even if the window is far too large: it does nothing.
			extents[i] = types.Max(extents[i], zero)
		}
		if !zero.AtMost(extents[i]) {
			c.AtMost(zero, extents[i], fmt.Sprintf("the window %v is larger than the padded data %v", s.window, space))
		}
	}
	return extents
}

// check checks the parameters, for n spatial axes.
func (s sliding) check(c Checker, n int) {
	if len(s.window) != n || len(s.strides) != n || len(s.dilations) != n || len(s.pads) != 2*n {
		c.Failf("window %v, strides %v, dilations %v and padding %v do not suit %d spatial axes", s.window, s.strides, s.dilations, s.pads, n)
	}
	if slices.Min(s.strides) < 1 || slices.Min(s.dilations) < 1 || slices.Min(s.pads) < 0 {
		c.Failf("strides %v and dilations %v must be positive, and padding %v not negative", s.strides, s.dilations, s.pads)
	}
	greatest := max(slices.Max(s.strides), slices.Max(s.dilations), slices.Max(s.pads))
	if greatest > math.MaxInt32 || slices.ContainsFunc(s.window, types.Int(math.MaxInt32+1).AtMost) {
		c.Failf("window %v, strides %v, dilations %v and padding %v must all fit in 32 bits", s.window, s.strides, s.dilations, s.pads)
	}
}

// axis allows slices of the batch and of the first spatial axis. Along the
// latter, the algorithm computes tile positions at a time. Any operands after
// the first are needed whole.
func (s sliding) axis(axis, operands, tile int) (Axis, bool) {
	a := Axis{Operands: slices.Repeat([]int{Whole}, operands)}
	a.Operands[0] = axis
	if axis != 1 || len(s.window) == 0 {
		return a, axis == 0
	}
	taps, known := s.window[0].Const()
	a.Window = &Window{
		Stride: s.strides[0], Reach: (int(taps)-1)*s.dilations[0] + 1,
		Before: s.pads[0], After: s.pads[len(s.window)], Tile: tile,
	}
	return a, known
}
