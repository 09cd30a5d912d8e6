package onnx

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tenon/tenon/internal/interp"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
)

// This file writes ONNX. A message is its fields end to end, so each function returns some.

func message(number protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(fields...))
}

func text(number protowire.Number, s string) []byte { return message(number, []byte(s)) }

func varint(number protowire.Number, n int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(n))
}

func float(number protowire.Number, x float64) []byte {
	return protowire.AppendFixed32(protowire.AppendTag(nil, number, protowire.Fixed32Type), math.Float32bits(float32(x)))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func commas(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.ReplaceAll(s, " ", ""), ",")
}

// splitType reads "float32[n,3]". With no brackets there are no dimensions, and no rank.
func splitType(s string) (dtype tensor.DType, dims []string, ranked bool) {
	name, rest, ranked := strings.Cut(s, "[")
	return must(tensor.ParseDType(name)), commas(strings.TrimSuffix(rest, "]")), ranked
}

// literal reads "int64[2] 3 4".
func literal(s string) *tensor.Tensor {
	words := strings.Fields(s)
	dtype, dims, _ := splitType(words[0])
	var shape []int
	for _, d := range dims {
		shape = append(shape, must(strconv.Atoi(d)))
	}
	t := must(tensor.Zeros(dtype, shape...))
	for i, word := range words[1:] {
		if dtype.IsFloat() {
			t.Set(i, tensor.FloatScalar(dtype, must(strconv.ParseFloat(word, 64))))
		} else {
			t.Set(i, tensor.IntScalar(dtype, must(strconv.ParseInt(word, 10, 64))))
		}
	}
	return t
}

func elementType(d tensor.DType) int64 {
	for e := pb.ElementType(1); ; e++ {
		if found, _ := e.DType(); found == d {
			return int64(e)
		}
	}
}

// header returns the fields of a tensor, but for its data.
func header(name string, d tensor.DType, shape ...int) []byte {
	fields := slices.Concat(text(8, name), varint(2, elementType(d)))
	for _, n := range shape {
		fields = append(fields, varint(1, int64(n))...)
	}
	return fields
}

func tensorFields(name string, t *tensor.Tensor) []byte {
	return append(header(name, t.DType(), t.Shape()...), message(9, t.Bytes())...)
}

func weight(name, value string) []byte { return message(5, tensorFields(name, literal(value))) }

func input(name, typ string) []byte {
	dtype, dims, ranked := splitType(typ)
	fields := varint(1, elementType(dtype))
	var shape []byte
	for _, d := range dims {
		if n, err := strconv.Atoi(d); err == nil {
			shape = append(shape, message(1, varint(1, int64(n)))...)
		} else {
			shape = append(shape, message(1, text(2, strings.TrimPrefix(d, "?")))...)
		}
	}
	if ranked {
		fields = append(fields, message(2, shape)...)
	}
	return message(11, text(1, name), message(2, message(1, fields)))
}

func outputs(names string) (fields []byte) {
	for _, name := range commas(names) {
		fields = append(fields, message(12, text(1, name))...)
	}
	return fields
}

// nodeFields reads "y, z = Op(a, b) axis=1 pads=0,1". An attribute "@name" refers to a function's.
func nodeFields(s string) (fields []byte) {
	results, rest, _ := strings.Cut(s, " = ")
	name, rest, _ := strings.Cut(rest, "(")
	args, attributes, _ := strings.Cut(rest, ")")
	dot := strings.LastIndex(name, ".")
	fields = slices.Concat(text(4, name[dot+1:]), text(7, name[:max(dot, 0)]))
	for _, arg := range commas(args) {
		fields = append(fields, text(1, arg)...)
	}
	for _, result := range commas(results) {
		fields = append(fields, text(2, result)...)
	}
	for _, a := range strings.Fields(attributes) {
		fields = append(fields, message(5, attributeFields(a))...)
	}
	return fields
}

func attributeFields(s string) []byte {
	name, values, _ := strings.Cut(s, "=")
	fields := text(1, name)
	if ref, ok := strings.CutPrefix(values, "@"); ok {
		return append(fields, text(21, ref)...)
	}
	for _, value := range commas(values) {
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			fields = append(fields, varint(8, n)...)
		} else if x, err := strconv.ParseFloat(value, 64); err == nil {
			fields = append(fields, float(7, x)...)
		} else {
			return append(fields, text(4, values)...)
		}
	}
	return fields
}

// op returns a node of a graph, with any graphs that are its attributes.
func op(s string, graphs ...[]byte) []byte {
	return message(1, nodeFields(s), slices.Concat(graphs...))
}

// nodes returns a node for each line.
func nodes(lines string) (fields []byte) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		fields = append(fields, op(strings.TrimSpace(line))...)
	}
	return fields
}

// body returns an attribute that is a graph, whose inputs have no declared types.
func body(name, params, results string, fields ...[]byte) []byte {
	for _, param := range commas(params) {
		fields = append(fields, message(11, text(1, param)))
	}
	return message(5, text(1, name), message(6, slices.Concat(fields...), outputs(results)))
}

func file(opset int, results string, fields ...[]byte) []byte {
	return slices.Concat(message(8, varint(2, int64(opset))), message(7, slices.Concat(fields...), outputs(results)))
}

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
