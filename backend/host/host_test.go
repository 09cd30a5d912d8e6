package host_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/backend/provider"
	"github.com/tenon/tenon/internal/testing/allocs"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func TestDevice(t *testing.T) { backendtest.Run(t, "host") }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(tb testing.TB) backend.Device {
	d := must(backend.Open("host", backend.Options{}))
	tb.Cleanup(func() { require.NoError(tb, d.Close()) })
	return d
}

func TestOptions(t *testing.T) {
	assert.Equal(t, runtime.GOMAXPROCS(0), open(t).Describe().Threads)
	d := must(backend.Open("host:0", backend.Options{Threads: 3}))
	assert.Equal(t, 3, d.Describe().Threads)
	require.NoError(t, d.Close())

	for _, o := range []backend.Options{{Threads: -1}, {Threads: 1 << 30}, {Quota: -1}} {
		_, err := backend.Open("host", o)
		require.Error(t, err)
	}
	for name, message := range map[string]string{"host:1": "only host:0", "host:": "want a number", "tpu": "are host"} {
		_, err := backend.Open(name, backend.Options{})
		require.ErrorContains(t, err, message)
	}
}

func TestEveryProviderIsThere(t *testing.T) {
	d := open(t)
	assert.True(t, provider.BLASes.Supports(d) && provider.FFTs.Supports(d) && provider.RNGs.Supports(d))
}

func TestAnIdleStreamRunsWorkInline(t *testing.T) {
	host := []byte{0}
	require.NoError(t, must(open(t).NewStream()).Fill(backend.HostBuffer(host), 7))
	assert.Equal(t, []byte{7}, host)
}

func bindIota(d backend.Device) backend.Launch {
	return must(d.Bind(&kernel.Kernel{Family: kernel.Iota{}, Value: tensor.Int64}, kernel.Call{}))
}

func TestABusyStreamAllocatesNothing(t *testing.T) {
	d := open(t)
	s, l, buffers, host := must(d.NewStream()), bindIota(d), []backend.Buffer{must(d.Alloc(8, 8))}, make([]byte, 8)
	gate := make(chan error)
	wait := func() error { return <-gate }
	assert.Zero(t, allocs.PerRun(50, func() {
		err := errors.Join(s.Callback(wait), s.Upload(buffers[0], host), s.Launch(l, buffers), s.Download(host, buffers[0]))
		gate <- err
		require.NoError(t, s.Wait())
	}))
}

func TestAbortEndsAWaitForAnotherStream(t *testing.T) {
	d := open(t)
	stuck, waiting, e, b := must(d.NewStream()), must(d.NewStream()), must(d.NewEvent()), must(d.Alloc(1<<20, 8))
	gate := make(chan error)
	defer close(gate)
	require.NoError(t, errors.Join(stuck.Callback(func() error { return <-gate }), stuck.Record(e),
		waiting.After(e), waiting.Upload(b, make([]byte, b.Len())), d.Free(b)))
	assert.EqualValues(t, b.Len(), d.Stats().Bytes, "the upload holds the buffer")
	waiting.Abort(context.Canceled)
	require.ErrorIs(t, waiting.Wait(), context.Canceled)
	assert.Zero(t, d.Stats().Bytes)
}

func TestAbortStopsARunningKernel(t *testing.T) {
	const rows, columns = 1 << 22, 1 << 18 // Minutes of work, on one element repeated.
	d := open(t)
	k := &kernel.Kernel{Family: kernel.Reduce{Op: kernel.Sum, Axes: []int{1}}, Operands: []tensor.DType{tensor.Int8}, Value: tensor.Int8}
	repeated := kernel.Layout{Shape: []int{rows, columns}, Strides: []int{0, 0}}
	l, s := must(d.Bind(k, kernel.Call{Operands: []kernel.Layout{repeated}, Result: kernel.Dense(rows, 1)})), must(d.NewStream())
	time.AfterFunc(5*time.Millisecond, func() { s.Abort(context.Canceled) })
	require.ErrorIs(t, s.Launch(l, []backend.Buffer{must(d.Alloc(1, 1)), must(d.Alloc(rows, 1))}), context.Canceled)
}

func TestAFailedStreamMarksItsEvents(t *testing.T) {
	d := open(t)
	s, e := must(d.NewStream()), must(d.NewEvent())
	s.Abort(nil)
	require.ErrorContains(t, s.Record(e), "aborted")
	require.ErrorContains(t, e.Wait(), "aborted")
}

func BenchmarkLaunch(b *testing.B) {
	d := open(b)
	s, l, buffers := must(d.NewStream()), bindIota(d), []backend.Buffer{must(d.Alloc(8, 8))}
	for b.Loop() {
		if err := s.Launch(l, buffers); err != nil {
			b.Fatal(err)
		}
	}
}
