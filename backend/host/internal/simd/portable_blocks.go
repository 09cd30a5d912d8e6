package simd

import (
	"math"

	"github.com/x448/float16"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The loops on block-quantised weights, in Go: see blocks.go.

func roundRow(a *RoundArgs) {
	size := kernel.RoundRows{Group: a.Group}.GroupBytes()
	for i := range a.Groups {
		group := view.Slice[float32](a.Src.Plus(4*i*a.Group), a.Group)
		dst := view.Slice[byte](a.Dst.Plus(i*size), size)
		peak := float32(0x1p-100)
		for _, x := range group {
			peak = max(peak, x, -x)
		}
		factor := 127 / peak
		var sum float32
		for j, x := range group {
			integer := float32(math.RoundToEven(float64(x * factor)))
			dst[j] = byte(int32(integer))
			sum += integer
		}
		scale := peak * (1.0 / 127)
		*view.At[[2]float32](view.Of(dst[a.Group:])) = [2]float32{scale, scale * sum}
	}
}

// multiplyBlocks unpacks 16 terms of a column at a time, and multiplies every row by those.
func multiplyBlocks(a *BlockArgs) {
	var weights [16]float32
	size := a.Format.RecordBytes()
	for col := range a.Cols {
		for block := range a.Blocks {
			record := Record{Format: &a.Format, Addr: a.Weights.Plus(col/kernel.PanelWidth*a.Panel + block*size), Step: 1}
			for term := 0; term < a.Format.BlockSize; term += len(weights) {
				record.Unpack(weights[:], col%kernel.PanelWidth, term)
				for row := range a.Rows {
					sum := view.At[float32](a.Sums.Plus(4 * (row*MaxStrip + col)))
					*sum += a.dot(row, block*a.Format.BlockSize+term, &weights)
				}
			}
		}
	}
}

// dot multiplies weights by the terms of a row that start at a multiple of 16.
func (a *BlockArgs) dot(row, term int, weights *[16]float32) (sum float32) {
	if !a.Rounded {
		for i, x := range view.At[[16]float32](a.Data.From(row, term).Addr) {
			sum += x * weights[i]
		}
		return sum
	}
	rounding := a.Format.Rounding()
	group := a.Data.From(row, 0).Addr.Plus(term / rounding.Group * rounding.GroupBytes())
	for i, x := range view.At[[16]int8](group.Plus(term % rounding.Group)) {
		sum += float32(x) * weights[i]
	}
	return sum * *view.At[float32](group.Plus(rounding.Group))
}

func unpackWeights(a *BlockArgs, dst view.Addr, first, end int) {
	var weights [16]float32
	panel := view.Slice[[kernel.PanelWidth]float32](dst, end-first)
	for term := first; term < end; term += len(weights) {
		record := Record{Format: &a.Format, Addr: a.Weights.Plus(term / a.Format.BlockSize * a.Format.RecordBytes()), Step: 1}
		for lane := range kernel.PanelWidth {
			record.Unpack(weights[:], lane, term%a.Format.BlockSize)
			for i, weight := range weights {
				panel[term-first+i][lane] = weight
			}
		}
	}
}

// A Record is one block of one panel, whose bytes lie Step apart.
type Record struct {
	Format *kernel.Blocks
	Addr   view.Addr
	Step   int
}

// Unpack writes the weights of one column of the panel, from the given term. Both that and the
// length of dst are multiples of 16.
func (r Record) Unpack(dst []float32, lane, term int) {
	f := r.Format
	scale := r.side(0, lane, f.ScaleDType)
	offset := kernel.PanelWidth * f.ScaleDType.Size()
	zero := float32(int(1) << (f.Bits - 1))
	if f.ZeroDType != 0 {
		zero = r.side(offset, lane, f.ZeroDType)
		offset += kernel.PanelWidth * f.ZeroDType.Size()
	}
	const lineBytes = 4 * kernel.PanelWidth
	offset += term*f.Bits/32*lineBytes + 4*lane
	mask := uint32(1)<<f.Bits - 1
	for ; len(dst) > 0; offset += lineBytes {
		word := r.bits(offset, 4)
		for shift := 0; shift < 8; shift += f.Bits {
			for i := range 4 {
				dst[i] = (float32(word>>(8*i+shift)&mask) - zero) * scale
			}
			dst = dst[4:]
		}
	}
}

// side returns a column's element of the scales or the zero points, which start at the given offset.
func (r Record) side(offset, lane int, d tensor.DType) float32 {
	bits := r.bits(offset+lane*d.Size(), d.Size())
	switch d {
	case tensor.Uint8:
		return float32(bits)
	case tensor.Float16:
		return float16.Frombits(uint16(bits)).Float32()
	case tensor.BFloat16:
		bits <<= 16
	}
	return math.Float32frombits(bits)
}

// bits reads a little-endian number of n bytes.
func (r Record) bits(offset, n int) (bits uint32) {
	if n == 4 && r.Step == 1 {
		return *view.At[uint32](r.Addr.Plus(offset))
	}
	for i := range n {
		bits |= uint32(*view.At[uint8](r.Addr.Plus((offset + i) * r.Step))) << (8 * i)
	}
	return bits
}
