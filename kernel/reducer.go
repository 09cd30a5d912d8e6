package kernel

import (
	"math"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Reducer names a way to combine elements.
type Reducer string

// The reducers. Each family lists those that it takes. On bool, Minimum is "all" and Maximum
// is "any". Minimum and Maximum are NaN if an element is, and ArgMin and ArgMax then give the
// position of a NaN. Over no elements each gives its identity: the greatest or least value for
// Minimum and Maximum (infinite for floats), 0 / 0 for Mean, and 0 for ArgMin and ArgMax.
const (
	Sum     Reducer = "sum"
	Product Reducer = "product"
	Mean    Reducer = "mean"
	Minimum Reducer = "min"
	Maximum Reducer = "max"
	ArgMin  Reducer = "argmin"
	ArgMax  Reducer = "argmax"
	Replace Reducer = "replace"
)

// rule checks that r is allowed, and takes the data. It returns the dtype of what r gives.
func (r Reducer) rule(c Checker, data types.Tensor, allowed ...Reducer) tensor.DType {
	requireOneOf(c, "op", r, allowed...)
	switch {
	case r == ArgMin || r == ArgMax:
		return tensor.Int64
	case data.DType == tensor.Bool && (r == Sum || r == Product || r == Mean):
		c.Failf("want numbers for a %s, got %v", r, data)
	}
	return data.DType
}

// An accumulator applies a [Reducer] to a run of elements.
type accumulator struct {
	op       Reducer
	dtype    tensor.DType
	last     bool          // Whether the last of equal elements wins.
	total    tensor.Scalar // In the widest dtype of its kind.
	count    int
	position int
}

func newAccumulator(op Reducer, d tensor.DType) accumulator {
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

// scalarOp gives the operation by which a reducer takes in one more element.
func (r Reducer) scalarOp() Op {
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
		a.total = binary(a.op.scalarOp(), a.total, x)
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

// beats reports whether ArgMin or ArgMax prefers x to y. Both prefer a NaN to a
// number.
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
