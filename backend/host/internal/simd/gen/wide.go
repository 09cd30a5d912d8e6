package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
)

// wideTables writes the products of elements of 64 bits.
func (g *gen) wideTables() string {
	doubles := func(sum, a, b vec) { g.into(sum, g.VFMADD231PD, a, b) }
	words := func(sum, a, b vec) { g.into(sum, g.VPADDQ, sum, g.do(g.VPMULUDQ, a, b)) }
	tallest, tallestOfWords := 12, 12
	if g.registers == 16 { // A product of words takes one more register.
		tallest, tallestOfWords = 3, 2
	}
	return fmt.Sprintf("var wide%s = %s\n", g.name, literal("wideLoops", []string{
		"doubles: " + g.wideTiles("doubles", tallest, doubles),
		"words: " + g.wideTiles("words", tallestOfWords, words),
	}))
}

// wideTiles writes the tiles of a few heights, and returns their list.
func (g *gen) wideTiles(name string, tallest int, multiplyAdd func(sum, a, b vec)) string {
	var tiles []string
	for _, rows := range slices.Compact([]int{tallest, min(tallest, 4), 1}) {
		loop := g.function(fmt.Sprint(name, rows), "WideArgs", func() { g.wideTile(rows, multiplyAdd) })
		tiles = append(tiles, fmt.Sprintf("{%d, %s}", rows, loop))
	}
	return literal("[]wideTile", tiles)
}

// wideTile keeps the sums of some rows in registers. It takes three rows of A at a time, and
// multiplies their elements by each vector of a row of B.
func (g *gen) wideTile(rows int, multiplyAdd func(sum, a, b vec)) {
	const group, rowBytes = 3, 8 * panelWidth
	vectors := rowBytes / g.size()
	tile := span{gen: g, count: rows * vectors}
	dst := at(g.word(g.field("Sums")), 0)
	sums := tile.load(dst)
	stride, b := g.word(g.stride("A")), g.word(g.field("B"))
	groups := []operand.Mem{at(g.word(g.field("A")), 0)} // The first row of each.
	for first := group; first < rows; first += group {
		row := g.GP64()
		g.IMUL3Q(operand.U32(first), stride, row)
		g.ADDQ(groups[0].Base, row)
		groups = append(groups, at(row, 0))
	}
	g.repeat("term", g.word(g.field("Depth")), func() {
		weights := span{gen: g, count: vectors}.operand(at(b, 0))
		if g.registers > 16 {
			weights = g.copies(vectors, weights)
		}
		for i, first := range groups {
			var a vec
			for _, row := range []operand.Mem{first, first.Idx(stride, 1), first.Idx(stride, 2)}[:min(group, rows-i*group)] {
				a = append(a, g.do(g.VBROADCASTSD, vec{row})...)
			}
			for v := range weights {
				weight := weights[v : v+1]
				if operand.IsMem(weight[0]) {
					weight = g.copies(1, weight)
				}
				for r := range a {
					multiplyAdd(vec{sums[(i*group+r)*vectors+v]}, a[r:r+1], weight)
				}
			}
			g.ADDQ(imm(8), first.Base)
		}
		g.ADDQ(imm(rowBytes), b)
	})
	tile.store(dst, sums)
}
