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

// A squareTiling is F(m x m, 3x3): each tile of m by m results comes from m + 2 by m + 2 pixels.
type squareTiling struct {
	loops        simd.WinogradLoops
	in, out      int // The side of a tile, in the data and in the result.
	data, result *view.Operand
	head         expr.Head     // The start of the epilogue, which the inner loop does.
	rest         *expr.Program // The rest of the epilogue.
	top, left    int           // The padding.
	depth        int           // The data's channels.
	down, along  int           // The tiles in an image.
	// hasEmptyWindows says that the padding is so wide that some windows hold nothing else.
	hasEmptyWindows bool
}

// squareTiling returns the tiling and the number of its tiles.
func (b *binder) squareTiling(f kernel.Conv, t *winograd.Transform) (*squareTiling, int) {
	head, rest := expr.Split(b.source(b.lastAxis(), tensor.Float32), true)
	x, shape := &b.operands[0], b.result.Shape
	c := &squareTiling{
		loops: b.level.Winograd[t.Results], in: t.Points, out: t.Results,
		data: x, result: b.result, head: head, rest: b.compile(rest), top: f.Pads[0], left: f.Pads[1], depth: x.Shape[3],
		down: ceilDiv(shape[1], t.Results), along: ceilDiv(shape[2], t.Results),
		hasEmptyWindows: slices.Max(f.Pads) >= t.Taps,
	}
	return c, shape[0] * c.down * c.along
}

// corner returns the coordinates of the first result of a tile.
func (c *squareTiling) corner(tile int) (image, y, x int) {
	return tile / c.along / c.down, tile / c.along % c.down * c.out, tile % c.along * c.out
}

// pixelOf returns the address of a channel of an operand (n, y, x, c).
func pixelOf(o *view.Operand, image, y, x, channel int) view.Addr {
	return o.Addr.Plus(image*o.Strides[0] + y*o.Strides[1] + x*o.Strides[2] + channel*o.Strides[3])
}

func (c *squareTiling) patch(tile int) patch {
	image, y, x := c.corner(tile)
	data, result := c.data.Shape, c.result.Shape
	top, left := y-c.top, x-c.left
	return patch{
		pixels: view.Plane{Addr: pixelOf(c.data, image, top, left, 0), Row: c.data.Strides[1], Col: c.data.Strides[2]},
		top:    -top, bottom: data[1] - top, left: -left, right: data[2] - left,
		row: (image*result[1]+y)*result[2] + x, rowsPerLine: result[2],
		lines: min(c.out, result[1]-y), length: min(c.out, result[2]-x),
	}
}

// listCores picks the cores of a tile whose first pixel is at (y, x) in the data: four pixels such
// that every window holds one. They are the middle ones or, where those are padding, the nearest
// that are not. Only a window that is all padding has none.
func (c *squareTiling) listCores(a *simd.WinogradArgs, y, x int) {
	side, middle := c.in, c.in/2-1
	nearest := func(i, start, extent int) int {
		inside := min(max(i, -start), extent-1-start)
		return min(max(inside, 0), side-1)
	}
	for i := range a.Cores {
		line, pixel := nearest(middle+i/2, y, c.data.Shape[1]), nearest(middle+i%2, x, c.data.Shape[2])
		a.Cores[i] = a.Pixels[line*side+pixel]
	}
}

func (c *squareTiling) transformIn(w *worker, points simd.Rows, first int, suspect []bool) int {
	side, step := c.in, c.out
	image, y, x := c.corner(first)
	y, x = y-c.top, x-c.left
	height, width := c.data.Shape[1], c.data.Shape[2]
	a := &w.winograd
	chunk := simd.MaxZeros
	channel := c.data.Stride(3)
	a.PixelStep, a.PointStep = step*c.data.Strides[2], 4*c.depth
	a.Ahead = max(a.PixelStep, fetchDistance)
	// Tiles go together if the padding cuts them alike. They step through that too.
	tiles := max(1, min(len(suspect), (width-side-x+step)/step))
	if x < 0 || channel != 4 || a.PixelStep <= 0 {
		tiles = 1
	} else if y < 0 || y+side > height {
		tiles = max(1, min(tiles, 1+4*(simd.MaxZeros-c.depth)/a.PixelStep))
	}
	if channel != 4 {
		chunk = stageFloats / simd.WinogradPoints
	}
	for start := 0; start < c.depth; start += chunk {
		a.Tiles = tiles
		a.Cols = min(chunk, c.depth-start)
		a.Points = points.From(0, start)
		corner := view.Plane{Addr: pixelOf(c.data, image, y, x, start), Row: c.data.Strides[1], Col: c.data.Strides[2]}
		listPixels(a.Pixels[:], side, corner, -y, height-y, -x, width-x, simd.Zeros().Addr)
		for i := 0; i < side*side && channel != 4; i++ {
			if a.Pixels[i] != simd.Zeros().Addr {
				a.Pixels[i] = w.floats(w.stage.Plus(4*i*chunk), view.Plane{Addr: a.Pixels[i], Col: channel}, tensor.Float32, 1, a.Cols).Addr
			}
		}
		c.listCores(a, y, x)
		a.Energies = view.Of(w.energies[:])
		c.loops.In(a)
		for i, energy := range w.energies[:tiles] {
			suspect[i] = suspect[i] || c.hasEmptyWindows || !isEven(energy)
		}
	}
	return tiles
}

// listPixels lists a square of pixels. Those outside the given lines and columns are the other.
func listPixels(list []view.Addr, side int, corner view.Plane, top, bottom, left, right int, other view.Addr) {
	for y := range side {
		line := list[y*side:][:side]
		addr := corner.From(y, 0).Addr
		count := uint(max(right-left, 0))
		if y < top || y >= bottom {
			count = 0
		}
		for x := range line {
			pixel := other
			if uint(x-left) < count {
				pixel = addr
			}
			line[x] = pixel
			addr = addr.Plus(corner.Col)
		}
	}
}

func (c *squareTiling) transformOut(w *worker, points simd.Rows, first, tiles, col, cols int) int {
	side := c.out
	tiles = min(tiles, c.along-first%c.along)
	if !c.rest.Direct() {
		tiles = min(tiles, tileFloats/(side*side*cols))
	}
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
	a.Cols = cols
	a.Bias = c.head.BiasFrom(col).Addr
	a.Bounds = c.head.Bounds
	a.PixelStep = side * dst.Col
	a.PointStep = 4 * cols
	a.AddendStep = side * addend.Col
	a.Ahead = max(a.PixelStep, fetchDistance)
	for i, n := 0, 0; i < tiles; i += n {
		n = 1
		if lines == side { // Whole tiles go together.
			n = max(1, pixels/side-i)
		}
		// What falls outside the result is dumped on the stage.
		listPixels(a.Pixels[:], side, dst.From(0, i*side), 0, lines, 0, pixels-i*side, w.stage)
		if i == 0 || c.head.Addend != nil {
			listPixels(a.Addends[:], side, addend.From(0, i*side), 0, lines, 0, pixels-i*side, simd.Zeros().Addr)
		}
		a.Tiles = n
		a.Points = points.From(0, i*cols)
		c.loops.Out(a)
	}
	for line := 0; line < lines && !c.rest.Direct(); line++ {
		t := view.Tile{Row: (image*shape[1]+y+line)*shape[2] + x, Col: col, Rows: pixels, Cols: cols}
		c.rest.Apply(&w.epilogue, t, w.tileRows(cols).From(line*pixels, 0).Plane())
	}
	return tiles
}
