package tenon_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
)

func TestStepsAtNewLengthsAllocateNothing(t *testing.T) {
	const warmUp, steps = 4, 2000
	for _, name := range []string{"GroupQueryAttention", "Attention", "Concat with no labels", "a recurrent pair"} {
		t.Run(name, func(t *testing.T) {
			m := statefuls[name]
			program := m.load(t, true, tenon.WithThreads(1))
			dims := m.dims(warmUp + steps)
			s := newSession(t, program, dims)
			inputs := make([]tenon.Values, warmUp+steps)
			for done := range inputs {
				inputs[done] = m.step(t, done, 1)
			}
			outputs := tenon.Values{}
			run := func(inputs []tenon.Values) (err error) {
				for i := 0; i < len(inputs) && err == nil; i++ {
					err = s.RunInto(t.Context(), inputs[i], outputs)
				}
				return err
			}
			require.NoError(t, run(inputs[:warmUp]))
			held := s.HeldBytes()

			var before, after runtime.MemStats
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			runtime.GC() // So that no collection is in progress, whose workers allocate.
			runtime.ReadMemStats(&before)
			err := run(inputs[warmUp : len(inputs)-1])
			runtime.ReadMemStats(&after)
			require.NoError(t, err)
			assert.Zero(t, after.Mallocs-before.Mallocs)

			last := inputs[len(inputs)-1]
			want, _ := m.byHand(t, m.load(t, false), stateOf(t, s), last)
			require.NoError(t, s.RunInto(t.Context(), last, outputs))
			requireSame(t, want, outputs)

			dims["b"] = 2
			dims["n"] = 1
			if name == "GroupQueryAttention" {
				dims["total"] = warmUp + steps
			}
			need, err := program.Memory(dims)
			require.NoError(t, err)
			assert.Equal(t, held, s.HeldBytes())
			const leastArena = 16 << 10
			assert.LessOrEqual(t, held, need.StateBytes+max(need.ArenaBytes, leastArena)+leastArena)
		})
	}
}
