package kernel

import (
	"slices"

	"github.com/tenon/tenon/types"
)

// Pool combines windows of (n, space..., c), with 1 to 3 spatial axes, by Maximum, Sum, Mean
// or ArgMax. Padding is no part of a window, except that with CountPads it adds to the divisor
// of a mean; what a window overhangs beyond the padding never does. ArgMax gives an int64
// position in the flattened spatial axes.
//
// If Size is empty, the windows adapt to the result: along an axis of n elements, cell i of m
// covers floor(i*n/m) up to ceil((i+1)*n/m).
type Pool struct {
	Op                       Reducer
	Size, Strides, Dilations []int
	Pads                     []int // As for [Conv].
	CountPads                bool
}

// Traits implements [Family].
func (Pool) Traits() Traits {
	return Traits{Name: "pool", Operands: 1, Epilogue: true, UnitStride: true, Arithmetic: true}
}

func init() {
	Define(FamilyDef[Pool]{Rule: Pool.rule, Reference: Pool.reference, Axis: Pool.axis, Flops: Pool.flops})
}

func (f Pool) sliding() sliding {
	return sliding{types.Ints(f.Size...), f.Strides, f.Dilations, f.Pads}
}

func (f Pool) rule(c Checker, in []types.Tensor, open Open) types.Tensor {
	x := in[0]
	dtype := f.Op.rule(c, x, Maximum, Sum, Mean, ArgMax)
	space := requireImage(c, x)
	var cells types.Shape
	switch {
	case len(f.Size) > 0:
		cells = f.sliding().resultExtents(c, space, open, true)
	case len(open.Shape) == x.Rank() && !open.Banded:
		cells = open.Shape[1 : x.Rank()-1]
	default:
		c.Failf("want a size or cells for each of %d spatial axes", len(space))
	}
	return types.Tensor{Shape: slices.Concat(x.Shape[:1], cells, x.Shape[x.Rank()-1:]), DType: dtype}
}

// axis allows slices of the batch and of the first spatial axis. ArgMax allows
// only the batch, because its positions count from the start of the whole
// image.
func (f Pool) axis(axis, _ int, _ []types.Shape) (Axis, bool) {
	a, ok := f.sliding().axis(axis, 1, 1)
	return a, ok && (axis == 0 || f.Op != ArgMax)
}

func (f Pool) flops(c Call) int {
	if len(f.Size) == 0 {
		return c.Operands[0].Len()
	}
	return Layout{Shape: f.Size}.Len() * c.Result.Len()
}

func (f Pool) reference(in []View, value View) error {
	x := in[0]
	space := x.Shape[1 : len(x.Shape)-1]
	start, step := make([]int, len(space)), make([]int, len(space))
	tap, size := make([]int, len(space)), make([]int, len(space))
	from := make([]int, len(x.Shape))
	for at := range value.Coordinates() {
		for i, n := range space {
			start[i], size[i], step[i] = f.window(i, at[1+i], n, value.Shape[1+i])
		}
		a := newAccumulator(f.Op, x.DType)
		copy(from, at)
		for more := firstCoordinate(tap, size); more; more = nextCoordinate(tap, size) {
			inside := true
			counted := f.CountPads && f.Op == Mean // Whether the tap counts even if it is padding.
			position := 0
			for i, n := range space {
				p := start[i] + tap[i]*step[i]
				from[1+i] = p
				position = position*n + p
				inside = inside && 0 <= p && p < n
				counted = counted && (p < n || p < n+f.Pads[len(space)+i])
			}
			if inside {
				a.add(x.At(from), position)
			} else if counted {
				a.count++
			}
		}
		value.Set(at, a.value())
	}
	return nil
}

// window places the window of cell i of m along a spatial axis of n elements.
func (f Pool) window(axis, i, n, m int) (start, size, step int) {
	if len(f.Size) == 0 {
		start = i * n / m
		return start, ceilDiv((i+1)*n, m) - start, 1
	}
	return i*f.Strides[axis] - f.Pads[axis], f.Size[axis], f.Dilations[axis]
}

// ceilDiv returns a / b rounded up, for a positive b.
func ceilDiv(a, b int) int { return -int(integerBinary(FloorDiv, int64(-a), int64(b))) }
