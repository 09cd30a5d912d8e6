package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func signature(t *testing.T, m *Model, known Known) string {
	t.Helper()
	module, err := m.Import(known)
	require.NoError(t, err)
	return module.Def(ir.Main).Type.String()
}

func TestInputs(t *testing.T) {
	m := parse(t, file(18, "x", input("x", "float32[n,?,-1,3,threads]"), input("w", "int64[]"), weight("w", "int64[] 1"), input("any", "bool")))
	assert.Equal(t, []Input{
		{"x", tensor.Float32, types.Shape{types.Sym("n"), types.Any, types.Any, types.Int(3), types.Sym("threads_")}, true},
		{"any", tensor.Bool, nil, false},
	}, m.Inputs())

	_, err := m.Import(Known{})
	require.EqualError(t, err, `m.onnx: the rank of an input is not known without the shape of "any"`)
	assert.Contains(t, signature(t, m, Known{Shapes: map[string][]int{"any": {2}}}), "(n, ?1, ?2, 3, threads_), float32], Tensor[(2), bool]")
	_, err = m.Import(Known{Shapes: map[string][]int{"any": {}, "x": {1, 1, 1, 4, 1}}})
	assert.ErrorIs(t, err, ir.ErrShape)
}

func TestLabelsAssertNothing(t *testing.T) {
	pair := parse(t, file(18, "z", input("x", "int8[n]"), input("y", "int8[n]"), op("z = Concat(x, y) axis=0")))
	assert.Contains(t, signature(t, pair, Known{}), "-> Tensor[(2 * n), int8]")
	assert.Contains(t, signature(t, pair, Known{Distinct: true}), "-> Tensor[(?1 + n), int8]")

	// Were the labels believed, n + 1 would have to equal n.
	clash := parse(t, file(18, "z", input("x", "int8[n,1]"), input("y", "int8[n,1]"), weight("row", "int8[1,1] 9"), nodes(`
		longer = Concat(x, row) axis=0
		z = Concat(longer, y) axis=1`)))
	expect(t, clash, []string{"int8[1,1] 1", "int8[2,1] 2 3"}, "int8[2,2] 1 2 9 3")
}

func TestNamesAndSpans(t *testing.T) {
	m := parse(t, file(18, "b, x", input("x", "float32[2]"), nodes("b = Exp(a/1)\n a/1 = Neg(x)\n unused = Abs(x)")))
	module := expect(t, m, []string{"float32[2] 0 -1"}, "float32[2] 1 2.71828", "float32[2] 0 -1")
	main := module.Def(ir.Main).Fn
	assert.Equal(t, ir.Array{ir.Text("b"), ir.Text("x")}, main.Attrs.Get(ir.AttrOutputs))
	require.Len(t, main.Body.Bindings, 2)
	assert.Equal(t, "a/1", main.Body.Bindings[0].Name)
	assert.Equal(t, `m.onnx: node "a/1" (Neg)`, main.Body.Bindings[0].Span.String())
}

func TestWeightsStayInTheFile(t *testing.T) {
	elements := tensor.Vector[float32](1.5, 2.5).Bytes()
	for name, data := range map[string][]byte{"raw": message(9, elements), "packed": message(4, elements)} {
		source := file(18, "w", message(5, header("w", tensor.Float32, 2), data))
		module := expect(t, parse(t, source), nil, "float32[2] 1.5 2.5")
		assert.Same(t, &source[bytes.Index(source, elements)], &module.Def(ir.Main).Fn.Body.Result.Constant().Bytes()[0], name)
	}
}

func TestOtherEncodings(t *testing.T) {
	sparse := func(name, indices string) []byte {
		return message(15, message(1, tensorFields(name, literal("int8[2] 5 6"))), message(2, tensorFields("", literal(indices))), varint(3, 2), varint(3, 2))
	}
	expect(t, parse(t, file(18, "f, h, i, flat, paired",
		message(5, header("f", tensor.Float32, 2), float(4, 1), float(4, 2)),
		message(5, header("h", tensor.Float16, 1), varint(5, 0x3c00)),
		message(5, header("i", tensor.Int8, 2), varint(5, -3), message(5, []byte{4})),
		sparse("flat", "int64[2] 1 2"), sparse("paired", "int64[2,2] 0 0 1 1"),
	)), nil, "float32[2] 1 2", "float16[1] 1", "int8[2] -3 4", "int8[2,2] 0 5 6 0", "int8[2,2] 5 0 0 6")
}

func TestSuppliedWeights(t *testing.T) {
	m := parse(t, file(18, "w", weight("w", "int8[2] 1 2")))
	other := literal("int8[2] 3 4")
	module, err := m.Import(Known{Weights: values{"w": other}})
	require.NoError(t, err)
	assert.Same(t, other, module.Def(ir.Main).Fn.Body.Result.Constant())
	_, err = m.Import(Known{Weights: values{"w": literal("int8[1]")}})
	assert.ErrorContains(t, err, `weight "w" must be Tensor[(2), int8], but is Tensor[(1), int8]`)
}

func TestExternalData(t *testing.T) {
	var opened []string
	open := func(location string) ([]byte, error) {
		if opened = append(opened, location); location != "data/w.bin" {
			return nil, fs.ErrNotExist
		}
		return []byte{1, 2, 3}, nil
	}
	m, err := Parse("m.onnx", file(18, "a, b", external("a", "uint8[2]", "data/w.bin", "0"), external("b", "uint8[2]", "data/w.bin", "1")), open)
	require.NoError(t, err)
	expect(t, m, nil, "uint8[2] 1 2", "uint8[2] 2 3")

	for _, c := range []struct{ location, offset, want string }{
		{"../w.bin", "0", "inside the model's folder"},
		{"/w.bin", "0", "inside the model's folder"},
		{"data/w.bin", "2", "outside its 3 bytes"},
		{"data/w.bin", "9223372036854775807", "external data"},
		{"data/w.bin", "-1", `bad offset "-1"`},
		{"lost.bin", "0", `tensor "a": external data "lost.bin": file does not exist`},
	} {
		_, err := Parse("m.onnx", file(18, "a", external("a", "uint8[2]", c.location, c.offset)), open)
		require.ErrorContains(t, err, c.want)
	}
	assert.Equal(t, []string{"data/w.bin", "lost.bin"}, slices.Compact(opened))
}

func TestFunctions(t *testing.T) {
	m := parse(t, slices.Concat(
		file(18, "a, b", input("x", "float32[2]"), weight("top", "float32[] 3"), nodes(`
			a = local.Leak(x, top) slope=0.25
			b = local.Leak(x)`)),
		function("Leak", "x, limit", "y", message(11, attributeFields("slope=0.5")),
			statement("t = LeakyRelu(x) alpha=@slope"), statement("y = Clip(t, , limit)")),
	))
	expect(t, m, []string{"float32[2] -4 4"}, "float32[2] -1 3", "float32[2] -2 4")
}

func TestEveryMissingOperatorIsListed(t *testing.T) {
	_, err := Parse("m.onnx", slices.Concat(
		file(18, "y", op("a = Zebra(x)"), op("b = local.F(a)"), op("y = If(b)", body("then_branch", "", "t", op("t = my.Aardvark(a)")))),
		function("F", "x", "y", statement("y = Mole(x)")),
		function("Unused", "x", "y", statement("y = Newt(x)")),
	), nil)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.EqualError(t, err, "m.onnx: unsupported operators: Mole, Zebra, my.Aardvark")
}

func TestBadModels(t *testing.T) {
	x := input("x", "float32[2,3]")
	deep := op("y = Neg(x)")
	for range pb.MaxNesting {
		deep = op("y = If(x)", body("then_branch", "", "y", deep))
	}
	doublings := append(file(18, "y", x, op("y = local.F40(x)")), function("F0", "x", "y", statement("y = Neg(x)"))...)
	for i := range 40 {
		doublings = append(doublings, function(fmt.Sprint("F", i+1), "x", "y",
			statement(fmt.Sprintf("t = local.F%d(x)", i)), statement(fmt.Sprintf("y = local.F%d(t)", i)))...)
	}
	for want, data := range map[string][]byte{
		"not a valid ONNX file: it has no graph":         nil,
		"not a valid ONNX file: unexpected EOF":          file(18, "x", x)[:20],
		"not a valid ONNX file: it names no opset":       message(7, x, outputs("x")),
		"graphs nest more than 64 deep":                  file(18, "y", x, deep),
		"the model uses opset 99":                        file(99, "x", x),
		`tensor "w": bad shape`:                          file(18, "w", message(5, header("w", tensor.Float32, 1<<20, 1<<20), float(4, 1))),
		`tensor "w": unsupported element type complex64`: file(18, "w", message(5, text(8, "w"), varint(2, 14))),
		`input "s" is not a tensor`:                      file(18, "s", message(11, text(1, "s"), message(2, message(4)))),
		`two inputs are named "x"`:                       file(18, "x", x, x),
		"the graph has no outputs":                       file(18, "", x),
		`output "s" is not a tensor`:                     file(18, "s", op("s = SequenceEmpty()")),
		`node "b" (Neg): "a" is not defined`:             file(18, "a", nodes("a = Neg(b)\n b = Neg(a)")),
		`node "y" (Add): unsupported attribute "axis"`:   file(7, "y", x, op("y = Add(x, x) axis=0")),
		`node "y" (MatMul): kernel.matmul: the inner`:    file(18, "y", x, op("y = MatMul(x, x)")),
		`node "ý\n" (Gemm): input 1 is missing`:          file(18, "y", x, op("y = Gemm(x)", text(3, "ý\n"))),
		`node "t" (Not) in node "y" (local.F): bitwise_`: append(file(18, "y", x, op("y = local.F(x)")), function("F", "x", "t", statement("t = Not(x)"))...),
		"expand to more than 1048576 nodes":              doublings,
		"the model's functions recurse":                  append(file(18, "y", x, op("y = local.F(x)")), function("F", "x", "y", statement("y = local.F(x)"))...),
	} {
		m, err := Parse("m.onnx", data, nil)
		if err == nil {
			_, err = m.Import(Known{})
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestConcurrentImports(t *testing.T) {
	m := parse(t, file(18, "y", input("x", "float32[n]"), weight("w", "float32[] 2"), op("y = Mul(x, w)")))
	var group sync.WaitGroup
	for n := range 4 {
		group.Go(func() {
			module, err := m.Import(Known{Shapes: map[string][]int{"x": {n}}})
			if assert.NoError(t, err) {
				assert.Equal(t, types.Ints(n), module.Def(ir.Main).Fn.Body.Result.Shape())
			}
		})
	}
	group.Wait()
}
