package ops

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Each function in this file applies one primitive, unless that would do
// nothing. Decompositions, importers and passes all build with them.

// Float returns the scalar constant x, in the given dtype.
func Float(d tensor.DType, x float64) *ir.Value {
	return ir.NewConst(tensor.FromScalar(tensor.FloatScalar(d, x)))
}

// Int returns the scalar constant n, in the given dtype.
func Int(d tensor.DType, n int64) *ir.Value {
	return ir.NewConst(tensor.FromScalar(tensor.IntScalar(d, n)))
}

// Extent returns a dimension as a scalar of the given dtype.
func Extent(b *ir.Builder, d tensor.DType, n types.Dim) *ir.Value {
	if c, ok := n.Const(); ok {
		return Int(d, c)
	}
	return ShapeValue.Call(b, ValueAttrs{Dims: []types.Dim{n}, DType: d})
}

// Converted returns x in the given dtype.
func Converted(b *ir.Builder, x *ir.Value, d tensor.DType) *ir.Value {
	if b.Tensor(x).DType == d {
		return x
	}
	return Cast.Call(b, CastAttrs{d}, x)
}

// Reshaped returns x in the given shape.
func Reshaped(b *ir.Builder, x *ir.Value, shape ...types.Dim) *ir.Value {
	if slices.Equal(b.Tensor(x).Shape, shape) {
		return x
	}
	return ViewReshape.Call(b, ShapeAttrs{append(types.Shape{}, shape...)}, x)
}

// Stretched returns x broadcast to the given shape.
func Stretched(b *ir.Builder, x *ir.Value, shape ...types.Dim) *ir.Value {
	if slices.Equal(b.Tensor(x).Shape, shape) {
		return x
	}
	return ViewBroadcast.Call(b, ShapeAttrs{append(types.Shape{}, shape...)}, x)
}

// Permuted returns x with axis axes[i] as its axis i.
func Permuted(b *ir.Builder, x *ir.Value, axes ...int) *ir.Value {
	if len(axes) == b.Tensor(x).Rank() && isIdentity(axes) {
		return x
	}
	return ViewTranspose.Call(b, AxesAttrs{slices.Clone(axes)}, x)
}

// Moved returns x with one axis moved to another position. Negative axes count from the end.
func Moved(b *ir.Builder, x *ir.Value, from, to int) *ir.Value {
	rank := b.Tensor(x).Rank()
	from, to = b.Axis(from, rank), b.Axis(to, rank)
	axes := make([]int, 0, rank)
	for axis := range rank {
		if axis != from {
			axes = append(axes, axis)
		}
	}
	return Permuted(b, x, slices.Insert(axes, to, from)...)
}

// Sliced returns extent elements of x along an axis, from begin.
func Sliced(b *ir.Builder, x *ir.Value, axis int, begin, extent types.Dim) *ir.Value {
	axis = b.Axis(axis, b.Tensor(x).Rank())
	if begin.Is(0) && extent == x.Shape()[axis] {
		return x
	}
	return ViewSlice.Call(b, SliceAttrs{Axis: axis, Begin: begin, Extent: extent, Step: 1}, x)
}

// Joined returns the parts concatenated along an axis.
func Joined(b *ir.Builder, axis int, parts ...*ir.Value) *ir.Value {
	if len(parts) == 0 {
		b.Failf("there is nothing to concatenate")
	}
	axis = b.Axis(axis, b.Tensor(parts[0]).Rank())
	if len(parts) == 1 {
		return parts[0]
	}
	return TensorConcat.Call(b, AxisAttrs{axis}, ir.NewTuple(slices.Clone(parts)...))
}
