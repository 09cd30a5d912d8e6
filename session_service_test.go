package tenon_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/tensor"
)

// interruptible changes a state of each kind, and then waits for a batch.
const interruptible = `
def @main(%x: Tensor[(1, 4), float32], %log: Tensor[(n, 4), float32], %ring: Tensor[(3, 4), float32], %sum: Tensor[(1, 4), float32],
          %at: Tensor[(1, 1), int64], outputs=["y", "log2", "ring2", "sum2"]) {
  let %log2 = concatenate((%log, %x));
  let %ring2 = kernel.scatter(%ring, %at, %x, axis=0, op="replace");
  let %sum2 = %sum + %x;
  let %batch = device.infeed(shapes=[[4]], dtypes=["float32"]);
  (sum(%log2, axis=0) + sum(%ring2, axis=0) + %batch.1.0, %log2, %ring2, %sum2)
}`

func TestAStepThatIsCancelledHalfWayChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		program := load(t, interruptible, tenon.WithThreads(1), tenon.WithState(map[string]string{"*2": "*"}))
		s := newSession(t, program, tenon.Dims{"n": 4})
		step := func(seed int, cancels bool) (tenon.Values, error) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			queue, err := transfer.NewQueue(1)
			require.NoError(t, err)
			go func() {
				synctest.Wait() // Until the step is waiting for its batch.
				if cancels {
					cancel()
				} else {
					queue.Close()
				}
			}()
			return s.Stream(ctx, tenon.Values{"x": noise(t, seed, 1, 4), "at": filled[int64](t, 1, 1, 1)}, queue, nil)
		}
		_, err := step(1, false)
		require.NoError(t, err)
		before := stateOf(t, s)
		_, err = step(2, true)
		require.ErrorIs(t, err, context.Canceled)
		requireSame(t, before, stateOf(t, s))

		got, err := step(3, false)
		require.NoError(t, err)
		first, third := floats(t, noise(t, 1, 1, 4)), floats(t, noise(t, 3, 1, 4))
		for i, y := range floats(t, got["y"]) {
			assert.InDelta(t, first[i]+2*third[i], y, 1e-6)
		}
	})
}

func TestSessionsInAGroup(t *testing.T) {
	const source = `
	def @main(%x: Tensor[(1), int32], %past: Tensor[(n), int32]) {
	  let %present = concatenate((%past, collective.all_reduce(%x)));
	  (sum(%present), %present)
	}`
	group, err := collective.NewGroup(2, collective.Options{})
	require.NoError(t, err)
	var ranks sync.WaitGroup
	for rank, executor := range group {
		t.Cleanup(func() { assert.NoError(t, executor.Close()) })
		program := load(t, source, tenon.WithThreads(1), tenon.WithGroup(executor), tenon.WithState(map[string]string{"output1": "past"}))
		s := newSession(t, program, tenon.Dims{"n": 8})
		ranks.Go(func() {
			for step := range int32(5) {
				got, err := s.Run(t.Context(), tenon.Values{"x": tensor.Vector(step + 10*int32(rank))})
				if assert.NoError(t, err) {
					assert.EqualValues(t, (step+1)*(step+10), got["output0"].At(0).Int())
				}
			}
		})
	}
	ranks.Wait()
}

func TestStepsAreTiledUnderAnArenaLimit(t *testing.T) {
	m := stateful{file: "m.relay", pairs: map[string]string{"output1": "past"}, source: []byte(`
	def @main(%x: Tensor[(b, n, 4), float32], %past: Tensor[(b, past, 4), float32], %w: Tensor[(256, 4), float32]) {
	  let %present = concatenate((%past, nn.dense(tanh(nn.dense(%x, %w)), transpose(%w))), axis=1);
	  (max(%present, axis=1), %present)
	}`)}
	weights := tenon.WithWeights(tenon.Values{"w": wave(t, 256, 4)})
	plain := m.load(t, false, weights)
	const limit = 64 << 10
	need, err := plain.Memory(tenon.Dims{"b": 2, "n": 100, "past": 0})
	require.NoError(t, err)
	require.Greater(t, need.ArenaBytes, int64(limit))

	s := newSession(t, m.load(t, true, weights, tenon.WithArenaLimit(limit), tenon.WithThreads(1), tenon.WithPoison()), growing("past")(300))
	state := stateOf(t, s)
	for step, rows := range []int{100, 1, 100} {
		inputs := tenon.Values{"x": noise(t, step, 2, rows, 4)}
		got, err := s.Run(t.Context(), inputs)
		require.NoError(t, err)
		var want tenon.Values
		want, state = m.byHand(t, plain, state, inputs)
		requireSame(t, want, got)
	}
}

func TestADroppedSessionIsCollected(t *testing.T) {
	m := statefuls["Attention"]
	program := m.load(t, true, tenon.WithMemoryCap(1<<30))
	_, err := newSession(t, program, m.dims(1000)).Run(t.Context(), m.step(t, 0, 2))
	require.NoError(t, err)
	collectUntil(t, func() bool { return program.HeldBytes() == 0 })
}

func TestClosingAProgramClosesItsSessions(t *testing.T) {
	m := statefuls["Attention"]
	program := m.load(t, true)
	s := newSession(t, program, m.dims(1000))
	require.NoError(t, program.Close())
	assert.Zero(t, program.HeldBytes())
	_, runErr := s.Run(t.Context(), m.step(t, 0, 1))
	_, readErr := s.State()
	_, cloneErr := s.Clone()
	for _, err := range []error{runErr, readErr, cloneErr, s.Rewind(0)} {
		require.ErrorIs(t, err, tenon.ErrClosed)
	}
	require.NoError(t, errors.Join(s.Close(), s.Close()))
}
