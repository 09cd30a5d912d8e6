package ops

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// ShapeAttrs are the attributes of an operator that is given its result's shape.
type ShapeAttrs struct {
	Shape types.Shape `attr:",required"`
}

// ViewReshape regroups the elements of a tensor. It copies only if their strides demand it.
var ViewReshape = ir.Define(ir.OpDef[ShapeAttrs]{
	Name:     "view.reshape",
	Doc:      "The same elements, in the same order, in another shape.",
	Operands: []string{"data"},
	Relation: func(c *ir.Checker, a ShapeAttrs, args []*ir.Value) types.Type {
		x := c.Tensor(args[0])
		from, to := x.Shape.Len(), a.Shape.Len()
		if from != to {
			c.Equal(from, to, fmt.Sprintf("%v and %v differ in their number of elements", x.Shape, a.Shape))
		}
		return types.Tensor{Shape: a.Shape, DType: x.DType}
	},
})

// ViewBroadcast stretches a tensor by strides of 0.
var ViewBroadcast = ir.Define(ir.OpDef[ShapeAttrs]{
	Name:     "view.broadcast",
	Doc:      "Stretches the axes of extent 1, and adds leading ones.",
	Operands: []string{"data"},
	Relation: func(c *ir.Checker, a ShapeAttrs, args []*ir.Value) types.Type {
		x := c.Tensor(args[0])
		stretch(c, x.Shape, a.Shape)
		return types.Tensor{Shape: a.Shape, DType: x.DType}
	},
})

// stretch requires that one shape broadcasts to another.
func stretch(c *ir.Checker, from, to types.Shape) {
	reason := fmt.Sprintf("%v does not broadcast to %v", from, to)
	if len(from) > len(to) {
		c.Failf("%s", reason)
	}
	for i, d := range from {
		c.Require(ir.Condition{Left: d, Test: ir.Stretches, Right: to[len(to)-len(from)+i], Reason: reason})
	}
}

// AxesAttrs are the attributes of [ViewTranspose].
type AxesAttrs struct {
	Axes []int `attr:",required"`
}

// ViewTranspose reorders axes: result axis i is operand axis Axes[i].
var ViewTranspose = ir.Define(ir.OpDef[AxesAttrs]{
	Name:     "view.transpose",
	Doc:      "Result axis i is operand axis axes[i].",
	Operands: []string{"data"},
	Relation: func(c *ir.Checker, a AxesAttrs, args []*ir.Value) types.Type {
		x := c.Tensor(args[0])
		if len(a.Axes) != x.Rank() || !isIdentity(slices.Sorted(slices.Values(a.Axes))) {
			c.Failf("axes %v must name each axis of %v once", a.Axes, x)
		}
		return types.Tensor{Shape: x.Shape.Permute(a.Axes), DType: x.DType}
	},
})

// SliceAttrs are the attributes of [ViewSlice].
type SliceAttrs struct {
	Axis   int `attr:",required"`
	Begin  types.Dim
	Extent types.Dim `attr:",required"`
	Step   int
}

// ViewSlice takes evenly spaced elements along one axis. Nothing wraps around or clamps.
var ViewSlice = ir.Define(ir.OpDef[SliceAttrs]{
	Name:     "view.slice",
	Doc:      "The elements begin, begin + step and so on along an axis, extent in all.",
	Operands: []string{"data"},
	Defaults: SliceAttrs{Step: 1},
	Relation: func(c *ir.Checker, a SliceAttrs, args []*ir.Value) types.Type {
		x := c.Tensor(args[0])
		exactAxis(c, a.Axis, x.Rank())
		one := types.Int(1)
		low := a.Begin
		high := a.Begin.Add(a.Extent.Sub(one).Mul(types.Int(a.Step)))
		if a.Step < 0 {
			low, high = high, low
		}
		if end := high.Add(one); !types.Int(0).AtMost(low) || !end.AtMost(x.Shape[a.Axis]) {
			some := types.Min(a.Extent, one) // An empty slice may begin anywhere.
			c.AtMost(types.Int(0), some.Mul(low), "the slice begins before its axis")
			c.AtMost(some.Mul(end), x.Shape[a.Axis], "the slice ends after its axis")
		}
		return types.Tensor{Shape: x.Shape.With(a.Axis, a.Extent), DType: x.DType}
	},
})

// AxisAttrs are the attributes of an operator that has only an axis.
type AxisAttrs struct {
	Axis int
}

// TensorConcat joins tensors. Where it can, the compiler has their producers write in place.
var TensorConcat = ir.Define(ir.OpDef[AxisAttrs]{
	Name:     "tensor.concat",
	Doc:      "Joins a tuple of tensors along an axis.",
	Operands: []string{"parts"},
	Relation: func(c *ir.Checker, a AxisAttrs, args []*ir.Value) types.Type {
		parts, ok := args[0].Type.(types.Tuple)
		if !ok || len(parts) == 0 {
			c.Failf("want a tuple of one or more tensors, got %v", args[0].Type)
		}
		first := c.Tensor(&ir.Value{Type: parts[0]})
		exactAxis(c, a.Axis, first.Rank())
		shape := slices.Clone(first.Shape)
		for _, part := range parts[1:] {
			t, ok := part.(types.Tensor)
			if !ok || t.DType != first.DType || t.Rank() != first.Rank() {
				c.Failf("the parts must have one dtype and rank, but are %v and %v", first, part)
			}
			for axis, d := range t.Shape {
				if axis == a.Axis {
					shape[axis] = shape[axis].Add(d)
				} else if d != shape[axis] {
					shape[axis] = mergeExtents(c, shape[axis], d, fmt.Sprintf("%v and %v differ along axis %d", first.Shape, t.Shape, axis))
				}
			}
		}
		return types.Tensor{Shape: shape, DType: first.DType}
	},
})

// ValueAttrs are the attributes of [ShapeValue].
type ValueAttrs struct {
	Dims  []types.Dim `attr:",required"`
	Shape []int
	DType tensor.DType
}

// ShapeValue is a tensor whose elements are dimensions. It costs nothing at run time.
var ShapeValue = ir.Define(ir.OpDef[ValueAttrs]{
	Name:     "shape.value",
	Doc:      "A tensor whose elements are the given dimensions. With no shape it is a scalar.",
	Defaults: ValueAttrs{DType: tensor.Int64},
	Relation: func(c *ir.Checker, a ValueAttrs, _ []*ir.Value) types.Type {
		shape := types.Ints(a.Shape...)
		c.Equal(shape.Len(), types.Int(len(a.Dims)), "the shape does not hold the dimensions")
		return types.Tensor{Shape: shape, DType: a.DType}
	},
})

// mergeExtents requires that two extents are equal. It returns b if that is a
// constant, and otherwise a.
func mergeExtents(c *ir.Checker, a, b types.Dim, reason string) types.Dim {
	c.Equal(a, b, reason)
	if _, ok := b.Const(); ok {
		return b
	}
	return a
}

// exactAxis checks the axis of a primitive, which never counts from the end.
func exactAxis(c *ir.Checker, axis, rank int) {
	if axis < 0 || axis >= rank {
		c.Failf("axis %d is out of range for rank %d", axis, rank)
	}
}

func isIdentity(axes []int) bool {
	for i, axis := range axes {
		if axis != i {
			return false
		}
	}
	return true
}

// TensorCopy is its operand in dense memory of its own.
var TensorCopy = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "tensor.copy",
	Doc:      "The operand, in dense memory of its own.",
	Operands: []string{"data"},
	Relation: sameTensor,
})

// TensorSnapshot is a [TensorCopy] that no pass may move or drop, for an
// operand that may be written later. Ordinary operators are pure, so they read
// the mutable tensors of the memory dialect through a snapshot.
var TensorSnapshot = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "tensor.snapshot",
	Doc:      "A copy of what the operand holds now.",
	Operands: []string{"data"},
	Effect:   true,
	Relation: sameTensor,
})

func sameTensor(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type { return c.Tensor(args[0]) }
