package onnx

import (
	byteorder "encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Several operators spell block-quantised weights, each in its own way. Their converters describe the
// weights as a [blockQuantised]. Wherever it can, the importer turns that into a [blockMatrix], which
// products and lookups read without expanding it to floats.

// A blockQuantised tensor has a scale and a zero point for each block of elements along one axis.
type blockQuantised struct {
	// The scales and the zero points have the rank of the values. Nil zero points are 0, unless centred is set.
	quantised
	centred    bool // The zero points are in the middle of an unsigned range.
	axis, size int
	bits       int
	// bytes holds the values as the file packs them: in row-major order, lowest bits first. It may be nil.
	bytes *ir.Value
}

// perElement repeats the parameter of each block for the elements of that block.
func (b builder) perElement(parameter *ir.Value, axis, size int, extent types.Dim) *ir.Value {
	at := b.iota(extent)
	return b.lookUp(parameter, b.div(at, like(at, float64(size))), axis)
}

// expanded returns the floats that q stands for.
func (im *importer) expanded(q blockQuantised, to tensor.DType) *ir.Value {
	extent := im.dim(q.values, q.axis)
	q.scale = im.perElement(q.scale, q.axis, q.size, extent)
	if q.zero != nil {
		q.zero = im.perElement(q.zero, q.axis, q.size, extent)
	} else if q.centred {
		q.zero = ops.Int(tensor.Uint8, 1<<(q.bits-1))
	}
	return im.dequantise(q.quantised, to)
}

// A blockMatrix is weights of (columns, terms), in the packing [kernel.Blocks].
type blockMatrix struct {
	kernel.Blocks
	packed         *ir.Value
	columns, terms int
	// across says that the tensor in the model is its transpose, (terms, columns).
	across bool
}

// packBlocks returns q as a matrix whose terms lie along q's axis. It returns nil if q is not a matrix of a
// known shape, if its rows do not begin on a byte, or if the packing cannot hold blocks of its size.
func (im *importer) packBlocks(q blockQuantised) *blockMatrix {
	shape, known := q.values.Shape().Const()
	if !known || len(shape) != 2 || q.bytes == nil || shape[0]*shape[1] == 0 || shape[1]*q.bits%8 != 0 || q.scale.DType() == tensor.Float64 {
		return nil
	}
	m := &blockMatrix{columns: shape[1-q.axis], terms: shape[q.axis], across: q.axis == 0}
	m.Blocks = kernel.Blocks{Bits: q.bits, BlockSize: q.size, ScaleDType: im.scaleDType(q.scale)}
	if q.size >= m.terms && q.size != 16 { // There is one block, so any size that covers it will do.
		m.BlockSize = (m.terms + 31) / 32 * 32
	}
	if m.BlockSize != 16 && m.BlockSize%32 != 0 {
		return nil
	}
	operands := []*ir.Value{im.reshape(q.bytes, types.Ints(shape[0], shape[1]*q.bits/8)...), q.scale}
	if zeros := im.storedZeros(q); zeros != nil {
		m.ZeroDType = zeros.DType()
		operands = append(operands, zeros)
	}
	for i := range operands {
		operands[i] = im.move(operands[i], q.axis, 1)
	}
	signed := q.values.DType() == tensor.Int8
	m.packed = ops.KernelPackBlocks.Call(im.Builder, kernel.PackBlocks{Blocks: m.Blocks, Across: m.across, Signed: signed}, operands...)
	return m
}

// storedZeros returns the zero points that the packing of q must store, or nil. Its codes have no sign.
func (im *importer) storedZeros(q blockQuantised) *ir.Value {
	signed := q.values.DType() == tensor.Int8
	switch {
	case q.zero == nil && (signed || q.centred):
		return nil
	case q.zero == nil:
		return im.zeros(tensor.Uint8, q.scale.Shape()...)
	case q.zero.DType().IsFloat():
		return im.cast(q.zero, tensor.Float32)
	case signed:
		return im.cast(im.shifted(im.cast(q.zero, tensor.Int32), float64(int(1)<<(q.bits-1))), tensor.Uint8)
	}
	return q.zero
}

// scaleDType returns the narrowest dtype that holds every scale exactly. Models are mostly trained in 16
// bits, so their float32 scales often fit in as few, which spares a tenth of the memory that a token reads.
func (im *importer) scaleDType(scales *ir.Value) tensor.DType {
	for ops.ViewReshape.Is(scales) {
		scales = scales.Args[0]
	}
	t := scales.Constant()
	if t == nil || t.DType() != tensor.Float32 {
		return scales.DType()
	}
	// The model remembers the answer, so that a later import does not page the scales in again.
	narrowest, ok := im.model.scaleDTypes.Load(t)
	if !ok {
		narrowest = narrowestFloat(t.Bytes())
		im.model.scaleDTypes.Store(t, narrowest)
	}
	return narrowest.(tensor.DType)
}

// narrowestFloat returns a dtype of 16 bits that holds all of some float32 exactly, or else float32.
func narrowestFloat(data []byte) tensor.DType {
	fitsFloat16, fitsBFloat16 := true, true
	for ; len(data) > 0 && (fitsFloat16 || fitsBFloat16); data = data[4:] {
		bits := byteorder.LittleEndian.Uint32(data)
		fitsBFloat16 = fitsBFloat16 && uint16(bits) == 0
		fitsFloat16 = fitsFloat16 && isFloat16(math.Float32frombits(bits))
	}
	switch {
	case fitsFloat16:
		return tensor.Float16
	case fitsBFloat16:
		return tensor.BFloat16
	}
	return tensor.Float32
}

func isFloat16(x float32) bool {
	return float16.PrecisionFromfloat32(x) == float16.PrecisionExact || float16.Fromfloat32(x).Float32() == x
}

// blockProduct multiplies rows by m, in the dtype of the rows. It may round them to 8 bits first.
func (im *importer) blockProduct(x *ir.Value, m *blockMatrix, rounded bool) *ir.Value {
	im.Equal(im.dim(x, -1), types.Int(m.terms), "the inner dimensions differ")
	data := ops.BlockData(im.Builder, x, m.Blocks, rounded)
	return im.cast(ops.KernelBlockMatMul.Call(im.Builder, kernel.BlockMatMul{Blocks: m.Blocks, Columns: m.columns}, data, m.packed), x.DType())
}

// blockLookUp replaces each index by the terms of that column of m.
func (im *importer) blockLookUp(m *blockMatrix, indices *ir.Value, to tensor.DType) *ir.Value {
	gather := kernel.BlockGather{Blocks: m.Blocks, Columns: m.columns, Mode: kernel.Strict}
	rows := ops.KernelBlockGather.Call(im.Builder, gather, m.packed, im.unsqueeze(indices, -1))
	return im.cast(im.slice(rows, -1, zero, types.Int(m.terms)), to)
}

// blocksBeneath returns the packing of the result of DequantizeLinear that v is, apart from transposes
// and casts, or nil. It also reports whether v is (terms, columns).
func (im *importer) blocksBeneath(v *ir.Value) (m *blockMatrix, across bool) {
	const maxSteps = 8
	for range maxSteps {
		if m := im.dequantised[v]; m != nil {
			return m, m.across != across
		}
		if a, ok := ops.ViewTranspose.Match(v); ok {
			across = across != (a.Axes[0] != 0)
		} else if !ops.Cast.Is(v) || !v.DType().IsFloat() || v.DType() == tensor.Float64 {
			break
		}
		v = v.Args[0]
	}
	return nil, false
}

// product is [builder.matmul], but leaves block-quantised weights packed.
func (im *importer) product(x, w *ir.Value) *ir.Value {
	if m, across := im.blocksBeneath(w); m != nil && across {
		return im.blockProduct(x, m, false)
	}
	return im.matmul(x, w)
}

// tableLookUp is [builder.lookUp], but leaves a block-quantised table packed.
func (im *importer) tableLookUp(table, indices *ir.Value, axis int) *ir.Value {
	if m, across := im.blocksBeneath(table); m != nil && !across && im.Axis(axis, 2) == 0 {
		return im.blockLookUp(m, indices, table.DType())
	}
	return im.lookUp(table, indices, axis)
}
