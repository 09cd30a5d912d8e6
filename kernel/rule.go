package kernel

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Checker is told what a shape rule requires. The same rule serves type inference, where extents
// are symbolic and a requirement may have to wait until they are known, and [Kernel.Check], where
// they are numbers. A method does not return if its requirement is certainly not met.
type Checker interface {
	Failf(format string, args ...any)
	// Equal requires a == b. The reason says what a failure means, as "the inner dimensions differ".
	Equal(a, b types.Dim, reason string)
	// AtMost requires a <= b.
	AtMost(a, b types.Dim, reason string)
	// Broadcast returns the shape that all of shapes stretch to, by NumPy's rule.
	Broadcast(shapes ...types.Shape) types.Shape
	// Stretch requires that from broadcasts to to.
	Stretch(from, to types.Shape)
}

// Open holds the facts about a family's value that its parameters and operands
// do not determine, such as how many positions a [Sort] keeps. They come from
// an operator's attributes, or from the result of a [Call]. A rule reads only
// those that it needs.
type Open struct {
	DType tensor.DType // It may be 0, for the usual one.
	// Shape gives the last extents of the value. Any of them may be [types.Any].
	Shape types.Shape
	// Ceil makes a [Pool] keep a last window that overhangs, if it starts before the trailing padding.
	Ceil bool
	// Banded says that the kernel computes one band of rows of an image. The
	// padding of the first spatial axis is then not known until the launch, so
	// the rule accepts the extent in Shape for that axis without checking it.
	Banded bool
}

// extent returns the i-th extent from the end, counting from 1, if it is given.
func (o Open) extent(i int) (types.Dim, bool) {
	if i > len(o.Shape) {
		return types.Dim{}, false
	}
	d := fromEnd(o.Shape, i)
	return d, d != types.Any
}

// A callChecker is the [Checker] that [Kernel.Check] uses. A call has been
// broadcast already, so shapes that must broadcast must be equal.
type callChecker struct{}

// A refusal carries an error from a [callChecker] out of a rule.
type refusal struct{ err error }

// checkRule applies a family's rule to a call.
func checkRule(f Family, in []types.Tensor, value types.Tensor) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.err
		default:
			panic(r)
		}
	}()
	want := Infer(f, callChecker{}, in, Open{DType: value.DType, Shape: value.Shape})
	if !slices.Equal(value.Shape, want.Shape) {
		return fmt.Errorf("the result's shape is %v, want %v", value.Shape, want.Shape)
	}
	return wantDType("the value's", value.DType, want.DType)
}

func (callChecker) Failf(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func (c callChecker) Equal(a, b types.Dim, reason string) {
	if a != b || !a.Valid() {
		c.Failf("%s: %v is not %v", reason, a, b)
	}
}

func (c callChecker) AtMost(a, b types.Dim, reason string) {
	if !a.AtMost(b) {
		c.Failf("%s: %v is more than %v", reason, a, b)
	}
}

func (c callChecker) Broadcast(shapes ...types.Shape) types.Shape {
	for _, shape := range shapes[1:] {
		c.Stretch(shape, shapes[0])
	}
	return shapes[0]
}

func (c callChecker) Stretch(from, to types.Shape) {
	if !slices.Equal(from, to) {
		c.Failf("shape %v has not been broadcast to %v", from, to)
	}
}

// These state what several rules require.

func requireOneOf[T ~string](c Checker, parameter string, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		c.Failf("%s must be one of %q, but is %q", parameter, slices.Clone(allowed), value)
	}
}

// anyRank is an upper bound on a rank that allows all.
const anyRank = math.MaxInt

func requireRank(c Checker, what string, t types.Tensor, low, high int) {
	switch {
	case low <= t.Rank() && t.Rank() <= high:
	case low == high:
		c.Failf("%s must have rank %d, but is %v", what, low, t)
	case high == anyRank:
		c.Failf("%s must have rank %d or more, but is %v", what, low, t)
	default:
		c.Failf("%s must have rank %d to %d, but is %v", what, low, high, t)
	}
}

func requireAxis(c Checker, axis, rank int) {
	if axis < 0 || axis >= rank {
		c.Failf("axis %d is out of range for rank %d", axis, rank)
	}
}

// requireSameDType returns the dtype that the operands share.
func requireSameDType(c Checker, operands ...types.Tensor) tensor.DType {
	for _, t := range operands[1:] {
		if t.DType != operands[0].DType {
			c.Failf("operands must have one dtype, but are %v and %v", operands[0], t)
		}
	}
	return operands[0].DType
}

func requireFloats(c Checker, operands ...types.Tensor) {
	if !requireSameDType(c, operands...).IsFloat() {
		c.Failf("want floats, got %v", operands[0])
	}
}

// requireIndices checks the indices into some data along an axis.
func requireIndices(c Checker, axis int, data, indices types.Tensor) {
	requireAxis(c, axis, data.Rank())
	if !indices.DType.IsInteger() {
		c.Failf("want integers as indices, got %v", indices)
	}
	requireRank(c, "the indices", indices, data.Rank(), data.Rank())
}
