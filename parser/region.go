package parser

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/syntax"
)

// body is what the reader knows of the global function that it is in.
type body struct {
	locals  scope[localName, local]
	graphs  map[localName]local // The latest binding of each graph name, in scope or not.
	escaped bool                // One of those was used outside its scope.

	current *region
	regions []*region // In the order in which they ended.

	open     *ir.Function // The function that a bare expression becomes, or nil.
	freeVars names
}

// A region holds the bindings of a block, or those that compute a graph
// binding. The latter run in the innermost block that holds all of the graph
// binding's uses, just before the first use, and not at all if there is none.
// So their place is not known until the whole function has been read. In
//
//	%0 = exp(%x);
//	if (%c) { %0 } else { %x }
//
// the exp runs inside the first arm.
type region struct {
	block *ir.Block // Nil for a graph binding.
	steps []step
	users []*region // The regions that use a graph binding.

	parent    *region // The region around this one; once placed, the block around it.
	depth     int
	live      bool
	scheduled bool
}

// A step is a binding, or else a region that the next bindings need: a block that nests in one,
// or a graph binding that one uses.
type step struct {
	value  *ir.Value
	region *region
}

// within reads an expression into a region, and returns its value.
func (r *reader) within(inner *region, n syntax.Node) *ir.Value {
	outer := r.current
	r.current = inner
	result := r.expr(n)
	r.current = outer
	r.regions = append(r.regions, inner)
	return result
}

func (r *reader) block(n syntax.Node) *ir.Block {
	last := n
	for last.Kind == syntax.Block || last.Kind == syntax.Expr {
		last = last.Children[len(last.Children)-1]
	}
	inner := &region{block: &ir.Block{Span: r.span(last)}, parent: r.current}
	if r.current != nil {
		r.current.steps = append(r.current.steps, step{region: inner})
	}
	inner.block.Result = r.within(inner, n)
	return inner.block
}

func (r *reader) graphBinding(n syntax.Node) {
	l := local{graph: &region{}}
	l.value = r.within(l.graph, n.Children[1])
	if isTuple(l.value) && slices.ContainsFunc(l.value.Args, isTuple) {
		// A tuple is an atom, and is written out at each use. A chain of tuples
		// of tuples could then double in size at each link, so this one gets a
		// binding.
		l.value = &ir.Value{Expr: ir.Alias{}, Args: []*ir.Value{l.value}, Span: l.value.Span}
		l.graph.steps = append(l.graph.steps, step{value: l.value})
	}
	if r.graphs == nil {
		r.graphs = map[localName]local{}
	}
	name := r.localName(n.Children[0])
	r.graphs[name] = l
	r.locals.bind(name, l)
}

func isTuple(v *ir.Value) bool { return v.Expr == ir.Tuple{} }

// need records a use of a graph binding.
func (r *reader) need(graph *region) {
	graph.users = append(graph.users, r.current)
	r.current.steps = append(r.current.steps, step{region: graph})
}

// emit adds a binding.
func (r *reader) emit(at syntax.Node, e ir.Expr, args ...*ir.Value) *ir.Value {
	return r.add(&ir.Value{Expr: e, Args: args, Span: r.span(at)})
}

func (r *reader) add(v *ir.Value) *ir.Value {
	r.current.steps = append(r.current.steps, step{value: v})
	return v
}

// enclosingBlock returns the block that takes the bindings of a region that has been placed.
func (g *region) enclosingBlock() *region {
	if g.block == nil {
		return g.parent
	}
	return g
}

// maxBlockDepth keeps the printed function within [syntax.MaxNesting], which counts an if or a
// match as one level and its block as another.
const maxBlockDepth = syntax.MaxNesting / 2

// arrange fills in the blocks of the function that has just been read.
func (r *reader) arrange(f *ir.Function) {
	root := r.regions[len(r.regions)-1]
	root.live = true
	// Whatever holds or uses a region ends after it, and so is placed before it.
	for _, g := range slices.Backward(r.regions[:len(r.regions)-1]) {
		g.place()
		if g.depth >= maxBlockDepth {
			r.errorAt(g.block.Span, "blocks nest deeper than the limit of %d here", maxBlockDepth)
			return
		}
	}
	root.schedule()
	if r.escaped {
		r.checkScopes(f.Body, f.Params, &scope[*ir.Value, bool]{})
	}
}

// place finds the block around g, and whether g is needed at all. For a graph
// binding, that block is the lowest common ancestor of its live users.
func (g *region) place() {
	if g.block != nil {
		g.live = g.parent.live
		if g.live {
			g.parent = g.parent.enclosingBlock()
			g.depth = g.parent.depth + 1
		}
		return
	}
	for _, user := range g.users {
		switch {
		case user.live && g.live:
			g.parent = commonBlock(g.parent, user.enclosingBlock())
		case user.live:
			g.parent = user.enclosingBlock()
			g.live = true
		}
	}
}

// commonBlock returns the innermost block that holds both a and b.
func commonBlock(a, b *region) *region {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = a.parent
	}
	return a
}

// schedule appends each binding to its block, after all that it needs. A chain of graph bindings
// may be as long as the program, so it keeps its own stack.
func (g *region) schedule() {
	for stack := []*region{g}; len(stack) > 0; {
		top := stack[len(stack)-1]
		if len(top.steps) == 0 {
			stack = stack[:len(stack)-1]
			continue
		}
		next := top.steps[0]
		top.steps = top.steps[1:]
		if next.value != nil {
			block := top.enclosingBlock().block
			block.Bindings = append(block.Bindings, next.value)
		} else if !next.region.scheduled {
			next.region.scheduled = true
			stack = append(stack, next.region)
		}
	}
}

// checkScopes reports each graph binding that has been moved away from a local that it uses.
func (r *reader) checkScopes(b *ir.Block, params []*ir.Value, locals *scope[*ir.Value, bool]) {
	defer locals.leave(locals.enter())
	for _, v := range params {
		locals.bind(v, true)
	}
	check := func(at ir.Span, operand *ir.Value) {
		for v := range operand.Leaves() {
			if !v.IsAtom() && !locals.visible[v] {
				r.errorAt(at, "a graph binding is used outside the scope of the local on line %d, which it needs", v.Span.Line)
			}
		}
	}
	for _, v := range b.Bindings {
		for _, operand := range v.Args {
			check(v.Span, operand)
		}
		if _, recursive := v.Expr.(*ir.Function); recursive {
			locals.bind(v, true)
		}
		for i, inner := range v.Blocks() {
			r.checkScopes(inner, blockParams(v, i), locals)
		}
		locals.bind(v, true)
	}
	check(b.Span, b.Result)
}

// blockParams returns the parameters that are in scope in one of the blocks of v.
func blockParams(v *ir.Value, block int) []*ir.Value {
	switch e := v.Expr.(type) {
	case *ir.Function:
		return e.Params
	case *ir.Match:
		return e.Arms[block].Pattern.Vars()
	}
	return nil
}
