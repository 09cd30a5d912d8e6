// Package infer gives every value of a module its type.
//
// # Rounds
//
// A round is one forward sweep over the module, callees first, that types each binding from its
// operands and keeps track of the symbols in scope. What a sweep cannot know, such as the type of
// an unannotated parameter or of the elements of Nil, is a hole that unification fills, and a
// binding that needs a hole's type waits in the solver's queue. Holes outlive the round. If it
// read one that was unfilled, or widened one, another round follows with what has been learnt.
// So the last round waits for nothing, and it alone gives the types and the errors. For most
// programs it is also the first.
//
// # Deduction
//
// When a round learns nothing and operators still wait, the rounds that follow also work backward.
// An operator then gives an unknown operand the type that its attributes and its other operands
// imply, as the data and the channels of a convolution do for its weight. This comes last because it
// is a default: a caller may pass a weight of another dtype, and then that use decides.
//
// # Extents
//
// A value holds a tensor directly if it is at the top of the value's type, or inside tuples. Such
// a tensor never has the extent "?": it gets a fresh symbol. "?" stays only inside functions,
// cells and data types, until a value comes out of them.
//
// Extents that provably differ are an error. Any other mismatch is left to the VM, which matches
// shapes against the type of each parameter, pattern variable, annotated alias, and result of a
// call, an if, a match or a ref_read. Where an annotation says more than is proved, inference
// adds such an alias. Whatever defines a symbol is annotated, so that its name survives printing.
package infer

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/infer/solver"
	"github.com/tenon/tenon/types"
)

// maxRounds bounds the time spent on a long chain of holes, each of which widens the one before.
const maxRounds = 100

// Module types m, which may have been typed before. Its error joins an [*ir.Error] for each
// fault, in source order; the types in m then mean nothing.
func Module(m *ir.Module) error {
	c := &checker{module: m, solver: solver.New(), holes: map[site]*types.Hole{}, order: calleesFirst(m)}
	symbols := m.Symbols
	for rounds := 1; ; rounds++ {
		if c.sweep(symbols) {
			break
		}
		if rounds == maxRounds {
			c.faults = nil
			c.errorf(c.order[0].Span, "the types have not settled after %d rounds: annotate more parameters", maxRounds)
			break
		}
	}
	if c.polymorphic {
		c.checkEscapes()
	}
	if len(c.faults) == 0 {
		c.commit()
	}
	return c.err()
}

// A checker holds what lasts from one round to the next, and the current round.
type checker struct {
	module   *ir.Module
	order    []*ir.Def
	solver   *solver.Solver
	holes    map[site]*types.Hole
	previous []types.Type // What each value's type was before inference, in the order of a sweep.
	deducing bool         // Whether operators give types to their unknown operands.

	round
}

// A round is the state of one sweep. A nil type is that of a value whose fault has been reported.
type round struct {
	scope
	declarations
	report

	functions map[*ir.Value]*signature // For each fn, and each plain alias of a function.
	visited   int                      // How much of checker.previous has been read.

	polymorphic bool // Whether any function has type parameters.

	provisional bool          // A type was needed before it was known.
	unfilled    []*types.Hole // The holes that were needed.
	untyped     []*ir.Value   // The parameters that were such holes.

	compound []placed // The values that are not tensors, whose types may hide holes.
	edits    []func() // Changes to the module, to be made if this is the last round.
}

// A placed value has the type parameters that are in scope where it is defined.
type placed struct {
	*ir.Value
	typeParams []*types.Param
}

// A site names a hole, so that each round finds the same one.
type site struct {
	owner any // A *ir.Value, *ir.Block, *ir.Function or *ir.Pattern.
	index int // Which of its operands or parts, or own.
	param *types.Param
}

// own is the index of the hole for the owner's own type.
const own = -1

func (c *checker) hole(s site) *types.Hole {
	h := c.holes[s]
	if h == nil {
		h = new(types.Hole)
		c.holes[s] = h
	}
	return h
}

// sweep runs a round, and reports whether it is the last.
func (c *checker) sweep(symbols int) bool {
	filled, widened := c.solver.Changes()
	c.module.Symbols = symbols
	c.round = round{scope: newScope(symbols), functions: map[*ir.Value]*signature{}}
	c.declare()
	for _, def := range c.order {
		c.body(c.signatures[def])
	}
	unsolved := c.solver.Solve()
	switch nowFilled, nowWidened := c.solver.Changes(); {
	case c.stopped:
		return true
	case nowWidened != widened, c.provisional && nowFilled != filled:
		return false
	case !c.provisional, len(c.faults) > 0:
		return true
	case !c.deducing && len(unsolved) > 0:
		c.deducing = true
		return false
	}
	return c.giveUp(unsolved)
}

// giveUp deals with the holes that nothing will fill, and reports whether that is an error. A
// hole that no parameter and no relation needs can be anything, and becomes the unit type.
func (c *checker) giveUp(unsolved []solver.Relation) bool {
	for _, p := range c.untyped {
		c.errorf(p.Span, "cannot infer the type of %s: annotate it", describe(p))
	}
	if len(c.faults) == 0 && len(unsolved) > 0 {
		v := unsolved[0].(*pending).value
		what := "this expression"
		if e, ok := v.Expr.(*ir.Apply); ok {
			what = e.Name
		}
		c.errorf(v.Span, "cannot infer the types of the operands of %s: annotate them", what)
	}
	for _, h := range c.unfilled {
		_ = c.solver.Unify(h, types.Unit) // It is unfilled, or the unit type already.
	}
	return len(c.faults) > 0
}

// typeBefore returns the type that v had when inference began, or nil. Every round must ask about
// the same values in the same order.
func (c *checker) typeBefore(v *ir.Value) types.Type {
	if c.visited == len(c.previous) {
		c.previous = append(c.previous, v.Type)
	}
	c.visited++
	return c.previous[c.visited-1]
}

// setType gives v a type that may still hold holes.
func (c *checker) setType(v *ir.Value, t types.Type) {
	v.Type = t
	if _, ok := t.(types.Tensor); !ok && t != nil {
		c.compound = append(c.compound, placed{v, c.typeParams})
	}
}

// commit writes the findings of the last round into the module.
func (c *checker) commit() {
	c.module.Symbols = c.highest
	for _, def := range c.order {
		def.Type, _ = c.final(def.Span, c.signatures[def].exactType()).(types.Function)
	}
	var tuples []*ir.Value
	for _, v := range c.compound {
		switch e := v.Expr.(type) {
		case ir.Global:
			v.Type = c.globals[e.Name].Type
		case ir.Tuple:
			tuples = append(tuples, v.Value)
		default:
			v.Type = c.final(v.Span, v.Type)
		}
	}
	for _, v := range tuples { // The inner ones come first.
		v.Type = ir.NewTuple(v.Args...).Type
	}
	for _, edit := range c.edits {
		edit()
	}
}

// final returns t free of holes.
func (c *checker) final(at ir.Span, t types.Type) types.Type {
	return c.resolve(at, t, types.Unit)
}

// bounded reports whether t is small enough to walk over, and stops inference if it is not.
func (c *checker) bounded(at ir.Span, t types.Type) bool {
	if !c.stopped && c.solver.Check(t) != nil {
		c.stop(at)
	}
	return !c.stopped
}

// resolve is [solver.Solver.Resolve], but it reports a type that is too large, and returns nil.
func (c *checker) resolve(at ir.Span, t, fallback types.Type) types.Type {
	if c.stopped {
		return nil
	}
	t, err := c.solver.Resolve(t, fallback)
	if err != nil {
		c.stop(at)
		return nil
	}
	return t
}
