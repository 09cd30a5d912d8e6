package tenon_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/formattest"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// An integerType is one of ONNX's element types.
type integerType struct {
	code, bits int
	signed     bool
}

var (
	onnxUint8, onnxInt8 = integerType{2, 8, false}, integerType{3, 8, true}
	onnxUint4, onnxInt4 = integerType{21, 4, false}, integerType{22, 4, true}
	onnxInt2            = integerType{26, 2, true}
)

// integers are random elements of such a type, packed as a file has them.
type integers struct {
	integerType
	shape []int
	data  []byte
}

func randomIntegers(of integerType, shape ...int) integers {
	count := 1
	for _, n := range shape {
		count *= n
	}
	data := make([]byte, (count*of.bits+7)/8)
	_, _ = rand.NewChaCha8([32]byte{byte(count)}).Read(data) // It never fails.
	return integers{of, shape, data}
}

func (x integers) at(i int) float64 {
	top := x.data[i*x.bits/8] << (8 - x.bits - i*x.bits%8)
	if x.signed {
		return float64(int8(top) >> (8 - x.bits))
	}
	return float64(top >> (8 - x.bits))
}

func (x integers) weight(name string) []byte {
	fields := slices.Concat(ox.Text(8, name), ox.Varint(2, int64(x.code)), ox.Message(9, x.data))
	for _, n := range x.shape {
		fields = append(fields, ox.Varint(1, int64(n))...)
	}
	return ox.Message(5, fields)
}

func weightOf(name string, t *tensor.Tensor) []byte { return ox.Message(5, ox.TensorFields(name, t)) }

// A dequantised matrix is the result of a DequantizeLinear, and the operator that reads it.
type dequantised struct {
	of              integerType
	rows, cols      int
	axis, blockSize int // A size of 0 gives parameters to each position along the axis.
	zeros           bool
	reader          string // It makes y from w and x.
	expands         bool   // Whether the weights cannot stay packed.
}

const (
	byRows    = "y = MatMul(x, w)"
	byColumns = "y = Gemm(x, w) transB=1"
)

// build returns the model, an input, and the result. That is the sum of the rows or of the columns, each times an element of x.
func (d dequantised) build(t *testing.T) (model []byte, x *tensor.Tensor, want []float64) {
	shape := []int{d.rows, d.cols}
	parameters := []int{shape[d.axis]}
	parameter := func(row, col int) int { return [...]int{row, col}[d.axis] }
	if d.blockSize > 0 {
		parameters = slices.Clone(shape)
		parameters[d.axis] = (shape[d.axis] + d.blockSize - 1) / d.blockSize
		parameter = func(row, col int) int {
			at := [...]int{row, col}
			at[d.axis] /= d.blockSize
			return at[0]*parameters[1] + at[1]
		}
	}
	codes, zeros := randomIntegers(d.of, shape...), randomIntegers(d.of, parameters...)
	scales := wave(t, parameters...)
	terms, columns := d.rows, d.cols
	if d.reader != byRows {
		terms, columns = columns, terms
	}
	x = wave(t, 1, terms)
	want = make([]float64, columns)
	factors, steps := floats(t, x), floats(t, scales)
	for i := range d.rows * d.cols {
		row, col := i/d.cols, i%d.cols
		w := codes.at(i)
		if d.zeros {
			w -= zeros.at(parameter(row, col))
		}
		w *= float64(steps[parameter(row, col)])
		if d.reader != byRows {
			row, col = col, row
		}
		want[col] += w * float64(factors[row])
	}
	zero := map[bool]string{true: ", z"}[d.zeros]
	nodes := fmt.Sprintf("w = DequantizeLinear(q, s%s) axis=%d block_size=%d\n%s", zero, d.axis, d.blockSize, d.reader)
	input := ox.Input("x", fmt.Sprintf("float32[n,%d]", terms))
	return ox.File(25, "y", input, codes.weight("q"), weightOf("s", scales), zeros.weight("z"), ox.Nodes(nodes)), x, want
}

func (d dequantised) check(t *testing.T, program *tenon.Program, x *tensor.Tensor, want []float64) {
	results, err := program.Run(t.Context(), tenon.Values{"x": x})
	require.NoError(t, err)
	assert.InDeltaSlice(t, want, floats(t, results["y"]), 1e-6*math.Sqrt(float64(x.Len()))*float64(int(1)<<d.of.bits), "%+v", d)
}

func weightBytes(t *testing.T, program *tenon.Program) int {
	memory, err := program.Memory(tenon.Dims{"n": 1})
	require.NoError(t, err)
	return int(memory.WeightBytes)
}

func TestDequantisedWeightsStayPacked(t *testing.T) {
	for _, d := range []dequantised{
		{of: onnxInt4, rows: 100, cols: 30, blockSize: 32, reader: byRows},
		{of: onnxUint4, rows: 64, cols: 46, blockSize: 16, zeros: true, reader: byRows},
		{of: onnxUint4, rows: 31, cols: 90, axis: 1, blockSize: 32, reader: byColumns},
		{of: onnxInt4, rows: 31, cols: 128, axis: 1, blockSize: 64, zeros: true, reader: "v = Transpose(w)\n y = MatMul(x, v)"},
		{of: onnxInt4, rows: 90, cols: 32, axis: 1, zeros: true, reader: byRows},
		{of: onnxInt2, rows: 96, cols: 28, blockSize: 32, zeros: true, reader: byRows},
		{of: onnxInt8, rows: 96, cols: 31, blockSize: 32, zeros: true, reader: byRows},
		{of: onnxUint8, rows: 31, cols: 96, axis: 1, blockSize: 128, reader: byColumns},
		{of: onnxInt4, rows: 64, cols: 31, blockSize: 32, zeros: true, reader: byRows, expands: true},
		{of: onnxInt4, rows: 64, cols: 32, blockSize: 8, reader: byRows, expands: true},
		{of: onnxUint4, rows: 64, cols: 32, axis: 1, blockSize: 16, reader: byRows, expands: true},
	} {
		model, x, want := d.build(t)
		program := loadONNX(t, model)
		d.check(t, program, x, want)
		assert.Equal(t, d.expands, weightBytes(t, program) > 2*d.rows*d.cols, "%+v", d)
		d.check(t, loadONNX(t, model, tenon.WithDevice("fussy")), x, want) // It reads no blocks.
	}
}

// A file this large is mapped, and packed in slices along its outermost axis.
func TestLargeWeightsArePackedInSlices(t *testing.T) {
	load := func(model []byte, options ...tenon.Option) *tenon.Program {
		path := filepath.Join(t.TempDir(), "large.onnx")
		require.NoError(t, os.WriteFile(path, model, 0o644))
		program, err := tenon.Load(path, options...)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, program.Close()) })
		return program
	}
	for _, d := range []dequantised{
		{of: onnxInt4, rows: 2050, cols: 2050, blockSize: 32, zeros: true, reader: byRows},
		{of: onnxInt4, rows: 2050, cols: 2050, axis: 1, blockSize: 32, zeros: true, reader: byColumns},
	} {
		model, x, want := d.build(t)
		d.check(t, load(model), x, want)
	}

	w, x := weightOf("w", wave(t, 730, 730)), tenon.Values{"x": wave(t, 1, 730)}
	for _, reader := range []string{byRows, byColumns} {
		model := ox.File(21, "y", ox.Input("x", "float32[n,730]"), w, ox.Nodes(reader))
		want, err := loadONNX(t, model, tenon.WithWeightBits(4)).Run(t.Context(), x)
		require.NoError(t, err)
		got, err := load(model, tenon.WithWeightBits(4)).Run(t.Context(), x)
		require.NoError(t, err)
		assert.Equal(t, want["y"].Bytes(), got["y"].Bytes())
	}
}

// tiedModel looks up rows of a table of 48 by 64, and multiplies them by the same table.
func tiedModel(t *testing.T, level int) []byte {
	return ox.File(21, "y,rows", ox.Input("ids", "int64[n]"),
		randomIntegers(onnxUint8, 48, 2, 16).weight("q"), weightOf("s", wave(t, 48, 2)), randomIntegers(onnxUint8, 48, 1).weight("z"),
		ox.Weight("shape", "int64[2] 48 32"), ox.Nodes(fmt.Sprintf(`table = Reshape(q, shape)
		rows = com.microsoft.GatherBlockQuantized(table, ids, s, z) block_size=32
		y = com.microsoft.MatMulNBits(rows, q, s, z) K=64 N=48 block_size=32 accuracy_level=%d`, level)))
}

func TestTiedEmbeddingsAreHeldOnce(t *testing.T) {
	ids := tenon.Values{"ids": tensor.Vector[int64](47, 0, -2)}
	program := loadONNX(t, tiedModel(t, 0))
	assert.Equal(t, 48*2*(16+4+1), weightBytes(t, program))
	got, err := program.Run(t.Context(), ids)
	require.NoError(t, err)
	want, err := loadONNX(t, tiedModel(t, 0), tenon.WithDevice("fussy")).Run(t.Context(), ids)
	require.NoError(t, err)
	assertClose(t, want["rows"], got["rows"])
	assert.InDeltaSlice(t, floats(t, want["y"]), floats(t, got["y"]), 1e-3)

	_, err = program.Run(t.Context(), tenon.Values{"ids": tensor.Vector[int64](48)})
	require.ErrorContains(t, err, "index 48 is out of range for an axis of 48 elements")
}

func TestScalesAreNarrowedOnlyIfNoneChanges(t *testing.T) {
	for scale, size := range map[float64]int{1 + 0x1p-10: 2, 0x1p-24: 2, 0x1p-40: 2, 1 + 0x1p-11: 4, 0x1.01p-24: 4} {
		scales := ox.Literal("float32[2] 0.5 " + fmt.Sprint(scale))
		codes := ox.Weight("q", "uint8[2,1,8]"+strings.Repeat(" 153", 16)) // Each code is 9, and so stands for the scale.
		program := loadONNX(t, ox.File(21, "y", ox.Input("x", "float32[n,16]"), codes, weightOf("s", scales),
			ox.Nodes("y = com.microsoft.MatMulNBits(x, q, s) K=16 N=2 block_size=16")))
		assert.Equal(t, 16*(8+size), weightBytes(t, program), scale)
		results, err := program.Run(t.Context(), literals(program, "float32[1,16] 1"+strings.Repeat(" 0", 15)))
		require.NoError(t, err)
		assert.Equal(t, scales.Bytes(), results["y"].Bytes())
	}
}

func TestIntegersOfFewBits(t *testing.T) {
	minusTwo := integers{onnxInt4, []int{1}, []byte{0x0e}}
	for nodes, want := range map[string]string{
		"q = QuantizeLinear(x, s, z)\n y = DequantizeLinear(q, s, z)":                   "float32[4] -3 -1 1 4.5",
		"w = Identity(z)\n v = Flatten(w)\n y = QuantizeLinear(x, s, v)":                "int8[4] -8 -4 0 7",
		"q = QuantizeLinear(x, s) output_dtype=21\n y = Cast(q) to=1":                   "float32[4] 0 0 2 15",
		"q = Cast(x) to=22\n y = Cast(q) to=1":                                          "float32[4] 7 -1 1 4",
		"w = Cast(z) to=3\n y = QuantizeLinear(x, s, w)":                                "int8[4] -20 -4 0 38",
		"q = QuantizeLinear(x, s) output_dtype=26\n y = DequantizeLinear(q, s)":         "float32[4] -1 -1 0.5 0.5",
		"q = CastLike(x, z)\n v = Transpose(q)\n w = CastLike(x, v)\n y = Cast(w) to=6": "int32[4] 7 -1 1 4",
	} {
		program := loadONNX(t, ox.File(25, "y", ox.Input("x", "float32[4]"), ox.Weight("s", "float32[] 0.5"), minusTwo.weight("z"), ox.Nodes(nodes)))
		assertGives(t, want)(program.Run(t.Context(), literals(program, "float32[4] -9 -1 1.1 20")))
	}
}

// ONNX Runtime runs these forms only on a GPU, so they have no case in onnx/testdata.
func TestFormsOfExperts(t *testing.T) {
	run := func(inputs, attributes, logits string, weights ...[]byte) []float32 {
		program := loadONNX(t, ox.File(21, "y", ox.Input("x", "float32[n,1]"), ox.Input("r", "float32[n,3]"), slices.Concat(weights...),
			ox.Weight("second", "float32[3,1,2] 1 0.5 10 2 100 -3"), ox.Nodes("y = com.microsoft.MoE(x, r, "+inputs+") k=2 "+attributes)))
		results, err := program.Run(t.Context(), literals(program, "float32[1,1] 1", "float32[1,3] "+logits))
		require.NoError(t, err)
		return floats(t, results["y"])
	}
	const logits = "0 1 2"
	interleaved := run("first, , second", "activation_type=swiglu swiglu_fusion=1", logits, ox.Weight("first", "float32[3,4,1] 1 5 2 6 3 7 4 8 -1 2 -2 3"))
	concatenated := run("first, , second", "activation_type=swiglu swiglu_fusion=2", logits, ox.Weight("first", "float32[3,4,1] 1 2 5 6 3 4 7 8 -1 -2 2 3"))
	apart := run("first, , second, , third", "activation_type=silu", logits,
		ox.Weight("first", "float32[3,2,1] 1 2 3 4 -1 -2"), ox.Weight("third", "float32[3,2,1] 5 6 7 8 2 3"))
	assert.InDeltaSlice(t, interleaved, concatenated, 1e-4)
	assert.InDeltaSlice(t, interleaved, apart, 1e-4)

	// The experts give 1, 10 and 100. The third is far ahead, and so has a whole share. The first is near the second.
	sparse := run("first, , second", "use_sparse_mixer=1", "5 5.0625 9", ox.Weight("first", "float32[3,2,1] 1 0 1 0 1 0"))
	assert.InDelta(t, 100+10/(1+math.Exp(-0.0625)), sparse[0], 1e-4)
}

func TestACompiledFileKeepsItsBits(t *testing.T) {
	model := ox.File(21, "y", ox.Input("x", "float32[n,64]"), weightOf("w", wave(t, 64, 64)), ox.Nodes(byRows))
	path := filepath.Join(t.TempDir(), "m.tenon")
	require.NoError(t, loadONNX(t, model, tenon.WithWeightBits(4)).Save(t.Context(), path))
	_, err := tenon.Load(path, tenon.WithPrecision(tensor.Int8))
	require.ErrorContains(t, err, "was compiled for the precision int4, and cannot run in int8")
	program, err := tenon.Load(path, tenon.WithWeightBits(4))
	require.NoError(t, err)
	assert.Equal(t, 64*2*(16+2), weightBytes(t, program))
	require.NoError(t, program.Close())
}

func TestReleasedFilesOfBlocksStillRun(t *testing.T) {
	formattest.CheckSince(t, 2, "blocks", func() (samples []formattest.Sample) {
		add := func(name string, program *tenon.Program, inputs tenon.Values) {
			samples = append(samples, formattest.Sample{Name: name, Program: program, Runs: []tenon.Values{inputs}})
		}
		add("tied", loadONNX(t, tiedModel(t, 4)), tenon.Values{"ids": tensor.Vector[int64](47, 3)})
		for _, d := range []dequantised{
			{of: onnxInt2, rows: 48, cols: 20, blockSize: 16, zeros: true, reader: byRows},
			{of: onnxInt8, rows: 70, cols: 18, blockSize: 64, reader: byRows},
		} {
			model, x, _ := d.build(t)
			add(fmt.Sprint(d.of.bits, " bits"), loadONNX(t, model), tenon.Values{"x": x})
		}
		x := tenon.Values{"x": wave(t, 3, 64)}
		input := ox.Input("x", "float32[n,64]")
		add("int4", loadONNX(t, ox.File(21, "y", input, weightOf("w", wave(t, 64, 64)), ox.Nodes(byRows)), tenon.WithWeightBits(4)), x)
		halves := ox.Weight("s", "float16[2,2] 0.5 0.25 -0.125 0.375")
		add("float zero points", loadONNX(t, ox.File(21, "y", input, randomIntegers(onnxUint8, 2, 2, 16).weight("q"), halves,
			weightOf("z", wave(t, 2, 2)), ox.Nodes("y = com.microsoft.MatMulNBits(x, q, s, z) K=64 N=2 block_size=32"))), x)
		router := slices.Concat(input, weightOf("router", wave(t, 64, 3)), ox.Nodes("r = MatMul(x, router)"))
		add("experts", loadONNX(t, ox.File(21, "y", router, weightOf("first", wave(t, 3, 4, 64)), weightOf("second", wave(t, 3, 64, 4)),
			ox.Nodes("y = com.microsoft.MoE(x, r, first, , second) k=2"))), x)
		add("quantised experts", loadONNX(t, ox.File(21, "y", router,
			randomIntegers(onnxUint8, 3, 16, 32).weight("first"), weightOf("s", wave(t, 3, 16)),
			randomIntegers(onnxUint8, 3, 64, 8).weight("second"), weightOf("t", wave(t, 3, 64)),
			ox.Nodes("y = com.microsoft.QMoE(x, r, first, s, , second, t) k=2"))), x)
		return samples
	})
}
