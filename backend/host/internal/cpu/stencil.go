package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const (
	// stencilChannels is the fewest channels in a block, unless there are no more.
	stencilChannels = 32
	// stencilTaps is the most taps for which a block's window or its weights can be staged.
	stencilTaps = min(stageFloats, stripFloats) / stencilChannels
)

// contiguousFloats reports whether o's last axis is what the inner loops read.
func contiguousFloats(o *view.Operand) bool {
	return o.DType == tensor.Float32 && o.Stride(o.Rank()-1) == 4
}

// A stencil combines each channel of a window on its own, in float32: it is a depthwise
// convolution or a pool. The result is cut into rectangles, within each of which the padding
// removes the same taps from every window. The inner loop then takes one list of taps for a whole
// rectangle, and never tests for an edge.
type stencil struct {
	*slidingWindow
	op         simd.WindowOp
	weights    *view.Operand    // For a convolution.
	tapStrides [spatialAxes]int // Of the weights.
	pool       kernel.Pool      // For a pool.
	head       expr.Head        // The start of the epilogue, which the inner loop does.
	rest       *expr.Program    // The rest of the epilogue.
	staged     bool             // The data and the weights are copied for the inner loop.
	// ends gives, along the last two axes, the end of the run that each window is in. The
	// windows of a run have the same taps.
	ends [2][]int
	// strides are those of the result along the last two axes.
	strides [2]int
	// A unit of work is a block of the result: whole lines, or part of one.
	lines, pixels, channels int
}

// depthwise binds p as a stencil, and reports whether it is one.
func (b *binder) depthwise(p *product) bool {
	if p.depth != 1 || p.width != 1 || p.taps > stencilTaps || !p.inFloat32(b.kernel.Value) {
		return false
	}
	head, rest := expr.Split(b.source(p.frame, tensor.Float32), false)
	b.method = "depthwise"
	s := &stencil{slidingWindow: p.window, op: simd.WindowDot, weights: p.weights.Operand, head: head, rest: b.compile(rest)}
	rank := p.weights.Rank() - 2
	copy(s.tapStrides[spatialAxes-rank:], p.weights.Strides)
	b.stencil(s, p.taps)
	return true
}

// vectorPool binds a pool as a stencil, and reports whether it can be one.
func (b *binder) vectorPool(f kernel.Pool, win *slidingWindow, taps int) bool {
	x := win.data
	// Float32 holds the greatest of some bytes, but not of none.
	bytes := isByte(x.DType) && f.Op == kernel.Maximum && !win.anyEmpty()
	if f.Op == kernel.ArgMax || !inFloat32(x.DType) && !bytes || !contiguousFloats(x) && taps > stencilTaps {
		return false
	}
	s := &stencil{slidingWindow: win, op: simd.WindowSum, pool: f, rest: b.epilogue(b.lastAxis(), tensor.Float32)}
	if f.Op == kernel.Maximum {
		s.op = simd.WindowMax
	}
	b.method = "vector"
	b.stencil(s, taps)
	return true
}

func (b *binder) stencil(s *stencil, taps int) {
	if b.err != nil {
		return
	}
	y := &s.axes[1]
	x := &s.axes[2]
	last := b.result.Rank() - 1
	s.ends = [2][]int{y.runs(taps <= maxTaps), x.runs(taps <= maxTaps)}
	s.staged = !contiguousFloats(s.data) || s.weights != nil && !contiguousFloats(s.weights)
	s.strides = [2]int{b.result.Strides[last-2], b.result.Strides[last-1]}
	cols := b.result.Shape[last]
	planes := b.result.Shape[0] * s.axes[0].out

	// Whole pixels make for long runs of memory, but a block's weights should stay in the cache.
	s.channels = min(cols, evenPart(cols, min(stripFloats/max(taps, 1), simd.MaxZeros), stencilChannels))
	s.pixels = evenPart(x.out, tileFloats/s.channels, 4)
	s.lines = evenPart(y.out, tileFloats/(x.out*s.channels), 1)
	if s.pixels >= x.out && s.rest.Direct() { // Then the windows at the ends of lines go down a column together.
		s.lines = evenPart(y.out, max(s.lines, min(4, y.out/b.threads/4)), 1)
	}
	s.pixels = min(s.pixels, x.out)
	down := ceilDiv(y.out, s.lines)
	along := ceilDiv(x.out, s.pixels)
	across := ceilDiv(cols, s.channels)
	b.loop(planes*down*along*across, s.lines*s.pixels*s.channels*(taps+4)/8, func(w *worker, unit int) {
		col := unit % across * s.channels
		pixel := unit / across % along * s.pixels
		line := unit / across / along % down * s.lines
		plane := unit / across / along / down
		t := view.Tile{Row: (plane*y.out+line)*x.out + pixel, Col: col, Cols: min(s.channels, cols-col)}
		s.block(w, t, min(s.lines, y.out-line), min(s.pixels, x.out-pixel))
	})
}

// runs returns for each window the end of the run that covers the same taps at even steps.
// Unless they may be joined, each window is a run of its own.
func (s *windowAxis) runs(join bool) []int {
	ends := make([]int, s.out)
	var next reach
	for i := s.out - 1; i >= 0; i-- {
		r := s.reach(i)
		ends[i] = i + 1
		if join && i+1 < s.out && s.size > 0 && r.tap == next.tap && r.count == next.count && r.padded == next.padded {
			ends[i] = ends[i+1]
		}
		next = r
	}
	return ends
}

// block computes the given number of lines and pixels from the start of t.
func (s *stencil) block(w *worker, t view.Tile, lines, pixels int) {
	t.Rows = lines * pixels
	px := s.pixel(t.Row)
	y := &s.axes[1]
	x := &s.axes[2]
	dst := view.Plane{Addr: w.target(s.rest, t, 0).Addr, Row: 4 * t.Cols * pixels, Col: 4 * t.Cols}
	if s.rest.Direct() {
		dst.Row, dst.Col = s.strides[0], s.strides[1]
	}
	image := s.image(&px).Plus(t.Col * s.data.Stride(s.data.Rank()-1))
	rz := s.axes[0].reach(px.at[0])
	for i, down := 0, 0; i < lines; i += down {
		down = min(lines-i, s.ends[0][px.at[1]+i]-px.at[1]-i)
		ry := y.reach(px.at[1] + i)
		for j, along := 0, 0; j < pixels; j += along {
			along = min(pixels-j, s.ends[1][px.at[2]+j]-px.at[2]-j)
			src := view.Plane{Addr: image, Row: y.stride * y.step, Col: x.stride * x.step}
			s.rectangle(w, t, dst.From(i, j), src, down, along, [spatialAxes]reach{rz, ry, x.reach(px.at[2] + j)})
		}
	}
	w.finish(s.rest, t)
}

// rectangle computes lines by pixels like windows, of which the first has the given reaches.
// Each element of its planes is a pixel.
func (s *stencil) rectangle(w *worker, t view.Tile, dst, src view.Plane, lines, pixels int, r [spatialAxes]reach) {
	list := tapList{w: w, op: s.op, limit: maxTaps, dst: dst.Addr, src: src.Addr, cols: t.Cols}
	z := &s.axes[0]
	y := &s.axes[1]
	x := &s.axes[2]
	for i := range r[0].count {
		for j := range r[1].count {
			line := (r[0].first+i*r[0].stride)*z.step + (r[1].first+j*r[1].stride)*y.step
			tap := simd.Tap{Offset: line + r[2].first*x.step}
			step := simd.Tap{Offset: r[2].stride * x.step}
			if o := s.weights; o != nil {
				tap.Weights = o.Addr.Plus((r[0].tap+i)*s.tapStrides[0] + (r[1].tap+j)*s.tapStrides[1] + r[2].tap*s.tapStrides[2] + t.Col*o.Stride(o.Rank()-1))
				step.Weights = view.Addr(s.tapStrides[2])
			}
			list.addRun(tap, step, r[2].count)
		}
	}
	a := list.args()
	if !s.staged && s.data.Bytes > cachedBytes && lines <= pixels {
		s.hint(w, r, dst.Row)
	}
	a.Bias, a.Bounds = s.head.BiasFrom(t.Col).Addr, s.head.Bounds
	if s.pool.Op == kernel.Mean {
		a.Scale = 1 / float32(divisor(s.pool, r[0], r[1], r[2]))
	}
	if s.weights == nil && !s.staged && t.Cols < stencilChannels/2 && src.Col == 4*t.Cols && dst.Col == src.Col {
		s.poolAlong(w, dst, src, lines, pixels*t.Cols)
		return
	}
	if lines > pixels {
		dst, src = dst.Transposed(), src.Transposed()
		lines, pixels = pixels, lines
	}
	for i := range lines {
		a.Rows = pixels
		a.Dst, a.Src = simd.Rows{Addr: dst.From(i, 0).Addr, Stride: dst.Col}, simd.Rows{Addr: src.From(i, 0).Addr, Stride: src.Col}
		if s.staged {
			s.stage(w, i == 0)
		} else {
			w.level.Window[s.op](a)
		}
	}
}

// poolAlong does what w's arguments describe, for a pool of few channels whose windows are one pixel apart. It takes
// the channels of a line's pixels, which lie end to end, as those of one wide pixel.
func (s *stencil) poolAlong(w *worker, dst, src view.Plane, lines, channels int) {
	a := &w.window
	for first := 0; first < channels; first += simd.MaxZeros {
		a.Rows, a.Cols = lines, min(channels-first, simd.MaxZeros)
		a.Dst = simd.Rows{Addr: dst.Addr.Plus(4 * first), Stride: dst.Row}
		a.Src = simd.Rows{Addr: src.Addr.Plus(4 * first), Stride: src.Row}
		w.level.Window[s.op](a)
	}
}

// stage does what w's arguments describe, a few pixels at a time, on copies in float32.
// The first call with a list of taps also copies their weights.
func (s *stencil) stage(w *worker, first bool) {
	a := w.window
	channels := func(o *view.Operand, addr view.Addr, stride int) view.Plane {
		return view.Plane{Addr: addr, Row: stride, Col: o.Stride(o.Rank() - 1)}
	}
	taps, copies := w.taps()[:a.Count], w.taps()[stencilTaps:][:a.Count]
	for i := 0; i < len(taps) && first && s.weights != nil; i++ {
		copies[i].Weights = w.floats(w.strip.Plus(4*i*a.Cols), channels(s.weights, taps[i].Weights, 0), s.weights.DType, 1, a.Cols).Addr
	}
	step := stageFloats / (max(a.Count, 1) * a.Cols)
	for row := 0; row < a.Rows; row += step {
		rows := min(step, a.Rows-row)
		for i, tap := range taps {
			copies[i].Offset = 4 * i * rows * a.Cols
			src := channels(s.data, a.Src.From(row, 0).Addr.Plus(tap.Offset), a.Src.Stride)
			w.level.Load(&w.mapping, simd.Rows{Addr: w.stage.Plus(copies[i].Offset), Stride: 4 * a.Cols}, src, s.data.DType, rows, a.Cols)
		}
		w.window.Rows, w.window.Taps = rows, w.table.Plus(stencilTaps*tapBytes)
		w.window.Dst = a.Dst.From(row, 0)
		w.window.Src = simd.Rows{Addr: w.stage, Stride: 4 * a.Cols}
		w.level.Window[s.op](&w.window)
	}
	w.window = a
}

// hint asks for what the windows on the next line read and these do not, and for their results.
func (s *stencil) hint(w *worker, r [spatialAxes]reach, resultLine int) {
	a := &w.window
	y := &s.axes[1]
	x := &s.axes[2]
	down, along := min(y.stride, r[1].count), min(x.stride, r[2].count)
	if a.Count+down*along > maxTaps || r[0].count != 1 || a.Count != r[1].count*r[2].count {
		return
	}
	taps := w.taps()
	for j := range down {
		for k := range along {
			taps[a.Count+a.Hints].Offset = taps[a.Count-1-j*r[2].count-k].Offset + y.stride*y.step
			a.Hints++
		}
	}
	if s.rest.Direct() {
		a.DstAhead = resultLine
	}
}
