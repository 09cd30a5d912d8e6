//go:build linux && (amd64 || arm64)

package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

func TestAKeptOutputIsNeverTransferred(t *testing.T) {
	open(t, "cuda")
	runnerOn := func(device, nodes string) *tenon.Runner {
		program, err := tenon.LoadBytes("m.onnx", ox.File(18, "y", ox.Input("x", "float32[n,4]"), ox.Nodes(nodes)), tenon.WithDevice(device))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, program.Close()) })
		runner, err := program.NewRunner()
		require.NoError(t, err)
		return runner
	}
	first, second := runnerOn("cuda", "y = Neg(x)"), runnerOn("cuda:0", "y = ReduceMin(x)")
	var kept tenon.DeviceTensor
	defer func() { require.NoError(t, kept.Close()) }()
	const rows = 1000
	results := tenon.Values{}
	read := tenon.Exchange{DeviceInputs: tenon.DeviceValues{"x": &kept}, Outputs: results}
	for i := range 6 {
		x := rowsFrom(t, i, rows)
		moved := trafficOf(t, func() {
			require.NoError(t, first.Exchange(t.Context(), tenon.Exchange{Inputs: tenon.Values{"x": x}, DeviceOutputs: tenon.DeviceValues{"y": &kept}}))
			require.NoError(t, second.Exchange(t.Context(), read))
		})
		assert.InDelta(t, -x.At(x.Len()-1).Float(), results["y"].At(0).Float(), 0)
		if i == 5 {
			assert.Equal(t, traffic{replays: 2, transferred: len(x.Bytes()) + 4}, moved)
		}
	}

	want := results["y"].Clone()
	require.NoError(t, runnerOn("cuda:1", "y = ReduceMin(x)").Exchange(t.Context(), read))
	assert.Equal(t, want.Bytes(), results["y"].Bytes(), "another card reads it through the host")
}
