package vm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vm"
)

func openDevice(t *testing.T, name string) backend.Device {
	device, err := backend.Open(name, backend.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, device.Close()) })
	return device
}

// load lowers some text for a device, and loads it there.
func load(t *testing.T, device backend.Device, source string, options vm.Options) *vm.Program {
	module := parse(t, []byte(source))
	open := func(string) (backend.Device, error) { return device, nil }
	check, err := passes.Compile(module, passes.Config{Device: device.Describe().Name, Open: open})
	require.NoError(t, err)
	options.Check = check
	program, err := vm.Load(t.Context(), module, device, options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, program.Close()) })
	return program
}

func scalar(dtype tensor.DType, n int) *tensor.Tensor {
	return tensor.FromScalar(tensor.IntScalar(dtype, int64(n)))
}

func floats(t *testing.T, x *tensor.Tensor) []float32 {
	data, err := tensor.Data[float32](x)
	require.NoError(t, err)
	return data
}

func TestATypeIsCheckedWhereItCannotBeProved(t *testing.T) {
	program := load(t, openDevice(t, "host"), `def @twice(%i: int32, %v: Tensor[(?), float32]) -> Tensor[(?), float32] {
  if (%i == 0) { %v } else { @twice(%i - 1, concatenate((%v, %v))) }
}
def @four(%i: int32, %v: Tensor[(4), float32]) -> float32 { if (%i == 0) { sum(%v) } else { @four(0, %v) } }
def @main(%i: int32, %x: Tensor[(1), float32]) { @four(%i, @twice(%i, %x)) }`, vm.Options{})
	x := tensor.Vector[float32](1.5)
	out, err := program.Run(t.Context(), scalar(tensor.Int32, 2), x)
	require.NoError(t, err)
	assert.Equal(t, []float32{6}, floats(t, out[0]))

	_, err = program.Run(t.Context(), scalar(tensor.Int32, 3), x)
	require.ErrorIs(t, err, ir.ErrShape)
	assert.ErrorContains(t, err, "in.relay:4:22: shape mismatch: the shape is (8), but its type says (4)")
}

func TestRunawayRecursionIsAnError(t *testing.T) {
	program := load(t, openDevice(t, "host"), `def @f(%x: int32) -> int32 { let %y = @f(%x); %y + %x }
def @main() { @f(1) }`, vm.Options{})
	_, err := program.Run(t.Context())
	require.ErrorIs(t, err, vm.ErrDepth)
	assert.ErrorContains(t, err, "in.relay:1:39:")
}

const nested = `def @main(%p: (Tensor[(n), float32], (), (Tensor[(n), float32],)), %q: Tensor[(n), float32]) {
  (%p.0 - %p.2.0) * %q
}`

func TestBadInputsAreRefused(t *testing.T) {
	program := load(t, openDevice(t, "host"), nested, vm.Options{})
	x := tensor.Vector[float32](1, 2)
	_, err := program.Run(t.Context(), x, x)
	require.EqualError(t, err, "@main takes 3 inputs, but has been given 2")
	_, err = program.Run(t.Context(), x, nil, x)
	require.ErrorContains(t, err, "input 1, for %p, must be Tensor[(n), float32], but is <nil>")
	_, err = program.Run(t.Context(), x, tensor.Vector[float32](1), x)
	require.ErrorIs(t, err, ir.ErrShape)
}

// reused gives every run the same tensor for its result.
type reused struct{ *tensor.Tensor }

func (r reused) Output(int, tensor.DType, []int) (*tensor.Tensor, error) { return r.Tensor, nil }

func TestTuplesReachADeviceAsATree(t *testing.T) {
	var counter backendtest.Counter
	device := counter.Wrap(openDevice(t, testdevice.Remote))
	var workspace vm.Workspace
	machine, err := load(t, device, nested, vm.Options{}).NewMachine(&workspace)
	require.NoError(t, err)
	defer func() { assert.NoError(t, machine.Close()) }()

	first := []float32{0, 7}
	result := tensor.Vector[float32](0, 0)
	call := vm.Call{Inputs: []*tensor.Tensor{tensor.Vector(first...), tensor.Vector[float32](1, 2), tensor.Vector[float32](2, 3)}, Outputs: reused{result}}
	var counts backendtest.Counts
	for i := range 5 { // Enough to capture the run, and to replay it.
		first[0] = float32(i)
		counter.Take()
		require.NoError(t, machine.Run(t.Context(), call))
		counts = counter.Take()
		assert.Equal(t, []float32{2 * float32(i-1), 15}, floats(t, result))
		const arrays, tables, pointers = 3, 3, 2 + 3 + 1 // The empty tuple has no table.
		assert.Equal(t, arrays+tables, counts.Uploads)
		assert.Equal(t, arrays*8+pointers*device.Describe().PointerSize, counts.UploadBytes)
	}
	assert.Equal(t, 1, counts.Replays)
}
