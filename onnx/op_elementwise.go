package onnx

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

var elementwiseOperators = operatorTable{title: "Elementwise", converters: map[string]converter{
	"Abs": unary(ops.Abs), "Neg": unary(ops.Negative), "Sign": unary(ops.Sign), "IsNaN": unary(ops.IsNaN),
	"Floor": unary(ops.Floor), "Ceil": unary(ops.Ceil), "Round": unary(ops.RoundEven),
	"Sqrt": unary(ops.Sqrt), "Exp": unary(ops.Exp), "Log": unary(ops.Log), "Erf": unary(ops.Erf),
	"Sin": unary(ops.Sin), "Cos": unary(ops.Cos), "Tan": unary(ops.Tan),
	"Asin": unary(ops.Asin), "Acos": unary(ops.Acos), "Atan": unary(ops.Atan),
	"Sinh": unary(ops.Sinh), "Cosh": unary(ops.Cosh),
	"Asinh": unary(ops.Asinh), "Acosh": unary(ops.Acosh), "Atanh": unary(ops.Atanh),
	"Not": unary(ops.BitwiseNot), "BitwiseNot": unary(ops.BitwiseNot),

	"Add": binary(ops.Add), "Sub": binary(ops.Subtract), "Mul": binary(ops.Multiply), "Div": binary(ops.Divide),
	"And": binary(ops.BitwiseAnd), "Or": binary(ops.BitwiseOr), "Xor": binary(ops.BitwiseXor),
	"BitwiseAnd": binary(ops.BitwiseAnd), "BitwiseOr": binary(ops.BitwiseOr), "BitwiseXor": binary(ops.BitwiseXor),
	"Equal": binary(ops.Equal), "Less": binary(ops.Less), "LessOrEqual": binary(ops.LessEqual),
	"Greater": swapped(ops.Less), "GreaterOrEqual": swapped(ops.LessEqual),

	"Sum": variadic(ops.Add), "Min": variadic(ops.Minimum), "Max": variadic(ops.Maximum), "Mean": single(mean),

	"Reciprocal": single(func(n *node) *ir.Value { return n.div(like(n.in(0), 1), n.in(0)) }),
	"Where":      single(func(n *node) *ir.Value { return n.where(n.in(0), n.in(1), n.in(2)) }),
	"Cast":       single(castOrKeepStrings),
	"CastLike":   single(func(n *node) *ir.Value { return n.castTo(n.in(1).DType(), n.bitsOf(n.in(1))) }),
	"BitCast":    single(bitCast),
	"BitShift":   single(bitShift),
	"Clip":       single(clip),
	"IsInf":      single(isInf),
	"Mod":        single(mod),
	"Pow":        single(pow),
}}

func unary(op plainOp) converter {
	return single(func(n *node) *ir.Value { return n.op(op, n.in(0)) })
}

func binary(op plainOp) converter {
	return single(func(n *node) *ir.Value { return n.op(op, n.in(0), n.in(1)) })
}

func swapped(op plainOp) converter {
	return single(func(n *node) *ir.Value { return n.op(op, n.in(1), n.in(0)) })
}

func variadic(op plainOp) converter {
	return single(func(n *node) *ir.Value { return n.combineInputs(op) })
}

// combineInputs applies an operator to all of the node's inputs, of which there may be thousands.
func (n *node) combineInputs(op plainOp) *ir.Value {
	result := n.in(0)
	for _, v := range n.all()[1:] {
		result = n.op(op, n.shortened(result), v)
	}
	return result
}

func (b builder) combine(op plainOp, values []*ir.Value) *ir.Value {
	result := values[0]
	for _, v := range values[1:] {
		result = b.op(op, result, v)
	}
	return result
}

func mean(n *node) *ir.Value {
	sum := n.combineInputs(ops.Add)
	return n.div(sum, like(sum, float64(len(n.args))))
}

func cast(n *node, to tensor.DType) *ir.Value {
	n.ignore("saturate", "round_mode") // They apply only to 8-bit floats.
	return n.cast(n.in(0), to)
}

func bitShift(n *node) *ir.Value {
	n.require("direction")
	if n.choice("direction", "LEFT", "RIGHT") == "LEFT" {
		return n.op(ops.LeftShift, n.in(0), n.in(1))
	}
	return n.op(ops.RightShift, n.in(0), n.in(1))
}

func clip(n *node) *ir.Value {
	x := n.in(0)
	if n.opset < 11 {
		return n.clip(x, like(x, n.float("min", -math.MaxFloat32)), like(x, n.float("max", math.MaxFloat32)))
	}
	if low := n.optional(1); low != nil {
		x = n.max(x, n.scalar(low))
	}
	if high := n.optional(2); high != nil {
		x = n.min(x, n.scalar(high))
	}
	return x
}

func isInf(n *node) *ir.Value {
	x := n.in(0)
	found := n.zeros(tensor.Bool, x.Shape()...)
	if n.flag("detect_positive", true) {
		found = n.equal(x, like(x, math.Inf(1)))
	}
	if n.flag("detect_negative", true) {
		found = n.or(found, n.equal(x, like(x, math.Inf(-1))))
	}
	return found
}

func mod(n *node) *ir.Value {
	if n.flag("fmod", false) {
		return n.op(ops.Mod, n.in(0), n.in(1))
	}
	return n.op(ops.FloorMod, n.in(0), n.in(1))
}

// pow gives the dtype of the base, whatever that of the exponent.
func pow(n *node) *ir.Value {
	base, exponent := n.in(0), n.in(1)
	working := n.powerDType(base.DType(), exponent)
	return n.cast(n.op(ops.Power, n.cast(base, working), n.cast(exponent, working)), base.DType())
}

// powerDType returns a dtype that holds both the base and the exponent. The exponent must not be
// rounded: that would multiply the error, and could change the sign of the result.
func (im *importer) powerDType(base tensor.DType, exponent *ir.Value) tensor.DType {
	given := exponent.DType()
	switch {
	case given == base:
		return base
	case !base.IsFloat() && given.IsFloat():
		return tensor.Float64
	case holdsExactly(base, im.static.Constant(exponent)):
		return base
	case !base.IsFloat():
		return tensor.Int64
	case base != tensor.Float64 && (given == tensor.Float32 || given.Size() <= 2):
		return tensor.Float32
	}
	return tensor.Float64
}

// holdsExactly reports whether t is a constant whose elements all have exact values in a dtype.
func holdsExactly(dtype tensor.DType, t *tensor.Tensor) bool {
	if t == nil {
		return false
	}
	for i := range t.Len() {
		if x := t.At(i).Float(); tensor.FloatScalar(dtype, x).Float() != x {
			return false
		}
	}
	return true
}
