package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// These families write block-quantised weights, one record at a time: see [kernel.Blocks].
func init() {
	registerFamily(familyDef[kernel.PackBlocks]{Bind: (*binder).packBlocks})
	registerFamily(familyDef[kernel.QuantiseBlocks]{Bind: (*binder).quantiseBlocks})
}

// A codeLine has a word of codes for each column of a panel.
type codeLine [kernel.PanelWidth]uint32

// A recordWriter appends to the record of one block of one panel.
type recordWriter struct {
	next  view.Addr
	step  int // The distance between bytes.
	block int
	// The panel's first column, and how many of its columns are not padding.
	column, lanes int
}

// eachRecord adds a phase that writes every record. It goes across the panels first if the source
// has its columns side by side, so that it reads the source in order.
func (b *binder) eachRecord(f kernel.Blocks, columns int, across bool, write func(w *worker, r recordWriter)) {
	out := b.result
	panels, blocks := out.Shape[0], out.Shape[1]
	b.loop(panels*blocks, f.RecordBytes(), func(w *worker, unit int) {
		panel, block := unit/blocks, unit%blocks
		if across {
			panel, block = unit%panels, unit/panels
		}
		column := panel * kernel.PanelWidth
		write(w, recordWriter{
			next: out.Addr.Plus(panel*out.Strides[0] + block*out.Strides[1]), step: out.Strides[2],
			block: block, column: column, lanes: min(kernel.PanelWidth, columns-column),
		})
	})
}

func (r *recordWriter) write(src view.Addr, bytes int) {
	view.Copy(view.Plane{Addr: r.next, Col: r.step}, view.Plane{Addr: src, Col: 1}, 1, bytes, 1)
	r.next = r.next.Plus(bytes * r.step)
}

// writeSide converts one row of scales or zero points, and appends it with its padding.
func (r *recordWriter) writeSide(w *worker, to tensor.DType, src view.Plane, from tensor.DType) {
	floats := simd.Rows{Addr: w.tile}
	clear(view.Slice[float32](floats.Addr, kernel.PanelWidth))
	w.level.Load(&w.mapping, floats, src, from, 1, r.lanes)
	converted := floats.From(0, kernel.PanelWidth).Addr
	w.level.Store(&w.mapping, view.Plane{Addr: converted, Col: to.Size()}, to, floats, 1, kernel.PanelWidth)
	r.write(converted, kernel.PanelWidth*to.Size())
}

// line returns w's room for a line, cleared.
func (w *worker) line() *codeLine {
	line := view.At[codeLine](w.strip)
	*line = codeLine{}
	return line
}

func (r *recordWriter) writeLine(line *codeLine) { r.write(view.OfPointer(line), 4*len(line)) }

// codeShift returns the number of bits below the i-th code of a word.
func codeShift(i, bits int) int { return 8*(i%4) + i/4*bits }

// planeOf returns a matrix as a plane.
func planeOf(o *view.Operand) view.Plane {
	return view.Plane{Addr: o.Addr, Row: o.Stride(0), Col: o.Stride(1)}
}

func (b *binder) packBlocks(f kernel.PackBlocks) {
	codes, scales := &b.operands[0], &b.operands[1]
	lines := f.BlockSize * f.Bits / 32
	var signs uint32 // The top bit of every code, if the codes are signed.
	if f.Signed {
		signs = math.MaxUint32 / (1<<f.Bits - 1) << (f.Bits - 1)
	}
	b.eachRecord(f.Blocks, scales.Shape[0], f.Across, func(w *worker, r recordWriter) {
		r.writeSide(w, f.ScaleDType, planeOf(scales).From(r.column, r.block).Transposed(), scales.DType)
		if f.ZeroDType != 0 {
			r.writeSide(w, f.ZeroDType, planeOf(&b.operands[2]).From(r.column, r.block).Transposed(), f.ZeroDType)
		}
		for i := r.block * lines; i < (r.block+1)*lines; i++ {
			line := w.line()
			words := line[:r.lanes]
			if f.Across {
				readAcross(words, codes, f.Bits, r.column, i)
			} else {
				readAlong(words, codes, f.Bits, r.column, i)
			}
			for lane := range words {
				words[lane] ^= signs
			}
			r.writeLine(line)
		}
	})
}

// readAlong fills in the numbered word of some columns, from codes whose bytes hold consecutive terms.
func readAlong(words []uint32, codes *view.Operand, bits, column, word int) {
	src := planeOf(codes).From(column, 4*word)
	size := min(4, codes.Shape[1]-4*word)
	if size == 4 && src.Col == 1 {
		for lane := range words {
			words[lane] = *view.At[uint32](src.Addr.Plus(lane * src.Row))
		}
	} else {
		for lane := range words {
			for i := range size {
				words[lane] |= uint32(*view.At[uint8](src.From(lane, i).Addr)) << (8 * i)
			}
		}
	}
	// The codes are now in order, and must go to the places that [codeShift] gives.
	switch bits {
	case 4:
		for lane, x := range words {
			words[lane] = exchangeBits(exchangeBits(x, 0x0000ff00, 8), 0x00f000f0, 4)
		}
	case 2:
		for lane, x := range words {
			words[lane] = exchangeBits(exchangeBits(x, 0x00cc00cc, 6), 0x0000f0f0, 12)
		}
	}
}

// exchangeBits swaps the bits of x that a mask selects with those that lie some distance above them.
func exchangeBits(x, mask uint32, distance uint) uint32 {
	differences := (x ^ x>>distance) & mask
	return x ^ differences ^ differences<<distance
}

// readAcross is like [readAlong], for codes whose bytes hold consecutive columns.
func readAcross(words []uint32, codes *view.Operand, bits, column, word int) {
	perWord := 32 / bits
	src := planeOf(codes).From(column*bits/8, word*perWord)
	mask := uint32(1)<<bits - 1
	for term := range min(perWord, codes.Shape[1]-word*perWord) {
		shift := codeShift(term, bits)
		for lane := range words {
			bit := uint(lane * bits)
			x := uint32(*view.At[uint8](src.From(int(bit/8), term).Addr))
			words[lane] |= x >> (bit % 8) & mask << (shift & 31)
		}
	}
}

// A weightTile is 16 terms of the columns of a panel, in float32.
type weightTile [16][kernel.PanelWidth]float32

// loadWeights converts a tile of weights that are (columns, terms). Those that they lack are 0.
func (w *worker) loadWeights(weights *view.Operand, r *recordWriter, term int) *weightTile {
	tile := view.At[weightTile](w.stage)
	terms := min(len(tile), weights.Shape[1]-term)
	if terms < len(tile) || r.lanes < kernel.PanelWidth {
		*tile = weightTile{}
	}
	if terms > 0 {
		src := planeOf(weights).From(r.column, term).Transposed()
		w.level.Load(&w.mapping, simd.Rows{Addr: w.stage, Stride: panelRow}, src, weights.DType, terms, r.lanes)
	}
	return tile
}

func (b *binder) quantiseBlocks(f kernel.QuantiseBlocks) {
	weights := &b.operands[0]
	perWord := 32 / f.Bits
	zero := float32(int(1) << (f.Bits - 1))
	across := abs(weights.Stride(0)) < abs(weights.Stride(1))
	b.eachRecord(f.Blocks, weights.Shape[0], across, func(w *worker, r recordWriter) {
		first := r.block * f.BlockSize
		scales := w.chooseScales(f.Blocks, weights, &r)
		r.writeSide(w, f.ScaleDType, view.Plane{Addr: view.Of(scales), Col: 4}, tensor.Float32)
		for term := first; term < first+f.BlockSize; term += len(weightTile{}) {
			for rows := w.loadWeights(weights, &r, term)[:]; len(rows) > 0; rows = rows[perWord:] {
				line := w.line()
				for i := range perWord {
					shift := codeShift(i, f.Bits)
					for lane, scale := range scales {
						line[lane] |= nearestCode(rows[i][lane]/scale, zero) << (shift & 31)
					}
				}
				r.writeLine(line)
			}
		}
	})
}

// chooseScales returns the scale of each column of a record, rounded to its dtype.
func (w *worker) chooseScales(f kernel.Blocks, weights *view.Operand, r *recordWriter) []float32 {
	var low, high [kernel.PanelWidth]float32
	for term := 0; term < f.BlockSize; term += len(weightTile{}) {
		tile := w.loadWeights(weights, r, r.block*f.BlockSize+term)
		for i := range tile {
			for lane, x := range &tile[i] {
				low[lane], high[lane] = min(low[lane], x), max(high[lane], x)
			}
		}
	}
	scales := view.Slice[float32](w.table, r.lanes)
	for lane := range scales {
		peak := low[lane]
		if high[lane] > -peak {
			peak = high[lane]
		}
		scales[lane] = float32(tensor.FloatScalar(f.ScaleDType, -float64(peak)/float64(int(1)<<(f.Bits-1))).Float())
	}
	return scales
}

// nearestCode returns the code of a weight that is so many steps from the zero point.
func nearestCode(steps, zero float32) uint32 {
	const rounder = 3 << 22 // Adding it leaves no fraction.
	switch {
	case steps >= zero-1:
		steps = zero - 1
	case steps > -zero:
		steps = float32(steps+rounder) - rounder
	case steps <= -zero:
		steps = -zero
	default: // NaN, as from a scale of 0.
		steps = 0
	}
	return uint32(int32(steps + zero))
}
