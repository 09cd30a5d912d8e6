package infer

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// typeArgs are the types that one use of a function or a data type gives its type parameters.
type typeArgs map[*types.Param]types.Type

// instantiate returns a hole for each type parameter, for the operand that u has just read.
func (c *checker) instantiate(u *user, params []*types.Param) typeArgs {
	args := make(typeArgs, len(params))
	for _, p := range params {
		args[p] = c.hole(site{u.owner, u.parts, p})
	}
	return args
}

// substitute returns t with its type parameters replaced. A hole whose type mentions none of them stays a hole.
func (c *checker) substitute(at ir.Span, t types.Type, args typeArgs) types.Type {
	if len(args) == 0 || t == nil {
		return t
	}
	if p, ok := t.(*types.Param); ok && args[p] != nil {
		return args[p]
	}
	if isHole(t) && !holds(c.resolve(at, t, nil), func(t types.Type) bool {
		p, _ := t.(*types.Param)
		return args[p] != nil
	}) {
		return t
	}
	if isHole(t) {
		return c.substitute(at, c.solver.Head(t), args)
	}
	return types.MapParts(t, func(part types.Type) types.Type { return c.substitute(at, part, args) })
}

// instance returns the type of a function that is passed on as a value. It returns nil if s is nil.
func (c *checker) instance(u *user, s *signature) types.Type {
	if s == nil {
		return nil
	}
	t := forget(types.Function{Params: s.declared, Result: s.result}, s.isLocal)
	return c.substitute(u.span, t, c.instantiate(u, s.typeParams))
}

// call types the call of a function.
func (c *checker) call(u *user, v *ir.Value) types.Type {
	s := c.callee(u, v)
	var args typeArgs
	if s != nil {
		args = c.instantiate(u, s.typeParams)
	}
	given := c.operands(u, v.Args[1:])
	if s == nil {
		return nil
	}
	if len(given) != len(s.params) {
		c.errorf(v.Span, "%s takes %s, but is given %d: it is %s", s.name, count(len(s.params), "argument"), len(given), c.show(s.exactType()))
		return nil
	}
	extents, ok := c.pass(v.Span, s, args, given)
	if !ok {
		return nil
	}
	result := c.resultAt(s, extents)
	if len(args) == 0 {
		return result
	}
	// A hole in the result may turn out to be a type parameter, so the call cannot share it.
	return c.await(v, func() (types.Type, *types.Hole, error) {
		if h := directHole(c.resolve(v.Span, result, nil)); h != nil {
			c.unfilled = append(c.unfilled, h)
			return nil, h, nil
		}
		exact := c.substitute(v.Span, c.surface(v.Span, result), c.carried(v.Span, s, given))
		t, _ := narrow(c.surface(v.Span, c.substitute(v.Span, result, args)), exact)
		return t, nil, nil
	})
}

// carried returns the exact types, symbols included, of the type parameters that a call can only
// carry from its arguments to its result: those that no function, cell or data type among the
// parameters mentions, and on which the arguments agree.
func (c *checker) carried(at ir.Span, s *signature, given []types.Type) typeArgs {
	exact := typeArgs{}
	var visit func(param, arg types.Type)
	visit = func(param, arg types.Type) {
		if p, ok := param.(*types.Param); ok && slices.Contains(s.typeParams, p) {
			if known, seen := exact[p]; seen && !types.Equal(known, arg) {
				arg = nil
			}
			exact[p] = arg
		}
		fields, direct := arg.(types.Tuple)
		for i, part := range types.Parts(param) {
			if direct {
				visit(part, fields[i])
			} else {
				visit(part, nil)
			}
		}
	}
	for i, arg := range given {
		visit(c.resolve(at, s.declared[i], nil), arg)
	}
	return exact
}

// callee returns the signature of what v calls, or nil for a fault.
func (c *checker) callee(u *user, v *ir.Value) *signature {
	callee := v.Args[0]
	if s, ok := c.function(u, callee); ok {
		u.parts++
		return s
	}
	name := describe(callee)
	if callee.Name == "" {
		name = "the callee"
	}
	switch t := c.solver.Head(c.operand(u, callee)).(type) {
	case nil:
	case types.Function:
		return signatureOfType(name, t)
	case *types.Hole:
		f := types.Function{Result: c.hole(site{owner: v, index: own})}
		for i := range v.Args[1:] {
			f.Params = append(f.Params, c.hole(site{owner: v, index: i}))
		}
		if c.agree(v.Span, c.solver.Unify, t, f, must(name)) {
			return signatureOfType(name, f)
		}
	default:
		c.errorf(v.Span, "%s is %s, which is not a function", name, c.show(t))
	}
	return nil
}

// pass checks the arguments of a call, and returns the extents that they give the callee's symbols.
func (c *checker) pass(at ir.Span, s *signature, args typeArgs, given []types.Type) (extents map[string]types.Dim, ok bool) {
	unify := c.solver.Unify
	if !s.done {
		unify = c.solver.Join // An extent that is not written may change from call to call.
	}
	wrong := func(i int) complaint {
		return func(want, got string) string { return must(fmt.Sprintf("argument %d of %s", i+1, s.name))(want, got) }
	}
	ok = true
	extents = map[string]types.Dim{}
	for i, t := range given {
		ok = c.agree(at, unify, c.substitute(at, s.declared[i], args), t, wrong(i)) && ok
		zipDirect(s.params[i], t, func(d, extent types.Dim) types.Dim {
			if name, bare := d.Symbol(); bare && s.local[name] && d != types.Any && extent != types.Any {
				known, seen := extents[name]
				if !seen || isConstant(extent) && !isConstant(known) {
					extents[name] = extent
				}
			}
			return d
		})
	}
	for i, t := range given {
		want := types.MapDims(s.declared[i], func(d types.Dim) types.Dim { return s.extent(d, extents) })
		want = c.substitute(at, want, args)
		// The call keeps its type if a hole is at fault, since a later use may yet widen that.
		ok = ok && (c.fits(at, want, t, wrong(i)) || holds(want, isHole))
	}
	return extents, ok
}

// extent returns one of the callee's dimensions as the caller sees it, which may be "?".
func (s *signature) extent(d types.Dim, extents map[string]types.Dim) types.Dim {
	if !mentions(d, s.isLocal) {
		return d
	}
	unknown := mentions(d, func(name string) bool {
		_, ok := extents[name]
		return s.local[name] && !ok
	})
	d = substituteDim(d, extents)
	if unknown || !d.Valid() || isNegative(d) {
		return types.Any
	}
	return d
}

// resultAt returns the result of a function as one caller sees it. Each direct extent that only the
// callee knows becomes a fresh symbol, and extents that are equal in the callee share one.
func (c *checker) resultAt(s *signature, extents map[string]types.Dim) types.Type {
	fresh := map[types.Dim]types.Dim{}
	seen := types.MapDims(s.result, func(d types.Dim) types.Dim { return s.extent(d, extents) })
	return zipDirect(seen, s.result, func(d, inside types.Dim) types.Dim {
		if d == types.Any && inside != types.Any {
			return memoised(fresh, inside, c.module.Fresh)
		}
		return d
	})
}

func isConstant(d types.Dim) bool {
	_, ok := d.Const()
	return ok
}
