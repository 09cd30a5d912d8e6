package tenon_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

const subtraction = `def @main(%a: int32, %b: int32) { %a - %b }`

func TestWeightsAddUp(t *testing.T) {
	first, second := tenon.Values{"a": scalar(5)}, tenon.Values{"b": scalar(3)}
	got, err := load(t, subtraction, tenon.WithWeights(first), tenon.WithWeights(second)).Run(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, scalar(2).Bytes(), got["output0"].Bytes())
	assert.Len(t, first, 1, "the caller's map")

	_, err = tenon.LoadBytes("test.relay", []byte(subtraction), tenon.WithWeights(first), tenon.WithWeights(first))
	require.ErrorIs(t, err, tenon.ErrInput)
	assert.ErrorContains(t, err, `weight "a" is given twice`)
}

func TestAModelRefusesWeightsOfWhichItTakesNone(t *testing.T) {
	model := ox.File(18, "y", ox.Weight("w", "int32[] 1"), ox.Op("y = Neg(w)"))
	_, err := tenon.LoadBytes("m.onnx", model, tenon.WithWeights(tenon.Values{"model.w": scalar(2)}))
	require.ErrorIs(t, err, tenon.ErrInput)
	assert.ErrorContains(t, err, "none of the 1 weights")
}

func TestWithRanksCannotUndoAGroup(t *testing.T) {
	group, err := collective.NewGroup(1, collective.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, group[0].Close()) }()
	_, err = tenon.LoadBytes("test.relay", []byte(subtraction), tenon.WithGroup(group[0]), tenon.WithRanks(2))
	assert.ErrorContains(t, err, "both 1 ranks and 2")
}

func TestOneOfSeveralTasksIsNotAGroupOfOne(t *testing.T) {
	const sum, size = `def @main(%x: int32) { collective.all_reduce(%x) }`, `def @main() { collective.size() }`
	compiled := saved(t, load(t, sum))
	t.Setenv("PMI_RANK", "0")
	t.Setenv("PMI_SIZE", "2")
	for _, file := range [][]byte{[]byte(sum), []byte(size), compiled} {
		_, err := tenon.LoadBytes("test", file)
		require.ErrorContains(t, err, "task 0 of a job that MPICH's mpiexec")
	}
	load(t, sum, tenon.WithRanks(1))
	load(t, subtraction)
}
