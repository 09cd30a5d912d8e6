package kernel

import (
	"fmt"
	"slices"
)

// A Layout places a tensor's elements in memory. Strides count elements.
//
// The bytes that go with a Layout begin at its lowest element, which is the first one unless a
// stride is negative: see [Layout.Span].
type Layout struct {
	Shape, Strides []int
}

// Dense returns the row-major layout of shape.
func Dense(shape ...int) Layout {
	strides := make([]int, len(shape))
	step := 1
	for i, n := range slices.Backward(shape) {
		strides[i] = step
		step *= n
	}
	return Layout{shape, strides}
}

// Len returns the number of elements.
func (l Layout) Len() int {
	n := 1
	for _, extent := range l.Shape {
		n *= extent
	}
	return n
}

// Span returns the number of elements from the lowest that l touches to the highest, and how
// many of them lie before the one whose coordinates are all 0.
func (l Layout) Span() (length, origin int) {
	length = 1
	for i, n := range l.Shape {
		if n == 0 {
			return 0, 0
		}
		reach := (n - 1) * l.Strides[i]
		length += max(reach, -reach)
		origin += max(0, -reach)
	}
	return length, origin
}

// IsDense reports whether the elements lie in row-major order with no gaps.
func (l Layout) IsDense() bool {
	step := 1
	for i, n := range slices.Backward(l.Shape) {
		if n > 1 && l.Strides[i] != step {
			return l.Len() == 0
		}
		step *= n
	}
	return true
}

// Equal reports whether l and m have the same shape and strides.
func (l Layout) Equal(m Layout) bool {
	return slices.Equal(l.Shape, m.Shape) && slices.Equal(l.Strides, m.Strides)
}

// Broadcast stretches l to shape by NumPy's rule.
func (l Layout) Broadcast(shape []int) (Layout, error) {
	strides := make([]int, len(shape))
	added := len(shape) - len(l.Shape)
	for i, n := range l.Shape {
		switch {
		case added >= 0 && n == shape[added+i]:
			strides[added+i] = l.Strides[i]
		case added < 0 || n != 1:
			return Layout{}, fmt.Errorf("shape %v does not broadcast to %v", l.Shape, shape)
		}
	}
	return Layout{shape, strides}, nil
}
