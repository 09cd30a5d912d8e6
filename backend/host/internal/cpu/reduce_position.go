package cpu

import (
	"bytes"
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// preparePositions chooses the loops of an ArgMin or an ArgMax.
func (b *binder) preparePositions(r *reduction) {
	d := r.elements.to
	r.equal = b.level.Operation(kernel.Equal, d)
	if d.IsFloat() {
		r.isNaN = b.level.Operation(kernel.IsNaN, d)
	}
	r.beats = b.level.Operation(kernel.Less, d)
	if r.last {
		r.beats = b.level.Operation(kernel.LessEqual, d)
	}
	r.choose = b.level.Operation(kernel.Select, tensor.Int32)
	r.widenPositions = b.caster(tensor.Int32, tensor.Int64)
}

// positionsAcross is [reduction.across] by vector loops. It reports false if it cannot be, because a member
// is NaN or the positions do not fit an int32.
func (r *reduction) positionsAcross(w *worker, src view.Addr, members *view.Walk, stride, n int) bool {
	if r.count > math.MaxInt32 {
		return false
	}
	best, flags := w.array(bestArray), w.array(flagArray)
	positions, current := w.array(positionArray), w.array(positionArray).Plus(4*arrayLength)
	w.fill(best, n, r.identity)
	clear(view.Slice[int32](positions, n))
	for i := 0; i < r.count && !w.stopped(); i++ {
		member := r.elements.read(w, w.array(loadedArray), src.Plus(members.Offset(i)), stride, n)
		if r.kind == kernel.ArgMax {
			w.apply(r.beats, n, flags, best, member)
		} else {
			w.apply(r.beats, n, flags, member, best)
		}
		w.fill(current, n, tensor.IntScalar(tensor.Int32, int64(i)))
		w.arrays.Run(r.choose, n, positions, flags, current, positions)
		w.apply(r.combine, n, best, best, member)
	}
	r.widenPositions.write(w, w.tile, 8, positions, n)
	if r.isNaN == nil {
		return true
	}
	w.apply(r.isNaN, n, flags, best, 0)
	return bytes.IndexByte(view.Slice[byte](flags, n), 1) < 0
}

// position finds the extreme of a value's members, and then looks for it among them.
func (r *reduction) position(w *worker, first view.Addr) int {
	d := r.elements.to
	wanted := w.array(bestArray)
	w.fill(wanted, 1, r.identity)
	r.foldMembers(w, wanted, first)
	extreme := tensor.LoadScalar(d, view.Slice[byte](wanted, d.Size()))
	matches := r.equal
	if d.IsFloat() && math.IsNaN(extreme.Float()) {
		matches = r.isNaN
	}
	w.fill(wanted, min(r.run, arrayLength), extreme)
	position := 0
	for i := 0; i < r.count && !w.stopped(); {
		members, n := r.piece(w, first, i)
		w.apply(matches, n, w.array(flagArray), members, wanted)
		flags := view.Slice[byte](w.array(flagArray), n)
		if found := bytes.IndexByte(flags, 1); found >= 0 && !r.last {
			return i + found
		} else if found >= 0 {
			position = i + bytes.LastIndexByte(flags, 1)
		}
		i += n
	}
	return position
}
