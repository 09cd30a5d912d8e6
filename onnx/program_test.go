package onnx_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/onnx"
)

func TestCompiledPrograms(t *testing.T) {
	type call struct {
		inputs []string
		y      string
	}
	for name, c := range map[string]struct {
		model        []byte
		compilations int
		calls        []call
	}{
		"a broken assumption": {onnx.Windows, 2, []call{
			{[]string{"float32[1,6,6]"}, "float32[2]"},
			{[]string{"float32[1,2,6]"}, "float32[1]"},
			{[]string{"float32[2,9,6]"}, "float32[4]"},
			{[]string{"float32[1,0,6]"}, "float32[0]"},
		}},
		"arms of two ranks": {onnx.SqueezeIfSingle, 2, []call{
			{[]string{"float32[1,2] 1 2"}, "float32[2] 1 2"},
			{[]string{"float32[2,2] 1 2 3 4"}, "float32[2,2] 1 2 3 4"},
			{[]string{"float32[1,2] 5 6"}, "float32[2] 5 6"},
		}},
		"a while loop": {onnx.Doubling, 1, []call{
			{[]string{"float32[] 1", "float32[] 100"}, "float32[] 128"},
			{[]string{"float32[] 3", "float32[] 0"}, "float32[] 3"},
		}},
		"a growing value": {onnx.Growing, 1, []call{
			{[]string{"int64[1] 7", "int64[] 3"}, "int64[4] 7 0 1 2"},
			{[]string{"int64[1] 7", "int64[] 1"}, "int64[2] 7 0"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			program, err := tenon.LoadFS(fstest.MapFS{"m.onnx": {Data: c.model}}, "m.onnx", tenon.WithPoison())
			require.NoError(t, err)
			defer program.Close()
			for _, call := range c.calls {
				inputs := tenon.Values{}
				for i, port := range program.Inputs() {
					inputs[port.Name] = onnx.Literal(call.inputs[i])
				}
				results, err := program.Run(t.Context(), inputs)
				require.NoError(t, err)
				want := onnx.Literal(call.y)
				assert.Equal(t, want.String(), results["y"].String())
				assert.Equal(t, string(want.Bytes()), string(results["y"].Bytes()))
			}
			assert.Equal(t, c.compilations, program.Compilations())
		})
	}
}
