package infer

import (
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// surface returns t with the holes at its top and inside tuples replaced by their types. Deeper
// ones stay, so that what is stored through them can still widen them.
func (c *checker) surface(at ir.Span, t types.Type) types.Type {
	if _, ok := t.(types.Tensor); ok || t == nil {
		return t
	}
	if !c.bounded(at, t) {
		return nil
	}
	return c.uncover(t)
}

func (c *checker) uncover(t types.Type) types.Type {
	t = c.solver.Head(t)
	switch h := t.(type) {
	case *types.Hole:
		c.provisional = true
		c.unfilled = append(c.unfilled, h)
	case types.Tuple:
		return types.MapParts(t, c.uncover)
	}
	return t
}

// open returns t with a fresh symbol for each "?" of a tensor that it holds directly.
func (c *checker) open(t types.Type) types.Type {
	return mapDirect(t, func(d types.Dim) types.Dim {
		if d == types.Any {
			return c.module.Fresh()
		}
		return d
	})
}

// settle gives a binding or a pattern's variable its type, and defines the symbols that are new in it. The type
// combines the inferred one, the annotation, and the one that v had before inference began.
//
// The annotation may claim more than is proved, and the VM checks only some kinds of binding. If v is
// not of such a kind, settle returns a new binding with v's expression, and v becomes a checked alias of it.
func (c *checker) settle(v *ir.Value, inferred, before types.Type) *ir.Value {
	stated := c.written(v.Span, v.Annotation)
	if stated != nil && !c.accept(v.Span, stated, inferred, func(want, got string) string {
		return fmt.Sprintf("%s is declared to be %s, but is %s", describe(v), want, got)
	}) {
		// Either type may be the wrong one, so later uses are held to neither.
		if inferred != nil || holds(stated, isHole) {
			c.defineFrom(stated)
			v.Type = nil
			return nil
		}
		inferred = stated
	}
	t := c.open(c.surface(v.Span, inferred))
	switch {
	case t == nil:
		c.defineFrom(before)
		v.Type = nil
		return nil
	case stated != nil:
		return c.settleAnnotated(v, adopt(c.rename(t, stated), stated), stated)
	case before != nil:
		// A builder may have named symbols here that attributes further on mention.
		t = c.rename(t, before)
		if checksItself(v) {
			t, _ = narrow(t, c.definitions(before))
		}
	}
	c.assign(v, t)
	return nil
}

func (c *checker) settleAnnotated(v *ir.Value, t, stated types.Type) (inner *ir.Value) {
	claimed, changed := narrow(t, stated)
	_, asserts := narrow(t, c.assertions(stated))
	switch v.Expr.(type) {
	case ir.Alias, ir.Param:
	default:
		if asserts || changed && !checksItself(v) {
			inner = &ir.Value{Expr: v.Expr, Args: v.Args, Span: v.Span}
			c.assign(inner, t)
		}
	}
	c.annotate(v)
	c.assign(v, claimed)
	return inner
}

// assign gives v its type, and defines the symbols that are new in it.
func (c *checker) assign(v *ir.Value, t types.Type) {
	c.setType(v, t)
	if c.defineFrom(t) {
		c.annotate(v)
	}
	c.requireType(v.Span, t)
}

func (c *checker) annotate(v *ir.Value) {
	c.edits = append(c.edits, func() { v.Annotation = v.Type })
}

// checksItself reports whether the VM matches the shape of v against its type.
func checksItself(v *ir.Value) bool {
	switch v.Expr.(type) {
	case ir.Param, ir.Alias, ir.Call, ir.ReadRef, *ir.If, *ir.Match:
		return true
	}
	return false
}

// rename keeps the names of symbols stable. Where t has a new symbol, and names has one at the same position,
// the result has the latter.
func (c *checker) rename(t, names types.Type) types.Type {
	var renamed map[string]types.Dim
	var taken map[types.Dim]bool
	zipDirect(t, names, func(d, name types.Dim) types.Dim {
		fresh, isFresh := c.novel(d)
		if _, isNew := c.novel(name); isFresh && isNew && !taken[name] {
			if renamed == nil {
				renamed = map[string]types.Dim{}
				taken = map[types.Dim]bool{}
			}
			if _, ok := renamed[fresh]; !ok {
				renamed[fresh], taken[name] = name, true
			}
		}
		return d
	})
	if renamed == nil {
		return t
	}
	return mapDirect(t, func(d types.Dim) types.Dim { return substituteDim(d, renamed) })
}

func substituteDim(d types.Dim, values map[string]types.Dim) types.Dim {
	return d.Subst(func(name string) (types.Dim, bool) {
		value, ok := values[name]
		return value, ok
	})
}

// definitions returns t with "?" for each direct extent but those that would define a symbol.
func (c *checker) definitions(t types.Type) types.Type {
	return mapDirect(t, func(d types.Dim) types.Dim {
		if _, ok := c.novel(d); ok {
			return d
		}
		return types.Any
	})
}

// assertions returns t with "?" for each new symbol that it mentions only once, and so merely names.
func (c *checker) assertions(t types.Type) types.Type {
	uses := map[string]int{}
	eachDim(t, func(d types.Dim) {
		for name := range d.Symbols() {
			uses[name]++
		}
	})
	return mapDirect(t, func(d types.Dim) types.Dim {
		if name, ok := c.novel(d); ok && uses[name] == 1 {
			return types.Any
		}
		return d
	})
}

// insertChecks turns each key of checked into an alias of its value, which it adds to the block.
func insertChecks(b *ir.Block, checked map[*ir.Value]*ir.Value) {
	bindings := make([]*ir.Value, 0, len(b.Bindings)+len(checked))
	for _, v := range b.Bindings {
		if inner := checked[v]; inner != nil {
			v.Expr, v.Args = ir.Alias{}, []*ir.Value{inner}
			bindings = append(bindings, inner)
		}
		bindings = append(bindings, v)
	}
	b.Bindings = bindings
}

// checkResult passes the result of b, of type t, through an alias if stated says more than t.
func (c *checker) checkResult(b *ir.Block, t, stated types.Type) types.Type {
	t, changed := narrow(t, stated)
	if changed {
		alias := &ir.Value{Expr: ir.Alias{}, Args: []*ir.Value{b.Result}, Span: b.Span}
		c.assign(alias, t)
		c.edits = append(c.edits, func() {
			alias.Annotation = alias.Type
			b.Bindings = append(b.Bindings, alias)
			b.Result = alias
		})
	}
	return t
}
