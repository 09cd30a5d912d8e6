package ops

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The scalar operators. They apply to each element, and their operands broadcast.
var (
	Negative   = scalar("negative", kernel.Neg, numbers, "-x.")
	Abs        = scalar("abs", kernel.Abs, numbers, "The magnitude.")
	Sign       = scalar("sign", kernel.Sign, numbers, "-1, 0 or 1.")
	BitwiseNot = scalar("bitwise_not", kernel.Not, bits, "Flips every bit, or negates a bool.")
	IsNaN      = predicate("isnan", kernel.IsNaN, floats, "Whether x is NaN.")
	Floor      = scalar("floor", kernel.Floor, floats, "Rounds down.")
	Ceil       = scalar("ceil", kernel.Ceil, floats, "Rounds up.")
	Trunc      = scalar("trunc", kernel.Trunc, floats, "Rounds toward zero.")
	RoundEven  = scalar("round_even", kernel.RoundEven, floats, "Rounds, with halves to even.")
	Round      = scalar("round", kernel.RoundAway, floats, "Rounds, with halves away from zero.")
	Sqrt       = scalar("sqrt", kernel.Sqrt, floats, "The square root.")
	Exp        = scalar("exp", kernel.Exp, floats, "e to the power x.")
	Log        = scalar("log", kernel.Log, floats, "The natural logarithm.")
	Sigmoid    = scalar("sigmoid", kernel.Sigmoid, floats, "1 / (1 + exp(-x)).")
	Tanh       = scalar("tanh", kernel.Tanh, floats, "The hyperbolic tangent.")
	Erf        = scalar("erf", kernel.Erf, floats, "The error function.")
	Sin        = scalar("sin", kernel.Sin, floats, "The sine.")
	Cos        = scalar("cos", kernel.Cos, floats, "The cosine.")
	Tan        = scalar("tan", kernel.Tan, floats, "The tangent.")
	Asin       = scalar("asin", kernel.Asin, floats, "The inverse sine.")
	Acos       = scalar("acos", kernel.Acos, floats, "The inverse cosine.")
	Atan       = scalar("atan", kernel.Atan, floats, "The inverse tangent.")
	Sinh       = scalar("sinh", kernel.Sinh, floats, "The hyperbolic sine.")
	Cosh       = scalar("cosh", kernel.Cosh, floats, "The hyperbolic cosine.")
	Asinh      = scalar("asinh", kernel.Asinh, floats, "The inverse hyperbolic sine.")
	Acosh      = scalar("acosh", kernel.Acosh, floats, "The inverse hyperbolic cosine.")
	Atanh      = scalar("atanh", kernel.Atanh, floats, "The inverse hyperbolic tangent.")
	Log1p      = scalar("log1p", kernel.Log1p, floats, "log(1 + x), accurate near 0.")
	Expm1      = scalar("expm1", kernel.Expm1, floats, "exp(x) - 1, accurate near 0.")

	Add         = scalar("add", kernel.Add, numbers, "The sum.")
	Subtract    = scalar("subtract", kernel.Sub, numbers, "The difference.")
	Multiply    = scalar("multiply", kernel.Mul, numbers, "The product.")
	Divide      = scalar("divide", kernel.Div, numbers, "The quotient. Integers round toward zero, and give 0 if divided by 0.")
	Mod         = scalar("mod", kernel.Rem, numbers, "The remainder, with the sign of the dividend.")
	FloorDivide = scalar("floor_divide", kernel.FloorDiv, numbers, "The quotient, rounded down.")
	FloorMod    = scalar("floor_mod", kernel.FloorMod, numbers, "The remainder, with the sign of the divisor.")
	Power       = scalar("power", kernel.Pow, numbers, "lhs to the power rhs.")
	Minimum     = scalar("minimum", kernel.Min, anything, "The lesser, or NaN if either is.")
	Maximum     = scalar("maximum", kernel.Max, anything, "The greater, or NaN if either is.")
	BitwiseAnd  = scalar("bitwise_and", kernel.And, bits, "And, of each bit or of bools.")
	BitwiseOr   = scalar("bitwise_or", kernel.Or, bits, "Or, of each bit or of bools.")
	BitwiseXor  = scalar("bitwise_xor", kernel.Xor, bits, "Exclusive or, of each bit or of bools.")
	LeftShift   = scalar("left_shift", kernel.ShiftLeft, integers, "Shifts lhs left by rhs bits.")
	RightShift  = scalar("right_shift", kernel.ShiftRight, integers, "Shifts lhs right by rhs bits, keeping its sign.")
	Equal       = predicate("equal", kernel.Equal, anything, "lhs == rhs.")
	NotEqual    = predicate("not_equal", kernel.NotEqual, anything, "lhs != rhs.")
	Less        = predicate("less", kernel.Less, anything, "lhs < rhs.")
	LessEqual   = predicate("less_equal", kernel.LessEqual, anything, "lhs <= rhs.")
)

// CastAttrs are the attributes of [Cast].
type CastAttrs struct {
	DType tensor.DType `attr:",required"`
}

// Cast converts each element, as [tensor.Scalar.Cast] does.
var Cast = ir.Define(ir.OpDef[CastAttrs]{
	Name:     "cast",
	Doc:      "Converts each element. A float rounds toward zero to become an integer.",
	Operands: []string{"data"},
	Scalar:   kernel.Cast,
	Relation: func(c *ir.Checker, a CastAttrs, args []*ir.Value) types.Type {
		return types.Tensor{Shape: c.Tensor(args[0]).Shape, DType: a.DType}
	},
})

// Where chooses each element from one of two tensors.
var Where = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "where",
	Doc:      "x where the condition is true, or not 0, and otherwise y.",
	Operands: []string{"condition", "x", "y"},
	Scalar:   kernel.Select,
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		return types.Tensor{DType: c.SameDType(args[1:]...), Shape: broadcastShape(c, args)}
	},
})

// A domain is a set of dtypes.
type domain struct {
	name string
	has  func(tensor.DType) bool
}

var (
	floats   = domain{"floats", tensor.DType.IsFloat}
	integers = domain{"integers", tensor.DType.IsInteger}
	numbers  = domain{"numbers", func(d tensor.DType) bool { return d != tensor.Bool }}
	bits     = domain{"integers or bools", func(d tensor.DType) bool { return !d.IsFloat() }}
	bools    = domain{"bools", func(d tensor.DType) bool { return d == tensor.Bool }}
	anything = domain{"tensors", func(tensor.DType) bool { return true }}
)

// require returns the dtype that the operands must share, which must be in the domain.
func (d domain) require(c *ir.Checker, operands ...*ir.Value) tensor.DType {
	dtype := c.SameDType(operands...)
	if !d.has(dtype) {
		c.Failf("want %s, got %v", d.name, operands[0].Type)
	}
	return dtype
}

func scalar(name string, op kernel.Op, in domain, doc string) *ir.Op[ir.NoAttrs] {
	defined := defineScalar(name, op, in, doc, func(d tensor.DType) tensor.DType { return d })
	defined.KeepsType = op.Arity() == 1
	return defined
}

func predicate(name string, op kernel.Op, in domain, doc string) *ir.Op[ir.NoAttrs] {
	return defineScalar(name, op, in, doc, func(tensor.DType) tensor.DType { return tensor.Bool })
}

func defineScalar(name string, op kernel.Op, in domain, doc string, result func(tensor.DType) tensor.DType) *ir.Op[ir.NoAttrs] {
	operands := []string{"data"}
	if op.Arity() == 2 {
		operands = []string{"lhs", "rhs"}
	}
	return ir.Define(ir.OpDef[ir.NoAttrs]{
		Name: name, Doc: doc, Operands: operands, Scalar: op,
		Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
			return types.Tensor{DType: result(in.require(c, args...)), Shape: broadcastShape(c, args)}
		},
	})
}

func broadcastShape(c *ir.Checker, args []*ir.Value) types.Shape {
	shapes := make([]types.Shape, len(args))
	for i, arg := range args {
		shapes[i] = c.Tensor(arg).Shape
	}
	return c.Broadcast(shapes...)
}
