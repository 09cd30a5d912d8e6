package interp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// apply evaluates an operator through its decomposition. That of a primitive is the primitive
// itself, after the checks that its relation needs.
func (e *evaluator) apply(s *scope, v *ir.Value, args []value) (value, error) {
	if _, defines := ir.DefinedSymbol(v); defines || e.expansions[v] == alreadyExpanded {
		return s.primitive(v, args)
	}
	if e.expansions[v] == nil {
		block, err := ir.Build(&e.module, func(b *ir.Builder) *ir.Value {
			b.Span = v.Span
			return b.Expand(v.Expr.(*ir.Apply), v.Args...)
		})
		if err != nil {
			return nil, err
		}
		e.expansions[v] = block
		for inner := range block.Walk() {
			e.expansions[inner] = alreadyExpanded
		}
	}
	return e.block(*s, e.expansions[v])
}

// alreadyExpanded marks the bindings inside a decomposition.
var alreadyExpanded = &ir.Block{}

func (s *scope) primitive(v *ir.Value, args []value) (value, error) {
	if condition, ok := ir.ShapeCheck.Match(v); ok {
		return tuple{}, s.require(condition)
	}
	if name, ok := ir.DefinedSymbol(v); ok {
		return tuple{}, s.defineBy(name, v, args)
	}
	name := v.Expr.(*ir.Apply).Name
	switch name {
	case "on_device", "device_copy", "tensor.copy", "tensor.snapshot":
		return args[0], nil
	case "collective.all_reduce", "collective.all_gather", "collective.reduce_scatter", "collective.broadcast":
		return args[0], nil // The evaluator is a group of one.
	}
	compute := s.computation(v)
	if compute == nil {
		return nil, fmt.Errorf("%s: %w", name, errors.ErrUnsupported)
	}
	operands, err := flatten(nil, tuple(args))
	if err != nil {
		return nil, err
	}
	shape, err := s.eval(v.Shape()...)
	if err != nil {
		return nil, err
	}
	result, err := tensor.Zeros(v.DType(), shape...)
	if err != nil {
		return nil, err
	}
	return result, compute(result, operands)
}

func (s *scope) require(c ir.Condition) error {
	sides, err := s.eval(c.Left, c.Right)
	if err != nil {
		return err
	}
	c.Left, c.Right = types.Int(sides[0]), types.Int(sides[1])
	if holds, _ := c.Decide(); !holds {
		return c.Violation()
	}
	return nil
}

// defineBy evaluates shape.let or shape.bind.
func (s *scope) defineBy(name string, v *ir.Value, args []value) (err error) {
	var n int64
	if a, ok := ir.ShapeLet.Match(v); ok {
		n, err = a.Dim.Eval(s.lookup)
	} else {
		n = args[0].(*tensor.Tensor).At(0).Int()
	}
	if err == nil && n < 0 {
		err = fmt.Errorf("%w: the extent %d is negative", ir.ErrShape, n)
	}
	s.define(name, n)
	return err
}

// A computation fills in the result of a primitive.
type computation func(result *tensor.Tensor, operands []*tensor.Tensor) error

func (s *scope) computation(v *ir.Value) computation {
	if family := v.Family(); family != nil {
		return reference(&kernel.Kernel{Family: family, Value: v.DType()})
	}
	if op := v.Operator().Scalar; op != 0 {
		return reference(&kernel.Kernel{Family: kernel.Map{}, Epilogue: scalarExpr(op, v)})
	}
	if a, ok := ops.ShapeValue.Match(v); ok {
		return func(result *tensor.Tensor, _ []*tensor.Tensor) error {
			values, err := s.eval(a.Dims...)
			for i, n := range values {
				result.Set(i, tensor.IntScalar(tensor.Int64, int64(n)))
			}
			return err
		}
	}
	return s.movement(v)
}

func scalarExpr(op kernel.Op, v *ir.Value) (expr kernel.Expr) {
	last := kernel.Node{Op: op, DType: v.DType()}
	for i, arg := range v.Args {
		expr = append(expr, kernel.Node{Op: kernel.Load, DType: arg.DType(), Args: [3]int{i}})
		if op == kernel.Select && i == 0 {
			expr = append(expr, kernel.Node{Op: kernel.Cast, DType: tensor.Bool})
		}
		last.Args[i] = len(expr) - 1
	}
	return append(expr, last)
}

func reference(k *kernel.Kernel) computation {
	return func(result *tensor.Tensor, operands []*tensor.Tensor) error {
		call := kernel.Call{Result: kernel.Dense(result.Shape()...)}
		var data [][]byte
		for _, x := range operands {
			k.Operands = append(k.Operands, x.DType())
			call.Operands, data = append(call.Operands, kernel.Dense(x.Shape()...)), append(data, x.Bytes())
		}
		call, err := k.Broadcast(call)
		if err != nil {
			return err
		}
		return kernel.Reference(k, call, data, result.Bytes())
	}
}

// A source says where the element at some coordinates of a result comes from. It may change them.
type source func(at []int, operands []*tensor.Tensor) (from *tensor.Tensor, there []int)

// movement returns the computation of a view or a concatenation, or nil.
func (s *scope) movement(v *ir.Value) computation {
	if ops.ViewReshape.Is(v) {
		return func(result *tensor.Tensor, operands []*tensor.Tensor) error {
			copy(result.Bytes(), operands[0].Bytes())
			return nil
		}
	}
	if ops.ViewBroadcast.Is(v) {
		return moved(func(at []int, xs []*tensor.Tensor) (*tensor.Tensor, []int) {
			at = at[len(at)-len(xs[0].Shape()):]
			for axis, extent := range xs[0].Shape() {
				at[axis] = min(at[axis], extent-1)
			}
			return xs[0], at
		})
	}
	if a, ok := ops.ViewTranspose.Match(v); ok {
		return moved(func(at []int, xs []*tensor.Tensor) (*tensor.Tensor, []int) {
			for i, position := range slices.Clone(at) {
				at[a.Axes[i]] = position
			}
			return xs[0], at
		})
	}
	if a, ok := ops.ViewSlice.Match(v); ok {
		begin, err := a.Begin.Eval(s.lookup)
		slice := moved(func(at []int, xs []*tensor.Tensor) (*tensor.Tensor, []int) {
			at[a.Axis] = int(begin) + at[a.Axis]*a.Step
			return xs[0], at
		})
		return func(result *tensor.Tensor, operands []*tensor.Tensor) error {
			if err != nil {
				return err
			}
			return slice(result, operands)
		}
	}
	if a, ok := ops.TensorConcat.Match(v); ok {
		return moved(func(at []int, xs []*tensor.Tensor) (*tensor.Tensor, []int) {
			for ; at[a.Axis] >= xs[0].Shape()[a.Axis]; xs = xs[1:] {
				at[a.Axis] -= xs[0].Shape()[a.Axis]
			}
			return xs[0], at
		})
	}
	return nil
}

func moved(from source) computation {
	return func(result *tensor.Tensor, operands []*tensor.Tensor) error {
		at := make([]int, len(result.Shape()))
		for i := range result.Len() {
			rest := i
			for axis, extent := range slices.Backward(result.Shape()) {
				at[axis], rest = rest%extent, rest/extent
			}
			x, there := from(at, operands)
			position := 0
			for axis, extent := range x.Shape() {
				position = position*extent + there[axis]
			}
			result.Set(i, x.At(position))
		}
		return nil
	}
}
