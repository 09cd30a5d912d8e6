package kernel

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/tensor"
)

// A placed is the dtype and shape of an operand, or of a family's value.
type placed struct {
	dtype tensor.DType
	shape []int
}

func (p placed) rank() int { return len(p.shape) }

func (p placed) is(whose string, d tensor.DType, shape []int) error {
	return firstError(wantDType(whose, p.dtype, d), wantShape(whose, p.shape, shape))
}

// checkFamily holds a call against what its family's comment says.
func (k *Kernel) checkFamily(c Call) error {
	in := make([]placed, k.Family.Traits().Operands)
	for i := range in {
		in[i] = placed{k.Operands[i], c.Operands[i].Shape}
	}
	out := placed{k.Value, c.Result.Shape}
	switch f := k.Family.(type) {
	case Map:
		return wantDType("the value's", out.dtype, 0)
	case Iota:
		return wantDType("the value's", out.dtype, tensor.Int64)
	case Reduce:
		return f.check(in[0], out)
	case MatMul:
		return f.check(in[0], in[1], out)
	case Conv:
		return f.check(in[0], in[1], out)
	case Pool:
		return f.check(in[0], out)
	case Norm:
		return firstError(wantOneOf(f.Kind, Softmax, LogSoftmax, LayerNorm, RMSNorm), wantFloat(in[0]),
			wantRank(1, out), out.is("the value's", in[0].dtype, in[0].shape))
	case Attention:
		return f.check(in, out)
	case Resample:
		return f.check(in[0], in[1], in[2], out)
	case Gather:
		return f.check(in[0], in[1], out)
	case Scatter:
		return f.check(in[0], in[1], in[2], out)
	case Sort:
		return f.check(in[0], out)
	case Scan:
		return firstError(f.Op.check(in[0], out, Sum, Product), wantRank(1, out),
			wantShape("the result's", out.shape, in[0].shape))
	case Pack:
		return f.check(in[0], out)
	}
	return fmt.Errorf("%T is not a family of this package", k.Family)
}

func (r Reducer) check(x, out placed, allowed ...Reducer) error {
	value := x.dtype
	if r == ArgMin || r == ArgMax {
		value = tensor.Int64
	}
	arithmetic := r == Sum || r == Product || r == Mean
	return firstError(wantOneOf(r, allowed...), wantDType("the value's", out.dtype, value),
		want(!arithmetic || x.dtype != tensor.Bool, "a %s takes numbers", r))
}

func (f Reduce) check(x, out placed) error {
	shape := slices.Clone(x.shape)
	for i, axis := range f.Axes {
		if axis < 0 || axis >= x.rank() || i > 0 && axis <= f.Axes[i-1] {
			return fmt.Errorf("the axes must increase, and be those of shape %v", x.shape)
		}
		shape[axis] = 1
	}
	return firstError(f.Op.check(x, out, Sum, Product, Mean, Minimum, Maximum, ArgMin, ArgMax),
		want(f.Op != ArgMin && f.Op != ArgMax || len(f.Axes) == 1, "%s takes one axis", f.Op),
		wantShape("the result's", out.shape, shape))
}

func (f MatMul) check(a, b, out placed) error {
	if f.Packing.Interleave() > 1 {
		return f.Packing.asPanels(b, func(b placed) error { return MatMul{Panels}.check(a, b, out) })
	}
	if err := firstError(checkProduct(f.Packing, a, b, out), wantRank(2, out, a)); err != nil {
		return err
	}
	batch, k := out.rank()-2, fromEnd(a.shape, 1)
	return firstError(wantShape("the first operand's", a.shape, with(out.shape, batch+1, k)),
		wantShape("the second operand's", b.shape, f.Packing.shape(with(out.shape, batch, k), batch)))
}

func checkProduct(p Packing, a, b, out placed) error {
	halves := a.dtype == tensor.Float32 && b.dtype == tensor.Float16
	floats := a.dtype.IsFloat() && (a.dtype == b.dtype || halves) && out.dtype.IsFloat()
	integers := a.dtype.IsInteger() && b.dtype.IsInteger() && (out.dtype.IsInteger() || out.dtype.IsFloat())
	return firstError(wantOneOf(p, Unpacked, Panels),
		want(floats || integers, "it cannot multiply %v by %v to make %q", a.dtype, b.dtype, out.dtype))
}

// shape returns the shape of weights once they are packed.
func (p Packing) shape(weights []int, batch int) []int {
	if p == Unpacked {
		return weights
	}
	last := len(weights) - 1
	return slices.Concat(weights[:batch], []int{ceilDiv(weights[last], PanelWidth)}, weights[batch:last], []int{PanelWidth})
}

func (f Pack) check(x, out placed) error {
	if f.Packing.Interleave() > 1 && f.Batch < x.rank()-1 {
		return f.Packing.asPanels(out, func(out placed) error { return Pack{Panels, f.Batch}.check(x, out) })
	}
	if f.Batch < 0 || f.Batch >= x.rank() {
		return fmt.Errorf("shape %v cannot have %d batch axes and columns", x.shape, f.Batch)
	}
	if t := winograd.Of(f.Packing); t != nil {
		return f.checkWinograd(t, x, out)
	}
	return firstError(wantOneOf(f.Packing, Unpacked, Panels), out.is("the value's", x.dtype, f.Packing.shape(x.shape, f.Batch)))
}

func (f Conv) check(x, w, out placed) error {
	if p := f.Packing; p.Interleave() > 1 {
		f.Packing = Panels
		return p.asPanels(w, func(w placed) error { return f.check(x, w, out) })
	}
	if t := winograd.Of(f.Packing); t != nil {
		return f.checkWinograd(t, x, w, out)
	}
	rank := x.rank()
	if f.Packing == Panels {
		rank += 2
	}
	if err := firstError(checkProduct(f.Packing, x, w, out), checkImages(x, out),
		want(w.rank() == rank, "the weights have shape %v, want rank %d", w.shape, rank)); err != nil {
		return err
	}
	c, o, window := fromEnd(x.shape, 1), fromEnd(out.shape, 1), f.window(w.shape)
	if f.Groups < 1 || c%f.Groups != 0 || o%f.Groups != 0 {
		return fmt.Errorf("%d groups do not divide %d input and %d output channels", f.Groups, c, o)
	}
	weights := slices.Concat(window, []int{c / f.Groups, o})
	if f.Packing == Panels {
		weights = Panels.shape(slices.Concat([]int{f.Groups}, window, []int{c / f.Groups, o / f.Groups}), 1)
	}
	return firstError(wantShape("the weights'", w.shape, weights),
		sliding{window, f.Strides, f.Dilations, f.Pads}.check(x, out, false))
}

func (f Pool) check(x, out placed) error {
	if err := firstError(f.Op.check(x, out, Maximum, Sum, Mean, ArgMax), checkImages(x, out)); err != nil {
		return err
	}
	if fromEnd(x.shape, 1) != fromEnd(out.shape, 1) {
		return fmt.Errorf("shapes %v and %v differ in their channels", x.shape, out.shape)
	}
	if len(f.Size) == 0 {
		return nil
	}
	return sliding{f.Size, f.Strides, f.Dilations, f.Pads}.check(x, out, true)
}

func checkImages(x, out placed) error {
	return want(3 <= x.rank() && x.rank() <= 5 && out.rank() == x.rank() && out.shape[0] == x.shape[0],
		"shapes %v and %v must share a batch and 1 to 3 spatial axes", x.shape, out.shape)
}

// sliding is the geometry that convolution and pooling share.
type sliding struct{ size, strides, dilations, pads []int }

// check lets the last window along an axis overhang the padding only if told to.
func (s sliding) check(x, out placed, overhang bool) error {
	n := x.rank() - 2
	if len(s.size) != n || len(s.strides) != n || len(s.dilations) != n || len(s.pads) != 2*n {
		return fmt.Errorf("each of %d spatial axes needs a size, a stride, a dilation and two pads", n)
	}
	if steps := slices.Concat(s.size, s.strides, s.dilations); slices.Min(steps) < 1 || slices.Min(s.pads) < 0 ||
		max(slices.Max(steps), slices.Max(s.pads)) > math.MaxInt32 {
		return fmt.Errorf("window %v, its strides and its dilations must be positive, its pads not negative, and all within 32 bits", s.size)
	}
	for i := range n {
		slack := x.shape[1+i] + s.pads[i] + s.pads[n+i] - s.dilations[i]*(s.size[i]-1) - 1
		fewest, most := max(ceilDiv(slack+1, s.strides[i]), 0), ceilDiv(slack, s.strides[i])+1
		if got := out.shape[1+i]; got != fewest && (!overhang || got != most) {
			return fmt.Errorf("the result has %d cells along spatial axis %d of shape %v, want %d", got, i, x.shape, fewest)
		}
	}
	return nil
}

func (f Attention) check(in []placed, out placed) error {
	q, k, v := in[0], in[1], in[2]
	if err := firstError(wantFloat(out), wantRank(2, out, q, k)); err != nil {
		return err
	}
	rows, n, d := out.rank()-2, fromEnd(k.shape, 2), fromEnd(q.shape, 1)
	err := firstError(q.is("the queries'", out.dtype, with(out.shape, rows+1, d)),
		k.is("the keys'", out.dtype, with(with(out.shape, rows, n), rows+1, d)),
		v.is("the values'", out.dtype, with(out.shape, rows, n)))
	scores := with(out.shape, rows+1, n)
	if f.Masked {
		err = firstError(err, in[3].is("the mask's", out.dtype, scores))
	}
	if f.Selects {
		keep, fill := in[len(in)-2], in[len(in)-1]
		err = firstError(err, keep.is("the selection's", tensor.Bool, scores), fill.is("the fill's", out.dtype, scores))
	}
	return err
}

func (f Resample) check(x, positions, weights, out placed) error {
	if err := firstError(wantFloat(x), checkAlong(f.Axis, x, out), wantRank(2, positions)); err != nil {
		return err
	}
	taps := []int{out.shape[f.Axis], positions.shape[1]}
	return firstError(positions.is("the positions'", tensor.Int64, taps), weights.is("the weights'", x.dtype, taps),
		want(x.shape[f.Axis] > 0 || taps[1] == 0 || slices.Contains(out.shape, 0), "the data is empty along axis %d", f.Axis))
}

func (f Gather) check(x, indices, out placed) error {
	return firstError(wantOneOf(f.Mode, Strict, Clamp, Wrap), checkAlong(f.Axis, x, out), checkIndices(indices, out))
}

func (f Scatter) check(x, indices, updates, out placed) error {
	fits := updates.rank() == x.rank()
	for i, n := range updates.shape {
		fits = fits && (i == f.Axis || n <= x.shape[i])
	}
	return firstError(f.Op.check(x, out, Replace, Sum, Product, Minimum, Maximum), checkAlong(f.Axis, x, out),
		wantShape("the result's", out.shape, x.shape), wantDType("the updates'", updates.dtype, x.dtype),
		want(fits, "updates of shape %v do not fit in %v", updates.shape, x.shape), checkIndices(indices, updates))
}

func (Sort) check(x, out placed) error {
	if err := wantRank(1, x, out); err != nil {
		return err
	}
	kept := min(fromEnd(out.shape, 1), fromEnd(x.shape, 1))
	return out.is("the value's", tensor.Int64, with(x.shape, x.rank()-1, kept))
}

// checkAlong checks that the data is like the value, but for its extent along axis.
func checkAlong(axis int, x, out placed) error {
	if axis < 0 || axis >= min(x.rank(), out.rank()) {
		return fmt.Errorf("shapes %v and %v must both have an axis %d", x.shape, out.shape, axis)
	}
	return x.is("the data's", out.dtype, with(out.shape, axis, x.shape[axis]))
}

func checkIndices(indices, of placed) error {
	return firstError(want(indices.dtype.IsInteger(), "the indices are %v, not integers", indices.dtype),
		wantShape("the indices'", indices.shape, of.shape))
}

func wantFloat(p placed) error { return want(p.dtype.IsFloat(), "it takes floats, not %q", p.dtype) }

func wantRank(least int, all ...placed) error {
	for _, p := range all {
		if p.rank() < least {
			return fmt.Errorf("shape %v needs at least %d axes", p.shape, least)
		}
	}
	return nil
}

// with returns a copy of shape that has the given extent along axis.
func with(shape []int, axis, extent int) []int {
	shape = slices.Clone(shape)
	shape[axis] = extent
	return shape
}
