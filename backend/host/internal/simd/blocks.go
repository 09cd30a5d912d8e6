package simd

import (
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
	skip  int // The bytes of codes to pass over in each block: see [panelLoops.convert].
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
	floats, rounded  *blockTiles // By the kind of data.
	unpack           panelLoops
	pairing          *pairingLoops // It is nil at most levels.
}

// blockTiles holds the generated loops for each number of bits, by rising height. The first has one row.
type blockTiles [9][]blockTile

// A blockTile is a generated loop, with the size of its tile.
type blockTile struct {
	rows, panels int
	loop         func(*blockTileArgs)
}

// panelLoops holds, for each number of bits, a loop that converts a panel of weights to floats.
type panelLoops [9]func(*blockTileArgs)

// convert runs a loop over the terms from first up to end, for floats of the given size. It takes whole
// blocks together, and any part of a block alone.
func (loops *panelLoops) convert(a *BlockArgs, dst view.Addr, size, first, end int) {
	f := &a.Format
	a.prepareTiles()
	t := &a.tile
	t.panel = a.Panel
	for term := first; term < end; {
		within := term % f.BlockSize
		terms := min(f.BlockSize-within, end-term) // Of each block.
		t.blocks = 1
		if terms == f.BlockSize {
			t.blocks = (end - term) / f.BlockSize
		}
		t.weights = a.Weights.Plus(term / f.BlockSize * f.RecordBytes())
		t.skip = within * f.Bits / 8 * kernel.PanelWidth
		t.steps = terms * f.Bits / 32
		t.sums = dst.Plus((term - first) * size * kernel.PanelWidth)
		loops[f.Bits](t)
		term += t.blocks * terms
	}
}

// UnpackWeights converts the terms from first up to end, both multiples of 16, to a panel of float32.
// Of a it reads the format, the first panel of the weights, and the working memory.
func (l *blockLoops) UnpackWeights(a *BlockArgs, dst view.Addr, first, end int) {
	if l.floats != nil {
		l.unpack.convert(a, dst, 4, first, end)
		return
	}
	unpackWeights(a, dst, first, end)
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
