package ops

import (
	"cmp"
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	denseAttrs struct {
		Units    *types.Dim
		OutDType tensor.DType
	}
	batchMatMulAttrs struct {
		OutDType               tensor.DType
		TransposeA, TransposeB bool
	}
	matMulAttrs struct {
		Units *types.Dim
		batchMatMulAttrs
	}
)

var (
	_ = deducing("nn.dense(data, weight)", "The data times the transpose of a weight of (units, in).", denseAttrs{},
		denseWeight, func(b *ir.Builder, a denseAttrs, args []*ir.Value) *ir.Value {
			x := b.Ranked(args[0], "the data", 1, ir.MaxRank).Shape
			w := b.Ranked(args[1], "the weight", 2, 2).Shape
			b.Equal(x[len(x)-1], w[1], fmt.Sprintf("the data %v and the weight %v differ in their columns", x, w))
			return withStatedExtent(b, MatrixProduct(b, args[0], Permuted(b, args[1], 1, 0), a.OutDType), len(x)-1, "units", a.Units)
		})
	_ = deducing("nn.matmul(tensor_a, tensor_b)", "The product of matrices. Any leading axes broadcast.", matMulAttrs{},
		matMulWeight, func(b *ir.Builder, a matMulAttrs, args []*ir.Value) *ir.Value {
			y := a.apply(b, args, 2, ir.MaxRank)
			return withStatedExtent(b, y, y.Rank()-1, "units", a.Units)
		})
	_ = composite("nn.batch_matmul(tensor_a, tensor_b)", "The products of two batches of matrices. A batch of 1 broadcasts.",
		batchMatMulAttrs{}, func(b *ir.Builder, a batchMatMulAttrs, args []*ir.Value) *ir.Value { return a.apply(b, args, 3, 3) })
)

// denseWeight deduces the weight of nn.dense from its data and its units.
func denseWeight(b *ir.Builder, a denseAttrs, args []*ir.Value) types.Type {
	if !isStated(a.Units) {
		return nil
	}
	x := b.Ranked(args[0], "the data", 1, ir.MaxRank)
	return types.Tensor{Shape: types.Shape{*a.Units, x.Shape[x.Rank()-1]}, DType: x.DType}
}

// matMulWeight deduces the second operand of nn.matmul, as one matrix, from the first and the units.
func matMulWeight(b *ir.Builder, a matMulAttrs, args []*ir.Value) types.Type {
	if !isStated(a.Units) {
		return nil
	}
	x := b.Ranked(args[0], "tensor_a", 2, ir.MaxRank)
	inner := x.Shape[x.Rank()-1]
	if a.TransposeA {
		inner = x.Shape[x.Rank()-2]
	}
	shape := types.Shape{inner, *a.Units}
	if a.TransposeB {
		shape = types.Shape{*a.Units, inner}
	}
	return types.Tensor{Shape: shape, DType: x.DType}
}

// apply multiplies operands whose ranks must be from low to high.
func (a batchMatMulAttrs) apply(b *ir.Builder, args []*ir.Value, low, high int) *ir.Value {
	operand := func(x *ir.Value, what string, transpose bool) *ir.Value {
		b.Ranked(x, what, low, high)
		if transpose {
			return Moved(b, x, -1, -2)
		}
		return x
	}
	return MatrixProduct(b, operand(args[0], "tensor_a", a.TransposeA), operand(args[1], "tensor_b", a.TransposeB), a.OutDType)
}

// MatrixProduct multiplies as NumPy's matmul does: the leading axes broadcast, and a vector is a
// row on the left and a column on the right. The sum is kept in out or, if that is 0, in x's dtype.
func MatrixProduct(b *ir.Builder, x, y *ir.Value, out tensor.DType) *ir.Value {
	var added []int
	if b.Ranked(x, "the first operand", 1, ir.MaxRank).Rank() == 1 {
		x = Expanded(b, x, 0)
		added = append(added, -2)
	}
	if b.Ranked(y, "the second operand", 1, ir.MaxRank).Rank() == 1 {
		y = Expanded(b, y, 1)
		added = append(added, -1)
	}
	x, y, out = productOperands(b, x, y, out)
	return Squeezed(b, KernelMatMul.Call(b, MatMulKernelAttrs{OutDType: out}, x, y), added...)
}

// productOperands prepares x and y for a kernel that sums their products in the dtype
// out. It also returns the kernel's attribute OutDType, which is 0 where the
// default will do.
func productOperands(b *ir.Builder, x, y *ir.Value, out tensor.DType) (_, _ *ir.Value, _ tensor.DType) {
	in := x.DType()
	out = cmp.Or(out, in)
	if out.IsFloat() != in.IsFloat() {
		return Converted(b, x, out), Converted(b, y, out), 0
	}
	if out == in && in == y.DType() {
		out = 0
	}
	return x, y, out
}
