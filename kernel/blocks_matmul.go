package kernel

import (
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// BlockMatMul multiplies rows of data, (..., terms), by one matrix of weights in [Blocks]. Its value is
// float32, of the shape (..., Columns). The data is float32, or is the uint8 that [Blocks.Rounding] gives.
//
// Rounding has given up more precision than bfloat16 would. So if the data is rounded, a back end may
// also round to bfloat16 what the data and the weights stand for.
type BlockMatMul struct {
	Blocks
	Columns int
}

// Traits implements [Family].
func (BlockMatMul) Traits() Traits {
	return Traits{Name: "block_matmul", Operands: 2, Epilogue: true, UnitStride: true, Rereads: true}
}

// RoutedMatMul is like [BlockMatMul], but has several matrices, the experts, and multiplies each row by
// one of them. A third operand, of the shape (..., 1), gives the index of each row's expert, which is clamped.
//
// The weights have a leading axis for the experts. If Blocks is zero, they are not quantised: they are then
// (experts, Columns, terms), in float32, float16 or bfloat16, and the data is float32.
type RoutedMatMul struct {
	Blocks
	Columns int
}

// Traits implements [Family].
func (RoutedMatMul) Traits() Traits {
	return Traits{Name: "routed_matmul", Operands: 3, Epilogue: true, UnitStride: true, Rereads: true}
}

func init() {
	Define(FamilyDef[BlockMatMul]{
		Rule:      BlockMatMul.rule,
		Reference: BlockMatMul.reference,
		Axis:      rowsOfProduct[BlockMatMul],
		Flops:     func(f BlockMatMul, c Call) int { return 2 * c.Operands[1].Shape[1] * f.BlockSize * c.Result.Len() },
	})
	Define(FamilyDef[RoutedMatMul]{
		Rule:      RoutedMatMul.rule,
		Reference: RoutedMatMul.reference,
		Axis:      rowsOfProduct[RoutedMatMul],
		Flops:     func(f RoutedMatMul, c Call) int { return 2 * f.terms(c.Operands[1].Shape) * c.Result.Len() },
	})
}

// rowsOfProduct is the [FamilyDef.Axis] of a product in which each row needs all of the second operand.
func rowsOfProduct[F Family](_ F, axis, rank int, in []types.Shape) (Axis, bool) {
	return Aligned(axis, rank, in, 1), axis < rank-1
}

// productType checks the data of a product with so many terms, and returns the type of its value.
func (f Blocks) productType(c Checker, x types.Tensor, terms types.Dim, columns int) types.Tensor {
	requireRank(c, "the data", x, 1, anyRank)
	length := terms
	if x.DType == tensor.Uint8 && f != (Blocks{}) {
		rounding := f.Rounding()
		length = terms.FloorDiv(types.Int(rounding.Group)).Mul(types.Int(rounding.GroupBytes()))
	} else if x.DType != tensor.Float32 {
		c.Failf("want data in float32, or rounded for quantised weights, got %v", x)
	}
	c.Equal(fromEnd(x.Shape, 1), length, "the inner dimensions differ")
	return types.Tensor{Shape: x.Shape.With(x.Rank()-1, types.Int(columns)), DType: tensor.Float32}
}

// dot returns the product of a row of the data and a column of the weights.
func (f Blocks) dot(x View, row []int, weights []float64) tensor.Scalar {
	var sum float64
	first := slices.Concat(row, []int{0})
	for i, w := range weights {
		if x.DType == tensor.Uint8 {
			sum += w * f.Rounding().element(x, row, i)
		} else {
			sum += w * x.along(first, len(row), i).Float()
		}
	}
	return tensor.FloatScalar(tensor.Float32, sum)
}

func (f BlockMatMul) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	return f.productType(c, in[0], f.depth(c, in[1], 0, f.Columns), f.Columns)
}

func (f BlockMatMul) reference(in []View, value View) error {
	columns := make([][]float64, f.Columns)
	for i := range columns {
		columns[i] = f.column(in[1], i).weights(in[1].Shape[1] * f.BlockSize)
	}
	last := len(value.Shape) - 1
	for at := range value.Coordinates() {
		value.Set(at, f.dot(in[0], at[:last], columns[at[last]]))
	}
	return nil
}

func (f RoutedMatMul) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	x, weights := in[0], in[1]
	experts := in[2]
	var terms types.Dim
	if f.Blocks == (Blocks{}) {
		requireRank(c, "the weights", weights, 3, 3)
		if !isNarrowFloat(weights.DType) {
			c.Failf("want weights of up to float32, got %v", weights)
		}
		c.Equal(weights.Shape[1], types.Int(f.Columns), "the weights do not have the stated columns")
		terms = weights.Shape[2]
	} else {
		terms = f.depth(c, weights, 1, f.Columns)
	}
	c.AtMost(types.Int(1), weights.Shape[0], "there must be an expert")
	value := f.productType(c, x, terms, f.Columns)
	requireIndices(c, 0, x, experts)
	for axis, extent := range x.Shape.With(x.Rank()-1, types.Int(1)) {
		c.Equal(experts.Shape[axis], extent, "each row must have one expert")
	}
	return value
}

// terms returns the length of the sums, given the shape of the weights.
func (f RoutedMatMul) terms(weights []int) int { return weights[2] * max(f.BlockSize, 1) }

func (f RoutedMatMul) reference(in []View, value View) error {
	weights, experts := in[1], in[2]
	last := len(value.Shape) - 1
	for at := range value.Coordinates() {
		expert, err := Clamp.resolve(experts.along(at, last, 0), weights.Shape[0])
		if err != nil {
			return err
		}
		value.Set(at, f.dot(in[0], at[:last], f.weights(weights, expert, at[last])))
	}
	return nil
}

// weights returns one column of an expert.
func (f RoutedMatMul) weights(stored View, expert, column int) []float64 {
	terms := f.terms(stored.Shape)
	if f.Blocks != (Blocks{}) {
		return f.column(stored, column, expert).weights(terms)
	}
	weights := make([]float64, terms)
	for i := range weights {
		weights[i] = stored.At([]int{expert, column, i}).Float()
	}
	return weights
}
