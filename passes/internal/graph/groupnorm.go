package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// normaliseInPlace computes a group or instance norm of channels-last data by reductions across
// its pixels. The kernel of a norm reads rows, which would cost a transpose each way. Only the
// rounding changes.
func normaliseInPlace(b *ir.Builder, v *ir.Value) *ir.Value {
	norm, ok := ops.KernelNorm.Match(v)
	if !ok || norm.Kind != kernel.LayerNorm || v.DType() != tensor.Float32 || v.Rank() != 3 {
		return nil
	}
	x, axes, ok := transposed(match.BeneathReshape(v.Args[0]))
	if !ok || !isChannelsFirst(axes) || x.Shape()[0] != v.Shape()[0] {
		return nil
	}
	groups := v.Shape()[1]
	size, ok := x.Shape()[x.Rank()-1].Quotient(groups)
	if !ok {
		return nil
	}
	pixels := match.BeneathReshape(x) // With its spatial axes apart, if it has been flattened.
	if last := pixels.Rank() - 1; last < 2 || pixels.Shape()[0] != x.Shape()[0] || pixels.Shape()[last] != x.Shape()[x.Rank()-1] {
		pixels = x
	}
	mean := groupMeans(b, pixels, groups, size)
	distance := ops.Subtract.Of(b, pixels, mean)
	variance := groupMeans(b, ops.Multiply.Of(b, distance, distance), groups, size)
	scale := ops.Divide.Of(b, ops.Float(v.DType(), 1), ops.Sqrt.Of(b, ops.Add.Of(b, variance, ops.Float(v.DType(), norm.Epsilon))))
	// Adding the negative is subtracting again, but is not shared with the distance, which would then be stored.
	y := ops.Multiply.Of(b, ops.Add.Of(b, pixels, ops.Negative.Of(b, mean)), scale)
	return ops.Reshaped(b, ops.Permuted(b, ops.Reshaped(b, y, x.Shape()...), axes...), v.Shape()...)
}

// isChannelsFirst reports whether a transpose makes (n, c, space...) of (n, space..., c).
func isChannelsFirst(axes []int) bool {
	return len(axes) > 2 && axes[0] == 0 && axes[1] == len(axes)-1 && slices.IsSorted(axes[2:])
}

// groupMeans returns, for each channel of (n, space..., groups * size), the mean of its group.
// It takes one axis at a time, which keeps the sums short and so accurate.
func groupMeans(b *ir.Builder, x *ir.Value, groups, size types.Dim) *ir.Value {
	mean := func(x *ir.Value, axis int) *ir.Value {
		if x.Shape()[axis].Is(1) {
			return x
		}
		return ops.KernelReduce.Call(b, kernel.Reduce{Op: kernel.Mean, Axes: []int{axis}}, x)
	}
	for axis := x.Rank() - 2; axis > 0; axis-- {
		x = mean(x, axis)
	}
	split := types.Shape{x.Shape()[0], groups, size}
	return ops.Reshaped(b, ops.Stretched(b, mean(ops.Reshaped(b, x, split...), 2), split...), x.Shape()...)
}
