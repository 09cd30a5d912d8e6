package backing

import (
	"fmt"

	"github.com/tenon/tenon/types"
)

// RequireAt states what must hold for the view got to be field i of a layout, which is want. The two
// must have one rank. Since a layout's fields are disjoint, views that pass cannot overlap.
//
// It calls equal with each pair of dimensions that must be equal, and with what is wrong if they are
// not. The compiler turns a pair that it cannot decide into a check that the program runs.
func RequireAt(i int, got, want Field, equal func(a, b types.Dim, reason string)) {
	for axis, extent := range got.Shape {
		equal(extent, want.Shape[axis], fmt.Sprintf("field %d and the backing differ along axis %d", i, axis))
	}
	equal(got.Offset, want.Offset, fmt.Sprintf("field %d does not begin at its own element of the backing", i))
	for axis, extent := range got.Shape {
		if !extent.Is(1) { // No step is ever taken along an axis of one element.
			equal(got.Strides[axis], want.Strides[axis], fmt.Sprintf("field %d has the wrong stride along axis %d", i, axis))
		}
	}
}
