package ops

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

type (
	splitAttrs struct {
		IndicesOrSections ir.Literal `attr:",required"`
		Axis              int
	}
	repeatAttrs struct {
		Repeats types.Dim `attr:",required"`
		optionalAxis
	}
	tileAttrs struct {
		Reps []types.Dim `attr:",required"`
	}
	dynTileAttrs  struct{ Reps ir.Literal }
	meshgridAttrs struct{ Indexing string }
)

var (
	_ = composite("concatenate(data)", "Joins a tuple of tensors along an axis.", AxisAttrs{},
		func(b *ir.Builder, a AxisAttrs, args []*ir.Value) *ir.Value {
			return Joined(b, a.Axis, nonEmpty(b, args[0])...)
		})
	_ = composite("stack(data)", "Joins a tuple of tensors along a new axis.", AxisAttrs{}, lowerStack)
	_ = composite("split(data)", "The tuple of a number of equal parts, or of the parts between a list of positions.",
		splitAttrs{}, lowerSplit)
	_ = composite("repeat(data)", "Repeats each element along an axis.", repeatAttrs{},
		func(b *ir.Builder, a repeatAttrs, args []*ir.Value) *ir.Value {
			rank := b.Tensor(args[0]).Rank()
			times := requireDims(b, "repeats", []types.Dim{a.Repeats})[0]
			return repeated(b, args[0], unitShape(rank), unitShape(rank).With(b.Axis(a.required(b), rank), times))
		})
	_ = composite("tile(data)", "Repeats the whole tensor along each of its last axes, adding axes if reps is longer.", tileAttrs{},
		func(b *ir.Builder, a tileAttrs, args []*ir.Value) *ir.Value {
			return Tiled(b, args[0], requireDims(b, "reps", a.Reps))
		})
	_ = composite("dyn.tile(data, reps)", "tile by a vector.", dynTileAttrs{},
		func(b *ir.Builder, _ dynTileAttrs, args []*ir.Value) *ir.Value {
			return Tiled(b, args[0], dimsOf(b, args[1]))
		})
	_ = composite("meshgrid(data)", `Stretches each of a tuple of vectors over the grid of them all. "xy" swaps the first two axes.`,
		meshgridAttrs{"ij"}, lowerMeshgrid)
)

func lowerStack(b *ir.Builder, a AxisAttrs, args []*ir.Value) *ir.Value {
	parts := nonEmpty(b, args[0])
	first := b.Tensor(parts[0]).Shape
	for i, part := range parts {
		sameShape(b, first, b.Tensor(part).Shape, "the parts")
		parts[i] = Expanded(b, part, a.Axis)
	}
	return Joined(b, a.Axis, parts...)
}

// Unstacked returns the slices of x along an axis of constant extent, each without that axis.
func Unstacked(b *ir.Builder, x *ir.Value, axis int) []*ir.Value {
	t := b.Tensor(x)
	axis = b.Axis(axis, t.Rank())
	n, ok := t.Shape[axis].Const()
	if !ok || n > maxParts {
		b.Failf("axis %d of %v must have a constant extent, of at most %d", axis, t, maxParts)
	}
	parts := make([]*ir.Value, n)
	for i := range parts {
		parts[i] = Squeezed(b, Sliced(b, x, axis, types.Int(i), types.Int(1)), axis)
	}
	return parts
}

func lowerSplit(b *ir.Builder, a splitAttrs, args []*ir.Value) *ir.Value {
	x := b.Tensor(args[0])
	axis := b.Axis(a.Axis, x.Rank())
	var parts []*ir.Value
	var begin types.Dim
	for _, end := range append(a.cuts(b, x.Shape[axis]), x.Shape[axis]) {
		b.AtMost(begin, end, "the positions must be in order, and within the axis")
		parts = append(parts, Sliced(b, args[0], axis, begin, end.Sub(begin)))
		begin = end
	}
	return ir.NewTuple(parts...)
}

// cuts returns the positions between the parts of an axis.
func (a splitAttrs) cuts(b *ir.Builder, extent types.Dim) (cuts []types.Dim) {
	if positions, ok := a.IndicesOrSections.(ir.Array); ok {
		for _, position := range positions {
			cuts = append(cuts, types.Int(literalInt(b, "indices_or_sections", position)))
		}
		return cuts
	}
	sections := literalInt(b, "indices_or_sections", a.IndicesOrSections)
	if sections < 1 || sections > maxParts {
		b.Failf("the number of sections must be from 1 to %d, but is %d", maxParts, sections)
	}
	each := divideExactly(b, extent, types.Int(sections), "the axis")
	for i := range sections - 1 {
		cuts = append(cuts, each.Mul(types.Int(i+1)))
	}
	return cuts
}

func literalInt(b *ir.Builder, attribute string, l ir.Literal) int64 {
	n, ok := ir.Integer(l)
	if !ok {
		b.Failf("attribute %s: want an integer", attribute)
	}
	return n
}

// Tiled repeats the whole of x along each axis, as NumPy's tile does.
func Tiled(b *ir.Builder, x *ir.Value, reps []types.Dim) *ir.Value {
	shape := b.Tensor(x).Shape
	rank := max(len(shape), len(reps))
	x = Reshaped(b, x, append(unitShape(rank-len(shape)), shape...)...)
	return repeated(b, x, append(unitShape(rank-len(reps)), reps...), unitShape(rank))
}

// repeated repeats x in two ways. Along axis i, it repeats each element each[i]
// times, and then the whole axis whole[i] times. It does so by inserting axes
// of extent 1, broadcasting them, and merging them again.
func repeated(b *ir.Builder, x *ir.Value, whole, each types.Shape) *ir.Value {
	var spaced, stretched, merged types.Shape
	one := types.Int(1)
	for axis, n := range x.Shape() {
		b.AtMost(types.Int(0), types.Min(whole[axis], each[axis]), "the number of repeats is negative")
		for _, d := range [][2]types.Dim{{one, whole[axis]}, {n, n}, {one, each[axis]}} {
			if d[1] != one {
				spaced, stretched = append(spaced, d[0]), append(stretched, d[1])
			}
		}
		merged = append(merged, whole[axis].Mul(n).Mul(each[axis]))
	}
	if slices.Equal(merged, x.Shape()) {
		return x
	}
	return Reshaped(b, Stretched(b, Reshaped(b, x, spaced...), stretched...), merged...)
}

func lowerMeshgrid(b *ir.Builder, a meshgridAttrs, args []*ir.Value) *ir.Value {
	oneOf(&b.Checker, "indexing", a.Indexing, "ij", "xy")
	vectors := nonEmpty(b, args[0])
	axes := axesBetween(0, len(vectors))
	grid := unitShape(len(vectors))
	if a.Indexing == "xy" && len(axes) > 1 {
		axes[0], axes[1] = 1, 0
	}
	for i, v := range vectors {
		grid[axes[i]] = b.Ranked(v, "each operand", 0, 1).Shape.Len()
	}
	for i, axis := range axes {
		vectors[i] = Stretched(b, Reshaped(b, vectors[i], unitShape(len(grid)).With(axis, grid[axis])...), grid...)
	}
	return ir.NewTuple(vectors...)
}
