package graph

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Norms makes one kernel of an RMS norm, a layer norm or a softmax that is spelled out in
// reductions and scalar operators. Only the rounding changes.
func Norms(m *ir.Module, _ env.Env) error {
	if !match.Applies(m, ops.KernelReduce.Operator) {
		return nil
	}
	return ir.Rewrite(m, spelledNorm, spelledSoftmax, simplify.DropIdentity, simplify.MergeViews)
}

// spelledNorm matches x / sqrt(mean(x * x) + epsilon), in which x may be y - mean(y).
func spelledNorm(b *ir.Builder, v *ir.Value) *ir.Value {
	x, factor, variance := overRoot(v)
	if x == nil || !slices.Equal(x.Shape(), v.Shape()) {
		return nil
	}
	norm := kernel.Norm{Kind: kernel.RMSNorm}
	if inner, epsilon, ok := match.WithLiteral(variance, kernel.Add); ok && epsilon >= 0 && !math.IsInf(epsilon, 1) {
		variance, norm.Epsilon = inner, epsilon
	}
	squares, axes := meanOf(variance)
	if squares == nil || match.ScalarOp(squares) != kernel.Mul || squares.Args[0] != x || squares.Args[1] != x || !spans(factor, x, axes) {
		return nil
	}
	if match.ScalarOp(x) == kernel.Sub {
		if y, along := meanOf(x.Args[1]); y == x.Args[0] && slices.Equal(along, axes) && spans(x.Args[1], y, axes) {
			x = y
			norm.Kind = kernel.LayerNorm
		}
	}
	return ops.Normalised(b, x, norm, axes...)
}

// overRoot matches x / sqrt(y), as a quotient or a product. The factor is the operand beside x.
func overRoot(v *ir.Value) (x, factor, y *ir.Value) {
	switch match.ScalarOp(v) {
	case kernel.Div:
		if y := rootOf(v.Args[1], 0.5); y != nil {
			return v.Args[0], v.Args[1], y
		}
	case kernel.Mul:
		for i, factor := range v.Args {
			if y := rootOf(factor, -0.5); y != nil {
				return v.Args[1-i], factor, y
			}
		}
	}
	return nil, nil, nil
}

// rootOf returns what v is the given power of, which is 1/2 or -1/2, or else nil.
func rootOf(v *ir.Value, power float64) *ir.Value {
	v = match.BeneathReshape(v)
	switch op := match.ScalarOp(v); {
	case op == kernel.Sqrt && power > 0, op == kernel.Pow && match.IsLiteral(v.Args[1], power):
		return match.BeneathReshape(v.Args[0])
	case op == kernel.Div && power < 0 && match.IsLiteral(v.Args[0], 1):
		return rootOf(v.Args[1], -power)
	}
	return nil
}

// meanOf matches the mean of floats, which may be a sum that is scaled.
func meanOf(v *ir.Value) (x *ir.Value, axes []int) {
	v = match.BeneathReshape(v)
	sum, factor, ok := match.Scaled(v)
	if !ok {
		return reductionOf(v, kernel.Mean)
	}
	x, axes = reductionOf(sum, kernel.Sum)
	if x != nil {
		const rounding = 0x1p-23
		if n, ok := x.Shape().Permute(axes).Len().Const(); ok && (factor == 1/float64(n) ||
			x.DType() == tensor.Float32 && math.Abs(factor*float64(n)-1) < rounding) {
			return x, axes
		}
	}
	return nil, nil
}

// reductionOf matches a reduction of floats along at least one axis, in any shape.
func reductionOf(v *ir.Value, op kernel.Reducer) (x *ir.Value, axes []int) {
	v = match.BeneathReshape(v)
	if a, ok := ops.KernelReduce.Match(v); ok && a.Op == op && len(a.Axes) > 0 && v.DType().IsFloat() {
		return v.Args[0], a.Axes
	}
	return nil, nil
}

// spans reports whether a statistic has the shape of x reduced along axes, so that each of its
// elements meets those that it came from.
func spans(statistic, x *ir.Value, axes []int) bool {
	shape := slices.Clone(x.Shape())
	for _, axis := range axes {
		shape[axis] = types.Int(1)
	}
	return statistic.Rank() <= len(shape) && slices.Equal(match.Padded(statistic.Shape(), len(shape)), shape)
}

// spelledSoftmax matches e / sum(e), where e is exp(x - max(x)).
func spelledSoftmax(b *ir.Builder, v *ir.Value) *ir.Value {
	if match.ScalarOp(v) != kernel.Div {
		return nil
	}
	e, axes := reductionOf(v.Args[1], kernel.Sum)
	if e != v.Args[0] || !spans(v.Args[1], e, axes) || match.ScalarOp(e) != kernel.Exp || match.ScalarOp(e.Args[0]) != kernel.Sub {
		return nil
	}
	x, shift := e.Args[0].Args[0], e.Args[0].Args[1]
	peak := match.BeneathReshape(shift)
	if inner, floor, ok := match.WithLiteral(peak, kernel.Max); ok && math.IsInf(floor, -1) {
		peak = inner
	}
	if y, along := reductionOf(peak, kernel.Maximum); y != x || !slices.Equal(along, axes) || !spans(shift, x, axes) {
		return nil
	}
	return ops.Normalised(b, x, kernel.Norm{Kind: kernel.Softmax}, axes...)
}
