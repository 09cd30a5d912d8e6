package onnx

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

func TestAModelIsToldFromText(t *testing.T) {
	model := ox.File(18, "y", ox.Input("x", "float32[1]"), ox.Op("y = Neg(x)"))
	version := ox.Varint(irVersionField, 10)
	assert.True(t, IsModel(slices.Concat(version, model)))
	assert.True(t, IsModel(slices.Concat(model, version)), "the version comes last")
	assert.True(t, IsModel(slices.Concat(version, model[:9])), "it is cut short")
	for _, text := range []string{"", "1", " 1", "(1, 2)", "\n\ndef @main() { 1 }", `#[version = "0.0.5"]`, "// A comment\n1", "\uFEFF1"} {
		assert.False(t, IsModel([]byte(text)), text)
	}
}
