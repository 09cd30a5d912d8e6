package kernel

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A View is a tensor in memory, as a reference implementation reads or writes it.
type View struct {
	Layout
	DType  tensor.DType
	bytes  []byte
	origin int // The position in bytes, counted in elements, of the one whose coordinates are all 0.
}

func newView(d tensor.DType, l Layout, bytes []byte) (View, error) {
	length, origin := l.Span()
	if need := length * d.Size(); len(bytes) < need {
		return View{}, fmt.Errorf("its layout spans %d bytes, but it has %d", need, len(bytes))
	}
	return View{l, d, bytes, origin}, nil
}

// newDenseView allocates a tensor of a type whose extents are constants.
func newDenseView(t types.Tensor) View {
	shape, _ := t.Shape.Const()
	l := Dense(shape...)
	return View{Layout: l, DType: t.DType, bytes: make([]byte, l.Len()*t.DType.Size())}
}

// offset returns the position of an element. Coordinates left off the end count as 0.
func (v *View) offset(at []int) int {
	offset := v.origin
	for i, x := range at {
		offset += x * v.Strides[i]
	}
	return offset
}

func (v *View) load(offset int) tensor.Scalar {
	return tensor.LoadScalar(v.DType, v.bytes[offset*v.DType.Size():])
}

// At returns the element at some coordinates.
func (v *View) At(at []int) tensor.Scalar { return v.load(v.offset(at)) }

// along returns the element at the given coordinates, but with i as the one along axis.
func (v *View) along(at []int, axis, i int) tensor.Scalar {
	return v.load(v.offset(at) + (i-at[axis])*v.Strides[axis])
}

// Set stores an element of v's dtype.
func (v *View) Set(at []int, s tensor.Scalar) { s.Store(v.bytes[v.offset(at)*v.DType.Size():]) }

// Coordinates yields the coordinates of each element in row-major order. It
// reuses one slice for all of them.
func (v *View) Coordinates() iter.Seq[[]int] {
	shape := v.Shape
	return func(yield func([]int) bool) {
		at := make([]int, len(shape))
		for more := firstCoordinate(at, shape); more; {
			more = yield(at) && nextCoordinate(at, shape)
		}
	}
}

// firstCoordinate sets at to the first coordinate of shape, and reports whether there is one.
func firstCoordinate(at, shape []int) bool {
	clear(at)
	return !slices.Contains(shape, 0)
}

// nextCoordinate advances at in row-major order, and reports whether it is still within shape.
func nextCoordinate(at, shape []int) bool {
	for i, n := range slices.Backward(shape) {
		at[i]++
		if at[i] < n {
			return true
		}
		at[i] = 0
	}
	return false
}

// fromEnd returns element len(s)-i.
func fromEnd[T any](s []T, i int) T { return s[len(s)-i] }
