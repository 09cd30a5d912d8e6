package onnx

import (
	"cmp"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// Short names, in which a graph reads like its text.
var (
	message         = onnxtest.Message
	text            = onnxtest.Text
	varint          = onnxtest.Varint
	float           = onnxtest.Float
	literal         = onnxtest.Literal
	header          = onnxtest.Header
	tensorFields    = onnxtest.TensorFields
	weight          = onnxtest.Weight
	external        = onnxtest.External
	input           = onnxtest.Input
	outputs         = onnxtest.Outputs
	attributeFields = onnxtest.AttributeFields
	op              = onnxtest.Op
	nodes           = onnxtest.Nodes
	body            = onnxtest.Body
	file            = onnxtest.File
	function        = onnxtest.Function
	statement       = onnxtest.Statement
)

func parse(t *testing.T, data []byte) *Model {
	t.Helper()
	m, err := Parse("m.onnx", data, nil)
	require.NoError(t, err)
	return m
}

type values = map[string]*tensor.Tensor

// specialised imports m, and tells it what it asks for.
func specialised(m *Model, inputs values) (*ir.Module, error) {
	known := Known{Shapes: map[string][]int{}, Values: values{}}
	for range 2*len(inputs) + 1 {
		module, err := m.Import(known)
		need, ok := errors.AsType[*NeedError](err)
		if !ok {
			return module, err
		}
		for _, name := range need.Shapes {
			known.Shapes[name] = inputs[name].Shape()
		}
		for _, name := range need.Values {
			known.Values[name] = inputs[name]
		}
	}
	return nil, errors.New("the importer asks for what it has been given")
}

// expect runs m on literals, one for each input, and compares the results with others.
func expect(t *testing.T, m *Model, given []string, want ...string) *ir.Module {
	t.Helper()
	inputs := values{}
	for i, in := range m.Inputs() {
		inputs[in.Name] = literal(given[i])
	}
	module, err := specialised(m, inputs)
	require.NoError(t, err)
	results, err := interp.Run(module, inputs)
	require.NoError(t, err)
	require.Len(t, results, len(want))
	for i, got := range results {
		w := literal(want[i])
		require.Equal(t, w.String(), got.String(), "output %d", i)
		for j := range w.Len() {
			if x := w.At(j).Float(); w.DType().IsFloat() && !math.IsInf(x, 0) {
				assert.InDelta(t, x, got.At(j).Float(), 2e-5*max(math.Abs(x), 1), "output %d, element %d", i, j)
			} else {
				assert.Equal(t, w.At(j), got.At(j), "output %d, element %d", i, j)
			}
		}
	}
	return module
}

// census counts the bindings of a module by their operators, or by "if" and "fn".
func census(m *ir.Module) map[string]int {
	counts := map[string]int{}
	for v := range m.Def(ir.Main).Fn.Body.Walk() {
		var name string
		switch e := v.Expr.(type) {
		case *ir.Apply:
			name = e.Name
		case *ir.If:
			name = "if"
		case *ir.Function:
			name = "fn"
		}
		counts[cmp.Or(name, "other")]++
	}
	return counts
}
