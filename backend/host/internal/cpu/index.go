package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// An indexReader turns indices into positions along an axis. A bad index fails its task.
type indexReader struct {
	task    *Task
	mode    kernel.IndexMode
	extent  int
	widen   caster
	greater simd.ArrayLoop // It folds uint64s to the greatest.
}

func (b *binder) indexReader(mode kernel.IndexMode, d tensor.DType, extent int) indexReader {
	return indexReader{b.Task, mode, extent, b.caster(d, tensor.Int64), b.level.Fold(kernel.Max, tensor.Uint64)}
}

// position returns the position that the index at an address names, and reports whether it names one.
// The order says which of several bad indices is reported: see [Task.fail].
func (r *indexReader) position(index view.Addr, order int) (int, bool) {
	d := r.widen.from
	if d == tensor.Int64 {
		return r.resolved(*view.At[int64](index), order)
	}
	return r.resolved(tensor.LoadScalar(d, view.Slice[byte](index, d.Size())).Int(), order)
}

func (r *indexReader) resolved(index int64, order int) (int, bool) {
	position, valid := resolve(r.mode, r.widen.from, uint64(index), r.extent)
	if !valid {
		r.task.fail(order, position, r.extent)
	}
	return position, valid
}

// positions is like position for a row of n indices, of which the i-th has the order first + i*step.
// It returns nil if one is bad. It overwrites the first of w's arrays.
func (r *indexReader) positions(w *worker, row view.Plane, n, first, step int) []int64 {
	indices := view.Slice[int64](r.widen.read(w, w.array(0), row.Addr, row.Col, n), n)
	w.greatest = 0
	w.apply(r.greater, n, view.OfPointer(&w.greatest), view.Of(indices), 0)
	if w.greatest < uint64(r.extent) { // Then none is negative either, and each is its own position.
		return indices
	}
	positions := view.Slice[int64](w.array(0), n)
	for i, index := range indices {
		if uint64(index) >= uint64(r.extent) {
			position, valid := r.resolved(index, first+i*step)
			if !valid {
				return nil
			}
			index = int64(position)
		}
		positions[i] = index
	}
	return positions
}

// resolve returns the position that an index names along an axis of n elements, if it names one.
// Otherwise it returns the index, for the error.
func resolve(mode kernel.IndexMode, d tensor.DType, index uint64, n int) (int, bool) {
	i := int(index)
	if d == tensor.Uint64 && i < 0 {
		i = math.MaxInt
		if mode == kernel.Wrap && n > 0 {
			i = int(index % uint64(n))
		}
	}
	switch {
	case n == 0, mode == kernel.Strict && (i < -n || i >= n):
		return i, false
	case mode == kernel.Clamp:
		return max(0, min(i, n-1)), true
	case mode == kernel.Wrap:
		i %= n
	}
	if i < 0 {
		i += n
	}
	return i, true
}

// indexed sees o through a frame of the given shape, with every coordinate along one axis taken as 0.
// The caller adds the position along that axis, which it reads from an index.
func (f frame) indexed(o *view.Operand, shape []int, axis int) view.Matrix {
	m := view.Matrix{Operand: o}
	f.index(&m, make([]int, o.Rank()), shape, axis)
	return m
}

// index makes m what [frame.indexed] would return for its operand. It overwrites the strides.
func (f frame) index(m *view.Matrix, strides, shape []int, axis int) {
	copy(strides, m.Strides)
	strides[axis] = 0
	m.Rows.Reset(shape, strides, f.rowAxes)
	if f.colAxis != axis {
		m.Col = m.Stride(f.colAxis)
	}
}
