package simd

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// The typedLoops of a dtype return its loops over arrays, in Go.
type typedLoops struct {
	operation  func(op kernel.Op) ArrayLoop
	fold       func(op kernel.Op) ArrayLoop
	conversion func(to tensor.DType) ArrayLoop
}

var portableLoops = [...]typedLoops{
	tensor.Int8: integerLoops[int8](), tensor.Int16: integerLoops[int16](),
	tensor.Int32: integerLoops[int32](), tensor.Int64: integerLoops[int64](),
	tensor.Uint8: integerLoops[uint8](), tensor.Uint16: integerLoops[uint16](),
	tensor.Uint32: integerLoops[uint32](), tensor.Uint64: integerLoops[uint64](),
	tensor.Float32: floatLoops[float32](), tensor.Float64: floatLoops[float64](),
}

func integerLoops[T integer]() typedLoops {
	return typedLoops{integerOperation[T], foldLoop[T], fromInteger[T]}
}

func floatLoops[T float]() typedLoops {
	return typedLoops{floatOperation[T], foldLoop[T], fromFloat[T]}
}

func portableOperation(name operation) ArrayLoop {
	if name.dtype == tensor.Bool { // Only Not keeps that dtype in its name.
		return func(a *ArrayArgs) {
			dst, x := oneOperand[uint8, uint8](a)
			for i := range dst {
				dst[i] = x[i] ^ 1
			}
		}
	}
	return portableLoops[name.dtype].operation(name.op)
}

// left returns the elements that a loop has yet to do, of the array at the given address.
func left[T any](a *ArrayArgs, array view.Addr) []T { return view.Slice[T](array, a.end)[a.from:] }

func oneOperand[R, T any](a *ArrayArgs) (dst []R, x []T) {
	dst = left[R](a, a.dst)
	return dst, left[T](a, a.a)[:len(dst)]
}

func twoOperands[R, T any](a *ArrayArgs) (dst []R, x, y []T) {
	dst, x = oneOperand[R, T](a)
	return dst, x, left[T](a, a.b)[:len(dst)]
}

// each and zip set every element of dst by a function. They are small enough to be inlined, and the function with them.
func each[R, T any](dst []R, x []T, f func(T) R) {
	for i := range dst {
		dst[i] = f(x[i])
	}
}

func zip[R, T any](dst []R, x, y []T, f func(T, T) R) {
	for i := range dst {
		dst[i] = f(x[i], y[i])
	}
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// numberOperation returns the loop of an operation that is spelled alike for integers and floats.
func numberOperation[T number](op kernel.Op) ArrayLoop {
	if kernel.Equal <= op && op <= kernel.LessEqual {
		return comparison[T](op)
	}
	return func(a *ArrayArgs) {
		dst, x := oneOperand[T, T](a)
		switch op {
		case kernel.Neg:
			each(dst, x, func(x T) T { return -x })
		case kernel.Add:
			zip(dst, x, left[T](a, a.b), func(x, y T) T { return x + y })
		case kernel.Sub:
			zip(dst, x, left[T](a, a.b), func(x, y T) T { return x - y })
		case kernel.Mul:
			zip(dst, x, left[T](a, a.b), func(x, y T) T { return x * y })
		case kernel.Min:
			zip(dst, x, left[T](a, a.b), func(x, y T) T { return min(x, y) })
		case kernel.Max:
			zip(dst, x, left[T](a, a.b), func(x, y T) T { return max(x, y) })
		}
	}
}

func comparison[T number](op kernel.Op) ArrayLoop {
	return func(a *ArrayArgs) {
		dst, x, y := twoOperands[uint8, T](a)
		switch op {
		case kernel.Equal:
			zip(dst, x, y, func(x, y T) uint8 { return bit(x == y) })
		case kernel.NotEqual:
			zip(dst, x, y, func(x, y T) uint8 { return bit(x != y) })
		case kernel.Less:
			zip(dst, x, y, func(x, y T) uint8 { return bit(x < y) })
		default:
			zip(dst, x, y, func(x, y T) uint8 { return bit(x <= y) })
		}
	}
}

func integerOperation[T integer](op kernel.Op) ArrayLoop {
	switch op {
	case kernel.Abs, kernel.Sign, kernel.Not:
		return func(a *ArrayArgs) { onInteger[T](op, a) }
	case kernel.Div, kernel.Rem, kernel.FloorDiv, kernel.FloorMod, kernel.Pow,
		kernel.And, kernel.Or, kernel.Xor, kernel.ShiftLeft, kernel.ShiftRight:
		return func(a *ArrayArgs) { onIntegers[T](op, a) }
	case kernel.Select:
		return selection[T]
	}
	return numberOperation[T](op)
}

func onInteger[T integer](op kernel.Op, a *ArrayArgs) {
	dst, x := oneOperand[T, T](a)
	switch op {
	case kernel.Abs:
		each(dst, x, func(x T) T { return x * (1 - 2*T(bit(x < 0))) })
	case kernel.Sign:
		each(dst, x, func(x T) T { return T(bit(x > 0)) - T(bit(x < 0)) })
	default:
		each(dst, x, func(x T) T { return ^x })
	}
}

func onIntegers[T integer](op kernel.Op, a *ArrayArgs) {
	dst, x, y := twoOperands[T, T](a)
	switch op {
	case kernel.And:
		zip(dst, x, y, func(x, y T) T { return x & y })
	case kernel.Or:
		zip(dst, x, y, func(x, y T) T { return x | y })
	case kernel.Xor:
		zip(dst, x, y, func(x, y T) T { return x ^ y })
	case kernel.ShiftLeft:
		zip(dst, x, y, func(x, y T) T { return x << uint64(y) })
	case kernel.ShiftRight:
		zip(dst, x, y, func(x, y T) T { return x >> uint64(y) })
	case kernel.Pow:
		zip(dst, x, y, power[T])
	default:
		divide(dst, x, y, op == kernel.FloorDiv || op == kernel.FloorMod, op == kernel.Rem || op == kernel.FloorMod)
	}
}

// divide gives quotients or remainders. It rounds toward minus infinity if floored, and otherwise toward zero.
func divide[T integer](dst, x, y []T, floored, remainders bool) {
	for i, divisor := range y {
		if divisor == 0 {
			dst[i] = 0
			continue
		}
		quotient, rest := x[i]/divisor, x[i]%divisor
		if floored {
			borrow := T(bit(rest != 0) & bit(rest^divisor < 0))
			quotient -= borrow
			rest += borrow * divisor
		}
		if remainders {
			quotient = rest
		}
		dst[i] = quotient
	}
}

func power[T integer](x, y T) T {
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

func selection[T integer](a *ArrayArgs) {
	dst, conditions := oneOperand[T, uint8](a)
	x, y := left[T](a, a.b)[:len(dst)], left[T](a, a.c)[:len(dst)]
	for i, condition := range conditions {
		dst[i] = y[i] ^ (x[i]^y[i])&-T(condition)
	}
}

var floatFunctions = [...]func(float64) float64{
	kernel.Abs: math.Abs, kernel.Sign: sign, kernel.Floor: math.Floor, kernel.Ceil: math.Ceil, kernel.Trunc: math.Trunc,
	kernel.RoundEven: math.RoundToEven, kernel.RoundAway: math.Round, kernel.Sqrt: math.Sqrt,
	kernel.Exp: math.Exp, kernel.Expm1: math.Expm1, kernel.Log: math.Log, kernel.Log1p: math.Log1p,
	kernel.Sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, kernel.Erf: math.Erf,
	kernel.Sin: math.Sin, kernel.Cos: math.Cos, kernel.Tan: math.Tan,
	kernel.Asin: math.Asin, kernel.Acos: math.Acos, kernel.Atan: math.Atan,
	kernel.Sinh: math.Sinh, kernel.Cosh: math.Cosh, kernel.Tanh: math.Tanh,
	kernel.Asinh: math.Asinh, kernel.Acosh: math.Acosh, kernel.Atanh: math.Atanh,
}

func floatOperation[T float](op kernel.Op) ArrayLoop {
	switch {
	case op == kernel.IsNaN:
		return func(a *ArrayArgs) {
			dst, x := oneOperand[uint8, T](a)
			each(dst, x, func(x T) uint8 { return bit(math.IsNaN(float64(x))) })
		}
	case op.Arity() == 1 && op != kernel.Neg:
		f := floatFunctions[op]
		return func(a *ArrayArgs) {
			dst, x := oneOperand[T, T](a)
			each(dst, x, func(x T) T { return T(f(float64(x))) })
		}
	case kernel.Div <= op && op <= kernel.Pow:
		return func(a *ArrayArgs) { onFloats[T](op, a) }
	}
	return numberOperation[T](op)
}

func onFloats[T float](op kernel.Op, a *ArrayArgs) {
	dst, x, y := twoOperands[T, T](a)
	switch op {
	case kernel.Div:
		zip(dst, x, y, func(x, y T) T { return x / y })
	case kernel.Rem:
		zip(dst, x, y, func(x, y T) T { return T(remainder(float64(x), float64(y))) })
	case kernel.FloorDiv:
		zip(dst, x, y, func(x, y T) T { return T(math.Floor(float64(x) / float64(y))) })
	case kernel.FloorMod:
		zip(dst, x, y, func(x, y T) T { return T(floorMod(float64(x), float64(y))) })
	default:
		zip(dst, x, y, func(x, y T) T { return T(math.Pow(float64(x), float64(y))) })
	}
}

// remainder is [math.Mod], which takes a step for each bit of the quotient. While the quotient is
// exact in a float64, one fused multiplication gives the remainder exactly.
func remainder(x, y float64) float64 {
	dividend, divisor := math.Abs(x), math.Abs(y)
	quotient := math.Trunc(dividend / divisor)
	rest := math.FMA(-quotient, divisor, dividend)
	if quotient < 1<<52 && rest >= 0 { // A quotient that was rounded up to a whole number leaves less than 0.
		return math.Copysign(rest, x)
	}
	return math.Mod(x, y)
}

func floorMod(x, y float64) float64 {
	r := remainder(x, y)
	if r != 0 && r < 0 != (y < 0) {
		r += y
	}
	return r
}

func foldLoop[T number](op kernel.Op) ArrayLoop {
	return func(a *ArrayArgs) {
		total, x := view.At[T](a.dst), left[T](a, a.a)
		switch op {
		case kernel.Add:
			*total = fold(*total, x, func(x, y T) T { return x + y })
		case kernel.Mul:
			*total = fold(*total, x, func(x, y T) T { return x * y })
		case kernel.Min:
			*total = fold(*total, x, func(x, y T) T { return min(x, y) })
		default:
			*total = fold(*total, x, func(x, y T) T { return max(x, y) })
		}
	}
}

func fold[T any](total T, x []T, f func(T, T) T) T {
	for _, element := range x {
		total = f(total, element)
	}
	return total
}

func fromInteger[T integer](to tensor.DType) ArrayLoop {
	switch {
	case to == tensor.Bool:
		return toBool[T]
	case to == tensor.Float64:
		return converted[float64, T]
	case to == tensor.Float32 && uint64(^T(0)) == math.MaxUint64 && ^T(0) > 0: // A uint64 is cast by way of float64.
		return func(a *ArrayArgs) {
			dst, x := oneOperand[float32, T](a)
			each(dst, x, func(x T) float32 { return float32(float64(x)) })
		}
	case to == tensor.Float32:
		return converted[float32, T]
	}
	return [...]ArrayLoop{1: converted[uint8, T], 2: converted[uint16, T], 4: converted[uint32, T], 8: converted[uint64, T]}[to.Size()]
}

func fromFloat[T float](to tensor.DType) ArrayLoop {
	switch to {
	case tensor.Bool:
		return toBool[T]
	case tensor.Float32:
		return converted[float32, T]
	case tensor.Float64:
		return converted[float64, T]
	}
	loops := [...]func(tensor.DType, *ArrayArgs){
		1: truncation[uint8, T], 2: truncation[uint16, T], 4: truncation[uint32, T], 8: truncation[uint64, T],
	}
	loop := loops[to.Size()]
	return func(a *ArrayArgs) { loop(to, a) }
}

func converted[R, T number](a *ArrayArgs) {
	dst, x := oneOperand[R, T](a)
	each(dst, x, func(x T) R { return R(x) })
}

func toBool[T number](a *ArrayArgs) {
	dst, x := oneOperand[uint8, T](a)
	each(dst, x, func(x T) uint8 { return bit(x != 0) })
}

// truncation casts floats to integers of dtype d, whose bits R holds.
func truncation[R integer, T float](d tensor.DType, a *ArrayArgs) {
	dst, x := oneOperand[R, T](a)
	for i, element := range x {
		if -0x1p63 <= element && element < 0x1p63 {
			dst[i] = R(int64(element))
		} else {
			dst[i] = R(tensor.FloatScalar(d, float64(element)).Bits())
		}
	}
}

func floatKeys(a *ArrayArgs) {
	dst, x := oneOperand[int64, int64](a)
	for i, bits := range x {
		magnitude := bits & math.MaxInt64
		negative := bits >> 63
		key := magnitude ^ negative - negative
		if magnitude > int64(math.Float64bits(math.Inf(1))) {
			key = math.MaxInt64
		}
		dst[i] = key
	}
}
