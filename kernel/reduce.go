package kernel

import (
	"slices"

	"github.com/tenon/tenon/types"
)

// Reduce combines its operand along Axes, which are in increasing order, and have extent 1 in
// the result. It takes any [Reducer] but Replace. ArgMin and ArgMax take one axis and give the
// int64 position of the first such element, or with Last that of the last.
type Reduce struct {
	Op   Reducer
	Axes []int
	Last bool
}

// Traits implements [Family].
func (Reduce) Traits() Traits {
	return Traits{Name: "reduce", Operands: 1, Epilogue: true, Arithmetic: true}
}

func init() {
	Define(FamilyDef[Reduce]{
		Rule:      Reduce.rule,
		Reference: Reduce.reference,
		Axis:      Reduce.axis,
		Transpose: Reduce.transpose,
		Flops:     func(_ Reduce, c Call) int { return c.Operands[0].Len() },
	})
}

func (f Reduce) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	x := in[0]
	dtype := f.Op.rule(c, x, Sum, Product, Mean, Minimum, Maximum, ArgMin, ArgMax)
	if (f.Op == ArgMin || f.Op == ArgMax) && len(f.Axes) != 1 {
		c.Failf("%s takes one axis", f.Op)
	}
	shape := slices.Clone(x.Shape)
	for i, axis := range f.Axes {
		requireAxis(c, axis, x.Rank())
		if i > 0 && axis <= f.Axes[i-1] {
			c.Failf("axes %v must be in increasing order", f.Axes)
		}
		shape[axis] = types.Int(1)
	}
	return types.Tensor{Shape: shape, DType: dtype}
}

func (f Reduce) axis(axis, rank int, in []types.Shape) (Axis, bool) {
	return Aligned(axis, rank, in), !slices.Contains(f.Axes, axis)
}

func (f Reduce) transpose(axes []int, _ []types.Shape) (Reduce, int) {
	reduced := make([]int, len(f.Axes))
	for i, axis := range f.Axes {
		reduced[i] = axes[axis]
	}
	slices.Sort(reduced)
	f.Axes = reduced
	return f, 1
}

func (f Reduce) reference(in []View, value View) error {
	x := in[0]
	extents := make([]int, len(f.Axes))
	for i, axis := range f.Axes {
		extents[i] = x.Shape[axis]
	}
	cell, from := make([]int, len(f.Axes)), make([]int, len(x.Shape))
	for at := range value.Coordinates() {
		a := newAccumulator(f.Op, x.DType)
		a.last = f.Last
		copy(from, at)
		for more := firstCoordinate(cell, extents); more; more = nextCoordinate(cell, extents) {
			for i, axis := range f.Axes {
				from[axis] = cell[i]
			}
			a.add(x.At(from), a.count)
		}
		value.Set(at, a.value())
	}
	return nil
}
