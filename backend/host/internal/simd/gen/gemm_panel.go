package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile with few terms spends a fifth of its time on what a [gemmTile] does before and after them. The tiles
// in this file do less, since they take only the commonest case: one segment that is never padding, and one whole panel.

// panelTiles writes such a tile for the two greatest heights, and returns their table.
func (g *gen) panelTiles() string {
	var table []string
	for rows := tileRows - 1; rows <= tileRows; rows++ {
		t := panelTile{gemmTile{gen: g, rows: rows, vectors: panelWidth / g.lanes}}
		name := g.function(fmt.Sprint("panel", rows), "GemmArgs", t.write)
		table = append(table, fmt.Sprintf("%d: {%d: %s}", rows-1, t.vectors-1, name))
	}
	return literal("tileTable", table)
}

type panelTile struct{ gemmTile }

func (t panelTile) write() {
	whole := span{gen: t.gen, count: t.vectors}
	table, ahead := t.word(t.field("Table")), t.word(t.field("Ahead"))
	end := t.bytes("Depth") // Of a row of the data, from its entry in the table.
	t.ADDQ(t.field("Base"), end)
	t.repeat("tile", t.field("tiles"), func() {
		var sums []vec
		t.advance("Start", func(_ int, row operand.Mem) { sums = append(sums, whole.load(row)) })
		for i := range fetches {
			t.fetch(t.field("Fetches").Offset(i * fetchBytes))
		}
		var ends []reg.Register
		for r := range t.rows {
			ends = append(ends, t.word(at(table, 8*r)))
			t.ADDQ(end, ends[r])
		}
		t.ADDQ(imm(8*t.rows), table)
		t.multiply(sums, ends, ahead, end)
		t.CMPQ(t.field("Addend"), imm(0))
		t.unless(t.JE, func() {
			t.advance("Addend", func(r int, row operand.Mem) { t.into(sums[r], t.VADDPS, sums[r], whole.operand(row)) })
		})
		t.clampFinite(sums)
		t.advance("Dst", func(r int, row operand.Mem) { whole.store(row, sums[r]) })
	})
	t.MOVQ(table, t.field("Table"))
	t.MOVQ(ahead, t.field("Ahead"))
}

// advance is like [gemmTile.eachRow], and moves the field on to the next tile.
func (t panelTile) advance(field string, f func(r int, row operand.Mem)) {
	row, stride := t.word(t.field(field)), t.word(t.stride(field))
	for r := range t.rows {
		f(r, at(row, 0))
		t.ADDQ(stride, row)
	}
	t.MOVQ(row, t.field(field))
}

// multiply adds A * B to the sums, given where the rows of A end. The terms are a multiple of gemmUnroll.
func (t panelTile) multiply(sums []vec, ends []reg.Register, ahead, end reg.Register) {
	const row = 4 * panelWidth
	k, b := t.word(t.field("Base")), t.word(t.field("B"))
	t.SUBQ(end, k)
	top := t.newLabel("terms")
	t.Label(string(top))
	t.PREFETCHT1(at(ahead, 0))
	t.PREFETCHT1(at(ahead, cacheLine))
	for i := range gemmUnroll {
		weights := span{gen: t.gen, count: t.vectors}.operand(at(b, i*row))
		t.multiplyAdd(sums, func(r int) operand.Mem { return at(ends[r], 4*i).Idx(k, 1) }, weights)
	}
	t.ADDQ(imm(gemmUnroll*row), b)
	t.ADDQ(t.field("aheadStep"), ahead)
	t.ADDQ(imm(4*gemmUnroll), k)
	t.JNZ(top)
}
