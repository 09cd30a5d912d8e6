package interp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A scope is what an expression can mention. A copy never sees symbols that are defined later.
type scope struct {
	frame   *frame
	symbols *symbol
}

// A frame holds the values of one call.
type frame struct {
	values map[*ir.Value]value
	outer  *frame // The one in which the function was made.
}

// A symbol is the head of a list of them, newest first.
type symbol struct {
	name  string
	value int64
	next  *symbol
}

func (s *scope) define(name string, value int64) { s.symbols = &symbol{name, value, s.symbols} }

func (s *scope) lookup(name string) (int64, bool) {
	for at := s.symbols; at != nil; at = at.next {
		if at.name == name {
			return at.value, true
		}
	}
	return 1, name == "threads"
}

func (s *scope) eval(dims ...types.Dim) ([]int, error) {
	values := make([]int, len(dims))
	for i, d := range dims {
		n, err := d.Eval(s.lookup)
		if err != nil {
			return nil, err
		}
		values[i] = int(n)
	}
	return values, nil
}

// bind gives variables their values, defines the symbols that are new in their types, and checks
// the rest. It does so for every binding, which tests inference and the relations too.
func (s *scope) bind(vars []*ir.Value, xs []value) error {
	for i, v := range vars {
		s.frame.values[v] = xs[i]
		_ = eachTensor(v.Type, xs[i], s.defineFrom) // What is wrong is reported below.
	}
	for i, v := range vars {
		if err := eachTensor(v.Type, xs[i], s.check); err != nil {
			return &ir.Error{Span: v.Span, Err: err}
		}
	}
	return nil
}

func (s *scope) defineFrom(t types.Tensor, x *tensor.Tensor) error {
	for i, d := range t.Shape[:min(t.Rank(), len(x.Shape()))] {
		if name, ok := d.Symbol(); ok {
			if _, defined := s.lookup(name); !defined {
				s.define(name, int64(x.Shape()[i]))
			}
		}
	}
	return nil
}

func (s *scope) check(t types.Tensor, x *tensor.Tensor) error {
	shape, err := s.eval(t.Shape...)
	if err == nil && (t.DType != x.DType() || !slices.Equal(shape, x.Shape())) {
		err = fmt.Errorf("%w: want %v, of shape %v, got %v", ir.ErrShape, t, shape, x)
	}
	return err
}

// eachTensor calls f with each tensor that x holds directly, and its type.
func eachTensor(t types.Type, x value, f func(types.Tensor, *tensor.Tensor) error) error {
	switch t := t.(type) {
	case types.Tensor:
		if x, ok := x.(*tensor.Tensor); ok {
			return f(t, x)
		}
	case types.Tuple:
		if x, ok := x.(tuple); ok && len(x) == len(t) {
			for i, field := range t {
				if err := eachTensor(field, x[i], f); err != nil {
					return err
				}
			}
			return nil
		}
	case nil:
		return errors.New("a value has no type: the module must be typed")
	default:
		return nil
	}
	return fmt.Errorf("a value is not of its type, %v", t)
}
