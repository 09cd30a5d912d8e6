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

// PaddedSize rounds a size up to a multiple of [Alignment]. A negative size becomes 0.
func PaddedSize(bytes types.Dim) types.Dim {
	return types.Max(bytes, types.Int(0)).CeilDiv(types.Int(Alignment)).Mul(types.Int(Alignment))
}

// ZeroOffset is the offset operand of a tensor that begins its storage. Any number of operators may share it.
var ZeroOffset = ir.NewDim(types.Int(0))

var aligned = ir.NewDim(types.Int(Alignment))

// NewStorage adds a memory.alloc_storage of some bytes, at the usual alignment.
func NewStorage(b *ir.Builder, device string, size types.Dim) *ir.Value {
	return memory.AllocStorage.Call(b, memory.StorageAttrs{Device: device}, ir.NewDim(size), aligned)
}

// ScratchType returns the type of a kernel's scratch, given its bytes.
func ScratchType(size types.Dim) types.Tensor {
	return types.Tensor{Shape: types.Shape{size}, DType: tensor.Uint8}
}

// DropUnused removes the kernels, views, tensors and storages that nothing uses.
func DropUnused(block *ir.Block) { dropUnused(block, map[*ir.Value]bool{}) }

// dropUnused visits readers before what they read, and adds the operands that it keeps to used.
func dropUnused(block *ir.Block, used map[*ir.Value]bool) {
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
				dropUnused(inner, used)
			}
		}
	}
	slices.Reverse(kept)
	block.Bindings = kept
}
