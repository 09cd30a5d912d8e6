package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/kernel"
)

// This file has what a [gemm] does otherwise for a microkernel with tile registers. Such a one loads
// many rows of data at once, which must be evenly spaced, so a convolution's windows are copied for it.

// hasTileRegisters reports whether the microkernel loads whole tiles, as that of AMX does.
func (g *gemm) hasTileRegisters() bool { return g.microkernel.Gather != nil }

// firstRow returns where a block starts in its run. Part of a tile register costs as much as all
// of it, so only the last block has such a part.
func (g *gemm) firstRow(block int) int {
	if g.hasTileRegisters() {
		return min(block*g.blockRows, g.run)
	}
	return block * g.run / g.down
}

// chooseTileBlocks is chooseBlocks for tile registers, given the most rows in a block. A block is
// as wide as the worker's tile allows, since the epilogue takes longer than the products.
func (g *gemm) chooseTileBlocks(rows, threads int) {
	tile := g.microkernel.TileRows
	rows = min(rows, tileFloats/roundUp(g.width, simd.MaxStrip))
	g.blockRows = min(g.run, max(rows/tile, 1)*tile)
	g.down = ceilDiv(g.run, g.blockRows)
	blocks := g.rows / g.run * g.down * g.groups
	cols := min(tileFloats/g.blockRows, simd.MaxZeros, smallWeights/2/4/(g.taps*g.depth))
	if threads > 1 {
		cols = min(cols, ceilDiv(g.width, ceilDiv(4*threads, blocks)))
	}
	g.blockCols = min(evenPart(g.width, cols, simd.MaxStrip), roundUp(g.width, kernel.PanelWidth))
	g.blockGroups = 1
}

// gatherRows copies the segments that w's table lists to its strip, and lists the rows that they make.
func (w *worker) gatherRows() {
	a := &w.gemm
	words := a.Segments * a.Depth
	rows := simd.Rows{Addr: w.strip, Stride: 4 * roundUp(words, cacheLine/4)}
	a.Table = simd.Rows{Addr: w.table, Stride: 8 * a.Rows}
	a.Dst = rows
	w.microkernel.Gather(a)
	w.listRows(rows, a.Rows)
	a.Segments, a.Depth = 1, words
}
