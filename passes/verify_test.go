package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A fickleDevice gives one answer about scratch to the planner, which asks first, and another afterwards.
type fickleDevice struct {
	backend.Device
	planned, needed func(length types.Dim) types.Dim
	asked           bool
}

func (d *fickleDevice) Scratch(_ *kernel.Kernel, _ []types.Shape, result types.Shape) types.Dim {
	if d.asked {
		return d.needed(result.Len())
	}
	d.asked = true
	return d.planned(result.Len())
}

func TestScratchIsChecked(t *testing.T) {
	const source = `def @main(%x: Tensor[(n), float32]) { exp(%x) }`
	bytes := func(each, more int) func(types.Dim) types.Dim {
		return func(n types.Dim) types.Dim { return n.Mul(types.Int(each)).Add(types.Int(more)) }
	}
	compile := func(m *ir.Module, device *fickleDevice) (passes.Check, error) {
		config := hostConfig(t)
		device.Device, _ = config.Open("")
		config.Open = func(string) (backend.Device, error) { return device, nil }
		return passes.Compile(m, config)
	}

	_, err := compile(parse(t, []byte(source)), &fickleDevice{planned: bytes(4, 0), needed: bytes(8, 0)})
	require.ErrorContains(t, err, "in.relay:1:39: the kernel needs 24 bytes of scratch on host, and is given 12 (at any size")

	m := parse(t, []byte(source))
	check, err := compile(m, &fickleDevice{planned: bytes(0, 64), needed: bytes(8, 0)})
	require.NoError(t, err)
	at := func(n int64) error {
		return check(m.Def(ir.Main).Fn, func(string) (int64, bool) { return n, true })
	}
	require.NoError(t, at(8))
	require.ErrorContains(t, at(9), "the kernel needs 72 bytes of scratch on host, and is given 64")

	// The same plan is accepted as text, which an earlier release may have printed.
	m = parse(t, []byte(m.String()))
	check, err = compile(m, &fickleDevice{asked: true, needed: bytes(8, 0)})
	require.NoError(t, err)
	assert.NoError(t, at(9))
}

// runOnFour runs a program whose parameter %x is 1, 2, 3, 4, and returns its first result.
func runOnFour(t *testing.T, source string, inputs tenon.Values) ([]float32, error) {
	program, err := tenon.LoadBytes("in.relay", []byte(source))
	require.NoError(t, err)
	defer program.Close()
	inputs["x"], err = tensor.New([]float32{1, 2, 3, 4}, 4)
	require.NoError(t, err)
	outputs, err := program.Run(t.Context(), inputs)
	if err != nil {
		return nil, err
	}
	return tensor.Data[float32](outputs[program.Outputs()[0].Name])
}

func armInputs(c bool, i, j int64) tenon.Values {
	condition, _ := tensor.New([]bool{c})
	integer := func(n int64) *tensor.Tensor { return tensor.FromScalar(tensor.IntScalar(tensor.Int64, n)) }
	return tenon.Values{"c": condition, "i": integer(i), "j": integer(j)}
}

// The first arm writes i elements, and the second all four. Then j of them are read. The verbs are the
// definition of m in the second arm, and the name of the last symbol.
const armsThenRead = `def @main(%%c: bool, %%i: int64, %%j: int64, %%x: Tensor[(4), float32]) {
  let %%a = memory.alloc_tensor(memory.alloc_storage(16, 64), 0, [4]);
  if (%%c) {
    shape.bind(%%i, name=m);
    vm.copy(memory.view(%%x, 0, [m], [1]), memory.view(%%a, 0, [m], [1]))
  } else {
    %[1]s;
    vm.copy(memory.view(%%x, 0, [m - 10], [1]), memory.view(%%a, 0, [m - 10], [1]))
  };
  shape.bind(%%j, name=%[2]s);
  negative(memory.view(%%a, 0, [%[2]s], [1]))
}`

func TestAnArmsSymbolIsCheckedWithLaterOnes(t *testing.T) {
	for _, second := range []string{"shape.bind(14i64, name=m)", "shape.let(name=m, dim=14)"} {
		for _, last := range []string{"k", "m"} {
			source := fmt.Sprintf(armsThenRead, second, last)
			got, err := runOnFour(t, source, armInputs(true, 3, 2))
			require.NoError(t, err, source)
			assert.Equal(t, []float32{-1, -2}, got)

			_, err = runOnFour(t, source, armInputs(true, 2, 3))
			require.ErrorContains(t, err, "is read, but not all of it has been written", source)

			got, err = runOnFour(t, source, armInputs(false, 2, 3))
			require.NoError(t, err, source)
			assert.Equal(t, []float32{-1, -2, -3}, got)
		}
	}
}

func TestAKernelRunsWhereABranchLeavesItsResult(t *testing.T) {
	got, err := runOnFour(t, `def @main(%c: bool, %i: int64, %j: int64, %x: Tensor[(4), float32]) {
  let %f = fn (%p: Tensor[(4), float32], Primitive=1) { negative(%p) };
  let %s = memory.alloc_storage(48, 64, device="remote");
  let %a = memory.alloc_tensor(%s, 0, [4]);
  vm.copy(%x, %a);
  let %pair = if (%c) { (%x, memory.alloc_tensor(%s, 16, [4])) } else { (%x, memory.alloc_tensor(%s, 32, [4])) };
  let %b = %pair.1;
  vm.invoke(%f, (%a,), (%b,));
  let %y = memory.result(0, [4]);
  vm.copy(%b, %y);
  %y
}`, armInputs(false, 0, 0))
	require.NoError(t, err)
	assert.Equal(t, []float32{-1, -2, -3, -4}, got)
}

func TestALoweredProgramIsRefusedOnlyIfItCouldNeverRun(t *testing.T) {
	const source = `def @main(%c: bool, %i: int64, %j: int64, %x: Tensor[(4), float32], device="host") {
  let %f = fn (%p: Tensor[(4), float32], Primitive=1) { negative(%p) };
  let %a = memory.alloc_tensor(memory.alloc_storage(16, 64, device="remote"), 0, [4]);
  KERNEL;
  %x
}`
	const misplaced = "vm.invoke(%f, (%x,), (%a,))"
	_, err := tenon.LoadBytes("in.relay", []byte(strings.Replace(source, "KERNEL", misplaced, 1)))
	require.ErrorContains(t, err, "%x may be on host")

	inAnArm := strings.Replace(source, "KERNEL", "if (%c) { "+misplaced+" } else { () }", 1)
	_, err = runOnFour(t, inAnArm, armInputs(false, 0, 0))
	require.NoError(t, err)
	_, err = runOnFour(t, inAnArm, armInputs(true, 0, 0))
	assert.ErrorContains(t, err, "a tensor on host is used on remote")
}
