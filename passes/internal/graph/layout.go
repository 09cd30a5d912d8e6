package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// Layout moves transposes and reshapes later, past the operators that commute with them, until they
// cancel or reach a reader that takes a strided view. Convolutions decompose into a transpose, a
// channels-last kernel and a transpose back, so this is what keeps a network channels-last, and
// what leaves scalar operators next to the kernel that they can fuse with. It is exact, but
// for the rounding of a group norm.
func Layout(m *ir.Module, _ env.Env) error {
	err := ir.Rewrite(m, simplify.FoldConstants, simplify.DropIdentity, simplify.MergeViews, simplify.NarrowOperands,
		sinkTranspose, orient(m), sinkReshape, absorbPadding, groupHeads, groupProduct, normaliseInPlace, simplify.ShareValues())
	if err != nil || !match.Applies(m, ops.ViewTranspose.Operator) {
		return err
	}
	return ir.Rewrite(m, straighten, simplify.ShareValues())
}

// transposed returns what v is a transpose of, unless that is only a view of a constant.
func transposed(v *ir.Value) (x *ir.Value, axes []int, ok bool) {
	a, ok := ops.ViewTranspose.Match(v)
	if !ok || match.BeneathViews(v).IsAtom() {
		return nil, nil, false
	}
	return v.Args[0], a.Axes, true
}

// sinkTranspose rewrites op(transpose(x)) as transpose(op(x)), with op's axes renumbered.
func sinkTranspose(b *ir.Builder, v *ir.Value) *ir.Value {
	switch {
	case !match.IsPure(v) || len(v.Args) == 0:
		return nil
	case match.ScalarOp(v) != 0:
		return sinkPastScalar(b, v)
	case ops.TensorConcat.Is(v):
		return sinkPastConcat(b, v)
	}
	x, axes, ok := transposed(v.Args[0])
	if !ok {
		return nil
	}
	if ops.ViewReshape.Is(v) {
		return sinkPastReshape(b, x, axes, v.Shape())
	}
	if result := applyBeneath(b, v, x, axes); result != nil {
		return ops.Permuted(b, result, axes...)
	}
	return nil
}

// applyBeneath applies the operator of v to x, where v applies it to x transposed by axes.
func applyBeneath(b *ir.Builder, v, x *ir.Value, axes []int) *ir.Value {
	if a, ok := ops.ViewSlice.Match(v); ok {
		a.Axis = axes[a.Axis]
		return ops.ViewSlice.Call(b, a, x)
	}
	if v.Family() == nil {
		return nil
	}
	family, count := kernel.Transpose(v.Family(), axes, match.OperandShapes(v))
	if count == 0 {
		return nil
	}
	args := slices.Clone(v.Args)
	args[0] = x
	for i := 1; i < count; i++ {
		args[i] = ops.Permuted(b, args[i], strided.Inverse(axes)...)
	}
	return ops.Reapplied(b, v, family, args...)
}

// sinkPastScalar follows the first operand that has the whole shape and is a transpose.
func sinkPastScalar(b *ir.Builder, v *ir.Value) *ir.Value {
	for _, lead := range v.Args {
		_, axes, ok := transposed(lead)
		if !ok || !slices.Equal(lead.Shape(), v.Shape()) {
			continue
		}
		args := slices.Clone(v.Args)
		for i, arg := range args {
			if arg.Rank() > 0 {
				args[i] = ops.Permuted(b, ops.Reshaped(b, arg, match.Padded(arg.Shape(), v.Rank())...), strided.Inverse(axes)...)
			}
		}
		// This rule must not see the new binding: another operand may now be a transpose in its turn.
		result := sinkReshape(b, &ir.Value{Expr: v.Expr, Args: args, Type: types.Tensor{Shape: lead.Args[0].Shape(), DType: v.DType()}})
		if result == nil {
			result = b.Keep(v.Expr.(*ir.Apply), args...)
		}
		return ops.Permuted(b, result, axes...)
	}
	return nil
}

// sinkPastConcat needs every part that is not a constant to be transposed alike.
func sinkPastConcat(b *ir.Builder, v *ir.Value) *ir.Value {
	var axes []int
	parts := slices.Collect(v.Operands())
	for _, part := range parts {
		_, own, ok := transposed(part)
		if ok && axes == nil {
			axes = own
		}
		if !match.BeneathViews(part).IsAtom() && (!ok || !slices.Equal(own, axes)) {
			return nil
		}
	}
	if axes == nil {
		return nil
	}
	for i, part := range parts {
		parts[i] = ops.Permuted(b, part, strided.Inverse(axes)...)
	}
	a, _ := ops.TensorConcat.Match(v)
	return ops.Reshaped(b, ops.Permuted(b, ops.Joined(b, axes[a.Axis], parts...), axes...), v.Shape()...)
}

// sinkPastReshape reshapes x before it is transposed, if the axes that merge are adjacent in x.
func sinkPastReshape(b *ir.Builder, x *ir.Value, axes []int, shape types.Shape) *ir.Value {
	long := strided.LongAxes(x.Shape())
	groups := strided.Regroup(x.Shape().Permute(axes), shape)
	for i, g := range groups {
		from := strided.Permute(axes, g.From)
		if len(from) == 0 || len(g.To) == 0 {
			return nil
		}
		if at := slices.Index(long, from[0]); !slices.Equal(from, long[at:min(at+len(from), len(long))]) {
			return nil
		}
		groups[i].From = from
	}
	slices.SortFunc(groups, func(g, h strided.Group) int { return g.From[0] - h.From[0] })
	var order []int // The result's axes, in the order that they have in x.
	for _, g := range groups {
		order = append(order, g.To...)
	}
	for axis, extent := range shape {
		if extent.Is(1) {
			order = slices.Insert(order, min(axis, len(order)), axis)
		}
	}
	return ops.Permuted(b, ops.Reshaped(b, x, shape.Permute(order)...), strided.Inverse(order)...)
}

// sinkReshape rewrites op(reshape(x), y) as reshape(op(x, reshape(y))) for a scalar operator,
// where x is computed by a kernel, and y can follow without a copy.
func sinkReshape(b *ir.Builder, v *ir.Value) *ir.Value {
	if match.ScalarOp(v) == 0 {
		return nil
	}
	for _, lead := range v.Args {
		if !ops.ViewReshape.Is(lead) || !slices.Equal(lead.Shape(), v.Shape()) {
			continue
		}
		x := lead.Args[0]
		if x.Family() == nil && match.ScalarOp(x) == 0 {
			continue
		}
		shapes := make([]types.Shape, len(v.Args))
		for i, arg := range v.Args {
			var ok bool
			shapes[i], ok = followReshape(arg, v.Shape(), x.Shape())
			if !ok {
				return nil
			}
		}
		args := slices.Clone(v.Args)
		for i, arg := range args {
			args[i] = ops.Reshaped(b, arg, shapes[i]...)
		}
		return ops.Reshaped(b, b.Keep(v.Expr.(*ir.Apply), args...), v.Shape()...)
	}
	return nil
}

// followReshape is like [strided.Regrouped], but also reports false if reshaping the operand would copy it.
func followReshape(operand *ir.Value, from, to types.Shape) (types.Shape, bool) {
	if operand.Rank() == 0 {
		return nil, true
	}
	shape, ok := strided.Regrouped(operand.Shape(), from, to)
	if ok {
		_, ok = strided.Natural(operand).Reshape(shape)
	}
	return shape, ok
}

// absorbPadding makes zeros that are joined to a convolution's data part of its own padding.
func absorbPadding(b *ir.Builder, v *ir.Value) *ir.Value {
	conv, ok := ops.KernelConv.Match(v)
	if !ok {
		return nil
	}
	concat, ok := ops.TensorConcat.Match(v.Args[0])
	spatial := len(conv.Strides)
	if !ok || concat.Axis < 1 || concat.Axis > spatial {
		return nil
	}
	parts := slices.Collect(v.Args[0].Operands())
	conv.Pads = slices.Clone(conv.Pads)
	absorb := func(part, side int) {
		if n, ok := parts[part].Shape()[concat.Axis].Const(); ok && len(parts) > 1 && match.IsUniform(parts[part], 0) {
			conv.Pads[side*spatial+concat.Axis-1] += int(n)
			parts = slices.Delete(parts, part, part+1)
		}
	}
	before := len(parts)
	absorb(0, 0)
	absorb(len(parts)-1, 1)
	if len(parts) == before {
		return nil
	}
	return ops.Reshaped(b, ops.KernelConv.Call(b, conv, ops.Joined(b, concat.Axis, parts...), v.Args[1]), v.Shape()...)
}
