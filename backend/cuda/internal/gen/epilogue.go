package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// An output is where a step's values go, and what happens to them on the way.
type output struct {
	value    tensor.DType // Zero if there is none.
	epilogue kernel.Expr
	operands []array
	result   array
}

// output returns the kernel's own output: its epilogue and its result.
func (p *planner) output() output {
	o := output{value: p.kernel.Value, epilogue: p.kernel.Epilogue, result: p.result()}
	for i := range p.call.Operands {
		o.operands = append(o.operands, p.operand(i))
	}
	return o
}

// plain returns the output that stores its values in a.
func plain(a array) output { return output{value: a.dtype, result: a} }

// An arrangement sees the result, or an operand of its shape, as batches of rows of columns.
type arrangement func(kernel.Layout) (batch, row, col group)

// asRows returns the arrangement in which the batches are just more rows.
func (a arrangement) asRows() arrangement {
	return func(l kernel.Layout) (_, _, _ group) {
		batch, row, col := a(l)
		return nil, slices.Concat(batch, row), col
	}
}

// output writes fetch, which loads the epilogue's operands for W elements, and put, which
// applies it and stores them. They are apart so that the loads can be issued early.
func (s *source) output(o output, width int, arrange arrangement) {
	s.constant("W", width)
	s.printf("typedef %v value_t;\ntypedef Vec<value_t, W> Values;", computed(max(o.value, tensor.Bool)))
	view := func(name string, a array) {
		batch, row, col := arrange(a.Layout)
		s.view(name, a, width, batch, row, col)
	}
	view("out", o.result)

	expr := o.epilogue
	if len(expr) == 0 {
		expr = kernel.Expr{{Op: kernel.Value, DType: o.value}}
	}
	var fields, loads, nodes strings.Builder
	loaded := map[int]bool{}
	for i, n := range expr {
		if operand := n.Args[0]; n.Op == kernel.Load && !loaded[operand] {
			loaded[operand] = true
			view(fmt.Sprint("in", operand), o.operands[operand])
			fmt.Fprintf(&fields, " Vec<%v, W> in%d;", computed(n.DType), operand)
			fmt.Fprintf(&loads, "in%d_load(p, batch, row, col), ", operand)
		}
		fmt.Fprintf(&nodes, "    %v n%d = %s;\n", computed(n.DType), i, node(expr, n))
	}
	s.printf("struct Extras {%s };", &fields)
	s.printf("DEV Extras fetch(const Params& p, idx batch, idx row, idx col) { return {%s}; }", &loads)
	s.printf(`DEV void put(const Params& p, idx batch, idx row, idx col, Extras extras, Values value) {
  Vec<%v, W> result;
  UNROLL for (int l = 0; l < W; l++) {
%s    result.lane[l] = n%d;
  }
  out_store(p, batch, row, col, result);
}`, computed(o.result.dtype), &nodes, len(expr)-1)
}

// spellings holds the C++ for each operation, with its operands as arguments.
var spellings = map[kernel.Op]string{
	kernel.Neg: "op_neg(%s)", kernel.Abs: "op_abs(%s)", kernel.Sign: "op_sign(%s)", kernel.Not: "op_not(%s)",
	kernel.IsNaN: "%s != %[1]s", kernel.Floor: "floor(%s)", kernel.Ceil: "ceil(%s)", kernel.Trunc: "trunc(%s)",
	kernel.RoundEven: "rint(%s)", kernel.RoundAway: "round(%s)", kernel.Sqrt: "sqrt(%s)", kernel.Exp: "exp(%s)",
	kernel.Log: "log(%s)", kernel.Sigmoid: "op_sigmoid(%s)", kernel.Tanh: "tanh(%s)", kernel.Erf: "erf(%s)",
	kernel.Sin: "sin(%s)", kernel.Cos: "cos(%s)", kernel.Tan: "tan(%s)",
	kernel.Asin: "asin(%s)", kernel.Acos: "acos(%s)", kernel.Atan: "atan(%s)",
	kernel.Sinh: "sinh(%s)", kernel.Cosh: "cosh(%s)",
	kernel.Asinh: "asinh(%s)", kernel.Acosh: "acosh(%s)", kernel.Atanh: "atanh(%s)",
	kernel.Log1p: "log1p(%s)", kernel.Expm1: "expm1(%s)",

	kernel.Add: "op_add(%s, %s)", kernel.Sub: "op_sub(%s, %s)", kernel.Mul: "op_mul(%s, %s)",
	kernel.Div: "op_div(%s, %s)", kernel.Rem: "op_rem(%s, %s)",
	kernel.FloorDiv: "op_floor_div(%s, %s)", kernel.FloorMod: "op_floor_mod(%s, %s)",
	kernel.Pow: "op_pow(%s, %s)", kernel.Min: "op_min(%s, %s)", kernel.Max: "op_max(%s, %s)",
	kernel.And: "%s & %s", kernel.Or: "%s | %s", kernel.Xor: "%s ^ %s",
	kernel.ShiftLeft: "op_shift_left(%s, %s)", kernel.ShiftRight: "op_shift_right(%s, %s)",
	kernel.Equal: "%s == %s", kernel.NotEqual: "%s != %s", kernel.Less: "%s < %s", kernel.LessEqual: "%s <= %s",

	kernel.Select: "%s ? %s : %s",
}

// node returns the C++ for lane l of n.
func node(expr kernel.Expr, n kernel.Node) string {
	args := make([]any, n.Op.Arity())
	for i := range args {
		args[i] = fmt.Sprint("n", n.Args[i])
	}
	switch n.Op {
	case kernel.Load:
		return fmt.Sprintf("extras.in%d.lane[l]", n.Args[0])
	case kernel.Value:
		return rounded("value.lane[l]", n.DType)
	case kernel.Const:
		return literal(n.Const)
	case kernel.Cast:
		return cast(fmt.Sprint(args...), expr[n.Args[0]].DType, n.DType)
	default:
		return rounded(fmt.Sprintf(spellings[n.Op], args...), n.DType)
	}
}

// computed returns the dtype that holds an element of d in a register.
func computed(d tensor.DType) tensor.DType {
	if d == tensor.Float16 || d == tensor.BFloat16 {
		return tensor.Float32
	}
	return d
}

// narrowed converts x from a register to the way that d is stored.
func narrowed(x string, d tensor.DType) string {
	if computed(d) == d {
		return x
	}
	return fmt.Sprintf("to_%v(%s)", d, x)
}

// rounded returns x with no more precision than d has.
func rounded(x string, d tensor.DType) string {
	if computed(d) == d {
		return x
	}
	return "widen(" + narrowed(x, d) + ")"
}

// cast converts as [tensor.Scalar.Cast] does.
func cast(x string, from, to tensor.DType) string {
	switch {
	case from == to:
		return x
	case from.IsFloat() && to == tensor.Uint64:
		x = "to_uint64(" + x + ")"
	case from.IsFloat() && to.IsInteger():
		x = "to_int64(" + x + ")"
	case from == tensor.Uint64 && to.IsFloat():
		x = "(double)" + x
	}
	return rounded(fmt.Sprintf("(%v)%s", computed(to), x), to)
}

// literal spells a constant by its bits, which keeps infinities and NaN.
func literal(c tensor.Scalar) string {
	d := computed(c.DType())
	switch d {
	case tensor.Float32:
		return fmt.Sprintf("__uint_as_float(%#xu)", c.Cast(d).Bits())
	case tensor.Float64:
		return fmt.Sprintf("__longlong_as_double((int64)%#xull)", c.Bits())
	default:
		return fmt.Sprintf("(%v)%#xull", d, c.Bits())
	}
}

// real writes a function that returns v as it is held for the dtype d.
func (s *source) real(name string, d tensor.DType, v float64) {
	s.printf("DEV %v %s() { return %s; }", computed(d), name, literal(tensor.FloatScalar(computed(d), v)))
}
