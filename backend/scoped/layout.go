// Package scoped places several tensors in one backing buffer, so that they can be joined into one
// operand, and parted again, without a copy.
//
// A [Layout] says where each tensor, or field, lies in the backing. A [Step] allocates a layout on a
// device, and hands out each field once. [Backing.Concat] and [Backing.Split] then check that tensors
// are the fields, in place of copying them.
//
// This package is for Go code. A compiled program uses the scoped operators of package ops/memory,
// which share its layouts and its checks, and whose backings are parts of the arena.
package scoped

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/backing"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Layout is a dense tensor, its Backing, and the disjoint Fields within it. Its Padding covers the
// rest of the backing.
type Layout = backing.Layout

// A Field is a view of the backing, with an Offset, a Shape and Strides that count elements.
type Field = backing.Field

// Padded lays dense fields end to end in a vector, each padded to a multiple of
// [backend.Alignment] bytes. An elementwise operation, such as an all-reduce, can then take them
// all at once.
func Padded(d tensor.DType, shapes []types.Shape) (Layout, error) {
	return backing.Padded(d, shapes, backend.Alignment)
}

// Sliced makes the fields exact slices along one axis, so that the backing is their concatenation.
// On the other axes they all take the first one's extents. Extents that are known to differ are an
// error, and those that are not known to be equal are for the caller to check.
func Sliced(d tensor.DType, shapes []types.Shape, axis int) (Layout, error) {
	return backing.Sliced(d, shapes, axis)
}
