package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// TestMain puts this command on the PATH, under the name cube.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cube": main}) }

func run(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "cube", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestTextHasTheOperator(t *testing.T) {
	assert.Contains(t, run(t, "run", "cube.relay"), "27")
}

func TestAModelHasTheOperator(t *testing.T) {
	folder := t.TempDir()
	model := filepath.Join(folder, "cube.onnx")
	compiled := filepath.Join(folder, "cube.tenon")
	weight := ox.Message(5, ox.TensorFields("x", tensor.Vector[float32](5)))
	require.NoError(t, os.WriteFile(model, ox.File(18, "y", weight, ox.Op("y = com.example.Cube(x)")), 0o644))
	assert.Contains(t, run(t, "fmt", model), "example.cube")
	run(t, "compile", model, "--output", compiled)
	assert.Contains(t, run(t, "run", compiled), "125")
}
