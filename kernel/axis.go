package kernel

import (
	"github.com/tenon/tenon/types"
)

// An Axis says what a slice of a family's value, along one axis, needs of the family's operands.
// The passes trim and tile use it to compute part of a value from parts of the operands.
type Axis struct {
	// Operands gives, for each operand, the axis along which the same slice of it is needed, or
	// [Whole]. If the operand's extent there is 1, it is broadcast, and so is needed whole too.
	Operands []int
	// Window, unless it is nil, says which positions of the first operand are needed instead.
	Window *Window
}

// Whole stands for an operand of which any slice of the value may need every element.
const Whole = -1

// A Window slides along an axis: position i of the value reads Reach positions of the data,
// starting from i*Stride - Before.
type Window struct {
	Stride, Reach int
	Before, After int // The padding.
	// Tile is the number of positions that the algorithm computes together.
	Tile int
}

// Aligned returns the [Axis] for operands that line up with the value from the
// last axis, as in NumPy's broadcasting. The operands whose numbers are in
// whole are marked [Whole] instead.
func Aligned(axis, rank int, in []types.Shape, whole ...int) Axis {
	operands := make([]int, len(in))
	for i, shape := range in {
		operands[i] = max(axis-rank+len(shape), Whole)
	}
	for _, i := range whole {
		operands[i] = Whole
	}
	return Axis{Operands: operands}
}

// betweenRows is the [FamilyDef.Axis] of a family that works on each row, along the last axis, alone.
func betweenRows[F Family](_ F, axis, rank int, in []types.Shape) (Axis, bool) {
	return Aligned(axis, rank, in), axis < rank-1
}
