package tenon_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

// The first key's score is 64 terms of 2⁻¹², each too small to change the mask of -10000 by itself.
func TestALargeMaskIsAddedToTheWholeScore(t *testing.T) {
	model := ox.File(18, "y", ox.Input("q", "float32[24,64]"), ox.Input("k", "float32[64,2]"), ox.Input("v", "float32[2,1]"),
		ox.Input("mask", "float32[1,2]"), ox.Nodes("s = MatMul(q, k)\n m = Add(s, mask)\n p = Softmax(m)\n y = MatMul(p, v)"))
	program, err := tenon.LoadBytes("m.onnx", model)
	require.NoError(t, err)
	defer program.Close()
	results, err := program.Run(t.Context(), literals(program,
		"float32[24,64]"+strings.Repeat(" 0.015625", 24*64), "float32[64,2]"+strings.Repeat(" 0.015625 0", 64),
		"float32[2,1] 1 0", "float32[1,2] -10000 -10000"))
	require.NoError(t, err)
	assert.InDelta(t, 1/(1+math.Exp(-1.0/64)), results["y"].At(0).Float(), 1e-6)
}
