package kernel

import "github.com/tenon/tenon/tensor"

// An Expr is a scalar expression in single-assignment form. Each node uses only earlier ones,
// and the last is the result.
type Expr []Node

// A Node is one step of an [Expr]. Its value is rounded to its dtype, although a back end may
// keep more precision between floating-point nodes.
type Node struct {
	Op    Op
	DType tensor.DType
	// Args holds the indices of the first Op.Arity() operand nodes. For [Load], Args[0] is the
	// index of one of the kernel's operands.
	Args  [3]int
	Const tensor.Scalar // For [Const].
}

// An Op is a scalar operation. Its operands have the dtype of its node, except where noted.
// Integer arithmetic wraps around, and nothing traps.
type Op uint8

// Operations with no operand node.
const (
	Load  Op = iota + 1 // The element of an operand of the kernel.
	Value               // The value that the kernel's family computed.
	Const
)

// Operations with one operand.
const (
	Cast  Op = iota + Const + 1 // From any dtype, as [tensor.Scalar.Cast] converts.
	Neg                         // Numbers.
	Abs                         // Numbers.
	Sign                        // Numbers. -1, 0 or 1; NaN stays.
	Not                         // Bitwise on integers, logical on bool.
	IsNaN                       // From a float to bool.
	Floor                       // This and the rest of the group take floats.
	Ceil
	Trunc
	RoundEven // Halves go to the even neighbour.
	RoundAway // Halves go away from zero.
	Sqrt
	Exp
	Log
	Sigmoid
	Tanh
	Erf
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Asinh
	Acosh
	Atanh
	Log1p
	Expm1
)

// Operations with two operands.
const (
	Add Op = iota + Expm1 + 1 // Numbers, as are the rest down to Pow.
	Sub
	Mul
	Div        // Integers round toward zero. An integer divided by 0 gives 0, here and below.
	Rem        // Takes the sign of the dividend.
	FloorDiv   // Rounds toward minus infinity.
	FloorMod   // Takes the sign of the divisor.
	Pow        // An integer to a negative power is the real result, rounded toward zero, or 0.
	Min        // Any dtype. NaN if either operand is.
	Max        // Any dtype. NaN if either operand is.
	And        // Bitwise on integers, logical on bool, as are Or and Xor.
	Or         //
	Xor        //
	ShiftLeft  // Integers. A count outside the width shifts every bit out.
	ShiftRight // Integers. Signed ones shift their sign in.
	Equal      // From two operands of any one dtype to bool, as are the rest of the group.
	NotEqual
	Less
	LessEqual
)

// Select is its second operand where its first, a bool, is true, and otherwise its third.
const Select = LessEqual + 1

// Arity returns the number of operand nodes that op takes.
func (op Op) Arity() int {
	switch {
	case op <= Const:
		return 0
	case op < Add:
		return 1
	case op < Select:
		return 2
	}
	return 3
}
