package weights

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/tensor"
)

// A quantised tensor stands for (values - zero) * scale. The values are bytes, and zero has their
// dtype. Both parameters broadcast to the values, and either may be nil.
type quantised struct{ values, zero, scale *ir.Value }

func isByte(d tensor.DType) bool { return d == tensor.Uint8 || d == tensor.Int8 }

// uncast returns the bytes that v is, or is cast from, or else nil.
func uncast(v *ir.Value) *ir.Value {
	if !isByte(v.DType()) && match.ScalarOp(v) == kernel.Cast {
		v = v.Args[0]
	}
	if !isByte(v.DType()) {
		return nil
	}
	return v
}

// asQuantised returns the tensor that v dequantises, if it does.
func asQuantised(b *ir.Builder, v *ir.Value) (q quantised, ok bool) {
	var views []*ir.Value
	for ; match.IsView(v) && !isByte(v.DType()) && len(views) < match.MaxViewChain; v = v.Args[0] {
		views = append(views, v)
	}
	q, ok = centred(v)
	if !ok && match.ScalarOp(v) == kernel.Mul && v.DType().IsFloat() {
		for i := 0; i < 2 && !ok; i++ {
			q, ok = centred(v.Args[i])
			q.scale = v.Args[1-i]
		}
	}
	ok = ok && slices.Equal(q.values.Shape(), v.Shape())
	for i := len(views) - 1; i >= 0 && ok; i-- {
		q, ok = q.view(b, views[i])
	}
	return q, ok
}

// centred matches bytes that are widened, less a zero point.
func centred(v *ir.Value) (q quantised, ok bool) {
	q.values = uncast(v)
	if q.values != nil || match.ScalarOp(v) != kernel.Sub {
		return q, q.values != nil
	}
	q.values, q.zero = uncast(v.Args[0]), uncast(v.Args[1])
	if q.values == nil {
		return q, false
	}
	if literal, ok := match.Uniform(v.Args[1]); ok && q.zero == nil {
		if zero := literal.Cast(q.values.DType()); zero.Float() == literal.Float() {
			q.zero = ir.NewConst(tensor.FromScalar(zero))
		}
	}
	return q, q.zero != nil && q.zero.DType() == q.values.DType()
}

// each applies f to the zero point and to the scale, after reshaping each to the rank of the values. One
// that has a single element becomes a scalar instead.
func (q *quantised) each(b *ir.Builder, f func(parameter *ir.Value) *ir.Value) {
	for _, p := range []**ir.Value{&q.zero, &q.scale} {
		switch {
		case *p == nil:
		case (*p).Shape().Len().Is(1):
			*p = ops.Reshaped(b, *p)
		default:
			*p = f(ops.Reshaped(b, *p, match.Padded((*p).Shape(), q.values.Rank())...))
		}
	}
}

// view applies the view v to q, if the parameters can follow.
func (q quantised) view(b *ir.Builder, v *ir.Value) (_ quantised, ok bool) {
	ok = true
	q.each(b, func(p *ir.Value) *ir.Value {
		slice, isSlice := ops.ViewSlice.Match(v)
		switch {
		case ops.ViewTranspose.Is(v), isSlice && !p.Shape()[slice.Axis].Is(1):
			return match.Reapply(b, v, p)
		case ops.ViewReshape.Is(v):
			shape, follows := strided.Regrouped(p.Shape(), q.values.Shape(), v.Shape())
			ok = ok && follows
			if ok {
				return ops.Reshaped(b, p, shape...)
			}
		}
		return p
	})
	q.values = match.Reapply(b, v, q.values)
	return q, ok
}

// variesAlong reports whether a parameter has several elements along any of the given axes.
func (q quantised) variesAlong(axes ...int) bool {
	return slices.ContainsFunc([]*ir.Value{q.zero, q.scale}, func(p *ir.Value) bool {
		return p != nil && !match.Padded(p.Shape(), q.values.Rank()).Permute(axes).Len().Is(1)
	})
}

// in returns the same tensor in bytes of dtype d. Its zero is nil if it is known to be 0.
func (q quantised) in(b *ir.Builder, d tensor.DType) quantised {
	own := q.values.DType()
	flip := func(v *ir.Value) *ir.Value { // Adding 128 modulo 256 takes either range to the other.
		return ops.Converted(b, ops.Add.Of(b, ops.Converted(b, v, tensor.Int32), ops.Int(tensor.Int32, 128)), d)
	}
	zero := tensor.IntScalar(own, 0)
	known := true
	if q.zero != nil {
		zero, known = match.Uniform(q.zero)
	}
	if own != d {
		q.values = flip(q.values)
		zero = tensor.IntScalar(d, zero.Int()+128)
	}
	switch {
	case known && zero.Int() == 0:
		q.zero = nil
	case known:
		q.zero = ir.NewConst(tensor.FromScalar(zero))
	case own != d:
		q.zero = flip(q.zero)
	}
	return q
}

// widened returns what q stands for, in dtype d.
func (q quantised) widened(b *ir.Builder, d tensor.DType) *ir.Value {
	x := ops.Converted(b, q.values, d)
	if q.zero != nil {
		x = ops.Subtract.Of(b, x, ops.Converted(b, q.zero, d))
	}
	return ops.Affine(b, x, q.scale, nil)
}
