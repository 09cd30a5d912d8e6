package weights

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// expandBlocks gives float32 weights to a device that cannot read block-quantised ones. Its products
// and lookups become the ordinary ones, and its data is not rounded.
func expandBlocks(m *ir.Module, config env.Env) error {
	if !match.Applies(m, ops.KernelPackBlocks.Operator) {
		return nil
	}
	targets := env.NewTargets(m, config)
	declined := func(v *ir.Value) bool {
		k := kernel.Kernel{Family: v.Family(), Operands: []tensor.DType{v.Args[0].DType(), v.Args[1].DType()}, Value: v.DType()}
		return targets.Of(v).Check(&k) != nil
	}
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if ops.KernelBlockMatMul.Is(v) && ops.KernelPackBlocks.Is(v.Args[1]) && declined(v) {
			x := v.Args[0]
			if ops.KernelRoundRows.Is(x) {
				x = x.Args[0]
			}
			if x.DType() == tensor.Float32 {
				return ops.MatrixProduct(b, x, ops.Permuted(b, expanded(b, v.Args[1]), 1, 0), 0)
			}
		}
		if gather, ok := ops.KernelBlockGather.Match(v); ok && ops.KernelPackBlocks.Is(v.Args[0]) && declined(v) {
			return ops.Taken(b, expanded(b, v.Args[0]), ops.Squeezed(b, v.Args[1], -1), 0, gather.Mode)
		}
		return nil
	}, simplify.ShareValues())
}

// expanded returns the weights that a result of kernel.pack_blocks stands for, as (columns, terms).
func expanded(b *ir.Builder, packed *ir.Value) *ir.Value {
	f, _ := ops.KernelPackBlocks.Match(packed)
	codes, scales := packed.Args[0], packed.Args[1]
	columns, blocks := scales.Shape()[0], scales.Shape()[1]
	if f.Across {
		codes = ops.Permuted(b, ops.BitFields(b, ops.Permuted(b, codes, 1, 0), f.Bits), 1, 0)
		codes = ops.Sliced(b, codes, 0, types.Int(0), columns)
	} else {
		codes = ops.BitFields(b, codes, f.Bits)
	}
	codes = ops.BlockData(b, codes, f.Blocks, false)
	middle := ops.Float(tensor.Float32, float64(int(1)<<(f.Bits-1)))
	if f.Signed { // Flip the top bit.
		codes = ops.Where.Of(b, ops.Less.Of(b, codes, middle), ops.Add.Of(b, codes, middle), ops.Subtract.Of(b, codes, middle))
	}
	perBlock := func(x *ir.Value) *ir.Value { return ops.Expanded(b, ops.Converted(b, x, tensor.Float32), 2) }
	zeros := middle
	if f.ZeroDType != 0 {
		zeros = perBlock(packed.Args[2])
	}
	centred := ops.Subtract.Of(b, ops.Reshaped(b, codes, columns, blocks, types.Int(f.BlockSize)), zeros)
	weights := ops.Multiply.Of(b, centred, perBlock(ops.Converted(b, scales, f.ScaleDType)))
	return ops.Reshaped(b, weights, codes.Shape()...)
}
