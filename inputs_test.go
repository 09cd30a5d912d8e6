package tenon_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/internal/testing/allocs"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

func portNames(ports []tenon.Port) (names []string) {
	for _, port := range ports {
		names = append(names, port.Name)
	}
	return names
}

// named returns inputs from pairs of a name and a literal.
func named(pairs ...string) tenon.Values {
	inputs := tenon.Values{}
	for i := 0; i < len(pairs); i += 2 {
		inputs[pairs[i]] = ox.Literal(pairs[i+1])
	}
	return inputs
}

func assertRunIntoAllocatesNothing(t *testing.T, program *tenon.Program, inputs tenon.Values) {
	t.Helper()
	runner, outputs := newRunner(t, program), tenon.Values{}
	ctx := t.Context()
	run := func() {
		if err := runner.RunInto(ctx, inputs, outputs); err != nil {
			t.Error(err)
		}
	}
	for range 4 { // Enough for a device to capture the run.
		run()
	}
	assert.Zero(t, allocs.PerRun(10, run))
}

// scaling has a required input x, and defaults for the matrix w and for gain.
var scaling = ox.File(18, "y", ox.Input("w", "float32[2,m]"), ox.Input("x", "float32[n,2]"), ox.Input("gain", "float32[]"),
	ox.Weight("w", "float32[2,2] 0 1 1 0"), ox.Weight("gain", "float32[] 2"), ox.Nodes("p = MatMul(x, w)\n y = Mul(p, gain)"))

func TestARunMayOverrideADefault(t *testing.T) {
	const x = "float32[1,2] 1 2"
	source := loadONNX(t, scaling)
	for _, program := range []*tenon.Program{reload(t, source), source, reload(t, reload(t, source))} {
		assert.Equal(t, []string{"x"}, portNames(program.Inputs()))
		assert.Equal(t, []string{"w", "gain"}, portNames(program.OptionalInputs()))
		for range 2 {
			assertGives(t, "float32[1,2] 4 2")(program.Run(t.Context(), named("x", x)))
			assertGives(t, "float32[1,2] 10 5")(program.Run(t.Context(), named("x", x, "gain", "float32[] 5")))
			assertGives(t, "float32[1,2] 6 3")(program.Run(t.Context(), named("x", x, "gain", "float32[1] 3")))
			assertGives(t, "float32[1,1] 22")(program.Run(t.Context(), named("x", x, "w", "float32[2,1] 3 4")))
			assertGives(t, "float32[1,1] -11")(program.Run(t.Context(), named("x", x, "w", "float32[2,1] 3 4", "gain", "float32[] -1")))
		}
	}
	assert.Equal(t, 4, source.Compilations(), "one for each set of inputs")
	assertRunIntoAllocatesNothing(t, load(t, string(saved(t, source))), named("x", x, "gain", "float32[1] 3"))

	for want, inputs := range map[string]tenon.Values{
		`there is no input "gian"; did you mean gain?`: named("x", x, "gian", "float32[] 5"),
		`input "gain" is int32`:                        named("x", x, "gain", "int32[] 5"),
		`input "gain" is nil`:                          {"x": ox.Literal(x), "gain": nil},
		`input "x" is missing`:                         named("gain", "float32[] 5"),
	} {
		_, err := source.Run(t.Context(), inputs)
		require.ErrorIs(t, err, tenon.ErrInput)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "gain: float32, which has a default")
	}
}

func TestADefaultIsPackedAtLoad(t *testing.T) {
	counter.Take()
	program := loadONNX(t, scaling, tenon.WithDevice("counted-host"), tenon.WithWeights(named("gain", "float32[] 1")))
	assert.Positive(t, counter.Take().Launches)
	assert.Equal(t, []string{"w"}, portNames(program.OptionalInputs()), "a weight is no longer an input")
}

func TestADefaultMayDecideAShape(t *testing.T) {
	program := loadONNX(t, ox.File(18, "y", ox.Input("x", "int32[2,2]"), ox.Input("axes", "int64[1]"), ox.Weight("axes", "int64[1] 0"),
		ox.Op("y = ReduceSum(x, axes) keepdims=0")))
	const x = "int32[2,2] 1 2 3 4"
	for range 2 {
		assertGives(t, "int32[2] 3 7")(program.Run(t.Context(), named("x", x, "axes", "int64[1] 1")))
		assertGives(t, "int32[2] 4 6")(program.Run(t.Context(), named("x", x)))
	}
}

func TestACompiledFileTakesLargeDefaultsForWeights(t *testing.T) {
	w := wave(t, 600, 600)
	model := ox.File(18, "y", ox.Input("x", "float32[1,600]"), ox.Input("w", "float32[600,600]"),
		ox.Message(5, ox.TensorFields("w", w)), ox.Op("y = MatMul(x, w)"))
	source := loadONNX(t, model)
	assert.Less(t, len(saved(t, source)), len(w.Bytes())*11/10)
	inputs := tenon.Values{"x": wave(t, 1, 600), "w": w}
	_, err := reload(t, source).Run(t.Context(), inputs)
	require.ErrorContains(t, err, `there is no input "w"`)

	want, err := source.Run(t.Context(), inputs)
	require.NoError(t, err)
	got, err := reload(t, source).Run(t.Context(), inputs)
	require.NoError(t, err)
	assertClose(t, want["y"], got["y"])
}

func TestAScalarMayHaveOneElement(t *testing.T) {
	program := loadONNX(t, ox.File(18, "y", ox.Input("x", "int32[2,2]"), ox.Input("axis", "int64[]"), ox.Op("y = CumSum(x, axis)")))
	const x = "int32[2,2] 1 2 3 4"
	for _, shape := range []string{"[1]", "[]", "[1,1]"} {
		assertGives(t, "int32[2,2] 1 3 3 7")(program.Run(t.Context(), named("x", x, "axis", "int64"+shape+" 1")))
		assertGives(t, "int32[2,2] 1 2 4 6")(program.Run(t.Context(), named("x", x, "axis", "int64"+shape+" 0")))
	}
	assert.Equal(t, 2, program.Compilations())
	_, err := program.Run(t.Context(), named("x", x, "axis", "int64[2] 0 1"))
	require.ErrorIs(t, err, tenon.ErrInput)

	out, err := load(t, subtraction, tenon.WithWeights(named("b", "int32[1] 3"))).Run(t.Context(), named("a", "int32[1] 5"))
	require.NoError(t, err)
	assert.Equal(t, scalar(2).Bytes(), out["output0"].Bytes())
	assert.Empty(t, out["output0"].Shape())
}

func TestMainTakesTuples(t *testing.T) {
	const source = `def @main(%x: Tensor[(n), float32], %state: (Tensor[(n), float32], (Tensor[(m), float32], float32))) {
  (%x - %state.0, (%state.1.0 * %state.1.1, %state.0))
}`
	inputs := named("x", "float32[2] 5 7", "state.0", "float32[2] 1 2", "state.1.0", "float32[3] 1 2 3", "state.1.1", "float32[] 2")
	check := func(t *testing.T, program *tenon.Program, inputs tenon.Values) {
		for range 4 {
			out, err := program.Run(t.Context(), inputs)
			require.NoError(t, err)
			for i, want := range [][]float32{{4, 5}, {2, 4, 6}, {1, 2}} {
				assert.Equal(t, want, floats(t, out[fmt.Sprint("output", i)]))
			}
		}
	}
	testdevice.Each(t, func(t *testing.T, device string) {
		program := load(t, source, tenon.WithDevice(device))
		assert.Equal(t, []string{"x", "state.0", "state.1.0", "state.1.1"}, portNames(program.Inputs()))
		check(t, program, inputs)
		check(t, reload(t, program, tenon.WithDevice(device), tenon.WithPoison()), inputs)
	})

	program := load(t, source, tenon.WithMemoryCap(1<<20), tenon.WithArenaLimit(1<<20))
	assertRunIntoAllocatesNothing(t, program, inputs)
	need, err := program.Memory(tenon.Dims{"n": 2, "m": 3})
	require.NoError(t, err)
	assert.EqualValues(t, 4*(2+2+3+1), need.InputBytes)

	weights := tenon.WithWeights(tenon.Values{"state.1.1": inputs["state.1.1"]})
	delete(inputs, "state.1.1")
	check(t, load(t, source, weights), inputs)
	check(t, reload(t, program, weights), inputs)
	_, err = program.Run(t.Context(), inputs)
	assert.ErrorContains(t, err, `input "state.1.1" is missing`)
}

func TestAShapeErrorShowsTheCallersSizesFirst(t *testing.T) {
	// Each pooling nests the expression for the extent, and the sum needs the two extents to match.
	var nodes strings.Builder
	nodes.WriteString("p0 = Identity(x)\n")
	for i := range 6 {
		fmt.Fprintf(&nodes, "q%d = MaxPool(p%[1]d) kernel_shape=3,3 strides=2,2 pads=1,1,1,1\n p%d = Concat(q%[1]d, q%[1]d) axis=2\n", i, i+1)
	}
	program := loadONNX(t, ox.File(18, "y", ox.Input("x", "float32[1,1,h,w]"), ox.Input("skip", "float32[1,1,a,b]"), ox.Nodes(nodes.String()+"y = Add(p6, skip)")))
	_, err := program.Run(t.Context(), tenon.Values{"x": wave(t, 1, 1, 9, 300), "skip": wave(t, 1, 1, 3, 3)})
	require.ErrorIs(t, err, tenon.ErrShape)
	assert.Regexp(t, `^given x \(1, 1, 9, 300\), skip \(1, 1, 3, 3\): m.onnx: node "y" \(Add\): `, err.Error())
	assert.Less(t, len(err.Error()), 400)

	_, err = program.Memory(tenon.Dims{"h": 9, "w": 300, "a": 3, "b": 3})
	require.ErrorIs(t, err, tenon.ErrShape)
	assert.True(t, strings.HasPrefix(err.Error(), `given a = 3, b = 3, h = 9, w = 300: m.onnx: node "y" (Add): `), err)
}

func TestAModelThatNeedsInputsSaysWhatItCan(t *testing.T) {
	source := loadONNX(t, squeezing)
	for _, program := range []*tenon.Program{reload(t, source), source} {
		assert.Equal(t, "[y: of any type]", fmt.Sprint(program.Outputs()))
		need, err := program.Memory(tenon.Dims{"n": 3}) // The dimension gives the shape that the rank depends on.
		require.NoError(t, err)
		assert.EqualValues(t, 3*2*4, need.OutputBytes)
		assert.Equal(t, "[y: Tensor[(3, 2), float32]]", fmt.Sprint(program.Outputs()))
	}

	program := loadONNX(t, summing, tenon.WithExample(named("x", "int32[1,1]", "axes", "int64[1] 0")))
	need, err := program.Memory(tenon.Dims{"a": 2, "b": 5}) // The example gives the axis.
	require.NoError(t, err)
	assert.EqualValues(t, 5*4, need.OutputBytes)
}

func TestNoArgumentIsDropped(t *testing.T) {
	inputs := named("a", "int32[] 5", "b", "int32[] 3")
	program := load(t, subtraction)
	runner := newRunner(t, program)
	loadError := func(file []byte, options ...tenon.Option) error {
		_, err := tenon.LoadBytes("m", file, options...)
		return err
	}
	queue, err := transfer.NewQueue(1)
	require.NoError(t, err)
	_, streamError := runner.Stream(t.Context(), inputs, queue, nil)
	_, profileError := runner.Profile(t.Context(), inputs, 0)
	twoWeights := append([]byte("\x08\x08"), ox.File(18, "y", ox.Weight("gain", "int32[] 1"), ox.Weight("bias", "int32[] 1"), ox.Op("y = Add(gain, bias)"))...)

	for want, err := range map[string]error{
		`there is no output "ouptut0"; did you mean output0?`: runner.RunInto(t.Context(), inputs, tenon.Values{"ouptut0": scalar(0)}),
		"never uses device.infeed":                            streamError,
		"at least one run":                                    profileError,
		`there is no input "c"`:                               loadError([]byte(subtraction), tenon.WithExample(named("c", "int32[] 1"))),
		`weight "a" is nil`:                                   loadError([]byte(subtraction), tenon.WithWeights(tenon.Values{"a": nil})),
		`the weight "baas"; did you mean bias?`:               loadError(twoWeights, tenon.WithWeights(named("gain", "int32[] 2", "baas", "int32[] 2"))),
		"no passes would run":                                 loadError(saved(t, program), tenon.WithPasses(passes.Pipeline())),
		"executor is nil":                                     loadError([]byte(subtraction), tenon.WithGroup(nil)),
		"option 0 is nil":                                     loadError([]byte(subtraction), nil),
		"ranks must not be negative":                          loadError([]byte(subtraction), tenon.WithRanks(-1)),
	} {
		require.ErrorContains(t, err, want)
	}
	loadONNX(t, twoWeights, tenon.WithWeights(named("gain", "int32[] 2", "steps_tracked", "int32[] 2")))
}

func TestLoadModule(t *testing.T) {
	for _, passNames := range [][]string{nil, {passes.Lower}} {
		m, err := parser.Parse("test.relay", []byte(`def @main(%x: Tensor[(n), float32]) { exp(%x - %x) }`))
		require.NoError(t, err)
		if passNames != nil {
			require.NoError(t, passes.Run(m, passes.Config{}, passNames...))
		}
		program, err := tenon.LoadModule(m)
		require.NoError(t, err)
		for _, p := range []*tenon.Program{program, reload(t, program)} {
			out, err := p.Run(t.Context(), tenon.Values{"x": tensor.Vector[float32](3, 4)})
			require.NoError(t, err)
			assert.Equal(t, []float32{1, 1}, floats(t, out["output0"]))
		}
		require.NoError(t, program.Close())
	}
}
