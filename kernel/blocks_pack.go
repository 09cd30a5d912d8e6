package kernel

import (
	"math"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// PackBlocks arranges quantised weights as [Blocks]. Its operands are the codes, the scales and, if
// the packing stores them, the zero points.
//
// The scales and the zero points are (columns, blocks), and are converted to the packing's dtypes. The
// codes are uint8, of the shape (columns, bytes), with 8/Bits consecutive terms in each byte, lowest
// bits first. They may end before the last block does, and the missing bytes then count as 0.
type PackBlocks struct {
	Blocks
	// Across says that a byte holds one term of consecutive columns instead, so that the codes are
	// (bytes, terms).
	Across bool
	// Signed says that the codes are in two's complement. Each is stored with 1 << (Bits - 1) added.
	// The zero points are stored as they are given.
	Signed bool
}

// Traits implements [Family].
func (f PackBlocks) Traits() Traits {
	return Traits{Name: "pack_blocks", Operands: 2 + min(f.ZeroDType.Size(), 1)}
}

// QuantiseBlocks rounds float weights, of the shape (columns, terms), to [Blocks] that store no zero
// points. Terms that the last block lacks count as 0.
//
// A block's weight of the greatest magnitude gets the code 0, which is the one furthest from the zero
// point. The negative one wins a tie. That decides the scale, which is rounded to its dtype. Each weight is
// then divided by the scale in float32, and gets the nearest code.
type QuantiseBlocks struct{ Blocks }

// Traits implements [Family].
func (QuantiseBlocks) Traits() Traits { return Traits{Name: "quantise_blocks", Operands: 1} }

func init() {
	Define(FamilyDef[PackBlocks]{Rule: PackBlocks.rule, Reference: PackBlocks.reference})
	Define(FamilyDef[QuantiseBlocks]{Rule: QuantiseBlocks.rule, Reference: QuantiseBlocks.reference})
}

func (f PackBlocks) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	f.check(c)
	codes, scales := in[0], in[1]
	requireRank(c, "the codes", codes, 2, 2)
	requireRank(c, "the scales", scales, 2, 2)
	if codes.DType != tensor.Uint8 || !isNarrowFloat(scales.DType) {
		c.Failf("want uint8 codes, and scales of up to float32, got %v and %v", codes, scales)
	}
	columns, blocks := scales.Shape[0], scales.Shape[1]
	if f.ZeroDType != 0 {
		zeros := in[2]
		requireRank(c, "the zero points", zeros, 2, 2)
		if zeros.DType != f.ZeroDType {
			c.Failf("want zero points in %v, got %v", f.ZeroDType, zeros)
		}
		c.Equal(zeros.Shape[0], columns, "the zero points and the scales differ in their columns")
		c.Equal(zeros.Shape[1], blocks, "the zero points and the scales differ in their blocks")
	}
	perByte := types.Int(8 / f.Bits)
	rows, terms := columns, codes.Shape[1].Mul(perByte)
	if f.Across {
		rows, terms = columns.CeilDiv(perByte), codes.Shape[1]
	}
	c.Equal(codes.Shape[0], rows, "the codes and the scales differ in their columns")
	c.Equal(terms.CeilDiv(types.Int(f.BlockSize)), blocks, "the codes and the scales differ in their blocks")
	return f.packedType(columns, blocks)
}

func (f PackBlocks) reference(in []View, value View) error {
	value.clear()
	scales := in[1]
	for at := range scales.Coordinates() {
		column := f.column(value, at[0])
		block := at[1]
		value.encode(column.scaleAt(block), scales.At(at).Cast(f.ScaleDType))
		if f.ZeroDType != 0 {
			value.encode(column.zeroAt(block), in[2].At(at))
		}
		for term := block * f.BlockSize; term < (block+1)*f.BlockSize; term++ {
			column.setCode(term, f.code(in[0], at[0], term))
		}
	}
	return nil
}

// code returns what is stored for one weight.
func (f PackBlocks) code(codes View, column, term int) uint64 {
	perByte := 8 / f.Bits
	at, field := []int{column, term / perByte}, term%perByte
	if f.Across {
		at, field = []int{column / perByte, term}, column%perByte
	}
	var code uint64
	if at[1] < codes.Shape[1] {
		code = codes.At(at).Bits() >> (field * f.Bits) & (1<<f.Bits - 1)
	}
	if f.Signed {
		code ^= 1 << (f.Bits - 1)
	}
	return code
}

func (f QuantiseBlocks) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	f.check(c)
	weights := in[0]
	requireRank(c, "the weights", weights, 2, 2)
	if !isNarrowFloat(weights.DType) {
		c.Failf("want weights of up to float32, got %v", weights)
	}
	if f.ZeroDType != 0 {
		c.Failf("it makes no zero points")
	}
	return f.packedType(weights.Shape[0], weights.Shape[1].CeilDiv(types.Int(f.BlockSize)))
}

func (f QuantiseBlocks) reference(in []View, value View) error {
	value.clear()
	weights := in[0]
	zero := float64(int(1) << (f.Bits - 1))
	for i := range weights.Shape[0] {
		column := f.column(value, i)
		for block := range value.Shape[1] {
			first := block * f.BlockSize
			terms := make([]float64, f.BlockSize)
			var low, high float64
			for j := range min(f.BlockSize, weights.Shape[1]-first) {
				terms[j] = weights.At([]int{i, first + j}).Float()
				low, high = min(low, terms[j]), max(high, terms[j])
			}
			scale := tensor.FloatScalar(f.ScaleDType, -low/zero)
			if high > -low {
				scale = tensor.FloatScalar(f.ScaleDType, -high/zero)
			}
			value.encode(column.scaleAt(block), scale)
			for j, w := range terms {
				steps := math.RoundToEven(float64(float32(w) / float32(scale.Float())))
				if math.IsNaN(steps) {
					steps = 0
				}
				column.setCode(first+j, uint64(min(max(steps+zero, 0), 2*zero-1)))
			}
		}
	}
	return nil
}
