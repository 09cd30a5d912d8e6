package kernel

import (
	"slices"

	"github.com/tenon/tenon/types"
)

// Gather takes data and indices of one rank, which broadcast on every axis but Axis. Each
// element is that of the data at the same coordinates, with the index as the one along Axis.
// A lookup in a table is the case where the indices have stride 0 along the rows' length.
type Gather struct {
	Axis int
	Mode IndexMode
}

// Traits implements [Family].
func (f Gather) Traits() Traits {
	return Traits{Name: "gather", Operands: 2, Epilogue: true, MayFail: f.Mode == Strict}
}

func init() {
	Define(FamilyDef[Gather]{
		Rule:      Gather.rule,
		Reference: Gather.reference,
		Broadcast: Gather.broadcast,
		Axis:      Gather.axis,
		Transpose: func(f Gather, axes []int, _ []types.Shape) (Gather, int) {
			f.Axis = axes[f.Axis]
			return f, 2
		},
	})
}

func (f Gather) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	x, indices := in[0], in[1]
	requireOneOf(c, "mode", f.Mode, Strict, Clamp, Wrap)
	requireIndices(c, f.Axis, x, indices)
	shape := c.Broadcast(x.Shape.With(f.Axis, indices.Shape[f.Axis]), indices.Shape)
	return types.Tensor{Shape: shape, DType: x.DType}
}

func (f Gather) broadcast(c Call, operand int) []int {
	shape := slices.Clone(c.Result.Shape)
	if operand == 0 {
		shape[f.Axis] = c.Operands[0].Shape[f.Axis]
	}
	return shape
}

func (f Gather) axis(axis, rank int, in []types.Shape) (Axis, bool) {
	if axis == f.Axis {
		return Aligned(axis, rank, in, 0), true
	}
	return Aligned(axis, rank, in), true
}

func (f Gather) reference(in []View, value View) error {
	x, indices := in[0], in[1]
	for at := range value.Coordinates() {
		i, err := f.Mode.resolve(indices.At(at), x.Shape[f.Axis])
		if err != nil {
			return err
		}
		value.Set(at, x.along(at, f.Axis, i))
	}
	return nil
}
