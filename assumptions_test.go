package tenon_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
)

// Each model is printed for its first call. A later call that makes the model compile again is one
// that the text cannot run, so the text must have said so, and must refuse it.
func TestTextFromAModelSaysWhatItAssumes(t *testing.T) {
	for name, assumes := range map[string]string{
		"a rank depends on a shape":          `assumes=["input x has the shape (1, 2)"]`,
		"an axis is an input":                `assumes=["input axes has the shape (1) and the value [0]"]`,
		"one label has two sizes":            `assumes=["all axes labelled n have one extent"]`,
		"a small input breaks an assumption": `assumes=["n - 3 >= 0"]`,
		"a loop grows a value":               "",
	} {
		c := variantCases[name]
		model := loadONNX(t, c.model)
		example := tenon.WithExample(literals(model, c.calls[0].inputs...))
		for _, passNames := range [][]string{nil, {passes.Lower}} {
			var text string
			require.NoError(t, tenon.InspectBytes("m.onnx", c.model, passNames, func(m *ir.Module) error {
				text = m.String()
				return nil
			}, example))
			if assumes == "" {
				assert.NotContains(t, text, "assumes", name)
			}
			assert.Contains(t, text, assumes, name)

			program := load(t, text)
			for _, call := range c.calls {
				got, err := program.Run(t.Context(), literals(model, call.inputs...))
				if call.compilations > 1 {
					require.Error(t, err, name)
					break
				}
				assertGives(t, call.y)(got, err)
			}
		}
	}
}

func TestTextFromAModelNamesTheDefaultsThatItKeeps(t *testing.T) {
	model := ox.File(18, "y", ox.Input("k", "int32[]"), ox.Weight("k", "int32[] 2"), ox.Op("y = Neg(k)"))
	printed := func(example tenon.Values) (text string) {
		require.NoError(t, tenon.InspectBytes("m.onnx", model, nil, func(m *ir.Module) error {
			text = m.String()
			return nil
		}, tenon.WithExample(example)))
		return text
	}
	assert.Contains(t, printed(nil), `assumes=["these inputs keep their defaults: k"]`)
	assert.NotContains(t, printed(tenon.Values{"k": scalar(3)}), "assumes")
}
