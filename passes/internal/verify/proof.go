package verify

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A program that is wrong at every size is better refused when it is compiled than when it is
// run. Trying to prove each pair of tensors apart would be slow, so a replay at one sample size
// finds a fault, and only that fault is then proved.

// sampleSize is the value of every symbol in that replay.
const sampleSize = 3

// A proof reports whether a fault certainly arises at every size, given a test of a < b.
type proof func(less func(a, b types.Dim) bool) bool

// A provable is the cause of a fault that may not depend on the sizes.
type provable struct {
	error
	proof proof
}

func (p *provable) Unwrap() error { return p.error }

func faultf(at ir.Span, proof proof, format string, args ...any) error {
	return &ir.Error{Span: at, Err: &provable{fmt.Errorf(format, args...), proof}}
}

// ifAtEverySize returns the sample's fault, if it arises whenever the symbols are at least 1.
func ifAtEverySize(t *trace, err error) error {
	cause, ok := errors.AsType[*provable](err)
	if !ok || cause.proof == nil {
		return nil
	}
	less := func(a, b types.Dim) bool {
		return types.Int(1).AtMost(b.Sub(a).Subst(func(symbol string) (types.Dim, bool) {
			return types.Sym(symbol).Add(types.Int(1)), !t.lets[symbol]
		}))
	}
	if !cause.proof(less) {
		return nil
	}
	cause.error = fmt.Errorf("%w (at any size; here each symbol is %d)", cause.error, sampleSize)
	return err
}

// bounds returns the bytes of a dense place. That is not ok for a view.
func bounds(p *place) (lo, hi types.Dim, ok bool) {
	p = p.self
	return p.offset, p.offset.Add(p.shape.Len().Mul(types.Int(p.width))), p.kind != view
}

func negative(d types.Dim) proof {
	return func(less func(a, b types.Dim) bool) bool { return less(d, types.Int(0)) }
}

func misaligned(p *place, remainder int64) proof {
	return func(func(a, b types.Dim) bool) bool {
		_, always := p.offset.Sub(types.Int(remainder)).Quotient(types.Int(p.width))
		return always
	}
}

func overruns(p *place) proof {
	return func(less func(a, b types.Dim) bool) bool {
		_, hi, _ := bounds(p)
		return less(p.store.shape[0], hi)
	}
}

func overlapping(p, q *place) proof {
	return func(less func(a, b types.Dim) bool) bool {
		pLo, pHi, pDense := bounds(p)
		qLo, qHi, qDense := bounds(q)
		return pDense && qDense && less(pLo, qHi) && less(qLo, pHi) && less(pLo, pHi) && less(qLo, qHi)
	}
}

// askew proves that two places overlap, and begin at different bytes.
func askew(p, q *place) proof {
	return func(less func(a, b types.Dim) bool) bool {
		return overlapping(p, q)(less) && (less(p.self.offset, q.self.offset) || less(q.self.offset, p.self.offset))
	}
}

// damages proves that a write overlaps a place which nothing mends afterwards.
func damages(d *damage, p *place) proof {
	if p.root.lastWrite > d.time {
		return nil
	}
	return overlapping(d.by, p)
}
