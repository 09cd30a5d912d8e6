package tenon_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/tensor"
)

func readDevice(t *testing.T, kept *tenon.DeviceTensor) *tensor.Tensor {
	x, err := kept.Read()
	require.NoError(t, err)
	return x
}

var doubleAndSum = ox.File(18, "y,sum", ox.Input("x", "float32[n,8]"), ox.Nodes("y = Add(x, x)\n sum = ReduceSum(x)"))

func TestADeviceTensorFeedsAProgramOnAnyDevice(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, writer string) {
		testdevice.Each(t, func(t *testing.T, reader string) {
			first := loadONNX(t, doubleAndSum, tenon.WithDevice(writer))
			from, to := newRunner(t, first), newRunner(t, loadONNX(t, doubleAndSum, tenon.WithDevice(reader)))
			var kept tenon.DeviceTensor
			for _, rows := range []int{100, 100, 100, 100, 100, 2, 0, 300, 50} { // Enough of one size for a replay.
				x := wave(t, rows, 8)
				require.NoError(t, from.Exchange(t.Context(), tenon.Exchange{Inputs: tenon.Values{"x": x}, DeviceOutputs: tenon.DeviceValues{"y": &kept}}))
				if rows == 50 {
					require.NoError(t, first.Close())
				}
				got := tenon.Values{}
				require.NoError(t, to.Exchange(t.Context(), tenon.Exchange{DeviceInputs: tenon.DeviceValues{"x": &kept}, Outputs: got}))
				twice := readDevice(t, &kept)
				require.Equal(t, x.Shape(), got["y"].Shape())
				for i := range x.Len() {
					require.InDelta(t, 2*x.At(i).Float(), twice.At(i).Float(), 0)
					require.InDelta(t, 4*x.At(i).Float(), got["y"].At(i).Float(), 0)
				}
			}
			require.NoError(t, kept.Close())
			_, err := kept.Read()
			require.ErrorContains(t, err, "the device tensor is empty")
		})
	})
}

func TestDeviceTensorsPassThroughTuplesAndBranches(t *testing.T) {
	const text = `def @main(%pair: (Tensor[(n,), float32], Tensor[(n,), float32]), %flag: Tensor[(), bool]) {
		(if (%flag) { %pair.0 } else { %pair.1 }, subtract(%pair.0, %pair.1))
	}`
	testdevice.Each(t, func(t *testing.T, device string) {
		runner := newRunner(t, load(t, text, tenon.WithDevice(device)))
		x, zeros := wave(t, 500), tensor.Vector(make([]float32, 500)...)
		var chosen, again, difference tenon.DeviceTensor
		require.NoError(t, runner.Exchange(t.Context(), tenon.Exchange{
			Inputs:        tenon.Values{"pair.0": x, "pair.1": zeros, "flag": ox.Literal("bool[] 1")},
			DeviceOutputs: tenon.DeviceValues{"output0": &chosen},
		}))
		require.NoError(t, runner.Exchange(t.Context(), tenon.Exchange{
			Inputs:        tenon.Values{"pair.0": zeros, "flag": ox.Literal("bool[] 0")},
			DeviceInputs:  tenon.DeviceValues{"pair.1": &chosen},
			DeviceOutputs: tenon.DeviceValues{"output0": &again, "output1": &difference},
		}))
		assert.Equal(t, x.Bytes(), readDevice(t, &again).Bytes())
		assert.InDelta(t, -x.At(7).Float(), readDevice(t, &difference).At(7).Float(), 0)
	})
}

func TestAProgramIsSpecialisedForASmallDeviceTensor(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device string) {
		on := tenon.WithDevice(device)
		axes := newRunner(t, loadONNX(t, ox.File(18, "y", ox.Input("x", "int64[1]"), ox.Nodes("y = Neg(x)")), on))
		sums := newRunner(t, loadONNX(t, ox.File(18, "y", ox.Input("x", "float32[2,3]"), ox.Input("axes", "int64[1]"), ox.Nodes("y = ReduceSum(x, axes) keepdims=0")), on))
		var kept tenon.DeviceTensor
		for axis, want := range [][]int{{3}, {2}} {
			require.NoError(t, axes.Exchange(t.Context(), tenon.Exchange{Inputs: tenon.Values{"x": tensor.Vector(int64(-axis))}, DeviceOutputs: tenon.DeviceValues{"y": &kept}}))
			got := tenon.Values{}
			require.NoError(t, sums.Exchange(t.Context(), tenon.Exchange{Inputs: tenon.Values{"x": wave(t, 2, 3)}, DeviceInputs: tenon.DeviceValues{"axes": &kept}, Outputs: got}))
			assert.Equal(t, want, got["y"].Shape())
		}
	})
}

func TestMisusedDeviceTensorsAreRefused(t *testing.T) {
	runner := newRunner(t, loadONNX(t, doubleAndSum))
	x := tenon.Values{"x": wave(t, 3, 8)}
	var full, empty tenon.DeviceTensor
	require.NoError(t, runner.Exchange(t.Context(), tenon.Exchange{Inputs: x, DeviceOutputs: tenon.DeviceValues{"y": &full}}))
	for want, bad := range map[string]tenon.Exchange{
		`input "x": the device tensor is empty`:      {DeviceInputs: tenon.DeviceValues{"x": &empty}},
		`input "x": the device tensor is nil`:        {DeviceInputs: tenon.DeviceValues{"x": nil}},
		`input "x": it is named both`:                {Inputs: x, DeviceInputs: tenon.DeviceValues{"x": &full}},
		`output "y": the device tensor is in use`:    {DeviceInputs: tenon.DeviceValues{"x": &full}, DeviceOutputs: tenon.DeviceValues{"y": &full}},
		`there is no output "sun"; did you mean sum`: {Inputs: x, DeviceOutputs: tenon.DeviceValues{"sun": &empty}},
	} {
		err := runner.Exchange(t.Context(), bad)
		require.ErrorIs(t, err, tenon.ErrInput)
		require.ErrorContains(t, err, want)
	}
	dtype, shape := full.Type()
	assert.True(t, dtype == tensor.Float32 && slices.Equal(shape, []int{3, 8}), "a refusal leaves an input as it was")
}
