package dialect

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Alignment is that of every tensor that the compiler allocates.
const Alignment = backend.Alignment

func PaddedSize(bytes types.Dim) types.Dim {
	return types.Max(bytes, types.Int(0)).CeilDiv(types.Int(Alignment)).Mul(types.Int(Alignment))
}

// The methods in this file write the memory dialect for manifest-alloc.

// Operands that every allocation shares, as atoms may be.
var AtStart, aligned = ir.NewDim(types.Int(0)), ir.NewDim(types.Int(Alignment))

func NewStorage(b *ir.Builder, device string, size types.Dim) *ir.Value {
	return memory.AllocStorage.Call(b, memory.StorageAttrs{Device: device}, ir.NewDim(size), aligned)
}

func ScratchType(size types.Dim) types.Tensor {
	return types.Tensor{Shape: types.Shape{size}, DType: tensor.Uint8}
}

// DropUnused removes the kernels, views, tensors and storages that nothing uses.
func DropUnused(block *ir.Block, used map[*ir.Value]bool) {
	for leaf := range block.Result.Leaves() {
		used[leaf] = true
	}
	var kept []*ir.Value
	for _, v := range slices.Backward(block.Bindings) {
		if !used[v] && (match.IsKernel(v) || memory.View.Is(v) || memory.AllocTensor.Is(v) || memory.AllocStorage.Is(v)) {
			continue
		}
		kept = append(kept, v)
		for operand := range v.Operands() {
			used[operand] = true
		}
		for _, inner := range v.Blocks() {
			if !match.IsKernel(v) {
				DropUnused(inner, used)
			}
		}
	}
	slices.Reverse(kept)
	block.Bindings = kept
}
