package onnx

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
)

// numbers defines the constants that shape arithmetic uses, and the extents of x.
var numbers = slices.Concat(
	weight("_0", "int64[1] 0"), weight("_1", "int64[1] 1"), weight("_2", "int64[1] 2"), weight("_3", "int64[1] 3"),
	weight("-1", "int64[1] -1"), weight("far", "int64[1] 1000000000"), weight("end", "int64[1] 9223372036854775807"),
	weight("half", "float32[] 0.5"), weight("third", "float32[] 0.3333333"), weight("three", "float32[] 3"),
	input("x", "float32[a,b,6]"),
	nodes(`
		s = Shape(x)
		a = Gather(s, _0)
		b = Gather(s, _1)
		real = Cast(b) to=1`),
)

func TestShapeArithmeticBecomesDimensions(t *testing.T) {
	for _, c := range []struct{ want, graph string }{
		{"(a, b, 2, 3)", "t = Concat(a, b, -1, _3) axis=0\n y = Reshape(x, t)"},
		{"(a * b, 6)", "n = Slice(s, _0, _2)\n p = ReduceProd(n)\n t = Concat(p, -1) axis=0\n y = Reshape(x, t)"},
		{"(a, b, 6)", "y = Slice(x, _0, end, _1)"},
		{"(a, b, 6)", "y = Slice(x, _0, far, _1)"},
		{"(6 * a * b)", "t = Size(x)\n u = Unsqueeze(t, _0)\n y = ConstantOfShape(u)"},
		{"(floordiv(b + 1, 2))", "y = Range(_0, b, _2)"},
		{"(b)", "n = Add(a, b)\n y = Range(a, n, _1)"},
		{"(b - 3 * floordiv(b, 3))", "n = Mod(b, _3)\n y = ConstantOfShape(n)"},
		{"(min(a, b))", "n = Min(a, b)\n y = ConstantOfShape(n)"},
		{"(floordiv(b, 2))", "h = Mul(real, half)\n f = Floor(h)\n n = Cast(f) to=7\n y = ConstantOfShape(n)"},
		{"(floordiv(b + 2, 3))", "h = Div(real, three)\n f = Ceil(h)\n n = Cast(f) to=7\n y = ConstantOfShape(n)"},
		{"(2, a, b, 6)", `
			t = Concat(_2, a, -1, -1) axis=0
			keep = Equal(t, -1)
			u = Where(keep, _1, t)
			y = Expand(x, u)`},
	} {
		module, err := parse(t, file(18, "y", numbers, nodes(c.graph))).Import(Known{})
		require.NoError(t, err, c.graph)
		assert.Equal(t, c.want, module.Def(ir.Main).Fn.Body.Result.Shape().String(), c.graph)
		for _, name := range []string{"shape.bind", "tensor.concat", "kernel.gather", "kernel.reduce", "where", "cast"} {
			assert.Zero(t, census(module)[name], "%s in %s", name, c.graph)
		}
	}
}

// TestSymbolicArithmeticIsExact compares what the importer works out from symbols with what the
// kernels compute from the same numbers.
func TestSymbolicArithmeticIsExact(t *testing.T) {
	operands := nodes("d = Sub(a, b)\n minus = Neg(b)\n p = Less(a, b)\n q = Equal(a, _2)\n f = Cast(d) to=1")
	for _, graph := range []string{
		"r = Div(d, _2)", "r = Div(d, minus)", "r = Mod(d, _3)", "r = Mod(d, minus)", "r = Mod(d, _3) fmod=1", "r = Mod(d, minus) fmod=1",
		"r = Abs(d)", "r = Sign(d)", "r = Max(d, _1, minus)", "r = Where(p, d, minus)", "r = GreaterOrEqual(d, _1)", "r = Cast(d) to=9",
		"r = And(p, q)", "r = Or(p, q)", "r = Xor(p, q)", "r = Not(q)", "r = Mul(f, half)", "r = Div(f, three)",
		"h = Mul(f, half)\n r = Ceil(h)", "h = Div(f, real)\n r = Floor(h)", "h = Add(f, half)\n r = Less(h, real)",
		"i = Unsqueeze(_1, _0)\n t = ScatterND(s, i, d)\n r = ReduceMin(t)",
	} {
		m := parse(t, file(18, "y", numbers, operands, nodes(graph+"\n y = Cast(r) to=7")))
		for a := 1; a < 6; a++ {
			for b := 1; b < 6; b += 2 {
				folded, err := m.Import(Known{Shapes: map[string][]int{"x": {a, b, 6}}})
				require.NoError(t, err)
				want := folded.Def(ir.Main).Fn.Body.Result.Constant().At(0).Int()
				module := expect(t, m, []string{fmt.Sprintf("float32[%d,%d,6]", a, b)}, fmt.Sprint("int64[1] ", want))
				require.Equal(t, map[string]int{"shape.value": 1}, census(module), graph)
			}
		}
	}
}

// windows gives (b - 3) / 2 + 1 zeros, where the division rounds toward zero.
var windows = file(18, "y", numbers, nodes("room = Sub(b, _3)\n q = Div(room, _2)\n n = Add(q, _1)\n y = ConstantOfShape(n)"))

func TestAssumptions(t *testing.T) {
	m := parse(t, windows)
	module := expect(t, m, []string{"float32[1,6,6]"}, "float32[2]")
	assert.Equal(t, "(floordiv(b + 1, 2) - 1)", module.Def(ir.Main).Fn.Body.Result.Shape().String())
	assert.Equal(t, "[b - 3]", fmt.Sprint(Assumed(module)))

	small := values{"x": literal("float32[1,2,6]")}
	_, err := interp.Run(module, small)
	require.ErrorIs(t, err, ir.ErrShape)

	module, err = m.Import(Known{Distinct: true})
	require.NoError(t, err)
	results, err := interp.Run(module, small)
	require.NoError(t, err)
	assert.Equal(t, []int{1}, results[0].Shape())
}

func TestRollingAPaddedAxisKeepsItsExtent(t *testing.T) {
	m := parse(t, file(18, "y", numbers, nodes(`
		minus = Neg(b)
		short = Mod(minus, _3)
		pads = Concat(_0, short) axis=0
		padded = Pad(x, pads, , _1)
		head = Slice(padded, _0, _2, _1)
		tail = Slice(padded, _2, end, _1)
		rolled = Concat(tail, head) axis=1
		y = Slice(rolled, _0, b, _1)`)))
	assert.Equal(t, "(a, b, 6)", expect(t, m, []string{"float32[1,4,6]"}, "float32[1,4,6]").Def(ir.Main).Fn.Body.Result.Shape().String())
}

func TestExtentsTooComplicatedToWriteAreSpecialised(t *testing.T) {
	graph := op("y0 = Identity(x)")
	for i := range 16 { // Each turn mentions the last extent twice.
		graph = append(graph, nodes(fmt.Sprintf("h%[1]d = Slice(y%[1]d, _1, end, _1, _2)\n y%[2]d = Concat(h%[1]d, y%[1]d) axis=1", i, i+1))...)
	}
	expect(t, parse(t, file(18, "y16", numbers, graph)), []string{"float32[1,1,6]"}, "float32[1,1,6]")
}

func TestAnInexactScaleIsLeftToTheKernels(t *testing.T) {
	m := parse(t, file(18, "y", numbers, nodes("h = Mul(real, third)\n n = Cast(h) to=7\n y = ConstantOfShape(n)")))
	assert.Equal(t, 1, census(expect(t, m, []string{"float32[1,7,6]"}, "float32[2]"))["shape.bind"])
}

func TestExtentsThatDependOnData(t *testing.T) {
	m := parse(t, file(18, "y", input("x", "int8[2,6]"), input("n", "int64[1]"), weight("_2", "int64[1] 2"), nodes(`
		t = Concat(n, _2, _2) axis=0
		y = Reshape(x, t)`)))
	for _, n := range []string{"3", "-1"} {
		module := expect(t, m, []string{"int8[2,6]", "int64[1] " + n}, "int8[3,2,2]")
		assert.Regexp(t, `^\(\?\d+, 2, 2\)$`, module.Def(ir.Main).Fn.Body.Result.Shape().String())
	}
}

func TestNeeds(t *testing.T) {
	declared := slices.Concat(numbers, input("k", "int64[1]"), input("other", "int64[c]"))
	for _, c := range []struct {
		graph          string
		shapes, values []string
	}{
		{"y = Squeeze(x)", []string{"x"}, nil},
		{"y = ReduceSum(x, k)", nil, []string{"k"}},
		{"y = Reshape(x, other)", nil, []string{"other"}},
		{"axis = Sub(a, k)\n y = Unsqueeze(other, axis)", []string{"x"}, []string{"k"}},
		{"part = Slice(other, _0, k)\n y = Squeeze(part)", []string{"other"}, []string{"k"}},
	} {
		_, err := parse(t, file(18, "y", declared, nodes(c.graph))).Import(Known{})
		need, ok := errors.AsType[*NeedError](err)
		require.True(t, ok, "%s: %v", c.graph, err)
		assert.ElementsMatch(t, c.shapes, need.Shapes, c.graph)
		assert.ElementsMatch(t, c.values, need.Values, c.graph)
	}

	_, err := parse(t, file(18, "y", numbers, nodes("v = Reshape(x, -1)\n axis = ArgMax(v)\n y = ReduceSum(x, axis)"))).Import(Known{})
	assert.EqualError(t, err, `m.onnx: node "y" (ReduceSum): the axes must not depend on data`)
}
