package kernel

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
)

// resolve turns an index into a position along an axis of the given extent.
func (m IndexMode) resolve(index tensor.Scalar, extent int) (int, error) {
	i, n := index.Int(), int64(extent)
	if index.DType().IsUnsigned() && i < 0 { // Past the range of int64.
		if i = math.MaxInt64; m == Wrap {
			i = int64(integerBinary(Rem, index.Bits(), uint64(n)))
		}
	}
	switch {
	case n == 0, m == Strict && (i < -n || i >= n):
		return 0, &IndexError{Index: i, Extent: n}
	case m == Clamp:
		return int(min(max(i, 0), n-1)), nil
	}
	return int(withSignOf(n, i%n)), nil
}

func (f Gather) reference(x, indices view) valueFunc {
	return func(at []int) (tensor.Scalar, error) {
		i, err := f.Mode.resolve(indices.get(at), x.Shape[f.Axis])
		if err != nil {
			return tensor.Scalar{}, err
		}
		return x.along(at, f.Axis, i), nil
	}
}

// reference writes the result itself, since a scatter does not make its elements in order.
func (f Scatter) reference(x, indices, updates, out view) error {
	for at := range coordinates(out.Shape) {
		out.set(at, x.get(at))
	}
	to := make([]int, len(out.Shape))
	for at := range coordinates(updates.Shape) {
		i, err := Strict.resolve(indices.get(at), out.Shape[f.Axis])
		if err != nil {
			return err
		}
		copy(to, at)
		to[f.Axis] = i
		update := updates.get(at)
		if f.Op != Replace {
			update = binary(f.Op.merges(), out.get(to), update)
		}
		out.set(to, update)
	}
	return nil
}

func (f Sort) reference(x view) valueFunc {
	last := len(x.Shape) - 1
	row, order := make([]tensor.Scalar, x.Shape[last]), make([]int, x.Shape[last])
	compare := func(i, j int) int {
		if f.Descending {
			i, j = j, i
		}
		switch a, b := row[i], row[j]; {
		case less(a, b), isNaN(b) && !isNaN(a):
			return -1
		case less(b, a), isNaN(a) && !isNaN(b):
			return 1
		}
		return 0
	}
	return func(at []int) (tensor.Scalar, error) {
		if at[last] == 0 {
			for i := range row {
				row[i], order[i] = x.along(at, last, i), i
			}
			slices.SortStableFunc(order, compare)
		}
		return tensor.IntScalar(tensor.Int64, int64(order[at[last]])), nil
	}
}
