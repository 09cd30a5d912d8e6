package onnx

import (
	"bytes"
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
)

var quantisedOperators = operatorTable{title: "Quantisation", converters: map[string]converter{
	"QuantizeLinear":   single(quantizeLinear),
	"DequantizeLinear": single(dequantizeLinear),
	"DynamicQuantizeLinear": func(n *node) []*ir.Value {
		q := n.quantiseToFit(n.in(0))
		return []*ir.Value{q.values, q.scale, q.zero}
	},
	"MatMulInteger": single(func(n *node) *ir.Value {
		return n.centredProduct(quantised{values: n.in(0), zero: n.optional(2)}, quantised{values: n.in(1), zero: n.optional(3)}, tensor.Int32)
	}),
	"ConvInteger": single(func(n *node) *ir.Value {
		return n.centredConv(quantised{values: n.image(0), zero: n.optional(2)}, quantised{values: n.in(1), zero: n.optional(3)}, tensor.Int32)
	}),
	"QLinearMatMul": single(func(n *node) *ir.Value {
		x, w := n.quantised(0), n.quantised(3)
		return n.requantise(n.centredProduct(x, w, tensor.Float32), nil, n.productScale(x, w), 6)
	}),
	"QLinearConv": single(qLinearConv),
}}

// A quantised tensor stands for (values - zero) * scale, where a nil zero is 0.
// A product of such tensors is imported as exactly that arithmetic, and the
// pass "integers" later turns it back into a product of bytes.
type quantised struct{ values, scale, zero *ir.Value }

// quantised returns inputs i, i + 1 and i + 2.
func (n *node) quantised(i int) quantised { return quantised{n.in(i), n.in(i + 1), n.optional(i + 2)} }

// compact returns a parameter as a scalar, if it is the same throughout. It may be nil.
func (im *importer) compact(v *ir.Value) *ir.Value {
	if v == nil {
		return nil
	}
	if c := im.static.Constant(v); c != nil && c.Len() > 0 {
		data := c.Bytes()
		size := c.DType().Size()
		if bytes.Equal(data[size:], data[:len(data)-size]) {
			return ir.NewConst(tensor.FromScalar(c.At(0)))
		}
	}
	if v.Shape().Len().Is(1) {
		return im.scalar(v)
	}
	return v
}

// offset returns a zero point in dtype d, or nil if it is known to be 0 throughout.
func (im *importer) offset(zero *ir.Value, d tensor.DType) *ir.Value {
	zero = im.compact(zero)
	if zero == nil || zero.Rank() == 0 && zero.Constant() != nil && zero.Constant().At(0).Float() == 0 {
		return nil
	}
	return im.cast(zero, d)
}

// asUnsigned returns an int8 zero point plus 128, in uint8.
func (im *importer) asUnsigned(zero *ir.Value) *ir.Value {
	if zero == nil {
		return ops.Int(tensor.Uint8, 128)
	}
	return im.cast(im.add(im.cast(zero, tensor.Int32), ops.Int(tensor.Int32, 128)), tensor.Uint8)
}

// centred returns the values of q less its zero point, in dtype d.
func (im *importer) centred(q quantised, d tensor.DType) *ir.Value {
	if unsigned := im.unsigned[q.values]; unsigned != nil {
		q.values = unsigned
		q.zero = im.asUnsigned(q.zero)
	}
	x := im.cast(q.values, d)
	if offset := im.offset(q.zero, d); offset != nil {
		return im.sub(x, offset)
	}
	return x
}

func (im *importer) dequantise(q quantised, to tensor.DType) *ir.Value {
	scale := im.widened(im.compact(q.scale))
	return im.cast(im.mul(im.centred(q, scale.DType()), scale), to)
}

// rounded rounds x, which is in units of the scale, adds the zero point, and saturates.
func (im *importer) rounded(x, zero *ir.Value, to tensor.DType) *ir.Value {
	if !to.IsInteger() || to.Size() > 2 {
		im.unsupported("values cannot be quantised to %v", to)
	}
	if to == tensor.Int8 {
		unsigned := im.rounded(x, im.asUnsigned(zero), tensor.Uint8)
		values := im.cast(im.centred(quantised{values: unsigned, zero: im.asUnsigned(nil)}, tensor.Float32), to)
		im.unsigned[values] = unsigned
		return values
	}
	return im.saturated(x, zero, to, 8*to.Size())
}

// saturated is [importer.rounded] for integers of the given number of bits, which are held in the dtype to.
func (im *importer) saturated(x, zero *ir.Value, to tensor.DType, bits int) *ir.Value {
	low := 0.0
	count := math.Ldexp(1, bits)
	if !to.IsUnsigned() {
		low = -count / 2
	}
	x = im.op(ops.RoundEven, im.widened(x))
	if offset := im.offset(zero, x.DType()); offset != nil {
		x = im.add(x, offset)
	}
	return im.cast(im.clip(x, like(x, low), like(x, low+count-1)), to)
}

// quantiseToFit chooses the scale and the zero point that make uint8 cover x, and 0.
func (im *importer) quantiseToFit(x *ir.Value) quantised {
	low := im.min(im.total(kernel.Minimum, x), like(x, 0))
	high := im.relu(im.total(kernel.Maximum, x))
	scale := im.where(im.equal(low, high), like(x, 1), im.div(im.sub(high, low), like(x, 255)))
	zero := im.rounded(im.div(im.op(ops.Negative, low), scale), nil, tensor.Uint8)
	return quantised{im.rounded(im.div(x, scale), zero, tensor.Uint8), scale, zero}
}

// quantisedInputs returns the first three inputs as a quantised tensor, with the scale
// and the zero point shaped to broadcast to the values. The node may give one
// for the whole tensor, one for each position along an axis, or one for each
// block along it.
func (n *node) quantisedInputs() quantised {
	q := n.quantised(0)
	axis := n.int("axis", 1)
	block := n.int("block_size", 0)
	lay := func(v *ir.Value) *ir.Value {
		switch {
		case v == nil || v.Shape().Len().Is(1):
			return v
		case block <= 0:
			return n.along(n.compact(n.requireShape(v, "a parameter", n.dim(q.values, axis))), n.Axis(axis, q.values.Rank()), q.values.Rank())
		}
		return n.perElement(v, axis, block, n.dim(q.values, axis))
	}
	return quantised{q.values, lay(q.scale), lay(q.zero)}
}

func quantizeLinear(n *node) *ir.Value {
	n.ignore("saturate") // It applies only to 8-bit floats.
	q := n.quantisedInputs()
	to, bits := n.elementType("output_dtype", tensor.Uint8)
	if q.zero != nil {
		to, bits = q.zero.DType(), n.bitsOf(n.in(2))
	}
	precision := n.dtype("precision", q.scale.DType())
	steps := n.div(n.cast(q.values, precision), n.cast(n.compact(q.scale), precision))
	if bits >= 8 {
		return n.rounded(steps, q.zero, to)
	}
	y := n.saturated(steps, q.zero, to, bits)
	n.subBytes[y] = subByte{bits: bits}
	return y
}

func dequantizeLinear(n *node) *ir.Value {
	q := n.quantisedInputs()
	y := n.dequantise(q, n.dtype("output_dtype", q.scale.DType()))
	if m := n.packDequantised(); m != nil {
		n.dequantised[y] = m
	}
	return y
}

// requantise adds an int32 bias, unless it is nil, to sums that have the given scale. It takes them
// to the scale and the zero point that are inputs i and i + 1.
func (n *node) requantise(sums, bias, scale *ir.Value, i int) *ir.Value {
	return n.rounded(n.rescaled(sums, bias, n.div(scale, n.widened(n.compact(n.in(i))))), n.in(i+1), n.in(i+1).DType())
}

// rescaled returns (sums + bias) * scale, as one multiply-add.
func (b builder) rescaled(sums, bias, scale *ir.Value) *ir.Value {
	if bias != nil {
		bias = b.mul(b.cast(bias, scale.DType()), scale)
	}
	return b.biased(b.mul(b.cast(sums, scale.DType()), scale), bias)
}

// perRow lays a vector that has a parameter for each row of a matrix along those rows.
func (b builder) perRow(v *ir.Value) *ir.Value {
	if v != nil && v.Rank() == 1 {
		return b.unsqueeze(v, 1)
	}
	return v
}

func (im *importer) productScale(x, w quantised) *ir.Value {
	return im.mul(im.perRow(im.widened(im.compact(x.scale))), im.widened(im.compact(w.scale)))
}

// centredProduct multiplies the values less their zero points, in dtype d.
func (im *importer) centredProduct(x, w quantised, d tensor.DType) *ir.Value {
	x.zero = im.perRow(im.compact(x.zero))
	return im.matmul(im.centred(x, d), im.centred(w, d))
}

// centredConv convolves the values less their zero points, in dtype d.
func (n *node) centredConv(x, w quantised, d tensor.DType) *ir.Value {
	n.Ranked(w.values, "the weights", 3, 5)
	if w.zero != nil {
		w.zero = n.along(n.compact(w.zero), 0, w.values.Rank())
	}
	data, weights := n.centred(x, d), n.centred(w, d)
	window := n.weightWindow(data, weights)
	data = n.applyAutoPad(window, data, like(data, 0))
	return ops.Convolved(n.Builder, data, weights, nil, window.options(n.count("group", 1)))
}

func qLinearConv(n *node) *ir.Value {
	rank := n.image(0).Rank()
	x := n.quantised(0)
	w := n.quantised(3)
	bias := n.optional(8)
	if bias != nil {
		bias = n.along(bias, 1, rank)
	}
	return n.requantise(n.centredConv(x, w, tensor.Float32), bias, n.mul(n.scalar(x.scale), n.along(w.scale, 1, rank)), 6)
}
