package kernel

import (
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Count gives the number of bools that are true, as an int64 scalar.
type Count struct{}

// Nonzero gives the int64 coordinates of the bools that are true, in row-major order, as (rank, count).
// It gives as many as the result has room for, and zeros in any room that is left. A [Count] comes
// first, to say how much room they need.
type Nonzero struct{}

// Traits implements [Family].
func (Count) Traits() Traits { return Traits{Name: "count", Operands: 1} }

// Traits implements [Family].
func (Nonzero) Traits() Traits { return Traits{Name: "nonzero", Operands: 1} }

func init() {
	Define(FamilyDef[Count]{Rule: Count.rule, Reference: Count.reference})
	Define(FamilyDef[Nonzero]{Rule: Nonzero.rule, Reference: Nonzero.reference})
}

func requireDType(c Checker, what string, t types.Tensor, d tensor.DType) {
	if t.DType != d {
		c.Failf("%s must be %v, but is %v", what, d, t)
	}
}

func (Count) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	requireDType(c, "the data", in[0], tensor.Bool)
	return types.Tensor{Shape: types.Shape{}, DType: tensor.Int64}
}

func (Nonzero) rule(c Checker, in []types.Tensor, open Open) types.Tensor {
	requireDType(c, "the data", in[0], tensor.Bool)
	count, _ := open.extent(1)
	return types.Tensor{Shape: types.Shape{types.Int(in[0].Rank()), count}, DType: tensor.Int64}
}

func (Count) reference(in []View, value View) error {
	var count int64
	for at := range in[0].Coordinates() {
		count += in[0].At(at).Int()
	}
	value.Set(nil, tensor.IntScalar(tensor.Int64, count))
	return nil
}

func (Nonzero) reference(in []View, value View) error {
	for at := range value.Coordinates() {
		value.Set(at, tensor.IntScalar(tensor.Int64, 0))
	}
	found := 0
	for at := range in[0].Coordinates() {
		if in[0].At(at).Bits() == 0 || found == value.Shape[1] {
			continue
		}
		for axis, coordinate := range at {
			value.Set([]int{axis, found}, tensor.IntScalar(tensor.Int64, int64(coordinate)))
		}
		found++
	}
	return nil
}
