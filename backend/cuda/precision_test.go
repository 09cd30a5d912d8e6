package cuda

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// launchesOf returns the names of the launches in a run.
func launchesOf(t *testing.T, program *tenon.Program, inputs tenon.Values) (names []string) {
	runner, err := program.NewRunner()
	require.NoError(t, err)
	defer runner.Close()
	profile, err := runner.Profile(t.Context(), inputs, 1)
	require.NoError(t, err)
	for _, kernel := range profile {
		names = append(names, kernel.Launch)
	}
	return names
}

// inFloat16 returns a copy of some values in which the floats are rounded.
func inFloat16(t *testing.T, values tenon.Values) tenon.Values {
	rounded := tenon.Values{}
	for name, x := range values {
		rounded[name] = x
		if x.DType() != f32 {
			continue
		}
		y, err := tensor.Zeros(f16, x.Shape()...)
		require.NoError(t, err)
		for i := range x.Len() {
			y.Set(i, x.At(i).Cast(f16))
		}
		rounded[name] = y
	}
	return rounded
}

func TestModelsRunOnTensorCores(t *testing.T) {
	openWithTensorCores(t)
	for model, wanted := range map[string]map[string]int{
		"encoder": {"matmul mma": 5, "attention mma": 1},
		"convnet": {"conv mma": 5},
	} {
		path := "testdata/models/" + model + ".relay"
		ports := load(t, path).Inputs()
		weights, inputs := invent(t, ports, true, 0), invent(t, ports, false, 5)
		want, err := load(t, path, tenon.WithWeights(weights)).Run(t.Context(), inputs)
		require.NoError(t, err)

		check := func(t *testing.T, path string, inputs tenon.Values, tolerance float64, options ...tenon.Option) {
			program := load(t, path, append(options, tenon.WithDevice("cuda"))...)
			launches := strings.Join(launchesOf(t, program, inputs), "\n")
			for name, count := range wanted {
				assert.Equal(t, count, strings.Count(launches, name), launches)
			}
			for range 4 { // The last runs are replayed.
				got, err := program.Run(t.Context(), inputs)
				require.NoError(t, err)
				for name, right := range want {
					require.LessOrEqual(t, relativeError(right, got[name]), tolerance)
				}
			}
		}
		given := tenon.WithWeights(weights)
		t.Run(model+"/tf32", func(t *testing.T) { check(t, path, inputs, 8*lastPlace[f32], given, tenon.WithTF32()) })
		t.Run(model+"/f16", func(t *testing.T) { check(t, path, inputs, 8*lastPlace[f16], given, tenon.WithPrecision(f16)) })
		t.Run(model+"/bf16", func(t *testing.T) { check(t, path, inputs, 8*lastPlace[bf16], given, tenon.WithPrecision(bf16)) })
		t.Run(model+"/written in float16", func(t *testing.T) {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			narrow := strings.NewReplacer("float32", "float16", "0.25f", "0.25f16").Replace(string(source))
			narrowPath := filepath.Join(t.TempDir(), "narrow.relay")
			require.NoError(t, os.WriteFile(narrowPath, []byte(narrow), 0o600))
			check(t, narrowPath, inFloat16(t, inputs), 8*lastPlace[f16], tenon.WithWeights(inFloat16(t, weights)))
		})
		t.Run(model+"/f32", func(t *testing.T) {
			exact := load(t, path, given, tenon.WithDevice("cuda"))
			assert.NotContains(t, strings.Join(launchesOf(t, exact, inputs), "\n"), "mma")
		})
	}
}

func TestAResidualBlockStoresItsInputOnce(t *testing.T) {
	openWithTensorCores(t)
	const source = `def @main(%x: Tensor[(n, 16), float32], %w1: Tensor[(16, 16), float32], %w2: Tensor[(16, 16), float32]) {
		let %y = nn.relu(nn.dense(%x, %w1));
		nn.dense(%y, %w2) + %y
	}`
	path := filepath.Join(t.TempDir(), "residual.relay")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	ports := load(t, path).Inputs()
	for _, d := range []tensor.DType{f16, bf16} {
		program := load(t, path, tenon.WithWeights(invent(t, ports, true, 0)), tenon.WithDevice("cuda"), tenon.WithPrecision(d))
		assert.Len(t, launchesOf(t, program, invent(t, ports, false, 5)), 3, "the input's cast, and the two products")
	}
}

// The stand-in's second device is an sm_75.
func TestAnOlderCardRunsLowPrecisionOnPlainKernels(t *testing.T) {
	open(t, "cuda")
	products := counter(t, "matrix_products")
	const path = "testdata/models/encoder.relay"
	ports := load(t, path).Inputs()
	weights, inputs := tenon.WithWeights(invent(t, ports, true, 0)), invent(t, ports, false, 5)
	want, err := load(t, path, weights).Run(t.Context(), inputs)
	require.NoError(t, err)
	for device, hasTensorCores := range map[string]bool{"cuda:0": true, "cuda:1": false} {
		before := products()
		got, err := load(t, path, weights, tenon.WithDevice(device), tenon.WithPrecision(f16)).Run(t.Context(), inputs)
		require.NoError(t, err)
		for name, right := range want {
			assert.LessOrEqual(t, relativeError(right, got[name]), 8*lastPlace[f16])
		}
		assert.Equal(t, hasTensorCores, products() > before, device)
	}
}

func TestACompiledFileKeepsItsTuningAndItsPrecision(t *testing.T) {
	openWithTensorCores(t)
	launches := counter(t, "launches")
	const source = `def @main(%x: Tensor[(n, 32), float32], %w: Tensor[(16, 32), float32]) { nn.dense(%x, %w) }`
	loadBytes := func(name string, data []byte, options ...tenon.Option) *tenon.Program {
		program, err := tenon.LoadBytes(name, data, append(options, tenon.WithDevice("cuda"))...)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, program.Close()) })
		return program
	}
	ports := loadBytes("dense.relay", []byte(source)).Inputs()
	inputs := invent(t, ports, false, 17)
	tuned := loadBytes("dense.relay", []byte(source), tenon.WithWeights(invent(t, ports, true, 0)), tenon.WithTF32(), tenon.WithTuning())
	winners := launchesOf(t, tuned, inputs)
	require.Len(t, winners, 1)
	var file bytes.Buffer
	require.NoError(t, tuned.SaveTo(t.Context(), &file))
	assert.Contains(t, file.String(), strings.TrimPrefix(winners[0], "matmul "))

	assert.Equal(t, winners, launchesOf(t, loadBytes("dense.tenon", file.Bytes()), inputs))
	again := loadBytes("dense.tenon", file.Bytes(), tenon.WithTuning())
	before := launches()
	_, err := again.Run(t.Context(), inputs)
	require.NoError(t, err)
	assert.Equal(t, before+1, launches(), "what the file holds is not timed again")

	_, err = tenon.LoadBytes("dense.tenon", file.Bytes(), tenon.WithDevice("cuda"), tenon.WithPrecision(f32))
	assert.ErrorContains(t, err, "was compiled for the precision tf32")
}
