package infer

import (
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// match types a match on a value of the given type.
func (c *checker) match(v *ir.Value, e *ir.Match, subject types.Type, promised *promise) types.Type {
	arms := make([]types.Type, len(e.Arms))
	sound := subject != nil
	for i, arm := range e.Arms {
		leave := c.enter()
		sound = c.pattern(arm.Pattern, subject) && sound
		arms[i] = c.arm(arm.Body, promised)
		leave()
	}
	if sound && !e.Partial {
		c.exhaustive(v.Span, e.Arms)
	}
	return c.join(v, arms)
}

// pattern types the variables of p, and reports whether it can match a value of type t.
func (c *checker) pattern(p *ir.Pattern, t types.Type) bool {
	var fields []types.Type
	switch {
	case p.Var != nil:
		c.settle(p.Var, t, c.typeBefore(p.Var))
		return true
	case p.Tuple:
		fields = c.tupleFields(p, t)
	case p.Constructor != "":
		fields = c.variantFields(p, t)
	default:
		return true
	}
	sound := fields != nil
	if !sound {
		fields = make([]types.Type, len(p.Fields))
	}
	for i, field := range p.Fields {
		sound = c.pattern(field, fields[i]) && sound
	}
	return sound
}

// partsOf returns the parts of t, which must be what build makes of n holes, or else nil.
func (c *checker) partsOf(p *ir.Pattern, t types.Type, n int, build func([]types.Type) types.Type, what string) []types.Type {
	holes := make([]types.Type, n)
	for i := range holes {
		holes[i] = c.hole(site{owner: p, index: i})
	}
	if !c.agree(p.Span, c.solver.Join, build(holes), t, func(_, got string) string {
		return fmt.Sprintf("the pattern matches %s, but the value is %s", what, got)
	}) {
		return nil
	}
	return append([]types.Type{}, types.Parts(c.solver.Head(t))...)
}

// tupleFields returns the types of the fields of a tuple pattern, or nil for a fault.
func (c *checker) tupleFields(p *ir.Pattern, t types.Type) []types.Type {
	tuple := func(fields []types.Type) types.Type { return types.Tuple(fields) }
	return c.partsOf(p, t, len(p.Fields), tuple, "a tuple of "+count(len(p.Fields), "field"))
}

// variantFields returns the types of the fields of a constructor pattern, or nil for a fault.
func (c *checker) variantFields(p *ir.Pattern, t types.Type) []types.Type {
	k := c.constructor(p.Span, p.Constructor)
	if k == nil {
		return nil
	}
	if len(k.params) != len(p.Fields) {
		c.errorf(p.Span, "%s has %s, but its pattern has %d", k.name, count(len(k.params), "field"), len(p.Fields))
		return nil
	}
	named := func(args []types.Type) types.Type { return types.Named{Name: k.of.Name, Args: args} }
	parts := c.partsOf(p, t, len(k.typeParams), named, k.name+" of the type "+k.of.Name)
	if parts == nil {
		return nil
	}
	args := typeArgs{}
	for i, param := range k.typeParams {
		args[param] = parts[i]
	}
	fields := make([]types.Type, len(k.params))
	for i, field := range k.params {
		fields[i] = c.substitute(p.Span, field, args)
	}
	return fields
}
