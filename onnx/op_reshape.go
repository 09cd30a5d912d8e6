package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A reshaping works out the shape that Reshape gives. Two entries of its operand are not extents:
// a -1 stands for whatever the other entries leave, and a 0 for the data's extent along the same
// axis. They mean that even if the graph computes them, so a symbolic entry may be either.
type reshaping struct {
	*node
	x        *ir.Value
	copyZero bool // Whether 0 has its special meaning.

	inferred  int   // The axis whose entry is the constant -1, or -1 if there is none.
	open      []int // The axes whose entries may be -1 in some runs.
	maybeZero []int // The axes whose entries are symbolic, and would change if they were 0.
}

func reshape(n *node) *ir.Value {
	const what = "the new shape"
	r := &reshaping{node: n, x: n.in(0), copyZero: !n.flag("allowzero", false), inferred: -1}
	shape := n.elements(n.wholeShape(n.in(1), what), what, r.knownEntry, r.unknownEntry)
	shape = r.copyZeros(shape)
	if r.inferred >= 0 {
		for _, axis := range r.open {
			n.natural(shape[axis], "an extent of "+what)
		}
		shape[r.inferred] = r.x.Shape().Len().FloorDiv(shape.Len())
	} else if len(r.open) > 0 {
		shape = r.inferAtRunTime(shape)
	}
	return n.reshape(r.x, shape...)
}

// knownEntry returns the extent for an entry that is a dimension, or 1 for the one that is inferred.
func (r *reshaping) knownEntry(axis int, d types.Dim) types.Dim {
	_, constant := d.Const()
	switch {
	case d.Is(-1) && r.inferred < 0:
		r.inferred = axis
		return one
	case d.Is(0) && r.copyZero:
		return r.dim(r.x, axis)
	case constant:
		return r.natural(d, "an extent of the new shape")
	}
	least := zero
	if r.zeroMatters(axis, d) {
		least = one
	}
	switch {
	case r.supposeOrdinary(d.Sub(least)):
		return d
	case r.static.Natural(d):
		r.maybeZero = append(r.maybeZero, axis)
		return d
	}
	return r.unknownEntry(axis, ops.Extent(r.Builder, tensor.Int64, d))
}

// zeroMatters reports whether the data's extent along an axis may be other than 0 when d is 0.
func (r *reshaping) zeroMatters(axis int, d types.Dim) bool {
	if !r.copyZero || axis >= r.x.Rank() {
		return false
	}
	own := r.x.Shape()[axis]
	if own.AtMost(d) {
		return false
	}
	_, multiple := own.Quotient(d)
	return !multiple
}

// unknownEntry returns the extent for an entry that is an int64 scalar. The
// extent may be -1 at run time, and a symbol may not be negative, so it is a
// symbol minus 1.
func (r *reshaping) unknownEntry(axis int, entry *ir.Value) types.Dim {
	if r.copyZero && axis < r.x.Rank() {
		entry = r.where(r.equal(entry, like(entry, 0)), r.dimLike(entry, r.x.Shape()[axis]), entry)
	}
	r.open = append(r.open, axis)
	return r.Bind(r.shifted(entry, 1)).Sub(one)
}

// copyZeros returns the shape with the data's extent in place of each symbolic
// entry that is 0.
//
// There is one exception. A graph may only regroup the axes of empty data, as
// from (n, 3) to (1, n, 3) with n = 0. Copying an extent would then ask for (1,
// 3, 3), which has elements that the data lacks. ONNX defines no result for
// that, so the zeros are kept.
func (r *reshaping) copyZeros(shape types.Shape) types.Shape {
	if len(r.maybeZero) == 0 {
		return shape
	}
	regroups := r.inferred < 0 && shape.Len() == r.x.Shape().Len()
	if regroups && r.restIsPositive(shape, r.maybeZero[0]) {
		return shape
	}
	copied := slices.Clone(shape)
	for _, axis := range r.maybeZero {
		copied[axis] = r.named(shape[axis].Add(isZero(shape[axis]).Mul(r.x.Shape()[axis])))
	}
	if !regroups {
		return copied
	}
	staysEmpty := isZero(copied.Len())
	for _, axis := range r.maybeZero {
		copied[axis] = r.named(shape[axis].Add(staysEmpty.Mul(copied[axis].Sub(shape[axis]))))
	}
	return copied
}

// restIsPositive reports whether no extent can be 0, other than that along the given axis.
func (r *reshaping) restIsPositive(shape types.Shape, axis int) bool {
	return !slices.ContainsFunc(shape.With(axis, one), func(d types.Dim) bool { return !r.static.Natural(d.Sub(one)) })
}

// isZero returns 1 where d, which is not negative, is 0. It is 0 elsewhere.
func isZero(d types.Dim) types.Dim { return one.Sub(types.Min(d, one)) }

// inferAtRunTime replaces whichever of the open extents turns out to be -1.
func (r *reshaping) inferAtRunTime(shape types.Shape) types.Shape {
	rest := ops.Extent(r.Builder, tensor.Int64, zero.Sub(shape.Len()))
	missing := r.div(r.dimLike(rest, r.x.Shape().Len()), rest)
	for _, axis := range r.open {
		extent := r.dimLike(rest, shape[axis])
		shape[axis] = r.Bind(r.belowZero(extent, missing))
	}
	return shape
}
