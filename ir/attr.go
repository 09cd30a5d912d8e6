package ir

import (
	"bufio"
	"slices"
	"strings"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Attrs are the attributes of an operator, a function or a parameter, as they are written.
// They are shared, and never changed in place.
type Attrs []Attr

// An Attr is one attribute.
type Attr struct {
	Name  string
	Value Literal
}

// String returns a as Relay text.
func (a Attr) String() string {
	var text strings.Builder
	p := &printer{out: bufio.NewWriter(&text), indices: map[*tensor.Tensor]int{}}
	p.attr(a)
	_ = p.out.Flush() // A strings.Builder does not fail.
	return text.String()
}

// A Literal is the value of an attribute. An integer with no suffix, or a bare
// name, is a [Dim]. Any other number, a bool or a tensor is a [Const]. A
// Literal may also be a [Meta], a [Global], or one of the types below.
type Literal interface{ isLiteral() }

type (
	// None is the absent value.
	None struct{}
	// Text is a string.
	Text string
	// Array is a bracketed list.
	Array []Literal
	// Record is a group of named values: VirtualDevice(device_type=1), or {k=v} if unnamed.
	Record struct {
		Name   string
		Fields Attrs
	}
)

func (Dim) isLiteral()    {}
func (Const) isLiteral()  {}
func (Meta) isLiteral()   {}
func (Global) isLiteral() {}
func (None) isLiteral()   {}
func (Text) isLiteral()   {}
func (Array) isLiteral()  {}
func (Record) isLiteral() {}

// Attributes of a function that the compiler acts on.
const (
	// AttrPrimitive, set to 1, marks a function for vm.invoke.
	AttrPrimitive = "Primitive"
	// AttrOnce, set to 1, marks a global function with no parameters that runs once, at load.
	AttrOnce = "Once"
	// AttrOutputs names the flattened results of @main.
	AttrOutputs = "outputs"
	// AttrDevice names the kind of device that @main was lowered for.
	AttrDevice = "device"
	// AttrPrecision names the dtype that the weights of @main were rounded to, unless it is float32.
	AttrPrecision = "precision"
)

// RandomState names a hidden last parameter of @main, which the runtime fills
// in. It holds two uint64 elements: the program's seed, and the number of
// earlier runs that have drawn random numbers.
const RandomState = "tenon.random_state"

// Get returns the named attribute, or nil.
func (as Attrs) Get(name string) Literal {
	for _, a := range as {
		if a.Name == name {
			return a.Value
		}
	}
	return nil
}

// Flag reports whether the named attribute is a number other than 0, or True.
func (as Attrs) Flag(name string) bool {
	n, ok := number(as.Get(name))
	return ok && n.Float() != 0
}

// With returns a copy of as in which the named attribute has the given value.
func (as Attrs) With(name string, value Literal) Attrs {
	as = slices.Clone(as)
	if i := slices.IndexFunc(as, func(a Attr) bool { return a.Name == name }); i >= 0 {
		as[i].Value = value
		return as
	}
	return append(as, Attr{name, value})
}

// MapDims returns as with f applied to each dimension. What f leaves as it is, the result shares with as.
func (as Attrs) MapDims(f func(types.Dim) types.Dim) Attrs {
	var mapped Attrs
	for i, a := range as {
		if value := mapDims(a.Value, f); value != nil {
			if mapped == nil {
				mapped = slices.Clone(as)
			}
			mapped[i].Value = value
		}
	}
	if mapped == nil {
		return as
	}
	return mapped
}

// mapDims returns l with f applied to each dimension, or nil if that changes none.
func mapDims(l Literal, f func(types.Dim) types.Dim) Literal {
	switch l := l.(type) {
	case Dim:
		if d := f(l.Dim); d != l.Dim {
			return Dim{d}
		}
	case Array:
		var mapped Array
		for i, element := range l {
			if value := mapDims(element, f); value != nil {
				if mapped == nil {
					mapped = slices.Clone(l)
				}
				mapped[i] = value
			}
		}
		if mapped != nil {
			return mapped
		}
	}
	return nil
}
