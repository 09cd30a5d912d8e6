package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

func TestTheOperatorRuns(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, tensor.Vector[float32](2, 4, 0, 100)))
	assert.Equal(t, "example.gate gives Tensor[(floordiv(n, 2)), float32], which is [1.000 4.000]\n", out.String())
}

func TestItsRelationIsCheckedWhenTheExtentIsKnown(t *testing.T) {
	err := run(io.Discard, tensor.Vector[float32](1, 2, 3))
	require.ErrorIs(t, err, ir.ErrShape)
	assert.Contains(t, err.Error(), "gate.relay:3:21: example.gate: the last axis must be even")
}

func TestThePassRewrites(t *testing.T) {
	m, err := parser.Parse("gate.relay", []byte(source))
	require.NoError(t, err)
	require.NoError(t, passes.Run(m, passes.Config{Passes: []passes.Pass{cancelNegations}}, cancelNegations.Name))
	assert.Contains(t, m.String(), "example.gate")
	assert.NotContains(t, m.String(), "negative")
}
