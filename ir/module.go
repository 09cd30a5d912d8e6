// Package ir is the program representation that every stage shares, from the parser's output
// to the lowered form that the VM runs, with the registry of operators.
//
// Function bodies are flat: a [Block] is a list of bindings and a result, and only if, match,
// for and fn nest. A binding is a [Value], and so is each of its operands, which points straight at
// its definition. Names serve only to print.
//
// # Symbols
//
// A symbol in a dimension is defined by the first of these that mentions it as a bare
// dimension of a tensor, at the top of its type or inside tuples: a parameter, a pattern's
// variable, or a binding whose shape is only known when it runs. The operators shape.let and
// shape.bind define one too, as does a [Loop].
// It is then in scope until the end of that block, and any later
// mention asserts its value.
package ir

import (
	"slices"
	"strconv"

	"github.com/tenon/tenon/types"
)

// A Module is a set of data types and global functions.
type Module struct {
	Types []*DataType
	Defs  []*Def
	// Symbols is the greatest n for which the module may mention the symbol "?n".
	Symbols int
}

// Main is the name of the function that a program runs.
const Main = "main"

// A Def is a global function.
type Def struct {
	Name string // Without the "@".
	Fn   *Function
	Type types.Function // Set by inference.
	Span Span
}

// A DataType is an algebraic data type.
type DataType struct {
	Name     string
	Extern   bool
	Params   []*types.Param
	Variants []Variant
	Span     Span
}

// A Variant is one constructor of a [DataType].
type Variant struct {
	Name   string
	Fields []types.Type
	Span   Span
}

// Def returns the global function of that name, or nil.
func (m *Module) Def(name string) *Def {
	if i := slices.IndexFunc(m.Defs, func(d *Def) bool { return d.Name == name }); i >= 0 {
		return m.Defs[i]
	}
	return nil
}

// Fresh returns a symbol that the module has not used.
func (m *Module) Fresh() types.Dim {
	m.Symbols++
	return types.Sym("?" + strconv.Itoa(m.Symbols))
}
