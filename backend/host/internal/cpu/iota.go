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
	add := b.level.Operation(kernel.Add, tensor.Int64)
	chooseTiles := func() (tileShape, bool) { return tileShape{arrayLength / f.cols, arrayLength, 1}, true }
	b.resizableTiles(&f, p, chooseTiles, func(w *worker, t view.Tile) {
		n := t.Rows * t.Cols // A tile is part of one row, or whole rows.
		w.fill(w.tile, n, tensor.IntScalar(tensor.Int64, int64(t.Row*f.cols+t.Col)))
		w.apply(add, n, w.tile, w.tile, view.Of(counting[:]))
		p.Apply(&w.epilogue, t, view.Plane{Addr: w.tile, Row: 8 * t.Cols, Col: 8})
	})
}

// counting holds the numbers from 0.
var counting = func() (numbers [arrayLength]int64) {
	for i := range numbers {
		numbers[i] = int64(i)
	}
	return numbers
}()
