package vm_test

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vm"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func parse(t *testing.T, source []byte) *ir.Module {
	m, err := parser.Parse("in.relay", source)
	require.NoError(t, err)
	require.NoError(t, passes.Infer(m))
	return m
}

func TestDisassembly(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			require.NoError(t, err)
			m := parse(t, archive.Files[0].Data)
			require.NoError(t, passes.Run(m, passes.Config{}, passes.Lower))
			listing, err := vm.Disassemble(m)
			require.NoError(t, err)
			if *update {
				archive.Files[1].Data = []byte(listing)
				require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			}
			assert.Empty(t, cmp.Diff(string(archive.Files[1].Data), listing), "-want +got")
		})
	}
}

func TestAnOperatorThatIsNotLoweredIsRefused(t *testing.T) {
	_, err := vm.Disassemble(parse(t, []byte(`def @main(%x: float32) { exp(%x) }`)))
	assert.ErrorContains(t, err, "in.relay:1:26: exp has not been lowered")
}

// runUnverified runs a body in the memory dialect as it is written, on x = 1, 2, 3, 4.
func runUnverified(t *testing.T, device, body string, poison bool) ([]float32, error) {
	module := parse(t, []byte(`def @main(%x: Tensor[(n), float32], %c: bool) {
  let %square = fn (%p: Tensor[(?), float32], Primitive=1) { %p * %p };
  let %arena = memory.alloc_storage(128, 64);
  let %a = memory.alloc_tensor(%arena, 0, [n]);
  vm.invoke(%square, (%x,), (%a,));`+body+"}"))
	d, err := backend.Open(device, backend.Options{})
	require.NoError(t, err)
	program, err := vm.Load(t.Context(), module, d, vm.Options{Poison: poison})
	require.NoError(t, err)
	defer func() {
		require.NoError(t, program.Close())
		assert.Zero(t, d.Stats().Bytes, "all memory is given back")
		require.NoError(t, d.Close())
	}()

	results, err := program.Run(t.Context(), tensor.Vector[float32](1, 2, 3, 4), tensor.FromScalar(tensor.IntScalar(tensor.Bool, 1)))
	if err != nil {
		return nil, err
	}
	return tensor.Data[float32](results[0])
}

func TestViews(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device string) {
		got, err := runUnverified(t, device, `memory.view(%a, 3, [2], [-2])`, false)
		require.NoError(t, err)
		assert.Equal(t, []float32{16, 4}, got, "a result with gaps is gathered")

		got, err = runUnverified(t, device, `
  let %v = if (%c) { memory.view(%a, 1, [2], [2]) } else { memory.view(%a, 0, [2], [1]) };
  let %b = memory.alloc_tensor(%arena, 64, [2]);
  vm.invoke(%square, (%v,), (%b,));
  %b`, false)
		require.NoError(t, err)
		assert.Equal(t, []float32{16, 256}, got, "a kernel is bound again to strides that were not expected")
	})
}

func TestBoundsHoldWithoutTheVerifier(t *testing.T) {
	for _, body := range []string{
		`memory.alloc_tensor(%arena, 30 * n, [n])`,
		`memory.view(%a, n, [1], [1])`,
		`memory.view(%a, 0, [n], [-1])`,
		`memory.view(%a, 1152921504606846976 * n, [1], [1])`,
	} {
		_, err := runUnverified(t, "host", body, false)
		assert.ErrorIs(t, err, backend.ErrBounds, body)
	}
}

func TestPoisonShowsAReadOfDeadBytes(t *testing.T) {
	const body = `
  memory.kill(%a);
  memory.alloc_tensor(%arena, 0, [n])`
	testdevice.Each(t, func(t *testing.T, device string) {
		got, err := runUnverified(t, device, body, false)
		require.NoError(t, err)
		assert.Equal(t, []float32{1, 4, 9, 16}, got)

		got, err = runUnverified(t, device, body, true)
		require.NoError(t, err)
		for _, x := range got {
			assert.True(t, math.IsNaN(float64(x)))
		}
	})
}
