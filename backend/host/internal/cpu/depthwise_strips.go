package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const (
	// depthwiseBytes is what the weights and the lines under a strip's windows should take, so that
	// they stay in the first-level cache as the loop moves down.
	depthwiseBytes = 26 << 10
	// depthwiseLines is enough lines to make up for those that two blocks both read.
	depthwiseLines = 16
	// depthwiseChannels is a multiple of the channels that any level takes at once.
	depthwiseChannels = 32
)

// depthwiseStrips is a convolution over an image or a line that is depthwise or has narrow groups.
// It cuts the image into strips a few pixels wide. One of the level's depthwise loops goes down each
// strip, and keeps the sums of a line in registers.
type depthwiseStrips struct {
	*product
	pieces []piece
	head   expr.Head     // The start of the epilogue, which the inner loop does.
	rest   *expr.Program // The rest of the epilogue.
}

// A piece is a range of the columns of a window, from the first, and the loop for a window that wide.
// A window that is too wide for any loop is the sum of its pieces.
type piece struct {
	first int
	loop  func(*simd.DepthwiseArgs)
}

// cutWindow returns the pieces of a window, widest first, or none if the level lacks a loop.
func cutWindow(level *simd.Level, window simd.DepthwiseKind) (pieces []piece) {
	const widest = 7
	for first, c := 0, window; first < window.Taps; first += c.Taps {
		for c.Taps = min(widest, window.Taps-first); level.Depthwise[c] == nil; c.Taps-- {
			if c.Taps == 0 {
				return nil
			}
		}
		pieces = append(pieces, piece{first, level.Depthwise[c]})
	}
	return pieces
}

// fitsStrips reports whether the depthwise loops take groups with so many channels in the data and
// in the result, under a window that moves as y and x say.
//
// A dilation parts the image into several that have none, which must be wide enough to be worth it.
func fitsStrips(depth, width int, y, x *windowAxis) bool {
	if depth != width || depth == 0 || simd.MaxGroup%depth != 0 {
		return false
	}
	undilated := x.dilation == 1 && y.dilation == 1
	wideEnough := x.stride == 1 && x.out >= x.dilation*simd.DepthwisePixels/2
	return (y.stride == x.stride || y.out == 1) && (undilated || wideEnough)
}

// hasNarrowGroups reports whether p is a convolution over an image that a grouped loop takes at any
// size of the image. Such groups are too narrow to fill a panel.
func hasNarrowGroups(p backend.Product) bool {
	f, isConv := p.Family.(kernel.Conv)
	if !isConv || f.Groups == 1 || p.Weights.Rank() != 4 || p.Weights.DType != tensor.Float32 {
		return false
	}
	shape, static := p.Weights.Shape.Const()
	if !static {
		return false
	}
	depth := shape[2]
	width := shape[3] / f.Groups
	// The result's extents stay 0, so that no condition that needs a certain size holds.
	y := windowAxis{stride: f.Strides[0], dilation: f.Dilations[0]}
	x := windowAxis{stride: f.Strides[1], dilation: f.Dilations[1], size: shape[1]}
	return slices.Contains(simd.GroupedKinds, loopKind(&x, depth)) && fitsStrips(depth, width, &y, &x)
}

// loopKind returns the kind of loop that would take a whole line of the window.
func loopKind(x *windowAxis, depth int) simd.DepthwiseKind {
	return simd.DepthwiseKind{Taps: x.size, Stride: x.stride, Grouped: depth > 1}
}

// depthwiseStrips binds p, whose weights are unpacked, and reports whether it could.
func (b *binder) depthwiseStrips(p *product) bool {
	y, x := &p.window.axes[1], &p.window.axes[2]
	kind := loopKind(x, p.depth)
	kind.Bytes = p.data.DType == tensor.Uint8 && p.data.Col == 1 && p.cols%simd.ByteChannels == 0
	pieces := cutWindow(b.level, kind)
	readsWeights := contiguousFloats(p.weights.Operand) || kind.Bytes && p.taps <= stencilTaps
	if pieces == nil || b.result.Rank() > 4 || x.step <= 0 || !fitsStrips(p.depth, p.width, y, x) ||
		!contiguousFloats(p.data.Operand) && !kind.Bytes || !readsWeights || b.kernel.Value != tensor.Float32 {
		return false
	}
	b.method = "depthwise+strips"
	if kind.Bytes {
		b.method += "+int8"
	}
	head, rest := expr.Split(b.source(p.frame, tensor.Float32), false)
	c := &depthwiseStrips{p, pieces, head, b.compile(rest)}
	if b.err != nil {
		return true
	}
	vectors := (y.size+y.stride)*((simd.DepthwisePixels-1)*x.stride+x.size) + p.taps*p.depth
	if kind.Bytes {
		vectors = vectors/4 + p.taps
	}
	channels := min(p.cols, evenPart(p.cols, depthwiseBytes/4/vectors, depthwiseChannels))
	pixels := evenPart(x.out, simd.DepthwisePixels*x.dilation, 1)
	if !c.rest.Direct() { // An epilogue is slow on so few pixels, so it waits for several strips.
		pixels = min(x.out, evenPart(x.out, tileFloats/channels, simd.DepthwisePixels))
	}
	along := ceilDiv(x.out, pixels)
	across := ceilDiv(p.cols, channels)
	images := b.result.Shape[0]
	// The threads share the lines, as they do in the layers on either side.
	down := min(roundUp(ceilDiv(y.out, depthwiseLines), ceilDiv(b.threads, images)), ceilDiv(y.out, 2))
	lines := ceilDiv(y.out, down)
	b.loop(images*down*along*across, lines*pixels*channels*(p.taps*p.depth+8)/32, func(w *worker, unit int) {
		col := unit % across * channels
		pixel := unit / across % along * pixels
		band := unit / across / along % down
		line := band * y.out / down
		t := view.Tile{Row: line, Rows: (band+1)*y.out/down - line, Col: col, Cols: min(channels, p.cols-col)}
		c.block(w, unit/across/along/down, t, pixel, min(pixels, x.out-pixel))
	})
	return true
}

// block computes some pixels on each of the lines of an image that t has as its rows.
func (c *depthwiseStrips) block(w *worker, image int, t view.Tile, pixel, pixels int) {
	y := &c.window.axes[1]
	x := &c.window.axes[2]
	result := c.rest.Result.Operand
	weights := c.floatWeights(w, t)
	strips := func(dst view.Plane, line, lines int) {
		for first := 0; first < pixels; first += simd.DepthwisePixels * x.dilation {
			for i := first; i < min(first+x.dilation, pixels); i++ {
				for j := range min(y.dilation, lines) {
					part := view.Tile{Row: line + j, Rows: ceilDiv(lines-j, y.dilation), Col: t.Col, Cols: t.Cols}
					to := view.Plane{Addr: dst.From(j, i).Addr, Row: dst.Row * y.dilation, Col: dst.Col * x.dilation}
					c.strip(w, to, weights, image, part, pixel+i, min(simd.DepthwisePixels, ceilDiv(pixels-i, x.dilation)))
				}
			}
		}
	}
	if c.rest.Direct() {
		dst := view.Plane{Addr: result.Addr.Plus(image*result.Strides[0] + 4*t.Col), Row: result.Strides[1], Col: result.Strides[result.Rank()-2]}
		strips(dst.From(t.Row, pixel), t.Row, t.Rows)
		return
	}
	together := 1
	if pixels == x.out {
		together = tileFloats / (pixels * t.Cols)
	}
	for line, end := t.Row, t.Row+t.Rows; line < end; line += together {
		lines := min(together, end-line)
		strips(view.Plane{Addr: w.tile, Row: 4 * t.Cols * pixels, Col: 4 * t.Cols}, line, lines)
		w.finish(c.rest, view.Tile{Row: (image*y.out+line)*x.out + pixel, Rows: lines * pixels, Col: t.Col, Cols: t.Cols})
	}
}

// floatWeights returns the weights for the columns of t, as a plane whose elements are the taps of the
// window. Any that are not float32 are converted, to w's strip.
func (c *depthwiseStrips) floatWeights(w *worker, t view.Tile) view.Plane {
	o := c.weights.Operand
	taps := view.Plane{Addr: o.Addr.Plus(t.Col * c.weights.Col), Row: o.Strides[0], Col: o.Strides[o.Rank()-3]}
	if contiguousFloats(o) {
		return taps
	}
	across := c.window.axes[2].size
	floats := view.Plane{Addr: w.strip, Row: 4 * t.Cols * across, Col: 4 * t.Cols}
	for line := range c.window.axes[1].size {
		src := view.Plane{Addr: taps.From(line, 0).Addr, Row: taps.Col, Col: c.weights.Col}
		w.level.Load(&w.mapping, simd.Rows{Addr: floats.From(line, 0).Addr, Stride: floats.Col}, src, o.DType, across, t.Cols)
	}
	return floats
}

// takesBytes reports whether p is a depthwise convolution that the loops on bytes take.
func takesBytes(p backend.Product, f kernel.Conv) bool {
	ones := func(s []int) bool { return slices.Max(s) == 1 }
	return len(f.Strides) <= 2 && ones(f.Dilations) && slices.Max(f.Strides) <= 2 && slices.Min(f.Strides) == slices.Max(f.Strides) &&
		f.Groups%simd.ByteChannels == 0 && p.Weights.Shape[p.Weights.Rank()-1].Is(int64(f.Groups))
}

// strip is like block, for as many pixels as a loop takes, and for the head of the epilogue alone.
// Its lines and its pixels lie a dilation apart. Each element of dst is a pixel.
func (c *depthwiseStrips) strip(w *worker, dst, weights view.Plane, image int, t view.Tile, pixel, pixels int) {
	y := &c.window.axes[1]
	x := &c.window.axes[2]
	a := &w.depthwise
	a.Pixels = pixels
	a.Cols = t.Cols
	a.Bias = c.head.BiasFrom(t.Col).Addr
	a.Bounds = simd.Unbounded()
	// The loop sees only lines that lie a dilation apart, from the given line of the data. The first
	// window starts at the one that top numbers.
	line := 0
	top := y.origin(t.Row)
	a.Height = y.in
	if y.dilation > 1 {
		line = (top%y.dilation + y.dilation) % y.dilation
		top = (top - line) / y.dilation
		a.Height = ceilDiv(y.in-line, y.dilation)
	}
	a.Src = simd.Rows{Addr: c.data.Addr.Plus(image*c.data.Strides[0] + line*y.step + t.Col*c.data.Col), Stride: y.step * y.dilation}
	a.SrcStep = x.step * x.dilation
	a.Width = x.in * x.step
	a.Taps = y.size
	a.DstStep = dst.Col
	a.WeightStep = weights.Col
	a.Group = c.depth
	a.MemberStep = c.weights.Stride(c.weights.Rank() - 2)
	for i, p := range c.pieces {
		if i == len(c.pieces)-1 {
			a.Bounds = c.head.Bounds
		}
		a.Lines = t.Rows
		a.Dst = simd.RowsOf(dst)
		a.Y = top
		a.X = x.origin(pixel)*x.step + p.first*a.SrcStep
		a.Weights = simd.RowsOf(weights.From(0, p.first))
		p.loop(a)
		a.Bias = 0
	}
}
