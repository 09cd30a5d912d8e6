package cuda

import (
	"flag"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

var modelFolder = flag.String("models", "", "a `folder` of models, laid out as bench/export.py writes them")

func load(t *testing.T, path string, options ...tenon.Option) *tenon.Program {
	program, err := tenon.Load(path, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, program.Close()) })
	return program
}

// agree runs a model often enough that it is launched one kernel at a time, captured and replayed.
func agree(t *testing.T, program *tenon.Program, inputs, want tenon.Values) {
	for range 4 {
		got, err := program.Run(t.Context(), inputs)
		require.NoError(t, err)
		for name, right := range want {
			requireNear(t, right, got[name], name)
		}
	}
}

func requireNear(t *testing.T, want, got *tensor.Tensor, name string) {
	t.Helper()
	require.Equal(t, want.String(), got.String(), name)
	require.LessOrEqual(t, relativeError(want, got), 1e-4, name)
}

// relativeError returns the norm of the difference over the norm of want, or 0 if there is no difference.
func relativeError(want, got *tensor.Tensor) float64 {
	var difference, size float64
	for i := range want.Len() {
		difference, size = math.Hypot(difference, got.At(i).Float()-want.At(i).Float()), math.Hypot(size, want.At(i).Float())
	}
	if difference == 0 {
		return 0
	}
	return difference / size
}

// invent makes up the weights of a program in testdata, or its other inputs.
func invent(t *testing.T, ports []tenon.Port, weights bool, n int64) tenon.Values {
	values, random := tenon.Values{}, rand.New(rand.NewPCG(1, 2))
	for _, port := range ports {
		if strings.HasPrefix(port.Name, "w") != weights {
			continue
		}
		var shape []int
		for _, d := range port.Type.Shape {
			extent, err := d.Eval(func(string) (int64, bool) { return n, true })
			require.NoError(t, err)
			shape = append(shape, int(extent))
		}
		value, err := tensor.FromBytes(port.Type.DType, noise(port.Type.DType, dense(shape...), random), shape...)
		require.NoError(t, err)
		for i := range value.Len() {
			if weights { // Small enough that nothing saturates.
				value.Set(i, tensor.FloatScalar(f32, value.At(i).Float()/4))
			}
		}
		values[port.Name] = value
	}
	return values
}

func matchTheHost(t *testing.T, path string) {
	ports := load(t, path).Inputs()
	weights := tenon.WithWeights(invent(t, ports, true, 0))
	host, device := load(t, path, weights), load(t, path, weights, tenon.WithDevice("cuda"))
	for _, n := range []int64{1, 0, 13} {
		inputs := invent(t, ports, false, n)
		want, err := host.Run(t.Context(), inputs)
		require.NoError(t, err)
		agree(t, device, inputs, want)
	}
}

func TestModelsMatchTheHost(t *testing.T) {
	open(t, "cuda")
	for _, name := range []string{"convnet", "encoder"} {
		t.Run(name, func(t *testing.T) { matchTheHost(t, "testdata/models/"+name+".relay") })
	}
}

func TestExportedModels(t *testing.T) {
	open(t, "cuda")
	cases, _ := filepath.Glob(filepath.Join(*modelFolder, "*", "*", "expected.npz"))
	if *modelFolder == "" || len(cases) == 0 {
		t.Skip("-models names no models")
	}
	for _, path := range cases {
		folder := filepath.Dir(path)
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			inputs, err := tensor.ReadFile(filepath.Join(folder, "input.npz"))
			require.NoError(t, err)
			want, err := tensor.ReadFile(path)
			require.NoError(t, err)
			agree(t, load(t, filepath.Join(folder, "..", "model.onnx"), tenon.WithDevice("cuda")), inputs, want)
		})
	}
}
