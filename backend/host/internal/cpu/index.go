package cpu

import (
	"math"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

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
	strides := slices.Clone(o.Strides)
	strides[axis] = 0
	m := view.Matrix{Operand: o, Rows: view.NewWalk(shape, strides, f.rowAxes)}
	if f.colAxis != axis {
		m.Col = o.Stride(f.colAxis)
	}
	return m
}
