package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
)

func init() { registerFamily(familyDef[kernel.Scan]{Bind: (*binder).scan}) }

// scan runs along each row in turn, unless the rows are short or lie side by side in memory.
func (b *binder) scan(s kernel.Scan) {
	const few = 16
	x := &b.operands[0]
	axis := x.Rank() - 1
	f := b.widened(b.innermost(b.memoryOrder(x, axis)), b.all())
	if f.cols >= few && (x.Shape[axis] < few || abs(x.Stride(f.colAxis)) < abs(x.Stride(axis))) {
		b.method = "across"
		b.scanAcross(s, f, axis)
	} else {
		b.scanAlong(s)
	}
}

// scanAcross keeps an array of totals, one for each column of f, and takes a step along the axis for all at once.
func (b *binder) scanAcross(s kernel.Scan, f frame, axis int) {
	x, out := f.of(&b.operands[0]), f.of(b.result)
	steps := x.Shape[axis]
	r := b.newReducer(s.Op, x.DType, steps, false)
	totals := b.caster(r.carrier, x.DType)
	b.tiles(f, 1, arrayLength, float64(steps), func(w *worker, t view.Tile) {
		src, dst := x.From(t.Row, t.Col).Addr, out.From(t.Row, t.Col).Addr
		r.clear(w, t.Cols)
		for i := 0; i < steps && !w.stopped(); i++ {
			if s.Exclusive {
				totals.write(w, dst.Plus(i*out.Strides[axis]), out.Col, w.tile, t.Cols)
			}
			r.add(w, src.Plus(i*x.Strides[axis]), x.Col, t.Cols, i, false)
			if !s.Exclusive {
				totals.write(w, dst.Plus(i*out.Strides[axis]), out.Col, w.tile, t.Cols)
			}
		}
	})
}

func (b *binder) scanAlong(s kernel.Scan) {
	f := b.lastAxis()
	x, out := f.of(&b.operands[0]), f.of(b.result)
	carrier := wide.Carrier(x.DType)
	widen, narrow := b.caster(x.DType, carrier), b.caster(carrier, x.DType)
	_, identity := combining(s.Op, carrier)
	accumulate := runningTotals[uint64]
	if carrier.IsFloat() {
		accumulate = runningTotals[float64]
	}
	b.loop(f.rows, 3*f.cols, func(w *worker, row int) {
		totals := view.Slice[uint64](w.tile, arrayLength+1)
		totals[0] = identity.Bits()
		for i := 0; i < f.cols && !w.stopped(); i += arrayLength {
			n := min(arrayLength, f.cols-i)
			accumulate(s.Op, w.tile, widen.read(w, w.array(0), x.From(row, i).Addr, x.Col, n), n)
			values := totals[1:]
			if s.Exclusive {
				values = totals
			}
			narrow.write(w, out.From(row, i).Addr, out.Col, view.Of(values), n)
			totals[0] = totals[n]
		}
	})
}

// runningTotals starts from the first of the totals, and writes one more for each of n elements.
func runningTotals[T uint64 | float64](op kernel.Reducer, totals, elements view.Addr, n int) {
	total, rest := *view.At[T](totals), view.Slice[T](totals.Plus(8), n)
	if op == kernel.Product {
		for i, x := range view.Slice[T](elements, n) {
			total *= x
			rest[i] = total
		}
		return
	}
	for i, x := range view.Slice[T](elements, n) {
		total += x
		rest[i] = total
	}
}
