package passes

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// norms makes one kernel of an RMS norm, a layer norm or a softmax that is spelled out in
// reductions and scalar operators. Only the rounding changes.
func norms(m *ir.Module, _ Config) error {
	if !applies(m, ops.KernelReduce.Operator) {
		return nil
	}
	return ir.Rewrite(m, spelledNorm, spelledSoftmax, dropIdentity, mergeViews)
}

// spelledNorm matches x / sqrt(mean(x * x) + epsilon), in which x may be y - mean(y).
func spelledNorm(b *ir.Builder, v *ir.Value) *ir.Value {
	x, factor, variance := overRoot(v)
	if x == nil || !slices.Equal(x.Shape(), v.Shape()) {
		return nil
	}
	norm := kernel.Norm{Kind: kernel.RMSNorm}
	if inner, epsilon, ok := withLiteral(variance, kernel.Add); ok && epsilon >= 0 && !math.IsInf(epsilon, 1) {
		variance, norm.Epsilon = inner, epsilon
	}
	squares, axes := meanOf(variance)
	if squares == nil || scalarOp(squares) != kernel.Mul || squares.Args[0] != x || squares.Args[1] != x || !spans(factor, x, axes) {
		return nil
	}
	if scalarOp(x) == kernel.Sub {
		if y, along := meanOf(x.Args[1]); y == x.Args[0] && slices.Equal(along, axes) && spans(x.Args[1], y, axes) {
			x, norm.Kind = y, kernel.LayerNorm
		}
	}
	return ops.Normalised(b, x, norm, axes...)
}

// overRoot matches x / sqrt(y), as a quotient or a product. The factor is the operand beside x.
func overRoot(v *ir.Value) (x, factor, y *ir.Value) {
	switch scalarOp(v) {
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
	v = unshaped(v)
	switch op := scalarOp(v); {
	case op == kernel.Sqrt && power > 0, op == kernel.Pow && isLiteral(v.Args[1], power):
		return unshaped(v.Args[0])
	case op == kernel.Div && power < 0 && isLiteral(v.Args[0], 1):
		return rootOf(v.Args[1], -power)
	}
	return nil
}

// meanOf matches the mean of floats, which may be a sum that is scaled.
func meanOf(v *ir.Value) (x *ir.Value, axes []int) {
	v = unshaped(v)
	sum, factor, ok := scaled(v)
	if !ok {
		return reductionOf(v, kernel.Mean)
	}
	if x, axes = reductionOf(sum, kernel.Sum); x != nil {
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
	v = unshaped(v)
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
	return statistic.Rank() <= len(shape) && slices.Equal(padded(statistic.Shape(), len(shape)), shape)
}

// spelledSoftmax matches e / sum(e), where e is exp(x - max(x)).
func spelledSoftmax(b *ir.Builder, v *ir.Value) *ir.Value {
	if scalarOp(v) != kernel.Div {
		return nil
	}
	e, axes := reductionOf(v.Args[1], kernel.Sum)
	if e != v.Args[0] || !spans(v.Args[1], e, axes) || scalarOp(e) != kernel.Exp || scalarOp(e.Args[0]) != kernel.Sub {
		return nil
	}
	x, shift := e.Args[0].Args[0], e.Args[0].Args[1]
	peak := unshaped(shift)
	if inner, floor, ok := withLiteral(peak, kernel.Max); ok && math.IsInf(floor, -1) {
		peak = inner
	}
	if y, along := reductionOf(peak, kernel.Maximum); y != x || !slices.Equal(along, axes) || !spans(shift, x, axes) {
		return nil
	}
	return ops.Normalised(b, x, kernel.Norm{Kind: kernel.Softmax}, axes...)
}

// unshaped returns what v is a reshape of, or else v.
func unshaped(v *ir.Value) *ir.Value {
	if ops.ViewReshape.Is(v) {
		return v.Args[0]
	}
	return v
}

// withLiteral matches a commutative operation on x and a literal.
func withLiteral(v *ir.Value, op kernel.Op) (x *ir.Value, literal float64, ok bool) {
	if scalarOp(v) == op {
		for i, arg := range slices.Backward(v.Args) {
			if s, ok := uniform(arg); ok && arg.Rank() == 0 {
				return v.Args[1-i], s.Float(), true
			}
		}
	}
	return nil, 0, false
}

// scaled matches x times, or divided by, a finite literal.
func scaled(v *ir.Value) (x *ir.Value, factor float64, ok bool) {
	if x, factor, ok = withLiteral(v, kernel.Mul); scalarOp(v) == kernel.Div {
		x, factor, ok = withLiteral(v, kernel.Div)
		factor, ok = 1/factor, ok && x == v.Args[0]
	}
	return x, factor, ok && factor != 0 && !math.IsInf(factor, 0) && !math.IsNaN(factor)
}
