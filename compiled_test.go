package tenon_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/container"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// saved returns the contents of a program's compiled file.
func saved(t testing.TB, program *tenon.Program) []byte {
	path := filepath.Join(t.TempDir(), "saved.tenon")
	require.NoError(t, program.Save(t.Context(), path))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func reload(t testing.TB, program *tenon.Program, options ...tenon.Option) *tenon.Program {
	return load(t, string(saved(t, program)), options...)
}

func TestACompiledFileRunsAsItsSourceDoes(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device string) {
		weights, on := encoderWeights(t), tenon.WithDevice(device)
		source := load(t, encoder, tenon.WithWeights(weights), tenon.WithThreads(3), on)
		compiled := reload(t, source, tenon.WithThreads(3), tenon.WithPoison(), on)
		assert.Equal(t, source.Inputs(), compiled.Inputs())
		assert.Equal(t, source.Outputs(), compiled.Outputs())
		for _, inputs := range []tenon.Values{tokens(t, 1, 5), tokens(t, 3, 70)} {
			out, err := compiled.Run(t.Context(), inputs)
			require.NoError(t, err)
			assertClose(t, evaluate(t, encoder, weights, inputs), out["output0"])
			assert.Equal(t, arenaBytes(t, source, inputs), arenaBytes(t, compiled, inputs))
		}
		assert.Zero(t, compiled.Compilations())
		assert.Equal(t, saved(t, source), saved(t, compiled), "nothing is lost, and nothing varies")
	})
}

func TestACompiledFileLoadsFromAnywhere(t *testing.T) {
	weights, inputs := encoderWeights(t), tokens(t, 2, 9)
	data := saved(t, load(t, encoder, tenon.WithWeights(weights)))
	path := writeFile(t, "no-extension", data)
	check := func(program *tenon.Program, err error) {
		require.NoError(t, err)
		out, err := program.Run(t.Context(), inputs)
		require.NoError(t, errors.Join(err, program.Close()))
		assertClose(t, evaluate(t, encoder, weights, inputs), out["output0"])
	}
	check(tenon.Load(path))
	check(tenon.LoadFS(os.DirFS(filepath.Dir(path)), filepath.Base(path)))
	check(tenon.LoadFS(fstest.MapFS{"m": {Data: data}}, "m"))
	check(tenon.LoadBytes("misaligned", append([]byte{0}, data...)[1:]))

	t.Setenv("TENON_ISA", "portable")
	check(tenon.Load(path, tenon.WithThreads(5)))
	portable := saved(t, load(t, encoder, tenon.WithWeights(weights)))
	t.Setenv("TENON_ISA", "")
	check(tenon.LoadBytes("portable", portable))
}

func TestACompiledModelRunsEveryInputThatItsSourceDoes(t *testing.T) {
	for name, c := range variantCases {
		t.Run(name, func(t *testing.T) {
			source := loadONNX(t, c.model)
			for range 2 { // Before any run, and then with the variant of the first call.
				compiled := reload(t, source, tenon.WithPoison())
				for _, call := range c.calls {
					assertGives(t, call.y)(compiled.Run(t.Context(), literals(compiled, call.inputs...)))
				}
				again := reload(t, compiled)
				for _, call := range slices.Backward(c.calls) {
					assertGives(t, call.y)(again.Run(t.Context(), literals(again, call.inputs...)))
				}
				assert.Zero(t, again.Compilations())
				assertGives(t, c.calls[0].y)(source.Run(t.Context(), literals(source, c.calls[0].inputs...)))
			}
		})
	}
}

func TestACompiledModelHoldsEachWeightOnce(t *testing.T) {
	model := ox.File(18, "y", ox.Input("a", "float32[n,256]"), ox.Input("b", "float32[n,256]"),
		ox.Message(5, ox.TensorFields("w", wave(t, 256, 256))), ox.Nodes("x = Concat(a, b) axis=0\n y = MatMul(x, w)"))
	assert.Less(t, len(saved(t, loadONNX(t, model))), len(model)+4096, "though it has a variant for equal labels, and one for any")
}

func TestACompiledModelKeepsWhatLaterVariantsNeed(t *testing.T) {
	model := ox.File(18, "y", ox.Input("x", "int16[n,2]"), ox.External("w", "int16[2]", "w.bin", "0"), ox.Weight("v", "int16[1] 0"),
		ox.Nodes("p = Add(x, w)\n q = Add(p, v)\n y = Squeeze(q)"))
	files := fstest.MapFS{"m.onnx": {Data: model}, "w.bin": {Data: []byte{1, 0, 2, 0}}}
	source, err := tenon.LoadFS(files, "m.onnx", tenon.WithWeights(tenon.Values{"v": ox.Literal("int16[1] 100")}))
	require.NoError(t, err)
	defer source.Close()
	compiled := reload(t, source)
	assertGives(t, "int16[2] 111 122")(compiled.Run(t.Context(), literals(compiled, "int16[1,2] 10 20")))
}

func TestAnErrorInACompiledProgramNamesItsSource(t *testing.T) {
	source, err := tenon.LoadBytes("/some/folder/fill.relay", []byte(filling))
	require.NoError(t, err)
	defer source.Close()
	compiled := reload(t, source)
	_, err = compiled.Run(t.Context(), literals(compiled, "float32[2] 0 0", "int32[] 2", "bool[] 0"))
	require.Error(t, err)
	assert.Regexp(t, `^fill.relay:6:19: index 2 is out of range.*\n    @fill\(`, err.Error())
}

func TestACompiledFileRefusesWhatItCannotHonour(t *testing.T) {
	weights := tenon.WithWeights(encoderWeights(t))
	_, err := tenon.LoadBytes("m.tenon", saved(t, load(t, encoder, weights)), weights)
	require.ErrorIs(t, err, tenon.ErrInput)
	require.ErrorContains(t, err, "m.tenon holds its weights")

	halved := saved(t, loadONNX(t, squeezing, tenon.WithPrecision(tensor.BFloat16)))
	_, err = tenon.LoadBytes("m.tenon", halved, tenon.WithPrecision(tensor.Float32))
	require.ErrorContains(t, err, "m.tenon was compiled for the precision bfloat16")

	_, err = tenon.LoadBytes("m.tenon", []byte(encoder))
	require.ErrorIs(t, err, tenon.ErrDamaged)
}

func TestACompiledFileKeepsItsArenaLimit(t *testing.T) {
	const limit = 48 << 10
	inputs, data := tokens(t, 9, 60), string(saved(t, limitedEncoder(t, limit)))
	assert.LessOrEqual(t, arenaBytes(t, load(t, data), inputs), int64(limit))
	assert.Greater(t, arenaBytes(t, load(t, data, tenon.WithArenaLimit(1<<30)), inputs), int64(limit))
	out, err := load(t, data).Run(t.Context(), inputs)
	require.NoError(t, err)
	assertClose(t, evaluate(t, encoder, encoderWeights(t), inputs), out["output0"])
}

func TestAPlanFromWhenKernelsNeededLessScratchStillRuns(t *testing.T) {
	const source = `def @main(%x: Tensor[(n), float32]) { sort(%x) }`
	dropped := 0
	forget := passes.Pass{Name: "forget", Run: func(m *ir.Module, _ passes.Config) error {
		for v := range m.Def(ir.Main).Fn.Body.Walk() {
			if memory.Invoke.Is(v) && len(v.Args) > 3 {
				v.Args, dropped = v.Args[:3], dropped+1
			}
		}
		return nil
	}}
	program := reload(t, load(t, source, tenon.WithPasses(append(passes.Pipeline(), forget))))
	require.Positive(t, dropped)
	inputs := tenon.Values{"x": wave(t, 500)}
	out, err := program.Run(t.Context(), inputs)
	require.NoError(t, err)
	assertClose(t, evaluate(t, source, inputs), out["output0"])
}

func TestEveryChangeToACompiledFileIsFound(t *testing.T) {
	source := loadONNX(t, squeezing, tenon.WithExample(tenon.Values{"x": ox.Literal("float32[1,2] 1 2")}))
	data := saved(t, source)
	refused := func(data []byte, want error) {
		_, err := tenon.LoadBytes("m.tenon", data)
		require.ErrorIs(t, err, want)
		require.ErrorContains(t, err, "m.tenon: the compiled file")
	}
	version := len(container.Magic)
	for i := range data {
		refused(data[:i], tenon.ErrDamaged)
		if changed := bytes.Clone(data); i < version || i >= version+4 {
			changed[i] ^= 1 << (i % 8)
			refused(changed, tenon.ErrDamaged)
		}
	}
	refused(append(data, 0), tenon.ErrDamaged)
	binary.LittleEndian.PutUint32(data[version:], container.Version+1)
	refused(data, tenon.ErrVersion)
}

func TestAFailedSaveLeavesTheOldFile(t *testing.T) {
	path := writeFile(t, "m.tenon", []byte("old"))
	program := load(t, countdown)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 10 { // It may notice before it has begun to write, or after.
		require.ErrorIs(t, program.Save(ctx, path), context.Canceled)
	}
	require.NoError(t, program.Close())
	require.ErrorIs(t, program.Save(t.Context(), path), tenon.ErrClosed)

	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 1)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(data))
}
