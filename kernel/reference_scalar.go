package kernel

import (
	"math"

	"github.com/tenon/tenon/tensor"
)

// evaluate returns the element that e makes of a family's value. It works in nodes, which has
// room for the value of each.
func (e Expr) evaluate(nodes []tensor.Scalar, value tensor.Scalar, operands []View, at []int) tensor.Scalar {
	if len(e) == 0 {
		return value
	}
	for i := range e {
		switch n := &e[i]; {
		case n.Op == Load:
			nodes[i] = operands[n.Args[0]].At(at)
		case n.Op == Value:
			nodes[i] = value
		case n.Op == Const:
			nodes[i] = n.Const
		case n.Op == Cast:
			nodes[i] = nodes[n.Args[0]].Cast(n.DType)
		case n.Op.Arity() == 1:
			nodes[i] = unary(n.Op, nodes[n.Args[0]])
		case n.Op.Arity() == 2:
			nodes[i] = binary(n.Op, nodes[n.Args[0]], nodes[n.Args[1]])
		case nodes[n.Args[0]].Bits() != 0:
			nodes[i] = nodes[n.Args[1]]
		default:
			nodes[i] = nodes[n.Args[2]]
		}
	}
	return nodes[len(e)-1]
}

var floatFuncs = [...]func(float64) float64{
	Neg: func(x float64) float64 { return -x },
	Abs: math.Abs,
	Sign: func(x float64) float64 {
		if x == 0 || math.IsNaN(x) {
			return x
		}
		return math.Copysign(1, x)
	},
	Sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },

	Floor: math.Floor, Ceil: math.Ceil, Trunc: math.Trunc, RoundEven: math.RoundToEven, RoundAway: math.Round,
	Sqrt: math.Sqrt, Exp: math.Exp, Log: math.Log, Log1p: math.Log1p, Expm1: math.Expm1, Erf: math.Erf,
	Sin: math.Sin, Cos: math.Cos, Tan: math.Tan, Asin: math.Asin, Acos: math.Acos, Atan: math.Atan,
	Sinh: math.Sinh, Cosh: math.Cosh, Tanh: math.Tanh, Asinh: math.Asinh, Acosh: math.Acosh, Atanh: math.Atanh,
}

func unary(op Op, x tensor.Scalar) tensor.Scalar {
	d := x.DType()
	negative := !d.IsUnsigned() && x.Int() < 0
	switch {
	case op == IsNaN:
		return boolean(isNaN(x))
	case d.IsFloat():
		return tensor.FloatScalar(d, floatFuncs[op](x.Float()))
	case op == Not && d == tensor.Bool:
		return boolean(x.Bits() == 0)
	case op == Not:
		return tensor.BitsScalar(d, ^x.Bits())
	case op == Neg, op == Abs && negative:
		return tensor.BitsScalar(d, -x.Bits())
	case op == Sign && negative:
		return tensor.IntScalar(d, -1)
	case op == Sign:
		return tensor.BitsScalar(d, min(x.Bits(), 1))
	}
	return x // Its own absolute value.
}

func binary(op Op, x, y tensor.Scalar) tensor.Scalar {
	d := x.DType()
	switch {
	case op == Equal:
		return boolean(equal(x, y))
	case op == NotEqual:
		return boolean(!equal(x, y))
	case op == Less:
		return boolean(less(x, y))
	case op == LessEqual:
		return boolean(less(x, y) || equal(x, y))
	case d.IsFloat():
		return tensor.FloatScalar(d, floatBinary(op, x.Float(), y.Float()))
	case d.IsUnsigned():
		return tensor.BitsScalar(d, integerBinary(op, x.Bits(), y.Bits()))
	}
	return tensor.IntScalar(d, integerBinary(op, x.Int(), y.Int()))
}

func floatBinary(op Op, x, y float64) float64 {
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	case Rem:
		return math.Mod(x, y)
	case FloorDiv:
		return math.Floor(x / y)
	case FloorMod:
		return withSignOf(y, math.Mod(x, y))
	case Pow:
		return math.Pow(x, y)
	case Min:
		return min(x, y)
	}
	return max(x, y)
}

// integerBinary works in 64 bits, whose low ones are right for any narrower dtype.
func integerBinary[T int64 | uint64](op Op, x, y T) T {
	if y == 0 && Div <= op && op <= FloorMod {
		return 0
	}
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	case Rem:
		return x % y
	case FloorDiv:
		if x%y != 0 && (x < 0) != (y < 0) {
			return x/y - 1
		}
		return x / y
	case FloorMod:
		return withSignOf(y, x%y)
	case Pow:
		return power(x, y)
	case Min:
		return min(x, y)
	case Max:
		return max(x, y)
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case ShiftLeft:
		return x << uint64(y)
	}
	return x >> uint64(y)
}

// withSignOf moves a remainder to the divisor's side of zero.
func withSignOf[T int64 | uint64 | float64](divisor, remainder T) T {
	if remainder != 0 && (remainder < 0) != (divisor < 0) {
		return remainder + divisor
	}
	return remainder
}

func power[T int64 | uint64](base, exponent T) T {
	if exponent < 0 {
		if base != 1 && -base != 1 {
			return 0
		}
		exponent &= 1
	}
	result := T(1)
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}

func boolean(b bool) tensor.Scalar {
	if b {
		return tensor.BitsScalar(tensor.Bool, 1)
	}
	return tensor.BitsScalar(tensor.Bool, 0)
}

func isNaN(x tensor.Scalar) bool { return x.DType().IsFloat() && math.IsNaN(x.Float()) }

func equal(x, y tensor.Scalar) bool {
	if x.DType().IsFloat() {
		return x.Float() == y.Float()
	}
	return x == y
}

func less(x, y tensor.Scalar) bool {
	switch d := x.DType(); {
	case d.IsFloat():
		return x.Float() < y.Float()
	case d.IsUnsigned():
		return x.Bits() < y.Bits()
	}
	return x.Int() < y.Int()
}
