package weights

import (
	"slices"

	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Pack gives products and convolutions their weights in the arrangement that kernels read fastest.
// Packing is an operator like any other, so hoist runs it once where the weights are constant.
// The second operand of a product is packed only then: a kernel packs any other as it goes.
func Pack(m *ir.Module, config env.Env) error {
	constant, host := match.Constants{}, AllOnHost(m, config)
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		constant.Note(v)
		if host && multipliesWords(v, constant) {
			return packWords(b, v)
		}
		if a, ok := ops.KernelConv.Match(v); ok && a.Packing == kernel.Unpacked {
			if a.Packing = kernel.Panels; host && constant.Has(v.Args[1]) {
				a.Packing = convPacking(v, a.Conv)
			}
			return packConv(b, a, v.Args[0], v.Args[1], host)
		}
		if a, ok := ops.KernelMatMul.Match(v); ok && a.Packing == kernel.Unpacked && constant.Has(v.Args[1]) {
			return packMatMul(b, a, v.Args[0], v.Args[1])
		}
		return nil
	}, simplify.DropIdentity, simplify.MergeViews, simplify.ShareValues())
}

func packMatMul(b *ir.Builder, a ops.MatMulKernelAttrs, x, w *ir.Value) *ir.Value {
	if ops.ViewBroadcast.Is(w) || w.Shape()[w.Rank()-1].Is(1) {
		return nil // Packing would multiply its size.
	}
	a.Packing, a.Columns = kernel.Panels, w.Shape()[w.Rank()-1]
	return ops.KernelMatMul.Call(b, a, x, ops.KernelPack.Call(b, kernel.Pack{Packing: a.Packing, Batch: w.Rank() - 2}, w))
}

// packConv gives the weights the packing that a names, unless they are depthwise or nearly so.
func packConv(b *ir.Builder, a ops.ConvKernelAttrs, x, w *ir.Value, host bool) *ir.Value {
	last, groups := w.Rank()-1, types.Int(a.Groups)
	columns := w.Shape()[last].FloorDiv(groups)
	if depthwise := w.Shape()[last-1].Is(1) && columns.Is(1); depthwise || host && narrowGroups(a.Conv, w) {
		if !match.IsView(w) {
			return nil
		}
		a.Packing = kernel.Unpacked
		return ops.KernelConv.Call(b, a, x, ops.TensorCopy.Of(b, w))
	}
	if winograd.Of(a.Packing) != nil {
		w = castBeneathViews(b, w, tensor.Float32)
	}
	grouped := ops.Reshaped(b, w, slices.Concat(w.Shape()[:last], types.Shape{groups, columns})...)
	a.Columns = columns
	packed := ops.KernelPack.Call(b, kernel.Pack{Packing: a.Packing, Batch: 1}, ops.Moved(b, grouped, last, 0))
	return ops.KernelConv.Call(b, a, x, packed)
}

// narrowGroups reports whether the groups of a 3 by 3 convolution are too narrow to fill a panel,
// and such that the host takes several side by side.
func narrowGroups(a kernel.Conv, w *ir.Value) bool {
	shape, static := w.Shape().Const()
	return static && len(shape) == 4 && shape[1] == 3 && a.Groups > 1 && w.DType() == tensor.Float32 &&
		slices.Contains([]int{2, 4, 8}, shape[2]) && shape[3] == shape[2]*a.Groups &&
		a.Strides[0] == a.Strides[1] && a.Strides[0] <= 2 && slices.Max(a.Dilations) == 1
}

// multipliesWords reports whether v is a product that the host takes several terms of at a time.
// Bytes are packed even if they are not constant, since no fast kernel takes them otherwise.
func multipliesWords(v *ir.Value, constant match.Constants) bool {
	return match.IsUnpackedProduct(v) && (multipliesBytes(v) ||
		v.Args[0].DType() == tensor.BFloat16 && v.Args[1].DType() == tensor.BFloat16 && v.DType() != tensor.Float64 &&
			constant.Has(v.Args[1]) && !ops.ViewBroadcast.Is(v.Args[1]) && gainsFromPairs(v))
}

// packWords gives the product v its weights in [kernel.Quads] or [kernel.Pairs].
func packWords(b *ir.Builder, v *ir.Value) *ir.Value {
	x, w, packing := v.Args[0], v.Args[1], kernel.Pairs
	if isByte(w.DType()) {
		packing = kernel.Quads
	}
	if a, ok := ops.KernelConv.Match(v); ok {
		a.Packing = packing
		return packConv(b, a, x, w, true)
	}
	a, _ := ops.KernelMatMul.Match(v)
	a.Packing, a.Columns = packing, match.MatrixOf(w)[1]
	return ops.KernelMatMul.Call(b, a, x, ops.KernelPack.Call(b, kernel.Pack{Packing: packing, Batch: w.Rank() - 2}, w))
}
