package tenon_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// These tests extend Tenon as another module would, through its public packages alone.

// A fussyDevice is an accelerator that cannot sort, and cannot apply tanh after a family. If it is
// lax it says that it can sort, as an earlier release of it might have.
type fussyDevice struct {
	backend.Device
	lax *bool
}

func (d fussyDevice) Describe() backend.Description {
	description := d.Device.Describe()
	usual := backend.TargetOf(description)
	description.Name, description.Kind = "fussy", "fussy"
	description.Target = &backend.Target{
		Check: func(k *kernel.Kernel) error {
			if _, sorts := k.Family.(kernel.Sort); sorts && !*d.lax {
				return fmt.Errorf("it cannot sort: %w", errors.ErrUnsupported)
			}
			return usual.Check(k)
		},
		Epilogue: func(_ kernel.Family, op kernel.Op) bool { return op != kernel.Tanh },
	}
	return description
}

var fussyIsLax bool

// A mirror is a family that no device runs.
type mirror struct{}

func (mirror) Traits() kernel.Traits { return kernel.Traits{Name: "mirror", Operands: 1} }

func init() {
	backend.Register("fussy", backendtest.Wrapping("host", func(host backend.Device) backend.Device {
		return fussyDevice{backendtest.Remote(host), &fussyIsLax}
	}))
	kernel.Define(kernel.FamilyDef[mirror]{
		Rule: func(_ mirror, c kernel.Checker, in []types.Tensor, _ kernel.Open) types.Tensor {
			if in[0].Rank() != 1 {
				c.Failf("want a vector, got %v", in[0])
			}
			return in[0]
		},
		Reference: func(_ mirror, in []kernel.View, value kernel.View) error {
			for at := range value.Coordinates() {
				value.Set(at, in[0].At([]int{value.Shape[0] - 1 - at[0]}))
			}
			return nil
		},
	})
	ops.DefineFamily[mirror]("A vector, backwards.", "data")
}

const sorting = `def @main(%x: Tensor[(n), float32]) {
  argsort(%x, dtype="int64")
}`

func TestADeviceThatDeclinesAFamilyRefusesItAtLoad(t *testing.T) {
	_, err := tenon.LoadBytes("sort.relay", []byte(sorting), tenon.WithDevice("fussy"))
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "sort.relay:2:3: device fussy cannot run sort(float32) int64: it cannot sort")

	fussyIsLax = true
	program, err := tenon.LoadBytes("sort.relay", []byte(sorting), tenon.WithDevice("fussy"))
	fussyIsLax = false
	require.NoError(t, err)
	defer program.Close()
	compiled := filepath.Join(t.TempDir(), "sort.tenon")
	require.NoError(t, program.Save(t.Context(), compiled))
	_, err = tenon.Load(compiled, tenon.WithDevice("fussy"))
	assert.ErrorContains(t, err, "it cannot sort")
}

func TestAFamilyThatNoDeviceRunsIsRefusedAtLoad(t *testing.T) {
	_, err := tenon.LoadBytes("m.relay", []byte(`def @main(%x: Tensor[(3), float32]) { kernel.mirror(%x) }`))
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "device host cannot run mirror(float32) float32")

	// Its reference serves to fold it.
	program, err := tenon.LoadBytes("m.relay", []byte(`def @main() { kernel.mirror(cast(kernel.iota(shape=[3]), dtype="int32")) }`))
	require.NoError(t, err)
	defer program.Close()
	out, err := program.Run(t.Context(), nil)
	require.NoError(t, err)
	got, err := tensor.Data[int32](out["output0"])
	require.NoError(t, err)
	assert.Equal(t, []int32{2, 1, 0}, got)
}

func loweredText(t *testing.T, source string, options ...tenon.Option) (text string) {
	require.NoError(t, tenon.InspectBytes("m.relay", []byte(source), []string{passes.Lower}, func(m *ir.Module) error {
		text, _, _ = strings.Cut(m.String(), "#[metadata]")
		return nil
	}, options...))
	return text
}

func TestADeviceChoosesItsEpilogues(t *testing.T) {
	const source = `def @main(%x: Tensor[(2, 3), float32], %y: Tensor[(4, 3), float32]) { %s(nn.dense(%x, %y)) }`
	kernels := func(activation, device string) int {
		return strings.Count(loweredText(t, strings.Replace(source, "%s", activation, 1), tenon.WithDevice(device)), "vm.invoke")
	}
	assert.Equal(t, 1, kernels("tanh", "host"))
	assert.Equal(t, 1, kernels("exp", "fussy"))
	assert.Equal(t, 2, kernels("tanh", "fussy"))
}

func TestASplitProgramGivesEachDeviceItsOwnPacking(t *testing.T) {
	const source = `def @main(%x: Tensor[(1, 32, 24, 24), float32], %w: Tensor[(32, 32, 3, 3), float32]) {
  let %a = on_device(nn.conv2d(%x, %w, padding=[1]), virtual_device="host");
  on_device(nn.conv2d(%a, %w, padding=[1]), virtual_device="fussy")
}`
	wave := func(scale float64, shape ...int) *tensor.Tensor {
		x, err := tensor.Zeros(tensor.Float32, shape...)
		require.NoError(t, err)
		for i := range x.Len() {
			x.Set(i, tensor.FloatScalar(tensor.Float32, scale*math.Sin(float64(i*i%1009))))
		}
		return x
	}
	weights, inputs := tenon.WithWeights(tenon.Values{"w": wave(0.1, 32, 32, 3, 3)}), tenon.Values{"x": wave(1, 1, 32, 24, 24)}
	run := func(source, device string) []float32 {
		program, err := tenon.LoadBytes("m.relay", []byte(source), weights, tenon.WithDevice(device), tenon.WithPoison())
		require.NoError(t, err)
		defer program.Close()
		out, err := program.Run(t.Context(), inputs)
		require.NoError(t, err)
		y, err := tensor.Data[float32](out["output0"])
		require.NoError(t, err)
		return y
	}
	want := run(strings.ReplaceAll(source, `"host"`, `"fussy"`), "fussy")
	for _, own := range []string{"host", "fussy"} {
		var packings []kernel.Packing
		for line := range strings.Lines(loweredText(t, source, weights, tenon.WithDevice(own))) {
			for _, p := range []kernel.Packing{kernel.Winograd, kernel.Panels} {
				if strings.Contains(line, "kernel.conv") && strings.Contains(line, string(p)) {
					packings = append(packings, p)
				}
			}
		}
		assert.Equal(t, []kernel.Packing{kernel.Winograd, kernel.Panels}, packings, own)
		assert.InDeltaSlice(t, want, run(source, own), 1e-3, own)
	}
}
