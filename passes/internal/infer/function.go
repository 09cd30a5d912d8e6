package infer

import (
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A signature is what callers know of a function.
type signature struct {
	name       string
	typeParams []*types.Param
	declared   []types.Type    // The parameters as written, or holes, which arguments fill and widen.
	params     []types.Type    // The parameters as the body sees them.
	result     types.Type      // As written, or a hole, until the body is done.
	local      map[string]bool // The symbols of those types that are not in scope around the function.

	fn        *ir.Function // Nil for a constructor, or a function known only by its type.
	span      ir.Span
	done      bool // The body has been typed.
	recursive bool // The function was used before that.
}

// A promise is what a function's annotation says of its result.
type promise struct {
	result types.Type
	broken complaint
}

func signatureOfType(name string, t types.Function) *signature {
	return &signature{name: name, typeParams: t.TypeParams, declared: t.Params, params: t.Params, result: t.Result, done: true}
}

// exactType returns the function's type, with its own symbols, or nil if it has a fault.
func (s *signature) exactType() types.Type {
	if s.result == nil || faulty(s.params...) {
		return nil
	}
	return types.Function{TypeParams: s.typeParams, Params: s.params, Result: s.result}
}

func (s *signature) isLocal(name string) bool { return s.local[name] }

// signatureOf types the parameters of a function.
func (c *checker) signatureOf(fn *ir.Function, name string, at ir.Span) *signature {
	s := &signature{name: name, typeParams: fn.TypeParams, fn: fn, span: at, local: map[string]bool{}}
	c.polymorphic = c.polymorphic || len(fn.TypeParams) > 0
	leave := c.enter(fn.TypeParams...)
	for _, p := range fn.Params {
		c.defineFrom(p.Annotation) // Any parameter may mention what another defines.
	}
	for _, p := range fn.Params {
		s.declared = append(s.declared, c.parameter(p))
		s.params = append(s.params, p.Type)
	}
	for _, p := range fn.Params {
		c.requireType(p.Span, p.Type)
	}
	s.result = c.hole(site{owner: fn})
	if fn.Result != nil {
		s.result = c.written(at, fn.Result)
	}
	leave()
	c.noteLocals(s, types.Tuple(s.params))
	c.noteLocals(s, s.result)
	return s
}

// parameter types p, and returns its type as it is declared.
func (c *checker) parameter(p *ir.Value) (declared types.Type) {
	switch before := c.typeBefore(p); {
	case p.Annotation != nil:
		declared = c.written(p.Span, p.Annotation)
	case before != nil:
		declared = c.written(p.Span, before)
	default:
		declared = c.hole(site{owner: p, index: own})
	}
	c.setType(p, c.open(c.surface(p.Span, declared)))
	if isHole(p.Type) {
		c.untyped = append(c.untyped, p)
	}
	c.defineFrom(p.Type)
	c.annotate(p)
	return declared
}

// noteLocals records the symbols of t that are not in scope as the function's own.
func (c *checker) noteLocals(s *signature, t types.Type) {
	eachDim(t, func(d types.Dim) {
		for name := range d.Symbols() {
			if !c.symbols[name] {
				s.local[name] = true
			}
		}
	})
}

// closure types a local function.
func (c *checker) closure(u *user, v *ir.Value, fn *ir.Function) {
	name := "the function"
	if v.Name != "" {
		name = describe(v)
	}
	s := c.signatureOf(fn, name, v.Span)
	c.functions[v] = s
	c.body(s)
	c.name(v, s)
	if stated := c.written(v.Span, v.Annotation); stated != nil && v.Type != nil {
		c.requireType(v.Span, stated)
		c.accept(v.Span, stated, c.instance(u, s), func(want, got string) string {
			return fmt.Sprintf("%s is declared to be %s, but is %s", name, want, got)
		})
		c.edits = append(c.edits, func() { v.Annotation = c.final(v.Span, stated) })
	}
}

// name makes v a name of a function, which is nil if it has a fault.
func (c *checker) name(v *ir.Value, s *signature) {
	v.Type = nil
	if s != nil {
		c.functions[v] = s
		c.setType(v, s.exactType())
	}
}

// body types the body of a function, and completes its signature.
func (c *checker) body(s *signature) {
	leave := c.enter(s.typeParams...)
	c.defineFrom(types.Tuple(s.params))
	var promised *promise
	broken := func(want, got string) string {
		return fmt.Sprintf("%s is declared to return %s, but returns %s", s.name, want, got)
	}
	if s.fn.Result != nil && s.result != nil {
		promised = &promise{forget(s.result, func(name string) bool { return !c.symbols[name] }), broken}
	}
	t := c.block(s.fn.Body, promised)
	at := s.fn.Body.Span
	if at.Source == nil {
		at = s.span
	}
	switch declared := s.result; {
	case s.fn.Result == nil && !s.recursive:
		s.result = t
	case s.fn.Result == nil:
		c.agree(at, c.solver.Join, declared, t, func(want, got string) string {
			return fmt.Sprintf("%s returns %s, but its recursive calls are used as %s", s.name, got, want)
		})
		s.result = t
		c.edits = append(c.edits, func() { s.fn.Result = c.final(at, declared) })
	case c.agree(at, c.solver.Join, declared, t, broken) && c.fits(at, declared, t, broken):
		stated := c.assertions(declared)
		s.result = c.checkResult(s.fn.Body, adopt(c.surface(at, t), stated), stated)
		c.requireType(at, s.result)
		c.edits = append(c.edits, func() { s.fn.Result = c.final(at, s.fn.Result) })
	}
	leave()
	c.noteLocals(s, s.result)
	s.done = true
}
