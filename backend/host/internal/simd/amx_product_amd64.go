//go:build !race

package simd

import (
	"unsafe"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

// AMX multiplies matrices that lie in eight tile registers, each of up to 16 rows of 16 words. One
// instruction adds the product of a tile of data and a tile of weights to a tile of sums. Sixteen
// rows of a panel of words are a tile of weights as they lie.
//
// The shapes of the registers are a setting of the thread, which takes as long to change as twelve
// such instructions. So the ragged edges of a product avoid new shapes where they can.

// tileSide is the most rows in a tile register, and the most words in a row.
const tileSide = 16

// A tileConfig is the operand of LDTILECFG, which sets the shape of each tile register.
type tileConfig struct {
	palette uint8 // 1 stands for eight registers of 1 KiB.
	_       [15]uint8
	bytes   [16]uint16 // In a row of each register.
	rows    [16]uint8
}

// amxArgs describe dst = start + a * b, for one or two tiles of sums down and one or two across.
type amxArgs struct {
	config        tileConfig
	shape         tileShape // What config was made for.
	a, start, dst Rows
	b             Rows
	panel         int // From the first tile of b to the second.
	lower         int // The rows from the upper tiles to the lower, which may overlap them.
	steps, depth  int // The terms come in steps of depth words.
	repeats       int // The times that all this is done, moving down by whole tiles.
}

// The arguments fit the room that [GemmArgs] has for them.
const _ = unsafe.Sizeof(GemmArgs{}.room) - unsafe.Sizeof(amxArgs{})

// An amxTable holds the loop for r tiles down and c across at [r-1][c-1].
type amxTable [2][2]func(*amxArgs)

// microkernel returns the record of the loops, given the one to use where they do not serve.
func (table *amxTable) microkernel(fallback *Microkernel) *Microkernel {
	return &Microkernel{
		Format:   fallback.Format,
		TileRows: 2 * tileSide,
		Strip:    func(int) int { return MaxStrip },
		Loop:     table.multiply,
		Gather:   gatherAMX,
		Release:  func() { releaseAMX(nil) },
		Fallback: fallback,
		permit:   permitAMX,
	}
}

// multiply is the microkernel's loop. Tiles can only be loaded, multiplied and stored, so vector
// loops add the addend before and clamp after.
func (table *amxTable) multiply(g *GemmArgs) {
	start := g.Start
	if g.Addend.Addr != 0 {
		mapAddAVX512(&MapArgs{Rows: g.Rows, Cols: g.Cols, Dst: g.Dst, A: start, B: g.Addend})
		start = g.Dst
	}
	data := g.evenRows()
	a := (*amxArgs)(unsafe.Pointer(&g.room))
	for done := 0; done < g.Depth; start = g.Dst {
		a.steps, a.depth = cutTerms(g.Depth - done)
		a.panel = g.Panel
		for col := 0; col < g.Cols; col += 2 * tileSide {
			a.a = data.From(0, done)
			a.b = Rows{g.B.From(done, 0).Addr.Plus(col / kernel.PanelWidth * g.Panel), g.B.Stride}
			a.start = start.From(0, col)
			a.dst = g.Dst.From(0, col)
			table.multiplyDown(a, g.Rows, min(2*tileSide, g.Cols-col))
		}
		done += a.steps * a.depth
	}
	if g.Bounds != Unbounded() {
		mapClampAVX512(&MapArgs{Rows: g.Rows, Cols: g.Cols, Dst: g.Dst, A: g.Dst, Bounds: g.Bounds})
	}
}

// evenRows returns the rows of A, which are evenly spaced and have one segment.
func (g *GemmArgs) evenRows() Rows {
	table := view.Slice[view.Addr](g.Table.Addr, g.Rows)
	return Rows{table[0].Plus(g.Base), int(table[min(1, g.Rows-1)] - table[0])}
}

// cutTerms cuts some words into equal steps. If no few steps come out even, it leaves a remainder.
func cutTerms(words int) (steps, depth int) {
	const spareSteps = 4
	if words%tileSide != 0 {
		fewest := words/tileSide + 1
		for steps := fewest; steps <= fewest+spareSteps; steps++ {
			if words%steps == 0 {
				return steps, words / steps
			}
		}
	}
	return words / tileSide, tileSide
}

// multiplyDown multiplies the rows by one or two panels. Unless there are fewer rows than a tile's,
// every tile is whole, and two that are in registers together overlap to make up the number. Both
// are loaded before either is stored, so they agree on the rows that they share.
func (table *amxTable) multiplyDown(a *amxArgs, rows, cols int) {
	// To read a configuration that has just been written would wait for all the tiles' stores.
	if shape := (tileShape{min(rows, tileSide), cols, a.depth}); shape != a.shape {
		a.shape = shape
		a.config = shape.config()
	}
	across := (cols - 1) / tileSide
	if spare := rows % tileSide; spare > 0 && rows > tileSide {
		a.lower = spare
		a.repeats = 1
		table[1][across](a)
		a.moveDown(spare - tileSide)
		rows -= tileSide + spare
	}
	if rows >= 2*tileSide {
		a.lower = tileSide
		a.repeats = rows / (2 * tileSide)
		table[1][across](a)
	}
	if rows%(2*tileSide) > 0 {
		a.repeats = 1
		table[0][across](a)
	}
}

func (a *amxArgs) moveDown(rows int) {
	a.a = a.a.From(rows, 0)
	a.start = a.start.From(rows, 0)
	a.dst = a.dst.From(rows, 0)
}

// A tileShape is the rows of a tile of sums, the columns of one or two such, and the words in a step.
type tileShape struct{ rows, cols, depth int }

// config gives the first four registers to sums, the next two to data, and the last two to weights.
func (s tileShape) config() tileConfig {
	left := uint16(4 * min(s.cols, tileSide))
	right := uint16(4 * ((s.cols-1)%tileSide + 1))
	terms := uint16(4 * s.depth)
	height, depth := uint8(s.rows), uint8(s.depth)
	return tileConfig{
		palette: 1,
		bytes:   [16]uint16{left, right, left, right, terms, terms, left, right},
		rows:    [16]uint8{height, height, height, height, height, height, depth, depth},
	}
}
