package infer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/infer"
)

func TestANetworkDeeperThanTheLimitOnRoundsGetsItsWeights(t *testing.T) {
	const layers = 300
	var params, body strings.Builder
	for i := range layers {
		fmt.Fprintf(&params, ", %%w%d, %%b%[1]d", i)
		fmt.Fprintf(&body, "let %%x = nn.relu(nn.bias_add(nn.dense(%%x, tanh(%%w%d), units=%d), %%b%[1]d));\n", i, i+2)
	}
	m := parse(t, fmt.Sprintf("def @main(%%x: Tensor[(batch, 1), float32]%s) {\n%s%%x }", &params, &body))
	require.NoError(t, infer.Module(m))
	assert.Equal(t, "Tensor[(301, 300), float32]", m.Def(ir.Main).Fn.Params[2*layers-1].Type.String())
}
