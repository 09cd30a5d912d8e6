package wide

import (
	"math"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// Apply sets dst to op(a, b), where op takes one or two operands of dtype d and is not a cast.
// The result may be either operand. It is not rounded: see [Lanes.Round].
func Apply(op kernel.Op, d tensor.DType, dst, a, b Lanes) {
	switch {
	case d.IsFloat():
		if !arithmetic(op, dst.Floats(), a.Floats(), b.Floats()) && !compare(op, dst, a.Floats(), b.Floats()) {
			onFloats(op, dst, a.Floats(), b.Floats())
		}
	case d == tensor.Bool && op == kernel.Not:
		for i, x := range a {
			dst[i] = x ^ 1
		}
	case d.IsUnsigned():
		onIntegers(op, dst, dst, a, b)
	default:
		onIntegers(op, dst, dst.Ints(), a.Ints(), b.Ints())
	}
}

// Select sets dst to a where the condition holds, and otherwise to b.
func Select(dst, condition, a, b Lanes) {
	for i, c := range condition {
		dst[i] = a[i]&-c | b[i]&(c-1)
	}
}

// arithmetic does the operations that are spelled alike for every lane, and reports whether op is one.
func arithmetic[T lane](op kernel.Op, dst, a, b []T) bool {
	switch op {
	case kernel.Neg:
		for i, x := range a {
			dst[i] = -x
		}
	case kernel.Add:
		for i, x := range a {
			dst[i] = x + b[i]
		}
	case kernel.Sub:
		for i, x := range a {
			dst[i] = x - b[i]
		}
	case kernel.Mul:
		for i, x := range a {
			dst[i] = x * b[i]
		}
	case kernel.Min:
		for i, x := range a {
			dst[i] = min(x, b[i])
		}
	case kernel.Max:
		for i, x := range a {
			dst[i] = max(x, b[i])
		}
	case kernel.Sign:
		for i, x := range a {
			if x > 0 || x < 0 {
				x = T(bit(x > 0)) - T(bit(x < 0))
			}
			dst[i] = x
		}
	default:
		return false
	}
	return true
}

// compare does the comparisons, and reports whether op is one.
func compare[T lane](op kernel.Op, dst Lanes, a, b []T) bool {
	switch op {
	case kernel.Equal:
		for i, x := range a {
			dst[i] = bit(x == b[i])
		}
	case kernel.NotEqual:
		for i, x := range a {
			dst[i] = bit(x != b[i])
		}
	case kernel.Less:
		for i, x := range a {
			dst[i] = bit(x < b[i])
		}
	case kernel.LessEqual:
		for i, x := range a {
			dst[i] = bit(x <= b[i])
		}
	default:
		return false
	}
	return true
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

var unaryFloat = [...]func(float64) float64{
	kernel.Abs: math.Abs, kernel.Floor: math.Floor, kernel.Ceil: math.Ceil, kernel.Trunc: math.Trunc,
	kernel.RoundEven: math.RoundToEven, kernel.RoundAway: math.Round, kernel.Sqrt: math.Sqrt,
	kernel.Exp: math.Exp, kernel.Log: math.Log, kernel.Sigmoid: sigmoid, kernel.Tanh: math.Tanh, kernel.Erf: math.Erf,
	kernel.Sin: math.Sin, kernel.Cos: math.Cos, kernel.Tan: math.Tan,
	kernel.Asin: math.Asin, kernel.Acos: math.Acos, kernel.Atan: math.Atan,
	kernel.Sinh: math.Sinh, kernel.Cosh: math.Cosh,
	kernel.Asinh: math.Asinh, kernel.Acosh: math.Acosh, kernel.Atanh: math.Atanh,
	kernel.Log1p: math.Log1p, kernel.Expm1: math.Expm1,
}

var binaryFloat = [...]func(x, y float64) float64{
	kernel.Div:      func(x, y float64) float64 { return x / y },
	kernel.Rem:      math.Mod,
	kernel.FloorDiv: func(x, y float64) float64 { return math.Floor(x / y) },
	kernel.FloorMod: floorMod,
	kernel.Pow:      math.Pow,
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func floorMod(x, y float64) float64 {
	r := math.Mod(x, y)
	if r != 0 && r < 0 != (y < 0) {
		r += y
	}
	return r
}

func onFloats(op kernel.Op, dst Lanes, a, b []float64) {
	out := dst.Floats()
	switch {
	case op == kernel.IsNaN:
		compare(kernel.NotEqual, dst, a, a)
	case op.Arity() == 1:
		f := unaryFloat[op]
		for i, x := range a {
			out[i] = f(x)
		}
	default:
		f := binaryFloat[op]
		for i, x := range a {
			out[i] = f(x, b[i])
		}
	}
}

func onIntegers[T int64 | uint64](op kernel.Op, words Lanes, dst, a, b []T) {
	if arithmetic(op, dst, a, b) || compare(op, words, a, b) {
		return
	}
	switch op {
	case kernel.Abs:
		for i, x := range a {
			if x < 0 {
				x = -x
			}
			dst[i] = x
		}
	case kernel.Not:
		for i, x := range a {
			dst[i] = ^x
		}
	case kernel.And:
		for i, x := range a {
			dst[i] = x & b[i]
		}
	case kernel.Or:
		for i, x := range a {
			dst[i] = x | b[i]
		}
	default:
		for i, x := range a {
			dst[i] = onInteger(op, x, b[i])
		}
	}
}

func onInteger[T int64 | uint64](op kernel.Op, x, y T) T {
	switch op {
	case kernel.Xor:
		return x ^ y
	case kernel.ShiftLeft:
		return x << uint64(y)
	case kernel.ShiftRight:
		return x >> uint64(y)
	case kernel.Pow:
		return power(x, y)
	}
	return divide(op, x, y)
}

func divide[T int64 | uint64](op kernel.Op, x, y T) T {
	if y == 0 {
		return 0
	}
	quotient, rest := x/y, x%y
	if (op == kernel.FloorDiv || op == kernel.FloorMod) && rest != 0 && rest < 0 != (y < 0) {
		quotient--
		rest += y
	}
	if op == kernel.Div || op == kernel.FloorDiv {
		return quotient
	}
	return rest
}

func power[T int64 | uint64](x, y T) T {
	if y < 0 {
		if x != 1 && x+1 != 0 {
			return 0
		}
		y &= 1
	}
	result := T(1)
	for ; y != 0; x, y = x*x, y>>1 {
		if y&1 != 0 {
			result *= x
		}
	}
	return result
}

// Combiner returns the operation by which a reducer merges elements of dtype d, and its identity.
func Combiner(r kernel.Reducer, d tensor.DType) (op kernel.Op, identity uint64) {
	greatest, least := extremes(d)
	switch r {
	case kernel.Product:
		return kernel.Mul, Word(tensor.IntScalar(d, 1))
	case kernel.Minimum:
		return kernel.Min, greatest
	case kernel.Maximum:
		return kernel.Max, least
	}
	return kernel.Add, 0
}

func extremes(d tensor.DType) (greatest, least uint64) {
	ones := uint64(math.MaxUint64) >> (64 - 8*d.Size())
	switch {
	case d.IsFloat():
		return math.Float64bits(math.Inf(1)), math.Float64bits(math.Inf(-1))
	case d == tensor.Bool:
		return 1, 0
	case d.IsUnsigned():
		return ones, 0
	}
	return ones >> 1, ^(ones >> 1)
}

// Fold combines the lanes of l, of which there is at least one, by op. It overwrites them.
func (l Lanes) Fold(op kernel.Op, d tensor.DType) uint64 {
	for n := len(l); n > 1; n -= n / 2 {
		Apply(op, d, l[:n/2], l[:n/2], l[n-n/2:n])
	}
	return l[0]
}

// Average turns sums of count elements of dtype d into their means.
func (l Lanes) Average(d tensor.DType, count int) {
	divisor := [1]uint64{Word(tensor.IntScalar(Carrier(d), int64(count)))}
	for i := range l {
		Apply(kernel.Div, d, l[i:i+1], l[i:i+1], divisor[:])
	}
}

// AddProduct adds x times each lane of b to l.
func (l Lanes) AddProduct(d tensor.DType, x uint64, b Lanes) {
	if d.IsFloat() {
		addProduct(l.Floats(), math.Float64frombits(x), b.Floats())
	} else {
		addProduct(l, x, b)
	}
}

func addProduct[T lane](sums []T, x T, b []T) {
	for i, y := range b[:len(sums)] {
		sums[i] += x * y
	}
}
