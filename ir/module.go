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
