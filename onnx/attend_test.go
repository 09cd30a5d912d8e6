package onnx

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/passes"
)

func TestAttentionOperatorsBecomeOneKernel(t *testing.T) {
	for _, line := range []string{
		"y = Attention(q, k, v, flags) q_num_heads=4 kv_num_heads=2 is_causal=1",
		"y = Attention(q, k, v, bias, , , lengths) q_num_heads=4 kv_num_heads=1 scale=0.3 is_causal=1",
		"y = com.microsoft.MultiHeadAttention(q, q, q, , last, bias) num_heads=4 unidirectional=1",
		"y = com.microsoft.GroupQueryAttention(q, k, v, , , last, total, , , , bias, sinks) num_heads=4 kv_num_heads=2 local_window_size=5",
	} {
		t.Run(line, func(t *testing.T) {
			shared := "float32[b,n,16]"
			if strings.Contains(line, "kv_num_heads=1") {
				shared = "float32[b,n,8]"
			}
			module, err := parse(t, file(24, "y", input("q", "float32[b,n,32]"), input("k", shared), input("v", shared),
				input("flags", "bool[b,1,n,n]"), input("bias", "float32[b,1,n,n]"), input("lengths", "int64[b]"),
				input("last", "int32[b]"), input("total", "int32[]"), input("sinks", "float32[4]"), op(line))).Import(Known{})
			require.NoError(t, err)
			require.NoError(t, passes.Run(module, passes.Config{}, "decompose", "simplify", "fold", "norms", "attention"))
			assert.Equal(t, 1, census(module)["kernel.attention"])
			assert.Zero(t, census(module)["kernel.matmul"])
		})
	}
}

func TestFlexAttentionAppliesItsSubgraphs(t *testing.T) {
	m := parse(t, file(26, "y", input("q", "float32[1,2,1,1]"), input("k", "float32[1,1,2,1]"), input("v", "float32[1,1,2,1]"),
		weight("bias", "float32[2,1,2] 0 -inf -inf 0"),
		op("y = ai.onnx.preview.FlexAttention(q, k, v)",
			body("score_mod", "scores", "masked", op("masked = Add(scores, bias)")),
			body("prob_mod", "weights", "doubled", op("doubled = Add(weights, weights)")))))
	expect(t, m, []string{"float32[1,2,1,1] 1 2", "float32[1,1,2,1] 3 4", "float32[1,1,2,1] 5 6"}, "float32[1,2,1,1] 10 12")
}
