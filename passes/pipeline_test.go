package passes

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func TestThePipelineKeepsItsOrderings(t *testing.T) {
	all := slices.Concat(requiredOrder, preferredOrder)
	require.NoError(t, checkOrder(Pipeline(), all))
	for _, o := range all {
		assert.Subset(t, Config{}.names(), []string{o.first, o.then})
	}
}

func module(t *testing.T) *ir.Module {
	m, err := parser.Parse("in.relay", []byte(`def @main(%x: Tensor[(3), float32]) { let %y = exp(%x); tanh(%y) }`))
	require.NoError(t, err)
	return m
}

func TestAPipelineOutOfOrderIsRefused(t *testing.T) {
	pipeline := Pipeline()
	at := slices.IndexFunc(pipeline, func(p Pass) bool { return p.Name == "schedule" })
	pipeline[at], pipeline[at+1] = pipeline[at+1], pipeline[at]
	_, err := Compile(module(t), Config{Passes: pipeline})
	assert.EqualError(t, err, "the pass schedule must come before plan-memory: a plan holds for one order of the kernels")
}

func TestVerifyNamesThePassThatBrokeTheModule(t *testing.T) {
	for message, spoil := range map[string]func(body *ir.Block){
		"%y is used where it is not in scope": func(body *ir.Block) { slices.Reverse(body.Bindings) },
		"%y is bound twice":                   func(body *ir.Block) { body.Bindings = append(body.Bindings, body.Bindings[0]) },
		"%y has the type Tensor[(4), float32]": func(body *ir.Block) {
			body.Bindings[0].Type = types.Tensor{Shape: types.Ints(4), DType: tensor.Float32}
		},
	} {
		broken := Pass{Name: "broken", Run: func(m *ir.Module, _ Config) error {
			spoil(m.Def(ir.Main).Fn.Body)
			return nil
		}}
		_, err := Compile(module(t), Config{Passes: slices.Insert(Pipeline(), 2, broken), Verify: true})
		require.ErrorContains(t, err, "the pass broken left a faulty module")
		assert.ErrorContains(t, err, message)
	}
}
