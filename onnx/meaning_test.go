package onnx

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
)

// check runs a node on weights, on inputs of fixed shapes and on inputs of symbolic ones.
func check(t *testing.T, cases []operatorCase) {
	t.Helper()
	for _, c := range cases {
		for how, declare := range declarations {
			t.Run(c.op+"/"+how, func(t *testing.T) {
				module := expect(t, parse(t, c.file(declare)), given(c.inputs), given(c.outputs)...)
				assert.NoError(t, passes.Infer(module))
			})
		}
	}
}

type texts = []string

func TestOperatorsOlderThanOpset7(t *testing.T) {
	const square = "float32[2,2] 1 2 3 4"
	batch := texts{"float32[2,1] 1 3", "float32[1] 1", "float32[1] 0", "float32[1] 0", "float32[1] 4"}
	check(t, []operatorCase{
		{"Add", 6, texts{"broadcast=1", "axis=0"}, texts{square, "float32[2] 10 20"}, texts{"float32[2,2] 11 12 23 24"}},
		{"Sub", 1, texts{"broadcast=1", "consumed_inputs=0"}, texts{square, "float32[2] 1 2"}, texts{"float32[2,2] 0 0 2 2"}},
		{"Greater", 1, texts{"broadcast=1", "axis=0"}, texts{square, "float32[2] 1 4"}, texts{"bool[2,2] 0 1 0 0"}},
		{"Pow", 1, texts{"broadcast=1", "axis=0"}, texts{square, "float32[2] 1 2"}, texts{"float32[2,2] 1 2 9 16"}},
		{"Gemm", 6, texts{"broadcast=1"}, texts{"float32[1,2] 1 1", square, "float32[1] 1"}, texts{"float32[1,2] 5 7"}},
		{"PRelu", 6, nil, texts{"float32[1,2,2] -1 -1 -1 1", "float32[2] 2 3"}, texts{"float32[1,2,2] -2 -2 -3 1"}},
		{"PRelu", 7, nil, texts{"float32[1,2,2] -1 -1 -1 1", "float32[2] 2 3"}, texts{"float32[1,2,2] -2 -3 -2 1"}},
		{"BatchNormalization", 6, texts{"is_test=1", "epsilon=0.0"}, batch, texts{"float32[2,1] 0.5 1.5"}},
		{"BatchNormalization", 6, texts{"is_test=0", "epsilon=0.0"}, batch, texts{"float32[2,1] -1 1"}},
		{"Dropout", 6, texts{"is_test=1", "ratio=0.5"}, texts{square}, texts{square}},
		{"Cast", 1, texts{"to=INT32"}, texts{square}, texts{"int32[2,2] 1 2 3 4"}},
		{"Clip", 1, texts{"min=0.0"}, texts{"float64[2] -1 1e300"}, texts{"float64[2] 0 1e300"}},
		{"Concat", 1, nil, texts{"float32[1,1] 1", "float32[1,1] 2"}, texts{"float32[1,2] 1 2"}},
		{"Pad", 1, texts{"paddings=1,0"}, texts{"float32[1] 5"}, texts{"float32[2] 0 5"}},
		{"Reshape", 1, texts{"shape=-1,1"}, texts{square}, texts{"float32[4,1] 1 2 3 4"}},
		{"Selu", 1, nil, texts{"float32[1] -100"}, texts{"float32[1] -1.758031"}},
		{"Split", 1, nil, texts{"float32[3] 1 2 3", "float32[2] 1 2"}, texts{"float32[1] 1", "float32[2] 2 3"}},
		{"Tile", 1, nil, texts{square, "int64[] 2", "int64[] 1"}, texts{"float32[2,4] 1 2 1 2 3 4 3 4"}},
		{"GlobalLpPool", 1, texts{"p=0.5"}, texts{"float32[1,1,2] 4 9"}, texts{"float32[1,1,1] 25"}},
		{"Upsample", 1, texts{"height_scale=1.0", "width_scale=2.0", "mode=bilinear"}, texts{"float32[1,1,1,2] 1 3"}, texts{"float32[1,1,1,4] 1 2 3 3"}},
		{"RNN", 1, texts{"output_sequence=1", "activations=Relu"}, texts{"float32[1,1,1] 2", "float32[1,1,1] 3", "float32[1,1,1] 1"}, texts{"float32[1,1,1,1] 6"}},
	})
}

func TestBatchNormalizationThatNamesItsStatisticsIsTraining(t *testing.T) {
	check(t, []operatorCase{{
		"BatchNormalization", 12, texts{"epsilon=0.0", "momentum=0.5"},
		texts{"float32[2,1] 1 5", "float32[1] 1", "float32[1] 0", "float32[1] 1", "float32[1] 2"},
		texts{"float32[2,1] -1 1", "float32[1] 2", "float32[1] 3", "float32[1] 3", "float32[1] 4"},
	}})
}

func TestPowKeepsItsExponent(t *testing.T) {
	check(t, []operatorCase{
		{"Pow", 15, nil, texts{"float16[1] -1", "int64[1] 2049"}, texts{"float16[1] -1"}},
		{"Pow", 15, nil, texts{"bfloat16[1] -1", "int16[1] 257"}, texts{"bfloat16[1] -1"}},
		{"Pow", 15, nil, texts{"float32[1] -1", "int32[1] 16777217"}, texts{"float32[1] -1"}},
		{"Pow", 15, nil, texts{"float16[1] 2", "float32[1] 15.003"}, texts{"float16[1] 32832"}},
		{"Pow", 15, nil, texts{"int32[1] 0", "int64[1] 4294967296"}, texts{"int32[1] 0"}},
	})

	square := parse(t, file(18, "y", input("x", "float16[1]"), weight("two", "int64[] 2"), op("y = Pow(x, two)")))
	assert.NotContains(t, expect(t, square, texts{"float16[1] 3"}, "float16[1] 9").String(), "float64")
}

func TestBackwardSliceFromBeforeTheStart(t *testing.T) {
	const least = "-9223372036854775808"
	for _, c := range []struct{ x, begin, end, want string }{
		{"int8[3] 1 2 3", "-5", "-20", "int8[1] 1"},
		{"int8[3] 1 2 3", least, least, "int8[1] 1"},
		{"int8[3] 1 2 3", "-5", "0", "int8[0]"},
		{"int8[3] 1 2 3", "-2", least, "int8[2] 2 1"},
		{"int8[0]", "-5", "-20", "int8[0]"},
	} {
		bounds := texts{"int64[1] " + c.begin, "int64[1] " + c.end}
		check(t, []operatorCase{{"Slice", 13, nil, texts{c.x, bounds[0], bounds[1], "int64[1] 0", "int64[1] -1"}, texts{c.want}}})

		m := parse(t, file(18, "y", input("x", "int8[n]"), weight("begin", bounds[0]), weight("end", bounds[1]),
			weight("back", "int64[1] -1"), op("y = Slice(x, begin, end, , back)")))
		expect(t, m, texts{c.x}, c.want)
	}
}

func TestCountedLoopHonoursItsBodysCondition(t *testing.T) {
	m := parse(t, file(18, "y, all", input("n", "int64[]"), input("x", "int8[]"), weight("one", "int8[] 1"), weight("three", "int8[] 3"),
		op("y, all = Loop(n, , x)", body("body", "i, more, v", "again, w, w", nodes("w = Add(v, one)\n again = Less(w, three)")))))
	expect(t, m, texts{"int64[] 100", "int8[] 0"}, "int8[] 3", "int8[3] 1 2 3")
	expect(t, m, texts{"int64[] 2", "int8[] 0"}, "int8[] 2", "int8[2] 1 2")

	// A body that passes its condition on takes every step, so the size of its stack is known.
	whole := parse(t, file(18, "all", input("x", "int8[n]"), op("n = Size(x)"), op("all = Loop(n, )", body("body", "i, more", "more, i"))))
	module := expect(t, whole, texts{"int8[2]"}, "int64[2] 0 1")
	assert.Equal(t, "(n)", module.Def(ir.Main).Fn.Body.Result.Shape().String())
}

func TestOnlyTheShapeOfControlFlowIsRead(t *testing.T) {
	branch := parse(t, file(18, "y", input("c", "bool[]"), input("x", "int8[2]"),
		ifNode("p = If(c)", "t = Concat(x, x) axis=0", "e = Neg(x)"), op("y = Shape(p)")))
	require.NoError(t, passes.Infer(expect(t, branch, texts{"bool[] 1", "int8[2]"}, "int64[1] 4")))

	loop := parse(t, file(18, "y", input("n", "int64[]"), input("x", "int8[1]"),
		op("p = Loop(n, , x)", body("body", "i, more, v", "more, w", op("w = Concat(v, v) axis=0"))), op("y = Size(p)")))
	require.NoError(t, passes.Infer(expect(t, loop, texts{"int64[] 3", "int8[1]"}, "int64[] 8")))
}

func TestWhatNothingReadsIsPassedOver(t *testing.T) {
	const stringType, float8Type = 8, 17
	m := parse(t, file(18, "y", input("x", "float32[1,1,n]"), weight("w", "float32[1] 1"),
		message(5, text(8, "vocabulary"), varint(2, stringType)), message(5, text(8, "eights"), varint(2, float8Type)),
		nodes(fmt.Sprintf(`
			word = Constant() value_string=hello
			small = Cast(x) to=%d
			same = Identity(eights)
			peak, where = MaxPool(x) kernel_shape=3 strides=2 auto_pad=SAME_UPPER
			y, mean, variance = BatchNormalization(peak, w, w, w, w) epsilon=0.0
			dead = Neg(mean)`, float8Type))))
	_, err := m.Import(Known{})
	require.NoError(t, err, "the unread indices of MaxPool need no fixed padding")
	expect(t, m, texts{"float32[1,1,4] 1 2 3 4"}, "float32[1,1,2] 3 4")
}

// unassuming runs m on literals, in a module that takes nothing for granted, and returns its result's type.
func unassuming(t *testing.T, m *Model, inputs values) string {
	t.Helper()
	module, err := m.Import(Known{Distinct: true, Exact: true})
	require.NoError(t, err)
	require.NoError(t, passes.Infer(module))
	assert.Empty(t, Assumed(module))
	results, err := interp.Run(module, inputs)
	require.NoError(t, err)
	return results[0].String()
}

func TestComputedEntriesOfReshape(t *testing.T) {
	for _, c := range []struct{ entries, x, want string }{
		{"b, -1", "float32[2,0,6]", "float32[2,0]"},
		{"-1, _1, b", "float32[2,0,6]", "float32[0,1,6]"},
		{"-1, _1, b", "float32[2,4,6]", "float32[12,1,4]"},
		{"_3, _2, a, b", "float32[0,4,6]", "float32[3,2,0,4]"},
		{"_3, _2, a, b", "float32[0,0,6]", "float32[3,2,6,0]"},
		{"difference, -1", "float32[4,4,6]", "float32[4,24]"},
		{"difference, _3", "float32[1,2,6]", "float32[4,3]"},
	} {
		m := parse(t, file(18, "y", numbers, nodes("difference = Sub(a, b)\n t = Concat("+c.entries+") axis=0\n y = Reshape(x, t)")))
		assert.Equal(t, literal(c.want).String(), unassuming(t, m, values{"x": literal(c.x)}), "%v", c)
	}
}

func TestReshapeKeepsSimpleTypesForInputsThatAreNotEmpty(t *testing.T) {
	m := parse(t, file(18, "y", numbers, nodes("t = Concat(a, -1, b) axis=0\n y = Reshape(x, t)")))
	for _, known := range []Known{{}, {Distinct: true}} {
		module, err := m.Import(known)
		require.NoError(t, err)
		assert.Equal(t, "(a, 6, b)", module.Def(ir.Main).Fn.Body.Result.Shape().String())
		assert.Equal(t, "[b - 1]", fmt.Sprint(Assumed(module)))
	}
}

func TestBitCastKeepsThePayloadOfANaN(t *testing.T) {
	const signalling = "int32[1] 2139095041"
	back := parse(t, file(26, "y", input("x", "int32[1]"), nodes("f = BitCast(x) to=1\n y = BitCast(f) to=6")))
	expect(t, back, texts{signalling}, signalling)

	module, err := parse(t, file(26, "y", weight("x", signalling), op("y = BitCast(x) to=1"))).Import(Known{})
	require.NoError(t, err)
	assert.Equal(t, literal(signalling).Bytes(), module.Def(ir.Main).Fn.Body.Result.Constant().Bytes())
}

func TestEqualLongExtentsGetOneName(t *testing.T) {
	var inputs []byte
	var names []string
	for i := range 3 * maxSymbols {
		names = append(names, fmt.Sprint("x", i))
		inputs = append(inputs, input(names[i], "int8[?]")...)
	}
	joined := " = Concat(" + strings.Join(names, ",") + ") axis=0"
	module, err := parse(t, file(18, "y", inputs, op("a"+joined), op("b"+joined), op("y = Add(a, b)"))).Import(Known{})
	require.NoError(t, err)
	assert.NotContains(t, module.String(), "broadcast(")
}

func TestPyTorchHalfPixelRoundsTheLengthDownFirst(t *testing.T) {
	check(t, []operatorCase{{
		"Resize", 19, texts{"coordinate_transformation_mode=pytorch_half_pixel", "mode=linear"},
		texts{"float32[3] 1 5 9", "-", "float32[1] 0.5"}, texts{"float32[1] 1"},
	}})
}

func TestACropSpansTheWholeLengthOfItsResult(t *testing.T) {
	check(t, []operatorCase{{
		"Resize", 19, texts{"coordinate_transformation_mode=tf_crop_and_resize", "mode=linear"},
		texts{"float32[4] 0 1 2 3", "float32[2] 0.5 1", "float32[1] 0.8"}, texts{"float32[3] 1.5 2.25 3"},
	}})
}
