package onnx

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A tap is one of the neighbouring elements that an interpolation reads along
// one axis, for each of many points. Its fields have the shape (batch, points).
type tap struct {
	at     *ir.Value // The positions, in int64.
	weight *ir.Value // It is nil if the weights are all 1.
	// inside is false where the tap lies outside the data, and counts as 0. A weight of 0 would not
	// do that, since the element that is read in its place may be NaN. It is nil if all are inside.
	inside *ir.Value
}

// combinedTaps returns a tap into the flattened space for each way to choose one tap along each axis.
func (b builder) combinedTaps(space types.Shape, axes [][]tap) []tap {
	combined := axes[0]
	for i, taps := range axes[1:] {
		var next []tap
		for _, s := range combined {
			for _, t := range taps {
				at := b.add(b.mul(s.at, b.dimLike(s.at, space[i+1])), t.at)
				next = append(next, tap{at: at, weight: b.weighted(s.weight, t.weight), inside: b.andMasks(s.inside, t.inside)})
			}
		}
		combined = next
	}
	return combined
}

// interpolated returns the sum of the [builder.terms], as (batch, channels, points). Where there are
// several channels, it puts them last, so that each point is a weighted sum of rows. A last row of zeros
// in each image stands for all that lies outside.
func (b builder) interpolated(data *ir.Value, space types.Shape, axes [][]tap) *ir.Value {
	const fewChannels = 3
	batch, channels := b.dim(data, 0), b.dim(data, 1)
	if axes[0][0].weight == nil || channels.AtMost(types.Int(fewChannels)) {
		return b.combine(ops.Add, b.terms(data, space, axes))
	}
	rows := b.pad(b.move(data, 1, 2), 1, zero, one, nil)
	var positions, weights []*ir.Value
	for _, t := range b.combinedTaps(space, axes) {
		if t.inside != nil {
			t.at = b.where(t.inside, t.at, b.dimLike(t.at, space.Len()))
			t.weight = b.where(t.inside, t.weight, like(data, 0))
		}
		first := b.mul(b.positions(t.at, 0), b.dimLike(t.at, b.dim(rows, 1)))
		positions, weights = append(positions, b.flat(b.add(t.at, first))), append(weights, b.flat(t.weight))
	}
	table := func(taps []*ir.Value) *ir.Value { return b.transposed(b.stack(0, taps...)) }
	sums := ops.KernelResample.Call(b.Builder, kernel.Resample{}, b.matrix(rows, 2), table(positions), table(weights))
	return b.move(b.reshape(sums, batch, b.dim(axes[0][0].at, 1), channels), 2, 1)
}

// terms returns the terms whose sum is an interpolation. The data is (batch,
// channels, elements), where the last axis is the flattened space. There is a
// term for each combined tap: the element there, times the tap's weight.
func (b builder) terms(data *ir.Value, space types.Shape, axes [][]tap) []*ir.Value {
	combined := b.combinedTaps(space, axes)
	terms := make([]*ir.Value, len(combined))
	for i, t := range combined {
		terms[i] = b.gather(data, b.unsqueeze(t.at, 1), 2, kernel.Clamp)
		if t.weight != nil {
			terms[i] = b.mul(terms[i], b.unsqueeze(t.weight, 1))
		}
		if t.inside != nil {
			terms[i] = b.where(b.unsqueeze(t.inside, 1), terms[i], like(data, 0))
		}
	}
	return terms
}

// weighted returns x * weight, either of which may be nil.
func (b builder) weighted(x, weight *ir.Value) *ir.Value {
	if x == nil || weight == nil {
		return cmp.Or(x, weight)
	}
	return b.mul(x, weight)
}

// neighbours returns the taps that interpolate at some coordinates, with positions still as floats.
func (b builder) neighbours(mode string, x *ir.Value) []tap {
	if mode == "nearest" {
		return []tap{{at: b.op(ops.RoundEven, x)}}
	}
	low := b.op(ops.Floor, x)
	right := b.sub(x, low)
	left := b.sub(like(x, 1), right)
	if mode == "linear" {
		return []tap{{at: low, weight: left}, {at: b.shifted(low, 1), weight: right}}
	}
	const a = -0.75 // Keys's cubic, at a distance of t, and of 1 + t.
	near := func(t *ir.Value) *ir.Value {
		return b.shifted(b.mul(b.shifted(b.scaled(t, a+2), -a-3), b.square(t)), 1)
	}
	far := func(t, rest *ir.Value) *ir.Value { return b.scaled(b.mul(t, b.square(rest)), a) }
	return []tap{
		{at: b.shifted(low, -1), weight: far(right, left)},
		{at: low, weight: near(right)},
		{at: b.shifted(low, 1), weight: near(left)},
		{at: b.shifted(low, 2), weight: far(left, right)},
	}
}

// within clamps the taps to an axis, and makes their positions int64. A tap
// that lay outside then reads the edge or, if zeros is set, counts as 0.
func (b builder) within(taps []tap, extent types.Dim, zeros bool) []tap {
	for i, t := range taps {
		at := b.clip(t.at, like(t.at, 0), b.dimLike(t.at, extent.Sub(one)))
		if zeros {
			taps[i].inside = b.equal(at, t.at)
		}
		taps[i].at = b.cast(at, tensor.Int64)
	}
	return taps
}

// reflected folds coordinates back and forth into the range from low to low + span.
func (b builder) reflected(x *ir.Value, low float64, span *ir.Value) *ir.Value {
	folded := b.op(ops.FloorMod, b.shifted(x, -low), b.scaled(span, 2))
	folded = b.sub(span, b.op(ops.Abs, b.sub(folded, span)))
	return b.shifted(b.where(b.less(like(x, 0), span), folded, like(x, 0)), low)
}

func gridSample(n *node) *ir.Value {
	x := n.image(0)
	space := x.Shape()[2:]
	grid := n.ranked(1, x.Rank(), x.Rank())
	mode := n.choice("mode", "linear", "nearest", "cubic", "bilinear", "bicubic")
	mode = cmp.Or(map[string]string{"bilinear": "linear", "bicubic": "cubic"}[mode], mode)
	padding := n.choice("padding_mode", "zeros", "border", "reflection")
	corners := n.flag("align_corners", false)
	data := n.regroup(n.widened(x), 2, len(space), space.Len())
	places := grid.Shape()[1 : x.Rank()-1]
	points := n.reshape(n.cast(grid, data.DType()), x.Shape()[0], places.Len(), types.Int(len(space)))
	axes := make([][]tap, len(space))
	for i, extent := range space {
		low := -0.5
		span := n.dimLike(data, extent)
		if corners {
			low = 0
			span = n.dimLike(data, extent.Sub(one))
		}
		at := n.shifted(n.scaled(n.mul(n.shifted(n.pick(points, 2, types.Int(len(space)-1-i)), 1), span), 0.5), low)
		if padding == "border" && mode == "linear" {
			// Otherwise both taps would find the edge, and an infinity there would meet a weight of 0.
			at = n.clip(at, like(at, 0), n.dimLike(at, extent.Sub(one)))
		}
		taps := n.neighbours(mode, at)
		if padding == "reflection" {
			for j := range taps {
				taps[j].at = n.reflected(taps[j].at, low, span)
			}
		}
		axes[i] = n.within(taps, extent, padding == "zeros")
	}
	return n.cast(n.regroup(n.interpolated(data, space, axes), 2, 1, places...), x.DType())
}

func affineGrid(n *node) *ir.Value {
	size := n.extents(n.wholeShape(n.in(1), "the size"), "the size")
	if len(size) != 4 && len(size) != 5 {
		n.Failf("the size must have 4 or 5 extents, but is %v", size)
	}
	space := size[2:]
	corners := n.flag("align_corners", false)
	rank := len(space)
	theta := n.requireShape(n.widened(n.in(0)), "theta", size[0], types.Int(rank), types.Int(rank+1))
	column := func(i int) *ir.Value { return n.unsqueeze(n.pick(theta, 2, types.Int(i)), interval(1, rank+1)...) }
	grid := column(rank)
	for i, extent := range space {
		at := n.cast(ops.Positions(n.Builder, rank+1, i, extent), theta.DType())
		if corners {
			at = n.div(n.scaled(at, 2), n.dimLike(at, types.Max(extent.Sub(one), one)))
		} else {
			at = n.div(n.shifted(n.scaled(at, 2), 1), n.dimLike(at, extent))
		}
		grid = n.add(grid, n.mul(n.shifted(at, -1), column(rank-1-i)))
	}
	return n.cast(grid, n.in(0).DType())
}

// deformConv samples the data under each moved tap, and multiplies the samples by the weights.
func deformConv(n *node) *ir.Value {
	x := n.image(0)
	weights := n.in(1)
	w := n.weightWindow(x, weights)
	space := x.Shape()[2:]
	groups := types.Int(n.count("group", 1))
	sets := types.Int(n.count("offset_group", 1))
	batch := x.Shape()[0]
	channels := x.Shape()[1]
	places := make(types.Shape, len(space))
	for i, extent := range space {
		places[i] = w.places(i, extent)
	}
	images, points := batch.Mul(sets), w.size.Len().Mul(places.Len())
	data := n.reshape(n.widened(x), images, channels.FloorDiv(sets), space.Len())
	offsets := n.reshape(n.cast(n.in(2), data.DType()), images, w.size.Len(), types.Int(len(space)), places.Len())
	axes := make([][]tap, len(space))
	for i, extent := range space {
		usual := n.flat(n.stretch(n.shifted(n.tapPositions(w, i, places[i]), -float64(w.pads[i])), slices.Concat(w.size, places)...))
		at := n.add(n.reshape(n.pick(offsets, 2, types.Int(i)), images, points), n.cast(usual, data.DType()))
		axes[i] = n.within(n.neighbours("linear", at), extent, true)
	}
	samples := n.cast(n.interpolated(data, space, axes), x.DType())
	if mask := n.optional(4); mask != nil {
		samples = n.mul(samples, n.reshape(mask, images, one, points))
	}
	filters := n.dim(weights, 0)
	depth := channels.FloorDiv(groups).Mul(w.size.Len())
	y := n.matmul(n.reshape(weights, groups, filters.FloorDiv(groups), depth), n.reshape(samples, batch, groups, depth, places.Len()))
	y = n.reshape(y, slices.Concat(types.Shape{batch, filters}, places)...)
	if n.optional(3) != nil {
		y = n.add(y, n.along(n.in(3), 1, y.Rank()))
	}
	return y
}
