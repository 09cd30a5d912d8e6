package proptest

import (
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A statement binds something that is made from x. It may do nothing if x does not suit it.
type statement func(g *generator, x *variable)

var operators = []statement{
	unary, binary, binary, convert, transpose, merge, expand, stretch, reduce, dense, batchProduct, convolve, pool, project,
	alongAxis(slice), alongAxis(slice), alongAxis(concatenate), alongAxis(concatenate), alongAxis(split), alongAxis(pad),
	alongAxis(take), alongAxis(scatter), alongAxis(scan), alongAxis(extent), nonzero,
}

func alongAxis(s func(g *generator, x *variable, axis int)) statement {
	return func(g *generator, x *variable) {
		if x.Rank() > 0 {
			s(g, x, g.between(0, x.Rank()-1))
		}
	}
}

func unary(g *generator, x *variable) {
	g.bind(x.Tensor, x.magnitude, "%s(%v)", oneOf(g, "negative", "abs", "nn.relu", "sign", "copy"), x)
}

func binary(g *generator, x *variable) {
	shape := x.Shape
	if x.Rank() > 0 && oneOf(g, false, false, true) {
		axis := g.between(0, x.Rank()-1)
		shape = oneOf(g, shape[axis+1:], shape.With(axis, types.Int(1)))
	}
	y := g.of(typed(x, shape...))
	format := oneOf(g, "%v + %v", "%[2]v - %[1]v", "%v * %v", "maximum(%v, %v)", "where(%[1]v < %[2]v, %[1]v, negative(%[2]v))")
	g.bind(x.Tensor, max(x.magnitude*y.magnitude, x.magnitude+y.magnitude), format, x, y)
}

func convert(g *generator, x *variable) {
	to := oneOf(g, tensor.Float32, tensor.Int32)
	g.bind(types.Tensor{Shape: x.Shape, DType: to}, x.magnitude, `cast(cast(%v, dtype="%v"), dtype="%v")`,
		x, oneOf(g, tensor.Int8, tensor.Float64, tensor.Int64, tensor.Float16), to)
}

func transpose(g *generator, x *variable) {
	var axes []int
	for axis := range x.Rank() {
		axes = slices.Insert(axes, g.between(0, axis), axis)
	}
	g.bind(typed(x, x.Shape.Permute(axes)...), x.magnitude, "transpose(%v, axes=[%s])", x, list(axes))
}

// merge regroups two neighbouring axes: as one, or with their extents exchanged.
func merge(g *generator, x *variable) {
	if x.Rank() < 2 {
		return
	}
	axis := g.between(0, x.Rank()-2)
	a, b := x.Shape[axis], x.Shape[axis+1]
	shape := slices.Concat(x.Shape[:axis], oneOf(g, types.Shape{a.Mul(b)}, types.Shape{b, a}), x.Shape[axis+2:])
	g.bind(typed(x, shape...), x.magnitude, "view.reshape(%v, shape=[%s])", x, list(shape))
}

func expand(g *generator, x *variable) {
	axis := g.between(0, x.Rank())
	if shape := slices.Insert(slices.Clone(x.Shape), axis, types.Int(1)); g.small(shape) {
		g.bind(typed(x, shape...), x.magnitude, "expand_dims(%v, axis=%d)", x, axis)
	}
}

func stretch(g *generator, x *variable) {
	extent := oneOf(g, append(types.Shape{types.Int(2)}, g.any().Shape...)...)
	shape := slices.Concat(types.Shape{extent}, x.Shape)
	if axis := slices.Index(x.Shape, types.Int(1)); axis >= 0 {
		shape = x.Shape.With(axis, extent)
	}
	if g.small(shape) {
		g.bind(typed(x, shape...), x.magnitude, "view.broadcast(%v, shape=[%s])", x, list(shape))
	}
}

func reduce(g *generator, x *variable) {
	if x.Rank() == 0 {
		return
	}
	axis := g.between(0, x.Rank()-1)
	op, magnitude := "sum", x.magnitude*g.most(x.Shape[axis])
	if types.Int(1).AtMost(x.Shape[axis]) && oneOf(g, false, true) {
		op, magnitude = "max", x.magnitude
	}
	if oneOf(g, false, true) {
		g.bind(typed(x, x.Shape.With(axis, types.Int(1))...), magnitude, "%s(%v, axis=[%d], keepdims=True)", op, x, axis)
	} else {
		g.bind(typed(x, slices.Delete(slices.Clone(x.Shape), axis, axis+1)...), magnitude, "%s(%v, axis=[%d])", op, x, axis)
	}
}

func dense(g *generator, x *variable) {
	if x.Rank() < 2 {
		return
	}
	last := x.Rank() - 1
	inner, units := x.Shape[last], oneOf(g, types.Int(3), x.Shape[0], types.Int(18))
	if shape := x.Shape.With(last, units); g.small(shape) && g.small(types.Shape{units, inner}) {
		w := g.of(typed(x, units, inner))
		g.bind(typed(x, shape...), x.magnitude*w.magnitude*g.most(inner), "nn.dense(%v, %v)", x, w)
	}
}

func batchProduct(g *generator, x *variable) {
	if x.Rank() != 3 || !g.small(x.Shape.With(2, x.Shape[1])) {
		return
	}
	y := g.of(x.Tensor)
	g.bind(typed(x, x.Shape.With(2, x.Shape[1])...), x.magnitude*y.magnitude*g.most(x.Shape[2]), "nn.batch_matmul(%v, %v, transpose_b=True)", x, y)
}

// image returns x with four axes, of floats.
func image(g *generator, x *variable) *variable {
	if x.Rank() == 4 && x.DType == tensor.Float32 {
		return x
	}
	shape := slices.Clone(x.Shape)
	for len(shape) < 4 {
		shape = slices.Insert(shape, g.between(0, min(len(shape), 2)), types.Int(1))
	}
	return g.bind(types.Tensor{Shape: shape, DType: tensor.Float32}, x.magnitude, `view.reshape(cast(%v, dtype="float32"), shape=[%s])`, x, list(shape))
}

func pool(g *generator, x *variable) {
	x, stride := image(g, x), g.between(1, 2)
	shape := x.Shape.With(2, x.Shape[2].CeilDiv(types.Int(stride))).With(3, x.Shape[3].CeilDiv(types.Int(stride)))
	g.bind(typed(x, shape...), x.magnitude, "nn.max_pool2d(%v, pool_size=[3, 3], padding=[1], strides=[%d, %[2]d])", x, stride)
}

func convolve(g *generator, x *variable) {
	x = image(g, x)
	channels, ok := x.Shape[1].Const()
	if !ok || channels == 0 || channels > 20 {
		return
	}
	groups, size := oneOf(g, 1, channels), oneOf(g, 1, 3)
	filters := types.Int(groups * int64(g.between(1, 3)))
	if shape := x.Shape.With(1, filters); g.small(shape) {
		w := g.pattern(typed(x, filters, types.Int(channels/groups), types.Int(size), types.Int(size)))
		g.bind(typed(x, shape...), x.magnitude*w.magnitude*int(channels)*9, "nn.conv2d(%v, %v, padding=[%d], groups=%d)", x, w, size/2, groups)
	}
}

func project(g *generator, x *variable) {
	y, pair := g.any(), g.name("%t")
	g.line("let %s = (%v, (%v, %[2]v));", pair, x, y)
	g.bind(y.Tensor, y.magnitude, "(%s.1).0", pair)
	g.bind(x.Tensor, x.magnitude, "%s.0", pair)
}

func slice(g *generator, x *variable, axis int) {
	n, zero, one, two := x.Shape[axis], types.Int(0), types.Int(1), types.Int(2)
	half := n.FloorDiv(two)
	type cut struct {
		begin, extent types.Dim
		step          int
	}
	c := oneOf(g, cut{zero, half, 1}, cut{half, n.CeilDiv(two), 1}, cut{zero, n.CeilDiv(two), 2}, cut{one, half, 2}, cut{n.Sub(one), n, -1})
	g.bind(typed(x, x.Shape.With(axis, c.extent)...), x.magnitude, "view.slice(%v, axis=%d, begin=%v, extent=%v, step=%d)", x, axis, c.begin, c.extent, c.step)
}

func concatenate(g *generator, x *variable, axis int) {
	parts, shape, magnitude := []*variable{x}, x.Shape, x.magnitude
	for range g.between(1, 2) {
		y := g.find(func(y *variable) bool {
			return y.Rank() == x.Rank() && types.Equal(typed(y, y.Shape.With(axis, x.Shape[axis])...), x.Tensor)
		})
		if longer := shape.With(axis, shape[axis].Add(y.Shape[axis])); g.small(longer) {
			parts, shape, magnitude = slices.Insert(parts, g.between(0, len(parts)), y), longer, max(magnitude, y.magnitude)
		}
	}
	g.bind(typed(x, shape...), magnitude, "concatenate((%s,), axis=%d)", list(parts), axis)
}

func split(g *generator, x *variable, axis int) {
	n, ok := x.Shape[axis].Const()
	if !ok || n < 2 {
		return
	}
	at, parts := int64(g.between(1, int(n)-1)), g.name("%t")
	g.line("let %s = split(%v, indices_or_sections=[%d], axis=%d);", parts, x, at, axis)
	for i, extent := range types.Ints(at, n-at) {
		g.bind(typed(x, x.Shape.With(axis, extent)...), x.magnitude, "%s.%d", parts, i)
	}
}

func pad(g *generator, x *variable, axis int) {
	before, after := g.between(0, 2), g.between(0, 2)
	widths := slices.Repeat([]string{"[0, 0]"}, x.Rank())
	widths[axis] = "[" + list([]int{before, after}) + "]"
	if shape := x.Shape.With(axis, x.Shape[axis].Add(types.Int(before+after))); g.small(shape) {
		g.bind(typed(x, shape...), max(x.magnitude, 1), "nn.pad(%v, %s, pad_width=[%s])", x, literal(x.DType, g.between(0, 1)), list(widths))
	}
}

func take(g *generator, x *variable, axis int) {
	indices := g.find(func(v *variable) bool { return v.Rank() <= 1 })
	if indices == nil || !types.Int(1).AtMost(x.Shape[axis]) {
		return
	}
	if shape := slices.Concat(x.Shape[:axis], indices.Shape, x.Shape[axis+1:]); g.small(shape) {
		g.bind(typed(x, shape...), x.magnitude, `take(%v, cast(%v, dtype="int32"), axis=%d, mode="%s")`, x, indices, axis, oneOf(g, "wrap", "clip"))
	}
}

// scatter adds to some elements of x, which it could do in place.
func scatter(g *generator, x *variable, axis int) {
	if !types.Int(1).AtMost(x.Shape[axis]) {
		return
	}
	updates := g.of(typed(x, x.Shape.With(axis, oneOf(g, types.Int(1), x.Shape[axis]))...))
	g.bind(x.Tensor, x.magnitude+updates.magnitude*g.most(updates.Shape[axis]),
		`kernel.scatter(%v, floor_mod(cast(%v, dtype="int64"), shape.value(dims=[%v])), %v, axis=%d, op="sum")`,
		x, g.of(updates.Tensor), x.Shape[axis], updates, axis)
}

// extent uses a dimension as data.
func extent(g *generator, x *variable, axis int) {
	g.bind(x.Tensor, x.magnitude+g.most(x.Shape[axis]), `%v + cast(take(shape_of(%[1]v, dtype="int32"), %d), dtype="%v")`, x, axis, x.DType)
}

func scan(g *generator, x *variable, axis int) {
	g.bind(x.Tensor, x.magnitude*max(g.most(x.Shape[axis]), 1), "%s(%v, axis=%d)", oneOf(g, "cumsum", "sort"), x, axis)
}

// nonzero gives a tensor whose size depends on data.
func nonzero(g *generator, x *variable) {
	if count := g.most(x.Shape.Len()); x.Rank() > 0 && count <= maxMagnitude {
		g.define(types.Tensor{Shape: types.Shape{g.symbol(count), types.Int(x.Rank())}, DType: tensor.Int32}, "argwhere(%v > %s)", x, literal(x.DType, 0))
	}
}
