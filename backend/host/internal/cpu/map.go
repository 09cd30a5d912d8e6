package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Map]{Bind: (*binder).elementwise}) }

const (
	// mapTile is the number of elements in a unit of elementwise work.
	mapTile = 8192
	// transposeSide is the width of a tile when an operand is contiguous along its rows' axis instead.
	transposeSide = 64
	// fewColumns is the shortest row that is worth a vector loop.
	fewColumns = 8
	// turnedColumns is the width of a tile after [binder.turn]. A few rows of it fit in a register of the epilogue.
	turnedColumns = 128
)

// elementwise binds a map, whose epilogue is all that it does.
func (b *binder) elementwise(kernel.Map) { b.mapping(b.kernel.Epilogue, 0) }

// copyFirst adds a phase that copies the first operand to the result.
func (b *binder) copyFirst() { b.mapping(kernel.Expr{{Op: kernel.Load, DType: b.result.DType}}, 1) }

// mapping adds a phase that writes e to the whole result. It loads only the given number of
// operands, or for 0 any.
func (b *binder) mapping(e kernel.Expr, operands int) {
	if operands == 0 {
		operands = len(b.operands) - 1
	}
	all := make([]*view.Operand, 0, operands+1)
	for i := range operands {
		all = append(all, &b.operands[i])
	}
	all = append(all, b.result)
	f, across := b.mapFrame(all, b.result)
	if across != nil && f.cols < fewColumns && len(e) > 1 { // Compute on long rows, and scatter only the results.
		f, across = b.mapFrame(all, across)
	}
	turned := across == nil && len(e) > 1 && b.turn(&f, all)
	f = b.lengthened(f, append(b.operands[:operands:operands], *b.result))
	s := expr.Source{Expr: e, Operands: make([]view.Matrix, operands), Result: f.of(b.result)}
	for i := range operands {
		s.Operands[i] = f.of(all[i])
	}
	p := b.compile(s)
	if b.err != nil {
		return
	}
	if across != nil {
		b.method = "transpose"
	}
	chooseTiles := func() (tileShape, bool) {
		cols := min(f.cols, mapTile)
		if across != nil {
			cols = min(f.cols, max(transposeSide, mapTile/f.rows))
		}
		if turned {
			cols = min(f.cols, turnedColumns)
		}
		return tileShape{mapTile / cols, cols, float64(p.Cost(64)) / 64}, true
	}
	body := func(w *worker, t view.Tile) { p.Apply(&w.epilogue, t, view.Plane{}) }
	if _, alone := b.kernel.Family.(kernel.Map); alone {
		b.resizableTiles(&f, p, chooseTiles, body)
		return
	}
	tile, _ := chooseTiles()
	b.tiles(f, tile.rows, tile.cols, tile.cycles, body)
}

// turn exchanges the columns of f with its last rows, if the first are two or three, as a point's
// coordinates are, and the second are many. It reports whether it did.
func (b *binder) turn(f *frame, all []*view.Operand) bool {
	const mostColumns = 3
	if f.cols > mostColumns || len(f.outerColAxes) > 0 {
		return false
	}
	long := b.widened(b.innermost(f.rowAxes), all)
	if long.cols < turnedColumns/2 {
		return false
	}
	long.rowAxes = append(slices.Clone(long.rowAxes), f.colAxis)
	long.rows *= f.cols
	*f = long
	return true
}

// mapFrame chooses the order in which to visit operands of the result's shape. Its columns are
// the lead's densest axis, with as many more as are contiguous with it in every operand. If an
// operand is denser along another axis, the rows follow that, and it returns the operand.
func (b *binder) mapFrame(all []*view.Operand, lead *view.Operand) (f frame, across *view.Operand) {
	f = b.widened(b.innermost(b.memoryOrder(lead)), all)
	for _, o := range all {
		if abs(o.Stride(f.colAxis)) <= o.DType.Size() {
			continue
		}
		if i := slices.IndexFunc(f.rowAxes, func(axis int) bool { return o.Strides[axis] == o.DType.Size() }); i >= 0 {
			f.rowAxes = append(slices.Concat(f.rowAxes[:i], f.rowAxes[i+1:]), f.rowAxes[i])
			return f, o
		}
	}
	return f, nil
}

// all returns the operands and the result.
func (b *binder) all() []*view.Operand {
	all := make([]*view.Operand, len(b.operands))
	for i := range all {
		all[i] = &b.operands[i]
	}
	return all
}

// widened adds to the columns of f as many of its last row axes as are contiguous with them in
// every operand.
func (b *binder) widened(f frame, all []*view.Operand) frame {
	for len(f.rowAxes) > 0 {
		outer := f.rowAxes[len(f.rowAxes)-1]
		if slices.ContainsFunc(all, func(o *view.Operand) bool { return o.Strides[outer] != f.cols*o.Strides[f.colAxis] }) {
			break
		}
		extent := b.result.Shape[outer]
		f.rowAxes = f.rowAxes[:len(f.rowAxes)-1]
		f.outerColAxes = append(slices.Clip(f.outerColAxes), outer)
		f.rows /= extent
		f.cols *= extent
	}
	return f
}
