package ops

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// longestAxis is more elements than any machine holds. A bound beyond it means
// the end of the axis, and a step beyond it takes one element. So both can be
// clamped to it, which keeps arithmetic on them from overflowing.
const longestAxis = 1 << 48

type (
	stridedSliceAttrs struct {
		Begin, End []*types.Dim `attr:",required"`
		Strides    []*int
		SliceMode  string
		Axes       []int
	}
	dynSliceAttrs struct {
		Begin, End, Strides ir.Literal
		SliceMode           string
		Axes                ir.Literal
	}
	reverseSequenceAttrs struct{ SeqAxis, BatchAxis int }
)

var (
	_ = composite("strided_slice(data)", `Python's slice of the given axes, or of the leading ones. With slice_mode "size", `+
		"end holds lengths, a negative one is the rest, and strides are 1.", stridedSliceAttrs{SliceMode: "end"}, lowerStridedSlice)
	_ = composite("dyn.strided_slice(data, begin, end, strides)", "strided_slice of the leading axes, by vectors.",
		dynSliceAttrs{SliceMode: "end"}, lowerDynStridedSlice)
	_ = composite("slice_like(data, shape_like)", "Cuts the given axes, or the leading ones, to the second operand's extents.",
		optionalAxes{}, lowerSliceLike)
	_ = composite("reverse(data)", "Reverses an axis.", optionalAxis{},
		func(b *ir.Builder, a optionalAxis, args []*ir.Value) *ir.Value {
			return Reversed(b, args[0], a.required(b))
		})
	_ = composite("reverse_sequence(data, seq_lengths)", "Reverses the first seq_lengths[i] elements of entry i of the batch.",
		reverseSequenceAttrs{SeqAxis: 1}, lowerReverseSequence)
)

// strided returns x[begin:end:step] along an axis, as Python does: a negative bound counts from
// the end, and then both clamp to the axis.
func strided(b *ir.Builder, x *ir.Value, axis int, begin, end types.Dim, step int) *ir.Value {
	axis = b.Axis(axis, b.Tensor(x).Rank())
	if step == 0 {
		b.Failf("the step along axis %d must not be 0", axis)
	}
	n := x.Shape()[axis]
	begin = fromStart(begin, n)
	end = fromStart(end, n)
	step = min(max(step, -longestAxis), longestAxis)
	// A slice that starts past its end is empty wherever that is, so each bound clamps on one side.
	if step > 0 {
		begin = types.Max(begin, types.Int(0))
		end = types.Min(end, n)
	} else {
		begin = types.Min(begin, n.Sub(types.Int(1)))
		end = types.Max(end, types.Int(-1))
	}
	return sliceView(b, x, SliceAttrs{Axis: axis, Begin: begin, Extent: stepsBetween(begin, end, int64(step)), Step: step})
}

// sliceView applies [ViewSlice], in its simplest form.
func sliceView(b *ir.Builder, x *ir.Value, a SliceAttrs) *ir.Value {
	if a.Extent.Is(0) {
		a.Begin = types.Int(0)
	}
	if a.Step == 1 || a.Extent.AtMost(types.Int(1)) {
		return Sliced(b, x, a.Axis, a.Begin, a.Extent)
	}
	return ViewSlice.Call(b, a, x)
}

// fromStart returns a position along an axis of n elements, given one that counts from the end
// if it is negative.
func fromStart(position, n types.Dim) types.Dim {
	zero := types.Int(0)
	switch c, constant := position.Const(); {
	case constant && c >= longestAxis:
		return n
	case constant && c <= -longestAxis:
		return types.Int(-1)
	}
	negative := types.Min(types.Max(zero.Sub(position), zero), types.Int(1))
	return position.Add(negative.Mul(n))
}

// StridedBy returns Python's x[begin:end:step] along an axis, given integer scalars. It is a view
// if the step is a constant, and its extent is known before the run if the bounds are known to [KnownDims] too.
func StridedBy(b *ir.Builder, x *ir.Value, axis int, begin, end, step *ir.Value) *ir.Value {
	axis = b.Axis(axis, b.Tensor(x).Rank())
	begin = asScalar(b, begin, tensor.Int64, "the beginning")
	end = asScalar(b, end, tensor.Int64, "the end")
	step = asScalar(b, step, tensor.Int64, "the step")
	from, knownBegin := KnownDims(begin)
	to, knownEnd := KnownDims(end)
	fixed := step.Constant()
	if fixed != nil && knownBegin && knownEnd {
		return strided(b, x, axis, from[0], to[0], int(fixed.At(0).Int()))
	}
	n := index(b, x.Shape()[axis])
	zero := integer(0)
	low := Where.Of(b, Less.Of(b, step, zero), integer(-1), zero)
	high := Add.Of(b, n, low)
	place := func(bound *ir.Value) *ir.Value {
		return Minimum.Of(b, Maximum.Of(b, scalarFromStart(b, bound, n), low), high)
	}
	begin = place(begin)
	first := Maximum.Of(b, begin, zero) // It is -1 only if the slice is empty.
	count := stepsBetweenScalars(b, begin, place(end), step)
	if fixed == nil || fixed.At(0).Float() == 0 || math.Abs(fixed.At(0).Float()) > math.MaxInt32 {
		positions := Add.Of(b, Multiply.Of(b, Positions(b, 1, 0, count), step), first)
		return Taken(b, x, positions, axis, kernel.Clamp)
	}
	return sliceView(b, x, SliceAttrs{Axis: axis, Begin: b.Bind(first), Extent: count, Step: int(fixed.At(0).Int())})
}

// scalarFromStart is [fromStart] for int64 scalars.
func scalarFromStart(b *ir.Builder, position, n *ir.Value) *ir.Value {
	return Where.Of(b, Less.Of(b, position, integer(0)), Add.Of(b, position, n), position)
}

// Reversed returns x backwards along an axis.
func Reversed(b *ir.Builder, x *ir.Value, axis int) *ir.Value {
	return strided(b, x, axis, types.Int(longestAxis), types.Int(-longestAxis), -1)
}

// sizedSlice reports whether a slice's ends are lengths.
func sizedSlice(b *ir.Builder, mode string) bool {
	return lookUpAttr(b, "slice_mode", mode, map[string]bool{"end": false, "size": true})
}

func lowerStridedSlice(b *ir.Builder, a stridedSliceAttrs, args []*ir.Value) *ir.Value {
	x := args[0]
	sized := sizedSlice(b, a.SliceMode)
	axes := a.Axes
	if axes == nil {
		axes = axesBetween(0, max(len(a.Begin), len(a.End)))
	} else if len(a.Begin) != len(axes) || len(a.End) != len(axes) {
		b.Failf("begin and end must have an entry for each of the axes %v", axes)
	}
	for i, axis := range distinctAxes(b, axes, b.Tensor(x).Rank()) {
		step := entry(a.Strides, i, 1)
		first := types.Int(0)
		last := types.Int(longestAxis)
		if sized {
			step = 1
		} else if step < 0 {
			first = last
			last = types.Int(-longestAxis)
		}
		bounds := requireDims(b, "begin or end", []types.Dim{entry(a.Begin, i, first), entry(a.End, i, last)})
		begin, end := bounds[0], bounds[1]
		if sized {
			x = strided(b, x, axis, begin, last, 1)
			begin = first
			if end.AtMost(types.Int(-1)) {
				continue
			}
		}
		x = strided(b, x, axis, begin, end, step)
	}
	return x
}

// entry returns element i of a list attribute, or a default if that is None or missing.
func entry[T any](list []*T, i int, otherwise T) T {
	if i < len(list) && list[i] != nil {
		return *list[i]
	}
	return otherwise
}

func lowerDynStridedSlice(b *ir.Builder, a dynSliceAttrs, args []*ir.Value) *ir.Value {
	x := args[0]
	sized := sizedSlice(b, a.SliceMode)
	begins := elements(b, args[1], "begin")
	ends := elements(b, args[2], "end")
	steps := elements(b, args[3], "strides")
	if t := b.Tensor(x); len(ends) != len(begins) || len(begins) > t.Rank() {
		b.Failf("begin and end must be equally long, and no longer than the rank of %v, but have %d and %d elements",
			t, len(begins), len(ends))
	}
	zero := integer(0)
	one := integer(1)
	rest := integer(longestAxis)
	for axis, begin := range begins {
		end, step := ends[axis], one
		if sized {
			x = StridedBy(b, x, axis, begin, rest, one)
			begin = zero
			end = Where.Of(b, Less.Of(b, end, zero), rest, end)
		} else if axis < len(steps) {
			step = steps[axis]
		}
		x = StridedBy(b, x, axis, begin, end, step)
	}
	return x
}

func lowerSliceLike(b *ir.Builder, a optionalAxes, args []*ir.Value) *ir.Value {
	x := args[0]
	other := b.Tensor(args[1])
	rank := b.Tensor(x).Rank()
	if a.Axes == nil {
		a.Axes = axesBetween(0, min(rank, other.Rank()))
	}
	for _, axis := range distinctAxes(b, a.Axes, rank) {
		x = Sliced(b, x, axis, types.Int(0), other.Shape[b.Axis(axis, other.Rank())])
	}
	return x
}

func lowerReverseSequence(b *ir.Builder, a reverseSequenceAttrs, args []*ir.Value) *ir.Value {
	x := b.Tensor(args[0])
	axes := distinctAxes(b, []int{a.SeqAxis, a.BatchAxis}, x.Rank())
	n := x.Shape[axes[0]]
	integers.require(&b.Checker, args[1])
	lengths := Converted(b, alignVector(b, args[1], args[0], axes[1], "seq_lengths"), tensor.Int64)
	last := Subtract.Of(b, Minimum.Of(b, lengths, index(b, n)), integer(1))
	at := Positions(b, x.Rank(), axes[0], n)
	from := Where.Of(b, LessEqual.Of(b, at, last), Subtract.Of(b, last, at), at)
	return KernelGather.Call(b, kernel.Gather{Axis: axes[0], Mode: kernel.Clamp}, args[0], from)
}
