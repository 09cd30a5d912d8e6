package simd

import (
	"math"

	"github.com/x448/float16"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The loops on block-quantised weights. [kernel.Blocks] defines blocks, records and lines, and
// [kernel.RoundRows] defines groups.

// BlockArgs describe Sums = Data * Weights, for up to [MaxStrip] columns.
type BlockArgs struct {
	Format     kernel.Blocks
	Rows, Cols int
	// Data is float32 or, if Rounded, what [kernel.RoundRows] gives.
	Data    Rows
	Rounded bool
	// Weights is the first panel, whose records lie end to end. Panel is the distance to the next.
	Weights view.Addr
	Panel   int
	Blocks  int // The records in a panel, of which there is at least one.
	// Sums has rows of MaxStrip elements, all of which may be written.
	Sums view.Addr
	// Work is [BlockWorkBytes] of working memory, aligned to a cache line.
	Work view.Addr

	tile blockTileArgs
}

const (
	// BlockWorkBytes is the size of [BlockArgs.Work].
	BlockWorkBytes = 2 * 4 * MaxStrip
	// StreamingRows is the height up to which a product waits for memory more than for arithmetic.
	// Taller tiles may be two panels wide.
	StreamingRows = 4
	// BlockTileRows is a multiple of the height of every level's tallest tile.
	BlockTileRows = 60
)

// blockTileArgs are the arguments of a generated loop, which adds to one tile of the sums.
type blockTileArgs struct {
	data    Rows
	weights view.Addr
	panel   int
	sums    view.Addr
	// The loop keeps the current block's scales at sides, in float32. Its zero points follow
	// MaxStrip elements later, negated.
	sides  view.Addr
	blocks int
	// A block has so many steps: lines for float32 data, and groups for rounded data.
	steps int
	group int // The terms in a group.
	skip  int // The bytes of codes to pass over in each block: see [blockLoops.PairWeights].
	// The scales are float16 if scaleKind is 0, bfloat16 if it is 1 and float32 if it is 2. There
	// are no zero points if zeroKind is 0. They are uint8 if it is 1, and float32 if it is 2.
	scaleKind, zeroKind int
}

// RoundArgs describe a [kernel.RoundRows] of one or more groups of one row.
type RoundArgs struct {
	Group, Groups int
	Src, Dst      view.Addr
}

// blockLoops are a level's loops on block-quantised weights. Go stands in for any that is nil.
type blockLoops struct {
	round16, round32 func(*RoundArgs)
	floats, rounded  *blockTiles   // By the kind of data.
	pairing          *pairingLoops // It is nil at most levels.
}

// blockTiles holds the generated loops for each number of bits, by rising height. The first has one row.
type blockTiles [9][]blockTile

// A blockTile is a generated loop, with the size of its tile.
type blockTile struct {
	rows, panels int
	loop         func(*blockTileArgs)
}

// withBlocks returns a copy of l that has the given loops, and the given tiles for rounded data.
func (l *Level) withBlocks(loops blockLoops, rounded *blockTiles) *Level {
	extended := *l
	extended.blockLoops = loops
	extended.rounded = rounded
	return &extended
}

// RoundRow rounds data to 8 bits.
func (l *blockLoops) RoundRow(a *RoundArgs) {
	switch {
	case l.round32 == nil:
		roundRow(a)
	case a.Group == 32:
		l.round32(a)
	default:
		l.round16(a)
	}
}

// MultiplyBlocks computes a product with block-quantised weights. It takes the rows by the tallest
// tiles that fit, so the weights come from memory for the first tile, and from the cache for the rest.
func (l *blockLoops) MultiplyBlocks(a *BlockArgs) {
	clear(view.Slice[float32](a.Sums, a.Rows*MaxStrip))
	if l.floats == nil {
		multiplyBlocks(a)
		return
	}
	tiles := l.floats[a.Format.Bits]
	if a.Rounded {
		tiles = l.rounded[a.Format.Bits]
	}
	a.prepareTiles()
	t := &a.tile
	for row := 0; row < a.Rows; {
		for tiles[len(tiles)-1].rows > a.Rows-row {
			tiles = tiles[:len(tiles)-1]
		}
		tile := &tiles[len(tiles)-1]
		t.data = a.Data.From(row, 0)
		for col := 0; col < a.Cols; col += tile.panels * kernel.PanelWidth {
			t.weights = a.Weights.Plus(col / kernel.PanelWidth * a.Panel)
			t.panel = a.Panel
			if a.Cols-col <= kernel.PanelWidth {
				t.panel = 0 // A tile of two panels then reads the last one twice.
			}
			t.sums = a.Sums.Plus(4 * (row*MaxStrip + col))
			tile.loop(t)
		}
		row += tile.rows
	}
}

// prepareTiles sets those arguments that all the tiles share.
func (a *BlockArgs) prepareTiles() {
	f := &a.Format
	t := &a.tile
	*t = blockTileArgs{sides: a.Work, blocks: a.Blocks, steps: f.BlockSize * f.Bits / 32, group: f.Rounding().Group}
	if a.Rounded {
		t.steps = f.BlockSize / t.group
	}
	switch f.ScaleDType {
	case tensor.BFloat16:
		t.scaleKind = 1
	case tensor.Float32:
		t.scaleKind = 2
	}
	switch f.ZeroDType {
	case tensor.Uint8:
		t.zeroKind = 1
	case tensor.Float32:
		t.zeroKind = 2
	default:
		zeros := view.Slice[float32](a.Work.Plus(4*MaxStrip), 2*kernel.PanelWidth)
		middle := float32(int(1) << (f.Bits - 1))
		for i := range zeros {
			zeros[i] = -middle
		}
	}
}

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
