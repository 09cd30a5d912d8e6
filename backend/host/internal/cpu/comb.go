package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const (
	// combBytes is what the lines under a comb's windows and its weights should take, so that
	// they stay in the first-level cache as it moves down.
	combBytes = 26 << 10
	// combLines is enough lines to make up for those that two blocks both read.
	combLines = 16
	// combChannels is a multiple of the channels that any level takes at once.
	combChannels = 32
)

// A comb is a convolution over an image or a line, depthwise or in narrow groups, by the level's loops that
// go down a strip of the image, a few pixels wide.
type comb struct {
	*product
	pieces []piece
	head   expr.Head
	rest   *expr.Program
}

// A piece is some of the columns of a window, and the loop for that many.
type piece struct {
	first int
	loop  func(*simd.DepthwiseArgs)
}

// cutWindow returns the pieces of a window, widest first, or none if the level lacks a loop.
func cutWindow(level *simd.Level, window simd.Comb) (pieces []piece) {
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

// combs reports whether a comb can follow the window. A dilation parts the image into several that
// have none, which must be wide enough to be worth it.
func (w *window) combs() bool {
	y, x := &w.axes[1], &w.axes[2]
	return x.step > 0 && (y.stride == x.stride || y.out == 1) &&
		(x.dilation == 1 && y.dilation == 1 || x.stride == 1 && x.out >= x.dilation*simd.DepthwisePixels/2)
}

// comb binds p as a comb, and reports whether it is one.
func (b *binder) comb(p *product) bool {
	y, x := &p.window.axes[1], &p.window.axes[2]
	pieces := cutWindow(b.level, simd.Comb{Taps: x.size, Stride: x.stride, Grouped: p.depth > 1})
	if pieces == nil || b.result.Rank() > 4 || p.packing != kernel.Unpacked || p.depth != p.width || p.depth == 0 || 8%p.depth != 0 ||
		!p.window.combs() || !contiguousFloats(p.data.Operand) || !contiguousFloats(p.weights.Operand) || b.kernel.Value != tensor.Float32 {
		return false
	}
	b.method = "comb"
	head, rest := expr.Split(b.source(p.frame, tensor.Float32), false)
	c := &comb{p, pieces, head, b.compile(rest)}
	if b.err != nil {
		return true
	}
	vectors := (y.size+y.stride)*((simd.DepthwisePixels-1)*x.stride+x.size) + p.taps*p.depth
	channels := min(p.cols, even(p.cols, combBytes/4/vectors, combChannels))
	pixels := even(x.out, simd.DepthwisePixels*x.dilation, 1)
	if !c.rest.Direct() { // An epilogue is slow on so few pixels, so it waits for several strips.
		pixels = min(x.out, even(x.out, tileFloats/channels, simd.DepthwisePixels))
	}
	along, across, images := ceilDiv(x.out, pixels), ceilDiv(p.cols, channels), b.result.Shape[0]
	// The threads share the lines, as they do in the layers on either side.
	down := min(roundUp(ceilDiv(y.out, combLines), ceilDiv(b.threads, images)), ceilDiv(y.out, 2))
	lines := ceilDiv(y.out, down)
	b.loop(images*down*along*across, lines*pixels*channels*(p.taps*p.depth+8)/32, func(w *worker, unit int) {
		col, pixel, band := unit%across*channels, unit/across%along*pixels, unit/across/along%down
		line := band * y.out / down
		t := view.Tile{Row: line, Rows: (band+1)*y.out/down - line, Col: col, Cols: min(channels, p.cols-col)}
		c.block(w, unit/across/along/down, t, pixel, min(pixels, x.out-pixel))
	})
	return true
}

// block computes some pixels on each of the lines of an image that t has as its rows.
func (c *comb) block(w *worker, image int, t view.Tile, pixel, pixels int) {
	y, x, result := &c.window.axes[1], &c.window.axes[2], c.rest.Result.Operand
	strips := func(dst view.Plane, line, lines int) {
		for first := 0; first < pixels; first += simd.DepthwisePixels * x.dilation {
			for i := first; i < min(first+x.dilation, pixels); i++ {
				for j := range min(y.dilation, lines) {
					part := view.Tile{Row: line + j, Rows: ceilDiv(lines-j, y.dilation), Col: t.Col, Cols: t.Cols}
					to := view.Plane{Addr: dst.From(j, i).Addr, Row: dst.Row * y.dilation, Col: dst.Col * x.dilation}
					c.strip(w, to, image, part, pixel+i, min(simd.DepthwisePixels, ceilDiv(pixels-i, x.dilation)))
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

// strip is like block, for as many pixels as a loop takes, and for the head of the epilogue alone.
// Its lines and its pixels lie a dilation apart. Each element of dst is a pixel.
func (c *comb) strip(w *worker, dst view.Plane, image int, t view.Tile, pixel, pixels int) {
	y, x, weights := &c.window.axes[1], &c.window.axes[2], c.weights.Operand
	a := &w.depthwise
	a.Pixels, a.Cols, a.Bias, a.Bounds = pixels, t.Cols, c.head.BiasFrom(t.Col).Addr, simd.Unbounded()
	top, line, last := y.origin(t.Row), 0, weights.Rank()-1 // The first line of the window is the top-th after line.
	if a.Height = y.in; y.dilation > 1 {
		line = (top%y.dilation + y.dilation) % y.dilation
		top, a.Height = (top-line)/y.dilation, ceilDiv(y.in-line, y.dilation)
	}
	a.Src = simd.Rows{Addr: c.data.Addr.Plus(image*c.data.Strides[0] + line*y.step + 4*t.Col), Stride: y.step * y.dilation}
	a.SrcStep, a.Width, a.Taps = x.step*x.dilation, x.in*x.step, y.size
	a.DstStep, a.WeightStep, a.Group, a.MemberStep = dst.Col, weights.Strides[last-2], c.depth, weights.Strides[last-1]
	for i, p := range c.pieces {
		if i == len(c.pieces)-1 {
			a.Bounds = c.head.Bounds
		}
		a.Lines, a.Dst, a.Y, a.X = t.Rows, simd.RowsOf(dst), top, x.origin(pixel)*x.step+p.first*a.SrcStep
		a.Weights = simd.Rows{Addr: weights.Addr.Plus(4*t.Col + p.first*a.WeightStep), Stride: weights.Strides[0]}
		p.loop(a)
		a.Bias = 0
	}
}
