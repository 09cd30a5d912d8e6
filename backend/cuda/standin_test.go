//go:build linux && (amd64 || arm64)

package cuda

import (
	"encoding/binary"
	"os"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// counter returns a reader of one of the stand-in's counts. On a real driver it skips the test.
func counter(t *testing.T, name string) func() int {
	library, err := purego.Dlopen(os.Getenv("TENON_CUDA_DRIVER"), purego.RTLD_NOW)
	var function uintptr
	if err == nil {
		function, err = purego.Dlsym(library, "standin_"+name)
	}
	if err != nil {
		t.Skip("the driver is not the stand-in")
	}
	return func() int {
		n, _, _ := purego.SyscallN(function)
		return int(n)
	}
}

func TestWorkRunsWhenItIsWaitedFor(t *testing.T) {
	d, launches := open(t, "cuda"), counter(t, "launches")
	l, s, before := newLookup(t, d, 0, 1), newStream(t, d), launches()
	empty := matMulTrial(0, 4, 4).bind(t, d)
	some := upload(t, d, make([]byte, 256))
	require.NoError(t, s.Launch(empty.launch, append(l.buffers[:0:0], some, some, some, some)))
	require.NoError(t, s.Launch(l.launch, l.buffers))
	assert.Equal(t, before, launches())
	require.NoError(t, s.Wait())
	assert.Equal(t, before+1, launches(), "an empty result launches nothing")
}

func TestAScatterInPlaceCopiesNothing(t *testing.T) {
	d, launches := open(t, "cuda"), counter(t, "launches")
	tr := newTrial(kernel.Scatter{Op: kernel.Replace}, f32, dense(3), dense(3), dense(1), dense(1)).typed(1, i64).bind(t, d)
	data, index := upload(t, d, tensor.Vector[float32](1, 2, 3).Bytes()), upload(t, d, tensor.Vector[int64](1).Bytes())
	update, s := upload(t, d, tensor.Vector[float32](9).Bytes()), newStream(t, d)
	for i, result := range []backend.Buffer{data, upload(t, d, make([]byte, 12))} {
		got, before := make([]float32, 3), launches()
		require.NoError(t, s.Launch(tr.launch, []backend.Buffer{data, index, update, result}))
		require.NoError(t, s.Download(tensor.Vector(got...).Bytes(), result))
		require.NoError(t, s.Wait())
		assert.Equal(t, []float32{1, 9, 3}, got)
		assert.Equal(t, 1+i, launches()-before)
	}
}

func TestClosingReleasesEveryHandle(t *testing.T) {
	live := counter(t, "live")
	before := live()
	d := open(t, "cuda")
	s := newStream(t, d)
	e, err := d.NewEvent()
	require.NoError(t, err)
	require.NoError(t, s.Replay(capture(t, s, newLookup(t, d, 0, 1))))
	require.NoError(t, s.Record(e))
	_, err = openBLAS(d)
	require.NoError(t, err)
	assert.Greater(t, live(), before)
	require.NoError(t, d.Close())
	assert.Equal(t, before, live())
}

func TestTheStandInIsStrict(t *testing.T) {
	counter(t, "launches")
	d := open(t, "cuda:1")
	_, err := cu.Alloc(64)
	require.Error(t, err, "no context is current")

	step := gen.Move(8).Steps[0]
	move, c := d.kernels.function(step), d.own.pipe.channel
	require.NoError(t, move.wait())
	own, other, host := upload(t, d, make([]byte, 8)).Addr(), upload(t, open(t, "cuda:0"), make([]byte, 8)).Addr(), new([8]byte)
	launch := func(address uint64, blocks, threads int) error {
		_ = append(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(c.launcher.Argument(), own), address), step.Scalars...)
		return d.context.Do(func() error { return c.launcher.Launch(c.Stream, move.handle, blocks, threads, false) })
	}
	require.NoError(t, launch(own, 1, 1024))
	require.Error(t, launch(uint64(uintptr(unsafe.Pointer(host))), 1, 1024), "a host pointer")
	require.Error(t, launch(other, 1, 1024), "another device's pointer")
	require.Error(t, launch(own, 0, 1024), "no blocks")
	require.Error(t, launch(own, 1, 2048), "too many threads")
	require.Error(t, d.context.Do(func() error { return c.Upload(own, host[:]) }), "memory that is not pinned")
}

func TestAModelsArithmeticRunsOnTheDevice(t *testing.T) {
	launches, replays := counter(t, "launches"), counter(t, "replays")
	before, replaysBefore := launches(), replays()
	matchTheHost(t, "testdata/models/convnet.relay")
	const convolutions, runs = 6, 8
	assert.GreaterOrEqual(t, launches()-before, convolutions*runs)
	assert.Greater(t, replays(), replaysBefore)
}
