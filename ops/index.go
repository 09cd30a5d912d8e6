package ops

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

type (
	takeAttrs struct {
		BatchDims int
		optionalAxis
		Mode string
	}
	gatherNDAttrs struct {
		BatchDims int
		IndexRank *int
	}
	scatterAttrs struct {
		Axis      int
		Reduction string
	}
	scatterNDAttrs struct{ Mode string }
)

var (
	takeModes       = map[string]kernel.IndexMode{"clip": kernel.Clamp, "wrap": kernel.Wrap, "fast": kernel.Strict}
	scatterReducers = map[string]kernel.Reducer{
		"update": kernel.Replace, "add": kernel.Sum, "mul": kernel.Product, "min": kernel.Minimum, "max": kernel.Maximum,
	}
)

var (
	_ = composite("take(data, indices)", `Replaces an axis, or with None all of them, by the indices' axes. Out of range, `+
		`an index clamps ("clip"), wraps ("wrap"), or stops the run unless it counts from the end ("fast").`, takeAttrs{Mode: "clip"},
		func(b *ir.Builder, a takeAttrs, args []*ir.Value) *ir.Value {
			x, axis := a.orFlattened(b, args[0])
			if a.BatchDims < 0 {
				a.BatchDims += b.Tensor(args[1]).Rank()
			}
			return takenInBatches(b, x, args[1], axis, a.BatchDims, lookUpAttr(b, "mode", a.Mode, takeModes))
		})
	_ = composite("gather(data, indices)", "Each element is the data's at the same place, but for its index along the axis.",
		optionalAxis{}, func(b *ir.Builder, a optionalAxis, args []*ir.Value) *ir.Value {
			return Gathered(b, args[0], args[1], a.required(b))
		})
	_ = composite("gather_nd(data, indices)",
		"Indexes the axes after batch_dims by coordinates that lie along the first axis of the indices.",
		gatherNDAttrs{}, func(b *ir.Builder, a gatherNDAttrs, args []*ir.Value) *ir.Value {
			indices := args[1]
			shape := b.Ranked(indices, "the indices", 1, ir.MaxRank).Shape
			if a.IndexRank != nil {
				indices = Reshaped(b, indices, shape.With(0, types.Int(*a.IndexRank))...)
			}
			return GatheredAt(b, args[0], Unstacked(b, indices, 0), a.BatchDims)
		})
	_ = composite("adv_index(inputs)", "Indexes the first of a tuple of tensors by the rest, which broadcast together.", ir.NoAttrs{},
		func(b *ir.Builder, _ ir.NoAttrs, args []*ir.Value) *ir.Value {
			inputs := nonEmpty(b, args[0])
			return GatheredAt(b, inputs[0], inputs[1:], 0)
		})
	_ = deducing("scatter_elements(data, indices, updates)", `Merges updates into a copy of the data where gather would read, `+
		`by "update", "add", "mul", "min", "max" or "mean", which counts the data's element.`,
		scatterAttrs{Reduction: "update"}, elementUpdates, lowerScatterElements)
	_ = deducing("scatter_nd(data, indices, updates)", `Merges updates into a copy of the data where gather_nd would read, `+
		`by "update", "add", "mul", "min" or "max".`, scatterNDAttrs{"update"},
		sliceUpdates, func(b *ir.Builder, a scatterNDAttrs, args []*ir.Value) *ir.Value {
			return ScatteredAt(b, args[0], Unstacked(b, args[1], 0), args[2], lookUpAttr(b, "mode", a.Mode, scatterReducers))
		})
)

// Taken replaces an axis of x by the axes of the indices, as NumPy's take does. It is a view if
// there is one index, which is known to [KnownDims], or if the indices are evenly spaced constants.
func Taken(b *ir.Builder, x, indices *ir.Value, axis int, mode kernel.IndexMode) *ir.Value {
	return takenInBatches(b, x, indices, axis, 0, mode)
}

// takenInBatches is [Taken], where x and the indices share some leading axes.
func takenInBatches(b *ir.Builder, x, indices *ir.Value, axis, batch int, mode kernel.IndexMode) *ir.Value {
	from, picks := b.Tensor(x).Shape, b.Tensor(indices).Shape
	axis = b.Axis(axis, len(from))
	if batch < 0 || batch > min(axis, len(picks)) {
		b.Failf("there cannot be %d batch axes, with axis %d and indices of shape %v", batch, axis, picks)
	}
	sameShape(b, from[:batch], picks[:batch], "the batch axes")
	outer := from[:axis]
	n := from[axis]
	inner := from[axis+1:]
	picks = picks[batch:]
	shape := slices.Concat(outer, picks, inner)
	if indices.Shape().Len().Is(1) {
		if known, ok := KnownDims(indices); ok {
			return Reshaped(b, Sliced(b, x, axis, resolveIndex(b, known[0], n, mode), types.Int(1)), shape...)
		}
	}
	if slice, ok := progression(indices, n); ok && batch == 0 {
		slice.Axis = axis
		return Reshaped(b, ViewSlice.Call(b, slice, x), shape...)
	}
	if len(picks) == 0 {
		picks = unitShape(1)
	}
	// Only axes of extent 1 are added, so neither operand is copied, whatever its strides.
	x = Reshaped(b, x, slices.Concat(outer, unitShape(len(picks)-1), from[axis:])...)
	indices = Reshaped(b, indices, slices.Concat(from[:batch], unitShape(axis-batch), picks, unitShape(len(inner)))...)
	return Reshaped(b, KernelGather.Call(b, kernel.Gather{Axis: axis + len(picks) - 1, Mode: mode}, x, indices), shape...)
}

// progression returns the slice that picks what some indices do, if they are constants that are evenly
// spaced, and certainly within an axis of n elements.
func progression(indices *ir.Value, n types.Dim) (SliceAttrs, bool) {
	c := indices.Constant()
	if c == nil || c.Len() < 2 || !c.DType().IsInteger() {
		return SliceAttrs{}, false
	}
	first := c.At(0).Int()
	step := c.At(1).Int() - first
	for i := range c.Len() {
		if at := c.At(i).Int(); at < 0 || at > longestAxis || at != first+int64(i)*step {
			return SliceAttrs{}, false
		}
	}
	greatest := max(first, c.At(c.Len()-1).Int())
	return SliceAttrs{Begin: types.Int(first), Extent: types.Int(c.Len()), Step: int(step)}, step != 0 && types.Int(greatest+1).AtMost(n)
}

// resolveIndex returns the position that an index means along an axis of n elements.
func resolveIndex(b *ir.Builder, i, n types.Dim, mode kernel.IndexMode) types.Dim {
	zero := types.Int(0)
	last := n.Sub(types.Int(1))
	position := fromStart(i, n)
	switch mode {
	case kernel.Clamp:
		position = types.Min(types.Max(i, zero), types.Max(last, zero))
	case kernel.Wrap:
		position = i.Sub(i.FloorDiv(n).Mul(n))
	}
	reason := fmt.Sprintf("index %v is out of range", i)
	b.AtMost(zero, position, reason)
	b.AtMost(position, last, reason)
	return position
}

// Gathered returns one element of x for each index. The element has the same
// coordinates as the index, except along the axis, where its coordinate is the
// index's value. A negative index counts from the end.
func Gathered(b *ir.Builder, x, indices *ir.Value, axis int) *ir.Value {
	rank := b.Tensor(x).Rank()
	axis = b.Axis(axis, rank)
	for other, n := range b.Ranked(indices, "the indices", rank, rank).Shape {
		if other != axis {
			b.AtMost(n, x.Shape()[other], fmt.Sprintf("the indices overhang the data along axis %d", other))
			x = Sliced(b, x, other, types.Int(0), n)
		}
	}
	return KernelGather.Call(b, kernel.Gather{Axis: axis, Mode: kernel.Strict}, x, indices)
}

// Scattered returns a copy of x with each update merged in where [Gathered] would read.
func Scattered(b *ir.Builder, x, indices, updates *ir.Value, axis int, op kernel.Reducer) *ir.Value {
	return KernelScatter.Call(b, kernel.Scatter{Axis: b.Axis(axis, b.Tensor(x).Rank()), Op: op}, x, indices, updates)
}

// elementUpdates deduces the updates of scatter_elements, which has one for each index.
func elementUpdates(b *ir.Builder, _ scatterAttrs, args []*ir.Value) types.Type {
	if len(args) < 2 {
		return nil // Nothing decides the indices.
	}
	return types.Tensor{Shape: b.Tensor(args[1]).Shape, DType: b.Tensor(args[0]).DType}
}

// sliceUpdates deduces the updates of scatter_nd, which have the type of what gather_nd would read.
func sliceUpdates(b *ir.Builder, _ scatterNDAttrs, args []*ir.Value) types.Type {
	if len(args) < 2 {
		return nil // Nothing decides the indices.
	}
	return GatheredAt(b, args[0], Unstacked(b, args[1], 0), 0).Type
}

func lowerScatterElements(b *ir.Builder, a scatterAttrs, args []*ir.Value) *ir.Value {
	x := args[0]
	indices := args[1]
	updates := args[2]
	if a.Reduction != "mean" {
		return Scattered(b, x, indices, updates, a.Axis, lookUpAttr(b, "reduction", a.Reduction, scatterReducers))
	}
	sums := Scattered(b, x, indices, updates, a.Axis, kernel.Sum)
	counts := Scattered(b, filled(b, integer(1), x.Shape()...), indices, filled(b, integer(1), updates.Shape()...), a.Axis, kernel.Sum)
	return Divide.Of(b, sums, Converted(b, counts, x.DType()))
}

// GatheredAt indexes the axes of x that follow its batch axes, each by one tensor of coordinates.
// Those broadcast together, and start with the batch axes. A negative one counts from the end.
func GatheredAt(b *ir.Builder, x *ir.Value, coordinates []*ir.Value, batch int) *ir.Value {
	x, indices := linearised(b, x, coordinates, batch)
	return takenInBatches(b, x, indices, batch, batch, kernel.Strict)
}

// ScatteredAt returns a copy of x with the updates merged in where [GatheredAt] would read.
func ScatteredAt(b *ir.Builder, x *ir.Value, coordinates []*ir.Value, updates *ir.Value, op kernel.Reducer) *ir.Value {
	rows, indices := linearised(b, x, coordinates, 0)
	updated := slices.Concat(indices.Shape(), rows.Shape()[1:])
	sameShape(b, b.Tensor(updates).Shape, updated, "the updates and the elements that they update")
	count := indices.Shape().Len()
	indices = Reshaped(b, indices, unitShape(rows.Rank()).With(0, count)...)
	updates = Reshaped(b, updates, rows.Shape().With(0, count)...)
	return Reshaped(b, Scattered(b, rows, indices, updates, 0, op), x.Shape()...)
}

// linearised merges the axes of x that the coordinates index, and returns indices along that axis.
func linearised(b *ir.Builder, x *ir.Value, coordinates []*ir.Value, first int) (merged, indices *ir.Value) {
	shape := b.Tensor(x).Shape
	if len(coordinates) == 0 || first < 0 || first > len(shape)-len(coordinates) {
		b.Failf("%v cannot be indexed by %d coordinates after %d batch axes", x.Type, len(coordinates), first)
	}
	if len(coordinates) == 1 {
		b.Tensor(coordinates[0])
		return x, coordinates[0]
	}
	end := first + len(coordinates)
	for i, n := range shape[first:end] {
		// Looking the coordinate up in 0, 1, ..., n - 1 checks its range.
		// Otherwise one that is too great for its own axis could still give a
		// valid merged index.
		position := Taken(b, Positions(b, 1, 0, n), coordinates[i], 0, kernel.Strict)
		if i > 0 {
			position = Add.Of(b, Multiply.Of(b, indices, index(b, n)), position)
		}
		indices = position
	}
	return Reshaped(b, x, slices.Concat(shape[:first], types.Shape{shape[first:end].Len()}, shape[end:])...), indices
}
