// Package backing lays out scoped allocations. A scoped allocation is one tensor, the backing, that
// is divided into disjoint views, the fields. Producers write the fields and a consumer reads the
// whole, or the other way about, so nothing is copied to join or to part them.
//
// There are two layouts. [Padded] puts dense fields one after another in a vector, each on an aligned
// boundary. [Sliced] makes them exact slices along one axis. Before tensors are joined or parted,
// [RequireAt] checks that each lies exactly where its layout puts it.
//
// Offsets and extents may be symbolic. So the same code serves the scoped operators of package
// ops/memory while a program is compiled, and package backend/scoped while Go code runs.
package backing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// ErrNoFields is the error for a backing that is divided into nothing.
var ErrNoFields = errors.New("there must be at least one field")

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

// Dense returns the field of a shape whose elements lie side by side from an offset.
func Dense(offset types.Dim, shape types.Shape) Field {
	return Field{Offset: offset, Shape: shape, Strides: shape.Strides()}
}

// Slice returns the part of whole that has extent elements along an axis, from begin.
func Slice(whole Field, axis int, begin, extent types.Dim) Field {
	return Field{
		Offset:  whole.Offset.Add(begin.Mul(whole.Strides[axis])),
		Shape:   whole.Shape.With(axis, extent),
		Strides: whole.Strides,
	}
}

// Slices returns consecutive slices of whole along an axis, with the given extents.
func Slices(whole Field, axis int, extents []types.Dim) []Field {
	fields := make([]Field, len(extents))
	begin := types.Int(0)
	for i, extent := range extents {
		fields[i] = Slice(whole, axis, begin, extent)
		begin = begin.Add(extent)
	}
	return fields
}

// Total returns the sum of the extents.
func Total(extents []types.Dim) types.Dim {
	total := types.Int(0)
	for _, extent := range extents {
		total = total.Add(extent)
	}
	return total
}

// Sliced makes the fields exact slices along one axis, so that the backing is their concatenation.
// On the other axes they all take the first one's extents. Extents that are known to differ are an
// error, and those that are not known to be equal are for the caller to check.
func Sliced(d tensor.DType, shapes []types.Shape, axis int) (Layout, error) {
	if err := checkShapes(d, shapes); err != nil {
		return Layout{}, err
	}
	first := shapes[0]
	if axis < 0 || axis >= len(first) {
		return Layout{}, fmt.Errorf("shape %v has no axis %d", first, axis)
	}
	extents := make([]types.Dim, len(shapes))
	for i, shape := range shapes {
		if len(shape) != len(first) || !slices.EqualFunc(shape.With(axis, first[axis]), first, mayEqual) {
			return Layout{}, fmt.Errorf("field %d has shape %v, which cannot be joined to %v along axis %d", i, shape, first, axis)
		}
		extents[i] = shape[axis]
	}
	whole := Dense(types.Int(0), first.With(axis, Total(extents)))
	l := Layout{Fields: Slices(whole, axis, extents)}
	return l.backedBy(types.Tensor{Shape: whole.Shape, DType: d})
}

func mayEqual(a, b types.Dim) bool { return !a.Differs(b) }

// PaddedOffsets returns the element at which each field of [Padded] begins, and then the length of
// their backing.
func PaddedOffsets(d tensor.DType, shapes []types.Shape, alignment int) []types.Dim {
	unit := types.Int(max(alignment/max(d.Size(), 1), 1))
	offsets := make([]types.Dim, len(shapes)+1)
	for i, shape := range shapes {
		offsets[i+1] = offsets[i].Add(shape.Len().CeilDiv(unit).Mul(unit))
	}
	return offsets
}

// Padded lays dense fields end to end in a vector. Every field, the last too, is padded to a
// multiple of alignment bytes.
func Padded(d tensor.DType, shapes []types.Shape, alignment int) (Layout, error) {
	if err := checkShapes(d, shapes); err != nil {
		return Layout{}, err
	}
	if alignment <= 0 || alignment&(alignment-1) != 0 {
		return Layout{}, fmt.Errorf("the alignment must be a power of two, but is %d", alignment)
	}
	var l Layout
	offsets := PaddedOffsets(d, shapes, alignment)
	for i, shape := range shapes {
		l.Fields = append(l.Fields, Dense(offsets[i], shape))
		end := offsets[i].Add(shape.Len())
		if end != offsets[i+1] {
			l.Padding = append(l.Padding, Dense(end, types.Shape{offsets[i+1].Sub(end)}))
		}
	}
	return l.backedBy(types.Tensor{Shape: types.Shape{offsets[len(shapes)]}, DType: d})
}

func checkShapes(d tensor.DType, shapes []types.Shape) error {
	if d.Size() == 0 {
		return fmt.Errorf("unsupported dtype %q", d)
	}
	if len(shapes) == 0 {
		return ErrNoFields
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
