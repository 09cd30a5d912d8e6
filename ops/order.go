package ops

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	sortAttrs struct {
		Axis     int
		IsAscend bool
		DType    tensor.DType
	}
	topKAttrs struct {
		K types.Dim `attr:",required"`
		topKOptions
	}
	dynTopKAttrs struct {
		K ir.Literal
		topKOptions
	}
	topKOptions struct {
		sortAttrs
		RetType string
	}
	uniqueAttrs struct{ Sorted, ReturnCounts bool }
)

var (
	sortDefaults = sortAttrs{Axis: -1, IsAscend: true}
	topKDefaults = topKOptions{sortAttrs{Axis: -1}, "both"}
)

var (
	_ = composite("sort(data)", "Sorts along an axis. NaN is the greatest.", sortDefaults,
		func(b *ir.Builder, a sortAttrs, args []*ir.Value) *ir.Value {
			return topKOptions{a, "values"}.apply(b, args[0], a.extent(b, args[0]))
		})
	_ = composite("argsort(data)", "The positions that sort an axis. Equal elements keep their order.", sortDefaults,
		func(b *ir.Builder, a sortAttrs, args []*ir.Value) *ir.Value {
			return topKOptions{a, "indices"}.apply(b, args[0], a.extent(b, args[0]))
		})
	_ = composite("topk(data)", `The first k of a sort, or all if k is below 1, as "values", "indices" or a tuple of "both".`,
		topKAttrs{topKOptions: topKDefaults}, func(b *ir.Builder, a topKAttrs, args []*ir.Value) *ir.Value {
			return a.apply(b, args[0], orAll(requireDims(b, "k", []types.Dim{a.K})[0], a.extent(b, args[0])))
		})
	_ = composite("dyn.topk(data, k)", "topk, with k as a tensor of one element.", dynTopKAttrs{topKOptions: topKDefaults},
		func(b *ir.Builder, a dynTopKAttrs, args []*ir.Value) *ir.Value {
			integers.require(&b.Checker, args[1])
			k := asScalar(b, args[1], tensor.Int64, "k")
			n := a.extent(b, args[0])
			if known, ok := KnownDims(k); ok {
				return a.apply(b, args[0], orAll(known[0], n))
			}
			return a.apply(b, args[0], b.Bind(Where.Of(b, Less.Of(b, k, integer(1)), index(b, n), k)))
		})
	_ = unary("argwhere(condition)", "The int32 coordinates of the elements that are not 0, as (count, rank).",
		func(b *ir.Builder, x *ir.Value) *ir.Value { return Converted(b, Nonzero(b, x), tensor.Int32) })
	_ = composite("unique(data)", "(values, first indices, inverse, count, and counts if asked) of a vector. "+
		"Each list is as long as the data, and all but the inverse are valid only up to the count.",
		uniqueAttrs{Sorted: true}, lowerUnique)
)

func (a sortAttrs) extent(b *ir.Builder, x *ir.Value) types.Dim {
	t := b.Tensor(x)
	return t.Shape[b.Axis(a.Axis, t.Rank())]
}

// orAll returns k if it is positive, and otherwise n.
func orAll(k, n types.Dim) types.Dim {
	one := types.Int(1)
	k = types.Max(k, types.Int(0))
	return k.Add(one.Sub(types.Min(k, one)).Mul(n))
}

func (a topKOptions) apply(b *ir.Builder, x *ir.Value, count types.Dim) *ir.Value {
	oneOf(&b.Checker, "ret_type", a.RetType, "both", "values", "indices")
	values, positions := Sorted(b, x, a.Axis, count, !a.IsAscend)
	if a.RetType == "values" {
		return values
	}
	positions = Converted(b, positions, requireAttr(b, "dtype", a.DType))
	if a.RetType == "indices" {
		return positions
	}
	return ir.NewTuple(values, positions)
}

// Sorted returns the first count elements of x in order along an axis, and their int64 positions.
// Equal elements keep their order.
func Sorted(b *ir.Builder, x *ir.Value, axis int, count types.Dim, descending bool) (values, positions *ir.Value) {
	rows := Moved(b, x, axis, -1)
	positions = KernelSort.Call(b, SortKernelAttrs{kernel.Sort{Descending: descending}, count}, rows)
	return Moved(b, Gathered(b, rows, positions, -1), -1, axis), Moved(b, positions, -1, axis)
}

// argsort returns the positions that put a vector in increasing order.
func argsort(b *ir.Builder, v *ir.Value) *ir.Value {
	return KernelSort.Call(b, SortKernelAttrs{Count: v.Shape()[0]}, v)
}

// countTrue returns how many of a vector of bools are true before each, and in all.
func countTrue(b *ir.Builder, flags *ir.Value) (before, total *ir.Value) {
	ones := Converted(b, flags, tensor.Int64)
	before = Scanned(b, ones, 0, kernel.Scan{Op: kernel.Sum, Exclusive: true})
	return before, Reduced(b, ones, kernel.Reduce{Op: kernel.Sum, Axes: []int{0}}, false)
}

// Nonzero returns the int64 coordinates of the elements of x that are not 0, in row-major order,
// as (count, rank).
func Nonzero(b *ir.Builder, x *ir.Value) *ir.Value {
	flags := Converted(b, flattened(b, x), tensor.Bool)
	shape := x.Shape()
	slots, total := countTrue(b, flags)
	count := b.Bind(total)
	b.AtMost(count, shape.Len(), "more elements were found than there are") // The planner takes this for a bound.
	one := types.Int(1)
	slots = Where.Of(b, flags, slots, total) // The position of each zero goes to a spare last slot.
	found := Scattered(b, filled(b, integer(0), count.Add(one)), slots, Positions(b, 1, 0, shape.Len()), 0, kernel.Replace)
	column := Reshaped(b, Sliced(b, found, 0, types.Int(0), count), count, one)
	return Mod.Of(b, Divide.Of(b, column, Extents(b, tensor.Int64, shape.Strides())), Extents(b, tensor.Int64, shape))
}

// Distinct describes the different slices of a tensor along its first axis. Each list is as long
// as that axis, and all but Inverse are valid only up to Count. All but Values are int64.
type Distinct struct {
	Values  *ir.Value
	First   *ir.Value // Where each value first occurs.
	Inverse *ir.Value // Which value each slice is.
	Counts  *ir.Value // How often each value occurs.
	Count   *ir.Value // A scalar.
}

// Unique finds the different slices of x along its first axis. They come in
// lexicographic order if sorted is set, and otherwise in the order in which
// they first occur.
//
// It sorts the slices, by one stable sort for each column from the last to the
// first. It then marks each slice that differs from the one before it, and
// numbers the runs by a running sum of the marks.
func Unique(b *ir.Builder, x *ir.Value, sorted bool) Distinct {
	shape := b.Ranked(x, "the data", 1, ir.MaxRank).Shape
	n := shape[0]
	zero := integer(0)
	one := integer(1)
	take := func(x, indices *ir.Value) *ir.Value { return Taken(b, x, indices, 0, kernel.Clamp) }
	collect := func(start, slots, values *ir.Value, op kernel.Reducer) *ir.Value {
		return Scattered(b, filled(b, start, n), slots, values, 0, op)
	}
	at := Positions(b, 1, 0, n)
	rows := Reshaped(b, x, n, shape[1:].Len())
	order := at
	for _, column := range slices.Backward(Unstacked(b, rows, 1)) { // Each sort is stable.
		order = take(order, argsort(b, take(column, order)))
	}
	rows = take(rows, order)
	differs := NotEqual.Of(b, rows, take(rows, Subtract.Of(b, at, one)))
	starts := BitwiseOr.Of(b, Reduced(b, differs, kernel.Reduce{Op: kernel.Maximum, Axes: []int{1}}, false), Equal.Of(b, at, zero))
	before, count := countTrue(b, starts)
	inverse := collect(zero, order, Where.Of(b, starts, before, Subtract.Of(b, before, one)), kernel.Replace)
	first := collect(index(b, n), inverse, at, kernel.Minimum)
	if !sorted {
		order = argsort(b, first)
		first, inverse = take(first, order), take(argsort(b, order), inverse)
	}
	return Distinct{take(x, first), first, inverse, collect(zero, inverse, filled(b, one, n), kernel.Sum), count}
}

func lowerUnique(b *ir.Builder, a uniqueAttrs, args []*ir.Value) *ir.Value {
	b.Ranked(args[0], "the data", 1, 1)
	d := Unique(b, args[0], a.Sorted)
	lists := []*ir.Value{d.First, d.Inverse, flattened(b, d.Count)}
	if a.ReturnCounts {
		lists = append(lists, d.Counts)
	}
	fields := []*ir.Value{d.Values}
	for _, list := range lists {
		fields = append(fields, Converted(b, list, tensor.Int32))
	}
	return ir.NewTuple(fields...)
}
