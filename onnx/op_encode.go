package onnx

// This file has the operators that map keys to values: LabelEncoder and CategoryMapper.

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

// entries are the keys or the values of a mapping. They are numbers, or else strings.
type entries struct {
	numbers *tensor.Tensor
	strings []string
}

func (e entries) len() int {
	if e.numbers != nil {
		return e.numbers.Len()
	}
	return len(e.strings)
}

// entries reads whichever of LabelEncoder's attributes begins with the prefix.
func (n *node) entries(prefix string) (e entries, found bool) {
	switch {
	case n.has(prefix + "_tensor"):
		t := n.attribute(prefix + "_tensor").Tensor
		if t != nil && t.IsStrings() {
			return entries{strings: t.Strings}, true
		}
		e.numbers = n.tensorAttribute(prefix + "_tensor").Constant()
		if e.numbers == nil || len(e.numbers.Shape()) != 1 {
			n.Failf("%s_tensor must be a dense vector", prefix)
		}
	case n.has(prefix + "_int64s"):
		e.numbers = tensor.Vector(n.int64s(prefix + "_int64s")...)
	case n.has(prefix + "_floats"):
		e.numbers = floatVector(tensor.Float32, n.floats(prefix+"_floats")).Constant()
	case n.has(prefix + "_strings"):
		e.strings = n.texts(prefix + "_strings")
	default:
		return e, false
	}
	return e, true
}

func encodeLabels(n *node) *ir.Value {
	if n.has("classes_strings") { // In opset 1, the numbers are the positions of the strings.
		strings := n.texts("classes_strings")
		return n.mapBothWays(intVector(interval(0, len(strings))).Constant(), strings)
	}
	keys, hasKeys := n.entries("keys")
	values, hasValues := n.entries("values")
	if !hasKeys || !hasValues {
		n.Failf("it must have keys and values")
	}
	return n.mapped(keys, values)
}

func mapCategories(n *node) *ir.Value {
	return n.mapBothWays(tensor.Vector(n.int64s("cats_int64s")...), n.texts("cats_strings"))
}

// mapBothWays maps strings to numbers if the input is strings, and otherwise numbers to strings.
func (n *node) mapBothWays(numbers *tensor.Tensor, strings []string) *ir.Value {
	if n.inputLabels(0).coded {
		return n.mapped(entries{strings: strings}, entries{numbers: numbers})
	}
	return n.mapped(entries{numbers: numbers}, entries{strings: strings})
}

// mapped replaces each element of the input by the value of its key, or else by the default.
func (n *node) mapped(keys, values entries) *ir.Value {
	if keys.len() != values.len() {
		n.Failf("it has %d keys, but %d values", keys.len(), values.len())
	}
	n.ignore("default_int64", "default_float", "default_string") // Only one applies.
	position := n.keyPositions(keys)
	if values.numbers != nil {
		return n.lookUp(n.concat(0, ir.NewConst(values.numbers), n.defaultNumber(values.numbers.DType())), position, 0)
	}
	otherwise := n.text("default_string", "_Unused")
	if a := n.attribute("default_tensor"); a != nil {
		if a.Tensor == nil || len(a.Tensor.Strings) != 1 {
			n.Failf("default_tensor must be one string")
		}
		otherwise = a.Tensor.Strings[0]
	}
	codes, names := encode(append(slices.Clone(values.strings), otherwise))
	n.label(0, labels{names: names, coded: true})
	return n.lookUp(ir.NewConst(tensor.Vector(codes...)), position, 0)
}

// keyPositions returns the position of each element of the input among the keys, or their number if it is not one.
func (n *node) keyPositions(keys entries) *ir.Value {
	x, given := n.in(0), n.inputLabels(0)
	if given.coded != (keys.numbers == nil) || keys.numbers != nil && keys.numbers.DType() != x.DType() {
		n.Failf("the keys are not of the input's type")
	}
	if keys.numbers != nil {
		return n.positionAmong(x, keys.numbers)
	}
	known := map[string]int{}
	for position, key := range keys.strings {
		known[key] = position
	}
	positions := make([]int, len(given.names))
	for code, name := range given.names {
		position, isKey := known[name]
		if !isKey {
			position = len(keys.strings)
		}
		positions[code] = position
	}
	return n.lookUp(intVector(positions), x, 0)
}

// defaultNumber returns the value for an unknown key, as a vector of one element.
func (n *node) defaultNumber(dtype tensor.DType) *ir.Value {
	value := n.tensorAttribute("default_tensor")
	switch {
	case value != nil:
	case dtype.IsFloat():
		value = ops.Float(dtype, n.float("default_float", math.Copysign(0, -1)))
	default:
		value = ops.Int(dtype, only(n, "default_int64", n.int64s("default_int64"), -1))
	}
	return n.reshape(value, one)
}
