package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Iota]{Bind: (*binder).iota}) }

func (b *binder) iota(kernel.Iota) {
	f := b.innermost(view.Axes(b.result.Rank()))
	p := b.epilogue(f, tensor.Int64)
	b.tiles(f, laneCount/f.cols, laneCount, 4, func(w *worker, t view.Tile) {
		values := w.values(t.Rows * t.Cols)
		for i := range values { // A tile is part of one row, or whole rows.
			values[i] = uint64(t.Row*f.cols + t.Col + i)
		}
		p.Apply(&w.epilogue, t, values.Plane(t.Cols))
	})
}
