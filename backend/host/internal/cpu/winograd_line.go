package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A lineTiling cuts the result into tiles along one axis. Its transforms are small beside the
// products, so they are just weighted sums of rows.
type lineTiling struct {
	in, out      [][]float32 // The matrices.
	data         view.Matrix // Its rows are the starts of the lines.
	step         int         // The data's stride along a line.
	before       int         // The padding.
	given, made  int         // The pixels in a line of the data, and in one of the result.
	along, depth int         // The tiles in a line, and the data's channels.
	epilogue     *expr.Program
}

// lineTiling returns the tiling and the number of its tiles.
func (b *binder) lineTiling(f kernel.Conv, t *winograd.Transform) (*lineTiling, int) {
	x := &b.operands[0]
	last := b.result.Rank() - 1
	axis := 1 + slices.Index(b.operands[1].Shape[2:], t.Points)
	others := view.Axes(last, axis)
	l := &lineTiling{
		in: narrowed(t.In), out: narrowed(t.Out), data: x.Matrix(others, last), step: x.Strides[axis], before: f.Pads[axis-1],
		given: x.Shape[axis], made: b.result.Shape[axis], depth: x.Shape[last],
		epilogue: b.epilogue(b.frame(append(slices.Clone(others), axis), last), tensor.Float32),
	}
	l.along = ceilDiv(l.made, t.Results)
	return l, b.result.Count(others) * l.along
}

func (l *lineTiling) patch(tile int) patch {
	results := len(l.out)
	line := tile / l.along
	x := tile % l.along * results
	left := x - l.before
	return patch{
		pixels: view.Plane{Addr: l.data.From(line, 0).Addr.Plus(left * l.step), Col: l.step},
		bottom: 1, left: -left, right: l.given - left,
		row: line*l.made + x, lines: 1, length: min(results, l.made-x),
	}
}

// measure marks the tiles of a run that may be uneven. Each has count pixels that are not padding.
func (l *lineTiling) measure(w *worker, pixels simd.Rows, count, cols int, suspect []bool) {
	results := len(l.out)
	all := (len(suspect)-1)*results + count
	w.dots(w.strip, pixels, pixels, all, cols)
	energies := view.Slice[float32](w.strip, all)
	for i := range suspect {
		tile := simd.Energy{Least: energies[i*results]}
		for _, energy := range energies[i*results:][:count] {
			tile.Total += energy
			if energy < tile.Least {
				tile.Least = energy
			}
		}
		hasEmptyWindow := count < results // Then the padding is as long as a window.
		suspect[i] = suspect[i] || hasEmptyWindow || !isEven(tile)
	}
}

func (l *lineTiling) transformIn(w *worker, points simd.Rows, first int, suspect []bool) int {
	side, results := len(l.in), len(l.out)
	x := first%l.along*results - l.before
	// Tiles go together if they are clear of the padding.
	tiles := max(1, min(len(suspect), (l.given-side-x+results)/results, l.along-first%l.along))
	lo := max(0, -x)
	hi := min(side, l.given-x)
	chunk := l.depth
	if l.data.Col != 4 {
		chunk = stageFloats / side
	}
	if lo > 0 || l.data.Col != 4 {
		tiles = 1
	}
	for start := 0; start < l.depth; start += chunk {
		cols := min(chunk, l.depth-start)
		pixels := simd.Rows{}
		if lo < hi {
			src := view.Plane{Addr: l.data.From(first/l.along, start).Addr.Plus((x + lo) * l.step), Row: l.step, Col: l.data.Col}
			pixels = w.floats(w.stage, src, tensor.Float32, hi-lo, cols)
			l.measure(w, pixels, hi-lo, cols, suspect[:tiles])
		}
		for point, row := range l.in {
			dst := simd.Rows{Addr: points.From(point, start).Addr, Stride: 4 * l.depth}
			w.blend(dst, simd.Rows{Addr: pixels.Addr, Stride: results * l.step}, pixels.Stride, row[min(lo, side):max(hi, min(lo, side))], tiles, cols)
		}
	}
	return tiles
}

func (l *lineTiling) transformOut(w *worker, points simd.Rows, first, tiles, col, cols int) int {
	results := len(l.out)
	tiles = min(tiles, l.along-first%l.along, tileFloats/(results*cols))
	values := w.tileRows(cols)
	for i, row := range l.out {
		dst := simd.Rows{Addr: values.From(i, 0).Addr, Stride: results * values.Stride}
		w.blend(dst, simd.Rows{Addr: points.Addr, Stride: 4 * cols}, points.Stride, row, tiles, cols)
	}
	x := first % l.along * results
	l.epilogue.Apply(&w.epilogue, view.Tile{Row: first/l.along*l.made + x, Col: col, Rows: min(tiles*results, l.made-x), Cols: cols}, values.Plane())
	return tiles
}
