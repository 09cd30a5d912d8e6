package weights

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/types"
)

// Pack gives each product its weights in the arrangement that its device asks for. Packing is an
// operator like any other, so hoist runs it once, at load, where the weights are constant.
func Pack(m *ir.Module, config env.Env) error {
	constant := match.Constants{}
	targets := env.NewTargets(m, config)
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		constant.Note(v)
		if !match.IsUnpackedProduct(v) {
			return nil
		}
		packing := targets.Of(v).Packing(env.ProductOf(v, constant.Has(v.Args[1])))
		if ops.KernelConv.Is(v) {
			return packConv(b, v, packing)
		}
		return packMatMul(b, v, packing)
	}, simplify.DropIdentity, simplify.MergeViews, simplify.ShareValues())
}

func packMatMul(b *ir.Builder, v *ir.Value, packing kernel.Packing) *ir.Value {
	if packing == kernel.Unpacked {
		return nil
	}
	w := inDTypeOf(b, v.Args[1], packing)
	a, _ := ops.KernelMatMul.Match(v)
	a.Packing = packing
	a.Columns = w.Shape()[w.Rank()-1]
	packed := ops.KernelPack.Call(b, kernel.Pack{Packing: packing, Batch: w.Rank() - 2}, w)
	return ops.KernelMatMul.Call(b, a, v.Args[0], packed)
}

// packConv makes the group the batch axis of the weights. Those that stay unpacked it makes dense.
func packConv(b *ir.Builder, v *ir.Value, packing kernel.Packing) *ir.Value {
	x, w := v.Args[0], v.Args[1]
	if packing == kernel.Unpacked {
		if !match.IsView(w) {
			return nil
		}
		return match.Reapply(b, v, x, ops.TensorCopy.Of(b, w))
	}
	a, _ := ops.KernelConv.Match(v)
	last := w.Rank() - 1
	groups := types.Int(a.Groups)
	a.Packing = packing
	a.Columns = w.Shape()[last].FloorDiv(groups)
	grouped := ops.Reshaped(b, inDTypeOf(b, w, packing), slices.Concat(w.Shape()[:last], types.Shape{groups, a.Columns})...)
	packed := ops.KernelPack.Call(b, kernel.Pack{Packing: packing, Batch: 1}, ops.Moved(b, grouped, last, 0))
	return ops.KernelConv.Call(b, a, x, packed)
}

// inDTypeOf converts weights to the dtype that a packing requires, if it requires one.
func inDTypeOf(b *ir.Builder, w *ir.Value, packing kernel.Packing) *ir.Value {
	if d := packing.Def().DType; d != 0 {
		return castBeneathViews(b, w, d)
	}
	return w
}
