package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

var searchOperators = operatorTable{title: "Searching and sorting", converters: map[string]converter{
	"TopK":            topK,
	"NonZero":         single(nonZero),
	"Compress":        single(compress),
	"Unique":          unique,
	"TfIdfVectorizer": single(tfIdf),
}}

func topK(n *node) []*ir.Value {
	n.ignore("sorted") // Any order will do if it is not set, so the sorted one will.
	k := n.operand("k", 1)
	if k == nil {
		n.Failf("k must be given")
	}
	values, positions := ops.Sorted(n.Builder, n.in(0), n.int("axis", -1), n.extent(k, "k"), n.flag("largest", true))
	return []*ir.Value{values, positions}
}

func nonZero(n *node) *ir.Value {
	x := n.in(0)
	if x.Rank() == 0 {
		return n.zeros(tensor.Int64, zero, n.dim(n.nonZeroPositions(n.flat(x)), 0))
	}
	return n.nonZeroCoordinates(x)
}

// nonZeroCoordinates returns those of the elements that are not 0, as (rank, count).
func (im *importer) nonZeroCoordinates(x *ir.Value) *ir.Value {
	if !im.runs(kernel.Count{}) || !im.runs(kernel.Nonzero{}) {
		return im.transposed(ops.Nonzero(im.Builder, x))
	}
	flags := im.cast(x, tensor.Bool)
	count := im.Bind(ops.KernelCount.Call(im.Builder, kernel.Count{}, flags))
	im.AtMost(count, x.Shape().Len(), "more elements were found than there are") // The planner takes this for a bound.
	return ops.KernelNonzero.Call(im.Builder, ops.NonzeroKernelAttrs{Count: count}, flags)
}

// nonZeroPositions returns the positions in a vector whose elements are not 0.
func (im *importer) nonZeroPositions(vector *ir.Value) *ir.Value {
	if c := im.static.Constant(vector); c != nil {
		var positions []int
		for i := range c.Len() {
			if c.At(i).Float() != 0 {
				positions = append(positions, i)
			}
		}
		return intVector(positions)
	}
	return im.flat(im.nonZeroCoordinates(vector))
}

// axisOrFlat returns x and the attribute "axis", or if there is none, x as a vector.
func (n *node) axisOrFlat(x *ir.Value) (*ir.Value, int) {
	if !n.has("axis") {
		return n.flat(x), 0
	}
	return x, n.axis(0, x.Rank())
}

func compress(n *node) *ir.Value {
	x, axis := n.axisOrFlat(n.in(0))
	return n.lookUp(x, n.nonZeroPositions(n.ranked(1, 1, 1)), axis)
}

func unique(n *node) []*ir.Value {
	x, axis := n.axisOrFlat(n.in(0))
	x = n.move(x, axis, 0)
	n.fixedDim(x.Shape()[1:].Len(), "the size of a slice")
	found := ops.Unique(n.Builder, x, n.flag("sorted", true))
	count := n.Bind(found.Count)
	n.AtMost(count, n.dim(x, 0), "more slices differ than there are") // The planner takes this for a bound.
	valid := func(v *ir.Value) *ir.Value { return n.slice(v, 0, zero, count) }
	return []*ir.Value{n.move(valid(found.Values), 0, axis), valid(found.First), found.Inverse, valid(found.Counts)}
}
