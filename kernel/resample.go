package kernel

import (
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Resample takes weighted sums along Axis. Its operands are the data, which is float, int64
// positions (m, taps) and weights (m, taps) of the data's dtype. Element i of m along the axis
// is the sum over t of weights[i, t] * data[positions[i, t]]. Positions clamp to the axis.
//
// The data may also be uint8, as an image is. The weights and the value are then float32.
type Resample struct {
	Axis int
}

// Traits implements [Family].
func (Resample) Traits() Traits {
	return Traits{Name: "resample", Operands: 3, Epilogue: true, UnitStride: true, Arithmetic: true}
}

func init() {
	Define(FamilyDef[Resample]{
		Rule:      Resample.rule,
		Reference: Resample.reference,
		Axis:      Resample.axis,
		Transpose: Resample.transpose,
		Flops:     func(_ Resample, c Call) int { return 2 * c.Operands[1].Shape[1] * c.Result.Len() },
	})
}

func (f Resample) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	x := in[0]
	positions := in[1]
	weights := in[2]
	if x.DType != tensor.Uint8 || weights.DType != tensor.Float32 {
		requireFloats(c, x, weights)
	}
	requireRank(c, "the positions", positions, 2, 2)
	requireRank(c, "the weights", weights, 2, 2)
	if positions.DType != tensor.Int64 {
		c.Failf("the positions must be int64, but are %v", positions)
	}
	for i, d := range positions.Shape {
		c.Equal(d, weights.Shape[i], "the positions and the weights differ in shape")
	}
	requireAxis(c, f.Axis, x.Rank())
	shape := x.Shape.With(f.Axis, positions.Shape[0])
	if x.Shape[f.Axis].Is(0) && types.Int(1).AtMost(shape.Len().Mul(positions.Shape[1])) {
		c.Failf("the data is empty along axis %d", f.Axis)
	}
	return types.Tensor{Shape: shape, DType: weights.DType}
}

func (f Resample) axis(axis, _ int, _ []types.Shape) (Axis, bool) {
	if axis == f.Axis {
		return Axis{Operands: []int{Whole, 0, 0}}, true
	}
	return Axis{Operands: []int{axis, Whole, Whole}}, true
}

// transpose refuses to make Axis the last axis, because back ends are slow when
// they resample along the last.
func (f Resample) transpose(axes []int, _ []types.Shape) (Resample, int) {
	f.Axis = axes[f.Axis]
	if f.Axis == len(axes)-1 {
		return f, 0
	}
	return f, 1
}

func (f Resample) reference(in []View, value View) error {
	x := in[0]
	positions := in[1]
	weights := in[2]
	tap := make([]int, 2)
	for at := range value.Coordinates() {
		sum := newAccumulator(Sum, weights.DType)
		for t := range positions.Shape[1] {
			tap[0], tap[1] = at[f.Axis], t
			i, err := Clamp.resolve(positions.At(tap), x.Shape[f.Axis])
			if err != nil {
				return err
			}
			sum.addProduct(weights.At(tap), x.along(at, f.Axis, i))
		}
		value.Set(at, sum.value())
	}
	return nil
}
