package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const (
	// winogradBytes is what a block's points should take, so as to stay in the second-level cache.
	winogradBytes = 256 << 10
	// winogradCols is the number of channels of the result that are summed and transformed together.
	winogradCols = simd.MaxStrip
	// pointPadding keeps the points of one tile out of each other's sets in the cache.
	pointPadding = cacheLine
)

// A tiling cuts a convolution into numbered tiles, and transforms them to points and back.
// Points have a row each, which holds the channels of one tile after another. Each transform does
// some of the given tiles, from the first, and returns how many.
type tiling interface {
	// transformIn takes one tile for each element of suspect, and sets that if the tile may be uneven.
	transformIn(w *worker, points simd.Rows, first int, suspect []bool) int
	// transformOut writes the given columns of the result.
	transformOut(w *worker, points simd.Rows, first, tiles, col, cols int) int
	// patch returns where a tile lies in the data and in the result.
	patch(tile int) patch
}

// A winogradConv is a convolution by one of Winograd's algorithms. It cuts the image into small tiles,
// and transforms each to a few numbers for each channel, called points. The weights were transformed
// likewise when they were packed. For a block of tiles, each point is then one matrix product, and a
// second transform takes the products back to pixels.
type winogradConv struct {
	*Task
	tiling
	weights       *view.Operand
	pointAt       view.Walk // Within a panel of the weights.
	points        int
	depth, width  int // The channels of the data and of the result.
	tiles, blocks int
	held          scratchContents // Of the points of a block, and of which of its tiles are uneven.
	direct        directConv
}

// fewestTiles returns the least that a block should have to be worth a pass over the weights. The small
// squares are chosen where the weights are many, and so come from main memory.
func fewestTiles(t *winograd.Transform) int {
	if t.Axes == 2 && t.Results < simd.WinogradOut {
		return 32
	}
	return 16
}

// winogradBlock returns the points in a tile and the most tiles in a block, given the shapes of
// the packed weights and of the result.
func winogradBlock(t *winograd.Transform, weights, result types.Shape) (points int, tiles types.Dim) {
	points = t.Points
	if t.Axes == 2 {
		points *= t.Points
	}
	all := result[0]
	for i, extent := range result[1 : len(result)-1] {
		if !weights[2+i].Is(1) {
			extent = extent.CeilDiv(types.Int(t.Results))
		}
		all = all.Mul(extent)
	}
	fit := types.Int(winogradBytes / (4 * points)).FloorDiv(weights[len(weights)-2].Add(types.Int(winogradCols)))
	return points, types.Min(all, types.Max(types.Int(fewestTiles(t)), types.Min(fit, types.Int(gemmRows))))
}

// winogradScratch has room for a block's points, before and after the products.
func winogradScratch(t *winograd.Transform, weights, result types.Shape) types.Dim {
	points, tiles := winogradBlock(t, weights, result)
	cols := types.Min(result[len(result)-1], types.Int(winogradCols))
	point := tiles.Mul(weights[len(weights)-2].Add(cols)).Mul(types.Int(4))
	return point.Add(types.Int(2 * pointPadding)).Mul(types.Int(points))
}

func (b *binder) winograd(f kernel.Conv, t *winograd.Transform) {
	b.claimScratch()
	b.method = "winograd"
	m := b.level.Microkernel(simd.Floats)
	w := &b.operands[1]
	last := b.result.Rank() - 1
	c := &winogradConv{
		Task: b.Task, weights: w, pointAt: w.Walk(view.Axes(w.Rank() - 2)[2:]),
		depth: b.operands[0].Shape[last], width: b.result.Shape[last], held: make(scratchContents, b.threads),
	}
	if t.Axes == 2 {
		c.tiling, c.tiles = b.squareTiling(f, t)
		c.direct = b.directConv(t, b.epilogue(b.lastAxis(), tensor.Float32))
	} else {
		line, tiles := b.lineTiling(f, t)
		c.tiling, c.tiles = line, tiles
		c.direct = b.directConv(t, line.epilogue)
	}
	points, block := winogradBlock(t, types.Ints(w.Shape...), types.Ints(b.result.Shape...))
	most, _ := block.Const()
	c.points, c.blocks = points, ceilDiv(c.tiles, int(most))
	// The threads share the tiles, unless each would have too few for a pass over the weights.
	// If that leaves some idle, narrow the blocks and then lower them.
	if c.tiles >= b.threads*fewestTiles(t) || c.tiles >= b.threads*m.TileRows && w.Bytes <= smallWeights {
		c.blocks = roundUp(c.blocks, b.threads)
	}
	cols := winogradCols
	for cols > kernel.PanelWidth && c.blocks*ceilDiv(c.width, cols) < b.threads {
		cols /= 2
	}
	across := ceilDiv(c.width, cols)
	if b.threads > across {
		c.blocks = max(c.blocks, min(roundUp(c.blocks, b.threads/across), c.tiles/m.TileRows))
	}
	b.productLoop(m, c.blocks*across, c.tiles/c.blocks*points*c.depth*min(c.width, cols)/16, func(w *worker, unit int) {
		col := unit % across * cols
		c.block(w, unit/across, col, min(cols, c.width-col))
	})
}

// block computes some channels of a block of tiles.
func (c *winogradConv) block(w *worker, block, col, cols int) {
	first := block * c.tiles / c.blocks
	tiles := (block+1)*c.tiles/c.blocks - first
	in := simd.Rows{Addr: c.scratchOf(w), Stride: 4*tiles*c.depth + pointPadding}
	out := simd.Rows{Addr: in.From(c.points, 0).Addr, Stride: 4*tiles*cols + pointPadding}
	uneven := w.uneven[:tiles]
	if !c.held.has(w, c.runs, block) {
		clear(uneven)
		for i := 0; i < tiles; {
			i += c.transformIn(w, in.From(0, i*c.depth), first+i, uneven[i:])
		}
		for i, suspect := range uneven {
			uneven[i] = suspect && c.direct.isUneven(w, c.patch(first+i))
		}
	}
	c.multiply(w, out, in, tiles, col, cols)
	for i := 0; i < tiles; {
		if uneven[i] {
			i++
			continue
		}
		run := slices.Index(uneven[i:], true)
		if run < 0 {
			run = tiles - i
		}
		i += c.transformOut(w, out.From(0, i*cols), first+i, run, col, cols)
	}
	if slices.Contains(uneven, true) {
		c.direct.compute(w, c.tiling, out, first, uneven, col, cols)
	}
}

// multiply takes each point of the tiles from the data's channels to some of the result's.
func (c *winogradConv) multiply(w *worker, out, in simd.Rows, tiles, col, cols int) {
	last := c.weights.Rank() - 1
	data := simd.Rows{Addr: in.Addr, Stride: 4 * c.depth}
	b := view.Plane{Row: c.weights.Strides[last-1], Col: c.weights.Strides[last]}
	panel := c.weights.Strides[1]
	w.listRows(data, tiles)
	a := &w.gemm
	*a = simd.GemmArgs{Rows: tiles, Segments: 1, Depth: c.depth, Panel: panel, Start: simd.Zeros(), Bounds: simd.Unbounded()}
	for start, n := 0, 0; start < cols && !w.stopped(); start += n {
		n = w.stripWidth(tiles, cols-start)
		if b.Col != 4 {
			n = min(n, kernel.PanelWidth)
		}
		strip := c.weights.Addr.Plus((col + start) / kernel.PanelWidth * panel)
		for point := range c.points {
			b.Addr = strip.Plus(c.pointAt.Offset(point))
			dst := simd.Rows{Addr: out.From(point, start).Addr, Stride: 4 * cols}
			if b.Col != 4 {
				data.Addr = in.From(point, 0).Addr
				w.multiply(dst, simd.Zeros(), data, tiles, &factor{plane: b, dtype: tensor.Float32}, view.Tile{Rows: c.depth, Cols: n})
				continue
			}
			a.Cols = n
			a.Table.Addr = w.table
			a.Base = point * in.Stride
			a.Dst = dst
			a.B = simd.RowsOf(b)
			a.Ahead = b.Addr.Plus(max(c.pointAt.Stride, 2*fetchDistance))
			w.microkernel.Loop(a)
		}
	}
}
