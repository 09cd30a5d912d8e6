package kernel

import (
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Map has no operands and no value: the epilogue does all the work.
type Map struct{}

// Iota has no operands. Its value is the int64 position of the element in row-major order.
type Iota struct{}

// Traits implements [Family].
func (Map) Traits() Traits { return Traits{Name: "map", Epilogue: true} }

// Traits implements [Family].
func (Iota) Traits() Traits { return Traits{Name: "iota", Epilogue: true} }

func init() {
	Define(FamilyDef[Map]{
		Rule: func(_ Map, _ Checker, _ []types.Tensor, open Open) types.Tensor {
			return types.Tensor{Shape: open.Shape}
		},
		Reference: func(Map, []View, View) error { return nil },
		Axis:      func(Map, int, int, []types.Shape) (Axis, bool) { return Axis{}, true },
	})
	Define(FamilyDef[Iota]{
		Rule: func(_ Iota, _ Checker, _ []types.Tensor, open Open) types.Tensor {
			return types.Tensor{Shape: open.Shape, DType: tensor.Int64}
		},
		Reference: Iota.reference,
	})
}

func (Iota) reference(_ []View, value View) error {
	var position int64
	for at := range value.Coordinates() {
		value.Set(at, tensor.IntScalar(tensor.Int64, position))
		position++
	}
	return nil
}
