package infer

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/infer/solver"
	"github.com/tenon/tenon/types"
)

// A rule gives the type of a binding, or an unfilled hole that it needs first, or an error.
type rule func() (types.Type, *types.Hole, error)

// A pending binding waits in the solver's queue.
type pending struct {
	solver *solver.Solver
	value  *ir.Value
	rule   rule
	result *types.Hole
}

// Try implements [solver.Relation]. It reports no fault, since the next round will meet the same
// binding with its operands known, and can then say better where the fault lies.
func (p *pending) Try() *types.Hole {
	t, needed, _ := p.rule()
	if t != nil {
		_ = p.solver.Join(p.result, t)
	}
	return needed
}

// await returns the type that a rule gives v, or a hole that it will fill when it can.
func (c *checker) await(v *ir.Value, r rule) types.Type {
	t, needed, err := r()
	switch {
	case err != nil:
		c.add(v.Span, err)
		return nil
	case needed == nil:
		return t
	}
	c.provisional = true
	result := c.hole(site{owner: v, index: own})
	c.solver.Relate(&pending{c.solver, v, r, result})
	return result
}

// apply types the application of an operator.
func (c *checker) apply(u *user, v *ir.Value, e *ir.Apply) types.Type {
	sound := c.operator(v.Span, e)
	for _, arg := range v.Args {
		sound = c.operand(u, arg) != nil && sound
	}
	var t types.Type
	if sound {
		t = c.await(v, func() (types.Type, *types.Hole, error) { return c.relate(v) })
	}
	defined, defines := ir.DefinedSymbol(v)
	if defines && c.symbols[defined] {
		c.errorf(v.Span, "the dimension %v is defined twice", types.Sym(defined))
	}
	for _, attr := range e.Attrs {
		if t != nil && (!defines || attr.Name != "name") {
			c.requireLiteral(v.Span, attr.Value)
		}
	}
	if defines && !c.symbols[defined] {
		c.define(defined)
	}
	return t
}

// operator checks that e names an operator, and has attributes that suit it.
func (c *checker) operator(at ir.Span, e *ir.Apply) bool {
	if len(c.missing) > 0 && c.missing["operator "+e.Name] != nil {
		c.lacks(at, "operator "+e.Name, nil)
		return false
	}
	_, err := e.Resolve()
	switch {
	case err == nil:
		return true
	case slices.ContainsFunc(ir.Operators(), func(o *ir.Operator) bool { return o.Name == e.Name }):
		c.add(at, err)
	default:
		c.lacks(at, "operator "+e.Name, func() error { return err })
	}
	return false
}

// relate is the rule for an operator: its relation, once its operands are known.
func (c *checker) relate(v *ir.Value) (types.Type, *types.Hole, error) {
	if !c.provisional && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.DType() == 0 }) {
		t, err := c.module.TypeOf(v)
		return t, nil, err
	}
	// The relation sees stand-ins for the operands, with their holes and "?" filled in.
	standIn := &ir.Value{Expr: v.Expr, Args: slices.Clone(v.Args), Span: v.Span}
	vague := false // Whether an operand has the extent "?".
	for i, arg := range v.Args {
		if err := c.deduce(v, standIn, i); err != nil {
			return nil, nil, err
		}
		t := c.resolve(v.Span, arg.Type, nil)
		if t == nil {
			return nil, nil, nil
		}
		needed := t
		if f, ok := t.(types.Function); ok && (c.functions[arg] != nil || arg.IsAtom()) {
			needed = types.Tuple(types.Parts(f))
		}
		if h := directHole(needed); h != nil {
			return nil, h, nil
		}
		eachDirect(t, func(d types.Dim) { vague = vague || d == types.Any })
		t = c.open(t)
		if !types.Equal(t, arg.Type) {
			copied := *arg
			copied.Type = t
			arg = &copied
		}
		standIn.Args[i] = arg
	}
	t, err := c.module.TypeOf(standIn)
	if err == nil && vague {
		t = forget(t, func(string) bool { return true })
	}
	return t, nil, err
}

// deduce works backward to an operand of v, if that is still a hole. In standIn, which is a copy of
// v, the operands before that one are typed.
func (c *checker) deduce(v, standIn *ir.Value, operand int) error {
	unknown := v.Args[operand].Type
	if !c.deducing || !isHole(c.solver.Head(unknown)) {
		return nil
	}
	if operand == 0 && v.Operator().KeepsType {
		// The operand and the result become one hole, so whatever decides either decides both.
		return c.solver.Unify(unknown, c.hole(site{owner: v, index: own}))
	}
	t, err := c.module.OperandType(standIn, operand)
	if t == nil || err != nil {
		return err
	}
	return c.solver.Unify(unknown, t)
}

// directHole returns a hole at the top of t or inside tuples, or nil.
func directHole(t types.Type) *types.Hole {
	switch t := t.(type) {
	case *types.Hole:
		return t
	case types.Tuple:
		for _, field := range t {
			if h := directHole(field); h != nil {
				return h
			}
		}
	}
	return nil
}
