package types

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/tensor"
)

// A Type is one of the types in this file. Types are immutable, and print as Relay text.
type Type interface {
	fmt.Stringer
	isType()
}

// Tensor is the type of an array. A scalar is a Tensor of rank 0.
type Tensor struct {
	Shape Shape
	DType tensor.DType
}

// Tuple is the type of a fixed list of values.
type Tuple []Type

// Function is the type of a function.
type Function struct {
	TypeParams []*Param
	Params     []Type
	Result     Type
}

// Ref is the type of a mutable cell.
type Ref struct{ Elem Type }

// Named is an algebraic data type applied to its arguments, or [Storage].
type Named struct {
	Name string
	Args []Type
}

// A Param is a type parameter. Each is distinct, whatever its name.
type Param struct{ Name string }

// A Hole is a type that is not known yet, written "_". Each is distinct.
type Hole struct{ _ byte }

var (
	// Unit is the empty tuple.
	Unit = Tuple{}
	// Storage is the type of raw device memory.
	Storage = Named{Name: "Storage"}
)

func (Tensor) isType()   {}
func (Tuple) isType()    {}
func (Function) isType() {}
func (Ref) isType()      {}
func (Named) isType()    {}
func (*Param) isType()   {}
func (*Hole) isType()    {}

// Of returns the type of a value.
func Of(t *tensor.Tensor) Tensor { return Tensor{Ints(t.Shape()...), t.DType()} }

// Rank returns the number of axes.
func (t Tensor) Rank() int { return len(t.Shape) }

// Bytes returns the size of a dense tensor of type t.
func (t Tensor) Bytes() Dim { return t.Shape.Len().Mul(Int(t.DType.Size())) }

func (t Tensor) String() string {
	if t.Rank() == 0 {
		return t.DType.String()
	}
	return fmt.Sprintf("Tensor[%v, %v]", t.Shape, t.DType)
}

func (t Tuple) String() string {
	if len(t) == 1 {
		return "(" + t[0].String() + ",)"
	}
	return "(" + join(t) + ")"
}

func (t Function) String() string {
	params := ""
	if len(t.TypeParams) > 0 {
		params = "[" + join(t.TypeParams) + "]"
	}
	return fmt.Sprintf("fn %s(%s) -> %v", params, join(t.Params), t.Result)
}

func (t Ref) String() string { return "ref(" + t.Elem.String() + ")" }

func (t Named) String() string {
	if len(t.Args) == 0 {
		return t.Name
	}
	return t.Name + "[" + join(t.Args) + "]"
}

func (t *Param) String() string { return t.Name }

func (*Hole) String() string { return "_" }

// Equal reports whether a and b have the same structure, dimensions, parameters and holes.
func Equal(a, b Type) bool {
	switch a := a.(type) {
	case Tensor:
		b, ok := b.(Tensor)
		return ok && a.DType == b.DType && slices.Equal(a.Shape, b.Shape)
	case Tuple:
		b, ok := b.(Tuple)
		return ok && slices.EqualFunc(a, b, Equal)
	case Function:
		b, ok := b.(Function)
		return ok && slices.Equal(a.TypeParams, b.TypeParams) &&
			slices.EqualFunc(a.Params, b.Params, Equal) && Equal(a.Result, b.Result)
	case Ref:
		b, ok := b.(Ref)
		return ok && Equal(a.Elem, b.Elem)
	case Named:
		b, ok := b.(Named)
		return ok && a.Name == b.Name && slices.EqualFunc(a.Args, b.Args, Equal)
	}
	return a == b
}

// MapDims returns t with f applied to each of its dimensions, at any depth.
func MapDims(t Type, f func(Dim) Dim) Type {
	each := func(ts []Type) []Type {
		mapped := make([]Type, len(ts))
		for i, t := range ts {
			mapped[i] = MapDims(t, f)
		}
		return mapped
	}
	switch t := t.(type) {
	case Tensor:
		shape := make(Shape, t.Rank())
		for i, d := range t.Shape {
			shape[i] = f(d)
		}
		return Tensor{shape, t.DType}
	case Tuple:
		return Tuple(each(t))
	case Function:
		return Function{t.TypeParams, each(t.Params), MapDims(t.Result, f)}
	case Ref:
		return Ref{MapDims(t.Elem, f)}
	case Named:
		return Named{t.Name, each(t.Args)}
	}
	return t
}
