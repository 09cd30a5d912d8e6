package kernel

import (
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Sort gives the int64 positions that put the last axis in order, as many as the result has
// room for. Equal elements keep their order, and NaN is the greatest.
type Sort struct {
	Descending bool
}

// Traits implements [Family].
func (Sort) Traits() Traits { return Traits{Name: "sort", Operands: 1} }

func init() {
	Define(FamilyDef[Sort]{Rule: Sort.rule, Reference: Sort.reference, Axis: betweenRows[Sort]})
}

func (Sort) rule(c Checker, in []types.Tensor, open Open) types.Tensor {
	x := in[0]
	requireRank(c, "the data", x, 1, anyRank)
	count, _ := open.extent(1)
	c.AtMost(count, fromEnd(x.Shape, 1), "the axis has too few elements")
	return types.Tensor{Shape: x.Shape.With(x.Rank()-1, count), DType: tensor.Int64}
}

func (f Sort) reference(in []View, value View) error {
	x := in[0]
	last := len(value.Shape) - 1
	row := make([]tensor.Scalar, x.Shape[last])
	order := make([]int, x.Shape[last])
	for at := range value.Coordinates() {
		if at[last] == 0 {
			for i := range row {
				row[i] = x.along(at, last, i)
				order[i] = i
			}
			slices.SortStableFunc(order, func(i, j int) int { return f.compare(row[i], row[j]) })
		}
		value.Set(at, tensor.IntScalar(tensor.Int64, int64(order[at[last]])))
	}
	return nil
}

// compare is negative if a comes before b, and positive if it comes after.
func (f Sort) compare(a, b tensor.Scalar) int {
	if f.Descending {
		a, b = b, a
	}
	switch {
	case less(a, b), isNaN(b) && !isNaN(a):
		return -1
	case less(b, a), isNaN(a) && !isNaN(b):
		return 1
	}
	return 0
}
