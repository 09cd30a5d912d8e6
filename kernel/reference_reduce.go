package kernel

import (
	"math"

	"github.com/tenon/tenon/tensor"
)

// An accumulator applies a [Reducer] to a run of elements.
type accumulator struct {
	op       Reducer
	dtype    tensor.DType
	last     bool          // Whether the last of equal elements wins.
	total    tensor.Scalar // In the widest dtype of its kind.
	count    int
	position int
}

func accumulate(op Reducer, d tensor.DType) accumulator {
	a := accumulator{op: op, dtype: d, total: tensor.IntScalar(widest(d), 0)}
	switch op {
	case Product:
		a.total = tensor.IntScalar(widest(d), 1)
	case Minimum:
		a.total = greatest(d).Cast(widest(d))
	case Maximum:
		a.total = least(d).Cast(widest(d))
	}
	return a
}

// merges gives the operation by which a reducer takes in one more element.
func (r Reducer) merges() Op {
	switch r {
	case Product:
		return Mul
	case Minimum:
		return Min
	case Maximum:
		return Max
	}
	return Add
}

func (a *accumulator) add(x tensor.Scalar, position int) {
	x = x.Cast(a.total.DType())
	switch {
	case a.op != ArgMin && a.op != ArgMax:
		a.total = binary(a.op.merges(), a.total, x)
	case a.count == 0, a.beats(x, a.total), a.last && !a.beats(a.total, x):
		a.total, a.position = x, position
	}
	a.count++
}

// addProduct adds x * y to a sum, having converted each to the sum's dtype.
func (a *accumulator) addProduct(x, y tensor.Scalar) {
	x, y = x.Cast(a.dtype), y.Cast(a.dtype)
	if a.dtype.IsFloat() {
		a.total = tensor.FloatScalar(tensor.Float64, a.total.Float()+x.Float()*y.Float())
	} else {
		a.total = tensor.IntScalar(a.total.DType(), a.total.Int()+x.Int()*y.Int())
	}
}

func (a *accumulator) beats(x, y tensor.Scalar) bool {
	return isNaN(x) && !isNaN(y) || a.op == ArgMin && less(x, y) || a.op == ArgMax && less(y, x)
}

func (a *accumulator) value() tensor.Scalar {
	switch a.op {
	case ArgMin, ArgMax:
		return tensor.IntScalar(tensor.Int64, int64(a.position))
	case Mean:
		return binary(Div, a.total, tensor.IntScalar(a.total.DType(), int64(a.count))).Cast(a.dtype)
	}
	return a.total.Cast(a.dtype)
}

func widest(d tensor.DType) tensor.DType {
	switch {
	case d.IsFloat():
		return tensor.Float64
	case d.IsUnsigned():
		return tensor.Uint64
	}
	return tensor.Int64
}

func least(d tensor.DType) tensor.Scalar {
	switch {
	case d.IsFloat():
		return tensor.FloatScalar(d, math.Inf(-1))
	case d.IsUnsigned() || d == tensor.Bool:
		return tensor.BitsScalar(d, 0)
	}
	return tensor.BitsScalar(d, 1<<(8*d.Size()-1))
}

func greatest(d tensor.DType) tensor.Scalar {
	if d.IsFloat() {
		return tensor.FloatScalar(d, math.Inf(1))
	}
	return unary(Not, least(d))
}

func (f Reduce) reference(x view) valueFunc {
	extents, cell := make([]int, len(f.Axes)), make([]int, len(f.Axes))
	for i, axis := range f.Axes {
		extents[i] = x.Shape[axis]
	}
	from := make([]int, len(x.Shape))
	return func(at []int) (tensor.Scalar, error) {
		a := accumulate(f.Op, x.dtype)
		a.last = f.Last
		copy(from, at)
		for more := first(cell, extents); more; more = next(cell, extents) {
			for i, axis := range f.Axes {
				from[axis] = cell[i]
			}
			a.add(x.get(from), a.count)
		}
		return a.value(), nil
	}
}

func (f Scan) reference(x view) valueFunc {
	var a accumulator
	return func(at []int) (tensor.Scalar, error) {
		if fromEnd(at, 1) == 0 {
			a = accumulate(f.Op, x.dtype)
		}
		before := a.value()
		a.add(x.get(at), 0)
		if f.Exclusive {
			return before, nil
		}
		return a.value(), nil
	}
}

func (f Pool) reference(x view, result []int) valueFunc {
	space := x.Shape[1 : len(x.Shape)-1]
	start, size, step := make([]int, len(space)), make([]int, len(space)), make([]int, len(space))
	cell, from := make([]int, len(space)), make([]int, len(x.Shape))
	return func(at []int) (tensor.Scalar, error) {
		for i, n := range space {
			start[i], size[i], step[i] = f.window(i, at[1+i], n, result[1+i])
		}
		a := accumulate(f.Op, x.dtype)
		copy(from, at)
		for more := first(cell, size); more; more = next(cell, size) {
			inside, padded, position := true, f.CountPads && f.Op == Mean, 0
			for i, n := range space {
				p := start[i] + cell[i]*step[i]
				from[1+i], position = p, position*n+p
				inside = inside && 0 <= p && p < n
				padded = padded && (p < n || p < n+f.Pads[len(space)+i])
			}
			if inside {
				a.add(x.get(from), position)
			} else if padded {
				a.count++
			}
		}
		return a.value(), nil
	}
}

// window places the window of cell i of m along a spatial axis of n elements.
func (f Pool) window(axis, i, n, m int) (start, size, step int) {
	if len(f.Size) == 0 {
		start = i * n / m
		return start, ceilDiv((i+1)*n, m) - start, 1
	}
	return i*f.Strides[axis] - f.Pads[axis], f.Size[axis], f.Dilations[axis]
}

// ceilDiv returns a / b rounded up, for a positive b.
func ceilDiv(a, b int) int { return -int(integerBinary(FloorDiv, int64(-a), int64(b))) }
