package solver

import (
	"errors"

	"github.com/tenon/tenon/types"
)

var (
	// ErrInfinite reports that a hole would have to stand for a type that contains it.
	ErrInfinite = errors.New("the type would have to contain itself")

	errMismatch = errors.New("the types differ")
)

// Unify fills holes so that a value of type got can be used as one of type want. The two must
// have one structure, with equal dtypes and ranks, and type parameters stand only for themselves.
//
// Extents never make it fail. Where a hole has a constant extent and must accept a symbolic one,
// its extent widens to [types.Any]. Constants that differ are left for the caller to judge.
func (s *Solver) Unify(want, got types.Type) error {
	return (&unifier{Solver: s}).unify(want, got, false, 0)
}

// Join is like [Solver.Unify], but widens an extent to accept a different constant too.
func (s *Solver) Join(want, got types.Type) error {
	return (&unifier{Solver: s, joining: true}).unify(want, got, false, 0)
}

type unifier struct {
	*Solver
	budget
	joining bool
	paired  map[[2]*types.Param]bool // The type parameters of polymorphic functions that are being compared.
}

// unify makes a value of type got usable as one of type want. If invariant is
// set, the reverse must hold too, as it must for the contents of a mutable
// cell.
func (u *unifier) unify(want, got types.Type, invariant bool, depth int) error {
	if err := u.spend(depth); err != nil {
		return err
	}
	a, wantHole := u.find(want)
	b, gotHole := u.find(got)
	_, wantUnknown := a.(*types.Hole)
	_, gotUnknown := b.(*types.Hole)
	switch {
	case wantHole != nil && wantHole == gotHole:
		return nil
	case wantUnknown:
		return u.fill(wantHole, got)
	case gotUnknown:
		return u.fill(gotHole, want)
	case !u.sameHead(a, b):
		return errMismatch
	}
	contravariant := 0
	switch a := a.(type) {
	case types.Tensor:
		u.accept(wantHole, b.(types.Tensor), gotHole)
		if invariant {
			u.accept(gotHole, a, wantHole)
		}
	case types.Function:
		contravariant = len(a.Params)
	case types.Ref, types.Named: // A data type may hold cells and functions.
		invariant = true
	}
	gotParts := types.Parts(b)
	for i, want := range types.Parts(a) {
		got := gotParts[i]
		if i < contravariant {
			want, got = got, want
		}
		if err := u.unify(want, got, invariant, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// sameHead compares all of two types but their parts and extents.
func (u *unifier) sameHead(want, got types.Type) bool {
	switch a := want.(type) {
	case types.Tensor:
		b, ok := got.(types.Tensor)
		return ok && a.DType == b.DType && a.Rank() == b.Rank()
	case types.Tuple:
		b, ok := got.(types.Tuple)
		return ok && len(a) == len(b)
	case types.Function:
		b, ok := got.(types.Function)
		return ok && len(a.Params) == len(b.Params) && u.pair(a.TypeParams, b.TypeParams)
	case types.Ref:
		_, ok := got.(types.Ref)
		return ok
	case types.Named:
		b, ok := got.(types.Named)
		return ok && a.Name == b.Name && len(a.Args) == len(b.Args)
	case *types.Param:
		b, ok := got.(*types.Param)
		return ok && (a == b || u.paired[[2]*types.Param{a, b}])
	}
	return false
}

// pair equates the type parameters of two functions, and reports whether their
// numbers allow it. If got has none, there is nothing to pair: got may be an
// instance of a polymorphic function, whose holes can stand for want's
// parameters.
func (u *unifier) pair(want, got []*types.Param) bool {
	if len(got) != len(want) {
		return len(got) == 0
	}
	for i, p := range want {
		if u.paired == nil {
			u.paired = map[[2]*types.Param]bool{}
		}
		u.paired[[2]*types.Param{p, got[i]}] = true
		u.paired[[2]*types.Param{got[i], p}] = true
	}
	return true
}

// accept widens the tensor that h stands for until it accepts got. If got is
// what gotHole stands for, then h will also widen whenever gotHole does. Either
// hole may be nil.
func (u *unifier) accept(h *types.Hole, got types.Tensor, gotHole *types.Hole) {
	if h == nil {
		return
	}
	if link := [2]*types.Hole{gotHole, h}; gotHole != nil && !u.linked[link] {
		u.linked[link] = true
		u.followers[gotHole] = append(u.followers[gotHole], h)
	}
	for axis, d := range u.bound[h].(types.Tensor).Shape {
		if _, constant := got.Shape[axis].Const(); d != got.Shape[axis] && (u.joining || !constant) {
			u.widen(h, axis)
		}
	}
}

// widen puts Any for one extent of the tensor that h stands for, and of those that accept it.
func (s *Solver) widen(h *types.Hole, axis int) {
	for stack := []*types.Hole{h}; len(stack) > 0; {
		h = stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if t := s.bound[h].(types.Tensor); t.Shape[axis] != types.Any {
			s.bound[h] = types.Tensor{Shape: t.Shape.With(axis, types.Any), DType: t.DType}
			s.widened++
			stack = append(stack, s.followers[h]...)
		}
	}
}
