package tenon_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
)

// Only the prompt and two tokens come before the count.
//
// The count of allocations is the whole process's, and the runtime makes a few of its own. So the steps are
// counted in stretches, and each stretch must have none in one of several new sessions.
func TestStepsAtNewLengthsAllocateNothing(t *testing.T) {
	const warmUp, steps, stretch, attempts = 5, longSession, 100, 5
	for name, limit := range map[string]int64{"GroupQueryAttention": 1 << 20, "GroupQueryAttention whose total is data": 0, "a recurrent pair": 0} {
		t.Run(name, func(t *testing.T) {
			m := statefuls[name]
			program := m.load(t, true, tenon.WithThreads(1), tenon.WithArenaLimit(limit))
			inputs := make([]tenon.Values, warmUp+steps)
			for done := range inputs {
				inputs[done] = m.step(t, done, 1)
			}
			fewest := slices.Repeat([]uint64{math.MaxUint64}, steps/stretch)
			for attempt := 0; attempt < attempts && slices.Max(fewest) > 0; attempt++ {
				s, outputs := newSession(t, program, m.dims(len(inputs))), tenon.Values{}
				countAllocations(t, s, []tenon.Values{m.step(t, 0, 3), inputs[3], inputs[4]}, outputs)
				for i := range fewest {
					fewest[i] = min(fewest[i], countAllocations(t, s, inputs[warmUp+i*stretch:][:stretch], outputs))
				}
			}
			assert.Zero(t, slices.Max(fewest), "by stretch: %v", fewest)
		})
	}
}

func countAllocations(t *testing.T, s *tenon.Session, steps []tenon.Values, outputs tenon.Values) uint64 {
	var before, after runtime.MemStats
	var err error
	runtime.ReadMemStats(&before)
	for i := 0; i < len(steps) && err == nil; i++ {
		err = s.RunInto(t.Context(), steps[i], outputs)
	}
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	return after.Mallocs - before.Mallocs
}

// The lengths pass those at which the host's attention changes its method.
func TestALongSessionStaysRightAndWithinItsPlan(t *testing.T) {
	const capacity, rows = 1200, 3
	m := statefuls["GroupQueryAttention"]
	plain, program := m.load(t, false), m.load(t, true, tenon.WithThreads(2), tenon.WithMemoryCap(1<<30))
	need, err := program.Memory(tenon.Dims{"b": 2, "n": rows, "past": capacity, "total": capacity})
	require.NoError(t, err)
	s := newSession(t, program, m.dims(capacity))
	for done := 0; done < capacity; done += rows {
		inputs := m.step(t, done, rows)
		var want tenon.Values
		if done%(40*rows) == rows || done+rows == capacity {
			want, _ = m.byHand(t, plain, stateOf(t, s), inputs)
		}
		got, err := s.Run(t.Context(), inputs)
		require.NoError(t, err)
		if want != nil {
			requireSame(t, want, got)
		}
		const smallTensors = 1 << 10 // Those made of dimensions lie outside the arena.
		require.LessOrEqual(t, s.HeldBytes(), need.StateBytes+need.ArenaBytes+smallTensors)
	}
	_, err = s.Run(t.Context(), m.step(t, capacity, rows))
	require.ErrorIs(t, err, tenon.ErrFull)
	require.NoError(t, s.Rewind(capacity-rows))
	_, err = s.Run(t.Context(), m.step(t, capacity-rows, rows))
	require.NoError(t, err)
}
