package types

import (
	"fmt"
	"slices"
	"strings"
)

// A Shape lists the extents of a tensor. Shapes are shared: copy one before changing it.
type Shape []Dim

// Ints returns a constant shape.
func Ints[T int | int64](extents ...T) Shape {
	s := make(Shape, len(extents))
	for i, n := range extents {
		s[i] = Int(n)
	}
	return s
}

// Const returns the extents of s, if all are constants.
func (s Shape) Const() ([]int, bool) {
	extents := make([]int, len(s))
	for i, d := range s {
		n, ok := d.Const()
		if !ok {
			return nil, false
		}
		extents[i] = int(n)
	}
	return extents, true
}

// Len returns the number of elements.
func (s Shape) Len() Dim {
	// The constants are multiplied separately, so that the polynomial is scaled
	// only once.
	fixed, varying := Int(1), Int(1)
	for _, d := range s {
		if _, ok := d.Const(); ok {
			fixed = fixed.Mul(d)
		} else {
			varying = varying.Mul(d)
		}
	}
	return varying.Mul(fixed)
}

// Strides returns the row-major strides of s, in elements.
func (s Shape) Strides() Shape {
	strides := make(Shape, len(s))
	step := Int(1)
	for i, d := range slices.Backward(s) {
		strides[i] = step
		if i > 0 {
			step = step.Mul(d)
		}
	}
	return strides
}

// With returns a copy of s that has extent d along axis.
func (s Shape) With(axis int, d Dim) Shape {
	s = slices.Clone(s)
	s[axis] = d
	return s
}

// Permute returns the shape whose extent i is s[axes[i]].
func (s Shape) Permute(axes []int) Shape {
	permuted := make(Shape, len(axes))
	for i, axis := range axes {
		permuted[i] = s[axis]
	}
	return permuted
}

// String returns s as Relay text.
func (s Shape) String() string { return "(" + join(s) + ")" }

func join[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}
