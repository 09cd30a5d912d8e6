package strided

import (
	"slices"

	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// Regrouped follows a reshape with an operand that is broadcast. Given a shape own that broadcasts to from,
// it returns the shape of the same elements that broadcasts to to. It reports false unless own has either
// all or none of each [Group]. For example, when (2, 3, 4) becomes (6, 4), (4) becomes (1, 4), but (3, 4)
// cannot follow.
func Regrouped(own, from, to types.Shape) (types.Shape, bool) {
	own = match.Padded(own, len(from))
	shape := match.Padded(nil, len(to))
	for _, g := range Regroup(from, to) {
		if extents := own.Permute(g.From); slices.Equal(extents, from.Permute(g.From)) {
			for _, axis := range g.To {
				shape[axis] = to[axis]
			}
		} else if !extents.Len().Is(1) {
			return nil, false
		}
	}
	return shape, shape.Len() == own.Len()
}

// Permute returns the list whose element i is s[axes[i]].
func Permute[T any](s []T, axes []int) []T {
	permuted := make([]T, len(axes))
	for i, axis := range axes {
		permuted[i] = s[axis]
	}
	return permuted
}

// Inverse returns the permutation that undoes axes.
func Inverse(axes []int) []int {
	undo := make([]int, len(axes))
	for i, axis := range axes {
		undo[axis] = i
	}
	return undo
}

// A Group is the axes on each side of a reshape that hold the same elements.
type Group struct{ From, To []int }

// Regroup splits a reshape into the smallest groups that it can prove, in order. Axes of extent 1
// are in none. The shapes are known to hold equally many elements.
func Regroup(from, to types.Shape) []Group {
	var groups []Group
	a, b := LongAxes(from), LongAxes(to)
	for len(a) > 0 && len(b) > 0 {
		i, j := 1, 1
		for {
			x := from.Permute(a[:i]).Len()
			y := to.Permute(b[:j]).Len()
			if x == y {
				break
			}
			if _, divides := y.Quotient(x); i < len(a) && (divides || j == len(b)) {
				i++
			} else if j < len(b) {
				j++
			} else {
				break
			}
		}
		groups = append(groups, Group{a[:i], b[:j]})
		a = a[i:]
		b = b[j:]
	}
	if len(a) > 0 || len(b) > 0 { // Their extents will turn out to be 1, or there are no elements.
		groups = append(groups, Group{a, b})
	}
	return groups
}

// LongAxes returns the axes whose extents are not known to be 1.
func LongAxes(shape types.Shape) []int {
	var axes []int
	for axis, extent := range shape {
		if !extent.Is(1) {
			axes = append(axes, axis)
		}
	}
	return axes
}
