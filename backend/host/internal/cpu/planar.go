package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// planarSlab is the channels that are best transposed together, and the most in a group of a planar convolution's result.
const planarSlab = 8

// A planarConv is a convolution whose groups have too few channels to fill a vector, such as a filter
// on audio or the first layer of a small network. Its vectors run along the pixels instead.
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
	set           int        // The groups that a block has.
	slab          int        // The channels of each of those that are staged together.
	list          []simd.Tap // The taps of those channels.
}

// suitsPlanes reports whether planes pay for a window of so many taps, given the channels of a group in
// the data and in the result. Copying the data to planes costs as much as about ten terms for each
// element, so data with many channels is better read where it lies, unless it is used many times.
func suitsPlanes(taps, depth, width int) bool {
	const manyUses = 128
	return taps > 1 && width <= planarSlab && (depth <= planarSlab || taps*width >= manyUses)
}

// planar binds p, and reports whether it could.
func (b *binder) planar(p *product) bool {
	const fewestPixels, mostPhases = 16, 16
	z, y, x := &p.window.axes[0], &p.window.axes[1], &p.window.axes[2]
	contiguous := p.weights.DType == tensor.Float32 && (p.weights.Col == 4 || p.width == 1) && p.inner.Run == view.Endless
	if !suitsPlanes(p.taps, p.depth, p.width) || p.depth == 0 || !contiguous || !p.inFloat32(b.kernel.Value) ||
		y.out*x.out < fewestPixels || y.stride > mostPhases/x.stride {
		return false
	}
	c := &planarConv{product: p, y: y, x: x, set: 1, slab: min(p.depth, planarSlab)}
	if p.depth <= planarSlab {
		c.set = min(p.groups, ceilDiv(planarSlab, min(p.depth, p.width)), 2*planarSlab/max(p.depth, p.width))
	}
	layers := b.result.Shape[0] * z.out
	sets := ceilDiv(p.groups, c.set)
	if !c.chooseBlocks(ceilDiv(b.threads, layers*sets)) {
		return false
	}
	b.method = "planar"
	last := b.result.Rank() - 1
	c.epilogue = b.epilogue(b.frame(append(view.Axes(last-1), last), last-1), tensor.Float32)
	c.listTaps()
	down, along := ceilDiv(y.out, c.lines), ceilDiv(x.out, c.pixels)
	b.loop(layers*down*along*sets, c.lines*c.pitch*c.set*c.width*(p.taps*p.depth+16)/16, func(w *worker, unit int) {
		block := unit / sets
		t := view.Tile{Row: block / along % down * c.lines, Col: block % along * c.pixels}
		t.Rows, t.Cols = min(c.lines, y.out-t.Row), min(c.pixels, x.out-t.Col)
		c.block(w, block/along/down, unit%sets*c.set, t)
	})
	return true
}

// halo returns by how many elements a plane is longer than its block along the axis.
func (s *windowAxis) halo() int { return (s.size - 1) * s.dilation / s.stride }

func (c *planarConv) phases() int { return c.y.stride * c.x.stride }

// sumRoom returns the elements that the worker's tile has for each channel, in whole lines of the cache.
func (c *planarConv) sumRoom() int { return tileFloats / (c.set * c.width) &^ (cacheLine/4 - 1) }

// chooseBlocks tries a few widths, each with as many lines as fit, and takes the one that copies and
// computes least. It reports false if the window is too large for any.
func (c *planarConv) chooseBlocks(threads int) bool {
	const cyclesPerLine, termsPerCycle = 60, 12
	planeRoom := (stageFloats - simd.PlanarSlack) / (c.set * c.slab * c.phases())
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
		copying := float64((lines+c.y.halo())*c.phases()) * (cyclesPerLine/float64(c.set*c.slab) + float64(pitch)/2)
		computing := float64((lines*pitch-c.x.halo()+simd.PlanarSlack/2)*c.y.size*c.x.size*c.width) / termsPerCycle
		blocks := roundUp(ceilDiv(c.y.out, lines)*ceilDiv(c.x.out, pixels), threads)
		if cycles := float64(blocks) * (copying + computing); cycles < least {
			least = cycles
			c.lines, c.pixels = lines, pixels
		}
	}
	c.height, c.pitch = c.lines+c.y.halo(), c.pixels+c.x.halo()
	return c.lines > 0
}

// listTaps lists those of a slab of one group, in one layer of the window, one channel after another.
func (c *planarConv) listTaps() {
	for channel := range c.slab {
		for tap := range c.y.size * c.x.size {
			y, x := tap/c.x.size*c.y.dilation, tap%c.x.size*c.x.dilation
			plane := (y%c.y.stride*c.x.stride+x%c.x.stride)*c.set*c.slab + channel
			element := (plane*c.height+y/c.y.stride)*c.pitch + x/c.x.stride
			c.list = append(c.list, simd.Tap{Offset: 4 * element, Weights: view.Addr((tap*c.depth + channel) * c.inner.Stride)})
		}
	}
}

// block computes a set of groups, for the lines and the pixels that t has as its rows and its columns.
// A layer is an image, or a slice of a volume.
func (c *planarConv) block(w *worker, layer, group int, t view.Tile) {
	groups := min(c.set, c.groups-group)
	run := (t.Rows-1)*c.pitch + t.Cols
	sums := simd.Rows{Addr: w.tile, Stride: 4 * c.sumRoom()}
	for channel := range groups * c.width {
		clear(view.Slice[float32](sums.From(channel, 0).Addr, run+simd.PlanarSlack))
	}
	z := &c.window.axes[0]
	under := z.reach(layer % z.out)
	for i := range under.count {
		src := c.data.Addr.Plus(layer/z.out*c.data.Strides[0] + (under.first+i*under.stride)*z.step)
		term := (under.tap + i) * c.y.size * c.x.size * c.depth
		for channel := 0; channel < c.depth && !w.stopped(); channel += c.slab {
			channels := min(c.slab, c.depth-channel)
			c.stage(w, src.Plus((group*c.depth+channel)*c.data.Col), groups*channels, t)
			for g := range groups {
				weights := c.weights.Addr.Plus((group+g)*c.group + (term+channel)*c.inner.Stride)
				c.multiply(w, sums.From(g*c.width, 0), w.stage.Plus(4*g*channels*c.height*c.pitch), weights, channels, run)
			}
		}
	}
	row := (layer*c.y.out+t.Row)*c.cols + group*c.width
	if c.cols == 1 {
		c.epilogue.Apply(&w.epilogue, view.Tile{Row: row, Rows: t.Rows, Col: t.Col, Cols: t.Cols}, simd.Rows{Addr: w.tile, Stride: 4 * c.pitch}.Plane())
		return
	}
	for line := range t.Rows {
		c.epilogue.Apply(&w.epilogue, view.Tile{Row: row + line*c.cols, Rows: groups * c.width, Col: t.Col, Cols: t.Cols}, sums.From(0, line*c.pitch).Plane())
	}
}

// multiply adds the terms of some staged channels of one group to a run of its sums.
func (c *planarConv) multiply(w *worker, sums simd.Rows, planes, weights view.Addr, channels, run int) {
	for col := 0; col < c.width; col += simd.PlanarChannels {
		w.planar = simd.PlanarArgs{
			Pixels: run, Dst: sums.From(col, 0), Src: planes, Weights: weights.Plus(4 * col),
			Taps: view.Of(c.list), Count: channels * c.y.size * c.x.size,
		}
		w.level.Planar[min(simd.PlanarChannels, c.width-col)-1](&w.planar)
	}
}

// stage fills the planes for a block with some channels of an image, which start at src.
func (c *planarConv) stage(w *worker, src view.Addr, channels int, t view.Tile) {
	size := c.height * c.pitch
	clear(view.Slice[float32](w.stage, c.phases()*c.set*c.slab*size+simd.PlanarSlack))
	for phase := range c.phases() {
		planes := simd.Rows{Addr: w.stage.Plus(4 * phase * c.set * c.slab * size), Stride: 4 * size}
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
