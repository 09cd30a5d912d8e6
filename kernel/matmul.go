package kernel

import (
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// MatMul multiplies (batch..., m, k) by (batch..., k, n). The batch axes broadcast.
//
// The operands are floats of one dtype, float32 and float16 in that order, or integers of any two
// dtypes. Each element is converted to the dtype of the value before it is multiplied.
type MatMul struct {
	Packing Packing // Of the second operand, the weights. Any side operands follow it.
	// RoundFactors allows a device to round float32 factors to TF32, which has the range of float32
	// and the 11 significant bits of float16. The reference does not round them.
	RoundFactors bool
}

// Traits implements [Family].
func (f MatMul) Traits() Traits { return productTraits("matmul", f.Packing) }

func productTraits(name string, p Packing) Traits {
	return Traits{
		Name: name, Operands: 2 + len(p.Def().Sides), Packing: p,
		Epilogue: true, UnitStride: true, Arithmetic: true, Rereads: true,
	}
}

func init() {
	Define(FamilyDef[MatMul]{
		Rule:      MatMul.rule,
		Reference: MatMul.reference,
		Broadcast: MatMul.broadcast,
		Axis:      MatMul.axis,
		Transpose: MatMul.transpose,
		Prologue:  func(MatMul, []int) bool { return true },
		Flops:     func(_ MatMul, c Call) int { return 2 * fromEnd(c.Operands[0].Shape, 1) * c.Result.Len() },
	})
}

// matrices is the shape of a batch of matrices.
type matrices struct {
	batch         types.Shape
	rows, columns types.Dim
}

func matricesOf(c Checker, what string, t types.Tensor) matrices {
	requireRank(c, what, t, 2, anyRank)
	return matrices{t.Shape[:t.Rank()-2], fromEnd(t.Shape, 2), fromEnd(t.Shape, 1)}
}

// batched returns the batch axes of a call's result, followed by the given extents.
func batched(c Call, inner ...int) []int {
	return slices.Concat(c.Result.Shape[:len(c.Result.Shape)-2], inner)
}

func (f MatMul) rule(c Checker, in []types.Tensor, open Open) types.Tensor {
	weights := in[1]
	if f.Packing != Unpacked {
		def := requirePacking(c, f.Packing)
		if def.Slides != nil {
			c.Failf("the packing %s is for convolutions", f.Packing)
		}
		requireRank(c, "the packed operand", weights, 3, anyRank)
		columns, _ := open.extent(1)
		weights = def.UnpackedType(c, in[1:], weights.Rank()-3, columns)
	}
	x := matricesOf(c, "the first operand", in[0])
	w := matricesOf(c, "the second operand", weights)
	c.Equal(x.columns, w.rows, "the inner dimensions differ")
	return types.Tensor{
		Shape: slices.Concat(c.Broadcast(x.batch, w.batch), types.Shape{x.rows, w.columns}),
		DType: productDType(c, in[0], weights, open.DType),
	}
}

// productDType checks the dtype in which sums of products are wanted, and returns it. If that is
// 0, it returns the operands' own.
func productDType(c Checker, x, w types.Tensor, wanted tensor.DType) tensor.DType {
	integers := x.DType.IsInteger() && w.DType.IsInteger()
	halfWeights := x.DType == tensor.Float32 && w.DType == tensor.Float16
	if !halfWeights && (!integers || wanted == 0) {
		requireSameDType(c, x, w)
	}
	switch {
	case x.DType == tensor.Bool:
		c.Failf("want numbers, got %v", x)
	case wanted == 0:
		return x.DType
	case !wanted.IsFloat() && (!integers || !wanted.IsInteger()):
		c.Failf("a product of %v cannot be kept in %v", x.DType, wanted)
	}
	return wanted
}

func (f MatMul) broadcast(c Call, operand int) []int {
	own := c.Operands[operand].Shape
	switch {
	case operand > 1: // A side operand of the packing.
		return own
	case operand == 1 && f.Packing != Unpacked:
		return batched(c, own[len(own)-3:]...)
	}
	return batched(c, own[len(own)-2:]...)
}

// axis allows slices of the batch axes and of the rows. Each row needs all of
// the weights.
func (f MatMul) axis(axis, rank int, in []types.Shape) (Axis, bool) {
	a := Aligned(axis, rank, in)
	switch {
	case axis == rank-2:
		for i := 1; i < len(in); i++ {
			a.Operands[i] = Whole
		}
		return a, true
	case f.Packing != Unpacked: // The weights have an extra axis, for their panels.
		a.Operands[1] = max(a.Operands[1]-1, Whole)
	}
	hasSides := len(in) > 2
	return a, axis < rank-2 && !hasSides
}

// transpose allows any permutation that keeps the last axis last, provided that
// the weights are one unpacked matrix, by which every row is multiplied.
func (f MatMul) transpose(axes []int, in []types.Shape) (MatMul, int) {
	if fromEnd(axes, 1) != len(axes)-1 || f.Packing != Unpacked || len(in[1]) != 2 {
		return f, 0
	}
	return f, 1
}

func (f MatMul) reference(in []View, value View) error {
	last := len(value.Shape) - 1
	x := in[0]
	w := f.Packing.unpack(in[1:], last-1, value.Shape[last])
	for at := range value.Coordinates() {
		row := x.offset(at[:last])
		column := w.offset(at[:last-1]) + at[last]*w.Strides[last]
		sum := newAccumulator(Sum, value.DType)
		for i := range x.Shape[last] {
			sum.addProduct(x.load(row+i*x.Strides[last]), w.load(column+i*w.Strides[last-1]))
		}
		value.Set(at, sum.value())
	}
	return nil
}
