package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// An Interpolation says how [Resized] finds values between elements. Its names are those of
// ONNX's Resize.
type Interpolation struct {
	// Method is "nearest", "linear" or "cubic".
	Method string
	// Coordinates is "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
	// "asymmetric", "tf_half_pixel_for_nn" or "tf_crop_and_resize".
	Coordinates string
	// Rounding finds the nearest element. It is "floor", "ceil", "round_prefer_floor",
	// "round_prefer_ceil" or "round", which takes halves away from zero.
	Rounding       string
	CubicAlpha     float64
	Extrapolation  float64 // What "tf_crop_and_resize" finds outside the data.
	ExcludeOutside bool    // Taps beyond the edges have no weight, instead of repeating the edge.
	Antialias      bool    // The filter widens to cover the elements that shrinking would skip.
}

// A ResizeAxis is what [Resized] does to one axis.
type ResizeAxis struct {
	Axis int
	Size types.Dim
	// Scale is a float scalar that, times the axis's extent, is within half an
	// element of Size. If it is nil, the scale is exactly Size divided by the
	// extent.
	Scale *ir.Value
	// Start and End are the float scalars that "tf_crop_and_resize" crops to. They default to 0 and 1.
	Start, End *ir.Value
}

const (
	nearest = "nearest"
	linear  = "linear"
	cubic   = "cubic"

	halfPixel          = "half_pixel"
	halfPixelSymmetric = "half_pixel_symmetric"
	halfPixelPyTorch   = "pytorch_half_pixel"
	halfPixelTF        = "tf_half_pixel_for_nn"
	alignCorners       = "align_corners"
	asymmetric         = "asymmetric"
	cropAndResize      = "tf_crop_and_resize"

	roundDown     = "floor"
	roundUp       = "ceil"
	roundHalfDown = "round_prefer_floor"
	roundHalfUp   = "round_prefer_ceil"
	roundHalfAway = "round"
)

// Resized changes the extents of some axes of x, one axis at a time. Integers that it
// interpolates are rounded, and limited to the range of their dtype.
func Resized(b *ir.Builder, x *ir.Value, in Interpolation, axes ...ResizeAxis) *ir.Value {
	oneOf(&b.Checker, "the method", in.Method, nearest, linear, cubic)
	oneOf(&b.Checker, "the coordinate transformation", in.Coordinates,
		halfPixel, halfPixelSymmetric, halfPixelPyTorch, halfPixelTF, alignCorners, asymmetric, cropAndResize)
	t := b.Tensor(x)
	changes := in.changes(b, t.Shape, axes)
	// Images are channels-last between convolutions, and each tap is then a whole row of channels.
	order := axesBetween(0, t.Rank())
	if t.Rank() > 2 && !slices.ContainsFunc(changes, func(r axisResize) bool { return r.Axis < 2 }) {
		order = append(slices.Delete(order, 1, 2), 1)
	}
	x = Permuted(b, x, order...)
	if in.Method != nearest {
		x = Converted(b, x, workingDType(t.DType))
	}
	repeats := unitShape(t.Rank())
	for _, r := range slices.Backward(changes) {
		r.Axis = slices.Index(order, r.Axis)
		if factor, ok := r.repeats(); ok {
			repeats[r.Axis] = factor
		} else {
			x = r.apply(x)
		}
	}
	x = repeated(b, x, unitShape(t.Rank()), repeats)
	if x.DType() != t.DType && t.DType.IsInteger() {
		least, greatest := limits(t.DType)
		x = clipped(b, RoundEven.Of(b, x), least, greatest)
	}
	return Permuted(b, Converted(b, x, t.DType), placesIn(order, axesBetween(0, t.Rank()))...)
}

// An axisResize is the part of [Resized] that changes one axis.
type axisResize struct {
	Interpolation
	ResizeAxis
	b      *ir.Builder
	extent types.Dim    // Of the data.
	real   tensor.DType // Of the coordinates.
}

// changes returns an [axisResize] for each of the axes whose elements change.
func (in Interpolation) changes(b *ir.Builder, shape types.Shape, axes []ResizeAxis) (changes []axisResize) {
	var named []int
	for _, a := range axes {
		named = append(named, a.Axis)
	}
	for i, axis := range distinctAxes(b, named, len(shape)) {
		r := axisResize{in, axes[i], b, shape[axis], tensor.Float64}
		r.Axis = axis
		if r.Scale != nil {
			// Divide in the scale's own precision, where 3 / 0.6 is 5, as the model's author saw it.
			r.real = workingDType(r.Scale.DType())
			r.Scale = asScalar(b, r.Scale, r.real, "a scale")
		}
		b.AtMost(types.Min(r.Size, types.Int(1)), r.extent, fmt.Sprintf("axis %d is empty, and so cannot grow", axis))
		if factor, ok := r.factor(); !ok || factor != 1 || in.Coordinates == cropAndResize || in.Coordinates == halfPixelTF {
			changes = append(changes, r)
		}
	}
	return changes
}

// factor returns the scale, if it is a whole number whatever the extent.
func (r axisResize) factor() (int64, bool) {
	quotient, divides := r.Size.Quotient(r.extent)
	n, constant := quotient.Const()
	return n, divides && constant && n > 0 && (r.Scale == nil || isConstant(r.Scale, float64(n)))
}

// repeats returns how many times each element is repeated, if that is all that happens.
func (r axisResize) repeats() (types.Dim, bool) {
	n, ok := r.factor()
	switch r.Coordinates {
	case asymmetric, halfPixelTF:
		ok = ok && r.Rounding == roundDown
	case halfPixel, halfPixelSymmetric, halfPixelPyTorch:
		ok = ok && strings.HasPrefix(r.Rounding, roundHalfAway)
	default:
		ok = false
	}
	return types.Int(n), ok && r.Method == nearest
}

func (r axisResize) apply(x *ir.Value) *ir.Value {
	b := r.b
	at := r.coordinates()
	if r.Method == nearest {
		x = Taken(b, x, Converted(b, r.rounded(at), tensor.Int64), r.Axis, kernel.Clamp)
	} else {
		positions, weights := r.taps(Expanded(b, at, 1))
		positions = Converted(b, positions, tensor.Int64)
		weights = Converted(b, weights, x.DType())
		x = KernelResample.Call(b, kernel.Resample{Axis: r.Axis}, x, positions, weights)
	}
	if r.Coordinates == cropAndResize {
		x = Where.Of(b, alignVector(b, r.inside(at), x, r.Axis, "the coordinates"), x, scalarLike(x, r.Extrapolation))
	}
	return x
}

func (r axisResize) number(x float64) *ir.Value { return Float(r.real, x) }

func (r axisResize) dim(n types.Dim) *ir.Value { return Extent(r.b, r.real, n) }

func (r axisResize) plus(x *ir.Value, y float64) *ir.Value { return Add.Of(r.b, x, r.number(y)) }

// last returns the coordinate of the data's last element.
func (r axisResize) last() *ir.Value { return r.dim(r.extent.Sub(types.Int(1))) }

func (r axisResize) inside(at *ir.Value) *ir.Value {
	return BitwiseAnd.Of(r.b, LessEqual.Of(r.b, r.number(0), at), LessEqual.Of(r.b, at, r.last()))
}

// unscaled divides x by the scale. It multiplies first, so that a whole or a half is exact.
func (r axisResize) unscaled(x *ir.Value) *ir.Value {
	if r.Scale != nil {
		return Divide.Of(r.b, x, r.Scale)
	}
	return Divide.Of(r.b, Multiply.Of(r.b, x, r.dim(r.extent)), r.dim(r.Size))
}

// coordinates returns where each element of the result lies in the data.
func (r axisResize) coordinates() *ir.Value {
	b := r.b
	i := Converted(b, Positions(b, 1, 0, r.Size), r.real)
	length := r.dim(r.Size)
	unlessLengthOne := func(at, alone *ir.Value) *ir.Value { return Where.Of(b, Less.Of(b, r.number(1), length), at, alone) }
	spread := func(span *ir.Value) *ir.Value { return Divide.Of(b, Multiply.Of(b, i, span), r.plus(length, -1)) }
	switch r.Coordinates {
	case asymmetric:
		return r.unscaled(i)
	case halfPixelTF:
		return r.unscaled(r.plus(i, 0.5))
	case alignCorners:
		return unlessLengthOne(spread(r.last()), r.number(0))
	case cropAndResize:
		start := Multiply.Of(b, asScalar(b, cmp.Or(r.Start, r.number(0)), r.real, "the start of a crop"), r.last())
		span := Subtract.Of(b, Multiply.Of(b, asScalar(b, cmp.Or(r.End, r.number(1)), r.real, "the end of a crop"), r.last()), start)
		return Add.Of(b, start, unlessLengthOne(spread(span), Multiply.Of(b, span, r.number(0.5))))
	}
	at := r.plus(r.unscaled(r.plus(i, 0.5)), -0.5)
	switch r.Coordinates {
	case halfPixelPyTorch: // A result of one element reads the first, even if the scale asked for a little more.
		return unlessLengthOne(at, r.number(0))
	case halfPixelSymmetric:
		exact := length // The length that the result would have if it were not a whole number.
		if r.Scale != nil {
			exact = Multiply.Of(b, r.dim(r.extent), r.Scale)
		}
		return Add.Of(b, at, r.unscaled(Multiply.Of(b, Subtract.Of(b, exact, length), r.number(0.5))))
	}
	return at
}

func (r axisResize) rounded(at *ir.Value) *ir.Value {
	oneOf(&r.b.Checker, "the rounding", r.Rounding, roundDown, roundUp, roundHalfDown, roundHalfUp, roundHalfAway)
	switch r.Rounding {
	case roundDown:
		return Floor.Of(r.b, at)
	case roundUp:
		return Ceil.Of(r.b, at)
	case roundHalfDown:
		return Ceil.Of(r.b, r.plus(at, -0.5))
	case roundHalfUp:
		return Floor.Of(r.b, r.plus(at, 0.5))
	}
	return Round.Of(r.b, at)
}

// taps returns the positions around each of a column of coordinates, and their weights.
func (r axisResize) taps(at *ir.Value) (positions, weights *ir.Value) {
	b := r.b
	radius := r.radius()
	offsets := Subtract.Of(b, Converted(b, Positions(b, 2, 1, radius.Add(radius)), r.real), r.dim(radius.Sub(types.Int(1))))
	positions = Add.Of(b, Floor.Of(b, at), offsets)
	distance := Abs.Of(b, Subtract.Of(b, positions, at))
	if r.Antialias {
		distance = Divide.Of(b, distance, Maximum.Of(b, r.unscaled(r.number(1)), r.number(1)))
	}
	weights = r.filter(distance)
	if r.ExcludeOutside {
		weights = Where.Of(b, r.inside(positions), weights, r.number(0))
	}
	if r.Antialias || r.ExcludeOutside {
		weights = Divide.Of(b, weights, Reduced(b, weights, kernel.Reduce{Op: kernel.Sum, Axes: []int{1}}, true))
	}
	if idle := r.idleTaps(weights); idle != nil {
		return r.withoutIdleTaps(positions, weights, idle)
	}
	return positions, weights
}

// idleTaps says which taps are no part of the interpolation, or is nil if there can be none. They
// are those that are excluded, that lie beyond a widened filter, or that reach for a neighbour
// along an axis that keeps its size, such as the batch.
func (r axisResize) idleTaps(weights *ir.Value) *ir.Value {
	_, isMultiple := r.factor()
	growth, isFixed := r.Size.Sub(r.extent).Const()
	mayKeepSize := growth == 0 && isFixed || !isFixed && !isMultiple
	switch {
	case r.Antialias || r.ExcludeOutside:
		return Equal.Of(r.b, weights, r.number(0))
	case mayKeepSize:
		keepsSize := Equal.Of(r.b, r.dim(r.Size), r.dim(r.extent))
		return BitwiseAnd.Of(r.b, keepsSize, Equal.Of(r.b, weights, r.number(0)))
	}
	return nil
}

// withoutIdleTaps moves each idle tap onto the heaviest tap of its row, whose weight they then share.
// A weight of 0 would not be enough to leave an element out, since it may be NaN or infinite.
func (r axisResize) withoutIdleTaps(positions, weights, idle *ir.Value) (_, _ *ir.Value) {
	b := r.b
	alongRow := func(op kernel.Reducer, x *ir.Value) *ir.Value {
		return Reduced(b, x, kernel.Reduce{Op: op, Axes: []int{1}}, true)
	}
	heaviest := alongRow(kernel.ArgMax, weights)
	sharing := BitwiseOr.Of(b, idle, Equal.Of(b, Positions(b, 2, 1, weights.Shape()[1]), heaviest))
	share := Divide.Of(b, alongRow(kernel.Maximum, weights), alongRow(kernel.Sum, Converted(b, sharing, r.real)))
	return Where.Of(b, sharing, Gathered(b, positions, heaviest, 1), positions), Where.Of(b, sharing, share, weights)
}

// radius returns enough taps to cover the filter on each side of a coordinate.
func (r axisResize) radius() types.Dim {
	one, two := types.Int(1), types.Int(2)
	radius := one
	if r.Method == cubic {
		radius = two
	}
	if !r.Antialias {
		return radius
	}
	halves := r.Size.Mul(two) // The least that twice the scaled extent can be.
	if r.Scale != nil {
		halves = halves.Sub(one)
	}
	return types.Max(radius, radius.Mul(r.extent).Mul(two).CeilDiv(types.Max(halves, one)))
}

// filter returns the weight of a tap at each distance: a triangle, or Keys's cubic.
func (r axisResize) filter(distance *ir.Value) *ir.Value {
	b, a := r.b, r.CubicAlpha
	if r.Method == linear {
		return Maximum.Of(b, Subtract.Of(b, r.number(1), distance), r.number(0))
	}
	polynomial := func(coefficients ...float64) *ir.Value {
		sum := r.number(coefficients[0])
		for _, c := range coefficients[1:] {
			sum = r.plus(Multiply.Of(b, sum, distance), c)
		}
		return sum
	}
	far := Where.Of(b, Less.Of(b, distance, r.number(2)), polynomial(a, -5*a, 8*a, -4*a), r.number(0))
	return Where.Of(b, Less.Of(b, distance, r.number(1)), polynomial(a+2, -a-3, 0, 1), far)
}
