package kernel

import (
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Blocks is a packing of block-quantised weights. Each weight is a code of a few bits, and stands for
// (code - zero point) * scale. A block is a run of consecutive terms of one column, which share a
// scale and a zero point.
//
// The packed weights are uint8, of the shape (panels, blocks, bytes). A panel is [PanelWidth] columns,
// and the bytes of one block of a panel are called a record. A product therefore reads one stream of
// memory. A record holds, in order:
//
//   - a scale for each column;
//   - a zero point for each column, if there are any;
//   - the codes, in lines of 64 bytes. A line has a word of 4 bytes for each column, which holds that
//     column's next 32/Bits codes. Code i of a word is in byte i%4, above i/4 others. One shift and
//     one mask of a line thus give four consecutive terms of each column, as a dot product wants them.
//
// In the padding of the last panel, every byte is 0. Compiled files hold this arrangement, so it never changes.
type Blocks struct {
	Bits      int // 2, 4 or 8.
	BlockSize int // 16, or a multiple of 32.
	// ScaleDType is float32, float16 or bfloat16.
	ScaleDType tensor.DType
	// ZeroDType is uint8 or float32. If it is 0, no zero point is stored, and each is 1 << (Bits - 1).
	ZeroDType tensor.DType
}

// maxBlockSize keeps the arithmetic on a record's size far from overflowing.
const maxBlockSize = 1 << 24

// RecordBytes returns the size of one block of one panel.
func (f Blocks) RecordBytes() int {
	return PanelWidth * (f.ScaleDType.Size() + f.ZeroDType.Size() + f.BlockSize*f.Bits/8)
}

// Rounding returns the family that prepares 8-bit data for a product with these weights.
func (f Blocks) Rounding() RoundRows { return RoundRows{Group: min(f.BlockSize, maxGroup)} }

func (f Blocks) check(c Checker) {
	switch {
	case f.Bits != 2 && f.Bits != 4 && f.Bits != 8:
		c.Failf("bits must be 2, 4 or 8, but is %d", f.Bits)
	case f.BlockSize != 16 && (f.BlockSize <= 0 || f.BlockSize > maxBlockSize || f.BlockSize%32 != 0):
		c.Failf("the block size must be 16, or a multiple of 32 up to %d, but is %d", maxBlockSize, f.BlockSize)
	case !isNarrowFloat(f.ScaleDType):
		c.Failf("scales must be stored as float32, float16 or bfloat16, not %q", f.ScaleDType)
	case f.ZeroDType != 0 && f.ZeroDType != tensor.Uint8 && f.ZeroDType != tensor.Float32:
		c.Failf("zero points must be stored as uint8 or float32, not %v", f.ZeroDType)
	}
}

// isNarrowFloat reports whether d is a float that float32 can hold.
func isNarrowFloat(d tensor.DType) bool { return d.IsFloat() && d != tensor.Float64 }

// packedType returns the type of the packing of so many columns, of so many blocks each.
func (f Blocks) packedType(columns, blocks types.Dim) types.Tensor {
	return types.Tensor{Shape: types.Shape{columns.CeilDiv(types.Int(PanelWidth)), blocks, types.Int(f.RecordBytes())}, DType: tensor.Uint8}
}

// depth checks packed weights that have the given numbers of batch axes and of columns. It returns
// the number of terms in a column.
func (f Blocks) depth(c Checker, packed types.Tensor, batch, columns int) types.Dim {
	f.check(c)
	requireRank(c, "the packed weights", packed, batch+3, batch+3)
	if packed.DType != tensor.Uint8 || columns < 0 {
		c.Failf("%v cannot be the packing of %d columns", packed, columns)
	}
	blocks := packed.Shape[batch+1]
	want := f.packedType(types.Int(columns), blocks)
	c.Equal(packed.Shape[batch], want.Shape[0], "the panels do not hold the columns")
	c.Equal(packed.Shape[batch+2], want.Shape[2], "the records have the wrong size")
	return blocks.Mul(types.Int(f.BlockSize))
}

// A blockColumn is one column of packed weights, as the references read and write it.
type blockColumn struct {
	Blocks
	packed View
	panel  []int // The coordinates of its panel.
	lane   int   // Its position within the panel.
}

func (f Blocks) column(packed View, column int, batch ...int) blockColumn {
	return blockColumn{f, packed, slices.Concat(batch, []int{column / PanelWidth}), column % PanelWidth}
}

// record returns the coordinates of a byte of a block's record.
func (c blockColumn) record(block, offset int) []int {
	return slices.Concat(c.panel, []int{block, offset})
}

func (c blockColumn) scaleAt(block int) []int { return c.record(block, c.lane*c.ScaleDType.Size()) }

func (c blockColumn) zeroAt(block int) []int {
	return c.record(block, PanelWidth*c.ScaleDType.Size()+c.lane*c.ZeroDType.Size())
}

// codeAt returns the coordinates of the byte that holds a term's code, and the number of bits below it.
func (c blockColumn) codeAt(term int) (at []int, shift int) {
	perWord := 32 / c.Bits
	line := term % c.BlockSize / perWord
	i := term % perWord
	sides := PanelWidth * (c.ScaleDType.Size() + c.ZeroDType.Size())
	return c.record(term/c.BlockSize, sides+4*(line*PanelWidth+c.lane)+i%4), i / 4 * c.Bits
}

// setCode stores a code in bits that are 0.
func (c blockColumn) setCode(term int, code uint64) {
	at, shift := c.codeAt(term)
	c.packed.Set(at, tensor.BitsScalar(tensor.Uint8, c.packed.At(at).Bits()|code<<shift))
}

// weights returns what the column's first n terms stand for.
func (c blockColumn) weights(n int) []float64 {
	weights := make([]float64, n)
	for term := range weights {
		block := term / c.BlockSize
		zero := float64(int(1) << (c.Bits - 1))
		if c.ZeroDType != 0 {
			zero = c.packed.decode(c.zeroAt(block), c.ZeroDType).Float()
		}
		at, shift := c.codeAt(term)
		code := c.packed.At(at).Bits() >> shift & (1<<c.Bits - 1)
		weights[term] = (float64(code) - zero) * c.packed.decode(c.scaleAt(block), c.ScaleDType).Float()
	}
	return weights
}

// decode reads an element of dtype d from a view of bytes. It lies along the last axis, from the given
// coordinates, and is little-endian.
func (v *View) decode(at []int, d tensor.DType) tensor.Scalar {
	last := len(at) - 1
	var bits uint64
	for i := range d.Size() {
		bits |= v.along(at, last, at[last]+i).Bits() << (8 * i)
	}
	return tensor.BitsScalar(d, bits)
}

// encode is the inverse of [View.decode].
func (v *View) encode(at []int, s tensor.Scalar) {
	at = slices.Clone(at)
	for i := range s.DType().Size() {
		v.Set(at, tensor.BitsScalar(tensor.Uint8, s.Bits()>>(8*i)))
		at[len(at)-1]++
	}
}

func (v *View) clear() {
	for at := range v.Coordinates() {
		v.Set(at, tensor.BitsScalar(v.DType, 0))
	}
}
