package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These loops multiply bytes with VPMADDUBSW, and yet give exact sums. The file saturating_amd64.go
// in package simd says how.

// splitVectors is the width of a strip of split weights.
const splitVectors = 2

// saturatingTables writes the loop that splits weights, and the tiles that multiply by them.
func (g *gen) saturatingTables() string {
	var table []string
	for rows := 1; rows <= tileRows; rows++ {
		var names []string
		for vectors := 1; vectors <= splitVectors; vectors++ {
			t := gemmTile{gen: g, rows: rows, vectors: vectors, step: gemmTile.multiplyPairsOfBytes, isSplit: true}
			names = append(names, g.function(fmt.Sprintf("saturating%dx%d", rows, vectors), "GemmArgs", t.write))
		}
		table = append(table, "{"+strings.Join(names, ", ")+"}")
	}
	split := g.function("splitWeights", "GemmArgs", g.splitWeights)
	return fmt.Sprintf("\nvar saturating%s = saturating{\nlogLanes: %d,\nsplit: %s,\ntiles: %s,\n}\n",
		g.name, g.logLanes(), split, literal("tileTable", table))
}

// multiplyPairsOfBytes is the step for weights that cannot make VPMADDUBSW saturate.
func (t gemmTile) multiplyPairsOfBytes(sums []vec, data func(row int) operand.Mem, weights vec) {
	weights = t.copies(len(weights), weights)
	for r, sum := range sums {
		x := t.broadcast(data(r))
		for v := range weights {
			pairs := t.do(t.VPMADDUBSW, x, weights[v:v+1])
			t.into(sum[v:v+1], t.VPADDD, sum[v:v+1], t.into(pairs, t.VPMADDWD, pairs, t.bits(0x00010001)))
		}
	}
}

// splitWeights copies B to Spare without the second weight of each pair that could saturate, and
// lists the vectors that lost any. It has no branch that depends on the weights.
//
// Each segment has a list for each vector of a row, and those lists are interleaved. An entry is an
// int32: the offset of a word of data from the end of the segment. A 0 ends the list.
func (g *gen) splitWeights() {
	ones, limit := g.copies(1, g.bits(0x01010101)), g.copies(1, g.bits(0x00800080))
	src, dst := g.word(g.field("B")), g.word(g.field("Spare"))
	second := g.word(imm(g.size())) // The offset of a row's second vector.
	if g.lanes == panelWidth {
		g.XORQ(second, second)
		g.CMPQ(g.field("Cols"), imm(panelWidth))
		g.CMOVQGT(g.field("Panel"), second)
	}
	lists := g.word(g.field("lists"))
	g.repeat("segment", g.word(g.field("Segments")), func() {
		entries := []reg.Register{g.word(lists), g.word(lists)}
		g.ADDQ(imm(4), entries[1])
		k := g.GP64()
		g.IMUL3Q(operand.U32(4), g.field("Depth"), k)
		g.LEAQ(at(lists, 8).Idx(k, 2), lists)
		g.NEGQ(k)
		top := g.newLabel("row")
		g.Label(string(top))
		for v, place := range []operand.Mem{at(src, 0), at(src, 0).Idx(second, 1)} {
			weights := g.copies(1, vec{place})
			unsafe, lanes := g.exceeds(g.do(g.VPABSW, g.do(g.VPMADDUBSW, ones, weights)), limit)
			kept := g.do(g.VANDNPS, g.do(g.VPSLLW, unsafe, immediate(8)), weights)
			g.VMOVUPS(kept[0], at(dst, v*g.size()))
			g.MOVL(k.As32(), at(entries[v], 0))
			next := g.GP64()
			g.LEAQ(at(entries[v], 8), next)
			g.TESTL(lanes, lanes)
			g.CMOVQNE(next, entries[v])
		}
		g.ADDQ(g.stride("B"), src)
		g.ADDQ(imm(splitVectors*g.size()), dst)
		g.ADDQ(imm(4), k)
		g.JNZ(top)
		for _, entry := range entries {
			g.MOVL(k.As32(), at(entry, 0))
		}
	})
	g.MOVQ(second, g.field("second"))
}

// exceeds compares lanes of 16 bits. It returns the outcome as a vector, and as bits of a general register.
func (g *gen) exceeds(x, limit vec) (vec, reg.Register) {
	bits := g.GP32()
	if !g.masks {
		greater := g.do(g.VPCMPGTW, x, limit)
		g.VPMOVMSKB(greater[0], bits)
		return greater, bits
	}
	k := g.into(vec{g.K()}, g.VPCMPGTW, x, limit)
	g.KMOVD(k[0], bits)
	greater := g.fresh(1)
	g.VPMOVM2W(k[0], greater[0])
	return greater, bits
}

// addRemoved adds the products of the weights that were removed from a segment. It is given the ends of
// the segment in each row of the data and in the split weights, and the place of the segment's lists.
func (t gemmTile) addRemoved(sums []vec, ends []reg.Register, b reg.Register, lists operand.Mem) {
	for v := range t.vectors {
		entry := t.word(lists)
		top, test := t.newLabel("removed"), t.newLabel("listed")
		k := t.GP64()
		t.JMP(test)
		t.Label(string(top))
		row := t.GP64()
		t.IMUL3Q(operand.U32(splitVectors*t.size()/4), k, row)
		t.ADDQ(b, row)
		kept := t.copies(1, vec{at(row, v*t.size())})
		t.SUBQ(t.field("Spare"), row)
		if t.lanes == panelWidth { // A row of the split weights is as long as two of a panel.
			t.SHRQ(operand.U8(1), row)
		}
		t.ADDQ(t.field("whole"), row)
		if v > 0 {
			t.ADDQ(t.field("second"), row)
		}
		removed := t.into(kept, t.VXORPS, kept, vec{at(row, 0)})
		column := make([]vec, len(sums))
		for r, sum := range sums {
			column[r] = sum[v : v+1]
		}
		t.multiplyPairsOfBytes(column, func(r int) operand.Mem { return at(ends[r], 0).Idx(k, 1) }, removed)
		t.ADDQ(imm(8), entry)
		t.Label(string(test))
		t.MOVLQSX(at(entry, 4*v), k)
		t.TESTQ(k, k)
		t.JNZ(top)
	}
}

// nextLists moves on from the lists of one segment to those of the next.
func (t gemmTile) nextLists(lists operand.Mem) {
	size := t.word(t.field("Depth"))
	t.INCQ(size)
	t.SHLQ(operand.U8(3), size)
	t.ADDQ(size, lists)
}
