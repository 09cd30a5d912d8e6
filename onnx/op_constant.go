package onnx

import (
	"math"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var constantOperators = operatorTable{title: "Constants and ranges", converters: map[string]converter{
	"Constant":        single(constant),
	"ConstantOfShape": single(constantOfShape),
	"EyeLike":         single(eyeLike),
	"Range":           single(arange),
}}

// maxSparseLen bounds a sparse tensor, which a few bytes can declare to be of any size.
const maxSparseLen = 1 << 28

// tensor returns the value of an initializer or an attribute.
func (im *importer) tensor(t *pb.Tensor) *ir.Value {
	subByte := t.Packed != nil && t.Indices == nil
	if _, err := t.Element.DType(); err != nil && !subByte {
		im.unsupported("tensor %q: %w", t.Name, err)
	}
	if len(t.Shape) > ir.MaxRank {
		im.Failf("tensor %q has rank %d, and the limit is %d", t.Name, len(t.Shape), ir.MaxRank)
	}
	if subByte {
		return im.subByteTensor(t)
	}
	values := ir.NewConst(t.Values)
	if t.Indices == nil {
		return values
	}
	shape := types.Ints(t.Shape...)
	indices := im.cast(ir.NewConst(t.Indices), tensor.Int64)
	im.AtMost(shape.Len(), types.Int(maxSparseLen), "sparse tensor "+strconv.Quote(t.Name)+" has too many elements")
	if indices.Rank() == 2 {
		strides, _ := shape.Strides().Const()
		indices = im.flat(im.reduce(kernel.Sum, im.mul(indices, intVector(strides)), 1))
	}
	return im.reshape(im.scatter(kernel.Replace, im.zeros(values.DType(), shape.Len()), indices, values, 0), shape...)
}

func (n *node) tensorAttribute(name string) *ir.Value {
	a := n.attribute(name)
	if a == nil {
		return nil
	}
	if a.Tensor == nil {
		n.Failf("attribute %q must be a tensor", name)
	}
	return n.tensor(a.Tensor)
}

func constant(n *node) *ir.Value {
	switch {
	case n.has("value"):
		return n.tensorAttribute("value")
	case n.has("sparse_value"):
		return n.tensorAttribute("sparse_value")
	case n.has("value_float"):
		return ops.Float(tensor.Float32, n.float("value_float", 0))
	case n.has("value_floats"):
		return floatVector(tensor.Float32, n.floats("value_floats"))
	case n.has("value_int"):
		return n.scalar(ir.NewConst(tensor.Vector(n.int64s("value_int")...)))
	case !n.has("value_ints"):
		n.unsupported("the value must be a tensor or numbers")
	}
	return ir.NewConst(tensor.Vector(n.int64s("value_ints")...))
}

// floatVector returns a constant of the given dtype.
func floatVector(d tensor.DType, floats []float64) *ir.Value {
	t, _ := tensor.Zeros(d, len(floats)) // It is no larger than the floats.
	for i, x := range floats {
		t.Set(i, tensor.FloatScalar(d, x))
	}
	return ir.NewConst(t)
}

func constantOfShape(n *node) *ir.Value {
	fill := ops.Float(tensor.Float32, 0)
	if value := n.tensorAttribute("value"); value != nil {
		fill = ir.NewConst(tensor.FromScalar(n.fixedScalar(value, "the value")))
	}
	return n.stretch(fill, n.extents(n.wholeShape(n.in(0), "the shape"), "the shape")...)
}

func eyeLike(n *node) *ir.Value {
	x := n.ranked(0, 2, 2)
	diagonal := n.equal(n.shifted(n.positions(x, 0), float64(n.int("k", 0))), n.positions(x, 1))
	return n.cast(diagonal, n.dtype("dtype", x.DType()))
}

func arange(n *node) *ir.Value {
	start := n.scalar(n.in(0))
	limit := n.scalar(n.in(1))
	delta := n.scalar(n.in(2))
	dtype := n.SameDType(start, limit, delta)
	if is(n.static.Constant(delta), 0) {
		n.Failf("the step must not be 0")
	}
	stash := n.dtype("stash_type", tensor.Float32)
	if dtype == tensor.Float16 || dtype == tensor.BFloat16 {
		// Floats of 16 bits cannot count far, so only the results are rounded to them.
		start = n.cast(start, stash)
		limit = n.cast(limit, stash)
		delta = n.cast(delta, stash)
	}
	wide := func(x *ir.Value) *ir.Value { return n.cast(x, tensor.Int64) }
	var count *ir.Value
	if dtype.IsFloat() {
		steps := n.div(n.cast(n.sub(limit, start), tensor.Float64), n.cast(delta, tensor.Float64))
		count = wide(n.op(ops.Ceil, steps))
	} else {
		step := wide(delta)
		count = n.op(ops.FloorDivide, n.add(n.sub(wide(limit), wide(start)), n.sub(step, n.op(ops.Sign, step))), step)
	}
	values := n.cast(n.iota(n.extent(n.relu(count), "the length")), start.DType())
	if !is(n.static.Constant(delta), 1) {
		values = n.mul(values, delta)
	}
	if !is(n.static.Constant(start), 0) {
		values = n.add(values, start)
	}
	return n.cast(values, dtype)
}

// is reports whether t is a constant whose one element is x.
func is(t *tensor.Tensor, x float64) bool { return t != nil && t.Len() == 1 && t.At(0).Float() == x }

// negativeInfinity returns the least value in the dtype of x, which is a float.
func negativeInfinity(x *ir.Value) *ir.Value { return like(x, math.Inf(-1)) }
