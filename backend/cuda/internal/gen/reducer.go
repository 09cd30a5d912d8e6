package gen

import (
	"math"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// merge writes identity and merge, the two halves of a reducer on the dtype d.
func (s *source) merge(op kernel.Reducer, d tensor.DType) {
	identity := tensor.IntScalar(d, 0)
	merged := "op_add(a, b)"
	switch op {
	case kernel.Product:
		identity = tensor.IntScalar(d, 1)
		merged = "op_mul(a, b)"
	case kernel.Minimum, kernel.ArgMin:
		identity = extreme(d, 1)
		merged = "op_min(a, b)"
	case kernel.Maximum, kernel.ArgMax:
		identity = extreme(d, -1)
		merged = "op_max(a, b)"
	case kernel.Replace:
		merged = "b"
	case kernel.Sum, kernel.Mean:
	}
	s.printf("DEV %v identity() { return %s; }", d, literal(identity))
	s.printf("DEV %v merge(%[1]v a, %[1]v b) { return %s; }", d, merged)
}

// extreme returns the greatest value of d if sign is positive, and otherwise the least.
func extreme(d tensor.DType, sign int) tensor.Scalar {
	if d.IsFloat() {
		return tensor.FloatScalar(d, math.Inf(sign))
	}
	var least uint64
	if d.IsInteger() && !d.IsUnsigned() {
		least = 1 << (8*d.Size() - 1)
	}
	if sign > 0 {
		return tensor.BitsScalar(d, ^least)
	}
	return tensor.BitsScalar(d, least)
}

func isArg(op kernel.Reducer) bool { return op == kernel.ArgMin || op == kernel.ArgMax }

// totalled returns the dtype in which elements of d are combined. The sum of integers that a mean
// divides must not wrap.
func totalled(op kernel.Reducer, d tensor.DType) tensor.DType {
	switch {
	case op != kernel.Mean || !d.IsInteger():
		return computed(d)
	case d.IsUnsigned():
		return tensor.Uint64
	}
	return tensor.Int64
}

// reducer declares what reducer.cu needs to combine elements of the dtype d.
func (s *source) reducer(op kernel.Reducer, d tensor.DType, last bool) {
	s.printf("typedef %v acc_t;", totalled(op, d))
	s.merge(op, totalled(op, d))
	s.flag("ARG", isArg(op))
	s.flag("LAST", last)
	s.flag("MEAN", op == kernel.Mean)
}
