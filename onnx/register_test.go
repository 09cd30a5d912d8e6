package onnx_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

// scale gives x * factor + bias, and then x itself. The bias is optional.
func scale(b *ir.Builder, n onnx.Node) []*ir.Value {
	n.Require("factor")
	x := n.Input(0)
	y := ops.Multiply.Of(b, x, ops.Float(x.DType(), n.Float("factor", 0)))
	if bias := n.OptionalInput(1); bias != nil {
		y = ops.Add.Of(b, y, bias)
	}
	return []*ir.Value{y, x}
}

// describe gives a vector of what it has read from the node.
func describe(_ *ir.Builder, n onnx.Node) []*ir.Value {
	facts := []int64{
		int64(n.Opset()), int64(n.NumInputs()), int64(n.NumOutputs()), n.ConstantInput(0).At(0).Int(),
		n.Int("count", -1), int64(len(n.Text("mode", "?"))), int64(len(n.Floats("weights"))), int64(len(n.Texts("names"))),
	}
	outputs := []*ir.Value{ir.NewConst(tensor.Vector(append(facts, n.Ints("axes")...)...))}
	return append(outputs, n.Tensor("table"))
}

func init() {
	onnx.Register("test", "Scale", scale)
	onnx.Register("local", "Scale", scale)
	onnx.Register("test", "Describe", describe)
	onnx.Register("ai.onnx", "TestScale", scale)
}

func runRegistered(file []byte, known onnx.Known) ([]*tensor.Tensor, error) {
	model, err := onnx.Parse("m.onnx", file, nil)
	if err != nil {
		return nil, err
	}
	module, err := model.Import(known)
	if err != nil {
		return nil, err
	}
	return interp.Run(module, map[string]*tensor.Tensor{"x": tensor.Vector[float32](1, 2)})
}

func modelOf(results string, fields ...[]byte) []byte {
	return ox.File(18, results, ox.Input("x", "float32[2]"), slices.Concat(fields...))
}

func TestARegisteredOperatorIsImported(t *testing.T) {
	identity := ox.Function("Scale", "a", "b", ox.Statement("b = Identity(a)"))
	for name, file := range map[string][]byte{
		"one output":         modelOf("y", ox.Op("y = test.Scale(x) factor=3.0")),
		"optional input":     modelOf("y", ox.Op("y = test.Scale(x, x) factor=2.0")),
		"two outputs":        modelOf("y", ox.Op("a, b = test.Scale(x) factor=2.0"), ox.Op("y = Add(a, b)")),
		"the default domain": modelOf("y", ox.Op("y = TestScale(x) factor=3.0")),
		"over a function":    append(modelOf("y", ox.Op("y = local.Scale(x) factor=3.0")), identity...),
	} {
		got, err := runRegistered(file, onnx.Known{})
		require.NoError(t, err, name)
		assert.Equal(t, tensor.Vector[float32](3, 6).Bytes(), got[0].Bytes(), name)
	}
}

func TestAConverterReadsItsNode(t *testing.T) {
	table := ox.Message(5, ox.Text(1, "table"), ox.Message(5, ox.TensorFields("", tensor.Vector[int64](9))))
	file := modelOf("y, z", ox.Op("y, z = test.Describe(x) count=5000000000 mode=abc weights=0.5,1.5 names=a axes=7,8", table))
	file = append(file, ox.Message(8, ox.Text(1, "test"), ox.Varint(2, 4))...)

	_, err := runRegistered(file, onnx.Known{})
	need, ok := errors.AsType[*onnx.NeedError](err)
	require.True(t, ok, "got %v", err)
	assert.Equal(t, []string{"x"}, need.Values)

	got, err := runRegistered(file, onnx.Known{Values: map[string]*tensor.Tensor{"x": tensor.Vector[float32](1, 2)}})
	require.NoError(t, err)
	assert.Equal(t, tensor.Vector[int64](4, 1, 2, 1, 5000000000, 3, 2, 1, 7, 8).Bytes(), got[0].Bytes())
	assert.Equal(t, tensor.Vector[int64](9).Bytes(), got[1].Bytes())
}

func TestAConvertersErrorsNameTheNode(t *testing.T) {
	for node, want := range map[string]string{
		"y = test.Scale(x)":                   `node "y" (test.Scale): attribute "factor" is missing`,
		"y = test.Scale(x) factor=big":        `attribute "factor" has the wrong type`,
		"y = test.Scale(x) factor=1.0 axis=1": `unsupported attribute "axis"`,
		"y = test.Scale() factor=1.0":         "input 0 is missing",
		"a, b, y = test.Scale(x) factor=1.0":  `output 2, "y", is not one that the operator gives`,
		"a, y = test.Describe(w)":             `its converter gives no tensor for output 1, "y"`,
		"y = test.Describe(w) table=1":        `attribute "table" must be a tensor`,
		"y = other.Scale(x) factor=1.0":       "unsupported operators: other.Scale",
	} {
		weight := ox.Message(5, ox.TensorFields("w", tensor.Vector[int64](1)))
		_, err := runRegistered(modelOf("y", weight, ox.Op(node)), onnx.Known{})
		require.ErrorContains(t, err, want, node)
	}
}

func TestBadRegistrationsPanic(t *testing.T) {
	assert.PanicsWithValue(t, `onnx.Register: operator "TestScale" is registered twice`, func() { onnx.Register("", "TestScale", scale) })
	assert.Panics(t, func() { onnx.Register("test", "", scale) })
	assert.Panics(t, func() { onnx.Register("test", "Nil", nil) })
}
