package selftest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/internal/selftest"
)

// faulty is the host, with a fault in place of each launch.
type faulty struct {
	backend.Device
	fault func(launch func() error, buffers []backend.Buffer) error
}

type faultyStream struct {
	backend.Stream
	device faulty
}

func (d faulty) NewStream() (backend.Stream, error) {
	s, err := d.Device.NewStream()
	return faultyStream{s, d}, err
}

func (s faultyStream) Launch(l backend.Launch, buffers []backend.Buffer) error {
	return s.device.fault(func() error { return s.Stream.Launch(l, buffers) }, buffers)
}

func TestFaultsAreFound(t *testing.T) {
	host, err := backend.Open("host", backend.Options{Threads: 1})
	require.NoError(t, err)
	defer host.Close()
	cases := selftest.Cases()

	nothing := func(func() error, []backend.Buffer) error { return nil }
	flip := func(buffer, at int) func(func() error, []backend.Buffer) error {
		return func(launch func() error, buffers []backend.Buffer) error {
			err := launch()
			buffers[buffer].Bytes()[at] ^= 0x10
			return err
		}
	}
	for _, tc := range []struct {
		name    string
		fault   func(func() error, []backend.Buffer) error
		message string
	}{
		{"map every operation on 2 of int16", nothing, "add of [0 0]: element 0"},
		{"matmul(float32, float32) float32 [6 16]", flip(2, 1), "element 0 of [6 64]"},
		{"matmul(float32, float32) float32 [6 16]", flip(0, 0), "no element of the result"},
		{"->[3 21] padded", nothing, "is NaN"},
		{"->[3 21] padded", flip(0, 4*21), "no element of the result"},
		{"past the end", nothing, "did not report that index 11"},
	} {
		i := slices.IndexFunc(cases, func(c selftest.Case) bool { return strings.Contains(c.Name, tc.name) })
		require.GreaterOrEqual(t, i, 0, tc.name)
		require.NoError(t, slices.Collect(selftest.Run(host, cases[i:i+1]))[0].Err)
		require.ErrorContains(t, slices.Collect(selftest.Run(faulty{host, tc.fault}, cases[i:i+1]))[0].Err, tc.message)
	}
	assert.Zero(t, host.Stats().Bytes)
}
