package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var quantisedFamily = family{title: "Quantisation", converters: map[string]converter{
	"QuantizeLinear":   single(quantizeLinear),
	"DequantizeLinear": single(dequantizeLinear),
	"DynamicQuantizeLinear": func(n *node) []*ir.Value {
		q := n.quantiseToFit(n.in(0))
		return []*ir.Value{q.values, q.scale, q.zero}
	},
	"MatMulInteger": single(func(n *node) *ir.Value {
		return n.integerProduct(quantised{values: n.in(0), zero: n.optional(2)}, quantised{values: n.in(1), zero: n.optional(3)})
	}),
	"ConvInteger": single(func(n *node) *ir.Value {
		return n.integerConv(quantised{values: n.image(0), zero: n.optional(2)}, quantised{values: n.in(1), zero: n.optional(3)})
	}),
	"QLinearMatMul": single(func(n *node) *ir.Value {
		x, w := n.quantised(0), n.quantised(3)
		return n.requantise(n.integerProduct(x, w), n.productScale(x, w), 6)
	}),
	"QLinearConv": single(qLinearConv),
}}

// A quantised tensor stands for (values - zero) * scale. A nil zero is 0.
type quantised struct{ values, scale, zero *ir.Value }

// quantised returns inputs i, i + 1 and i + 2.
func (n *node) quantised(i int) quantised { return quantised{n.in(i), n.in(i + 1), n.optional(i + 2)} }

// offset returns the zero point in int32, or nil if it is known to be 0 throughout.
func (im *importer) offset(q quantised) *ir.Value {
	if q.zero == nil {
		return nil
	}
	if c := im.static.Constant(q.zero); c != nil && !slices.ContainsFunc(c.Bytes(), func(b byte) bool { return b != 0 }) {
		return nil
	}
	return im.cast(im.compact(q.zero), tensor.Int32)
}

// compact returns a parameter that has one element as a scalar.
func (b builder) compact(v *ir.Value) *ir.Value {
	if v.Shape().Len().Is(1) {
		return b.scalar(v)
	}
	return v
}

func (im *importer) dequantise(q quantised, to tensor.DType) *ir.Value {
	scale := im.widened(im.compact(q.scale))
	x := im.cast(cmp.Or(im.uncast[q.values], q.values), scale.DType())
	if offset := im.offset(q); offset != nil {
		x = im.sub(x, im.cast(offset, x.DType()))
	}
	return im.cast(im.mul(x, scale), to)
}

// rounded rounds x, which is in units of the scale, adds the zero point, and saturates.
func (im *importer) rounded(x, zero *ir.Value, to tensor.DType) *ir.Value {
	if !to.IsInteger() || to.Size() > 2 {
		im.unsupported("values cannot be quantised to %v", to)
	}
	low, count := 0.0, math.Ldexp(1, 8*to.Size())
	if !to.IsUnsigned() {
		low = -count / 2
	}
	x = im.op(ops.RoundEven, im.widened(x))
	if offset := im.offset(quantised{zero: zero}); offset != nil {
		x = im.add(x, im.cast(offset, x.DType()))
	}
	x = im.clip(x, like(x, low), like(x, low+count-1))
	values := im.cast(x, to)
	im.uncast[values] = x
	return values
}

// quantiseToFit chooses the scale and the zero point that make uint8 cover x, and 0.
func (im *importer) quantiseToFit(x *ir.Value) quantised {
	low, high := im.min(im.total(kernel.Minimum, x), like(x, 0)), im.relu(im.total(kernel.Maximum, x))
	scale := im.where(im.equal(low, high), like(x, 1), im.div(im.sub(high, low), like(x, 255)))
	zero := im.rounded(im.div(im.op(ops.Negative, low), scale), nil, tensor.Uint8)
	return quantised{im.rounded(im.div(x, scale), zero, tensor.Uint8), scale, zero}
}

// laidOver returns the first three inputs, with the parameters shaped to broadcast: they are for
// the whole tensor, for each position along an axis, or for each block along it.
func (n *node) laidOver() quantised {
	q, axis, block := n.quantised(0), n.int("axis", 1), n.int("block_size", 0)
	lay := func(v *ir.Value) *ir.Value {
		switch {
		case v == nil || v.Shape().Len().Is(1):
			return v
		case block <= 0:
			return n.along(n.exactly(v, "a parameter", n.dim(q.values, axis)), n.Axis(axis, q.values.Rank()), q.values.Rank())
		}
		at := n.iota(n.dim(q.values, axis))
		return n.lookUp(v, n.div(at, like(at, float64(block))), axis)
	}
	return quantised{q.values, lay(q.scale), lay(q.zero)}
}

func quantizeLinear(n *node) *ir.Value {
	n.ignore("saturate") // It applies only to 8-bit floats.
	q, to := n.laidOver(), n.dtype("output_dtype", tensor.Uint8)
	if q.zero != nil {
		to = q.zero.DType()
	}
	precision := n.dtype("precision", q.scale.DType())
	return n.rounded(n.div(n.cast(q.values, precision), n.cast(n.compact(q.scale), precision)), q.zero, to)
}

func dequantizeLinear(n *node) *ir.Value {
	q := n.laidOver()
	return n.dequantise(q, n.dtype("output_dtype", q.scale.DType()))
}

// requantise scales int32 sums to the scale and the zero point that are inputs i and i + 1.
func (n *node) requantise(sums, scale *ir.Value, i int) *ir.Value {
	scale = n.div(scale, n.widened(n.compact(n.in(i))))
	return n.rounded(n.mul(n.cast(sums, scale.DType()), scale), n.in(i+1), n.in(i+1).DType())
}

// perRow lays a vector that has a parameter for each row of a matrix along those rows.
func (b builder) perRow(v *ir.Value) *ir.Value {
	if v != nil && v.Rank() == 1 {
		return b.unsqueeze(v, 1)
	}
	return v
}

func (b builder) productScale(x, w quantised) *ir.Value {
	return b.mul(b.perRow(b.widened(b.compact(x.scale))), b.widened(b.compact(w.scale)))
}

// corrected turns the sums of x * w into those of (x - a) * (w - b), so that the product itself
// can stay in 8 bits. Each has so many terms. Either of a and b may be nil.
func (b builder) corrected(products, xZero, wZero *ir.Value, terms types.Dim, xSums, wSums func() *ir.Value) *ir.Value {
	if wZero != nil {
		sums := xSums()
		if xZero != nil {
			sums = b.sub(sums, b.mul(xZero, b.sized(xZero, terms)))
		}
		products = b.sub(products, b.mul(sums, wZero))
	}
	if xZero != nil {
		products = b.sub(products, b.mul(wSums(), xZero))
	}
	return products
}

func (im *importer) integerProduct(x, w quantised) *ir.Value {
	a, b := x.values, w.values
	var added []int
	if a.Rank() == 1 {
		a, added = im.unsqueeze(a, 0), append(added, -2)
	}
	if b.Rank() == 1 {
		b, added = im.unsqueeze(b, 1), append(added, -1)
	}
	sums := func(v *ir.Value, axis int) func() *ir.Value {
		return func() *ir.Value { return im.reduce(kernel.Sum, im.cast(v, tensor.Int32), axis) }
	}
	products := ops.MatrixProduct(im.Builder, a, b, tensor.Int32)
	return im.squeeze(im.corrected(products, im.perRow(im.offset(x)), im.offset(w), im.dim(a, -1), sums(a, -1), sums(b, -2)), added...)
}

func (n *node) integerConv(x, w quantised) *ir.Value {
	data, weights, xZero, wZero := x.values, w.values, n.offset(x), n.offset(w)
	window, rank := n.weightWindow(data, weights), data.Rank()
	if xZero == nil {
		data = n.settle(window, data, like(data, 0))
	} else { // The padding is the zero point, where the kernel's would be 0.
		data = n.settle(window, data, x.zero)
		for i := range window.size {
			data = n.pad(data, 2+i, types.Int(window.pads[i]), types.Int(window.pads[rank-2+i]), x.zero)
		}
		clear(window.pads)
	}
	options := window.options(n.count("group", 1))
	options.OutDType = tensor.Int32
	products := ops.Convolved(n.Builder, data, weights, nil, options)
	if wZero != nil {
		wZero = n.along(wZero, 1, rank)
	}
	windowSums := func() *ir.Value {
		groups := types.Int(options.Groups)
		sums := ops.Convolved(n.Builder, data, n.stretch(like(weights, 1), weights.Shape().With(0, groups)...), nil, options)
		if groups.Is(1) {
			return sums
		}
		return n.lookUp(sums, n.div(n.iota(n.dim(weights, 0)), ops.Extent(n.Builder, tensor.Int64, n.dim(weights, 0).FloorDiv(groups))), 1)
	}
	weightSums := func() *ir.Value {
		return n.along(n.reduce(kernel.Sum, n.cast(weights, tensor.Int32), interval(1, rank)...), 1, rank)
	}
	return n.corrected(products, xZero, wZero, weights.Shape()[1:].Len(), windowSums, weightSums)
}

func qLinearConv(n *node) *ir.Value {
	rank, x, w := n.image(0).Rank(), n.quantised(0), n.quantised(3)
	sums := n.integerConv(x, w)
	if bias := n.optional(8); bias != nil {
		sums = n.add(sums, n.along(bias, 1, rank))
	}
	return n.requantise(sums, n.mul(n.scalar(x.scale), n.along(w.scale, 1, rank)), 6)
}
