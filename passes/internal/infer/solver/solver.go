// Package solver finds the types that a program leaves out. Each is a hole, a [types.Hole].
//
// Unification fills holes by comparing two types part by part. A rule that it cannot express, such
// as an operator's, is a [Relation]. A relation that needs an unfilled hole waits for it, and is
// tried again once it is filled.
package solver

import (
	"slices"

	"github.com/tenon/tenon/types"
)

// A Solver finds the types that holes stand for, by unification and by running relations.
//
// A hole never stands for a type that mentions a symbol, since it may be read where that symbol
// is out of scope: it has [types.Any] there instead. So each of its extents is a constant or Any, and
// a constant may later be widened to Any, but never the reverse.
type Solver struct {
	// bound gives what each filled hole stands for. A tensor inside such a type
	// always has a hole of its own, so that it can be widened in one place.
	bound map[*types.Hole]types.Type
	// followers gives, for the hole of a tensor, the holes that must widen when
	// it does.
	followers map[*types.Hole][]*types.Hole
	linked    map[[2]*types.Hole]bool // The pairs in followers, as a set.

	waiting map[*types.Hole][]*task
	queue   []*task
	tasks   []*task

	filled, widened int
}

// A Relation constrains types in a way that unification alone cannot.
type Relation interface {
	// Try does the relation's work and returns nil, or returns an unfilled hole that it needs.
	Try() *types.Hole
}

type task struct {
	Relation
	done bool
}

// New returns a solver in which every hole is unfilled.
func New() *Solver {
	return &Solver{
		bound:     map[*types.Hole]types.Type{},
		followers: map[*types.Hole][]*types.Hole{},
		linked:    map[[2]*types.Hole]bool{},
		waiting:   map[*types.Hole][]*task{},
	}
}

// Relate queues a relation for [Solver.Solve].
func (s *Solver) Relate(r Relation) {
	t := &task{Relation: r}
	s.queue, s.tasks = append(s.queue, t), append(s.tasks, t)
}

// Solve tries the queued relations in order. One that needs an unfilled hole is
// tried again when that hole is filled. Solve returns the relations that are
// still waiting at the end, in order, and forgets them.
func (s *Solver) Solve() (unsolved []Relation) {
	for len(s.queue) > 0 {
		t := s.queue[0]
		s.queue = s.queue[1:]
		if h := t.Try(); h != nil {
			s.waiting[h] = append(s.waiting[h], t)
		} else {
			t.done = true
		}
	}
	for _, t := range s.tasks {
		if !t.done {
			unsolved = append(unsolved, t.Relation)
		}
	}
	s.queue, s.tasks = nil, nil
	clear(s.waiting)
	return unsolved
}

// Changes counts the holes filled and the extents widened so far.
func (s *Solver) Changes() (filled, widened int) { return s.filled, s.widened }

// Head returns what t stands for, without looking inside it. A hole that it returns is unfilled.
func (s *Solver) Head(t types.Type) types.Type {
	t, _ = s.find(t)
	return t
}

// find is like [Solver.Head], and also returns the last hole in the chain that
// leads from t to its type, or nil if t is not a hole. It compresses the path,
// as in union-find.
func (s *Solver) find(t types.Type) (types.Type, *types.Hole) {
	first, ok := t.(*types.Hole)
	if !ok {
		return t, nil
	}
	last := first
	for next, ok := s.bound[last].(*types.Hole); ok; next, ok = s.bound[last].(*types.Hole) {
		last = next
	}
	for h := first; h != last; {
		next := s.bound[h].(*types.Hole)
		s.bound[h] = last
		h = next
	}
	if t := s.bound[last]; t != nil {
		return t, last
	}
	return last, last
}

// Check returns [ErrTooLarge] if t, with its holes filled, is past the limits on a type.
func (s *Solver) Check(t types.Type) error { return s.visit(t, 0, new(budget), func(*types.Hole) {}) }

// Resolve returns t with each filled hole replaced by its type, and each other hole by the
// fallback, unless that is nil. It fails only with [ErrTooLarge].
func (s *Solver) Resolve(t, fallback types.Type) (types.Type, error) {
	holes := false
	if err := s.visit(t, 0, new(budget), func(*types.Hole) { holes = true }); err != nil || !holes {
		return t, err
	}
	return s.resolve(t, fallback), nil
}

func (s *Solver) resolve(t, fallback types.Type) types.Type {
	t = s.Head(t)
	if _, ok := t.(*types.Hole); ok && fallback != nil {
		return fallback
	}
	return types.MapParts(t, func(part types.Type) types.Type { return s.resolve(part, fallback) })
}

// visit calls f with the last of each chain of holes in t, filled or not.
func (s *Solver) visit(t types.Type, depth int, b *budget, f func(*types.Hole)) error {
	t, h := s.find(t)
	if h != nil {
		f(h)
	}
	err := b.spend(depth)
	for parts := types.Parts(t); err == nil && len(parts) > 0; parts = parts[1:] {
		err = s.visit(parts[0], depth+1, b, f)
	}
	return err
}

// fill makes an unfilled hole stand for t, and wakes the relations that wait for it.
func (s *Solver) fill(h *types.Hole, t types.Type) error {
	occurs := false
	if err := s.visit(t, 0, new(budget), func(inner *types.Hole) { occurs = occurs || inner == h }); err != nil {
		return err
	}
	if occurs {
		return ErrInfinite
	}
	s.bound[h] = s.loosened(t)
	s.filled++
	s.queue = append(s.queue, s.waiting[h]...)
	delete(s.waiting, h)
	return nil
}

// loosened returns t with Any for each symbolic extent, and each tensor behind a hole of its own.
func (s *Solver) loosened(t types.Type) types.Type {
	x, ok := t.(types.Tensor)
	if !ok {
		return types.MapParts(t, s.loosened)
	}
	x.Shape = slices.Clone(x.Shape)
	for i, d := range x.Shape {
		if _, ok := d.Const(); !ok {
			x.Shape[i] = types.Any
		}
	}
	h := new(types.Hole)
	s.bound[h] = x
	return h
}
