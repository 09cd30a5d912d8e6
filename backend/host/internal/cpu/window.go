package cpu

import "github.com/tenon/tenon/backend/host/internal/view"

// spatialAxes is the most spatial axes that a convolution or a pool has.
const spatialAxes = 3

// A windowAxis describes how a window moves along one spatial axis.
type windowAxis struct {
	in, out          int // The extents of the data and the result.
	size             int // The taps in the window, or 0 if it adapts to the result.
	stride, dilation int
	before, after    int // The padding.
	step             int // The data's stride, in bytes.
}

// origin returns the position in the data of tap 0 of the i-th window.
func (s *windowAxis) origin(i int) int { return i*s.stride - s.before }

// within returns the range of those taps of the i-th window that lie from lo up to hi.
func (s *windowAxis) within(i, lo, hi int) (first, end int) {
	origin := s.origin(i)
	if s.dilation == 1 {
		first = min(max(0, lo-origin), s.size)
		return first, max(first, min(s.size, hi-origin))
	}
	first = min(ceilDiv(max(0, lo-origin), s.dilation), s.size)
	return first, max(first, min(s.size, ceilDiv(max(0, hi-origin), s.dilation)))
}

// A reach is the part of one axis of the data that a window covers: count positions from the first,
// which lie a stride apart.
type reach struct {
	first, count, stride int
	tap                  int // The tap that lies over the first position.
	padded               int // What the count would be if the padding were data.
}

// reach returns what the i-th window covers.
func (s *windowAxis) reach(i int) reach {
	if s.size == 0 {
		first := i * s.in / s.out
		count := ceilDiv((i+1)*s.in, s.out) - first
		return reach{first, count, 1, 0, count}
	}
	first, end := s.within(i, 0, s.in)
	_, padded := s.within(i, -s.before, s.in+s.after)
	return reach{s.origin(i) + first*s.dilation, end - first, s.dilation, first, padded}
}

// A slidingWindow moves over data of shape (n, space..., c). It always has three spatial axes: those
// that the data lacks come first, and have one element each.
type slidingWindow struct {
	data *view.Operand
	axes [spatialAxes]windowAxis
}

func newSlidingWindow(data, result *view.Operand, size, strides, dilations, pads []int) *slidingWindow {
	w := &slidingWindow{data: data}
	rank := data.Rank() - 2
	for i := range w.axes {
		s := windowAxis{in: 1, out: 1, size: 1, stride: 1, dilation: 1}
		if axis := i - (spatialAxes - rank); axis >= 0 {
			s.in = data.Shape[axis+1]
			s.out = result.Shape[axis+1]
			s.step = data.Strides[axis+1]
			s.size = 0
			if len(size) > 0 {
				s.size = size[axis]
				s.stride = strides[axis]
				s.dilation = dilations[axis]
				s.before, s.after = pads[axis], pads[rank+axis]
			}
		}
		w.axes[i] = s
	}
	return w
}

// taps returns the number of positions in the window.
func (w *slidingWindow) taps() int { return w.axes[0].size * w.axes[1].size * w.axes[2].size }

// anyEmpty reports whether some window covers only padding.
func (w *slidingWindow) anyEmpty() bool {
	for _, s := range w.axes {
		for i := range s.out {
			if s.reach(i).count == 0 {
				return true
			}
		}
	}
	return false
}

// A pixel is the coordinates of a row of the result.
type pixel struct {
	image int
	at    [spatialAxes]int
}

// pixel returns the coordinates of the given row.
func (w *slidingWindow) pixel(row int) (p pixel) {
	for i := spatialAxes - 1; i >= 0; i-- {
		p.at[i], row = row%w.axes[i].out, row/w.axes[i].out
	}
	p.image = row
	return p
}

// advance moves p on by n rows, which stay within its line or end it.
func (w *slidingWindow) advance(p *pixel, n int) {
	for i := spatialAxes - 1; i >= 0; i, n = i-1, 1 {
		p.at[i] += n
		if p.at[i] < w.axes[i].out {
			return
		}
		p.at[i] = 0
	}
	p.image++
}

// image returns the address of the first element of p's image.
func (w *slidingWindow) image(p *pixel) view.Addr {
	return w.data.Addr.Plus(p.image * w.data.Strides[0])
}

// tap returns the address of channel 0 under a tap of p's window, unless that is padding.
func (w *slidingWindow) tap(p *pixel, tap int) (addr view.Addr, inside bool) {
	addr = w.image(p)
	for i := spatialAxes - 1; i >= 0; i-- {
		s := &w.axes[i]
		position := s.origin(p.at[i]) + tap%s.size*s.dilation
		if position < 0 || position >= s.in {
			return 0, false
		}
		addr = addr.Plus(position * s.step)
		tap /= s.size
	}
	return addr, true
}
