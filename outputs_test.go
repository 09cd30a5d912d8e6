package tenon_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/ir"
)

func outputNames(program *tenon.Program) (names []string) {
	for _, port := range program.Outputs() {
		names = append(names, port.Name)
	}
	return names
}

func savedBytes(t *testing.T, program *tenon.Program) []byte {
	var file bytes.Buffer
	require.NoError(t, program.SaveTo(t.Context(), &file))
	return file.Bytes()
}

func TestChosenOutputsPruneThePlan(t *testing.T) {
	model := ox.File(18, "big,y,z", ox.Input("x", "float32[n,2]"), ox.Weight("w", "float32[2,4096]"),
		ox.Nodes("wide = MatMul(x, w)\n big = Softmax(wide)\n y = Neg(x)\n z = Abs(x)"))
	text := `
def @wide(%x: Tensor[(n, 2), float32], %w: Tensor[(4096, 2), float32]) { nn.softmax(nn.dense(%x, %w)) }
def @main(%x: Tensor[(n, 2), float32], %w, outputs=["big", "y", "z"])
    -> (Tensor[(n, 4096), float32], (Tensor[(n, 2), float32], Tensor[(n, 2), float32])) {
  let %pair = (negative(%x), abs(%x));
  (@wide(%x, %w), %pair)
}`
	choice := tenon.WithOutputs("z", "y")
	for name, program := range map[string]*tenon.Program{
		"model": loadONNX(t, model, choice),
		"text":  load(t, text, choice, tenon.WithWeights(tenon.Values{"w": wave(t, 4096, 2)})),
	} {
		assert.Equal(t, []string{"z", "y"}, outputNames(program), name)
		need, err := program.Memory(tenon.Dims{"n": 100})
		require.NoError(t, err, name)
		assert.EqualValues(t, 2*100*2*4, need.OutputBytes, name)
		assert.Zero(t, need.ArenaBytes+need.WeightBytes, name)
		results, err := program.Run(t.Context(), literals(program, "float32[1,2] 3 -4"))
		assertGives(t, "float32[1,2] -3 4")(results, err)
		assert.Equal(t, []float32{3, 4}, floats(t, results["z"]), name)
		assert.Len(t, results, 2, name)
	}
}

func TestAnOutputThatIsNotChosenNeedNotBeSupported(t *testing.T) {
	model := ox.File(18, "y,z", ox.Input("x", "float32[1]"), ox.Nodes("y = Neg(x)\n z = com.example.Unheard(y)"))
	program := loadONNX(t, model, tenon.WithOutputs("y"))
	assertGives(t, "float32[1] -3")(program.Run(t.Context(), literals(program, "float32[1] 3")))
}

func TestBadChoicesOfOutputs(t *testing.T) {
	model := ox.File(18, "logits,y", ox.Input("x", "float32[1]"), ox.Nodes("y = Neg(x)\n logits = Abs(x)"))
	text := []byte(`def @main(%x: float32, outputs=["logits", "y"]) { (abs(%x), negative(%x)) }`)
	compiled := savedBytes(t, loadONNX(t, model))
	for name, file := range map[string][]byte{"m.onnx": model, "m.relay": text, "m.tenon": compiled} {
		_, err := tenon.LoadBytes(name, file, tenon.WithOutputs("logit"))
		require.ErrorIs(t, err, tenon.ErrInput)
		require.ErrorContains(t, err, `there is no output "logit"; did you mean logits?`)
	}
	_, err := tenon.LoadBytes("m.onnx", model, tenon.WithOutputs("y"), tenon.WithOutputs("y"))
	require.ErrorContains(t, err, `output "y" is chosen twice`)
	_, err = tenon.LoadBytes("m.tenon", compiled, tenon.WithOutputs("y"))
	assert.ErrorContains(t, err, "choose them when it is compiled")
}

// The file holds the model, since the rank of y depends on the input.
func TestACompiledFileKeepsItsChoiceOfOutputs(t *testing.T) {
	model := ox.File(18, "z,y", ox.Input("x", "float32[n,2]"), ox.Nodes("y = Squeeze(x)\n z = Abs(x)"))
	file := savedBytes(t, loadONNX(t, model, tenon.WithOutputs("y")))
	for _, choice := range [][]string{nil, {"y"}} {
		program := load(t, string(file), tenon.WithOutputs(choice...))
		results, err := program.Run(t.Context(), literals(program, "float32[1,2] 3 4"))
		assertGives(t, "float32[2] 3 4")(results, err)
		assert.Len(t, results, 1)
	}
}

func TestMetadataSurvivesCompilingAndPrinting(t *testing.T) {
	want := tenon.Metadata{
		Producer: "exporter", ProducerVersion: "2.1", Version: 7, Description: "Two\nlines",
		Properties: map[string]string{"names": `{0: "猫"}`, "if": "", "": "\xff"}, Labels: map[string][]string{},
	}
	about := slices.Concat(ox.Text(2, want.Producer), ox.Text(3, want.ProducerVersion), ox.Varint(5, 7), ox.Text(6, want.Description))
	for key, value := range want.Properties {
		about = append(about, ox.Message(14, ox.Text(1, key), ox.Text(2, value))...)
	}
	plain := slices.Concat(ox.File(18, "y", ox.Input("x", "float32[n]"), ox.Op("y = Neg(x)")), about)
	for _, model := range [][]byte{plain, slices.Concat(squeezing, about)} {
		program := loadONNX(t, model)
		assert.Equal(t, want, program.Metadata())
		assert.Equal(t, want, load(t, string(savedBytes(t, program))).Metadata())
	}
	require.NoError(t, tenon.InspectBytes("m.onnx", plain, nil, func(m *ir.Module) error {
		assert.Equal(t, want, load(t, m.String()).Metadata())
		return nil
	}))
}
