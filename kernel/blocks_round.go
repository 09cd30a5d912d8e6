package kernel

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// RoundRows rounds float32 data to 8 bits, for a product with [Blocks]. It cuts the last axis into
// groups, and gives uint8 in which each group has become, in order:
//
//   - an int8 for each element, which is the nearest integer to element * (127 / peak);
//   - a float32, the scale, which is peak * (1 / 127);
//   - a float32, the total, which is the scale times the sum of the integers.
//
// The peak is the greatest magnitude in the group, but at least 2⁻¹⁰⁰. All the arithmetic is in
// float32. If the peak is not finite, then neither is the scale or the total, and the integers may be any.
type RoundRows struct {
	Group int // The elements in a group: 16 or 32.
}

const (
	maxGroup = 32
	// groupTrailer is the size of a group's scale and total.
	groupTrailer = 8
)

// GroupBytes returns the size of a group once it is rounded.
func (f RoundRows) GroupBytes() int { return f.Group + groupTrailer }

// Traits implements [Family].
func (RoundRows) Traits() Traits { return Traits{Name: "round_rows", Operands: 1, UnitStride: true} }

func init() {
	Define(FamilyDef[RoundRows]{Rule: RoundRows.rule, Reference: RoundRows.reference, Axis: betweenRows[RoundRows]})
}

func (f RoundRows) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	x := in[0]
	requireRank(c, "the data", x, 1, anyRank)
	if f.Group != maxGroup/2 && f.Group != maxGroup {
		c.Failf("the group must be 16 or 32, but is %d", f.Group)
	}
	if x.DType != tensor.Float32 {
		c.Failf("want float32, got %v", x)
	}
	length := fromEnd(x.Shape, 1)
	groups := length.FloorDiv(types.Int(f.Group))
	c.Equal(length, groups.Mul(types.Int(f.Group)), "the rows do not fill whole groups")
	return types.Tensor{Shape: x.Shape.With(x.Rank()-1, groups.Mul(types.Int(f.GroupBytes()))), DType: tensor.Uint8}
}

func (f RoundRows) reference(in []View, value View) error {
	x := in[0]
	last := len(x.Shape) - 1
	for at := range x.Coordinates() {
		if at[last]%f.Group != 0 {
			continue
		}
		element := func(i int) float32 { return float32(x.along(at, last, at[last]+i).Float()) }
		store := func(offset int, s tensor.Scalar) {
			value.encode(slices.Concat(at[:last], []int{at[last]/f.Group*f.GroupBytes() + offset}), s)
		}
		peak := float32(0x1p-100)
		for i := range f.Group {
			peak = max(peak, element(i), -element(i))
		}
		var sum float64
		for i := range f.Group {
			integer := math.RoundToEven(float64(element(i) * (127 / peak)))
			store(i, tensor.FloatScalar(tensor.Int8, integer))
			sum += integer
		}
		scale := float64(peak * (1.0 / 127))
		store(f.Group, tensor.FloatScalar(tensor.Float32, scale))
		store(f.Group+4, tensor.FloatScalar(tensor.Float32, scale*sum))
	}
	return nil
}

// element returns what an element of a rounded row stands for.
func (f RoundRows) element(rounded View, row []int, i int) float64 {
	load := func(offset int, d tensor.DType) float64 {
		return rounded.decode(slices.Concat(row, []int{i/f.Group*f.GroupBytes() + offset}), d).Float()
	}
	return load(i%f.Group, tensor.Int8) * load(f.Group, tensor.Float32)
}
