package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const (
	// winogradBytes is what a block's points should take, so as to stay in the second-level cache.
	winogradBytes = 256 << 10
	// A block has at least enough tiles to be worth a pass over the weights, and at most what a
	// worker's table has room for.
	fewestTiles = 16
	mostTiles   = 24
	// winogradCols is the number of channels of the result that are summed and transformed together.
	winogradCols = widestStrip
	// pointPadding keeps the points of one tile out of each other's sets in the cache.
	pointPadding = cacheLine
)

// A winograd is a convolution by F(4x4, 3x3). Each tile of 4 by 4 results comes from 6 by 6
// pixels, transformed into 36 points. For a block of tiles, each point is then one matrix product.
type winograd struct {
	*Task
	data, weights, result *view.Operand
	head                  expr.Head
	rest                  *expr.Program
	top, left             int // The padding.
	depth, width          int // The channels of the data and of the result.
	down, along           int // The tiles in an image.
	tiles, blocks         int
	held                  holdings // Of the points of a block.
}

// winogradBlock returns the most tiles in a block, for the given channels of data.
func winogradBlock(depth types.Dim) types.Dim {
	fit := types.Int(winogradBytes / (4 * simd.WinogradPoints)).FloorDiv(depth.Add(types.Int(winogradCols)))
	return types.Max(types.Int(fewestTiles), types.Min(fit, types.Int(mostTiles)))
}

// winogradScratch has room for a block's points, before and after the products.
func winogradScratch(data types.Shape) types.Dim {
	depth := data[len(data)-1]
	point := winogradBlock(depth).Mul(depth.Add(types.Int(winogradCols))).Mul(types.Int(4))
	return point.Add(types.Int(2 * pointPadding)).Mul(types.Int(simd.WinogradPoints))
}

func (b *binder) winograd(f kernel.Conv) {
	b.claimScratch()
	b.method = "winograd"
	c := &winograd{Task: b.Task, data: &b.operands[0], weights: &b.operands[1], result: b.result, top: f.Pads[0], left: f.Pads[1]}
	head, rest := expr.Split(b.source(b.lastAxis(), tensor.Float32), true)
	c.head, c.rest, c.held = head, b.compile(rest), make(holdings, b.threads)
	shape := b.result.Shape
	c.depth, c.width = c.data.Shape[3], shape[3]
	c.down, c.along = ceilDiv(shape[1], simd.WinogradOut), ceilDiv(shape[2], simd.WinogradOut)
	c.tiles = shape[0] * c.down * c.along
	most, _ := winogradBlock(types.Int(c.depth)).Const()
	c.blocks = ceilDiv(c.tiles, int(most))
	across := ceilDiv(c.width, winogradCols)
	b.loop(c.blocks*across, c.tiles/c.blocks*simd.WinogradPoints*c.depth*min(c.width, winogradCols)/16, func(w *worker, unit int) {
		c.block(w, unit/across, unit%across*winogradCols)
	})
}

// block computes some channels of a block of tiles.
func (c *winograd) block(w *worker, block, col int) {
	first := block * c.tiles / c.blocks
	tiles, cols := (block+1)*c.tiles/c.blocks-first, min(winogradCols, c.width-col)
	// Each is a row for every point, and in that the channels of one tile after another.
	in := simd.Rows{Addr: c.scratchOf(w), Stride: 4*tiles*c.depth + pointPadding}
	out := simd.Rows{Addr: in.From(simd.WinogradPoints, 0).Addr, Stride: 4*tiles*cols + pointPadding}
	if !c.held.has(w, c.runs, block) {
		for i := 0; i < tiles; {
			i += c.transformIn(w, in.From(0, i*c.depth), first+i, tiles-i)
		}
	}
	c.multiply(w, out, in, tiles, col, cols)
	for i, n := 0, 0; i < tiles; i += n {
		n = min(tiles-i, c.along-(first+i)%c.along)
		if !c.rest.Direct() {
			n = min(n, tileFloats/(simd.WinogradOut*simd.WinogradOut*cols))
		}
		c.transformOut(w, out.From(0, i*cols), first+i, n, col, cols)
	}
}

// corner returns the coordinates of the first result of a tile.
func (c *winograd) corner(tile int) (image, y, x int) {
	return tile / c.along / c.down, tile / c.along % c.down * simd.WinogradOut, tile % c.along * simd.WinogradOut
}

// pixelOf returns the address of a channel of an operand (n, y, x, c).
func pixelOf(o *view.Operand, image, y, x, channel int) view.Addr {
	return o.Addr.Plus(image*o.Strides[0] + y*o.Strides[1] + x*o.Strides[2] + channel*o.Strides[3])
}

// transformIn transforms some of the given tiles, from the first, and returns how many.
func (c *winograd) transformIn(w *worker, points simd.Rows, first, tiles int) int {
	const side, step = simd.WinogradIn, simd.WinogradOut
	image, y, x := c.corner(first)
	y, x = y-c.top, x-c.left
	height, width := c.data.Shape[1], c.data.Shape[2]
	a, chunk, channel := &w.winograd, simd.MaxZeros, c.data.Stride(3)
	a.PixelStep, a.PointStep = step*c.data.Strides[2], 4*c.depth
	a.Ahead = max(a.PixelStep, fetchDistance)
	// Tiles go together if the padding cuts them alike. They step through that too.
	tiles = max(1, min(tiles, (width-side-x+step)/step))
	if x < 0 || channel != 4 || a.PixelStep <= 0 {
		tiles = 1
	} else if y < 0 || y+side > height {
		tiles = max(1, min(tiles, 1+4*(simd.MaxZeros-c.depth)/a.PixelStep))
	}
	if channel != 4 {
		chunk = stageFloats / simd.WinogradPoints
	}
	for start := 0; start < c.depth; start += chunk {
		a.Tiles, a.Cols, a.Points = tiles, min(chunk, c.depth-start), points.From(0, start)
		corner := view.Plane{Addr: pixelOf(c.data, image, y, x, start), Row: c.data.Strides[1], Col: c.data.Strides[2]}
		listPixels(a.Pixels[:], side, corner, -y, height-y, -x, width-x, simd.Zeros().Addr)
		for i := 0; i < len(a.Pixels) && channel != 4; i++ {
			if a.Pixels[i] != simd.Zeros().Addr {
				a.Pixels[i] = w.floats(w.stage.Plus(4*i*chunk), view.Plane{Addr: a.Pixels[i], Col: channel}, tensor.Float32, 1, a.Cols).Addr
			}
		}
		w.level.WinogradIn(a)
	}
	return tiles
}

// listPixels lists a square of pixels. Those outside the given lines and columns are the other.
func listPixels(list []view.Addr, side int, corner view.Plane, top, bottom, left, right int, other view.Addr) {
	for y := range side {
		line, addr := list[y*side:][:side], corner.From(y, 0).Addr
		count := uint(max(right-left, 0))
		if y < top || y >= bottom {
			count = 0
		}
		for x := range line {
			pixel := other
			if uint(x-left) < count {
				pixel = addr
			}
			line[x], addr = pixel, addr.Plus(corner.Col)
		}
	}
}

// multiply takes each point of the tiles from the data's channels to some of the result's.
func (c *winograd) multiply(w *worker, out, in simd.Rows, tiles, col, cols int) {
	const side = simd.WinogradIn
	strides := c.weights.Strides
	data, sums := simd.Rows{Addr: in.Addr, Stride: 4 * c.depth}, simd.Rows{Addr: out.Addr, Stride: 4 * cols}
	w.listRows(data, tiles)
	a := &w.gemm
	*a = simd.GemmArgs{Rows: tiles, Segments: 1, Depth: c.depth, Panel: strides[1], Start: simd.Zeros(), Bounds: simd.Unbounded()}
	for start, n := 0, 0; start < cols; start += n {
		if n = w.stripWidth(tiles, cols-start); strides[5] != 4 {
			n = min(n, kernel.PanelWidth)
		}
		strip := c.weights.Addr.Plus((col + start) / kernel.PanelWidth * strides[1])
		for y := range side {
			for x := range side {
				point := y*side + x
				b := view.Plane{Addr: strip.Plus(y*strides[2] + x*strides[3]), Row: strides[4], Col: strides[5]}
				dst := simd.Rows{Addr: sums.Addr.Plus(point*out.Stride + 4*start), Stride: sums.Stride}
				if b.Col != 4 {
					data.Addr = in.From(point, 0).Addr
					w.multiply(dst, false, data, tiles, &factor{plane: b, dtype: tensor.Float32}, view.Tile{Rows: c.depth, Cols: n})
					continue
				}
				a.Cols, a.Table.Addr, a.Base, a.Dst = n, w.table, point*in.Stride, dst
				a.B, a.Ahead = simd.RowsOf(b), b.Addr.Plus(max(strides[3], 2*fetchDistance))
				w.level.Gemm(a)
			}
		}
	}
}

// transformOut finishes some channels of a run of tiles that lie side by side.
func (c *winograd) transformOut(w *worker, points simd.Rows, first, tiles, col, cols int) {
	const side = simd.WinogradOut
	image, y, x := c.corner(first)
	shape := c.result.Shape
	lines, pixels := min(side, shape[1]-y), min(side*tiles, shape[2]-x)
	plane := func(o *view.Operand) view.Plane {
		return view.Plane{Addr: pixelOf(o, image, y, x, col), Row: o.Strides[1], Col: o.Strides[2]}
	}
	dst, addend := view.Plane{Addr: w.tile, Row: 4 * cols * pixels, Col: 4 * cols}, view.Plane{Addr: simd.Zeros().Addr}
	if c.rest.Direct() {
		dst = plane(c.result)
	}
	if c.head.Addend != nil {
		addend = plane(c.head.Addend.Operand)
	}
	a := &w.winograd
	a.Cols, a.Bias, a.Bounds = cols, c.head.BiasFrom(col).Addr, c.head.Bounds
	a.PixelStep, a.PointStep, a.AddendStep = side*dst.Col, 4*cols, side*addend.Col
	a.Ahead = max(a.PixelStep, fetchDistance)
	for i, n := 0, 0; i < tiles; i += n {
		if n = 1; lines == side { // Whole tiles go together.
			n = max(1, pixels/side-i)
		}
		// What falls outside the result is dumped on the stage.
		listPixels(a.Pixels[:], side, dst.From(0, i*side), 0, lines, 0, pixels-i*side, w.stage)
		if i == 0 || c.head.Addend != nil {
			listPixels(a.Addends[:], side, addend.From(0, i*side), 0, lines, 0, pixels-i*side, simd.Zeros().Addr)
		}
		a.Tiles, a.Points = n, points.From(0, i*cols)
		w.level.WinogradOut(a)
	}
	for line := 0; line < lines && !c.rest.Direct(); line++ {
		t := view.Tile{Row: (image*shape[1]+y+line)*shape[2] + x, Col: col, Rows: pixels, Cols: cols}
		c.rest.Apply(&w.epilogue, t, w.tileRows(cols).From(line*pixels, 0).Plane())
	}
}
