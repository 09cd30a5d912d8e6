package match

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// IsPlainProduct reports whether v multiplies unpacked matrices of floats, and gives their own dtype.
func IsPlainProduct(v *ir.Value) bool {
	a, ok := ops.KernelMatMul.Match(v)
	return ok && a.Packing == kernel.Unpacked && v.DType().IsFloat() && v.DType() == v.Args[0].DType()
}

// BatchOf returns the axes of v before the last two.
func BatchOf(v *ir.Value) types.Shape { return slices.Clip(v.Shape()[:max(v.Rank()-2, 0)]) }

// MatrixOf returns the last two axes of v, where a missing one has extent 1.
func MatrixOf(v *ir.Value) types.Shape { return Padded(v.Shape()[len(BatchOf(v)):], 2) }

// IsUnpackedProduct reports whether v is a matrix product or a convolution whose weights are not packed.
func IsUnpackedProduct(v *ir.Value) bool {
	switch f := v.Family().(type) {
	case kernel.MatMul:
		return f.Packing == kernel.Unpacked
	case kernel.Conv:
		return f.Packing == kernel.Unpacked
	}
	return false
}

// DepthOf returns the number of terms in each sum of a matrix product. For a convolution it is the number
// for each position of the window, which is the input channels of one group.
func DepthOf(v *ir.Value) types.Dim { return MatrixOf(v.Args[1])[0] }

// IsLinear reports whether v multiplies rows by one matrix.
func IsLinear(v *ir.Value) bool {
	a, ok := ops.KernelMatMul.Match(v)
	return ok && a.Packing == kernel.Unpacked && v.Args[1].Rank() == 2
}

// Padded returns shape with leading axes of extent 1, up to the given rank.
func Padded(shape types.Shape, rank int) types.Shape {
	return slices.Concat(slices.Repeat(types.Ints(1), rank-len(shape)), shape)
}
