package weights

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// quantiseWeights rounds constant matrices of floats to blocks of a few bits: see [kernel.QuantiseBlocks].
//
//	kernel.matmul(x, w)  =>  kernel.block_matmul(kernel.round_rows(x), kernel.quantise_blocks(transpose(w)))
//
// A large table that rows are gathered from is rounded to 8 bits, since its error is averaged over no sum. But
// one that is also the weights of a product, as tied embeddings are, shares that product's packing.
func quantiseWeights(m *ir.Module, bits int) error {
	q := quantiser{bits: bits, constant: match.Constants{}, multiplied: map[*ir.Value]bool{}}
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if match.IsLinear(v) {
				q.multiplied[storedAs(v.Args[1])] = true
			}
		}
	}
	return ir.Rewrite(m, q.rewrite, simplify.DropIdentity, simplify.MergeViews, simplify.ShareValues())
}

type quantiser struct {
	bits       int
	constant   match.Constants
	multiplied map[*ir.Value]bool // What the weights of the products are views of.
}

// blocksOf returns the packing for so many bits. Its scales have the range of float32, so no weight is
// too large or too small for them. Their rounding costs little, since the codes are chosen after it.
func blocksOf(bits int) kernel.Blocks {
	return kernel.Blocks{Bits: bits, BlockSize: 32, ScaleDType: tensor.BFloat16}
}

// storedAs returns what v is a view of, or a float16 weight that it widens.
func storedAs(v *ir.Value) *ir.Value {
	v = match.BeneathViews(v)
	if isWidened(v) {
		return match.BeneathViews(v.Args[0])
	}
	return v
}

func (q *quantiser) rewrite(b *ir.Builder, v *ir.Value) *ir.Value {
	switch {
	case q.constant.Note(v) || !v.DType().IsFloat() || v.DType() == tensor.Float64:
	case ops.KernelMatMul.Is(v) && match.IsUnpackedProduct(v) && q.isMatrix(v.Args[1]):
		return q.product(b, v)
	case ops.KernelGather.Is(v) && q.isMatrix(v.Args[0]):
		return q.lookup(b, v)
	}
	return nil
}

// isMatrix reports whether v is one constant matrix of floats, with or without leading axes.
func (q *quantiser) isMatrix(v *ir.Value) bool {
	return q.constant.Has(v) && v.Rank() >= 2 && match.BatchOf(v).Len().Is(1) && v.DType().IsFloat() && v.DType() != tensor.Float64
}

// matrixOf returns v without its leading axes, and in float16 if it is widened from that.
func matrixOf(b *ir.Builder, v *ir.Value) *ir.Value {
	if isWidened(match.BeneathViews(v)) {
		v = castBeneathViews(b, v, tensor.Float16)
	}
	return ops.Reshaped(b, v, match.MatrixOf(v)...)
}

// product leaves small weights alone. They take little room, and often decide much, as a router's or a last layer's do.
func (q *quantiser) product(b *ir.Builder, v *ir.Value) *ir.Value {
	const fewestTerms, fewestColumns = 64, 64
	shape, _ := match.MatrixOf(v.Args[1]).Const()
	terms, columns := shape[0], shape[1]
	if terms < fewestTerms || columns < fewestColumns {
		return nil
	}
	packing := blocksOf(q.bits)
	packed := ops.KernelQuantiseBlocks.Call(b, kernel.QuantiseBlocks{Blocks: packing}, ops.Permuted(b, matrixOf(b, v.Args[1]), 1, 0))
	data := ops.BlockData(b, v.Args[0], packing, true)
	y := ops.KernelBlockMatMul.Call(b, kernel.BlockMatMul{Blocks: packing, Columns: columns}, data, packed)
	return ops.Reshaped(b, ops.Converted(b, y, v.DType()), v.Shape()...)
}

// lookup leaves a table of short rows alone, unless it is tied. It may hold the angles of rotary embeddings.
func (q *quantiser) lookup(b *ir.Builder, v *ir.Value) *ir.Value {
	const shortRow = 256
	gather, _ := ops.KernelGather.Match(v)
	table, indices := v.Args[0], v.Args[1]
	shape, _ := match.MatrixOf(table).Const()
	rows, length := shape[0], shape[1]
	tied := q.multiplied[storedAs(table)]
	takesRows := gather.Axis == table.Rank()-2 && indices.Shape()[indices.Rank()-1].Is(1)
	if !takesRows || !isLargeTable(table) || !tied && length <= shortRow {
		return nil
	}
	packing := blocksOf(8)
	if tied {
		packing = blocksOf(q.bits)
	}
	packed := ops.KernelQuantiseBlocks.Call(b, kernel.QuantiseBlocks{Blocks: packing}, matrixOf(b, table))
	y := ops.KernelBlockGather.Call(b, kernel.BlockGather{Blocks: packing, Columns: rows, Mode: gather.Mode}, packed, indices)
	return ops.Converted(b, ops.Sliced(b, y, -1, types.Int(0), types.Int(length)), v.DType())
}
