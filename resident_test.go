package tenon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// A weight of this size is packed in slices, of which the last is short.
const largeRows, largeColumns = 1111, 2003

// largeModel has an input x of one row, a weight w of the given shape, and a constant "one".
func largeModel(t *testing.T, nodes string, shape ...int) []byte {
	w := make([]float32, largeRows*largeColumns)
	for i := range w {
		w[i] = float32(i%251 - 125)
	}
	weight, err := tensor.New(w, shape...)
	require.NoError(t, err)
	return ox.File(18, "y", ox.Input("x", fmt.Sprintf("float32[1,%d]", largeRows)),
		ox.Message(5, ox.TensorFields("w", weight)), ox.Weight("one", "float32[1] 1"), ox.Nodes(nodes))
}

func writeFile(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestALargeWeightIsPackedInSlicesAsItWouldBeWhole(t *testing.T) {
	for name, model := range map[string][]byte{
		"by rows":     largeModel(t, "y = MatMul(x, w)", largeRows, largeColumns),
		"by columns":  largeModel(t, "y = Gemm(x, w) transB=1", largeColumns, largeRows),
		"after a map": largeModel(t, "v = Add(w, one)\n y = MatMul(x, v)", largeRows, largeColumns),
	} {
		run := func(program *tenon.Program, err error) []byte {
			require.NoError(t, err)
			defer program.Close()
			results, err := program.Run(t.Context(), tenon.Values{"x": wave(t, 1, largeRows)})
			require.NoError(t, err)
			return results["y"].Bytes()
		}
		assert.Equal(t, run(tenon.LoadBytes("m.onnx", model)), run(tenon.Load(writeFile(t, "m.onnx", model))), name)
	}
}

func TestARunnerHoldsNoMoreThanItsLargestPlan(t *testing.T) {
	program := load(t, encoder, tenon.WithWeights(encoderWeights(t)), tenon.WithThreads(1))
	runner, outputs := newRunner(t, program), tenon.Values{}
	for i := range 1000 {
		require.NoError(t, runner.RunInto(t.Context(), tokens(t, 1+i%20, 1+i/20), outputs))
	}
	assert.Equal(t, arenaBytes(t, program, tokens(t, 20, 50)), runner.HeldBytes())
	require.NoError(t, program.Trim())
	assert.Zero(t, runner.HeldBytes())
}
