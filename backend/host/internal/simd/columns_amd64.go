//go:build !race

package simd

import "github.com/tenon/tenon/kernel"

// A columnTable holds the loop for a tile of r rows by c columns of [Columns] at [c-1][r-1].
type columnTable [3][]func(*GemmArgs)

func (table *columnTable) microkernel() *Microkernel {
	return &Microkernel{Format: Columns, TileRows: generatedRows, Strip: func(int) int { return kernel.PanelWidth }, Loop: table.multiply}
}

// multiply takes the columns in nearly equal parts, and runs the tallest tile down each, and then one for the rest.
func (table *columnTable) multiply(a *GemmArgs) {
	entries, weights := a.Table.Addr, a.B
	start, addend, dst := a.Start, a.Addend, a.Dst
	for col, parts := 0, (a.Cols+len(table)-1)/len(table); parts > 0; parts-- {
		cols := (a.Cols - col) / parts
		a.Table.Addr = entries
		a.B = weights.From(col, 0)
		a.Start = start.From(0, col)
		a.Dst = dst.From(0, col)
		if addend.Addr != 0 {
			a.Addend = addend.From(0, col)
		}
		tiles := table[cols-1]
		a.tiles = a.Rows / len(tiles)
		if a.tiles > 0 {
			tiles[len(tiles)-1](a)
		}
		a.tiles = 1
		if rest := a.Rows % len(tiles); rest > 0 {
			tiles[rest-1](a)
		}
		col += cols
	}
}
