package simd

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The bounds of every microkernel's tile. Drivers size their buffers by these, so that no level
// changes the memory that a program needs.
const (
	// MaxTileRows is the most rows in a tile.
	MaxTileRows = 48
	// MaxStrip is a multiple of the columns in every strip.
	MaxStrip = 4 * kernel.PanelWidth
)

// FewestColumnTerms is the least length of a segment in the format [Columns].
const FewestColumnTerms = 8

// A Format says what a microkernel multiplies, and what it gives.
type Format struct {
	Packing             kernel.Packing // That of the weights.
	Data, Weights, Sums tensor.DType
}

// The formats of the microkernels in this package. Every level has all but [Halves] and [Columns].
var (
	// Floats is the product of float32. The rows of its weights may lie any distance apart, so it
	// also reads unpacked weights whose rows are contiguous.
	Floats = Format{Packing: kernel.Panels, Data: tensor.Float32, Weights: tensor.Float32, Sums: tensor.Float32}
	// Halves is like Floats, with weights in float16.
	Halves = Format{Packing: kernel.Panels, Data: tensor.Float32, Weights: tensor.Float16, Sums: tensor.Float32}
	// Columns is like Floats, but each row of B is a column of the weights. It takes a dot product for each
	// sum, which suits too few columns to fill a vector. A segment has at least [FewestColumnTerms].
	Columns = Format{Packing: kernel.Unpacked, Data: tensor.Float32, Weights: tensor.Float32, Sums: tensor.Float32}
	// Pairs has two bfloat16 in each 4-byte element of A and of B. Denormals may count as 0.
	Pairs = Format{Packing: kernel.Pairs, Data: tensor.BFloat16, Weights: tensor.BFloat16, Sums: tensor.Float32}
	// Quads has four bytes in each 4-byte element. It takes no addend and no bounds.
	Quads = Format{Packing: kernel.Quads, Data: tensor.Uint8, Weights: tensor.Int8, Sums: tensor.Int32}
)

// A Microkernel is the inner loop of a matrix product. It keeps a tile of sums in registers while
// it goes through their terms. Its caller, the driver, cuts the product into blocks for the caches
// and the threads, and cuts each block into strips, which are runs of columns as wide as a tile.
type Microkernel struct {
	Format
	// TileRows is the height of a tile, from 1 to [MaxTileRows].
	TileRows int
	// Strip returns the width of a strip that has the given number of rows. It is a multiple of
	// [kernel.PanelWidth] that divides [MaxStrip], and may be greater for fewer than TileRows.
	Strip func(rows int) int
	// LastStrip, unless it is 0, is the most columns that Loop also takes if there are at least 2 * TileRows rows.
	// That spares a last strip so narrow that it would wait on its own sums.
	LastStrip int
	// MaxDepth, unless it is 0, is the most terms that Loop takes at its full speed.
	MaxDepth int
	// Loop multiplies any number of rows by one strip. It also takes any number of columns up to
	// Strip(TileRows).
	Loop func(*GemmArgs)
	// Gather is nil unless Loop takes only one segment, in rows that are evenly spaced. It makes those:
	// it copies the segments of each row of A end to end, to that row of Dst. It ignores Base.
	Gather func(*GemmArgs)
	// Release, which may be nil, frees a unit of the processor that Loop leaves switched on. A driver
	// calls it after a run of calls of Loop. No result depends on it, or on which thread calls it.
	Release func()
	// Fallback is nil unless Loop pays only for many rows, or needs the system's permission. It is
	// the microkernel to use otherwise, which has no Gather.
	Fallback *Microkernel
	// permit asks the system for that permission, and reports whether it was given. It may be nil.
	permit func() bool
}

// Microkernel returns the level's microkernel for a format, or nil if it has none.
func (l *Level) Microkernel(f Format) *Microkernel {
	for _, m := range slices.Backward(l.microkernels) {
		switch {
		case m.Format != f:
		case m.permit != nil && !m.permit():
			return m.Fallback
		default:
			return m
		}
	}
	return nil
}

// With returns a copy of l that has the given microkernels, in place of any for the same formats.
func (l *Level) With(microkernels ...*Microkernel) *Level {
	extended := *l
	extended.microkernels = slices.Concat(l.microkernels, microkernels)
	return &extended
}
