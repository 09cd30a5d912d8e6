package tenon_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	"github.com/tenon/tenon/internal/testing/testdevice"
)

var counter backendtest.Counter

func init() {
	for _, kind := range []string{"host", testdevice.Remote} {
		backend.Register("counted-"+kind, backendtest.Wrapping(kind, counter.Wrap))
	}
}

// Nothing but the device can read the remote one's memory, so right results show that all the work
// went through it.
func TestARunGoesThroughItsDevice(t *testing.T) {
	weights, inputs := encoderWeights(t), tokens(t, 8, 50)
	want := evaluate(t, encoder, weights, inputs)
	counter.Take()
	program := load(t, encoder, tenon.WithWeights(weights), tenon.WithDevice("counted-remote"))
	assert.Equal(t, 2, counter.Take().Launches, "two matrices are packed")
	runner := newRunner(t, program)
	defer runner.Close() // Or else it could be collected during its last run's check, and the frees be counted.
	run := func() backendtest.Counts {
		got, err := runner.Run(t.Context(), inputs)
		require.NoError(t, err)
		assertClose(t, want, got["output0"])
		return counter.Take()
	}

	const kernels = 6 // A gather, a norm, a product, attention, a sum and a product.
	first := run()
	assert.Equal(t, kernels, first.Binds)
	assert.Equal(t, kernels, first.Launches)
	transfers := backendtest.Counts{Uploads: 1, UploadBytes: 8 * 50 * 8, Downloads: 1, DownloadBytes: 8 * 50 * 20 * 4, Waits: 1}
	steady, captured, replayed := transfers, transfers, transfers
	steady.Launches = kernels
	captured.Launches, captured.Captures, captured.Replays = kernels, 1, 1
	replayed.Replays = 1
	assert.Equal(t, []backendtest.Counts{steady, captured, replayed, replayed}, []backendtest.Counts{run(), run(), run(), run()})
}

func TestTheHostTakesOneArenaAndCopiesNothing(t *testing.T) {
	program := load(t, encoder, tenon.WithWeights(encoderWeights(t)), tenon.WithDevice("counted-host"))
	inputs := tokens(t, 8, 50)
	need, err := program.MemoryFor(inputs)
	require.NoError(t, err)
	counter.Take()
	_, err = program.Run(t.Context(), inputs)
	require.NoError(t, err)
	assert.Equal(t, backendtest.Counts{Allocs: 1, AllocBytes: int(need.ArenaBytes), Binds: 6, Launches: 6, Waits: 1}, counter.Take())
}

func TestAProgramSplitAcrossDevices(t *testing.T) {
	const source = `
def @main(%x: Tensor[(n, 24), float32], %w: Tensor[(24, 24), float32]) {
  let %a = HERE(tanh(nn.dense(%x, %w)));
  let %b = THERE(concatenate((nn.softmax(nn.dense(%a, %w)), %a), axis=0));
  let %c = if (sum(%b) > 0f) { THERE(cumsum(%b, axis=1)) } else { %b };
  %c * cast(take(shape_of(%c, dtype="int64"), 0), dtype="float32") / 64f
}`
	placed := func(here, there string) string {
		return strings.NewReplacer("HERE(", here+"(", "THERE(", there+"(").Replace(source)
	}
	on := func(device string) string {
		return fmt.Sprintf(`(fn (%%v: Tensor[(?, 24), float32]) { on_device(%%v, virtual_device=%q) })`, device)
	}
	weights, inputs := tenon.Values{"w": wave(t, 24, 24)}, tenon.Values{"x": wave(t, 5, 24)}
	want := evaluate(t, placed("", ""), weights, inputs)

	testdevice.Each(t, func(t *testing.T, device string) {
		for _, own := range []string{"host", device} {
			got, err := load(t, placed(on("host"), on(device)), tenon.WithWeights(weights), tenon.WithDevice(own)).Run(t.Context(), inputs)
			require.NoError(t, err)
			assertClose(t, want, got["output0"])
		}
	})

	counter.Take()
	got, err := load(t, placed(on("host"), on("counted-remote")), tenon.WithWeights(weights)).Run(t.Context(), inputs)
	require.NoError(t, err)
	assertClose(t, want, got["output0"])
	counts := counter.Take()
	assert.GreaterOrEqual(t, counts.Launches, 4)
	assert.Equal(t, 2, counts.Allocs, "one arena, and the weights")
}

func TestAnUnknownDeviceIsNeverTheHost(t *testing.T) {
	_, err := tenon.LoadBytes("test.relay", []byte(countdown), tenon.WithDevice("tpu"))
	assert.ErrorContains(t, err, `unknown device "tpu"`)
}
