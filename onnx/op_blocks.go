package onnx

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The operators in this file read block-quantised weights: see blocks.go.

// codeBits returns an attribute that gives the bits in a code.
func (n *node) codeBits(name string) int {
	bits := n.int(name, 4)
	if bits != 2 && bits != 4 && bits != 8 {
		n.Failf("%s must be 2, 4 or 8, but is %d", name, bits)
	}
	return bits
}

// inContainers describes weights as ONNX Runtime's own operators take them. The codes are uint8, with
// 8/bits in each byte along the last axis. The zero points may be nil, floats, or packed like the codes,
// with each row of them starting on a new byte.
func (im *importer) inContainers(codes, scales, zeros *ir.Value, bits, size int) blockQuantised {
	q := blockQuantised{centred: true, axis: codes.Rank() - 1, size: size, bits: bits, bytes: codes}
	q.values = im.bitFields(codes, bits)
	blocks := im.dim(q.values, -1).CeilDiv(types.Int(size))
	shape := codes.Shape().With(q.axis, blocks)
	if !scales.DType().IsFloat() {
		im.Failf("the scales must be floats, but are %v", scales.Type)
	}
	q.scale = im.reshape(scales, shape...)
	switch {
	case zeros == nil:
	case zeros.DType().IsFloat():
		q.zero = im.reshape(zeros, shape...)
	default:
		rows := im.reshape(zeros, shape.With(q.axis, blocks.CeilDiv(types.Int(8/bits)))...)
		q.zero = im.slice(im.bitFields(rows, bits), q.axis, zero, blocks)
	}
	return q
}

// matMulNBits multiplies by weights of a few bits each, which have a scale for each block.
func matMulNBits(n *node) *ir.Value {
	const int8Level = 4 // The accuracy that allows the data to be rounded to 8 bits.
	rounded := n.int("accuracy_level", 0) == int8Level
	bits := n.codeBits("bits")
	size := n.count("block_size", 0)
	terms, columns := types.Int(n.count("K", 0)), types.Int(n.count("N", 0))
	x := n.atLeast(0, 1)
	if !x.DType().IsFloat() || size*bits%8 != 0 {
		n.Failf("want floats, and blocks of whole bytes, but got %v and blocks of %d bits", x.Type, size*bits)
	}
	n.Equal(n.dim(x, -1), terms, "the data's rows do not have K elements")
	rowBytes := terms.CeilDiv(types.Int(size)).Mul(types.Int(size * bits / 8))
	q := n.inContainers(n.reshape(n.in(1), columns, rowBytes), n.in(2), n.optional(3), bits, size)

	if groups := n.optional(4); groups != nil {
		groups = n.slice(n.flat(groups), 0, zero, terms)
		order, ok := orderByGroup(n.optional(4).Constant(), n.fixedDim(terms, "K"), size)
		if !ok {
			return n.biased(n.matmul(x, n.transposed(n.inGroups(q, groups, x.DType()))), n.optional(5))
		}
		if !slices.IsSorted(order) {
			x, q = n.reordered(x, q, order)
		}
	}
	if m := n.packBlocks(q); m != nil {
		m.terms = n.fixedDim(terms, "K")
		return n.biased(n.blockProduct(x, m, rounded), n.optional(5))
	}
	return n.biased(n.matmul(x, n.transposed(n.slice(n.expanded(q, x.DType()), 1, zero, terms))), n.optional(5))
}

// orderByGroup returns the terms in the order of the groups that g_idx puts them in. It reports whether
// that makes each group a block, as it does in models that GPTQ has reordered. The groups may be nil.
func orderByGroup(groups *tensor.Tensor, terms, size int) (order []int, ok bool) {
	if groups == nil || groups.Len() < terms {
		return nil, false
	}
	order = interval(0, terms)
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(groups.At(i).Int(), groups.At(j).Int()) })
	for place, term := range order {
		if groups.At(term).Int() != int64(place/size) {
			return nil, false
		}
	}
	return order, true
}

// reordered puts the terms of the data and of the weights in a new order. Any padding stays at the end.
func (n *node) reordered(x *ir.Value, q blockQuantised, order []int) (*ir.Value, blockQuantised) {
	padding := interval(len(order), n.fixedDim(n.dim(q.values, 1), "K"))
	q.values = n.lookUp(q.values, intVector(slices.Concat(order, padding)), 1)
	var places []int // The value of a 1 in each field of a byte.
	for shift := 0; shift < 8; shift += q.bits {
		places = append(places, 1<<shift)
	}
	fields := n.regroup(q.values, 1, 1, n.dim(q.bytes, 1), types.Int(len(places)))
	q.bytes = n.reduce(kernel.Sum, n.mul(fields, n.cast(intVector(places), tensor.Uint8)), 2)
	return n.lookUp(x, intVector(order), -1), q
}

// inGroups returns the floats that q stands for, if each term may have the parameters of any block.
func (n *node) inGroups(q blockQuantised, groups *ir.Value, to tensor.DType) *ir.Value {
	q.values = n.slice(q.values, 1, zero, n.dim(groups, 0))
	q.scale = n.lookUp(q.scale, groups, 1)
	if q.zero != nil {
		q.zero = n.lookUp(q.zero, groups, 1)
	}
	q.size = 1
	return n.expanded(q, to)
}

func gatherBlockQuantized(n *node) *ir.Value {
	data, scales := n.atLeast(0, 2), n.in(2)
	bits := n.codeBits("bits")
	size := n.count("block_size", 128)
	gatherAxis := n.Axis(n.int("gather_axis", 0), data.Rank())
	axis := n.Axis(n.int("quantize_axis", 1), data.Rank())
	var q blockQuantised
	if n.bitsOf(data) < 8 {
		q = n.inBlocks(quantised{data, scales, n.optional(3)}, axis, size)
	} else {
		if axis != data.Rank()-1 {
			n.Failf("data in uint8 must be quantised along its last axis, not along axis %d", axis)
		}
		q = n.inContainers(data, scales, n.optional(3), bits, size)
	}
	if m := n.packBlocks(q); m != nil && gatherAxis == 0 && axis == 1 {
		return n.blockLookUp(m, n.in(1), scales.DType())
	}
	return n.lookUp(n.expanded(q, scales.DType()), n.in(1), gatherAxis)
}

// inBlocks describes a tensor as DequantizeLinear takes it, with parameters for each block along an axis.
func (n *node) inBlocks(given quantised, axis, size int) blockQuantised {
	values := given.values
	q := blockQuantised{quantised: given, axis: axis, size: size, bits: n.bitsOf(values), bytes: n.subBytes[values].packed}
	shape := values.Shape().With(axis, n.dim(values, axis).CeilDiv(types.Int(size)))
	q.scale = n.requireShape(q.scale, "the scales", shape...)
	if q.zero != nil {
		n.SameDType(values, q.zero)
		q.zero = n.requireShape(q.zero, "the zero points", shape...)
	}
	if t := values.Constant(); t != nil && q.bits == 8 && t.DType().IsInteger() {
		q.bytes = n.bytesOf(t)
	}
	return q
}

// bytesOf returns the bytes of a constant, as the same value each time, so that what is made of them can be shared.
func (im *importer) bytesOf(t *tensor.Tensor) *ir.Value {
	if im.constantBytes[t] == nil {
		bytes, err := tensor.FromBytes(tensor.Uint8, t.Bytes(), len(t.Bytes()))
		if err != nil {
			im.Failf("%w", err)
		}
		im.constantBytes[t] = ir.NewConst(bytes)
	}
	return im.constantBytes[t]
}

// packDequantised returns the packing of the weights that a node of DequantizeLinear reads, or nil. They must be a
// matrix with parameters for each block or, if they have fewer than 8 bits, for each row or column. Whole
// bytes with those are left to the pass "integers".
func (n *node) packDequantised() *blockMatrix {
	q := n.quantised(0)
	shape, known := q.values.Shape().Const()
	if !known || len(shape) != 2 || q.scale.Shape().Len().Is(1) {
		return nil
	}
	axis := n.axis(1, 2)
	size := n.int("block_size", 0)
	if size <= 0 {
		if n.bitsOf(q.values) >= 8 {
			return nil
		}
		axis = 1 - axis
		size = max(shape[axis], 1)
		q.scale = n.unsqueeze(n.flat(q.scale), axis)
		if q.zero != nil {
			q.zero = n.unsqueeze(n.flat(q.zero), axis)
		}
	}
	parameters := q.values.Shape().With(axis, n.dim(q.values, axis).CeilDiv(types.Int(size)))
	if !slices.Equal(q.scale.Shape(), parameters) || q.zero != nil && !slices.Equal(q.zero.Shape(), parameters) {
		return nil
	}
	return n.packBlocks(n.inBlocks(q, axis, size))
}
