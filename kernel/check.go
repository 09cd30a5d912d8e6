package kernel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Check reports what is wrong with k, or with a call of it that is already broadcast. A back end
// may trust the dtypes, ranks, shapes and parameters of a call that passes, and that the bytes in
// each [Layout.Span] fit in an int.
func (k *Kernel) Check(c Call) error {
	if err := k.check(c); err != nil {
		return fmt.Errorf("%v: %w", k, err)
	}
	return nil
}

func (k *Kernel) check(c Call) error {
	if k.Family == nil {
		return errors.New("it has no family")
	}
	traits := k.Family.Traits()
	switch {
	case len(k.Operands) < traits.Operands:
		return fmt.Errorf("the family takes %d operands", traits.Operands)
	case len(c.Operands) != len(k.Operands):
		return fmt.Errorf("the call places %d operands", len(c.Operands))
	case !traits.Epilogue && (len(k.Epilogue) > 0 || len(k.Operands) > traits.Operands):
		return errors.New("the family takes no epilogue")
	}
	for i, l := range c.Operands {
		err := l.check(k.Operands[i])
		if err == nil && i >= traits.Operands && !k.Prologue.loads(i) {
			err = wantShape("its", l.Shape, c.Result.Shape)
		}
		if err != nil {
			return fmt.Errorf("operand %d: %w", i, err)
		}
	}
	for i, n := range k.Epilogue {
		if err := k.checkNode(i, c); err != nil {
			return fmt.Errorf("node %d, %v: %w", i, n.Op, err)
		}
	}
	if _, isMap := k.Family.(Map); isMap && len(k.Epilogue) == 0 {
		return errors.New("a map needs an epilogue")
	}
	if err := c.Result.checkResult(k.Result()); err != nil {
		return fmt.Errorf("the result: %w", err)
	}
	in := make([]types.Tensor, traits.Operands)
	for i := range in {
		in[i] = types.Tensor{Shape: types.Ints(c.Operands[i].Shape...), DType: k.Operands[i]}
	}
	if err := checkRule(k.Family, in, types.Tensor{Shape: types.Ints(c.Result.Shape...), DType: k.Value}); err != nil {
		return err
	}
	return k.checkPrologue(c)
}

// check refuses a layout whose strides do not match its shape, or whose span
// overflows.
func (l Layout) check(d tensor.DType) error {
	if len(l.Strides) != len(l.Shape) {
		return fmt.Errorf("shape %v has strides %v", l.Shape, l.Strides)
	}
	size, err := tensor.ByteSize(d, l.Shape)
	if err != nil || size == 0 {
		return err
	}
	room := math.MaxInt/d.Size() - 1
	for i, n := range l.Shape {
		if n == 1 {
			continue
		}
		stride := max(l.Strides[i], -l.Strides[i])
		if stride < 0 || stride > room/(n-1) {
			return fmt.Errorf("the span of shape %v with strides %v overflows", l.Shape, l.Strides)
		}
		room -= stride * (n - 1)
	}
	return nil
}

// checkResult is like [Layout.check], and also refuses a layout in which two
// elements share an address. It finds only the cheap cases: a stride of 0, and
// a span too short for the elements.
func (l Layout) checkResult(d tensor.DType) error {
	if err := l.check(d); err != nil || l.Len() == 0 {
		return err
	}
	span, _ := l.Span()
	repeats := span < l.Len()
	for i, n := range l.Shape {
		repeats = repeats || n > 1 && l.Strides[i] == 0
	}
	if repeats {
		return fmt.Errorf("strides %v repeat elements of shape %v", l.Strides, l.Shape)
	}
	return nil
}

func (k *Kernel) checkNode(i int, c Call) error {
	n := k.Epilogue[i]
	switch {
	case n.Op < Load || n.Op > Select:
		return errors.New("there is no such operation")
	case n.DType.Size() == 0:
		return fmt.Errorf("unsupported dtype %q", n.DType)
	case n.Op == Load && (n.Args[0] < 0 || n.Args[0] >= len(k.Operands)):
		return fmt.Errorf("there is no operand %d", n.Args[0])
	case n.Op == Load:
		return firstError(wantDType("its", n.DType, k.Operands[n.Args[0]]),
			wantShape("the operand's", c.Operands[n.Args[0]].Shape, c.Result.Shape))
	case n.Op == Value:
		return wantDType("its", n.DType, k.Value)
	case n.Op == Const:
		return wantDType("its", n.DType, n.Const.DType())
	}
	var args []tensor.DType
	for _, arg := range n.Args[:n.Op.Arity()] {
		if arg < 0 || arg >= i {
			return fmt.Errorf("node %d does not come before it", arg)
		}
		args = append(args, k.Epilogue[arg].DType)
	}
	if !n.Op.hasSignature(args, n.DType) {
		return fmt.Errorf("it cannot make %v from %v", n.DType, args)
	}
	return nil
}

// hasSignature reports whether op takes operands of these dtypes to a result of that one.
func (op Op) hasSignature(args []tensor.DType, result tensor.DType) bool {
	d := args[len(args)-1]
	switch {
	case op == Cast:
		return true
	case op == Select:
		return args[0] == tensor.Bool && args[1] == d && result == d
	case op == IsNaN:
		return d.IsFloat() && result == tensor.Bool
	case op >= Equal:
		return args[0] == d && result == tensor.Bool
	case args[0] != d || result != d:
		return false
	case op == Min || op == Max:
		return true
	case op == Not || op == And || op == Or || op == Xor:
		return !d.IsFloat()
	case op == ShiftLeft || op == ShiftRight:
		return d.IsInteger()
	case Floor <= op && op <= Expm1:
		return d.IsFloat()
	}
	return d != tensor.Bool
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func want(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func wantShape(whose string, got, wanted []int) error {
	return want(slices.Equal(got, wanted), "%s shape is %v, want %v", whose, got, wanted)
}

func wantDType(whose string, got, wanted tensor.DType) error {
	return want(got == wanted, "%s dtype is %q, want %q", whose, got, wanted)
}
