package ops

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A PadMode says what lies beyond the edges of a tensor.
type PadMode string

// The modes of padding, with what each puts before 1 2 3.
const (
	PadConstant  PadMode = "constant"  // A given value.
	PadEdge      PadMode = "edge"      // 1 1
	PadReflect   PadMode = "reflect"   // 3 2
	PadSymmetric PadMode = "symmetric" // 2 1
	PadWrap      PadMode = "wrap"      // 2 3
)

type (
	padAttrs struct {
		PadWidth [][]types.Dim `attr:",required"`
		PadMode  PadMode
	}
	dynPadAttrs struct {
		PadWidth ir.Literal
		PadMode  PadMode
	}
	mirrorPadAttrs struct {
		Mode     string
		PadWidth [][]types.Dim `attr:",required"`
	}
)

var (
	_ = composite("nn.pad(data, pad_val)", `Pads each axis by a pair of widths, in the mode "constant", "edge", "reflect", `+
		`"symmetric" or "wrap". A negative width crops.`, padAttrs{PadMode: PadConstant},
		func(b *ir.Builder, a padAttrs, args []*ir.Value) *ir.Value {
			return Padded(b, args[0], a.PadMode, padWidths(b, a.PadWidth), args[1])
		})
	_ = composite("dyn.nn.pad(data, pad_width, pad_val)", "nn.pad, with the widths as a matrix.",
		dynPadAttrs{PadMode: PadConstant}, lowerDynPad)
	_ = composite("nn.mirror_pad(data)", `Pads with a mirror image, which repeats the edge if "SYMMETRIC", and not if "REFLECT".`,
		mirrorPadAttrs{Mode: "SYMMETRIC"}, func(b *ir.Builder, a mirrorPadAttrs, args []*ir.Value) *ir.Value {
			mode := lookUpAttr(b, "mode", a.Mode, map[string]PadMode{"SYMMETRIC": PadSymmetric, "REFLECT": PadReflect})
			return Padded(b, args[0], mode, padWidths(b, a.PadWidth), nil)
		})
)

// padWidths returns the first of each pair of widths, and then the second of each.
func padWidths(b *ir.Builder, pairs [][]types.Dim) []types.Dim {
	widths := make([]types.Dim, 2*len(pairs))
	for i, pair := range pairs {
		if len(pair) != 2 {
			b.Failf("pad_width must hold pairs, but holds %v", pair)
		}
		widths[i], widths[len(pairs)+i] = pair[0], pair[1]
	}
	return requireDims(b, "pad_width", widths)
}

func lowerDynPad(b *ir.Builder, a dynPadAttrs, args []*ir.Value) *ir.Value {
	rank := b.Tensor(args[0]).Rank()
	sameShape(b, b.Tensor(args[1]).Shape, types.Ints(rank, 2), "pad_width and a pair for each axis")
	if known, ok := KnownDims(args[1]); ok {
		return Padded(b, args[0], a.PadMode, padWidths(b, slices.Collect(slices.Chunk(known, 2))), args[2])
	}
	return paddedBy(b, args[0], a.PadMode, Reshaped(b, Permuted(b, args[1], 1, 0), types.Int(2*rank)), args[2])
}

// Padded pads x by a width before each axis, and then one after each. A negative width crops,
// before anything is added. The value is that of [PadConstant], and 0 if it is nil.
func Padded(b *ir.Builder, x *ir.Value, mode PadMode, widths []types.Dim, value *ir.Value) *ir.Value {
	var zero types.Dim
	added := make([]types.Dim, len(widths))
	removed := make([]types.Dim, len(widths))
	for i, width := range widths {
		added[i] = types.Max(width, zero)
		removed[i] = types.Max(zero.Sub(width), zero)
	}
	return cropAndPad(b, x, mode, added, removed, value)
}

// paddedBy is [Padded] by an integer vector.
func paddedBy(b *ir.Builder, x *ir.Value, mode PadMode, widths, value *ir.Value) *ir.Value {
	if known, ok := KnownDims(widths); ok {
		return Padded(b, x, mode, known, value)
	}
	integers.require(&b.Checker, widths)
	widths = Converted(b, widths, tensor.Int64)
	added := Maximum.Of(b, widths, integer(0))
	dims := bindEach(b, slices.Concat(elements(b, added, "the widths"), elements(b, Subtract.Of(b, added, widths), "the widths"))...)
	return cropAndPad(b, x, mode, dims[:len(dims)/2], dims[len(dims)/2:], value)
}

// cropAndPad removes elements from the sides of x, and then adds others.
func cropAndPad(b *ir.Builder, x *ir.Value, mode PadMode, added, removed []types.Dim, value *ir.Value) *ir.Value {
	oneOf(&b.Checker, "the mode", mode, PadConstant, PadEdge, PadReflect, PadSymmetric, PadWrap)
	t := b.Tensor(x)
	if len(added) != 2*t.Rank() {
		b.Failf("want two widths for each axis of %v, got %d in all", t, len(added))
	}
	if value == nil || mode != PadConstant {
		value = scalarLike(x, 0)
	}
	value = asScalar(b, value, t.DType, "the padding value")
	for axis, n := range t.Shape {
		cut := removed[axis].Add(removed[t.Rank()+axis])
		b.AtMost(cut, n, fmt.Sprintf("the widths crop more than there is of axis %d", axis))
		x = Sliced(b, x, axis, removed[axis], n.Sub(cut))
	}
	for axis := range t.Shape {
		before, after := added[axis], added[t.Rank()+axis]
		switch {
		case before.Is(0) && after.Is(0):
		case mode == PadConstant:
			x = padWithValue(b, x, axis, before, after, value)
		default:
			x = padWithElements(b, x, axis, before, after, mode)
		}
	}
	return x
}

// padWithValue pads one axis with a value.
func padWithValue(b *ir.Builder, x *ir.Value, axis int, before, after types.Dim, value *ir.Value) *ir.Value {
	border := func(width types.Dim) []*ir.Value {
		if width.Is(0) {
			return nil
		}
		return []*ir.Value{filled(b, value, x.Shape().With(axis, width)...)}
	}
	return Joined(b, axis, slices.Concat(border(before), []*ir.Value{x}, border(after))...)
}

// padWithElements pads one axis with its own elements.
func padWithElements(b *ir.Builder, x *ir.Value, axis int, before, after types.Dim, mode PadMode) *ir.Value {
	n := x.Shape()[axis]
	one := types.Int(1)
	// If each border is shorter than the data, it is a view, and no gather is needed.
	if types.Max(before, after).Add(one).AtMost(n) {
		border := func(width, begin types.Dim, step int) []*ir.Value {
			switch {
			case width.Is(0):
				return nil
			case step == 0:
				return []*ir.Value{Stretched(b, Sliced(b, x, axis, begin, one), x.Shape().With(axis, width)...)}
			}
			return []*ir.Value{ViewSlice.Call(b, SliceAttrs{Axis: axis, Begin: begin, Extent: width, Step: step}, x)}
		}
		// This is where each border starts in the data, and which way it goes.
		borders := map[PadMode]struct {
			first, second types.Dim
			step          int
		}{
			PadEdge:      {types.Int(0), n.Sub(one), 0},
			PadReflect:   {before, n.Sub(types.Int(2)), -1},
			PadSymmetric: {before.Sub(one), n.Sub(one), -1},
			PadWrap:      {n.Sub(before), types.Int(0), 1},
		}[mode]
		parts := slices.Concat(border(before, borders.first, borders.step), []*ir.Value{x}, border(after, borders.second, borders.step))
		return Joined(b, axis, parts...)
	}
	at := Subtract.Of(b, Positions(b, 1, 0, before.Add(n).Add(after)), index(b, before))
	// The mirrored data repeats with a period. Within one period, position i
	// holds the same value as position turn - i.
	period := n.Add(n)
	turn := n.Add(n).Sub(one)
	switch mode {
	case PadEdge:
		return Taken(b, x, at, axis, kernel.Clamp)
	case PadWrap:
		return Taken(b, x, at, axis, kernel.Wrap)
	case PadReflect:
		period = period.Sub(types.Int(2))
		turn = period
	}
	at = FloorMod.Of(b, at, index(b, period))
	return Taken(b, x, Minimum.Of(b, at, Subtract.Of(b, index(b, turn), at)), axis, kernel.Clamp)
}
