package tenon_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func TestMemoryIsKnownBeforeTheRun(t *testing.T) {
	program := load(t, encoder, tenon.WithWeights(encoderWeights(t)), tenon.WithThreads(2))
	need, err := program.Memory(tenon.Dims{"batch": 4, "seq": 100})
	require.NoError(t, err)
	assert.True(t, need.Exact)
	assert.Equal(t, int64(4*100*8), need.InputBytes)
	assert.Equal(t, int64(4*100*20*4), need.OutputBytes)
	assert.Equal(t, int64((40+48+1+32)*16*4), need.WeightBytes, "20 columns are packed as 32")
	assert.Equal(t, need.ArenaBytes+need.WeightBytes+need.InputBytes+need.OutputBytes, need.TotalBytes)
	assert.LessOrEqual(t, need.LowerBoundBytes, need.ArenaBytes)
	for i, a := range need.Buffers {
		assert.LessOrEqual(t, a.Offset+a.Size, need.ArenaBytes)
		for _, b := range need.Buffers[:i] {
			assert.False(t, a.Lower < b.Upper && b.Lower < a.Upper && a.Offset < b.Offset+b.Size && b.Offset < a.Offset+a.Size, "%v and %v", a, b)
		}
	}

	same, err := program.MemoryFor(tokens(t, 4, 100))
	require.NoError(t, err)
	assert.Equal(t, need, same)

	runner := newRunner(t, program)
	for _, seq := range []int{3, 60, 100, 7} {
		_, err = runner.Run(t.Context(), tokens(t, 4, seq))
		require.NoError(t, err)
	}
	assert.Equal(t, need.ArenaBytes, runner.HeldBytes(), "a runner holds its largest plan")
	require.NoError(t, runner.Trim())
	assert.Zero(t, runner.HeldBytes())
}

func TestMemoryRefusesBadDimensions(t *testing.T) {
	program := load(t, encoder, tenon.WithWeights(encoderWeights(t)))
	_, err := program.Memory(tenon.Dims{"batch": 1})
	require.ErrorContains(t, err, "dimension seq needs a value")
	_, err = program.Memory(tenon.Dims{"batch": 1, "seq": 1, "sequ": 1})
	require.ErrorContains(t, err, `there is no dimension "sequ"; did you mean seq?`)
	_, err = program.Memory(tenon.Dims{"batch": 1 << 40, "seq": 1 << 40})
	require.ErrorIs(t, err, types.ErrOverflow)
}

func TestMemorySaysWhenItIsAMinimum(t *testing.T) {
	for _, source := range []string{countdown,
		`def @main(%n: int64) { sum(cumsum(arange(0i64, %n, 1i64, dtype="int64"))) }`, // It has no bound.
		`def @main(%x: Tensor[(100, 100, 100), bool]) { sum(take(zeros(shape=[100, 999], dtype="int32"), argwhere(%x), axis=0)) }`,
	} {
		need, err := load(t, source).Memory(nil)
		require.NoError(t, err)
		assert.False(t, need.Exact)
	}
}

func TestASizeThatDependsOnDataIsPlannedAtItsBound(t *testing.T) {
	const source = `def @main(%x: Tensor[(n), float32]) { exp(take(%x, argwhere(%x > 0f), axis=0)) }`
	need, err := load(t, source).Memory(tenon.Dims{"n": 1000})
	require.NoError(t, err)
	assert.True(t, need.Exact)
	assert.Equal(t, need.ArenaBytes+need.WeightBytes+4000+4000, need.TotalBytes)

	program := load(t, source, tenon.WithArenaLimit(need.ArenaBytes), tenon.WithPoison())
	for _, positive := range []int{3, 1000, 0, 500} {
		x := make([]float32, 1000)
		for i := range positive {
			x[i] = 1
		}
		outputs, err := program.Run(t.Context(), tenon.Values{"x": tensor.Vector(x...)})
		require.NoError(t, err)
		for _, y := range outputs {
			assert.Equal(t, []int{positive, 1}, y.Shape())
		}
	}
}

func TestARunLargerThanTheMachineIsRefused(t *testing.T) {
	program := load(t, `def @main(%x: Tensor[(n), float32]) {
  let %column = expand_dims(%x, axis=1, num_newaxis=2);
  sum(cumsum(%column * transpose(%column, axes=[1, 0, 2]) * %x, axis=2))
}`)
	_, err := program.Run(t.Context(), tenon.Values{"x": wave(t, 100_000)})
	assert.ErrorIs(t, err, backend.ErrOutOfMemory)
}
