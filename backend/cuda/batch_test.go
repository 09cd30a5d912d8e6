//go:build linux && (amd64 || arm64)

package cuda

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// traffic is what the stand-in counts of some work.
type traffic struct{ replays, loose, instantiations, updates, transferred int }

func trafficOf(t *testing.T, work func()) traffic {
	read := func() traffic {
		count := func(name string) int { return counter(t, name)() }
		return traffic{count("replays"), count("loose"), count("instantiations"), count("updates"), count("transferred")}
	}
	a := read()
	work()
	b := read()
	return traffic{b.replays - a.replays, b.loose - a.loose, b.instantiations - a.instantiations, b.updates - a.updates, b.transferred - a.transferred}
}

// requireOneReplay runs a step, which must change an existing graph and replay it, and transfer only so many bytes.
func requireOneReplay(t *testing.T, bytes int, step func()) {
	got := trafficOf(t, step)
	require.Positive(t, got.updates)
	got.updates = 0
	require.Equal(t, traffic{replays: 1, transferred: bytes}, got)
}

func TestEachTokenIsOneReplay(t *testing.T) {
	open(t, "cuda")
	path, states, _ := writeDecoder(t, tinyDecoder)
	host, device := newStepper(t, path, states, tinyDecoder.width, "host"), newStepper(t, path, states, tinyDecoder.width, "cuda")
	for _, tokens := range []int{5, 1, 1} {
		requireNear(t, host.step(t, tokens), device.step(t, tokens), "logits")
	}
	for range 12 {
		// The embedding and the mask go in. The logits come out, with a byte for each cache that says nothing needed clearing.
		bytes := 4*tinyDecoder.width + 8*(device.session.Len()+1) + 4*tinyDecoder.vocabulary + len(states)
		requireOneReplay(t, bytes, func() { requireNear(t, host.step(t, 1), device.step(t, 1), "logits") })
	}
}

// sessionsOf returns a session of a model on the host, and one on the device. The model's state is "past".
func sessionsOf(t *testing.T, model []byte, dims tenon.Dims) (host, device *tenon.Session) {
	open(t, "cuda")
	on := func(name string) *tenon.Session {
		program, err := tenon.LoadBytes("m.onnx", model, tenon.WithState(map[string]string{"present": "past"}), tenon.WithDevice(name))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, program.Close()) })
		session, err := program.NewSession(dims)
		require.NoError(t, err)
		return session
	}
	return on("host"), on("cuda")
}

func stepBoth(t *testing.T, host, device *tenon.Session, inputs tenon.Values) {
	want, err := host.Run(t.Context(), inputs)
	require.NoError(t, err)
	got, err := device.Run(t.Context(), inputs)
	require.NoError(t, err)
	requireNear(t, want["y"], got["y"], "y")
}

func requireSameState(t *testing.T, host, device *tenon.Session) {
	want, err := host.State()
	require.NoError(t, err)
	got, err := device.State()
	require.NoError(t, err)
	require.Equal(t, want["past"].Bytes(), got["past"].Bytes())
}

// rowsFrom returns rows of four floats, which count up from a number.
func rowsFrom(t *testing.T, first, rows int) *tensor.Tensor {
	data := make([]float32, 4*rows)
	for i := range data {
		data[i] = float32(first) + float32(i)/8
	}
	x, err := tensor.New(data, rows, 4)
	require.NoError(t, err)
	return x
}

var concatCache = ox.File(18, "y,present", ox.Input("x", "float32[n,4]"), ox.Input("past", "float32[past,4]"), ox.Weight("axis", "int64[1] 0"),
	ox.Nodes("present = Concat(past, x) axis=0\n y = ReduceSum(present, axis)"))

func TestAnAppendedCacheReplays(t *testing.T) {
	host, device := sessionsOf(t, concatCache, tenon.Dims{"past": 32})
	for i := range 16 {
		step := func() { stepBoth(t, host, device, tenon.Values{"x": rowsFrom(t, i, 1)}) }
		if i < 2 {
			step()
		} else {
			requireOneReplay(t, 16+16, step)
		}
	}
	requireSameState(t, host, device)
}

func TestAGraphThatCannotBeChangedIsMadeAgain(t *testing.T) {
	t.Setenv("TENON_STANDIN_RIGID", "1")
	host, device := sessionsOf(t, concatCache, tenon.Dims{"past": 32})
	for i := range 4 {
		got := trafficOf(t, func() { stepBoth(t, host, device, tenon.Values{"x": rowsFrom(t, i, 1)}) })
		assert.Equal(t, 1, got.instantiations)
	}
}

func TestAStepThatFailsInABatchIsUndone(t *testing.T) {
	host, device := sessionsOf(t, ox.File(18, "y,present", ox.Input("x", "float32[n,4]"), ox.Input("at", "int64[n,1]"),
		ox.Input("past", "float32[6,4]"), ox.Input("pick", "int64[1]"),
		ox.Nodes("present = ScatterND(past, at, x)\n y = Gather(present, pick)")), nil)
	inputs := func(first int, pick int64, at ...int64) tenon.Values {
		indices, err := tensor.New(at, len(at), 1)
		require.NoError(t, err)
		return tenon.Values{"x": rowsFrom(t, first, len(at)), "at": indices, "pick": tensor.Vector(pick)}
	}
	stepBoth(t, host, device, inputs(1, 0, 0, 1, 2))
	for name, bad := range map[string]tenon.Values{"after the scatter": inputs(9, 6, 1, -1, 1), "in the scatter": inputs(9, 0, 1, 6, 2)} {
		_, err := device.Run(t.Context(), bad)
		_, badIndex := errors.AsType[*tenon.IndexError](err)
		require.True(t, badIndex, "%s: %v", name, err)
		requireSameState(t, host, device)
	}
	got := trafficOf(t, func() { stepBoth(t, host, device, inputs(5, 4, 4, -1, 0)) })
	assert.Equal(t, 1, got.replays)
	assert.Zero(t, got.loose)
	requireSameState(t, host, device)
	require.ErrorIs(t, device.Rewind(0), errors.ErrUnsupported)
}

func TestAStepThatClearsRowsRunsEagerly(t *testing.T) {
	host, device := sessionsOf(t, ox.File(18, "y,present", ox.Input("keep", "bool[3,1]"), ox.Input("past", "float32[3,4]"),
		ox.Weight("zero", "float32[] 0"), ox.Weight("axis", "int64[1] 0"),
		ox.Nodes("present = Where(keep, past, zero)\n y = ReduceSum(present, axis)")), nil)
	for _, s := range []*tenon.Session{host, device} {
		require.NoError(t, s.SetState(tenon.Values{"past": rowsFrom(t, 1, 3)}))
	}
	var replays []int
	for _, keep := range [][]bool{{true, true, true}, {true, false, true}, {false, true, true}, {true, true, true}, {true, true, true}} {
		condition, err := tensor.New(keep, 3, 1)
		require.NoError(t, err)
		replays = append(replays, trafficOf(t, func() { stepBoth(t, host, device, tenon.Values{"keep": condition}) }).replays)
		requireSameState(t, host, device)
	}
	assert.Equal(t, []int{1, 1, 0, 0, 1}, replays)
}

func TestABatchCopiesAndFillsAnyBytes(t *testing.T) {
	d := open(t, "cuda")
	s := newStream(t, d)
	source := make([]byte, 1100)
	for i := range source {
		source[i] = byte(i)
	}
	from := upload(t, d, source)
	part := func(b backend.Buffer, at, size int) backend.Buffer {
		sub, err := b.Sub(at, size)
		require.NoError(t, err)
		return sub
	}
	for _, c := range []struct{ at, size int }{{0, 8}, {1, 7}, {4, 1027}, {3, 1}} {
		want := make([]byte, 2400)
		to, got := upload(t, d, want), slices.Clone(want)
		copy(want[c.at:], source[:c.size])
		copy(want[1200+c.at:], slices.Repeat([]byte{7}, c.size))
		copy(want[2392:], []byte{4, 3, 2, 1, 4, 3, 2, 1})
		require.NoError(t, s.Batch(func() error {
			return errors.Join(s.Copy(part(to, c.at, c.size), part(from, 0, c.size)), s.Fill(part(to, 1200+c.at, c.size), 7),
				s.Fill32(part(to, 2392, 8), 0x01020304))
		}))
		refused := errors.New("refused")
		require.ErrorIs(t, s.Batch(func() error { return errors.Join(s.Fill(to, 9), refused) }), refused)
		require.NoError(t, errors.Join(s.Download(got, to), s.Wait()))
		assert.Equal(t, want, got, "%+v", c)
	}
}

func TestALoopWithAKnownCountReplays(t *testing.T) {
	open(t, "cuda")
	program, err := tenon.LoadBytes("m.relay", []byte(`
		def @main(%x: Tensor[(n, 4), float32]) -> Tensor[(n, 4), float32] {
		  let %square = fn (%p: Tensor[(1, 4), float32], Primitive=1) { %p * %p };
		  let %y = memory.result(0, [n, 4]);
		  for (i < n) {
		    vm.invoke(%square, (memory.view(%x, 4 * i, [1, 4], [4, 1]),), (memory.view(%y, 4 * i, [1, 4], [4, 1]),))
		  };
		  %y
		}`), tenon.WithDevice("cuda"))
	require.NoError(t, err)
	defer func() { require.NoError(t, program.Close()) }()
	for _, rows := range []int{3, 5} {
		var last traffic
		for run := range 5 {
			x := rowsFrom(t, run, rows)
			var got tenon.Values
			last = trafficOf(t, func() { got, err = program.Run(t.Context(), tenon.Values{"x": x}) })
			require.NoError(t, err)
			for i := range 4 * rows {
				require.InDelta(t, x.At(i).Float()*x.At(i).Float(), got["output0"].At(i).Float(), 0)
			}
		}
		assert.Equal(t, traffic{replays: 1, transferred: 2 * 16 * rows}, last)
	}
}
