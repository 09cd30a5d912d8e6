package cpu

import (
	"math"
	"sync"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// Winograd's algorithm mixes all the pixels of a tile, and relies on those outside a result's
// window cancelling. They do not if one is NaN or infinite, and a huge one leaves a rounding error
// that swamps the result. Such a tile is uneven: its energy, the sum of the squares of its
// elements, is not finite, or far exceeds that of one of its windows.
//
// The transforms notice the tiles that may be uneven, for the price of a few multiplications. This
// file decides which of those are, and computes them directly, from weights that it recovers from
// the packed ones.

// maxEnergyRatio is the most that a tile's energy may exceed a window's by. It is ordinarily 4.
// An error grows with the root of the ratio, so this allows 32 times the ordinary one.
const maxEnergyRatio = 1 << 12

// isEven is false if the total is NaN. It is also false if that is so large that the transforms
// might overflow.
func isEven(e simd.Energy) bool {
	return e.Total <= math.MaxFloat32 && e.Total <= maxEnergyRatio*e.Least
}

// A patch says where a tile lies. The tiles of a line's algorithm are one line high.
type patch struct {
	// pixels places the first channel of each pixel of the data. Those outside the lines from top
	// up to bottom, or the columns from left up to right, are padding.
	pixels                   view.Plane
	top, bottom, left, right int
	// The results are some lines of pixels, each a row of the epilogue's frame.
	row, rowsPerLine int
	lines, length    int
}

// A directConv computes single tiles of a Winograd convolution by the definition.
type directConv struct {
	data, weights *view.Operand
	pointAt       view.Walk // Within a panel of the weights.
	depth         int       // The data's channels.
	epilogue      *expr.Program

	height, width int // Of a tile of the data.
	resultsInLine int
	*recovery
}

// A recovery holds the tables that take one of Winograd's algorithms back to the definition.
type recovery struct {
	// windows lists, for each result of a tile, the pixel under each tap.
	windows [][]int
	// inverse gives each tap of the weights as a weighted sum of their points. The sum for noise,
	// over their absolute values, bounds the error of that.
	inverse, noise [][]float32
}

// recoveries holds the *recovery of each *winograd.Transform that has been bound.
var recoveries sync.Map

func recoveryOf(t *winograd.Transform) *recovery {
	if r, ok := recoveries.Load(t); ok {
		return r.(*recovery)
	}
	const rounding = 0x1p-22 // A few times that of float32.
	inverse := t.Whole(t.Inverse())
	r := &recovery{windows: t.Windows(), inverse: narrowed(inverse), noise: narrowed(inverse)}
	for _, row := range r.noise {
		for i, x := range row {
			row[i] = rounding * max(x, -x)
		}
	}
	recoveries.Store(t, r)
	return r
}

// directChannels is the number of the data's channels that a [directConv] takes at a time. The
// worker's buffers hold that many rows of a panel, for each point and for each tap.
const directChannels = 12

func (b *binder) directConv(t *winograd.Transform, epilogue *expr.Program) directConv {
	data, weights := &b.operands[0], &b.operands[1]
	d := directConv{
		data: data, weights: weights, pointAt: weights.Walk(view.Axes(weights.Rank() - 2)[2:]),
		depth: data.Shape[data.Rank()-1], epilogue: epilogue,
		height: 1, width: t.Points, resultsInLine: t.Results,
	}
	if t.Axes == 2 {
		d.height = t.Points
	}
	d.recovery = recoveryOf(t)
	return d
}

// stagePixels copies some channels of a tile to w's stage, a pixel in each row, with zeros for padding.
func (d *directConv) stagePixels(w *worker, p patch, channel, channels int) simd.Rows {
	staged := simd.Rows{Addr: w.stage, Stride: 4 * channels}
	clear(view.Slice[float32](w.stage, d.height*d.width*channels))
	step := d.data.Stride(d.data.Rank() - 1)
	left := max(p.left, 0)
	right := min(p.right, d.width)
	for y := max(p.top, 0); y < min(p.bottom, d.height) && left < right; y++ {
		src := view.Plane{Addr: p.pixels.From(y, left).Addr.Plus(channel * step), Row: p.pixels.Col, Col: step}
		w.level.Load(&w.mapping, staged.From(y*d.width+left, 0), src, tensor.Float32, right-left, channels)
	}
	return staged
}

// isUneven compares the energy of a tile with that of each window whose result is wanted.
func (d *directConv) isUneven(w *worker, p patch) bool {
	var room [simd.WinogradPoints]float32
	energies := room[:d.height*d.width]
	most := stageFloats / len(energies)
	for channel := 0; channel < d.depth; channel += most {
		channels := min(most, d.depth-channel)
		pixels := d.stagePixels(w, p, channel, channels)
		w.dots(w.strip, pixels, pixels, len(energies), channels)
		for i, energy := range view.Slice[float32](w.strip, len(energies)) {
			energies[i] += energy
		}
	}
	tile := simd.Energy{Least: math.MaxFloat32}
	for _, energy := range energies {
		tile.Total += energy
	}
	for y := range p.lines {
		for _, window := range d.windows[y*d.resultsInLine:][:p.length] {
			var sum float32
			for _, pixel := range window {
				sum += energies[pixel]
			}
			tile.Least = min(tile.Least, sum)
		}
	}
	return !isEven(tile)
}

// compute writes some columns of the results of those tiles of a block that are uneven. It sums
// them in the rows of the block's points, which have room for cols channels of each tile.
func (d *directConv) compute(w *worker, tiles tiling, sums simd.Rows, first int, uneven []bool, col, cols int) {
	for start := 0; start < cols; start += kernel.PanelWidth {
		for channel := 0; channel < d.depth && !w.stopped(); channel += directChannels {
			channels := min(directChannels, d.depth-channel)
			weights := d.recoverWeights(w, (col+start)/kernel.PanelWidth, channel, channels)
			for i, wanted := range uneven {
				if wanted {
					pixels := d.stagePixels(w, tiles.patch(first+i), channel, channels)
					d.multiply(w, sums.From(0, i*cols+start), pixels, weights, min(kernel.PanelWidth, cols-start), channel > 0)
				}
			}
		}
	}
	for i, wanted := range uneven {
		p := tiles.patch(first + i)
		for y := 0; wanted && y < p.lines; y++ {
			line := view.Tile{Row: p.row + y*p.rowsPerLine, Col: col, Rows: p.length, Cols: cols}
			values := w.tileRows(cols)
			w.level.Copy(&w.mapping, values.Plane(), sums.From(y*d.resultsInLine, i*cols).Plane(), p.length, cols, 4)
			d.epilogue.Apply(&w.epilogue, line, values.Plane())
		}
	}
}

// recoverWeights returns some rows of a panel as they were before they were packed: for each tap,
// a row for each channel. A weight that is within its error of 0 becomes 0, so that a pruned one
// still ignores a huge element.
func (d *directConv) recoverWeights(w *worker, panel, channel, channels int) simd.Rows {
	last := d.weights.Rank() - 1
	size := channels * kernel.PanelWidth
	src := view.Plane{Addr: d.weights.Addr.Plus(panel * d.weights.Strides[1]), Row: d.weights.Strides[last-1], Col: d.weights.Strides[last]}
	src = src.From(channel, 0)
	count := d.height * d.width
	taps := len(d.inverse)
	points := w.tileRows(size)
	for point := range count {
		dst := simd.Rows{Addr: points.From(point, 0).Addr, Stride: panelRow}
		from := view.Plane{Addr: src.Addr.Plus(d.pointAt.Offset(point)), Row: src.Row, Col: src.Col}
		w.level.Load(&w.mapping, dst, from, tensor.Float32, channels, kernel.PanelWidth)
	}
	weights := simd.Rows{Addr: w.strip, Stride: 4 * size}
	errs := weights.From(taps, 0)
	for tap, row := range d.inverse {
		w.blend(weights.From(tap, 0), points, points.Stride, row, 1, size)
	}
	w.mapping = simd.MapArgs{Rows: count, Cols: size, Dst: points, A: points}
	w.level.Map[simd.Abs](&w.mapping)
	for tap, row := range d.noise {
		w.blend(errs.From(tap, 0), points, points.Stride, row, 1, size)
	}
	magnitudes := points
	for _, step := range [...]struct {
		op           simd.MapOp
		dst, a, b, c simd.Rows
	}{
		{op: simd.Abs, dst: magnitudes, a: weights},
		{op: simd.Less, dst: magnitudes, a: magnitudes, b: errs},
		{op: simd.Select, dst: weights, a: magnitudes, b: simd.Zeros(), c: weights},
	} {
		w.mapping = simd.MapArgs{Rows: taps, Cols: size, Dst: step.dst, A: step.a, B: step.b, C: step.c}
		w.level.Map[step.op](&w.mapping)
	}
	return simd.Rows{Addr: weights.Addr, Stride: panelRow}
}

// multiply writes a row of sums for each result of a tile, or adds to what is there.
func (d *directConv) multiply(w *worker, sums, pixels, weights simd.Rows, cols int, add bool) {
	results, taps := len(d.windows), len(d.inverse)
	table := view.Slice[view.Addr](w.table, taps*results)
	for result, window := range d.windows {
		for tap, pixel := range window {
			table[tap*results+result] = pixels.From(pixel, 0).Addr
		}
	}
	w.gemm = simd.GemmArgs{
		Rows: results, Cols: cols, Table: simd.Rows{Addr: w.table, Stride: 8 * results},
		Segments: taps, Depth: pixels.Stride / 4, B: weights, Ahead: weights.Addr,
		Start: simd.Zeros(), Dst: sums, Bounds: simd.Unbounded(),
	}
	if add {
		w.gemm.Start = sums
	}
	w.microkernel.Loop(&w.gemm)
}
