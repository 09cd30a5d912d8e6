package tenon_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/formattest"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// Between them, these files have each packing, each construct of the language and each kind of variant
// and of state.
func TestReleasedFilesStillRun(t *testing.T) {
	formattest.Check(t, "programs", func() (samples []formattest.Sample) {
		add := func(name string, program *tenon.Program, runs ...tenon.Values) {
			samples = append(samples, formattest.Sample{Name: name, Program: program, Runs: runs})
		}
		weights, x := tenon.WithWeights(encoderWeights(t)), wave(t, 4)
		yes, no := ox.Literal("bool[] 1"), ox.Literal("bool[] 0")
		add("encoder", load(t, encoder, weights), tokens(t, 1, 5), tokens(t, 3, 20))
		add("encoder under a limit", limitedEncoder(t, 48<<10), tokens(t, 9, 60))
		add("structures", load(t, structures), tenon.Values{"x": x, "flag": yes}, tenon.Values{"x": x, "flag": no})
		add("filling", load(t, filling), tenon.Values{"x": x, "last": scalar(3), "keep": yes})
		add("tiled", load(t, tiledText(t)), tenon.Values{"x": wave(t, 64, 16)})

		for name, c := range variantCases {
			program := loadONNX(t, c.model)
			var runs []tenon.Values
			for _, call := range c.calls {
				runs = append(runs, literals(program, call.inputs...))
			}
			_, err := program.Run(t.Context(), runs[0])
			require.NoError(t, err)
			add(name, program, runs...)
		}

		layer := func(input, nodes string, w *tensor.Tensor, options ...tenon.Option) *tenon.Program {
			return loadONNX(t, ox.File(18, "y", ox.Input("x", input), ox.Message(5, ox.TensorFields("w", w)), ox.Nodes(nodes)), options...)
		}
		as := func(d tensor.DType, x *tensor.Tensor, scale, zero float64) *tensor.Tensor {
			y, err := tensor.Zeros(d, x.Shape()...)
			require.NoError(t, err)
			for i := range x.Len() {
				y.Set(i, tensor.FloatScalar(d, x.At(i).Float()*scale+zero))
			}
			return y
		}
		rows, w := wave(t, 3, 24), wave(t, 24, 20)
		add("bfloat16", layer("float32[n,24]", "y = MatMul(x, w)", w, tenon.WithPrecision(tensor.BFloat16)), tenon.Values{"x": rows})
		add("float16", layer("float32[n,24]", "v = Cast(w) to=1\n y = MatMul(x, v)", as(tensor.Float16, w, 1, 0)), tenon.Values{"x": rows})
		add("int8", layer("uint8[n,24]", "y = MatMulInteger(x, w)", as(tensor.Int8, w, 250, 0)), tenon.Values{"x": as(tensor.Uint8, rows, 250, 128)})
		add("square window", layer("float32[n,32,24,24]", "y = Conv(x, w)", wave(t, 32, 32, 3, 3)), tenon.Values{"x": wave(t, 1, 32, 24, 24)})
		for taps, channels := range map[int]int{3: 48, 5: 32, 7: 80} { // Enough for Winograd's packings to be chosen.
			program := layer(fmt.Sprintf("float32[n,%d,64]", channels), "y = Conv(x, w)", wave(t, channels, channels, taps))
			add(fmt.Sprint("window of ", taps), program, tenon.Values{"x": wave(t, 1, channels, 64)})
		}
		for cell, gates := range map[string]int{"RNN": 1, "GRU": 3, "LSTM": 4} {
			layers := ox.File(18, "y,h", ox.Input("x", "float32[n,b,4]"), ox.Input("lengths", "int32[b]"),
				weightOf("w", wave(t, 2, 5*gates, 4)), weightOf("r", wave(t, 2, 5*gates, 5)), weightOf("bias", wave(t, 2, 10*gates)),
				ox.Nodes("y,h = "+cell+"(x, w, r, bias, lengths) hidden_size=5 direction=bidirectional"))
			add(cell, loadONNX(t, layers), tenon.Values{"x": wave(t, 6, 2, 4), "lengths": tensor.Vector[int32](6, 3)})
		}
		loop := loadONNX(t, ox.File(18, "y,all", ox.Input("most", "int64[]"), ox.Input("x", "float32[]"), ox.Weight("limit", "float32[] 20"), ox.Weight("yes", "bool[] 1"),
			ox.Op("y,all = Loop(most, yes, x)", ox.Body("body", "i, more, v", "again, w, v", ox.Nodes("w = Add(v, v)\n again = Less(w, limit)")))))
		add("loop", loop, literals(loop, "int64[] 3", "float32[] 1"), literals(loop, "int64[] 50", "float32[] 1"))
		for name, m := range statefuls {
			steps := []tenon.Values{m.step(t, 0, 4), m.step(t, 4, 1), m.step(t, 5, 1), m.step(t, 6, 2)}
			add("state of "+name, m.load(t, true), steps...)
			if name == "Attention" {
				add("state in float16", m.load(t, true, tenon.WithStatePrecision(tensor.Float16)), steps...)
			}
		}
		return samples
	})
}
