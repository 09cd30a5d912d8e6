package cpu

import (
	"bytes"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func testEngine(t *testing.T, threads int) *Engine {
	e, err := New(threads)
	require.NoError(t, err)
	t.Cleanup(e.Close)
	return e
}

func TestTheEnvironmentChoosesTheLevel(t *testing.T) {
	t.Setenv("TENON_ISA", "portable")
	assert.Equal(t, "portable", testEngine(t, 1).Level())
	t.Setenv("TENON_ISA", "mmx")
	_, err := New(1)
	require.ErrorContains(t, err, `TENON_ISA: "mmx"`)
}

func TestRunRefusesBuffersThatAreTooSmall(t *testing.T) {
	trial := newTrial(t, 0)
	trial.convolution(kernel.Winograd, 8, 4, 4, 3, 1)
	task, buffers := trial.bind(testEngine(t, 2))
	require.ErrorContains(t, task.Run(buffers[:len(buffers)-1], nil), "got 4 buffers, want 5")
	for i, whole := range buffers {
		buffers[i] = whole[1:]
		require.ErrorContains(t, task.Run(buffers, nil), "bytes")
		buffers[i] = whole
	}
}

func TestAStoppedTaskWritesNothingMore(t *testing.T) {
	trial := newTrial(t, 0)
	trial.convolution(kernel.Panels, 32, 16, 16, 3, 1)
	task, buffers := trial.bind(testEngine(t, 2))
	var stop atomic.Bool
	stop.Store(true)
	require.ErrorIs(t, task.Run(buffers, &stop), ErrStopped)
	assert.NotContains(t, buffers[len(trial.data)], byte(0))
}

// Each of these is a single unit of work, so only the family's own loops can notice.
func TestALongUnitStops(t *testing.T) {
	const n = 20_000
	row := func(f kernel.Family, d, value tensor.DType) func(*trial) {
		return func(t *trial) {
			t.family(f, value, n)
			t.operand(d, n)
		}
	}
	product := func(d tensor.DType) func(*trial) {
		return func(t *trial) {
			t.family(kernel.MatMul{}, d, 1, 2)
			t.operand(d, 1, n)
			t.operand(d, n, 2)
		}
	}
	for name, build := range map[string]func(*trial){
		"gemm": product(f32), "wide product": product(tensor.Float64),
		"norm":      row(kernel.Norm{Kind: kernel.Softmax}, f32, f32),
		"wide norm": row(kernel.Norm{Kind: kernel.LayerNorm}, tensor.Float64, tensor.Float64),
		"scan":      row(kernel.Scan{Op: kernel.Sum}, f32, f32),
		"sort":      row(kernel.Sort{}, f32, tensor.Int64),
	} {
		trial := newTrial(t, 0)
		build(trial)
		task, buffers := trial.bind(testEngine(t, 1))
		require.NoError(t, task.Run(buffers, nil))
		finished := buffers[len(trial.data)]

		task, buffers = trial.bind(testEngine(t, 1))
		require.Equal(t, 1, task.phases[0].units, name)
		var stop atomic.Bool
		body := task.phases[0].body
		task.phases[0].body = func(w *worker, unit int) {
			stop.Store(true)
			body(w, unit)
		}
		require.ErrorIs(t, task.Run(buffers, &stop), ErrStopped, name)
		assert.False(t, bytes.Equal(finished, buffers[len(trial.data)]), name)
	}
}

func TestATaskForgetsItsLastRun(t *testing.T) {
	trial := newTrial(t, 0)
	trial.convolution(kernel.Winograd, 8, 4, 4, 3, 1)
	task, buffers := trial.bind(testEngine(t, 1))
	require.NoError(t, task.Run(buffers, nil))
	clear(buffers[0])
	clear(buffers[2])
	require.NoError(t, task.Run(buffers, nil))
	assert.Equal(t, make([]byte, len(buffers[3])), buffers[3])
}

func TestTheFirstBadIndexIsReported(t *testing.T) {
	const n = 50_000
	trial := newTrial(t, 0)
	trial.family(kernel.Gather{Mode: kernel.Strict}, f32, n)
	trial.operand(f32, 5)
	trial.indices(5, n)
	task, buffers := trial.bind(testEngine(t, 3))
	for i := n / 4; i < n; i++ {
		binary.LittleEndian.PutUint64(buffers[1][8*i:], uint64(i))
	}
	assert.Equal(t, &kernel.IndexError{Index: n / 4, Extent: 5}, task.Run(buffers, nil))
	clear(buffers[1])
	require.NoError(t, task.Run(buffers, nil))
}

func TestMisalignedOperands(t *testing.T) {
	e := testEngine(t, 1)
	for _, g := range generators {
		trial := g.trial(t, 1)
		task, aligned := trial.bind(e)
		_, shifted := trial.bind(e)
		for i := range trial.data {
			if i != trial.inPlace {
				shifted[i] = append([]byte{0}, shifted[i]...)[1:]
			}
		}
		require.NoError(t, task.Run(aligned, nil))
		require.NoError(t, task.Run(shifted, nil))
		assert.Equal(t, aligned[len(trial.data)], shifted[len(trial.data)], g.name)
	}
}

func TestGoroutinesShareAnEngine(t *testing.T) {
	e := testEngine(t, 3)
	var callers sync.WaitGroup
	for seed := range 4 {
		trial := newTrial(t, seed)
		trial.convolution(kernel.Winograd, 24, 8, 16, 3, 1)
		task, want := trial.bind(e)
		require.NoError(t, task.Run(want, nil))
		_, got := trial.bind(e)
		callers.Go(func() {
			for range 10 {
				if assert.NoError(t, task.Run(got, nil)) {
					assert.Equal(t, want[3], got[3])
				}
			}
		})
	}
	callers.Wait()
}

func TestAnEpilogueWithTooManyLiveValuesIsRefused(t *testing.T) {
	trial := newTrial(t, 0)
	trial.family(kernel.Map{}, 0, 3)
	const n = 3000
	sum := trial.load(tensor.Int64, 3)
	for i := range n {
		trial.apply(kernel.Neg, i)
	}
	for i := range n {
		sum = trial.apply(kernel.Add, sum, i)
	}
	_, err := testEngine(t, 1).Bind(&trial.kernel, trial.call)
	require.ErrorContains(t, err, "values alive at once")
}
