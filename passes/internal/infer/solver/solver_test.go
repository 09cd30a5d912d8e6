package solver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/passes/internal/infer/solver"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func floats(shape ...types.Dim) types.Type { return types.Tensor{Shape: shape, DType: tensor.Float32} }

func function(param, result types.Type, typeParams ...*types.Param) types.Type {
	return types.Function{TypeParams: typeParams, Params: []types.Type{param}, Result: result}
}

func resolved(t *testing.T, s *solver.Solver, typ types.Type) string {
	t.Helper()
	typ, err := s.Resolve(typ, nil)
	require.NoError(t, err)
	return typ.String()
}

func TestUnifyComparesStructure(t *testing.T) {
	a, b := &types.Param{Name: "A"}, &types.Param{Name: "A"}
	three, four := floats(types.Int(3)), floats(types.Int(4))
	for name, c := range map[string]struct {
		want, got types.Type
		ok        bool
	}{
		"extents are left to the caller": {three, four, true},
		"rank":                           {three, floats(), false},
		"dtype":                          {floats(), types.Tensor{DType: tensor.Int32}, false},
		"length":                         {types.Tuple{three}, types.Tuple{three, three}, false},
		"kind":                           {types.Ref{Elem: three}, types.Tuple{three}, false},
		"data types are nominal":         {types.Named{Name: "X"}, types.Named{Name: "Y"}, false},
		"parameters are rigid":           {a, b, false},
		"bound parameters are renamed":   {function(a, a, a), function(b, b, b), true},
		"less polymorphic":               {function(a, a, a), function(three, three), false},
	} {
		assert.Equal(t, c.ok, solver.New().Unify(c.want, c.got) == nil, name)
	}
}

func TestOccursCheck(t *testing.T) {
	s, g, h := solver.New(), new(types.Hole), new(types.Hole)
	require.NoError(t, s.Unify(g, types.Ref{Elem: h}))
	require.NoError(t, s.Unify(h, h))
	assert.ErrorIs(t, s.Unify(h, types.Tuple{g}), solver.ErrInfinite)
}

func TestHolesWiden(t *testing.T) {
	two, three, n := types.Int(2), types.Int(3), types.Sym("n")
	s, h := solver.New(), new(types.Hole)
	require.NoError(t, s.Unify(h, types.Tuple{floats(n, two, two, two)}))
	assert.Equal(t, "(Tensor[(?, 2, 2, 2), float32],)", resolved(t, s, h))

	require.NoError(t, s.Unify(types.Tuple{floats(n, n, n, n)}, h))
	assert.Equal(t, "(Tensor[(?, 2, 2, 2), float32],)", resolved(t, s, h), "being read widens nothing")

	require.NoError(t, s.Unify(h, types.Tuple{floats(two, n, three, two)}))
	assert.Equal(t, "(Tensor[(?, ?, 2, 2), float32],)", resolved(t, s, h))

	require.NoError(t, s.Join(h, types.Tuple{floats(two, two, three, two)}))
	assert.Equal(t, "(Tensor[(?, ?, ?, 2), float32],)", resolved(t, s, h))

	require.NoError(t, s.Unify(types.Ref{Elem: types.Tuple{floats(n, n, n, n)}}, types.Ref{Elem: h}))
	assert.Equal(t, "(Tensor[(?, ?, ?, ?), float32],)", resolved(t, s, h), "whoever holds a cell may write to it")

	filled, widened := s.Changes()
	assert.Equal(t, [2]int{1, 3}, [2]int{filled, widened})
}

func TestSharedPartsCannotHideAHugeType(t *testing.T) {
	s, top := solver.New(), new(types.Hole)
	for h, i := top, 0; i < 64; i++ {
		next := new(types.Hole)
		require.NoError(t, s.Unify(h, types.Tuple{next, next}))
		h = next
	}
	_, err := s.Resolve(top, nil)
	require.ErrorIs(t, err, solver.ErrTooLarge)
	require.ErrorIs(t, s.Unify(new(types.Hole), top), solver.ErrTooLarge)
}

// A copier fills one hole with the type of another, once that is known.
type copier struct {
	solver   *solver.Solver
	from, to *types.Hole
}

func (c *copier) Try() *types.Hole {
	if h, ok := c.solver.Head(c.from).(*types.Hole); ok {
		return h
	}
	_ = c.solver.Unify(c.to, c.solver.Head(c.from))
	return nil
}

func TestRelationsWait(t *testing.T) {
	s := solver.New()
	a, b, c, never := new(types.Hole), new(types.Hole), new(types.Hole), new(types.Hole)
	stuck := &copier{s, never, a}
	s.Relate(&copier{s, b, c})
	s.Relate(stuck)
	s.Relate(&copier{s, a, b})
	require.NoError(t, s.Unify(a, floats()))

	assert.Equal(t, []solver.Relation{stuck}, s.Solve())
	assert.Equal(t, "(float32, _)", resolved(t, s, types.Tuple{c, never}))
	assert.Empty(t, s.Solve())

	defaulted, err := s.Resolve(types.Ref{Elem: never}, types.Unit)
	require.NoError(t, err)
	assert.Equal(t, "ref(())", defaulted.String())
}
