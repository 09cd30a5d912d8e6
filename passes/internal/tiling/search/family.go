package search

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// A split says what some rows of a task's result, along one axis, need of its operands.
type split struct {
	axes   []int   // For each access, the axis that corresponds, or Whole.
	window *window // How the first operand's rows correspond, unless that is one to one.
}

// A window is that of a convolution or a pool, along the axis that is sliced. Its reach is the number of
// rows from its first tap to its last, both included.
type window struct {
	stride, reach int
	pads          [2]int
	tile          int // The kernel does the work of a multiple of this many rows.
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
	operands := make([]types.Shape, t.Kernel.Family.Traits().Operands)
	for i := range operands {
		operands[i] = types.Ints(t.Accesses[i].Shape...)
	}
	meaning, ok := kernel.AxisOf(t.Kernel.Family, axis, len(shape), operands)
	if !ok {
		return nil
	}
	// The result, and the operands of a prologue or an epilogue, line up with the value.
	s := &split{axes: make([]int, len(t.Accesses))}
	for i, a := range t.Accesses {
		s.axes[i] = aligned(a.Shape, axis-len(shape))
	}
	for i, along := range meaning.Operands {
		s.axes[i] = Whole
		if along != kernel.Whole && t.Accesses[i].Shape[along] > 1 {
			s.axes[i] = along
		}
	}
	if w := meaning.Window; w != nil {
		if max(w.Before, w.After) >= w.Reach { // Some slice might read nothing but padding.
			return nil
		}
		s.axes[0] = meaning.Operands[0]
		s.window = &window{stride: w.Stride, reach: w.Reach, pads: [2]int{w.Before, w.After}, tile: w.Tile}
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
