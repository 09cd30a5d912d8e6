package tenon_test

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/allocs"
)

func limitedEncoder(t *testing.T, limit int64) *tenon.Program {
	return load(t, encoder, tenon.WithWeights(encoderWeights(t)), tenon.WithThreads(2), tenon.WithArenaLimit(limit))
}

func TestTheArenaThatARefusalNamesIsEnough(t *testing.T) {
	inputs := tokens(t, 6, 50)
	_, err := limitedEncoder(t, 1024).Run(t.Context(), inputs)
	require.ErrorIs(t, err, tenon.ErrOutOfMemory)
	var refusal *tenon.LimitError
	require.ErrorAs(t, err, &refusal)
	require.ErrorContains(t, err, "from test.relay:")

	plain, err := limitedEncoder(t, 0).MemoryFor(inputs)
	require.NoError(t, err)
	assert.Less(t, refusal.Least, plain.ArenaBytes/2)

	_, err = limitedEncoder(t, refusal.Least-1).Memory(tenon.Dims{"batch": 6, "seq": 50})
	require.ErrorIs(t, err, tenon.ErrOutOfMemory)

	program := limitedEncoder(t, refusal.Least)
	outputs, err := program.Run(t.Context(), inputs)
	require.NoError(t, err)
	assertClose(t, evaluate(t, encoder, encoderWeights(t), inputs), outputs["output0"])
	memory, err := program.MemoryFor(inputs)
	require.NoError(t, err)
	assert.LessOrEqual(t, memory.ArenaBytes, refusal.Least)
	assert.LessOrEqual(t, program.HeldBytes(), refusal.Least)
	assert.Equal(t, plain.WeightBytes, memory.WeightBytes)
}

func TestALimitHoldsAtManyShapesAtOnce(t *testing.T) {
	const limit = 48 << 10
	program, plain := limitedEncoder(t, limit), limitedEncoder(t, 0)
	var group sync.WaitGroup
	for worker := range 3 {
		runner := newRunner(t, program)
		group.Go(func() {
			for i := range 100 { // More shapes than the program remembers, and each of them twice.
				inputs := tokens(t, 1+(i+worker)%10, 20+i%50)
				want, plainErr := plain.Run(t.Context(), inputs)
				got, err := runner.Run(t.Context(), inputs)
				if assert.NoError(t, errors.Join(plainErr, err)) {
					assert.InDeltaSlice(t, floats(t, want["output0"]), floats(t, got["output0"]), 1e-5)
				}
				assert.LessOrEqual(t, runner.HeldBytes(), int64(limit))
			}
		})
	}
	group.Wait()
	assert.Equal(t, 1, program.Compilations())
}

func TestATiledRunAllocatesNothing(t *testing.T) {
	runner, inputs, outputs := newRunner(t, limitedEncoder(t, 40<<10)), tokens(t, 8, 50), tenon.Values{}
	assert.Zero(t, allocs.PerRun(5, func() {
		if err := runner.RunInto(t.Context(), inputs, outputs); err != nil {
			t.Fatal(err)
		}
	}))
}

func TestACompiledFileMeetsALimit(t *testing.T) {
	path, inputs := filepath.Join(t.TempDir(), "encoder.tenon"), tokens(t, 8, 50)
	require.NoError(t, limitedEncoder(t, 0).Save(t.Context(), path))
	program, err := tenon.Load(path, tenon.WithThreads(2), tenon.WithArenaLimit(40<<10))
	require.NoError(t, err)
	defer program.Close()
	outputs, err := program.Run(t.Context(), inputs)
	require.NoError(t, err)
	assertClose(t, evaluate(t, encoder, encoderWeights(t), inputs), outputs["output0"])
	assert.LessOrEqual(t, program.HeldBytes(), int64(40<<10))
}

func TestSizesThatDependOnDataAreChargedToTheLimit(t *testing.T) {
	program := load(t, `def @main(%n: int32) {
	  let %x = cumsum(arange(0, %n, 1, dtype="int32"), axis=0);
	  sum(cumsum(%x, axis=0))
	}`, tenon.WithArenaLimit(1<<16))
	_, err := program.Run(t.Context(), tenon.Values{"n": scalar(1 << 20)})
	require.ErrorIs(t, err, tenon.ErrOutOfMemory)
	require.ErrorContains(t, err, "the arena limit is 65536")
	outputs, err := program.Run(t.Context(), tenon.Values{"n": scalar(4)})
	require.NoError(t, err)
	assert.EqualValues(t, 15, outputs["output0"].At(0).Int())
}
