package tenon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/onnx"
)

func loadONNX(t testing.TB, model []byte, options ...tenon.Option) *tenon.Program {
	program, err := tenon.LoadBytes("m.onnx", model, append(options, tenon.WithPoison())...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, program.Close()) })
	return program
}

// literals names one for each of a program's inputs.
func literals(program *tenon.Program, texts ...string) tenon.Values {
	inputs := tenon.Values{}
	for i, port := range program.Inputs() {
		inputs[port.Name] = ox.Literal(texts[i])
	}
	return inputs
}

// assertGives checks that a run gave exactly the literal as its output "y". Any goroutine may call it.
func assertGives(t *testing.T, want string) func(tenon.Values, error) {
	return func(results tenon.Values, err error) {
		t.Helper()
		if y := ox.Literal(want); assert.NoError(t, err) && assert.Equal(t, y.String(), results["y"].String()) {
			assert.Equal(t, string(y.Bytes()), string(results["y"].Bytes()), "want %s", want)
		}
	}
}

var (
	// squeezing multiplies each row by a matrix, and drops every axis of extent 1.
	squeezing = ox.File(18, "y", ox.Input("x", "float32[n,2]"), ox.Weight("w", "float32[2,2] 0 1 2 0"),
		ox.Nodes("p = MatMul(x, w)\n y = Squeeze(p)"))
	summing = ox.File(18, "y", ox.Input("x", "int32[a,b]"), ox.Input("axes", "int64[1]"), ox.Op("y = ReduceSum(x, axes) keepdims=0"))
)

// squeezingCase returns an input of n rows, and its result.
func squeezingCase(n int) (x, y string) {
	x, y = fmt.Sprintf("float32[%d,2]%s", n, strings.Repeat(" 1 3", n)), fmt.Sprintf("float32[%d,2]%s", n, strings.Repeat(" 6 1", n))
	return x, strings.Replace(y, "[1,2]", "[2]", 1)
}

// A call is one run of a model, with its result and the compilations that there have been by then.
type call struct {
	inputs       []string
	y            string
	compilations int
}

var variantCases = map[string]struct {
	model []byte
	calls []call
}{
	"a rank depends on a shape": {squeezing, []call{
		{[]string{"float32[1,2] 1 2"}, "float32[2] 4 1", 1},
		{[]string{"float32[2,2] 1 2 3 4"}, "float32[2,2] 4 1 8 3", 2},
		{[]string{"float32[1,2] 5 6"}, "float32[2] 12 5", 2},
	}},
	"an axis is an input": {summing, []call{
		{[]string{"int32[2,2] 1 2 3 4", "int64[1] 0"}, "int32[2] 4 6", 1},
		{[]string{"int32[3,1] 1 2 3", "int64[1] 0"}, "int32[1] 6", 1},
		{[]string{"int32[2,2] 1 2 3 4", "int64[1] 1"}, "int32[2] 3 7", 2},
	}},
	"one label has two sizes": {ox.File(18, "y", ox.Input("a", "int8[n]"), ox.Input("b", "int8[n]"), ox.Op("y = Concat(a, b) axis=0")), []call{
		{[]string{"int8[1] 1", "int8[1] 2"}, "int8[2] 1 2", 1},
		{[]string{"int8[1] 1", "int8[2] 2 3"}, "int8[3] 1 2 3", 2},
		{[]string{"int8[2] 1 2", "int8[0]"}, "int8[2] 1 2", 2},
	}},
	"a small input breaks an assumption": {ox.File(18, "y", ox.Input("x", "int8[n]"), ox.Weight("three", "int64[] 3"),
		ox.Nodes("n = Size(x)\n room = Sub(n, three)\n y = Div(room, three)")), []call{
		{[]string{"int8[7]"}, "int64[] 1", 1},
		{[]string{"int8[2]"}, "int64[] 0", 2},
		{[]string{"int8[0]"}, "int64[] -1", 2},
		{[]string{"int8[9]"}, "int64[] 2", 2},
	}},
	"a loop stacks its steps": {ox.File(18, "y", ox.Input("x", "int32[1]"), ox.Input("n", "int64[]"),
		ox.Op("last, y = Loop(n, , x)", ox.Body("body", "i, more, v", "more, w, v", ox.Op("w = Neg(v)")))), []call{
		{[]string{"int32[1] 7", "int64[] 70"}, "int32[70,1]" + strings.Repeat(" 7 -7", 35), 1},
		{[]string{"int32[1] 7", "int64[] 0"}, "int32[0,1]", 1},
	}},
	"a loop grows a value": {ox.File(18, "y", ox.Input("x", "int8[1]"), ox.Input("n", "int64[]"),
		ox.Op("y = Loop(n, , x)", ox.Body("body", "i, more, v", "more, w", ox.Op("w = Concat(v, v) axis=0")))), []call{
		{[]string{"int8[1] 7", "int64[] 2"}, "int8[4] 7 7 7 7", 1},
		{[]string{"int8[1] 5", "int64[] 1"}, "int8[2] 5 5", 1},
	}},
}

func TestONNXCompilesOnlyTheVariantsThatItNeeds(t *testing.T) {
	for name, c := range variantCases {
		t.Run(name, func(t *testing.T) {
			program := loadONNX(t, c.model)
			for _, call := range c.calls {
				assertGives(t, call.y)(program.Run(t.Context(), literals(program, call.inputs...)))
				assert.Equal(t, call.compilations, program.Compilations(), call.inputs)
			}
		})
	}
}

func TestTheOldestVariantIsEvicted(t *testing.T) {
	const kept = 16
	program := loadONNX(t, squeezing)
	assert.Zero(t, program.Compilations())
	run := func(n int) {
		x, y := squeezingCase(n)
		assertGives(t, y)(program.Run(t.Context(), literals(program, x)))
	}
	run(100) // The first variant lends its weights to the others, and so outlives them.
	holder := newRunner(t, program)
	x, y := squeezingCase(1)
	assertGives(t, y)(holder.Run(t.Context(), literals(program, x)))
	for range 2 {
		for n := range kept {
			run(2 + n)
		}
	}
	assert.Equal(t, 2+kept, program.Compilations())

	assertGives(t, y)(holder.Run(t.Context(), literals(program, x)))
	assert.Equal(t, 2+kept, program.Compilations(), "a runner keeps the variant that it holds")
	require.NoError(t, holder.Close())
	run(1)
	assert.Equal(t, 3+kept, program.Compilations())
}

func TestVariantsComeAndGoUnderConcurrentRuns(t *testing.T) {
	program := loadONNX(t, squeezing)
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 30 {
				x, y := squeezingCase(1 + (7*i+5*worker)%23)
				assertGives(t, y)(program.Run(t.Context(), literals(program, x)))
			}
		})
	}
	group.Wait()
}

func TestVariantsSharePackedWeights(t *testing.T) {
	program := loadONNX(t, squeezing, tenon.WithDevice("counted-host"))
	var packs []int
	for n := range 3 {
		x, _ := squeezingCase(2 + n)
		counter.Take()
		_, err := program.MemoryFor(literals(program, x))
		require.NoError(t, err)
		packs = append(packs, counter.Take().Launches)
	}
	assert.Equal(t, []int{1, 0, 0}, packs)
}

func TestMemorySaysWhichInputsItNeeds(t *testing.T) {
	program := loadONNX(t, summing)
	_, err := program.Memory(tenon.Dims{"a": 2, "b": 3})
	var need *onnx.NeedError
	require.ErrorAs(t, err, &need)
	require.ErrorContains(t, err, `node "y" (ReduceSum): `)
	assert.Equal(t, []string{"axes"}, need.Values)

	memory, err := program.MemoryFor(literals(program, "int32[2,3]", "int64[1] 0"))
	require.NoError(t, err)
	assert.EqualValues(t, 3*4, memory.OutputBytes)
}

func TestWeightsReplaceInitializersAndInputs(t *testing.T) {
	program := loadONNX(t, squeezing, tenon.WithWeights(tenon.Values{"w": ox.Literal("float32[2,2] 1 0 0 -1")}))
	assertGives(t, "float32[2] 3 -4")(program.Run(t.Context(), literals(program, "float32[1,2] 3 4")))

	program = loadONNX(t, summing, tenon.WithWeights(tenon.Values{"axes": ox.Literal("int64[1] 1")}))
	assert.Equal(t, 1, program.Compilations())
	assertGives(t, "int32[1] 7")(program.Run(t.Context(), literals(program, "int32[1,2] 3 4")))
}

func TestExternalData(t *testing.T) {
	model := ox.File(18, "y", ox.Input("x", "int16[2]"), ox.External("w", "int16[2]", "w.bin", "1"), ox.Op("y = Add(x, w)"))
	files := fstest.MapFS{"inside/m.onnx": {Data: model}, "inside/w.bin": {Data: []byte{9, 1, 0, 2, 0}}}
	check := func(program *tenon.Program, err error) {
		require.NoError(t, err)
		assertGives(t, "int16[2] 11 22")(program.Run(t.Context(), literals(program, "int16[2] 10 20")))
		require.NoError(t, program.Close())
	}
	check(tenon.LoadFS(files, "inside/m.onnx"))

	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, files))
	check(tenon.Load(filepath.Join(folder, "inside", "m.onnx")))

	_, err := tenon.LoadBytes("m.onnx", model)
	require.ErrorContains(t, err, `external data "w.bin"`)
}
