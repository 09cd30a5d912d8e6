package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

func TestAnONNXNodeBecomesTheOperator(t *testing.T) {
	model := ox.File(18, "y", ox.Input("x", "float32[n]"), ox.Op("y = com.example.Gate(x) slope=-2.0"))
	program, err := tenon.LoadBytes("gate.onnx", model)
	require.NoError(t, err)
	defer program.Close()
	out, err := program.Run(t.Context(), tenon.Values{"x": tensor.Vector[float32](2, 4, 0, -100)})
	require.NoError(t, err)
	y, err := tensor.Data[float32](out["y"])
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float32{1, 4}, y, 1e-6)
}
