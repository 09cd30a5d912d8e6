package collective_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func host(t testing.TB) backend.Device {
	d, err := openHost(0)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d
}

func newGroup(t testing.TB, ranks int, o collective.Options) []*collective.Executor {
	group, err := collective.NewGroup(ranks, o)
	require.NoError(t, err)
	t.Cleanup(func() {
		for _, e := range group {
			assert.NoError(t, e.Close())
		}
	})
	return group
}

// sum returns an all-reduce of data in place, on a device and a stream of its own.
func sum(t testing.TB, data ...float32) collective.Call {
	d := host(t)
	s, err := d.NewStream()
	require.NoError(t, err)
	b := backend.HostBuffer(tensor.Vector(data...).Bytes())
	return collective.Call{
		Op:     collective.Op{Kind: collective.AllReduce, Reducer: kernel.Sum, DType: tensor.Float32, Shape: []int{len(data)}},
		Device: d, Stream: s, In: b, Out: b, Temp: backend.HostBuffer(make([]byte, b.Len())),
	}
}

// start begins a call, and returns where its outcome will come.
func start(ctx context.Context, t testing.TB, e *collective.Executor, key collective.Key, c collective.Call) <-chan error {
	outcome := make(chan error, 1)
	require.NoError(t, e.Start(ctx, key, c, func(err error) { outcome <- err }))
	return outcome
}

func floats(b backend.Buffer) []float32 {
	x, _ := tensor.FromBytes(tensor.Float32, b.Bytes(), b.Len()/4)
	data, _ := tensor.Data[float32](x)
	return data
}
