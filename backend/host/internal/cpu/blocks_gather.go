package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.BlockGather]{Bind: (*binder).blockGather}) }

func (b *binder) blockGather(f kernel.BlockGather) {
	result := b.lastAxis()
	table := newBlockWeights(f.Blocks, &b.operands[0])
	indices := result.of(&b.operands[1])
	epilogue := b.epilogue(result, tensor.Float32)
	b.tiles(result, 1, tileFloats, 8, func(w *worker, t view.Tile) {
		position, ok := resolve(f.Mode, indices.DType, w.index(&indices, t.Row), f.Columns)
		if !ok {
			b.fail(t.Row, position, f.Columns)
			return
		}
		table.unpack(view.Slice[float32](w.tile, t.Cols), 0, position, t.Col)
		epilogue.Apply(&w.epilogue, t, w.tileRows(t.Cols).Plane())
	})
}

// index returns the one index in a row, widened to 64 bits.
func (w *worker) index(indices *view.Matrix, row int) uint64 {
	found := w.lanes(0, 1)
	found.Load(indices.DType, indices.From(row, 0).Addr, 0)
	return found[0]
}
