package kernel

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/tensor"
)

// withWindow returns the shape of one group of float32 weights with another window, which
// starts at the given axis.
func (p Packing) withWindow(w placed, axis int, resize func([]int) ([]int, bool)) ([]int, error) {
	if end := w.rank() - 2; end > axis && w.dtype == tensor.Float32 && w.shape[0] == 1 && w.shape[end] > 0 {
		if window, ok := resize(w.shape[axis:end]); ok {
			return slices.Concat(w.shape[:axis], window, w.shape[end:]), nil
		}
	}
	return nil, fmt.Errorf("%v weights of shape %v do not suit the packing %s", w.dtype, w.shape, p)
}

func (f Pack) checkWinograd(t *winograd.Transform, x, out placed) (err error) {
	if x.shape, err = f.Packing.withWindow(x, 1, t.Packed); err != nil {
		return err
	}
	return firstError(want(f.Batch == 1, "the packing %s takes one batch axis", f.Packing), Pack{Panels, 1}.check(x, out))
}

func (f Conv) checkWinograd(t *winograd.Transform, x, w, out placed) (err error) {
	if w.shape, err = f.Packing.withWindow(w, 2, t.Unpacked); err != nil {
		return err
	}
	slides := want(t.Slides(f.window(w.shape), f.Strides, f.Dilations, f.Pads),
		"the packing %s cannot take strides %v, dilations %v and pads %v", f.Packing, f.Strides, f.Dilations, f.Pads)
	f.Packing = Panels
	return firstError(f.check(x, w, out), slides, wantDType("the value's", out.dtype, tensor.Float32))
}

// mixWindows returns weights of the given shape, each of whose windows is m times that of w.
// They start at the given axis.
func mixWindows(w view, shape []int, axis int, m [][]float64) view {
	out := view{Layout: Dense(shape...), dtype: w.dtype}
	out.bytes = make([]byte, out.Len()*out.dtype.Size())
	end, from := len(shape)-2, make([]int, len(shape))
	cells := Dense(shape[axis:end]...).Strides
	for at := range coordinates(shape) {
		copy(from, at)
		clear(from[axis:end])
		cell, sum := 0, 0.0
		for i, stride := range cells {
			cell += at[axis+i] * stride
		}
		for _, a := range m[cell] {
			if a != 0 {
				sum += a * w.get(from).Float()
			}
			next(from[axis:end], w.Shape[axis:end])
		}
		out.set(at, tensor.FloatScalar(out.dtype, sum))
	}
	return out
}

// toWinograd returns weights with their windows transformed, but not yet in [Panels].
func (p Packing) toWinograd(t *winograd.Transform, w view) view {
	shape, _ := p.withWindow(placed{w.dtype, w.Shape}, 1, t.Packed)
	return mixWindows(w, shape, 1, t.Whole(t.Weights))
}

// fromWinograd returns packed weights as they would be in [Panels], so that a convolution's
// reference owes nothing to the algorithm that it checks.
func (p Packing) fromWinograd(t *winograd.Transform, w view) view {
	shape, _ := p.withWindow(placed{w.dtype, w.Shape}, 2, t.Unpacked)
	return mixWindows(w, shape, 2, t.Whole(t.Inverse()))
}
