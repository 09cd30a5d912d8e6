package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The IR has no dtype for ONNX's integers of 2 and 4 bits. Such a tensor is a value in int8 or uint8,
// whose true width the importer remembers. A weight is computed from the bytes that the file packs it in.
// An operator that can read those bytes does so instead, and the computation is then swept away.

// A subByte describes a value whose elements have fewer than 8 bits.
type subByte struct {
	bits int
	// packed holds the elements in row-major order, lowest bits first, as a vector of uint8. It is nil
	// unless they come from the file.
	packed *ir.Value
}

// subByteTensor returns the value of an initializer or an attribute whose elements have fewer than 8 bits.
func (im *importer) subByteTensor(t *pb.Tensor) *ir.Value {
	bits, dtype := t.Element.SubByte()
	shape := types.Ints(t.Shape...)
	packed := ir.NewConst(t.Packed)
	v := im.reshape(im.slice(im.bitFields(packed, bits), 0, zero, shape.Len()), shape...)
	if dtype == tensor.Int8 {
		v = im.wrapped(v, bits, dtype)
	}
	im.subBytes[v] = subByte{bits, packed}
	return v
}

func (b builder) bitFields(packed *ir.Value, bits int) *ir.Value {
	return ops.BitFields(b.Builder, packed, bits)
}

// wrapped returns what the low bits of an integer mean, with or without a sign, in int8 or uint8.
func (b builder) wrapped(x *ir.Value, bits int, to tensor.DType) *ir.Value {
	var least float64
	if to == tensor.Int8 {
		least = -float64(int(1) << (bits - 1))
	}
	low := b.and(b.shifted(b.cast(x, tensor.Int32), -least), ops.Int(tensor.Int32, 1<<bits-1))
	return b.cast(b.shifted(low, least), to)
}

// bitsOf returns the number of bits in an element of v.
func (im *importer) bitsOf(v *ir.Value) int {
	if s, ok := im.subBytes[v]; ok {
		return s.bits
	}
	return 8 * v.DType().Size()
}

// elementType is like [node.dtype], but also takes integers of fewer than 8 bits. It returns the dtype
// that holds an element, and the number of bits in that.
func (n *node) elementType(name string, otherwise tensor.DType) (_ tensor.DType, bits int) {
	if bits, dtype := pb.ElementType(n.int(name, 0)).SubByte(); bits > 0 {
		return dtype, bits
	}
	dtype := n.dtype(name, otherwise)
	return dtype, 8 * dtype.Size()
}

// castTo converts the first input to an element type, as [node.elementType] describes one.
func (n *node) castTo(to tensor.DType, bits int) *ir.Value {
	x := n.in(0)
	switch {
	case bits < 8:
		v := n.wrapped(x, bits, to)
		n.subBytes[v] = subByte{bits: bits}
		return v
	case n.bitsOf(x) < 8: // The result must be a new value, even if x is held in its dtype.
		return n.cast(n.cast(x, tensor.Int32), to)
	}
	return cast(n, to)
}

// convertsSubBytes lists the operators that decide the type of their own results. Any other that takes
// elements of fewer than 8 bits only moves them.
var convertsSubBytes = []string{"Cast", "CastLike", "QuantizeLinear"}

// noteSubBytes carries the width of the elements over to v, which stands for an output of the node.
func (n *node) noteSubBytes(output, v *ir.Value) {
	if s, ok := n.subBytes[output]; ok {
		n.subBytes[v] = s
	} else if s, ok := n.subBytes[n.arg(0)]; ok && v.DType() == n.arg(0).DType() && !slices.Contains(convertsSubBytes, n.Op) {
		n.subBytes[v] = subByte{bits: s.bits}
	}
}
