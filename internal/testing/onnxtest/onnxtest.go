// Package onnxtest writes small ONNX files for tests. A message is its fields end to end, so each
// function returns some. They panic if they are given text that they cannot read.
package onnxtest

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tenon/tenon/tensor"
)

// Message returns a field that holds others.
func Message(number protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(fields...))
}

// Text returns a field that is a string.
func Text(number protowire.Number, s string) []byte { return Message(number, []byte(s)) }

// Varint returns a field that is an integer.
func Varint(number protowire.Number, n int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(n))
}

// Float returns a field that is a float32.
func Float(number protowire.Number, x float64) []byte {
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

// Literal reads "int64[2] 3 4".
func Literal(s string) *tensor.Tensor {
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

var elementTypes = map[tensor.DType]int64{
	tensor.Float32: 1, tensor.Uint8: 2, tensor.Int8: 3, tensor.Uint16: 4, tensor.Int16: 5, tensor.Int32: 6, tensor.Int64: 7,
	tensor.Bool: 9, tensor.Float16: 10, tensor.Float64: 11, tensor.Uint32: 12, tensor.Uint64: 13, tensor.BFloat16: 16,
}

// Header returns the fields of a tensor, but for its data.
func Header(name string, d tensor.DType, shape ...int) []byte {
	fields := slices.Concat(Text(8, name), Varint(2, elementTypes[d]))
	for _, n := range shape {
		fields = append(fields, Varint(1, int64(n))...)
	}
	return fields
}

// TensorFields returns the fields of a tensor.
func TensorFields(name string, t *tensor.Tensor) []byte {
	return append(Header(name, t.DType(), t.Shape()...), Message(9, t.Bytes())...)
}

// Weight returns an initializer, given as a [Literal].
func Weight(name, value string) []byte { return Message(5, TensorFields(name, Literal(value))) }

// External returns an initializer of a type such as "uint8[2]", whose data is in another file.
func External(name, typ, location, offset string) []byte {
	dtype, dims, _ := splitType(typ)
	shape := make([]int, len(dims))
	for i, dim := range dims {
		shape[i] = must(strconv.Atoi(dim))
	}
	return Message(5, Header(name, dtype, shape...), Varint(14, 1),
		Message(13, Text(1, "location"), Text(2, location)), Message(13, Text(1, "offset"), Text(2, offset)))
}

// Input returns an input of a type such as "float32[n,?,3]", or with no shape, "float32".
func Input(name, typ string) []byte {
	dtype, dims, ranked := splitType(typ)
	fields := Varint(1, elementTypes[dtype])
	var shape []byte
	for _, d := range dims {
		if n, err := strconv.Atoi(d); err == nil {
			shape = append(shape, Message(1, Varint(1, int64(n)))...)
		} else {
			shape = append(shape, Message(1, Text(2, strings.TrimPrefix(d, "?")))...)
		}
	}
	if ranked {
		fields = append(fields, Message(2, shape)...)
	}
	return Message(11, Text(1, name), Message(2, Message(1, fields)))
}

// Outputs returns an output for each of the names, which commas separate.
func Outputs(names string) (fields []byte) {
	for _, name := range commas(names) {
		fields = append(fields, Message(12, Text(1, name))...)
	}
	return fields
}

// nodeFields reads "y, z = Op(a, b) axis=1 pads=0,1". An attribute "@name" refers to a function's.
func nodeFields(s string) (fields []byte) {
	results, rest, _ := strings.Cut(s, " = ")
	name, rest, _ := strings.Cut(rest, "(")
	args, attributes, _ := strings.Cut(rest, ")")
	dot := strings.LastIndex(name, ".")
	fields = slices.Concat(Text(4, name[dot+1:]), Text(7, name[:max(dot, 0)]))
	for _, arg := range commas(args) {
		fields = append(fields, Text(1, arg)...)
	}
	for _, result := range commas(results) {
		fields = append(fields, Text(2, result)...)
	}
	for a := range strings.FieldsSeq(attributes) {
		fields = append(fields, Message(5, AttributeFields(a))...)
	}
	return fields
}

// AttributeFields reads "pads=0,1".
func AttributeFields(s string) []byte {
	name, values, _ := strings.Cut(s, "=")
	fields := Text(1, name)
	if ref, ok := strings.CutPrefix(values, "@"); ok {
		return append(fields, Text(21, ref)...)
	}
	for _, value := range commas(values) {
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			fields = append(fields, Varint(8, n)...)
		} else if x, err := strconv.ParseFloat(value, 64); err == nil {
			fields = append(fields, Float(7, x)...)
		} else if strings.HasSuffix(name, "s") { // The name of a list of strings is a plural.
			fields = append(fields, Text(9, value)...)
		} else {
			return append(fields, Text(4, values)...)
		}
	}
	return fields
}

// Op returns a node of a graph, with any graphs that are its attributes.
func Op(s string, graphs ...[]byte) []byte {
	return Message(1, nodeFields(s), slices.Concat(graphs...))
}

// Nodes returns a node for each line.
func Nodes(lines string) (fields []byte) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		fields = append(fields, Op(strings.TrimSpace(line))...)
	}
	return fields
}

// Body returns an attribute that is a graph, whose inputs have no declared types.
func Body(name, params, results string, fields ...[]byte) []byte {
	for _, param := range commas(params) {
		fields = append(fields, Message(11, Text(1, param)))
	}
	return Message(5, Text(1, name), Message(6, slices.Concat(fields...), Outputs(results)))
}

// File returns a model, given the names of its outputs and the other fields of its graph.
func File(opset int, results string, fields ...[]byte) []byte {
	return slices.Concat(Message(8, Varint(2, int64(opset))), Message(7, slices.Concat(fields...), Outputs(results)))
}

// Function returns a function in the domain "local", to be appended to a [File].
func Function(name, params, results string, fields ...[]byte) []byte {
	for _, param := range commas(params) {
		fields = append(fields, Text(4, param))
	}
	for _, result := range commas(results) {
		fields = append(fields, Text(5, result))
	}
	return Message(25, Text(1, name), Text(10, "local"), slices.Concat(fields...))
}

// Statement returns a node of a [Function].
func Statement(s string) []byte { return Message(7, nodeFields(s)) }
