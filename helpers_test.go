package tenon_test

import (
	"maps"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// encoder is a transformer layer over a table of tokens.
const encoder = `
def @main(%ids: Tensor[(batch, seq), int64], %table: Tensor[(40, 16), float32], %qkv: Tensor[(48, 16), float32],
          %gain: Tensor[(16), float32], %out: Tensor[(20, 16), float32]) {
  let %x = take(%table, %ids, axis=0);
  let %parts = split(nn.dense(nn.layer_norm(%x, %gain, %gain), %qkv), indices_or_sections=3, axis=2);
  let %weights = nn.softmax(nn.batch_matmul(%parts.0, %parts.1, transpose_b=True) * 0.25f);
  tanh(nn.dense(%x + nn.batch_matmul(%weights, %parts.2), %out))
}`

func encoderWeights(t testing.TB) tenon.Values {
	return tenon.Values{"table": wave(t, 40, 16), "qkv": wave(t, 48, 16), "gain": wave(t, 16), "out": wave(t, 20, 16)}
}

func tokens(t testing.TB, batch, seq int) tenon.Values {
	ids := make([]int64, batch*seq)
	for i := range ids {
		ids[i] = int64(7*i) % 40
	}
	x, err := tensor.New(ids, batch, seq)
	require.NoError(t, err)
	return tenon.Values{"ids": x}
}

// wave returns floats between -0.5 and 0.5 that do not repeat.
func wave(t testing.TB, shape ...int) *tensor.Tensor {
	x, err := tensor.Zeros(tensor.Float32, shape...)
	require.NoError(t, err)
	for i := range x.Len() {
		x.Set(i, tensor.FloatScalar(tensor.Float32, math.Sin(float64(i*i+len(shape)))/2))
	}
	return x
}

func scalar(n int32) *tensor.Tensor { return tensor.FromScalar(tensor.Vector(n).At(0)) }

func load(t testing.TB, source string, options ...tenon.Option) *tenon.Program {
	program, err := tenon.LoadBytes("test.relay", []byte(source), options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, program.Close()) })
	return program
}

func newRunner(t testing.TB, program *tenon.Program) *tenon.Runner {
	r, err := program.NewRunner()
	require.NoError(t, err)
	return r
}

// evaluate returns the first result of the plain evaluator.
func evaluate(t testing.TB, source string, groups ...tenon.Values) *tensor.Tensor {
	m, err := parser.Parse("test.relay", []byte(source))
	require.NoError(t, err)
	require.NoError(t, passes.Infer(m))
	inputs := tenon.Values{}
	for _, group := range groups {
		maps.Copy(inputs, group)
	}
	results, err := interp.Run(m, inputs)
	require.NoError(t, err)
	return results[0]
}

func floats(t testing.TB, x *tensor.Tensor) []float32 {
	data, err := tensor.Data[float32](x)
	require.NoError(t, err)
	return data
}

func assertClose(t testing.TB, want, got *tensor.Tensor) {
	require.Equal(t, want.String(), got.String())
	assert.InDeltaSlice(t, floats(t, want), floats(t, got), 1e-5)
}
