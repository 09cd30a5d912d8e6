package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	reshapeAttrs struct {
		NewShape  []types.Dim `attr:"newshape,required"`
		AllowZero bool        `attr:"allowzero"`
	}
	dynReshapeAttrs struct {
		NewShape  ir.Literal `attr:"newshape"`
		AllowZero bool       `attr:"allowzero"`
	}
	reshapeLikeAttrs struct {
		LHSBegin int  `attr:"lhs_begin"`
		LHSEnd   *int `attr:"lhs_end"`
		RHSBegin int  `attr:"rhs_begin"`
		RHSEnd   *int `attr:"rhs_end"`
	}
	expandAttrs struct {
		Axis       int `attr:",required"`
		NumNewaxis int
	}
	squeezeAttrs struct{ Axis []int }
	optionalAxes struct{ Axes []int }
)

var (
	_ = composite("reshape(data)", "The same elements in newshape, where 0 copies an extent, -1 is inferred, "+
		"-2 copies the rest, -3 merges two, and -4 splits one into the next two entries.", reshapeAttrs{},
		func(b *ir.Builder, a reshapeAttrs, args []*ir.Value) *ir.Value {
			return reshapeByCodes(b, args[0], requireDims(b, "newshape", a.NewShape), a.AllowZero)
		})
	_ = composite("dyn.reshape(data, newshape)", "reshape by a vector, which may hold -2 or -4 only if it is a constant.",
		dynReshapeAttrs{}, func(b *ir.Builder, a dynReshapeAttrs, args []*ir.Value) *ir.Value {
			return reshapeByVector(b, args[0], args[1], a.AllowZero)
		})
	_ = composite("reshape_like(data, shape_like)", "Replaces a run of the data's extents with a run of the second operand's.",
		reshapeLikeAttrs{}, lowerReshapeLike)
	_ = unary("nn.batch_flatten(data)", "Merges every axis but the first.", func(b *ir.Builder, x *ir.Value) *ir.Value {
		shape := b.Ranked(x, "the data", 1, ir.MaxRank).Shape
		return Reshaped(b, x, shape[0], shape[1:].Len())
	})
	_ = composite("expand_dims(data)", "Inserts axes of extent 1.", expandAttrs{NumNewaxis: 1}, lowerExpandDims)
	_ = composite("squeeze(data)", "Removes the given axes of extent 1, or with None all of them.", squeezeAttrs{}, lowerSqueeze)
	_ = composite("transpose(data)", "Result axis i is operand axis axes[i]. None reverses them.", optionalAxes{}, lowerTranspose)

	_ = composite("shape_of(data)", "The extents, as a vector.", dtypeAttrs{},
		func(b *ir.Builder, a dtypeAttrs, args []*ir.Value) *ir.Value {
			return Extents(b, requireAttr(b, "dtype", a.DType), b.Tensor(args[0]).Shape)
		})
	_ = composite("ndarray_size(data)", "The number of elements, as a scalar.", dtypeAttrs{},
		func(b *ir.Builder, a dtypeAttrs, args []*ir.Value) *ir.Value {
			return Extent(b, requireAttr(b, "dtype", a.DType), b.Tensor(args[0]).Shape.Len())
		})
)

// requireDims returns the dimensions of a list attribute. It refuses None, and also
// "?", which cannot give the extent of a result.
func requireDims(b *ir.Builder, attribute string, dims []types.Dim) types.Shape {
	if dims == nil {
		b.Failf("attribute %s must be a list", attribute)
	}
	if slices.Contains(dims, types.Any) {
		b.Failf("attribute %s cannot hold ?: name the dimension, or use the operator's dyn form", attribute)
	}
	return dims
}

// The entries of a new shape that are not extents.
const (
	codeCopy  = 0
	codeInfer = -1
	codeRest  = -2
	codeMerge = -3
	codeSplit = -4
)

// reshapeByCodes reshapes x by the codes of the operator reshape. With allowZero, 0 is an extent. A
// symbolic entry is always an extent.
func reshapeByCodes(b *ir.Builder, x *ir.Value, codes []types.Dim, allowZero bool) *ir.Value {
	from := b.Tensor(x).Shape
	var shape types.Shape
	// used counts the old extents that the entries so far have consumed.
	used := 0
	next := func() types.Dim {
		used++
		if used > len(from) {
			b.Failf("the new shape %v refers to more axes than %v has", types.Shape(codes), from)
		}
		return from[used-1]
	}
	for i := 0; i < len(codes); i++ {
		switch code := codes[i]; {
		case code.Is(codeCopy) && !allowZero:
			shape = append(shape, next())
		case code.Is(codeRest):
			for used < len(from) {
				shape = append(shape, next())
			}
		case code.Is(codeMerge):
			shape = append(shape, next().Mul(next()))
		case code.Is(codeSplit):
			i += 2
			if i >= len(codes) {
				b.Failf("-4 must be followed by two entries in %v", types.Shape(codes))
			}
			whole := next()
			halves := inferExtent(b, codes[i-1:i+1], whole)
			b.Equal(halves.Len(), whole, fmt.Sprintf("%v does not split the extent", halves))
			shape = append(shape, halves...)
		default:
			shape = append(shape, code)
			used++
		}
	}
	return Reshaped(b, x, inferExtent(b, shape, from.Len())...)
}

// inferExtent replaces a -1 in shape with the extent that gives it the total number of elements.
func inferExtent(b *ir.Builder, shape types.Shape, total types.Dim) types.Shape {
	at := slices.Index(shape, types.Int(codeInfer))
	for i, d := range shape {
		if n, ok := d.Const(); ok && n < 0 && i != at {
			b.Failf("the new shape %v may have one -1, and no other negative extent", shape)
		}
	}
	if at < 0 {
		return shape
	}
	return shape.With(at, total.FloorDiv(shape.With(at, types.Int(1)).Len()))
}

// reshapeByVector is [reshapeByCodes] by an integer vector. Unless that is known to [KnownDims], the result has an
// axis for each of its elements, which cannot be -2 or -4.
func reshapeByVector(b *ir.Builder, x, codes *ir.Value, allowZero bool) *ir.Value {
	from := b.Tensor(x).Shape
	b.Ranked(codes, "the new shape", 0, 1)
	if known, ok := KnownDims(codes); ok && !slices.ContainsFunc(known, unknownSign) {
		return reshapeByCodes(b, x, known, allowZero)
	}
	integers.require(&b.Checker, codes)
	codes = flattened(b, Converted(b, codes, tensor.Int64))
	is := func(code int64) *ir.Value { return Equal.Of(b, codes, integer(code)) }
	one := integer(1)
	merges := is(codeMerge)
	// An entry that refers past the last axis finds a negative extent there, which stops the run.
	old := Extents(b, tensor.Int64, append(slices.Clone(from), types.Int(codeRest)))
	source := Scanned(b, Where.Of(b, merges, integer(2), one), 0, kernel.Scan{Op: kernel.Sum, Exclusive: true})
	here := Taken(b, old, source, 0, kernel.Clamp)
	after := Taken(b, old, Add.Of(b, source, one), 0, kernel.Clamp)
	shape := Where.Of(b, merges, Multiply.Of(b, here, after), codes)
	if !allowZero {
		shape = Where.Of(b, is(codeCopy), here, shape)
	}
	unknown := is(codeInfer)
	others := Reduced(b, Where.Of(b, unknown, one, shape), kernel.Reduce{Op: kernel.Product, Axes: []int{0}}, true)
	return Reshaped(b, x, dimsOf(b, Where.Of(b, unknown, Divide.Of(b, index(b, from.Len()), others), shape))...)
}

// unknownSign reports whether d is negative for some values of its symbols, or may be.
func unknownSign(d types.Dim) bool {
	_, constant := d.Const()
	return !constant && !types.Int(0).AtMost(d)
}

func lowerReshapeLike(b *ir.Builder, a reshapeLikeAttrs, args []*ir.Value) *ir.Value {
	from, other := b.Tensor(args[0]).Shape, b.Tensor(args[1]).Shape
	begin, end := axisRun(b, a.LHSBegin, a.LHSEnd, len(from))
	otherBegin, otherEnd := axisRun(b, a.RHSBegin, a.RHSEnd, len(other))
	return Reshaped(b, args[0], slices.Concat(from[:begin], other[otherBegin:otherEnd], from[end:])...)
}

// axisRun returns the bounds of a run of axes as numbers from 0. A nil end is the rank.
func axisRun(b *ir.Builder, begin int, end *int, rank int) (int, int) {
	bounds := [2]int{begin, *cmp.Or(end, &rank)}
	for i, bound := range bounds {
		if bound != rank {
			bounds[i] = b.Axis(bound, rank)
		}
	}
	if bounds[0] > bounds[1] {
		b.Failf("the run of axes from %d to %d is backwards", bounds[0], bounds[1])
	}
	return bounds[0], bounds[1]
}

// flattened returns x as a vector.
func flattened(b *ir.Builder, x *ir.Value) *ir.Value { return Reshaped(b, x, b.Tensor(x).Shape.Len()) }

// Expanded returns x with new axes of extent 1, at the given positions in the result.
func Expanded(b *ir.Builder, x *ir.Value, axes ...int) *ir.Value {
	from := b.Tensor(x).Shape
	shape := unitShape(len(from) + len(axes))
	if len(shape) > ir.MaxRank {
		b.Failf("the result has rank %d, and the limit is %d", len(shape), ir.MaxRank)
	}
	for i, axis := range otherAxes(distinctAxes(b, axes, len(shape)), len(shape)) {
		shape[axis] = from[i]
	}
	return Reshaped(b, x, shape...)
}

func lowerExpandDims(b *ir.Builder, a expandAttrs, args []*ir.Value) *ir.Value {
	if a.NumNewaxis < 0 || a.NumNewaxis > ir.MaxRank {
		b.Failf("num_newaxis must be from 0 to %d, but is %d", ir.MaxRank, a.NumNewaxis)
	}
	axis := b.Axis(a.Axis, b.Tensor(args[0]).Rank()+1)
	return Expanded(b, args[0], axesBetween(axis, axis+a.NumNewaxis)...)
}

// Squeezed returns x without the given axes, each of which must have extent 1.
func Squeezed(b *ir.Builder, x *ir.Value, axes ...int) *ir.Value {
	from := b.Tensor(x).Shape
	axes = distinctAxes(b, axes, len(from))
	for _, axis := range axes {
		if !from[axis].Is(1) {
			b.Equal(from[axis], types.Int(1), fmt.Sprintf("axis %d of %v cannot be removed", axis, from))
		}
	}
	return Reshaped(b, x, from.Permute(otherAxes(axes, len(from)))...)
}

func lowerSqueeze(b *ir.Builder, a squeezeAttrs, args []*ir.Value) *ir.Value {
	x := b.Tensor(args[0])
	if a.Axis != nil {
		return Squeezed(b, args[0], a.Axis...)
	}
	one := types.Int(1)
	if slices.ContainsFunc(x.Shape, func(d types.Dim) bool { return d != one && !d.Differs(one) }) {
		b.Failf("attribute axis must be given, since it is not known which extents of %v are 1", x.Shape)
	}
	return Reshaped(b, args[0], slices.DeleteFunc(slices.Clone(x.Shape), func(d types.Dim) bool { return d == one })...)
}

func lowerTranspose(b *ir.Builder, a optionalAxes, args []*ir.Value) *ir.Value {
	rank := b.Tensor(args[0]).Rank()
	axes := distinctAxes(b, a.Axes, rank)
	if len(axes) == 0 {
		axes = axesBetween(0, rank)
		slices.Reverse(axes)
	}
	return Permuted(b, args[0], axes...)
}
