package static

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func (e *Evaluator) elementwise(v *ir.Value, op kernel.Op) []Element {
	var operands [3][]Element
	for i, arg := range v.Args {
		operands[i] = e.stretched(arg, shapeOf(v))
	}
	result := make([]Element, len(operands[0]))
	args := make([]Element, len(v.Args))
	for i := range result {
		for j := range args {
			args[j] = operands[j][i]
		}
		result[i] = e.apply(op, v.DType(), args...)
	}
	return result
}

// apply returns what is known of a scalar operation whose result has the given dtype.
func (f *Facts) apply(op kernel.Op, dtype tensor.DType, args ...Element) Element {
	if op == kernel.Select {
		return choose(dtype, args[0], args[1], args[2])
	}
	if s, ok := fold(op, dtype, args); ok {
		return Element{scalar: s}
	}
	if len(args) == 1 {
		return f.unary(op, dtype, args[0])
	}
	if !args[0].exact() || !args[1].exact() {
		return Element{}
	}
	result := f.binary(op, dtype, args[0], args[1])
	switch op {
	case kernel.Add, kernel.Mul, kernel.Div, kernel.FloorDiv, kernel.Min, kernel.Max:
		a, _, _ := args[0].Ratio()
		b, _, _ := args[1].Ratio()
		if f.Natural(a) && f.Natural(b) {
			f.Assume(result.num)
		}
	}
	return result
}

// fold applies an operation to constants, just as a kernel would.
func fold(op kernel.Op, dtype tensor.DType, args []Element) (tensor.Scalar, bool) {
	k := &kernel.Kernel{Family: kernel.Map{}}
	for _, arg := range args {
		s, ok := arg.Const()
		if !ok {
			return s, false
		}
		k.Epilogue = append(k.Epilogue, kernel.Node{Op: kernel.Const, DType: s.DType(), Const: s})
	}
	k.Epilogue = append(k.Epilogue, kernel.Node{Op: op, DType: dtype, Args: [3]int{0, len(args) - 1}})
	var result [8]byte
	err := kernel.Reference(k, kernel.Call{}, nil, result[:])
	return tensor.LoadScalar(dtype, result[:]), err == nil
}

func choose(dtype tensor.DType, condition, yes, no Element) Element {
	c, known := condition.Dim()
	switch {
	case yes == no || known && c.Is(1):
		return yes
	case known && c.Is(0):
		return no
	}
	a, wholeYes := yes.Dim()
	b, wholeNo := no.Dim()
	if !known || !wholeYes || !wholeNo {
		return Element{}
	}
	return whole(dtype, b.Add(c.Mul(a.Sub(b))))
}

func (f *Facts) unary(op kernel.Op, dtype tensor.DType, x Element) Element {
	num, den, ok := x.Ratio()
	switch {
	case !ok:
	case op == kernel.Cast && dtype == tensor.Bool:
		return whole(dtype, f.nonZero(num))
	case op == kernel.Cast && dtype.IsFloat():
		return ratio(dtype, num, den)
	case op == kernel.Cast, op == kernel.Trunc:
		return whole(dtype, f.truncated(num, den))
	case op == kernel.Floor:
		return whole(dtype, num.FloorDiv(den))
	case op == kernel.Ceil:
		return whole(dtype, num.CeilDiv(den))
	case op == kernel.Neg:
		return ratio(dtype, zero.Sub(num), den)
	case op == kernel.Abs:
		return ratio(dtype, f.Floored(num).Add(f.Floored(zero.Sub(num))), den)
	case op == kernel.Sign:
		return whole(dtype, f.Positive(num).Sub(f.Positive(zero.Sub(num))))
	case op == kernel.Not && dtype == tensor.Bool:
		return whole(dtype, one.Sub(num))
	}
	return Element{}
}

func (f *Facts) binary(op kernel.Op, dtype tensor.DType, x, y Element) Element {
	xNum, xDen, _ := x.Ratio()
	yNum, yDen, _ := y.Ratio()
	a := xNum.Mul(yDen)
	b := yNum.Mul(xDen)
	den := xDen.Mul(yDen) // x is a / den, and y is b / den.
	switch {
	case op == kernel.Add:
		return ratio(dtype, a.Add(b), den)
	case op == kernel.Sub:
		return ratio(dtype, a.Sub(b), den)
	case op == kernel.Mul:
		return ratio(dtype, xNum.Mul(yNum), den)
	case op == kernel.Min, op == kernel.And && dtype == tensor.Bool:
		return ratio(dtype, f.Min(a, b), den)
	case op == kernel.Max, op == kernel.Or && dtype == tensor.Bool:
		return ratio(dtype, f.Max(a, b), den)
	case op == kernel.Less:
		return whole(dtype, f.Positive(b.Sub(a)))
	case op == kernel.LessEqual:
		return whole(dtype, one.Sub(f.Positive(a.Sub(b))))
	case op == kernel.Equal:
		return whole(dtype, one.Sub(f.nonZero(a.Sub(b))))
	case op == kernel.NotEqual, op == kernel.Xor && dtype == tensor.Bool:
		return whole(dtype, f.nonZero(a.Sub(b)))
	case b.Is(0):
		return Element{}
	case f.Natural(b):
		return f.divide(op, dtype, a, b, den)
	case f.Natural(zero.Sub(b)):
		return f.divide(op, dtype, zero.Sub(a), zero.Sub(b), zero.Sub(den))
	}
	return Element{}
}

// divide applies a division to a / den and b / den, where b is not negative.
func (f *Facts) divide(op kernel.Op, dtype tensor.DType, a, b, den types.Dim) Element {
	remainder := func(quotient types.Dim) Element {
		if dtype.IsFloat() {
			return Element{}
		}
		return whole(dtype, a.Sub(b.Mul(quotient)).Mul(den)) // For integers, den is 1 or -1.
	}
	switch {
	case op == kernel.Div && dtype.IsFloat():
		return ratio(dtype, a, b)
	case op == kernel.Div:
		return whole(dtype, f.truncated(a, b))
	case op == kernel.FloorDiv:
		return whole(dtype, a.FloorDiv(b))
	case op == kernel.Rem:
		return remainder(f.truncated(a, b))
	case op == kernel.FloorMod:
		return remainder(a.FloorDiv(b))
	}
	return Element{}
}

// truncated returns num / den, rounded toward zero.
func (f *Facts) truncated(num, den types.Dim) types.Dim {
	if quotient, ok := num.Quotient(den); ok {
		return quotient
	}
	switch {
	case f.Likely(dividendShortfall, num):
		return num.FloorDiv(den)
	case f.Natural(zero.Sub(num)):
		return zero.Sub(zero.Sub(num).FloorDiv(den))
	}
	return num.Add(f.Positive(zero.Sub(num)).Mul(den.Sub(one))).FloorDiv(den) // Below 0, it rounds up.
}

func (f *Facts) nonZero(d types.Dim) types.Dim {
	return f.Max(f.Positive(d), f.Positive(zero.Sub(d)))
}
