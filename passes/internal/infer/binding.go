package infer

import (
	"fmt"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// block types the bindings of b, and returns the type of its result. If that is also the result
// of a function, promised is what the function's annotation says of it.
func (c *checker) block(b *ir.Block, promised *promise) types.Type {
	var checked map[*ir.Value]*ir.Value
	for i, v := range b.Bindings {
		if c.stopped {
			return nil
		}
		var tail *promise
		if v == b.Result && i == len(b.Bindings)-1 {
			tail = promised
		}
		if inner := c.binding(v, tail); inner != nil {
			if checked == nil {
				checked = map[*ir.Value]*ir.Value{}
				c.edits = append(c.edits, func() { insertChecks(b, checked) })
			}
			checked[v] = inner
		}
	}
	u := &user{owner: b, span: b.Span}
	return c.surface(b.Span, c.operand(u, b.Result))
}

// binding types v. If v must become an alias that checks its annotation, it returns the binding
// that is to take over v's work.
func (c *checker) binding(v *ir.Value, promised *promise) *ir.Value {
	c.module.Symbols = c.highest // Take back the fresh symbols that were not kept.
	before := c.typeBefore(v)
	u := &user{owner: v, span: v.Span}
	var t types.Type
	switch e := v.Expr.(type) {
	case *ir.Apply:
		t = c.apply(u, v, e)
	case *ir.Function:
		c.closure(u, v, e)
		return nil
	case ir.Alias:
		if v.Annotation == nil {
			if s, ok := c.function(u, v.Args[0]); ok {
				c.name(v, s)
				return nil
			}
		}
		t = c.operand(u, v.Args[0])
	case ir.Call:
		t = c.call(u, v)
	case ir.Project:
		t = c.project(v, c.operand(u, v.Args[0]), e.Index)
	case *ir.If:
		c.accept(v.Span, boolScalar, c.operand(u, v.Args[0]), must("the condition"))
		t = c.join(v, []types.Type{c.arm(e.Then, promised), c.arm(e.Else, promised)})
	case *ir.Match:
		t = c.match(v, e, c.operand(u, v.Args[0]), promised)
	case *ir.Loop:
		t = c.loop(v, e)
	case ir.NewRef:
		elem := c.hole(site{owner: v})
		if c.accept(v.Span, elem, c.operand(u, v.Args[0]), must("the value")) {
			t = types.Ref{Elem: elem}
		}
	case ir.ReadRef:
		t = c.contents(v, "ref_read", c.operand(u, v.Args[0]))
	case ir.WriteRef:
		elem := c.contents(v, "ref_write", c.operand(u, v.Args[0]))
		c.accept(v.Span, elem, c.operand(u, v.Args[1]), func(want, got string) string {
			return fmt.Sprintf("ref_write: the reference holds %s, but the value is %s", want, got)
		})
		t = types.Unit
	default:
		c.errorf(v.Span, "%s is a %T, which a block cannot bind", describe(v), e)
	}
	return c.settle(v, t, before)
}

func (c *checker) loop(v *ir.Value, e *ir.Loop) types.Type {
	c.requireSymbols(v.Span, e.Count)
	if e.Count == types.Any {
		c.errorf(v.Span, "the count of a loop cannot be ?")
	}
	defer c.enter()()
	if name, ok := c.novel(e.Index); ok {
		c.define(name)
	} else {
		c.errorf(v.Span, "the index of a loop must be a new name, but is %v", e.Index)
	}
	c.accept(e.Body.Span, types.Unit, c.block(e.Body, nil), must("the body of a loop"))
	return types.Unit
}

// contents returns the type of what a cell holds.
func (c *checker) contents(v *ir.Value, operation string, cell types.Type) types.Type {
	if ref, ok := c.solver.Head(cell).(types.Ref); ok {
		return ref.Elem
	}
	ref := types.Ref{Elem: c.hole(site{owner: v})}
	if !c.accept(v.Span, ref, cell, func(_, got string) string { return operation + ": want a reference, got " + got }) {
		return nil
	}
	return ref.Elem
}

func (c *checker) project(v *ir.Value, tuple types.Type, index int) types.Type {
	return c.await(v, func() (types.Type, *types.Hole, error) {
		switch t := c.solver.Head(tuple).(type) {
		case nil:
			return nil, nil, nil
		case *types.Hole:
			return nil, t, nil
		case types.Tuple:
			if 0 <= index && index < len(t) {
				return t[index], nil, nil
			}
			return nil, nil, fmt.Errorf("%s has no field %d: it has %s", c.show(t), index, count(len(t), "field"))
		}
		return nil, nil, fmt.Errorf("%s has no field %d: it is not a tuple", c.show(tuple), index)
	})
}

// arm types one arm of an if or a match. What the function promises of its result is checked in
// each arm, since a check after them would stop a call in one from being a tail call.
func (c *checker) arm(b *ir.Block, promised *promise) types.Type {
	defer c.enter()()
	t := c.block(b, promised)
	if promised == nil || t == nil {
		return t
	}
	if differ(promised.result, t, func(t types.Type) types.Type { return t }) {
		c.complain(b.Span, promised.result, t, promised.broken)
		return nil
	}
	return c.checkResult(b, t, promised.result)
}

// join returns the type of a branch with the given arms. An extent that they do not share, or that
// is local to one, is a fresh symbol: the same one for two extents that are equal in every arm.
func (c *checker) join(v *ir.Value, arms []types.Type) types.Type {
	result := c.hole(site{owner: v, index: own})
	for _, arm := range arms {
		if !c.agree(v.Span, c.solver.Join, result, arm, func(want, got string) string {
			if len(arms) == 2 {
				want = c.show(arms[0])
			}
			return fmt.Sprintf("the arms must have one type, but are %s and %s", want, got)
		}) {
			return nil
		}
	}
	t := c.surface(v.Span, result)
	for i, arm := range arms {
		fresh := map[[2]types.Dim]types.Dim{}
		t = zipDirect(t, arm, func(joined, d types.Dim) types.Dim {
			if i == 0 {
				joined = d
			}
			if joined == d && c.knows(d) {
				return d
			}
			return memoised(fresh, [2]types.Dim{joined, d}, c.module.Fresh)
		})
	}
	return t
}

// memoised returns the dimension that a map has for a key, which it makes if there is none.
func memoised[K comparable](known map[K]types.Dim, key K, create func() types.Dim) types.Dim {
	if _, ok := known[key]; !ok {
		known[key] = create()
	}
	return known[key]
}
