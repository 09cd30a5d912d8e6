// Package scoped places several tensors in one backing buffer, so that they can be joined into one
// operand, and parted again, without a copy.
//
// A [Layout] places the fields, over symbolic shapes, just where the scoped operators of package
// memory put their views. A [Step] allocates such layouts at run time, and hands out each field once.
package scoped

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Layout is a dense backing tensor, and disjoint fields within it.
type Layout struct {
	Backing types.Tensor
	Fields  []Field
	// Padding covers the rest of the backing, which must be zeroed before it is read whole. A
	// piece whose length is symbolic may turn out to be empty.
	Padding []Field
}

// A Field is a view of the backing. Its offset and strides count elements.
type Field struct {
	Offset         types.Dim
	Shape, Strides types.Shape
}

// Padded lays dense fields end to end in a vector, each padded to a multiple of
// [backend.Alignment] bytes. An elementwise operation, such as an all-reduce, can then take them
// all at once.
func Padded(d tensor.DType, shapes []types.Shape) (Layout, error) {
	if err := checkFields(d, shapes); err != nil {
		return Layout{}, err
	}
	var l Layout
	offsets := memory.PaddedOffsets(d, shapes, backend.Alignment)
	for i, shape := range shapes {
		l.Fields = append(l.Fields, Field{offsets[i], shape, shape.Strides()})
		if end := offsets[i].Add(shape.Len()); end != offsets[i+1] {
			l.Padding = append(l.Padding, Field{end, types.Shape{offsets[i+1].Sub(end)}, types.Ints(1)})
		}
	}
	return l.backedBy(types.Tensor{Shape: types.Shape{offsets[len(shapes)]}, DType: d})
}

// Sliced makes the fields exact slices along one axis, so that the backing is their concatenation.
// On the other axes they all take the first one's extents. Extents that are known to differ are an
// error, and those that are not known to be equal are for the caller to check.
func Sliced(d tensor.DType, shapes []types.Shape, axis int) (Layout, error) {
	if err := checkFields(d, shapes); err != nil {
		return Layout{}, err
	}
	first := shapes[0]
	if axis < 0 || axis >= len(first) {
		return Layout{}, fmt.Errorf("shape %v has no axis %d", first, axis)
	}
	starts := make([]types.Dim, len(shapes)+1)
	for i, shape := range shapes {
		if len(shape) != len(first) || !slices.EqualFunc(shape.With(axis, first[axis]), first, mayEqual) {
			return Layout{}, fmt.Errorf("field %d has shape %v, which cannot be joined to %v along axis %d", i, shape, first, axis)
		}
		starts[i+1] = starts[i].Add(shape[axis])
	}
	var l Layout
	whole := first.With(axis, starts[len(shapes)])
	strides := whole.Strides()
	for i, shape := range shapes {
		l.Fields = append(l.Fields, Field{starts[i].Mul(strides[axis]), first.With(axis, shape[axis]), strides})
	}
	return l.backedBy(types.Tensor{Shape: whole, DType: d})
}

func mayEqual(a, b types.Dim) bool { return !a.Differs(b) }

func checkFields(d tensor.DType, shapes []types.Shape) error {
	if d.Size() == 0 {
		return fmt.Errorf("unsupported dtype %q", d)
	}
	if len(shapes) == 0 {
		return errors.New("a backing needs at least one field")
	}
	for i, shape := range shapes {
		if slices.ContainsFunc(shape, func(n types.Dim) bool { return n.AtMost(types.Int(-1)) }) {
			return fmt.Errorf("field %d: %w: %v has a negative extent", i, tensor.ErrShape, shape)
		}
	}
	return nil
}

func (l Layout) backedBy(t types.Tensor) (Layout, error) {
	if !t.Bytes().Valid() {
		return Layout{}, fmt.Errorf("the backing of %d fields: %w", len(l.Fields), types.ErrOverflow)
	}
	l.Backing = t
	return l, nil
}
