package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// combining returns the operation by which a reducer merges elements of dtype d, and its identity.
func combining(r kernel.Reducer, d tensor.DType) (op kernel.Op, identity tensor.Scalar) {
	least, greatest := extremes(d)
	switch r {
	case kernel.Product:
		return kernel.Mul, tensor.IntScalar(d, 1)
	case kernel.Minimum, kernel.ArgMin:
		return kernel.Min, greatest
	case kernel.Maximum, kernel.ArgMax:
		return kernel.Max, least
	}
	return kernel.Add, tensor.IntScalar(d, 0)
}

func extremes(d tensor.DType) (least, greatest tensor.Scalar) {
	sign := uint64(1) << (8*d.Size() - 1)
	switch {
	case d.IsFloat():
		return tensor.FloatScalar(d, math.Inf(-1)), tensor.FloatScalar(d, math.Inf(1))
	case d == tensor.Bool || d.IsUnsigned():
		return tensor.BitsScalar(d, 0), tensor.BitsScalar(d, math.MaxUint64)
	}
	return tensor.BitsScalar(d, sign), tensor.BitsScalar(d, sign-1)
}

// A reducer keeps an array of totals, and merges an element of any dtype into each at a time. The
// total of an ArgMin or an ArgMax is a position.
type reducer struct {
	kind    kernel.Reducer
	carrier tensor.DType // Of the totals.
	last    bool         // Of equal elements, the position of the later one wins.

	elements              caster // To the dtype in which they are combined.
	identity              tensor.Scalar
	combine, fold, divide simd.ArrayLoop
	keys                  keyReader
}

// newReducer returns a reducer for totals of up to count elements.
func (b *binder) newReducer(kind kernel.Reducer, d tensor.DType, count int, last bool) *reducer {
	const shortSum = 64 // The most float32 that are summed in float32.
	r := &reducer{kind: kind, last: last, carrier: simd.Computed(d)}
	sums := kind == kernel.Sum || kind == kernel.Mean
	if d.IsFloat() && (kind == kernel.Product || sums && count > shortSum) || !d.IsFloat() && kind == kernel.Mean {
		r.carrier = wide.Carrier(d)
	}
	op, identity := combining(kind, r.carrier)
	r.identity = identity
	r.elements = b.caster(d, r.carrier)
	r.combine, r.fold = b.level.Operation(op, r.carrier), b.level.Fold(op, r.carrier)
	switch kind {
	case kernel.Mean:
		r.divide = b.level.Operation(kernel.Div, r.carrier)
	case kernel.ArgMax:
		r.keys, r.carrier = b.keyReader(d), tensor.Int64
	case kernel.ArgMin:
		r.keys, r.carrier = b.fallingKeyReader(d), tensor.Int64
	}
	return r
}

func (r *reducer) positional() bool { return r.kind == kernel.ArgMin || r.kind == kernel.ArgMax }

// The arrays of a worker that a reducer uses. Its totals are in the worker's tile.
const (
	loadedArray = iota
	bestArray   // The keys of the elements whose positions are the totals.
	flagArray
	positionArray
)

// totals returns n totals as the value of a tile.
func (r *reducer) totals(w *worker, n int) view.Plane {
	return view.Plane{Addr: w.tile, Row: n * r.carrier.Size(), Col: r.carrier.Size()}
}

// clear sets n totals to those of no elements.
func (r *reducer) clear(w *worker, n int) {
	if r.positional() {
		clear(view.Slice[int64](w.tile, n))
	} else {
		w.fill(w.tile, n, r.identity)
	}
}

// add merges an element, which has the given position, into each of n totals. The first sets them.
func (r *reducer) add(w *worker, src view.Addr, stride, n, position int, first bool) {
	if !r.positional() {
		if first {
			r.clear(w, n)
		}
		w.apply(r.combine, n, w.tile, w.tile, r.elements.read(w, w.array(loadedArray), src, stride, n))
		return
	}
	keys := r.keys.keys(w, w.array(loadedArray), src, stride, n)
	best := view.Slice[int64](w.array(bestArray), n)
	if first {
		w.fill(w.array(bestArray), n, tensor.IntScalar(tensor.Int64, math.MinInt64))
	}
	keepBest(view.Slice[int64](w.tile, n), best, keys, r.keys.flip, int64(position), first || r.last)
}

// keepBest gives the position to each key that beats the best so far, or if ties count, equals it.
// No branch depends on the data.
func keepBest(positions, best, keys []int64, flip, position int64, ties bool) {
	positions, best = positions[:len(keys)], best[:len(keys)]
	if ties {
		for i, key := range keys {
			kept := positions[i]
			if key^flip >= best[i] {
				kept = position
			}
			positions[i], best[i] = kept, max(best[i], key^flip)
		}
		return
	}
	for i, key := range keys {
		kept := positions[i]
		if key^flip > best[i] {
			kept = position
		}
		positions[i], best[i] = kept, max(best[i], key^flip)
	}
}

// finish turns n totals into values. A mean divides by count.
func (r *reducer) finish(w *worker, n, count int) {
	if r.kind == kernel.Mean {
		divisors := w.array(loadedArray)
		w.fill(divisors, n, tensor.IntScalar(r.carrier, int64(count)))
		w.apply(r.divide, n, w.tile, w.tile, divisors)
	}
}
