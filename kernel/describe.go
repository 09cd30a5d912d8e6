package kernel

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var opNames = [...]string{
	Load: "load", Value: "value", Const: "const", Cast: "cast", Neg: "neg", Abs: "abs", Sign: "sign",
	Not: "not", IsNaN: "is_nan", Floor: "floor", Ceil: "ceil", Trunc: "trunc", RoundEven: "round_even",
	RoundAway: "round_away", Sqrt: "sqrt", Exp: "exp", Log: "log", Sigmoid: "sigmoid", Tanh: "tanh",
	Erf: "erf", Sin: "sin", Cos: "cos", Tan: "tan", Asin: "asin", Acos: "acos", Atan: "atan",
	Sinh: "sinh", Cosh: "cosh", Asinh: "asinh", Acosh: "acosh", Atanh: "atanh", Log1p: "log1p",
	Expm1: "expm1", Add: "add", Sub: "sub", Mul: "mul", Div: "div", Rem: "rem", FloorDiv: "floor_div",
	FloorMod: "floor_mod", Pow: "pow", Min: "min", Max: "max", And: "and", Or: "or", Xor: "xor",
	ShiftLeft: "shift_left", ShiftRight: "shift_right", Equal: "equal", NotEqual: "not_equal",
	Less: "less", LessEqual: "less_equal", Select: "select",
}

// String returns the name of op, as in "floor_div".
func (op Op) String() string {
	if op < Load || op > Select {
		return fmt.Sprintf("op(%d)", uint8(op))
	}
	return opNames[op]
}

// String summarises k for errors and profiles, as in
// "matmul{Packing:panel16.v1}+add+max(float32, float32, float32) float32". It leaves out parameters
// that are zero and how the epilogue is wired, so two kernels may share one.
func (k *Kernel) String() string {
	if k.Family == nil {
		return "kernel"
	}
	var parameters, operands []string
	family := reflect.Indirect(reflect.ValueOf(k.Family))
	if family.Kind() == reflect.Struct {
		for field, value := range family.Fields() {
			if !value.IsZero() {
				parameters = append(parameters, fmt.Sprintf("%s:%v", field.Name, value))
			}
		}
	}
	steps := []string{k.Family.Traits().Name}
	if len(parameters) > 0 {
		steps[0] += "{" + strings.Join(parameters, " ") + "}"
	}
	steps = slices.Concat(k.Prologue.operations(), steps, k.Epilogue.operations())
	for _, d := range k.Operands {
		operands = append(operands, d.String())
	}
	return fmt.Sprintf("%s(%s) %v", strings.Join(steps, "+"), strings.Join(operands, ", "), k.Result())
}

// operations names the nodes of e that have operands.
func (e Expr) operations() (names []string) {
	for _, n := range e {
		if n.Op.Arity() > 0 {
			names = append(names, n.Op.String())
		}
	}
	return names
}

// Flops returns the nominal arithmetic in a call that passes [Kernel.Check]: two operations for
// each multiply and add, padding included, and one for each element reduced or scalar operation
// applied. Moving data counts for nothing, and a Winograd convolution as the direct one.
func (k *Kernel) Flops(c Call) int64 {
	total := recordOf(k.Family).flops(k.Family, c)
	if len(k.Prologue) > 0 {
		total += len(k.Prologue.operations()) * c.Operands[0].Len()
	}
	return int64(total + len(k.Epilogue.operations())*c.Result.Len())
}
