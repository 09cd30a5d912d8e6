package tenon_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// drawing gives 44 numbers, none of which depends on an input: two from each of two equal nodes, and
// two from each step of a loop. All of that would be folded, merged or hoisted if it were not random.
var drawing = ox.File(22, "y", ox.Weight("steps", "int64[] 20"),
	ox.Nodes("a = RandomNormal() shape=1,2\n b = RandomNormal() shape=1,2"),
	ox.Op("rows = Loop(steps, )", ox.Body("body", "i, go", "go, u", ox.Op("u = RandomUniform() shape=2"))),
	ox.Op("y = Concat(a, b, rows) axis=0"))

// draws returns the numbers of some runs of a program, end to end.
func draws(t *testing.T, program *tenon.Program, runs int) (numbers []float32) {
	t.Helper()
	for range runs {
		results, err := program.Run(t.Context(), nil)
		require.NoError(t, err)
		y, err := tensor.Data[float32](results["y"])
		require.NoError(t, err)
		numbers = append(numbers, y...)
	}
	return numbers
}

func TestNoDrawIsRepeated(t *testing.T) {
	program := loadONNX(t, drawing, tenon.WithSeed(1))
	assert.Empty(t, program.Inputs())
	distinct := map[float32]bool{}
	for _, x := range draws(t, program, 6) {
		distinct[x] = true
	}
	assert.Len(t, distinct, 6*44)
}

func TestASeedReproducesTheRuns(t *testing.T) {
	program := loadONNX(t, drawing, tenon.WithSeed(0))
	want := draws(t, program, 3)
	assert.Equal(t, want, draws(t, loadONNX(t, drawing, tenon.WithSeed(0)), 3))
	assert.NotEqual(t, want, draws(t, loadONNX(t, drawing, tenon.WithSeed(1)), 3))
	unseeded := draws(t, loadONNX(t, drawing), 1)
	assert.NotEqual(t, unseeded, draws(t, loadONNX(t, drawing), 1))

	path := filepath.Join(t.TempDir(), "m.tenon")
	require.NoError(t, program.Save(t.Context(), path))
	compiled, err := tenon.Load(path, tenon.WithSeed(0))
	require.NoError(t, err)
	assert.Equal(t, want, draws(t, compiled, 3))
	require.NoError(t, compiled.Close())

	var text strings.Builder
	require.NoError(t, tenon.InspectBytes("m.onnx", drawing, nil, func(m *ir.Module) error { return m.Print(&text) }))
	printed, err := tenon.LoadBytes("m.relay", []byte(text.String()), tenon.WithSeed(0))
	require.NoError(t, err)
	assert.Equal(t, want, draws(t, printed, 3))
	require.NoError(t, printed.Close())
}

func TestTheRandomStateHasOneType(t *testing.T) {
	_, err := tenon.LoadBytes("m.relay", []byte("def @main(%tenon.random_state: float32) { %tenon.random_state }"))
	assert.ErrorContains(t, err, "Tensor[(2), uint64]")
}
