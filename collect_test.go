package tenon_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
)

// A tracked device counts itself in openDevices. Closing the host ends its workers and frees its memory.
type tracked struct{ backend.Device }

var openDevices atomic.Int32

func (d tracked) Close() error {
	defer openDevices.Add(-1)
	return d.Device.Close()
}

func init() {
	backend.Register("tracked", backendtest.Wrapping("host", func(d backend.Device) backend.Device {
		openDevices.Add(1)
		return tracked{d}
	}))
}

// collectUntil runs the garbage collector until a condition holds.
func collectUntil(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		runtime.GC()
		return condition()
	}, time.Minute, time.Millisecond)
}

func TestADroppedRunnerIsCollected(t *testing.T) {
	program := load(t, encoder, tenon.WithWeights(encoderWeights(t)), tenon.WithMemoryCap(1<<30))
	inputs := tokens(t, 8, 100)
	kept := newRunner(t, program)
	var pool sync.Pool
	for _, runner := range []*tenon.Runner{kept, newRunner(t, program), newRunner(t, program)} {
		_, err := runner.Run(t.Context(), inputs)
		require.NoError(t, err)
		pool.Put(runner)
	}
	require.Positive(t, kept.HeldBytes())
	collectUntil(t, func() bool { return program.HeldBytes() == kept.HeldBytes() })
	_, err := kept.Run(t.Context(), inputs)
	require.NoError(t, err)
}

func TestADroppedProgramIsCollectedAfterItsLastRunner(t *testing.T) {
	inputs := tokens(t, 8, 100)
	open := func() *tenon.Runner {
		program, err := tenon.LoadBytes("test.relay", []byte(encoder), tenon.WithWeights(encoderWeights(t)), tenon.WithDevice("tracked"), tenon.WithThreads(4))
		require.NoError(t, err)
		_, err = program.Run(t.Context(), inputs)
		require.NoError(t, err)
		return newRunner(t, program)
	}
	kept := open()
	_, err := open().Run(t.Context(), inputs)
	require.NoError(t, err)
	collectUntil(t, func() bool { return openDevices.Load() == 1 })

	_, err = kept.Run(t.Context(), inputs)
	require.NoError(t, err, "a runner keeps its program")
	collectUntil(t, func() bool { return openDevices.Load() == 0 })
}
