package view

import (
	"math"
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// An Operand is a tensor that a kernel reads or writes. Only its address changes from run to run.
type Operand struct {
	Addr           Addr // Of the element whose coordinates are all 0.
	DType          tensor.DType
	Shape, Strides []int
	Bytes          int // The least length of its buffer.
	origin         int
}

// NewOperand returns an operand that has yet to be placed.
func NewOperand(d tensor.DType, l kernel.Layout) Operand {
	strides := make([]int, len(l.Strides))
	for i, s := range l.Strides {
		if l.Shape[i] != 1 {
			strides[i] = s * d.Size()
		}
	}
	span, origin := l.Span()
	return Operand{DType: d, Shape: slices.Clone(l.Shape), Strides: strides, Bytes: span * d.Size(), origin: origin * d.Size()}
}

// Resize gives o another layout, unless that differs in kind: in its rank, in which axes have one element or
// none, or in which strides are 0, one element or negative. It then reports false, and leaves o spoilt.
func (o *Operand) Resize(l kernel.Layout) bool {
	if len(l.Shape) != len(o.Shape) {
		return false
	}
	size := o.DType.Size()
	for axis, extent := range l.Shape {
		stride := l.Strides[axis] * size
		if extent == 1 {
			stride = 0
		}
		if extent != o.Shape[axis] && min(extent, o.Shape[axis]) <= 1 || stride != o.Strides[axis] && min(stride, o.Strides[axis]) <= size {
			return false
		}
		o.Shape[axis] = extent
		o.Strides[axis] = stride
	}
	span, origin := l.Span()
	o.Bytes = span * size
	o.origin = origin * size
	return true
}

// Place sets the address of o, given the buffer that holds it.
func (o *Operand) Place(buffer []byte) { Update(&o.Addr, Of(buffer).Plus(o.origin)) }

// Update sets a variable, but leaves it in the caches of other cores if it has that value already.
func Update[T comparable](variable *T, value T) {
	if *variable != value {
		*variable = value
	}
}

// Rank returns the number of axes.
func (o *Operand) Rank() int { return len(o.Shape) }

// Count returns the product of the extents of the given axes.
func (o *Operand) Count(axes []int) int {
	n := 1
	for _, axis := range axes {
		n *= o.Shape[axis]
	}
	return n
}

// Extent returns the length of an axis, which may be [NoAxis].
func (o *Operand) Extent(axis int) int {
	if axis == NoAxis {
		return 1
	}
	return o.Shape[axis]
}

// Stride returns the stride of an axis, which may be [NoAxis]. An axis of one element counts as
// contiguous.
func (o *Operand) Stride(axis int) int {
	if o.Extent(axis) == 1 {
		return o.DType.Size()
	}
	return o.Strides[axis]
}

// NoAxis stands for an extra axis of one element.
const NoAxis = -1

// Axes returns the numbers from 0 up to rank, without the exceptions.
func Axes(rank int, except ...int) []int {
	axes := make([]int, 0, max(rank, 0))
	for axis := range rank {
		if !slices.Contains(except, axis) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// A Walk visits the coordinates of several axes in row-major order, with axes merged wherever
// their strides allow it. Its positions come in runs, within which the stride is constant.
type Walk struct {
	Run, Stride int
	steps       []step // Innermost first. The first is the run.
}

type step struct{ extent, stride int }

// NewWalk returns the walk over the given axes of a layout.
func NewWalk(shape, strides, axes []int) (w Walk) {
	w.Reset(shape, strides, axes)
	return w
}

// Reset makes w the walk that [NewWalk] would return, in the memory that it has.
func (w *Walk) Reset(shape, strides, axes []int) {
	steps := w.steps[:0]
	for _, axis := range slices.Backward(axes) {
		last := len(steps) - 1
		s := (step{shape[axis], strides[axis]})
		switch {
		case s.extent <= 1:
		case last >= 0 && steps[last].extent*steps[last].stride == s.stride:
			steps[last].extent *= s.extent
		default:
			steps = append(steps, s)
		}
	}
	*w = Walk{Run: Endless, steps: steps}
	if len(steps) > 0 {
		w.Stride = steps[0].stride
	}
	if len(steps) > 1 {
		w.Run = steps[0].extent
	}
}

// Endless is the length of the run in a [Walk] whose stride never changes. Among walks over the same
// extents, the shortest run divides every other that is not endless, so it is a run of them all.
const Endless = math.MaxInt / 2

// Walk returns the walk over the given axes of o.
func (o *Operand) Walk(axes []int) Walk { return NewWalk(o.Shape, o.Strides, axes) }

// Offset returns the distance from the first position to the i-th.
func (w *Walk) Offset(i int) int {
	if i < w.Run {
		return i * w.Stride
	}
	return w.far(i)
}

func (w *Walk) far(i int) int {
	offset := i % w.Run * w.Stride
	i /= w.Run
	for _, s := range w.steps[1:] {
		offset += i % s.extent * s.stride
		i /= s.extent
	}
	return offset
}

// Left returns the number of positions from the i-th to the end of its run.
func Left(run, i int) int {
	if i < run {
		return run - i
	}
	return run - i%run
}

// A Matrix sees an operand as rows, which several axes number, and columns, which one does.
type Matrix struct {
	*Operand
	Rows Walk
	Col  int // The stride of the columns.
}

// Matrix returns o as a matrix. The column axis may be [NoAxis].
func (o *Operand) Matrix(rows []int, col int) Matrix { return Matrix{o, o.Walk(rows), o.Stride(col)} }

// Reframe updates m for the layout that its operand has now, given the axes that it was made with.
func (m *Matrix) Reframe(rows []int, col int) {
	m.Rows.Reset(m.Shape, m.Strides, rows)
	m.Col = m.Stride(col)
}

// From returns the plane that starts at the given element. It is valid to the end of that row's run.
func (m *Matrix) From(row, col int) Plane {
	return Plane{m.Addr.Plus(m.Rows.Offset(row) + col*m.Col), m.Rows.Stride, m.Col}
}

// A Tile is a rectangle within a [Matrix].
type Tile struct {
	Row, Col   int
	Rows, Cols int
}
