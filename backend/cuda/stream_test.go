package cuda

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/testing/allocs"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A lookup gathers two elements from a table of 10, 11 and 12.
type lookup struct {
	trial
	buffers []backend.Buffer
}

func newLookup(t testing.TB, d *device, i, j int64) lookup {
	tr := newTrial(kernel.Gather{Mode: kernel.Strict}, f32, dense(2), dense(3), dense(2)).typed(1, i64).bind(t, d)
	return lookup{tr, []backend.Buffer{
		upload(t, d, tensor.Vector[float32](10, 11, 12).Bytes()), upload(t, d, tensor.Vector(i, j).Bytes()), upload(t, d, make([]byte, 8)),
	}}
}

func capture(t testing.TB, s *stream, lookups ...lookup) backend.Graph {
	g, err := s.Capture(func() (err error) {
		for _, l := range lookups {
			err = errors.Join(err, s.Launch(l.launch, l.buffers))
		}
		return err
	})
	require.NoError(t, err)
	return g
}

func TestABadIndexInAGraphNamesItsLaunch(t *testing.T) {
	d := open(t, "cuda")
	good, bad, worse := newLookup(t, d, 0, 1), newLookup(t, d, 2, -4), newLookup(t, d, 9, 0)
	s, got := newStream(t, d), make([]float32, 2)
	g := capture(t, s, good, bad, worse)
	require.NoError(t, s.Replay(g))
	require.NoError(t, s.Download(tensor.Vector(got...).Bytes(), good.buffers[2]))

	var launchErr *backend.LaunchError
	require.ErrorAs(t, s.Wait(), &launchErr)
	assert.Same(t, bad.launch, launchErr.Launch)
	assert.Equal(t, &kernel.IndexError{Index: -4, Extent: 3}, launchErr.Err)
	assert.Equal(t, []float32{0, 0}, got, "nothing is delivered after a failure")

	// The graph is as good as new on another stream.
	s = newStream(t, d)
	require.NoError(t, s.Upload(bad.buffers[1], tensor.Vector[int64](2, -3).Bytes()))
	require.NoError(t, s.Fill(worse.buffers[1], 0))
	require.NoError(t, s.Replay(g))
	require.NoError(t, s.Download(tensor.Vector(got...).Bytes(), bad.buffers[2]))
	require.NoError(t, s.Wait())
	assert.Equal(t, []float32{12, 10}, got)
}

func TestAGraphWaitsBehindACallback(t *testing.T) {
	d := open(t, "cuda")
	l, s, got := newLookup(t, d, 2, 1), newStream(t, d), make([]float32, 2)
	g, gate := capture(t, s, l), make(chan error)
	require.NoError(t, s.Callback(func() error { return <-gate }))
	require.NoError(t, s.Replay(g))
	require.NoError(t, s.Download(tensor.Vector(got...).Bytes(), l.buffers[2]))
	require.NoError(t, g.Close())
	require.NoError(t, d.Free(l.buffers[0]))
	close(gate)
	require.NoError(t, s.Wait())
	assert.Equal(t, []float32{12, 11}, got)
}

func TestMisusedGraphsAreRefused(t *testing.T) {
	d := open(t, "cuda")
	l, s := newLookup(t, d, 0, 0), newStream(t, d)
	_, err := s.Capture(func() error { return s.Upload(l.buffers[2], make([]byte, 8)) })
	require.ErrorIs(t, err, errNotCapturable)
	require.NoError(t, s.Replay(capture(t, s)), "an empty graph")

	g := capture(t, s, l)
	require.ErrorIs(t, newStream(t, open(t, "cuda")).Replay(g), backend.ErrForeign)
	require.NoError(t, d.Free(l.buffers[0]))
	require.ErrorIs(t, s.Replay(g), backend.ErrFreed)
	require.NoError(t, g.Close())
	require.ErrorIs(t, s.Replay(g), backend.ErrClosed)
	assert.NoError(t, s.Wait())
}

func TestARunMakesNoHeapAllocation(t *testing.T) {
	d := open(t, "cuda")
	l, s, host := newLookup(t, d, 0, 1), newStream(t, d), make([]byte, 16)
	g := capture(t, s, l)
	var err error
	count := allocs.PerRun(20, func() {
		err = errors.Join(err, s.Upload(l.buffers[1], host), s.Launch(l.launch, l.buffers), s.Replay(g),
			s.Download(host, l.buffers[1]), s.Wait())
	})
	require.NoError(t, err)
	assert.Zero(t, count)
}

func TestATransferLargerThanThePinnedMemory(t *testing.T) {
	d := open(t, "cuda")
	want := make([]byte, maxPages*pageBytes+pieceBytes+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	b, got := upload(t, d, want), make([]byte, len(want))
	require.NoError(t, d.Download(got, b))
	assert.True(t, bytes.Equal(want, got))
	assert.Len(t, d.pinned.all, maxPages)
}

func TestGoroutinesTakeTurnsOnEveryDevice(t *testing.T) {
	devices := []*device{open(t, "cuda:0")}
	if count, _ := (driver{}).Count(); count > 1 {
		devices = append(devices, open(t, "cuda:1"))
	}
	var group sync.WaitGroup
	var errs [8]error
	for i := range errs {
		d := devices[i%len(devices)]
		l, s := newLookup(t, d, int64(i%3), 0), newStream(t, d)
		group.Go(func() {
			for range 20 {
				got := make([]float32, 2)
				g, err := s.Capture(func() error { return s.Launch(l.launch, l.buffers) })
				spare, allocErr := d.Alloc(64, 64)
				if errs[i] = errors.Join(errs[i], err, allocErr); errs[i] != nil {
					return
				}
				errs[i] = errors.Join(s.Replay(g), d.Free(spare), s.Download(tensor.Vector(got...).Bytes(), l.buffers[2]), s.Wait(), g.Close())
				assert.Equal(t, []float32{float32(10 + i%3), 10}, got)
			}
		})
	}
	group.Wait()
	assert.NoError(t, errors.Join(errs[:]...))
}

func TestTheCacheSurvivesDamage(t *testing.T) {
	c, source, folder := open(t, "cuda").kernels.compiler, gen.Move(1).Steps[0].Source, t.TempDir()
	t.Setenv("TENON_CUDA_CACHE", folder)
	image, err := c.compile(source)
	require.NoError(t, err)
	files, _ := filepath.Glob(filepath.Join(folder, "*"))
	require.Len(t, files, 1)
	assert.Equal(t, image, readCached(files[0]))

	require.NoError(t, writeCached(files[0], []byte("planted")))
	image, err = c.compile(source)
	require.NoError(t, err)
	assert.Equal(t, "planted", string(image), "it is read rather than compiled")

	require.NoError(t, os.WriteFile(files[0], slices.Repeat([]byte("damage"), 100), 0o600))
	image, err = c.compile(source)
	require.NoError(t, err)
	assert.Equal(t, image, readCached(files[0]))

	t.Setenv("TENON_CUDA_CACHE", filepath.Join(files[0], "not a folder"))
	_, err = c.compile(source)
	assert.NoError(t, err)
}
