package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// minEnlargedDepth is the fewest channels for which a smaller product pays for a pass over its result.
const minEnlargedDepth = 64

// enlargeLast returns a rule that applies a pointwise convolution before an image is enlarged,
// instead of after. If the image is joined to others first, as in a feature pyramid, it gets a
// convolution of its own, and the results are added. Only the rounding changes.
func enlargeLast(uses map[*ir.Value]int) ir.Rule {
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		if a, _ := ops.KernelConv.Match(v); a.Groups != 1 || !isPointwise(v) || uses[v.Args[0]] != 1 {
			return nil
		}
		x, w := v.Args[0], v.Args[1]
		if small := beforeEnlarging(x); small != nil {
			return enlargedLike(b, match.Reapply(b, v, small, w), x)
		}
		channels := x.Rank() - 1
		if concat, ok := ops.TensorConcat.Match(x); !ok || concat.Axis != channels {
			return nil
		}
		isApart := func(part *ir.Value) bool { return uses[part] == 1 && beforeEnlarging(part) != nil }
		parts := slices.Collect(x.Operands())
		if !slices.ContainsFunc(parts, isApart) || slices.ContainsFunc(parts, func(p *ir.Value) bool {
			return !slices.Equal(p.Shape()[:channels], x.Shape()[:channels])
		}) {
			return nil
		}
		var sum *ir.Value
		add := func(data, weights *ir.Value) { sum = ops.Affine(b, match.Reapply(b, v, data, weights), nil, sum) }
		var rest, restWeights []*ir.Value
		var begin types.Dim
		for _, part := range parts {
			own := ops.Sliced(b, w, -2, begin, part.Shape()[channels])
			begin = begin.Add(part.Shape()[channels])
			if isApart(part) {
				add(part, own)
			} else {
				rest = append(rest, part)
				restWeights = append(restWeights, own)
			}
		}
		if rest != nil {
			add(ops.Joined(b, channels, rest...), ops.Joined(b, -2, restWeights...))
		}
		return sum
	}
}

// beforeEnlarging returns the image that x interpolates or repeats the pixels of, or nil. That image
// is at most half the size, and has enough channels.
func beforeEnlarging(x *ir.Value) *ir.Value {
	var small *ir.Value
	channels := x.Rank() - 1
	if a, ok := ops.KernelResample.Match(x); ok && a.Axis != channels && x.Args[0].DType() == x.DType() {
		small = x.Args[0]
	} else if ops.ViewReshape.Is(x) && ops.ViewBroadcast.Is(x.Args[0]) {
		repeated, spaced := x.Args[0], x.Args[0].Args[0]
		if match.MatrixOf(repeated)[1] != x.Shape()[channels] || match.MatrixOf(spaced)[1] != x.Shape()[channels] {
			return nil
		}
		small = match.BeneathReshape(spaced)
	}
	if small == nil || small.Rank() != x.Rank() || small.Shape()[channels] != x.Shape()[channels] {
		return nil
	}
	if depth, _ := x.Shape()[channels].Const(); depth < minEnlargedDepth || 2*usualLen(small) > usualLen(x) {
		return nil
	}
	return small
}

// enlargedLike enlarges y as x was enlarged, although it has other channels.
func enlargedLike(b *ir.Builder, y, x *ir.Value) *ir.Value {
	if ops.KernelResample.Is(x) {
		return match.Reapply(b, x, y, x.Args[1], x.Args[2])
	}
	channels := y.Shape()[y.Rank()-1]
	like := func(v *ir.Value) types.Shape { return v.Shape().With(v.Rank()-1, channels) }
	repeated, spaced := x.Args[0], x.Args[0].Args[0]
	return ops.Reshaped(b, ops.Stretched(b, ops.Reshaped(b, y, like(spaced)...), like(repeated)...), like(x)...)
}
