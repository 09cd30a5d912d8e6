// Package interp evaluates a typed module in the plainest way: it decomposes each operator, runs
// each primitive on [kernel.Reference] or an obvious loop, and gives every result new memory. It
// shares nothing with the passes or the VM, for which it is the oracle in tests.
package interp

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// maxDepth bounds the calls in progress. Tail calls count too.
const maxDepth = 100_000

// Run evaluates @main on inputs named like its parameters, and returns its results, flattened
// depth first. The module must be typed, and must not use the memory dialect. It is not changed.
// A shape that contradicts a type gives an error that wraps [ir.ErrShape].
func Run(m *ir.Module, inputs map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	main := m.Def(ir.Main)
	if main == nil {
		return nil, errors.New("the module has no @main")
	}
	args := make([]value, len(main.Fn.Params))
	for i, p := range main.Fn.Params {
		input := inputs[p.Name]
		if input == nil {
			return nil, p.Span.Errorf("there is no input for %%%s", p.Name)
		}
		args[i] = input
	}
	e := &evaluator{module: *m, expansions: map[*ir.Value]*ir.Block{}}
	result, err := e.call(closure{fn: main.Fn}, args)
	if err != nil {
		return nil, err
	}
	return flatten(nil, result)
}

// A value is a [*tensor.Tensor] or one of the types below.
type value any

type (
	tuple   []value
	cell    struct{ held value }
	variant struct {
		name   string
		fields []value
	}
	constructor string
	closure     struct {
		fn *ir.Function
		scope
	}
)

func flatten(leaves []*tensor.Tensor, x value) (_ []*tensor.Tensor, err error) {
	switch x := x.(type) {
	case *tensor.Tensor:
		return append(leaves, x), nil
	case tuple:
		for _, field := range x {
			if leaves, err = flatten(leaves, field); err != nil {
				return nil, err
			}
		}
		return leaves, nil
	}
	return nil, errors.New("want tensors, or tuples of them")
}

type evaluator struct {
	module     ir.Module // A copy, in which decompositions take their fresh symbols.
	expansions map[*ir.Value]*ir.Block
	depth      int
}

func (e *evaluator) call(callee value, args []value) (value, error) {
	f, ok := callee.(closure)
	if !ok {
		return variant{string(callee.(constructor)), args}, nil
	}
	if e.depth++; e.depth > maxDepth {
		return nil, fmt.Errorf("more than %d calls are in progress", maxDepth)
	}
	defer func() { e.depth-- }()
	s := scope{&frame{map[*ir.Value]value{}, f.frame}, f.symbols}
	if err := s.bind(f.fn.Params, args); err != nil {
		return nil, err
	}
	return e.block(s, f.fn.Body)
}

// block evaluates b. The symbols that it defines end with it, since s is a copy.
func (e *evaluator) block(s scope, b *ir.Block) (value, error) {
	for _, v := range b.Bindings {
		x, err := e.binding(&s, v)
		if err == nil {
			err = s.bind([]*ir.Value{v}, []value{x})
		}
		if _, placed := errors.AsType[*ir.Error](err); placed {
			return nil, err
		} else if err != nil {
			return nil, &ir.Error{Span: v.Span, Err: err}
		}
	}
	return e.operand(s, b.Result)
}

func (e *evaluator) binding(s *scope, v *ir.Value) (value, error) {
	args, err := e.operands(*s, v.Args)
	if err != nil {
		return nil, err
	}
	switch expr := v.Expr.(type) {
	case *ir.Apply:
		return e.apply(s, v, args)
	case ir.Alias:
		return args[0], nil
	case ir.Project:
		return args[0].(tuple)[expr.Index], nil
	case ir.Call:
		return e.call(args[0], args[1:])
	case *ir.Function:
		return closure{expr, *s}, nil
	case *ir.If:
		if args[0].(*tensor.Tensor).At(0).Bits() != 0 {
			return e.block(*s, expr.Then)
		}
		return e.block(*s, expr.Else)
	case *ir.Match:
		return e.match(*s, expr.Arms, args[0])
	case ir.NewRef:
		return &cell{args[0]}, nil
	case ir.ReadRef:
		return args[0].(*cell).held, nil
	case ir.WriteRef:
		args[0].(*cell).held = args[1]
		return tuple{}, nil
	}
	return nil, fmt.Errorf("a block cannot bind a %T", v.Expr)
}

func (e *evaluator) operands(s scope, vs []*ir.Value) (xs []value, err error) {
	xs = make([]value, len(vs))
	for i, v := range vs {
		if xs[i], err = e.operand(s, v); err != nil {
			return nil, err
		}
	}
	return xs, nil
}

func (e *evaluator) operand(s scope, v *ir.Value) (value, error) {
	switch expr := v.Expr.(type) {
	case ir.Const:
		return expr.Tensor, nil
	case ir.Tuple:
		fields, err := e.operands(s, v.Args)
		return tuple(fields), err
	case ir.Global:
		return closure{fn: e.module.Def(expr.Name).Fn}, nil
	case ir.Constructor:
		return constructor(expr.Name), nil
	case ir.Dim, ir.List:
		return nil, fmt.Errorf("the memory dialect: %w", errors.ErrUnsupported)
	}
	for f := s.frame; f != nil; f = f.outer {
		if x, ok := f.values[v]; ok {
			return x, nil
		}
	}
	return nil, fmt.Errorf("%%%s is used where it is not defined", v.Name)
}

func (e *evaluator) match(s scope, arms []ir.Arm, subject value) (value, error) {
	for _, arm := range arms {
		parts, ok := destructure(nil, arm.Pattern, subject)
		if !ok {
			continue
		}
		if err := s.bind(arm.Pattern.Vars(), parts); err != nil {
			return nil, err
		}
		return e.block(s, arm.Body)
	}
	return nil, errors.New("no arm of the match takes the value")
}

// destructure appends the values of the variables of p, if x fits it.
func destructure(parts []value, p *ir.Pattern, x value) (_ []value, ok bool) {
	var fields []value
	switch {
	case p.Var != nil:
		return append(parts, x), true
	case p.Tuple:
		fields = x.(tuple)
	case p.Constructor != "":
		if x.(variant).name != p.Constructor {
			return nil, false
		}
		fields = x.(variant).fields
	}
	for i, field := range p.Fields {
		if parts, ok = destructure(parts, field, fields[i]); !ok {
			return nil, false
		}
	}
	return parts, true
}
