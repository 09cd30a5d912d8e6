package kernel

import (
	"slices"

	"github.com/tenon/tenon/types"
)

// Conv slides weights (window..., c/groups, o) over data (n, space..., c) and gives
// (n, space..., o), with 1 to 3 spatial axes. Dtypes are as for [MatMul].
//
// Packed weights have the group as their batch axis: in [Panels] they are
// (groups, panels, window..., c/groups, 16). The compiler packs all but depthwise weights,
// where groups = c = o, and any others that the device wants unpacked. These it makes dense.
type Conv struct {
	Strides, Dilations []int
	Pads               []int // The zeros before each spatial axis, then those after each.
	Groups             int
	Packing            Packing
	RoundFactors       bool // As for [MatMul].
}

// Traits implements [Family].
func (f Conv) Traits() Traits { return productTraits("conv", f.Packing) }

func init() {
	Define(FamilyDef[Conv]{
		Rule:      Conv.rule,
		Reference: Conv.reference,
		Axis:      Conv.axis,
		Prologue:  Conv.isPointwise,
		Flops:     Conv.flops,
	})
}

func (f Conv) rule(c Checker, in []types.Tensor, open Open) types.Tensor {
	if f.Groups < 1 {
		c.Failf("groups must be positive, but is %d", f.Groups)
	}
	x := in[0]
	groups := types.Int(f.Groups)
	space := requireImage(c, x)
	w := f.unpackedType(c, in, open)
	requireRank(c, "the weights", w, x.Rank(), x.Rank())
	outputs := fromEnd(w.Shape, 1)
	c.Equal(fromEnd(x.Shape, 1), fromEnd(w.Shape, 2).Mul(groups), "the data's channels do not match the weights'")
	c.Equal(outputs, outputs.FloorDiv(groups).Mul(groups), "the groups do not divide the result's channels")
	resultSpace := sliding{w.Shape[:len(space)], f.Strides, f.Dilations, f.Pads}.resultExtents(c, space, open, false)
	dtype := productDType(c, x, w, open.DType)
	if def := f.Packing.Def(); def.DType != 0 && dtype != def.DType {
		c.Failf("the packing %s gives %v, not %v", f.Packing, def.DType, dtype)
	}
	return types.Tensor{Shape: slices.Concat(x.Shape[:1], resultSpace, types.Shape{outputs}), DType: dtype}
}

// unpackedType returns the type (window..., c/groups, o) of the weights.
func (f Conv) unpackedType(c Checker, in []types.Tensor, open Open) types.Tensor {
	if f.Packing == Unpacked {
		return in[1]
	}
	def := requirePacking(c, f.Packing)
	rank := in[0].Rank()
	groups := types.Int(f.Groups)
	requireRank(c, "the packed weights", in[1], rank+2, rank+2)
	c.Equal(in[1].Shape[0], groups, "the weights were packed for other groups")
	outputs, _ := open.extent(1)
	w := def.UnpackedType(c, in[1:], 1, outputs.FloorDiv(groups))
	w.Shape = w.Shape[1:].With(rank-1, outputs)
	window, _ := w.Shape[:rank-2].Const()
	if def.Slides != nil && !def.Slides(window, f.Strides, f.Dilations, f.Pads) {
		c.Failf("the packing %s cannot take strides %v, dilations %v and pads %v", f.Packing, f.Strides, f.Dilations, f.Pads)
	}
	return w
}

// window returns the extents of the window, given the shape of the weights as they are stored.
func (f Conv) window(weights []int) []int {
	if f.Packing == Unpacked {
		return weights[:len(weights)-2]
	}
	window := weights[2 : len(weights)-2]
	if unpack := f.Packing.Def().Window; unpack != nil {
		return unpack(window)
	}
	return window
}

func (f Conv) axis(axis, _ int, in []types.Shape) (Axis, bool) {
	s := sliding{nil, f.Strides, f.Dilations, f.Pads}
	tile := 1
	if weights, known := in[1].Const(); known {
		s.window = types.Ints(f.window(weights)...)
		if !s.window[0].Is(1) {
			tile = max(f.Packing.Def().Tile, 1)
		}
	}
	return s.axis(axis, len(in), tile)
}

// isPointwise reports whether each pixel of the value reads only the pixel of
// the data that has the same coordinates.
func (f Conv) isPointwise(weights []int) bool {
	all := func(s []int, n int) bool { return !slices.ContainsFunc(s, func(x int) bool { return x != n }) }
	return f.Groups == 1 && all(f.Strides, 1) && all(f.Pads, 0) && all(f.window(weights), 1)
}

func (f Conv) flops(c Call) int {
	taps := Layout{Shape: f.window(c.Operands[1].Shape)}.Len()
	inputs := fromEnd(c.Operands[0].Shape, 1) / f.Groups
	return 2 * taps * inputs * c.Result.Len()
}

func (f Conv) reference(in []View, value View) error {
	x := in[0]
	space := x.Shape[1 : len(x.Shape)-1]
	inputs := fromEnd(x.Shape, 1) / f.Groups
	outputs := fromEnd(value.Shape, 1) / f.Groups
	w := f.groupedWeights(in[1:], outputs)
	window := w.Shape[1 : 1+len(space)]
	// The coordinates of a tap's first channel, in the data and in the weights.
	pixel, filter := make([]int, len(x.Shape)), make([]int, len(w.Shape))
	tap := filter[1 : 1+len(space)]
	for at := range value.Coordinates() {
		group, member := fromEnd(at, 1)/outputs, fromEnd(at, 1)%outputs
		pixel[0] = at[0]
		pixel[len(pixel)-1] = group * inputs
		filter[0], filter[len(filter)-1] = group, member
		sum := newAccumulator(Sum, value.DType)
		for more := firstCoordinate(tap, window); more; more = nextCoordinate(tap, window) {
			inside := true
			for i, n := range space {
				pixel[1+i] = at[1+i]*f.Strides[i] - f.Pads[i] + tap[i]*f.Dilations[i]
				inside = inside && 0 <= pixel[1+i] && pixel[1+i] < n
			}
			if !inside {
				continue
			}
			data, weight := x.offset(pixel), w.offset(filter)
			for i := range inputs {
				sum.addProduct(x.load(data+i*fromEnd(x.Strides, 1)), w.load(weight+i*fromEnd(w.Strides, 2)))
			}
		}
		value.Set(at, sum.value())
	}
	return nil
}

// groupedWeights returns the weights as (groups, window..., c/groups, outputs).
func (f Conv) groupedWeights(stored []View, outputs int) View {
	if f.Packing != Unpacked {
		return f.Packing.unpack(stored, 1, outputs)
	}
	w := stored[0]
	w.Shape = slices.Concat([]int{f.Groups}, w.Shape[:len(w.Shape)-1], []int{outputs})
	w.Strides = slices.Concat([]int{outputs * fromEnd(w.Strides, 1)}, w.Strides)
	return w
}
