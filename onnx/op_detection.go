package onnx

import (
	"cmp"
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var detectionOperators = operatorTable{title: "Detection", converters: map[string]converter{
	"NonMaxSuppression": single(suppress),
	"RoiAlign":          single(roiAlign),
	"MaxRoiPool":        single(maxRoiPool),
}}

// optionalScalar returns the one element of input i, or nil if it has none.
func (n *node) optionalScalar(i int) *ir.Value {
	if v := n.nilIfEmpty(n.optional(i)); v != nil {
		return n.scalar(v)
	}
	return nil
}

func suppress(n *node) *ir.Value {
	scores := n.ranked(1, 3, 3)
	boxes := n.requireShape(n.in(0), "the boxes", n.dim(scores, 0), n.dim(scores, 2), types.Int(4))
	limit := n.relu(n.cast(cmp.Or(n.optionalScalar(2), ops.Int(tensor.Int64, 0)), tensor.Int64))
	operands := []*ir.Value{boxes, scores, cmp.Or(n.optionalScalar(3), like(boxes, 0))}
	f := kernel.Suppress{Centred: n.flag("center_point_box", false)}
	if threshold := n.optionalScalar(4); threshold != nil {
		f.Thresholded = true
		operands = append(operands, threshold)
	}
	var picks *ir.Value
	if n.runs(f) && scores.DType() == tensor.Float32 {
		picks = ops.KernelSuppress.Call(n.Builder, ops.SuppressKernelAttrs{Suppress: f, Count: n.lesser(limit, n.dim(scores, 2))}, operands...)
	} else {
		picks = n.suppressInLoop(f, operands, limit)
	}
	kept := n.atMost(like(picks, 0), picks)
	found := ops.Unstacked(n.Builder, n.nonZeroCoordinates(kept), 0)
	row := n.add(n.mul(found[0], n.dimLike(picks, n.dim(picks, 1))), found[1])
	at := n.add(n.mul(row, n.dimLike(picks, n.dim(picks, 2))), found[2])
	return n.stack(1, found[0], found[1], n.lookUp(n.flat(picks), at, 0))
}

// lesser returns the lesser of an extent and an int64 scalar that is not negative.
func (im *importer) lesser(scalar *ir.Value, extent types.Dim) types.Dim {
	switch c := im.static.Constant(scalar); {
	case c == nil:
		least := im.Bind(im.min(scalar, im.dimLike(scalar, extent)))
		im.AtMost(least, extent, "more boxes are wanted than there are") // The planner takes this for a bound.
		return least
	case c.At(0).Int() >= math.MaxInt32: // That is how exporters say that there is no limit.
		return extent
	default:
		return types.Min(types.Int(c.At(0).Int()), extent)
	}
}

// suppressInLoop computes a [kernel.Suppress] for a device that lacks it. It picks the best box that is
// left in every class of every image at once, and drops those that overlap it, until none is left.
func (n *node) suppressInLoop(f kernel.Suppress, operands []*ir.Value, limit *ir.Value) *ir.Value {
	scores, overlap := operands[1], operands[2]
	eligible := n.equal(scores, scores)
	if f.Thresholded {
		eligible = n.less(operands[3], scores)
	}
	scores = n.max(scores, like(scores, -math.MaxFloat32))
	corners := n.corners(n.unsqueeze(operands[0], 1), f.Centred)
	picks := n.roll(loop{
		limit: limit, condition: n.total(kernel.Maximum, eligible), carried: []*ir.Value{eligible},
		body: func(_ *ir.Value, state []*ir.Value) step {
			best := n.reduce(kernel.ArgMax, n.where(state[0], scores, negativeInfinity(scores)), 2)
			dropped := n.or(n.equal(n.positions(scores, 2), best), n.less(overlap, n.overlaps(corners, best)))
			left := n.and(state[0], n.op(ops.BitwiseNot, dropped))
			pick := n.where(n.reduce(kernel.Maximum, state[0], 2), best, like(best, -1))
			return step{condition: n.total(kernel.Maximum, left), carried: []*ir.Value{left}, rows: []*ir.Value{n.squeeze(pick, 2)}}
		},
	})[1]
	return n.move(picks, 0, 2)
}

// corners returns the two low coordinates of each box, and then the two high ones.
func (b builder) corners(boxes *ir.Value, centred bool) (corners [4]*ir.Value) {
	given := ops.Unstacked(b.Builder, boxes, -1)
	for i := range 2 {
		p, q := given[i], given[2+i]
		if centred {
			corners[i] = b.sub(p, b.scaled(q, 0.5))
			corners[2+i] = b.add(p, b.scaled(q, 0.5))
		} else {
			corners[i] = b.min(p, q)
			corners[2+i] = b.max(p, q)
		}
	}
	return corners
}

// overlaps returns the intersection over the union of each box and the chosen one.
func (b builder) overlaps(boxes [4]*ir.Value, chosen *ir.Value) *ir.Value {
	var own, shared [4]*ir.Value
	for i, side := range boxes {
		own[i] = b.gather(side, chosen, 2, kernel.Clamp)
		if i < 2 {
			shared[i] = b.max(side, own[i])
		} else {
			shared[i] = b.min(side, own[i])
		}
	}
	area := func(c [4]*ir.Value) *ir.Value { return b.mul(b.relu(b.sub(c[2], c[0])), b.relu(b.sub(c[3], c[1]))) }
	intersection := area(shared)
	return b.div(intersection, b.sub(b.add(area(boxes), area(own)), intersection))
}

func roiAlign(n *node) *ir.Value {
	x, regions := n.ranked(0, 4, 4), n.ranked(1, 2, 2)
	f := kernel.Regions{
		Pooling: kernel.MeanOfSamples, Rows: n.count("output_height", 1), Columns: n.count("output_width", 1),
		Samples: max(n.int("sampling_ratio", 0), 0),
		Thin:    n.opset >= 16 && n.choice("coordinate_transformation_mode", "half_pixel", "output_half_pixel") == "half_pixel",
	}
	if n.choice("mode", "avg", "max") == "max" {
		f.Pooling = kernel.GreatestTerm
	}
	data := n.widened(x)
	regions = n.scaled(n.cast(regions, data.DType()), n.float("spatial_scale", 1))
	if f.Thin {
		regions = n.shifted(regions, -0.5)
	}
	images := n.lookUp(n.iota(n.dim(x, 0)), n.ranked(2, 1, 1), 0) // The look-up checks them.
	if n.runs(f) && data.DType() == tensor.Float32 {
		return n.cast(n.pooledRegions(f, data, regions, images), x.DType())
	}
	return n.cast(n.alignInLoop(f, data, regions, images), x.DType())
}

// pooledRegions applies f to images whose channels come first, as those of the result do.
func (b builder) pooledRegions(f kernel.Regions, x, regions, images *ir.Value) *ir.Value {
	return b.move(ops.KernelRegions.Call(b.Builder, f, b.move(x, 1, 3), regions, images), 3, 1)
}

// alignInLoop is [builder.pooledRegions] by samples, a region at a time, where there is no kernel for it.
func (n *node) alignInLoop(f kernel.Regions, x, regions, images *ir.Value) *ir.Value {
	cells := types.Ints(f.Rows, f.Columns)
	space := x.Shape().Permute([]int{0, 2, 3})
	data := n.reshape(n.move(x, 1, 0), one, n.dim(x, 1), space.Len())
	return n.scanRows(nil, []*ir.Value{regions, images}, func(_, rows []*ir.Value) step {
		var grid types.Shape // (cells, samples) along each axis.
		var coordinates [2]*ir.Value
		for i := range coordinates {
			start := n.pick(rows[0], 0, types.Int(1-i))
			length := n.sub(n.pick(rows[0], 0, types.Int(3-i)), start)
			if !f.Thin {
				length = n.max(length, like(data, 1))
			}
			cell := n.div(length, n.dimLike(data, cells[i]))
			samples := types.Int(f.Samples)
			if f.Samples == 0 {
				samples = n.Bind(n.relu(n.cast(n.op(ops.Ceil, cell), tensor.Int64)))
			}
			index := func(axis int, extent types.Dim) *ir.Value {
				return n.cast(ops.Positions(n.Builder, 4, axis, extent), data.DType())
			}
			inside := n.div(n.mul(n.shifted(index(2*i+1, samples), 0.5), cell), n.dimLike(data, samples))
			coordinates[i] = n.add(n.add(start, n.mul(index(2*i, cells[i]), cell)), inside)
			grid = append(grid, cells[i], samples)
		}
		axes := [][]tap{{{at: n.reshape(rows[1], one, one)}}}
		for i, at := range coordinates {
			axes = append(axes, n.regionTaps(n.reshape(n.stretch(at, grid...), one, grid.Len()), space[1+i]))
		}
		return step{rows: []*ir.Value{n.pooledSamples(n.terms(data, space, axes), grid, f.Pooling == kernel.GreatestTerm)}}
	})[0]
}

// regionTaps returns the taps of RoiAlign's linear interpolation. A coordinate
// up to one element outside the data reads the edge, and one further out reads
// 0.
func (b builder) regionTaps(at *ir.Value, extent types.Dim) []tap {
	near := b.and(b.atMost(like(at, -1), at), b.atMost(at, b.dimLike(at, extent)))
	taps := b.within(b.neighbours("linear", b.clip(at, like(at, 0), b.dimLike(at, extent.Sub(one)))), extent, false)
	for i := range taps {
		taps[i].inside = near
	}
	return taps
}

// pooledSamples returns the mean or the greatest of the samples in each cell, or 0 if it has none.
func (b builder) pooledSamples(terms []*ir.Value, grid types.Shape, greatest bool) *ir.Value {
	merge, pool := ops.Add, kernel.Mean
	if greatest {
		merge, pool = ops.Maximum, kernel.Maximum
	}
	y := b.squeeze(b.reduce(pool, b.regroup(b.combine(merge, terms), 2, 1, grid...), 3, 5), 0, 3, 5)
	return b.where(b.less(like(y, 0), b.dimLike(y, grid.Len())), y, like(y, 0))
}

func maxRoiPool(n *node) *ir.Value {
	n.require("pooled_shape")
	x := n.ranked(0, 4, 4)
	cells := n.each("pooled_shape", 2, 1)
	scale := n.float("spatial_scale", 1)
	regions := n.widened(n.ranked(1, 2, 2))
	f := kernel.Regions{Pooling: kernel.GreatestPixel, Rows: cells[0], Columns: cells[1]}
	if n.runs(f) && x.DType() != tensor.Float64 {
		images := n.lookUp(n.iota(n.dim(x, 0)), n.cast(n.pick(regions, 1, zero), tensor.Int64), 0) // The look-up checks them.
		corners := n.scaled(n.cast(n.slice(regions, 1, one, types.Int(4)), tensor.Float32), scale)
		return n.cast(n.pooledRegions(f, n.widened(x), corners, images), x.DType())
	}
	return n.scanRows(nil, []*ir.Value{regions}, func(_, rows []*ir.Value) step {
		field := func(i int) *ir.Value { return n.pick(rows[0], 0, types.Int(i)) }
		y := n.lookUp(x, n.cast(field(0), tensor.Int64), 0)
		for i, count := range cells {
			start := n.op(ops.Round, n.scaled(field(2-i), scale))
			end := n.op(ops.Round, n.scaled(field(4-i), scale))
			size := n.div(n.max(n.shifted(n.sub(end, start), 1), like(start, 1)), like(start, float64(count)))
			y = n.unsqueeze(y, 1+i)
			cell := n.cast(ops.Positions(n.Builder, 4, 1+i, types.Int(count)), start.DType())
			at := n.sub(n.cast(n.positions(y, 2+i), start.DType()), start)
			inside := n.and(n.atMost(n.op(ops.Floor, n.mul(cell, size)), at), n.less(at, n.op(ops.Ceil, n.mul(n.shifted(cell, 1), size))))
			y = n.squeeze(n.reduce(kernel.Maximum, n.where(inside, y, negativeInfinity(y)), 2+i), 2+i)
		}
		return step{rows: []*ir.Value{n.where(n.equal(y, negativeInfinity(y)), like(y, 0), y)}}
	})[0]
}
