package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tensor"
)

func TestReadsWhatScikitLearnReads(t *testing.T) {
	test, err := tensor.ReadFile("test.npz")
	require.NoError(t, err)
	want, err := tensor.Data[int32](test["predicted"])
	require.NoError(t, err)

	var report strings.Builder
	got, err := classify(&report)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Regexp(t, `3[45]\d of 360 are right`, report.String())
}
