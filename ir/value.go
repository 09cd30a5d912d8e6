package ir

import (
	"iter"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Value is a parameter, a binding of a [Block], or an atom. An atom computes
// nothing and belongs to no block: it is written where it is used. Several
// operands may share one atom, so an atom is never changed once it has a type.
type Value struct {
	Name       string // Without the "%". It may be empty, and need not be unique.
	Expr       Expr
	Args       []*Value
	Type       types.Type // Set by inference, or by a [Builder].
	Annotation types.Type // The type written in the text, or nil.
	Span       Span
}

// A Block evaluates its bindings once each, in order, and gives its result.
type Block struct {
	Bindings []*Value
	Result   *Value
	Span     Span // Where the result is written.
}

// An Expr says how a [Value] is computed from its Args.
type Expr interface{ isExpr() }

// Param is a parameter of a function, or a variable of a pattern.
type Param struct{ Attrs Attrs }

// The atoms.
type (
	// Const is a constant tensor. A literal is one of rank 0.
	Const struct{ Tensor *tensor.Tensor }
	// Dim is a dimension, which is an int64 scalar. Only memory.* takes one as an operand.
	Dim struct{ Dim types.Dim }
	// List is a bracketed list of its Args, which are int64 scalars, and is an int64 vector.
	// Only memory.* takes one as an operand.
	List struct{}
	// Tuple is the tuple of its Args.
	Tuple struct{}
	// Global is a global function, named without the "@".
	Global struct{ Name string }
	// Constructor is a [Variant], as a function. One with no fields is called with no arguments.
	Constructor struct{ Name string }
	// Meta is a reference to metadata that the text does not hold.
	Meta struct {
		Key   string
		Index int
	}
)

// The bindings.
type (
	// Alias is Args[0] under another name. If it has an annotation, the value is
	// checked against that type when it runs.
	Alias struct{}
	// Call calls Args[0] with the rest.
	Call struct{ Attrs Attrs }
	// Project is a field of the tuple Args[0].
	Project struct{ Index int }
	// NewRef is a new cell that holds Args[0].
	NewRef struct{}
	// ReadRef is what the cell Args[0] holds.
	ReadRef struct{}
	// WriteRef stores Args[1] in the cell Args[0].
	WriteRef struct{}

	// Apply applies an operator, which need not be known, to Args. It is never changed.
	Apply struct {
		Name    string
		Attrs   Attrs
		decoded instance // Attrs in the operator's own type, once they have been read.
	}
	// If runs one of its blocks, as the bool Args[0] says.
	If struct{ Then, Else *Block }
	// Match runs the first arm whose pattern fits Args[0].
	Match struct {
		Arms    []Arm
		Partial bool // Written "match?": the arms need not cover every value.
	}
	// Loop runs its body, which gives (), with the symbol Index at each of 0 to Count - 1. It is a
	// part of the memory dialect: its body does its work by writing tensors.
	Loop struct {
		Index, Count types.Dim
		Body         *Block
	}
	// Function is a function. Its body may use any value in scope, its own binding included.
	Function struct {
		TypeParams []*types.Param
		Params     []*Value
		Result     types.Type // The type written in the text, or nil.
		Attrs      Attrs
		Body       *Block
	}
)

// An Arm is one case of a [Match].
type Arm struct {
	Pattern *Pattern
	Body    *Block
}

// A Pattern takes a value apart. With no field set it is "_".
type Pattern struct {
	Var         *Value // A [Param] that names the whole value.
	Constructor string // The variant whose fields are matched.
	Tuple       bool   // The fields of a tuple are matched.
	Fields      []*Pattern
	Span        Span
}

func (Param) isExpr()       {}
func (Const) isExpr()       {}
func (Dim) isExpr()         {}
func (List) isExpr()        {}
func (Tuple) isExpr()       {}
func (Global) isExpr()      {}
func (Constructor) isExpr() {}
func (Meta) isExpr()        {}
func (Alias) isExpr()       {}
func (Call) isExpr()        {}
func (Project) isExpr()     {}
func (NewRef) isExpr()      {}
func (ReadRef) isExpr()     {}
func (WriteRef) isExpr()    {}
func (*Apply) isExpr()      {}
func (*If) isExpr()         {}
func (*Match) isExpr()      {}
func (*Loop) isExpr()       {}
func (*Function) isExpr()   {}

// NewParam returns a parameter of type t.
func NewParam(name string, t types.Type) *Value {
	return &Value{Name: name, Expr: Param{}, Type: t, Annotation: t}
}

// NewConst returns a constant.
func NewConst(t *tensor.Tensor) *Value { return &Value{Expr: Const{t}, Type: types.Of(t)} }

// dimOperandType is the type of every [Dim].
var dimOperandType types.Type = types.Tensor{DType: tensor.Int64}

// NewDim returns a dimension as an operand.
func NewDim(d types.Dim) *Value { return &Value{Expr: dimLiteral(d).(Expr), Type: dimOperandType} }

// NewList returns dimensions as an operand.
func NewList(dims []types.Dim) *Value {
	v := &Value{Expr: List{}, Type: types.Tensor{Shape: types.Ints(len(dims)), DType: tensor.Int64}}
	v.Args = slices.Grow(v.Args, len(dims))
	for i, d := range dims {
		if earlier := slices.Index(dims[:min(i, MaxRank)], d); earlier >= 0 { // Atoms may be shared.
			v.Args = append(v.Args, v.Args[earlier])
		} else {
			v.Args = append(v.Args, NewDim(d))
		}
	}
	return v
}

// NewTuple returns the tuple of typed fields.
func NewTuple(fields ...*Value) *Value {
	t := make(types.Tuple, len(fields))
	for i, field := range fields {
		t[i] = field.Type
	}
	return &Value{Expr: Tuple{}, Args: fields, Type: t}
}

// IsAtom reports whether v is written in place, and not bound to a name.
func (v *Value) IsAtom() bool {
	switch v.Expr.(type) {
	case Const, Dim, List, Tuple, Global, Constructor, Meta:
		return true
	}
	return false
}

// Origin returns the value that v is another name for, or else v. It looks
// through aliases, and through projections of tuples that are written out: the
// origin of (%a, %b).1 is that of %b.
func (v *Value) Origin() *Value {
	var fields []int // The projections still to apply, innermost last.
	origin := v
	for {
		switch e := v.Expr.(type) {
		case Alias:
			v = v.Args[0]
		case Project:
			v = v.Args[0]
			fields = append(fields, e.Index)
		case Tuple:
			last := len(fields) - 1
			if last < 0 || fields[last] >= len(v.Args) {
				return origin
			}
			v, fields = v.Args[fields[last]], fields[:last]
		default:
			return origin
		}
		if len(fields) == 0 {
			origin = v
		}
	}
}

// Constant returns the value of v, or nil if it is not a constant.
func (v *Value) Constant() *tensor.Tensor {
	c, _ := v.Origin().Expr.(Const)
	return c.Tensor
}

// Shape returns the shape of v, or nil if it is not a tensor.
func (v *Value) Shape() types.Shape {
	t, _ := v.Type.(types.Tensor)
	return t.Shape
}

// Rank returns the length of [Value.Shape].
func (v *Value) Rank() int { return len(v.Shape()) }

// DType returns the dtype of v, or 0 if it is not a tensor.
func (v *Value) DType() tensor.DType {
	t, _ := v.Type.(types.Tensor)
	return t.DType
}

// Blocks returns the blocks that nest directly in v.
func (v *Value) Blocks() []*Block {
	switch e := v.Expr.(type) {
	case *If:
		return []*Block{e.Then, e.Else}
	case *Function:
		return []*Block{e.Body}
	case *Loop:
		return []*Block{e.Body}
	case *Match:
		blocks := make([]*Block, len(e.Arms))
		for i, arm := range e.Arms {
			blocks[i] = arm.Body
		}
		return blocks
	}
	return nil
}

// Leaves yields v itself, unless it is a tuple or a list that is written out: then it yields
// the leaves of each element.
func (v *Value) Leaves() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { v.leaves(yield) }
}

func (v *Value) leaves(yield func(*Value) bool) bool {
	switch v.Expr.(type) {
	case Tuple, List:
		return leavesOf(v.Args, yield)
	}
	return yield(v)
}

// Operands yields the leaves of each of v's Args. It does not enter nested blocks.
func (v *Value) Operands() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { leavesOf(v.Args, yield) }
}

func leavesOf(values []*Value, yield func(*Value) bool) bool {
	for _, v := range values {
		if !v.leaves(yield) {
			return false
		}
	}
	return true
}

// Walk yields every binding of b and of the blocks inside it. A binding comes
// before those in its own blocks.
func (b *Block) Walk() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { b.walk(yield) }
}

func (b *Block) walk(yield func(*Value) bool) bool {
	for _, v := range b.Bindings {
		if !yield(v) {
			return false
		}
		for _, inner := range v.Blocks() {
			if !inner.walk(yield) {
				return false
			}
		}
	}
	return true
}

// Uses yields the leaves of every operand and result in b and in the blocks inside it.
func (b *Block) Uses() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { b.uses(yield) }
}

func (b *Block) uses(yield func(*Value) bool) bool {
	for _, v := range b.Bindings {
		if !leavesOf(v.Args, yield) {
			return false
		}
		for _, inner := range v.Blocks() {
			if !inner.uses(yield) {
				return false
			}
		}
	}
	return b.Result.leaves(yield)
}

// Vars returns the variables that p binds, from left to right.
func (p *Pattern) Vars() []*Value {
	if p.Var != nil {
		return []*Value{p.Var}
	}
	var vars []*Value
	for _, field := range p.Fields {
		vars = append(vars, field.Vars()...)
	}
	return vars
}

// Type returns the type of f, whose parameters and body must be typed.
func (f *Function) Type() types.Function {
	t := types.Function{TypeParams: f.TypeParams, Result: f.Body.Result.Type}
	for _, p := range f.Params {
		t.Params = append(t.Params, p.Type)
	}
	return t
}
