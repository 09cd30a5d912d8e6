package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	fillAttrs struct {
		Shape []types.Dim `attr:",required"`
		DType tensor.DType
	}
	dynFillAttrs struct {
		Shape ir.Literal
		DType tensor.DType
	}
	arangeAttrs struct {
		Start, Stop, Step ir.Literal
		DType             tensor.DType `attr:",required"`
	}
	oneHotAttrs struct {
		Depth types.Dim
		Axis  int
		DType tensor.DType
	}
	triluAttrs struct{ Upper bool }
)

var oneHotDefaults = oneHotAttrs{Depth: types.Int(1), Axis: -1}

var (
	_ = composite("full(fill_value)", "A tensor of one value, by default in that value's dtype.", fillAttrs{},
		func(b *ir.Builder, a fillAttrs, args []*ir.Value) *ir.Value {
			return filledAs(b, args[0], a.DType, requireDims(b, "shape", a.Shape))
		})
	_ = composite("dyn.full(fill_value, shape)", "full, with the shape as a vector.", dynFillAttrs{},
		func(b *ir.Builder, a dynFillAttrs, args []*ir.Value) *ir.Value {
			return filledAs(b, args[0], a.DType, dimsOf(b, args[1]))
		})
	_ = binary("full_like(data, fill_value)", "One value, in the data's shape and dtype.",
		func(b *ir.Builder, x, value *ir.Value) *ir.Value { return filledAs(b, value, x.DType(), x.Shape()) })

	_ = composite("broadcast_to(data)", "Stretches the axes of extent 1, and adds leading ones.", fillAttrs{},
		func(b *ir.Builder, a fillAttrs, args []*ir.Value) *ir.Value {
			return Stretched(b, args[0], requireDims(b, "shape", a.Shape)...)
		})
	_ = composite("dyn.broadcast_to(data, shape)", "broadcast_to, with the shape as a vector.", dynFillAttrs{},
		func(b *ir.Builder, _ dynFillAttrs, args []*ir.Value) *ir.Value {
			return Stretched(b, args[0], dimsOf(b, args[1])...)
		})
	_ = binary("broadcast_to_like(data, broadcast_type)", "broadcast_to the shape of the second operand.",
		func(b *ir.Builder, x, other *ir.Value) *ir.Value { return Stretched(b, x, other.Shape()...) })

	_ = composite("arange(start, end, step)", "start, start + step and so on, short of end. Only dtype is read of the attributes.",
		arangeAttrs{}, func(b *ir.Builder, a arangeAttrs, args []*ir.Value) *ir.Value {
			return arange(b, requireAttr(b, "dtype", a.DType), args[0], args[1], args[2])
		})
	_ = composite("one_hot(indices, on_value, off_value)", "Adds an axis that holds on_value at each index, and off_value elsewhere.",
		oneHotDefaults, lowerOneHot)
	_ = composite("dyn.one_hot(indices, on_value, off_value, depth)", "one_hot, with the depth as a scalar.", oneHotDefaults,
		func(b *ir.Builder, a oneHotAttrs, args []*ir.Value) *ir.Value {
			a.Depth = bindEach(b, asScalar(b, args[3], tensor.Int64, "the depth"))[0]
			return lowerOneHot(b, a, args)
		})
	_ = composite("trilu(data, k)", "Keeps the upper or lower triangle of the last two axes, from diagonal k, and zeroes the rest.",
		triluAttrs{Upper: true}, func(b *ir.Builder, a triluAttrs, args []*ir.Value) *ir.Value {
			return Triangle(b, args[0], args[1], a.Upper)
		})
)

func init() {
	for value, name := range []string{"zeros", "ones"} {
		fill := func(b *ir.Builder, d tensor.DType, shape types.Shape) *ir.Value {
			return filled(b, Int(requireAttr(b, "dtype", d), int64(value)), shape...)
		}
		composite(name+"()", "A tensor of "+name+".", fillAttrs{}, func(b *ir.Builder, a fillAttrs, _ []*ir.Value) *ir.Value {
			return fill(b, a.DType, requireDims(b, "shape", a.Shape))
		})
		composite("dyn."+name+"(shape)", name+", with the shape as a vector.", dynFillAttrs{},
			func(b *ir.Builder, a dynFillAttrs, args []*ir.Value) *ir.Value {
				return fill(b, a.DType, dimsOf(b, args[0]))
			})
		keepingType(unary(name+"_like(data)", name+", in the data's shape and dtype.", func(b *ir.Builder, x *ir.Value) *ir.Value {
			return fill(b, x.DType(), x.Shape())
		}))
	}
}

// filled returns a tensor each of whose elements is the one element of value. It takes no memory.
func filled(b *ir.Builder, value *ir.Value, shape ...types.Dim) *ir.Value {
	return filledAs(b, value, 0, shape)
}

func filledAs(b *ir.Builder, value *ir.Value, d tensor.DType, shape types.Shape) *ir.Value {
	return Stretched(b, asScalar(b, value, cmp.Or(d, b.Tensor(value).DType), "the fill value"), shape...)
}

// Positions returns the int64 numbers from 0 to n - 1, along one axis of a tensor of the given rank.
func Positions(b *ir.Builder, rank, axis int, n types.Dim) *ir.Value {
	axis = b.Axis(axis, rank)
	return KernelIota.Call(b, ShapeAttrs{unitShape(rank).With(axis, n)})
}

// arange returns the vector of start, start + step and so on, short of stop, in the given dtype.
// Its length is known before the run if the scalars are constants, or if the step is and the
// bounds are known to [KnownDims].
func arange(b *ir.Builder, d tensor.DType, start, stop, step *ir.Value) *ir.Value {
	wide, length := tensor.Int64, integerRangeLength
	if slices.ContainsFunc([]*ir.Value{start, stop, step}, func(v *ir.Value) bool { return b.Tensor(v).DType.IsFloat() }) {
		wide, length = tensor.Float64, floatRangeLength
	}
	start = asScalar(b, start, wide, "the start")
	stop = asScalar(b, stop, wide, "the end")
	step = asScalar(b, step, wide, "the step")
	if isConstant(step, 0) {
		b.Failf("the step must not be 0")
	}
	values := Converted(b, Positions(b, 1, 0, length(b, start, stop, step)), wide)
	if !isConstant(step, 1) {
		values = Multiply.Of(b, values, step)
	}
	if !isConstant(start, 0) {
		values = Add.Of(b, values, start)
	}
	return Converted(b, values, d)
}

// isConstant reports whether v, which has one element, is the constant x.
func isConstant(v *ir.Value, x float64) bool {
	c := v.Constant()
	return c != nil && c.At(0).Float() == x
}

// integerRangeLength returns the length of a range whose bounds and step are
// int64 scalars.
func integerRangeLength(b *ir.Builder, start, stop, step *ir.Value) types.Dim {
	from, knownStart := KnownDims(start)
	to, knownStop := KnownDims(stop)
	if c := step.Constant(); c != nil && knownStart && knownStop {
		return stepsBetween(from[0], to[0], c.At(0).Int())
	}
	return stepsBetweenScalars(b, start, stop, step)
}

// stepsBetween returns how many of begin, begin + step and so on come before end.
func stepsBetween(begin, end types.Dim, step int64) types.Dim {
	if step < 0 {
		begin, end = end, begin
		step = -step
	}
	return types.Max(end.Sub(begin).CeilDiv(types.Int(step)), types.Int(0))
}

// stepsBetweenScalars is [stepsBetween] for int64 scalars.
func stepsBetweenScalars(b *ir.Builder, begin, end, step *ir.Value) types.Dim {
	return boundSteps(b, Negative.Of(b, FloorDivide.Of(b, Subtract.Of(b, begin, end), step)), step)
}

// boundSteps returns a number of steps as a dimension, or 0 if it is negative. It requires that
// the step is not 0.
func boundSteps(b *ir.Builder, steps, step *ir.Value) types.Dim {
	steps = Maximum.Of(b, Converted(b, steps, tensor.Int64), integer(0))
	if step.Constant() != nil && !isConstant(step, 0) {
		return b.Bind(steps)
	}
	dims := bindEach(b, steps, Converted(b, Equal.Of(b, step, scalarLike(step, 0)), tensor.Int64))
	b.Equal(dims[1], types.Int(0), "the step must not be 0")
	return dims[0]
}

// floatRangeLength returns the length of a range whose bounds and step are
// float64 scalars.
func floatRangeLength(b *ir.Builder, start, stop, step *ir.Value) types.Dim {
	from := start.Constant()
	to := stop.Constant()
	by := step.Constant()
	if from == nil || to == nil || by == nil {
		return boundSteps(b, Ceil.Of(b, Divide.Of(b, Subtract.Of(b, stop, start), step)), step)
	}
	steps := math.Ceil((to.At(0).Float() - from.At(0).Float()) / by.At(0).Float())
	if math.IsNaN(steps) || steps > longestAxis {
		b.Failf("a range cannot have %v elements", steps)
	}
	return types.Int(int64(max(steps, 0)))
}

// OneHot adds an axis of the given depth to the indices. Along it, the result
// holds on at the index, and off elsewhere. An index that is negative or too
// great gives off everywhere.
func OneHot(b *ir.Builder, indices *ir.Value, depth types.Dim, axis int, on, off *ir.Value) *ir.Value {
	indices = Expanded(b, Converted(b, indices, tensor.Int64), axis)
	return Where.Of(b, Equal.Of(b, indices, Positions(b, indices.Rank(), axis, depth)), on, off)
}

func lowerOneHot(b *ir.Builder, a oneHotAttrs, args []*ir.Value) *ir.Value {
	d := requireAttr(b, "dtype", a.DType)
	depth := requireDims(b, "depth", []types.Dim{a.Depth})[0]
	return OneHot(b, args[0], depth, a.Axis, asScalar(b, args[1], d, "on_value"), asScalar(b, args[2], d, "off_value"))
}

// Triangle zeroes each matrix of x below diagonal k if upper is set, and otherwise above it.
func Triangle(b *ir.Builder, x, k *ir.Value, upper bool) *ir.Value {
	m := matrices(&b.Checker, x, "the data")
	integers.require(&b.Checker, k)
	// Each element's column is compared with the one where the diagonal meets its row, in int32 if that is sure to do.
	diagonal := Minimum.Of(b, asScalar(b, k, tensor.Int64, "k"), index(b, m.columns))
	low := Positions(b, 2, 1, m.columns)
	high := Add.Of(b, Positions(b, 2, 0, m.rows), diagonal)
	if m.columns.AtMost(types.Int(math.MaxInt32)) {
		high = Minimum.Of(b, Maximum.Of(b, high, integer(-1)), index(b, m.columns))
		low, high = Converted(b, low, tensor.Int32), Converted(b, high, tensor.Int32)
	}
	if upper {
		low, high = high, low
	}
	return Where.Of(b, LessEqual.Of(b, low, high), x, scalarLike(x, 0))
}
