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

// saturatingTables writes the loops that survey the data and the weights, and the tiles that multiply them.
func (g *gen) saturatingTables() string {
	tiles := func(name string, t gemmTile) string {
		var table []string
		for t.rows = 1; t.rows <= tileRows; t.rows++ {
			var names []string
			for t.vectors = 1; t.vectors <= splitVectors; t.vectors++ {
				names = append(names, g.function(fmt.Sprintf("%s%dx%d", name, t.rows, t.vectors), "GemmArgs", t.write))
			}
			table = append(table, "{"+strings.Join(names, ", ")+"}")
		}
		return literal("tileTable", table)
	}
	return fmt.Sprintf("\nvar saturating%s = %s\n", g.name, literal("saturating", []string{
		fmt.Sprint("logLanes: ", g.logLanes()),
		"findPeaks: " + g.function("findPeaks", "GemmArgs", g.findPeaks),
		"checkFours: " + g.function("checkFours", "GemmArgs", g.checkFours),
		"split: " + g.function("splitWeights", "GemmArgs", g.splitWeights),
		"twos: " + tiles("twos", gemmTile{gen: g, step: gemmTile.multiplyPairsOfBytes, isSplit: true}),
		"fours: " + tiles("fours", gemmTile{gen: g, step: gemmTile.multiplyPairsOfBytes, addsFours: true}),
	}))
}

// findPeaks writes to peaks the greatest datum that any row has for each term. It may write up to a vector more.
func (g *gen) findPeaks() {
	bytes := g.bytes("Depth")
	table, peaks := g.word(g.field("Table")), g.word(g.field("peaks"))
	g.repeat("segment", g.word(g.field("Segments")), func() {
		g.sweep(bytes, 4, func(s span) {
			greatest := g.zeros(s.count)
			entry, offset := g.word(table), g.word(g.field("Base"))
			g.ADDQ(s.offset, offset)
			g.repeat("row", g.word(g.field("Rows")), func() {
				g.into(greatest, g.VPMAXUB, greatest, s.operand(at(g.word(at(entry, 0)), 0).Idx(offset, 1)))
				g.ADDQ(imm(8), entry)
			})
			span{gen: g, count: s.count}.store(s.in(peaks), greatest)
		})
		g.ADDQ(g.stride("Table"), table)
		g.ADDQ(bytes, peaks)
	})
}

// checkFours sets fits to 1 if no sum that [gemmTile.multiplyFours] makes can leave 16 bits, and otherwise
// to 0. The greatest such sum has the peaks under its positive weights, and the least under its negative ones.
func (g *gen) checkFours() {
	const row = 4 * panelWidth
	src, peaks := g.word(g.field("B")), g.word(g.field("peaks"))
	second := g.word(g.field("second"))
	zero, limit := g.zeros(1), g.copies(1, g.bits(nearlyGreatest))
	end := g.newLabel("checked")
	g.MOVQ(imm(0), g.field("fits"))
	g.repeat("segment", g.word(g.field("Segments")), func() {
		pairs := g.word(g.field("Depth"))
		g.SHRQ(operand.U8(1), pairs)
		g.repeat("pair", pairs, func() {
			data := append(g.broadcast(at(peaks, 0)), g.broadcast(at(peaks, 4))...)
			var sizes vec
			for _, place := range []operand.Mem{at(src, 0), at(src, 0).Idx(second, 1)} {
				weights := g.copies(2, vec{place, place.Offset(row)})
				bound := func(side instruction) vec {
					sums := g.do(g.VPMADDUBSW, data, g.do(side, weights, zero))
					return g.do(g.VPADDSW, sums[:1], sums[1:])
				}
				sizes = append(sizes, g.do(g.VPMAXSW, bound(g.VPMAXSB), g.do(g.VPSUBSW, zero, bound(g.VPMINSB)))...)
			}
			_, lanes := g.exceeds(g.do(g.VPMAXSW, sizes[:1], sizes[1:]), limit)
			g.TESTL(lanes, lanes)
			g.JNZ(end)
			g.ADDQ(imm(2*row), src)
			g.ADDQ(imm(8), peaks)
		})
	})
	g.MOVQ(imm(1), g.field("fits"))
	g.Label(string(end))
}

// nearlyGreatest is two of the greatest int16 that cannot be the result of saturation.
const nearlyGreatest = 0x7ffe7ffe

// multiplyFours is two steps at once, which add their products in 16 bits before they widen them. It is
// given the first word of each row of the data, and the weights for that.
func (t gemmTile) multiplyFours(sums []vec, data func(row int) operand.Mem, weights vec) {
	for v, first := range weights {
		both := t.copies(2, vec{first, first.(operand.Mem).Offset(4 * panelWidth)})
		for r, sum := range sums {
			x := append(t.broadcast(data(r)), t.broadcast(data(r).Offset(4))...)
			t.into(x, t.VPMADDUBSW, x, both)
			fours := t.into(x[:1], t.VPADDW, x[:1], x[1:])
			t.into(sum[v:v+1], t.VPADDD, sum[v:v+1], t.into(fours, t.VPMADDWD, fours, t.bits(0x00010001)))
		}
	}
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
	zero, limit := g.zeros(1), g.copies(1, g.bits(nearlyGreatest))
	src, dst := g.word(g.field("B")), g.word(g.field("Spare"))
	peaks := g.word(g.field("peaks"))
	second := g.word(g.field("second"))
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
		data := g.broadcast(at(peaks, 0))
		for v, place := range []operand.Mem{at(src, 0), at(src, 0).Idx(second, 1)} {
			weights := g.copies(1, vec{place})
			// Weights of one sign make their largest sum with the peaks, and any others cannot saturate.
			sums := g.do(g.VPMADDUBSW, data, weights)
			unsafe, lanes := g.exceeds(g.do(g.VPMAXSW, sums, g.do(g.VPSUBSW, zero, sums)), limit)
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
		g.ADDQ(imm(4), peaks)
		g.ADDQ(imm(4), k)
		g.JNZ(top)
		for _, entry := range entries {
			g.MOVL(k.As32(), at(entry, 0))
		}
	})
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
