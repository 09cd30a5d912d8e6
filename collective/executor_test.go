package collective_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/collective/internal/conformance"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// Most tests here run on synctest's clock, which moves only when every goroutine is blocked. So
// "at once" is exact, a hang is reported as a deadlock, and a goroutine left behind fails the test.

var errBroken = errors.New("broken")

func TestWaitingRanksGetTheCauseAtOnce(t *testing.T) {
	const timeout = time.Minute
	for name, c := range map[string]struct {
		fault func(ctx context.Context, t *testing.T, e *collective.Executor)
		cause error
		after time.Duration
	}{
		"aborts":        {func(_ context.Context, _ *testing.T, e *collective.Executor) { e.Abort(errBroken) }, errBroken, 0},
		"fails a step":  {func(_ context.Context, _ *testing.T, e *collective.Executor) { e.End(errBroken) }, errBroken, 0},
		"never arrives": {func(context.Context, *testing.T, *collective.Executor) {}, collective.ErrTimeout, timeout},
		"leaves":        {func(_ context.Context, t *testing.T, e *collective.Executor) { require.NoError(t, e.Close()) }, collective.ErrLeft, 0},
		"is cancelled": {func(ctx context.Context, t *testing.T, e *collective.Executor) {
			ctx, cancel := context.WithCancelCause(ctx)
			outcome := start(ctx, t, e, 99, sum(t, 1))
			synctest.Wait()
			cancel(errBroken)
			require.ErrorIs(t, <-outcome, errBroken)
		}, errBroken, 0},
		"meets its deadline": {func(ctx context.Context, t *testing.T, e *collective.Executor) {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			require.ErrorIs(t, e.Run(ctx, 99, sum(t, 1)), context.DeadlineExceeded)
		}, context.DeadlineExceeded, time.Second},
		"has a failed stream": {func(ctx context.Context, t *testing.T, e *collective.Executor) {
			call := sum(t, 1)
			call.Stream.Abort(errBroken)
			require.ErrorIs(t, e.Run(ctx, 0, call), errBroken)
		}, errBroken, 0},
		"has lost its device": {func(ctx context.Context, t *testing.T, e *collective.Executor) {
			call := sum(t, 1)
			require.NoError(t, call.Device.Close())
			require.ErrorIs(t, e.Run(ctx, 0, call), backend.ErrClosed)
		}, backend.ErrClosed, 0},
		"closes while it waits": {func(ctx context.Context, t *testing.T, e *collective.Executor) {
			outcome := start(ctx, t, e, 99, sum(t, 1))
			require.NoError(t, e.Close())
			require.Len(t, outcome, 1, "Close waits for callbacks")
			require.ErrorIs(t, <-outcome, collective.ErrLeft)
		}, collective.ErrLeft, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				group, began := newGroup(t, 4, collective.Options{Timeout: timeout}), time.Now()
				var outcomes []<-chan error
				for _, e := range group[:3] {
					outcomes = append(outcomes, start(t.Context(), t, e, 0, sum(t, 1)))
				}
				synctest.Wait()
				c.fault(t.Context(), t, group[3])
				for _, outcome := range outcomes {
					err := <-outcome
					require.ErrorIs(t, err, c.cause)
					require.ErrorContains(t, err, "rank 3: ")
				}
				assert.Equal(t, c.after, time.Since(began))

				group[0].Abort(errors.New("a later cause"))
				require.ErrorIs(t, group[1].Run(t.Context(), 1, sum(t, 1)), c.cause)
				require.ErrorIs(t, group[2].Begin(), c.cause)
				require.NoError(t, conformance.RunGroup(t.Context(), 4, openHost, conformance.Cases(4)), "a new group works")
			})
		})
	}
}

func TestRanksThatDisagreeAreToldHow(t *testing.T) {
	for want, change := range map[string]func(*collective.Executor, *collective.Call){
		"rank 0 runs all_reduce(sum) on float32[2], but rank 2 runs all_reduce(sum) on float32[1 2]": func(_ *collective.Executor, c *collective.Call) { c.Shape = []int{1, 2} },
		"but rank 2 runs all_reduce(sum) on int32[2]":                                                func(_ *collective.Executor, c *collective.Call) { c.DType = tensor.Int32 },
		"but rank 2 runs all_reduce(max) on":                                                         func(_ *collective.Executor, c *collective.Call) { c.Reducer = kernel.Maximum },
		"but rank 2 runs broadcast(root 0) on":                                                       func(_ *collective.Executor, c *collective.Call) { c.Kind = collective.Broadcast },
		"but rank 2 runs all_reduce(sum) on float32[0]":                                              func(_ *collective.Executor, c *collective.Call) { *c = sum(t) },
		"but rank 2 runs all_reduce(sum) on float32[1], as fused tensor 1 of 2":                      func(_ *collective.Executor, c *collective.Call) { c.Fields = [][]int{{1}, {1}} },
		"rank 0 is in step 0, but rank 2 is in step 1":                                               func(e *collective.Executor, _ *collective.Call) { require.NoError(t, e.Begin()) },
	} {
		group, calls := newGroup(t, 3, collective.Options{}), []collective.Call{sum(t, 1, 2), sum(t, 1, 2), sum(t, 1, 2)}
		change(group[2], &calls[2])
		for _, err := range conformance.Each(group, func(e *collective.Executor) error { return e.Run(t.Context(), 0, calls[e.Rank()]) }) {
			require.ErrorIs(t, err, collective.ErrMismatch)
			require.ErrorContains(t, err, want)
		}
		assert.Equal(t, []float32{1, 2}, floats(calls[0].Out), "nothing has moved")
	}
}

func TestBadCalls(t *testing.T) {
	for want, change := range map[string]func(*collective.Call){
		"no such collective":       func(c *collective.Call) { c.Kind = "all_to_all" },
		`by "argmax"`:              func(c *collective.Call) { c.Reducer = kernel.ArgMax },
		"cannot reduce bool":       func(c *collective.Call) { c.DType, c.Shape = tensor.Bool, []int{12} },
		"unsupported dtype":        func(c *collective.Call) { c.DType = 0 },
		"the root is rank 2":       func(c *collective.Call) { c.Kind, c.Root = collective.Broadcast, 2 },
		"shared equally among 2":   func(c *collective.Call) { c.Kind = collective.ReduceScatter },
		"need 12 and 24":           func(c *collective.Call) { c.Kind = collective.AllGather },
		"overlap":                  func(c *collective.Call) { c.Temp = c.In },
		"a device and a stream":    func(c *collective.Call) { c.Stream = nil },
		"too little memory was pl": func(c *collective.Call) { c.Temp = backend.Buffer{} },
	} {
		group, calls := newGroup(t, 2, collective.Options{}), []collective.Call{sum(t, 1, 2, 3), sum(t, 1, 2, 3)}
		change(&calls[1])
		for _, err := range conformance.Each(group, func(e *collective.Executor) error { return e.Run(t.Context(), 0, calls[e.Rank()]) }) {
			require.ErrorContains(t, err, want)
		}
	}
	for _, ranks := range []int{0, collective.MaxRanks + 1} {
		require.Error(t, second(collective.NewGroup(ranks, collective.Options{})))
	}
	require.Error(t, second(collective.NewGroup(1, collective.Options{Timeout: -1})))
	require.ErrorIs(t, second(collective.Join(collective.Options{})), collective.ErrNotLaunched)
}

func TestKeysAreNeverPairedCrosswise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := newGroup(t, 2, collective.Options{})
		calls := [2][2]collective.Call{{sum(t, 1), sum(t, 10)}, {sum(t, 2), sum(t, 20)}}
		var outcomes []<-chan error
		for _, at := range [][2]int{{0, 0}, {1, 1}, {0, 1}, {1, 0}} {
			rank, key := at[0], at[1]
			outcomes = append(outcomes, start(t.Context(), t, group[rank], collective.Key(key), calls[rank][key]))
			synctest.Wait()
		}
		for _, outcome := range outcomes {
			require.NoError(t, <-outcome)
		}
		for _, own := range calls {
			assert.Equal(t, []float32{3}, floats(own[0].Out))
			assert.Equal(t, []float32{30}, floats(own[1].Out))
		}
	})
}

func TestOneKeyAndOneStepAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newGroup(t, 2, collective.Options{})[0]
		require.NoError(t, e.Begin())
		require.ErrorIs(t, e.Begin(), collective.ErrDuplicate)
		var called atomic.Bool
		require.NoError(t, e.Start(t.Context(), 7, sum(t, 1), func(err error) {
			time.Sleep(time.Second)
			called.Store(errors.Is(err, collective.ErrDuplicate))
		}))
		require.ErrorIs(t, e.Run(t.Context(), 7, sum(t, 1)), collective.ErrDuplicate)
		e.End(nil)
		assert.True(t, called.Load(), "End waits for callbacks")
		require.NoError(t, e.Close())
		require.ErrorIs(t, e.Run(t.Context(), 8, sum(t, 1)), backend.ErrClosed)
	})
}

func TestSendAndReceiveMeetInEitherOrder(t *testing.T) {
	for first := range 2 {
		synctest.Test(t, func(t *testing.T) {
			group, sent := newGroup(t, 2, collective.Options{}), make([]float32, 300_000)
			for i := range sent {
				sent[i] = float32(i)
			}
			src, dst := sum(t, sent...), sum(t, make([]float32, len(sent))...)
			move := func(dst collective.Call) []error {
				return conformance.Each(group, func(e *collective.Executor) error {
					if e.Rank() != first {
						time.Sleep(time.Second)
					}
					if e.Rank() == 0 {
						return e.Send(t.Context(), 5, 1, src.Device, src.Stream, src.In)
					}
					return e.Receive(t.Context(), 5, 0, dst.Device, dst.Stream, dst.Out)
				})
			}
			require.NoError(t, errors.Join(move(dst)...))
			assert.Equal(t, src.In.Bytes(), dst.Out.Bytes())
			for _, err := range move(sum(t, 1)) {
				require.ErrorContains(t, err, "rank 0 sends 1200000 bytes, but rank 1 expects 4")
			}
		})
	}
	c := sum(t, 1)
	require.ErrorContains(t, newGroup(t, 2, collective.Options{})[0].Send(t.Context(), 0, 2, c.Device, c.Stream, c.In), "not a peer")
}

func TestEveryRankHasTheSameBits(t *testing.T) {
	group, random := newGroup(t, 7, collective.Options{}), rand.New(rand.NewPCG(1, 2))
	var calls []collective.Call
	for range group {
		data := make([]float32, 1000)
		for i := range data {
			data[i] = float32(random.NormFloat64() * random.ExpFloat64() * 1e3)
		}
		calls = append(calls, sum(t, data...))
	}
	require.NoError(t, errors.Join(conformance.Each(group, func(e *collective.Executor) error { return e.Run(t.Context(), 0, calls[e.Rank()]) })...))
	for _, c := range calls {
		assert.Equal(t, calls[0].Out.Bytes(), c.Out.Bytes())
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	group, outcomes, ctx := newGroup(t, 3, collective.Options{}), make(chan error, 3), t.Context()
	calls := []collective.Call{sum(t, make([]float32, 100)...), sum(t, make([]float32, 100)...), sum(t, make([]float32, 100)...)}
	done := func(err error) { outcomes <- err }
	var failure error
	allocations := testing.AllocsPerRun(200, func() {
		for i, e := range group {
			failure = errors.Join(failure, e.Begin(), e.Start(ctx, e.NextKey(), calls[i], done))
		}
		for _, e := range group {
			e.End(nil)
			failure = errors.Join(failure, <-outcomes)
		}
	})
	require.NoError(t, failure)
	assert.Zero(t, allocations)
}
