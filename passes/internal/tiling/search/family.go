package search

import (
	"slices"

	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
)

// A split says what some rows of a task's result, along one axis, need of its operands.
type split struct {
	axes   []int   // For each access, the axis that corresponds, or Whole.
	window *window // How the first operand's rows correspond, unless that is one to one.
}

// A window slides along an axis.
type window struct {
	stride, reach int
	pads          [2]int
	grain         int // The kernel does the work of a multiple of this many rows.
}

// reads returns the rows of the data that some rows of the result need, padding included.
func (w *window) reads(rows Band) Band {
	return Band{rows.Pitch * w.stride, rows.Before*w.stride + w.pads[0], (rows.After-1)*w.stride - w.pads[0] + w.reach}
}

// splitAlong returns nil if the task cannot be run in slices along that axis of its result.
func splitAlong(t *Task, axis int) *split {
	shape := t.result().Shape
	if shape[axis] < 2 {
		return nil
	}
	// Most operands broadcast to the result. The cases below deal with the others.
	s := &split{axes: make([]int, len(t.Accesses))}
	for i, a := range t.Accesses {
		s.axes[i] = aligned(a.Shape, axis-len(shape))
	}
	last, ok := len(shape)-1, false
	switch f := t.Kernel.Family.(type) {
	case kernel.Map:
		ok = true
	case kernel.Reduce:
		ok = !slices.Contains(f.Axes, axis)
	case kernel.Norm, kernel.Scan, kernel.Sort:
		ok = axis < last
	case kernel.MatMul:
		if ok = axis < last; axis == last-1 {
			s.axes[1] = Whole
		} else if f.Packing != kernel.Unpacked {
			s.axes[1] = aligned(t.Accesses[1].Shape, axis-len(shape)-1)
		}
	case kernel.Attention:
		if ok = axis < last; axis == last-1 {
			s.axes[1], s.axes[2] = Whole, Whole
		}
	case kernel.Gather:
		if ok = true; axis == f.Axis {
			s.axes[0] = Whole
		}
	case kernel.Resample:
		if ok, s.axes[1], s.axes[2] = true, Whole, Whole; axis == f.Axis {
			s.axes[0], s.axes[1], s.axes[2] = Whole, 0, 0
		}
	case kernel.Conv:
		s.axes[1] = Whole
		taps, grain := convTaps(f, t.Accesses[1].Shape)
		ok = axis == 0 || axis == 1 && s.slide(taps, f.Strides, f.Dilations, f.Pads, grain)
	case kernel.Pool:
		ok = axis == 0 || axis == 1 && len(f.Size) > 0 && f.Op != kernel.ArgMax && s.slide(f.Size[0], f.Strides, f.Dilations, f.Pads, 1)
	}
	if !ok {
		return nil
	}
	return s
}

// aligned returns the axis of shape at a negative position from its end, or Whole if that is broadcast.
func aligned(shape []int, fromEnd int) int {
	if axis := len(shape) + fromEnd; axis >= 0 && shape[axis] > 1 {
		return axis
	}
	return Whole
}

// slide gives s a window along the first spatial axis, unless some place of it covers only padding.
func (s *split) slide(taps int, strides, dilations, pads []int, grain int) bool {
	w := &window{strides[0], (taps-1)*dilations[0] + 1, [2]int{pads[0], pads[len(pads)/2]}, grain}
	s.window, s.axes[0] = w, 1
	return max(w.pads[0], w.pads[1]) < w.reach
}

// convTaps returns the extent of a convolution's window along the first spatial axis, and the rows
// that its algorithm computes together.
func convTaps(f kernel.Conv, weights []int) (taps, grain int) {
	if f.Packing == kernel.Unpacked {
		return weights[0], 1
	}
	if t := winograd.Of(f.Packing); t != nil && weights[2] > 1 {
		return t.Taps, t.Results
	}
	return weights[2], 1
}
