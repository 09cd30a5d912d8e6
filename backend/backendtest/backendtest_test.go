package backendtest_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

var counter backendtest.Counter

func init() {
	backend.Register("remote", backendtest.Wrapping("host", func(d backend.Device) backend.Device {
		return counter.Wrap(backendtest.Remote(d))
	}))
}

func TestTheWrappersAreDevices(t *testing.T) { backendtest.Run(t, "remote") }

func TestCounts(t *testing.T) {
	d, err := backend.Open("remote", backend.Options{})
	require.NoError(t, err)
	defer d.Close()
	counter.Take()

	b, err := d.Alloc(8, 8)
	require.NoError(t, err)
	s, err := d.NewStream()
	require.NoError(t, err)
	l, err := d.Bind(&kernel.Kernel{Family: kernel.Iota{}, Value: tensor.Int64}, kernel.Call{})
	require.NoError(t, err)
	g, err := s.(backend.Capturer).Capture(func() error { return s.Launch(l, []backend.Buffer{b}) })
	require.NoError(t, err)
	host := []byte("not zero")
	require.NoError(t, errors.Join(d.Upload(b, host), d.Fill(b, 1), s.Fill32(b, 1), s.Copy(b, b),
		s.(backend.Capturer).Replay(g), s.Download(host, b), s.Callback(func() error { return nil })))
	assert.Equal(t, "not zero", string(host), "a remote download arrives late")
	require.NoError(t, errors.Join(s.Wait(), d.Free(b)))
	assert.Equal(t, make([]byte, 8), host)

	assert.Equal(t, backendtest.Counts{
		Allocs: 1, Frees: 1, Binds: 1, Launches: 1, Uploads: 1, Downloads: 1, Copies: 1, Fills: 2,
		Callbacks: 1, Waits: 1, Captures: 1, Replays: 1, AllocBytes: 8, UploadBytes: 8, DownloadBytes: 8,
	}, counter.Take())
	assert.Zero(t, counter.Take())
}
