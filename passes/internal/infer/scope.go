package infer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// threads is the symbol that the VM defines: the number of threads that a kernel may use.
const threads = "threads"

// A scope holds the symbols and the type parameters that may be mentioned at a point.
type scope struct {
	symbols    map[string]bool
	defined    []string       // The symbols, in the order of their definition.
	typeParams []*types.Param // Never changed in place.
	highest    int            // The greatest n for which "?n" has been defined anywhere.
}

func newScope(highest int) scope {
	return scope{symbols: map[string]bool{threads: true}, highest: highest}
}

// enter starts a nested scope, and returns the function that ends it.
func (s *scope) enter(typeParams ...*types.Param) (leave func()) {
	symbols := len(s.defined)
	outer := s.typeParams
	s.typeParams = append(slices.Clip(outer), typeParams...)
	return func() {
		for _, name := range s.defined[symbols:] {
			delete(s.symbols, name)
		}
		s.defined = s.defined[:symbols]
		s.typeParams = outer
	}
}

func (s *scope) define(name string) {
	s.symbols[name] = true
	s.defined = append(s.defined, name)
	if digits, ok := strings.CutPrefix(name, "?"); ok {
		if n, err := strconv.Atoi(digits); err == nil {
			s.highest = max(s.highest, n)
		}
	}
}

// novel returns the name of d, if it is a bare symbol that is not in scope.
func (s *scope) novel(d types.Dim) (string, bool) {
	name, ok := d.Symbol()
	return name, ok && d != types.Any && !s.symbols[name]
}

// knows reports whether every symbol of d is in scope. "?" never is.
func (s *scope) knows(d types.Dim) bool {
	return !mentions(d, func(name string) bool { return !s.symbols[name] })
}

// defineFrom defines the symbols that a value of type t would, and reports whether there are any.
func (s *scope) defineFrom(t types.Type) bool {
	before := len(s.defined)
	eachDirect(t, func(d types.Dim) {
		if name, ok := s.novel(d); ok {
			s.define(name)
		}
	})
	return len(s.defined) > before
}

// requireSymbols reports the symbols of d that are not in scope, and defines them, so that each
// is reported once.
func (c *checker) requireSymbols(at ir.Span, d types.Dim) {
	if d == types.Any || c.knows(d) {
		return
	}
	for name := range d.Symbols() {
		switch symbol := types.Sym(name); {
		case c.symbols[name] || c.full():
		case symbol == types.Any:
			c.errorf(at, "? cannot be part of the dimension %v", d)
			return
		default:
			c.errorf(at, "the dimension %v is not in scope%s", symbol, spell.Hint(name, maps.Keys(c.symbols)))
			c.define(name)
		}
	}
}

// requireType is requireSymbols for each dimension of t that is not behind a hole.
func (c *checker) requireType(at ir.Span, t types.Type) {
	eachDim(t, func(d types.Dim) { c.requireSymbols(at, d) })
}

// requireLiteral is requireSymbols for each dimension in the value of an attribute.
func (c *checker) requireLiteral(at ir.Span, l ir.Literal) {
	switch l := l.(type) {
	case ir.Dim:
		c.requireSymbols(at, l.Dim)
	case ir.Array:
		for _, element := range l {
			c.requireLiteral(at, element)
		}
	}
}

// checkEscapes reports a value whose type mentions a type parameter outside that one's function.
// Through such a value, two calls at different types could exchange what they hold.
func (c *checker) checkEscapes() {
	for _, v := range c.compound {
		if v.IsAtom() || len(c.faults) > 0 {
			continue
		}
		if p := strayParam(c.resolve(v.Span, v.Type, nil), v.typeParams); p != nil {
			c.errorf(v.Span, "the type of %s, %s, mentions %v, which is not in scope here", describe(v.Value), c.show(v.Type), p)
		}
	}
}

// strayParam returns a type parameter of t that is not in scope, or nil.
func strayParam(t types.Type, inScope []*types.Param) *types.Param {
	switch t := t.(type) {
	case *types.Param:
		if !slices.Contains(inScope, t) {
			return t
		}
	case types.Function:
		inScope = append(slices.Clip(inScope), t.TypeParams...)
	}
	for _, part := range types.Parts(t) {
		if p := strayParam(part, inScope); p != nil {
			return p
		}
	}
	return nil
}
