package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var zero, one, two = types.Int(0), types.Int(1), types.Int(2)

// A builder gives short names to the operators that converters are written in.
type builder struct{ *ir.Builder }

type plainOp = *ir.Op[ir.NoAttrs]

func (b builder) op(op plainOp, args ...*ir.Value) *ir.Value { return op.Of(b.Builder, args...) }

func (b builder) add(x, y *ir.Value) *ir.Value  { return b.op(ops.Add, x, y) }
func (b builder) sub(x, y *ir.Value) *ir.Value  { return b.op(ops.Subtract, x, y) }
func (b builder) mul(x, y *ir.Value) *ir.Value  { return b.op(ops.Multiply, x, y) }
func (b builder) div(x, y *ir.Value) *ir.Value  { return b.op(ops.Divide, x, y) }
func (b builder) min(x, y *ir.Value) *ir.Value  { return b.op(ops.Minimum, x, y) }
func (b builder) max(x, y *ir.Value) *ir.Value  { return b.op(ops.Maximum, x, y) }
func (b builder) and(x, y *ir.Value) *ir.Value  { return b.op(ops.BitwiseAnd, x, y) }
func (b builder) or(x, y *ir.Value) *ir.Value   { return b.op(ops.BitwiseOr, x, y) }
func (b builder) less(x, y *ir.Value) *ir.Value { return b.op(ops.Less, x, y) }

func (b builder) atMost(x, y *ir.Value) *ir.Value       { return b.op(ops.LessEqual, x, y) }
func (b builder) equal(x, y *ir.Value) *ir.Value        { return b.op(ops.Equal, x, y) }
func (b builder) where(c, x, y *ir.Value) *ir.Value     { return b.op(ops.Where, c, x, y) }
func (b builder) clip(x, low, high *ir.Value) *ir.Value { return b.min(b.max(x, low), high) }
func (b builder) relu(x *ir.Value) *ir.Value            { return b.max(x, like(x, 0)) }
func (b builder) square(x *ir.Value) *ir.Value          { return b.mul(x, x) }

// like returns a scalar constant in the dtype of x.
func like(x *ir.Value, c float64) *ir.Value { return ops.Float(x.DType(), c) }

// dimLike returns a dimension as a scalar in the dtype of x.
func (b builder) dimLike(x *ir.Value, d types.Dim) *ir.Value {
	return ops.Extent(b.Builder, x.DType(), d)
}

// scaled returns c * x.
func (b builder) scaled(x *ir.Value, c float64) *ir.Value {
	if c == 1 {
		return x
	}
	return b.mul(x, like(x, c))
}

// shifted returns x + c.
func (b builder) shifted(x *ir.Value, c float64) *ir.Value {
	if c == 0 {
		return x
	}
	return b.add(x, like(x, c))
}

// biased returns x + bias, either of which may be nil.
func (b builder) biased(x, bias *ir.Value) *ir.Value {
	switch {
	case bias == nil:
		return x
	case x == nil:
		return bias
	}
	return b.add(x, bias)
}

func (b builder) cast(x *ir.Value, d tensor.DType) *ir.Value { return ops.Converted(b.Builder, x, d) }

// widened returns x in float32, or in float64 if that is needed to hold it.
func (b builder) widened(x *ir.Value) *ir.Value {
	if x.DType().Size() <= 2 || x.DType() == tensor.Float32 {
		return b.cast(x, tensor.Float32)
	}
	return b.cast(x, tensor.Float64)
}

func (b builder) reshape(x *ir.Value, shape ...types.Dim) *ir.Value {
	return ops.Reshaped(b.Builder, x, shape...)
}

func (b builder) stretch(x *ir.Value, shape ...types.Dim) *ir.Value {
	return ops.Stretched(b.Builder, x, shape...)
}

func (b builder) permute(x *ir.Value, axes ...int) *ir.Value {
	return ops.Permuted(b.Builder, x, axes...)
}
func (b builder) move(x *ir.Value, from, to int) *ir.Value { return ops.Moved(b.Builder, x, from, to) }
func (b builder) transposed(x *ir.Value) *ir.Value         { return b.move(x, -1, -2) }

func (b builder) slice(x *ir.Value, axis int, begin, extent types.Dim) *ir.Value {
	return ops.Sliced(b.Builder, x, axis, begin, extent)
}

func (b builder) concat(axis int, parts ...*ir.Value) *ir.Value {
	return ops.Joined(b.Builder, axis, parts...)
}

// stack joins the parts along a new axis.
func (b builder) stack(axis int, parts ...*ir.Value) *ir.Value {
	rows := make([]*ir.Value, len(parts))
	for i, part := range parts {
		rows[i] = b.unsqueeze(part, axis)
	}
	return b.concat(axis, rows...)
}

// dim returns the extent of x along an axis, which may count from the end.
func (b builder) dim(x *ir.Value, axis int) types.Dim { return x.Shape()[b.Axis(axis, x.Rank())] }

func (b builder) flat(x *ir.Value) *ir.Value { return b.reshape(x, x.Shape().Len()) }

// scalar returns the one element of x.
func (b builder) scalar(x *ir.Value) *ir.Value { return b.reshape(x) }

func (b builder) unsqueeze(x *ir.Value, axes ...int) *ir.Value {
	return ops.Expanded(b.Builder, x, axes...)
}
func (b builder) squeeze(x *ir.Value, axes ...int) *ir.Value {
	return ops.Squeezed(b.Builder, x, axes...)
}

// regroup replaces count axes of x, starting at axis, by axes of the given
// extents.
func (b builder) regroup(x *ir.Value, axis, count int, extents ...types.Dim) *ir.Value {
	axis = b.Axis(axis, x.Rank())
	return b.reshape(x, slices.Concat(x.Shape()[:axis], extents, x.Shape()[axis+count:])...)
}

// matrix returns x with the axes before the given one as rows, and the rest as columns.
func (b builder) matrix(x *ir.Value, axis int) *ir.Value {
	return b.reshape(x, x.Shape()[:axis].Len(), x.Shape()[axis:].Len())
}

// pick returns the elements at one position along an axis, without that axis.
func (b builder) pick(x *ir.Value, axis int, position types.Dim) *ir.Value {
	return b.squeeze(b.slice(x, axis, position, one), axis)
}

// along returns a vector laid along one axis of a tensor of the given rank.
func (b builder) along(vector *ir.Value, axis, rank int) *ir.Value {
	return b.reshape(vector, ones(rank-axis).With(0, vector.Shape().Len())...)
}

// iota returns the int64 numbers below n.
func (b builder) iota(n types.Dim) *ir.Value { return ops.Positions(b.Builder, 1, 0, n) }

// positions returns each element's position along an axis, in a shape that broadcasts to x's.
func (b builder) positions(x *ir.Value, axis int) *ir.Value {
	return ops.Positions(b.Builder, x.Rank(), axis, b.dim(x, axis))
}

func (b builder) zeros(d tensor.DType, shape ...types.Dim) *ir.Value {
	return b.stretch(ops.Int(d, 0), shape...)
}

// reduce combines x along axes, which stay with extent 1.
func (b builder) reduce(op kernel.Reducer, x *ir.Value, axes ...int) *ir.Value {
	return ops.Reduced(b.Builder, x, kernel.Reduce{Op: op, Axes: axes}, true)
}

// total combines all of x into a scalar.
func (b builder) total(op kernel.Reducer, x *ir.Value) *ir.Value {
	return b.scalar(b.reduce(op, x, interval(0, x.Rank())...))
}

func (b builder) matmul(x, y *ir.Value) *ir.Value { return ops.MatrixProduct(b.Builder, x, y, 0) }

// lookUp replaces an axis of x by those of the indices, which may count from the end.
func (b builder) lookUp(x, indices *ir.Value, axis int) *ir.Value {
	return ops.Taken(b.Builder, x, indices, axis, kernel.Strict)
}

// pad adds elements of one value, or zeros if it is nil, on each side of an axis, or crops it.
func (b builder) pad(x *ir.Value, axis int, before, after types.Dim, value *ir.Value) *ir.Value {
	widths := make([]types.Dim, 2*x.Rank())
	axis = b.Axis(axis, x.Rank())
	widths[axis], widths[x.Rank()+axis] = before, after
	return ops.Padded(b.Builder, x, ops.PadConstant, widths, value)
}

// gather picks along an axis by indices of the same rank as x.
func (b builder) gather(x, indices *ir.Value, axis int, mode kernel.IndexMode) *ir.Value {
	return ops.KernelGather.Call(b.Builder, kernel.Gather{Axis: axis, Mode: mode}, x, indices)
}

func (b builder) scatter(op kernel.Reducer, x, indices, updates *ir.Value, axis int) *ir.Value {
	return ops.KernelScatter.Call(b.Builder, kernel.Scatter{Axis: axis, Op: op}, x, indices, updates)
}

func ones(rank int) types.Shape { return slices.Repeat(types.Shape{one}, rank) }

// interval returns the integers from low up to, but not including, high.
func interval(low, high int) (ints []int) {
	for i := low; i < high; i++ {
		ints = append(ints, i)
	}
	return ints
}
