package ops

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// These operators write and read block-quantised weights: see [kernel.Blocks].
var (
	KernelPackBlocks = DefineFamily[kernel.PackBlocks](
		"Arranges codes of 2, 4 or 8 bits, with a scale for each block of them, in panels.", "codes", "scales", "zero_points?")
	KernelQuantiseBlocks = DefineFamily[kernel.QuantiseBlocks](
		"Rounds float weights of (columns, terms) to what kernel.pack_blocks gives.", "weights")
	KernelRoundRows = DefineFamily[kernel.RoundRows](
		"Rounds rows to 8 bits, with a scale for each group, as data for kernel.block_matmul.", "data")
	KernelBlockMatMul = DefineFamily[kernel.BlockMatMul](
		"Rows, in float32 or rounded, times block-quantised weights.", "data", "weights")
	KernelRoutedMatMul = DefineFamily[kernel.RoutedMatMul](
		"Each row times the matrix of the expert that it names. The weights are floats or block-quantised.", "data", "weights", "experts")
	KernelBlockGather = DefineFamily[kernel.BlockGather](
		"Rows of a block-quantised table, in float32.", "table", "indices")
)

// BlockData returns x as the data of a product with weights in the given packing. It is in float32,
// padded with zeros to whole blocks, and then rounded to 8 bits if that is asked for.
func BlockData(b *ir.Builder, x *ir.Value, packing kernel.Blocks, rounded bool) *ir.Value {
	rank := b.Ranked(x, "the data", 1, ir.MaxRank).Rank()
	x = Converted(b, x, tensor.Float32)
	terms := x.Shape()[rank-1]
	size := types.Int(packing.BlockSize)
	if missing := terms.CeilDiv(size).Mul(size).Sub(terms); !missing.Is(0) {
		widths := make([]types.Dim, 2*rank)
		widths[2*rank-1] = missing
		x = Padded(b, x, PadConstant, widths, nil)
	}
	if rounded {
		return KernelRoundRows.Call(b, packing.Rounding(), x)
	}
	return x
}

// BitFields returns the numbers of 2, 4 or 8 bits that are packed into the bytes of each row, lowest bits
// first, in uint8.
func BitFields(b *ir.Builder, packed *ir.Value, bits int) *ir.Value {
	t := b.Ranked(packed, "packed numbers", 1, ir.MaxRank-1)
	if t.DType != tensor.Uint8 {
		b.Failf("packed numbers must be uint8, but are %v", t)
	}
	if bits == 8 {
		return packed
	}
	perByte := types.Int(8 / bits)
	shifts := Multiply.Of(b, Converted(b, Positions(b, 1, 0, perByte), tensor.Int32), Int(tensor.Int32, int64(bits)))
	words := Expanded(b, Converted(b, packed, tensor.Int32), -1)
	fields := Converted(b, BitwiseAnd.Of(b, RightShift.Of(b, words, shifts), Int(tensor.Int32, 1<<bits-1)), tensor.Uint8)
	last := t.Rank() - 1
	return Reshaped(b, fields, t.Shape.With(last, t.Shape[last].Mul(perByte))...)
}
