package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

const (
	// planarColumns is the most channels in the result of a planar convolution.
	planarColumns = 8
	// planarSlab is the channels of the data that are staged together, as many as are transposed at once.
	planarSlab = 8
)

// A planarConv is a convolution whose result has too few channels to fill a vector, such as a filter
// on audio or the last layer of a network that draws a mask. Its vectors run along the pixels instead.
//
// It copies a block of the data to planes, with its padding. There is a plane for each channel and each
// phase, which is a position modulo the strides. The lines of a plane lie end to end, so what one tap
// reads for all the results of a block is one run of a plane. The results come out as such runs too,
// with a few useless ones between their lines.
type planarConv struct {
	*product
	y, x     *windowAxis
	epilogue *expr.Program // Its columns run along a line, and its rows count channels within lines.

	lines, pixels int        // The extents of a block of the result.
	height, pitch int        // Those of a plane.
	slab          int        // The channels that are staged together.
	list          []simd.Tap // The taps of those channels.
}

// suitsPlanes reports whether planes pay for a window of so many taps, given the channels of the data
// in a group, and those of the whole result. Half a vector of channels is left alone if the sums are short.
func suitsPlanes(taps, depth, columns int) bool {
	const longSum = 64
	return taps > 1 && (columns <= planarColumns/2 || columns <= planarColumns && depth > 1 && taps*depth >= longSum)
}

// planar binds p, and reports whether it could.
func (b *binder) planar(p *product) bool {
	const fewestPixels, mostPhases = 16, 16
	y, x := &p.window.axes[1], &p.window.axes[2]
	contiguous := p.weights.DType == tensor.Float32 && (p.weights.Col == 4 || p.width == 1) && p.inner.Run == view.Endless
	if !suitsPlanes(p.taps, p.depth, p.cols) || p.depth == 0 || b.result.Rank() > 4 || !contiguous || !p.inFloat32(b.kernel.Value) ||
		y.out*x.out < fewestPixels || y.stride > mostPhases/x.stride {
		return false
	}
	c := &planarConv{product: p, y: y, x: x, slab: min(p.depth, planarSlab)}
	if !c.chooseBlocks(b.threads) {
		return false
	}
	b.method = "planar"
	last := b.result.Rank() - 1
	c.epilogue = b.epilogue(b.frame(append(view.Axes(last-1), last), last-1), tensor.Float32)
	c.listTaps()
	down, along := ceilDiv(y.out, c.lines), ceilDiv(x.out, c.pixels)
	b.loop(b.result.Shape[0]*down*along, c.lines*c.pitch*p.taps*p.depth*p.cols/16, func(w *worker, unit int) {
		t := view.Tile{Row: unit / along % down * c.lines, Col: unit % along * c.pixels}
		t.Rows, t.Cols = min(c.lines, y.out-t.Row), min(c.pixels, x.out-t.Col)
		c.block(w, unit/along/down, t)
	})
	return true
}

// halo returns by how many elements a plane is longer than its block along the axis.
func (s *windowAxis) halo() int { return (s.size - 1) * s.dilation / s.stride }

func (c *planarConv) phases() int { return c.y.stride * c.x.stride }

// sumRoom returns the elements that the worker's tile has for each channel, in whole lines of the cache.
func (c *planarConv) sumRoom() int { return tileFloats / c.cols &^ (cacheLine/4 - 1) }

// chooseBlocks tries a few widths, each with as many lines as fit, and takes the one that copies and
// computes least. It reports false if the window is too large for any.
func (c *planarConv) chooseBlocks(threads int) bool {
	const cyclesPerLine, termsPerCycle = 60, 12
	planeRoom := (stageFloats - simd.PlanarSlack) / (c.slab * c.phases())
	sumRoom := c.sumRoom() - simd.PlanarSlack
	least := math.Inf(1)
	for along := 1; along <= 2*c.x.out; along += max(1, along/4) {
		pixels := ceilDiv(c.x.out, along)
		pitch := pixels + c.x.halo()
		lines := min(planeRoom/pitch-c.y.halo(), (sumRoom+c.x.halo())/pitch)
		if lines < 1 {
			continue
		}
		lines = evenPart(c.y.out, min(lines, ceilDiv(c.y.out*along, threads)), 1)
		copying := float64((lines+c.y.halo())*c.phases()) * (cyclesPerLine/float64(c.slab) + float64(pitch)/2)
		computing := float64((lines*pitch-c.x.halo()+simd.PlanarSlack/2)*c.taps*c.width) / termsPerCycle
		blocks := roundUp(ceilDiv(c.y.out, lines)*ceilDiv(c.x.out, pixels), threads)
		if cycles := float64(blocks) * (copying + computing); cycles < least {
			least = cycles
			c.lines, c.pixels = lines, pixels
		}
	}
	c.height, c.pitch = c.lines+c.y.halo(), c.pixels+c.x.halo()
	return c.lines > 0
}

// listTaps lists those of a slab, one channel after another.
func (c *planarConv) listTaps() {
	for channel := range c.slab {
		for tap := range c.taps {
			y, x := tap/c.x.size*c.y.dilation, tap%c.x.size*c.x.dilation
			plane := (y%c.y.stride*c.x.stride+x%c.x.stride)*c.slab + channel
			element := (plane*c.height+y/c.y.stride)*c.pitch + x/c.x.stride
			c.list = append(c.list, simd.Tap{Offset: 4 * element, Weights: view.Addr((tap*c.depth + channel) * c.inner.Stride)})
		}
	}
}

// block computes the lines and the pixels of an image that t has as its rows and its columns.
func (c *planarConv) block(w *worker, image int, t view.Tile) {
	run := (t.Rows-1)*c.pitch + t.Cols
	sums := simd.Rows{Addr: w.tile, Stride: 4 * c.sumRoom()}
	for channel := range c.cols {
		clear(view.Slice[float32](sums.From(channel, 0).Addr, run+simd.PlanarSlack))
	}
	for group := range c.groups {
		for channel := 0; channel < c.depth && !w.stopped(); channel += c.slab {
			channels := min(c.slab, c.depth-channel)
			c.stage(w, c.data.Addr.Plus(image*c.data.Strides[0]+(group*c.depth+channel)*c.data.Col), channels, t)
			weights := c.weights.Addr.Plus(group*c.group + channel*c.inner.Stride)
			for col := 0; col < c.width; col += simd.PlanarChannels {
				w.planar = simd.PlanarArgs{
					Pixels: run, Dst: sums.From(group*c.width+col, 0), Src: w.stage, Weights: weights.Plus(4 * col),
					Taps: view.Of(c.list), Count: channels * c.taps,
				}
				w.level.Planar[min(simd.PlanarChannels, c.width-col)-1](&w.planar)
			}
		}
	}
	row := (image*c.y.out + t.Row) * c.cols
	if c.cols == 1 {
		c.epilogue.Apply(&w.epilogue, view.Tile{Row: row, Rows: t.Rows, Col: t.Col, Cols: t.Cols}, simd.Rows{Addr: w.tile, Stride: 4 * c.pitch}.Plane())
		return
	}
	for line := range t.Rows {
		c.epilogue.Apply(&w.epilogue, view.Tile{Row: row + line*c.cols, Rows: c.cols, Col: t.Col, Cols: t.Cols}, sums.From(0, line*c.pitch).Plane())
	}
}

// stage fills the planes for a block with some channels of an image, which start at src.
func (c *planarConv) stage(w *worker, src view.Addr, channels int, t view.Tile) {
	size := c.height * c.pitch
	clear(view.Slice[float32](w.stage, c.phases()*c.slab*size+simd.PlanarSlack))
	for phase := range c.phases() {
		planes := simd.Rows{Addr: w.stage.Plus(4 * phase * c.slab * size), Stride: 4 * size}
		y, top, bottom := c.y.cover(t.Row, t.Rows, phase/c.x.stride)
		x, left, right := c.x.cover(t.Col, t.Cols, phase%c.x.stride)
		for line := top; line < bottom && left < right; line++ {
			first := src.Plus((y+line*c.y.stride)*c.y.step + (x+left*c.x.stride)*c.x.step)
			pixels := view.Plane{Addr: first, Row: c.data.Col, Col: c.x.stride * c.x.step}
			w.level.Load(&w.mapping, planes.From(0, line*c.pitch+left), pixels, c.data.DType, channels, right-left)
		}
	}
}

// cover describes one axis of the plane of a phase, for n windows from the i-th. It returns where the
// plane starts in the data, and the range of its elements that are not padding.
func (s *windowAxis) cover(i, n, phase int) (origin, first, end int) {
	origin = s.origin(i) + phase
	return origin, ceilDiv(max(0, -origin), s.stride), min(n+s.halo(), ceilDiv(max(0, s.in-origin), s.stride))
}
