package main

// The loops that turn rounded data and block-quantised weights into bfloat16, for AMX to multiply.

import (
	"fmt"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *gen) pairingTables() string {
	products := amxProduct{gen: g, multiply: "TDPBF16PS", passing: true}.table("passingPairs")
	return products + "var pairingAMX = " + literal("pairingLoops", []string{
		g.pairData(16), g.pairData(32), "weights: " + g.panelLoops("pair", (*blockTile).pairWeights),
	}) + "\n"
}

// toBFloat16 rounds two vectors of float32 to one of bfloat16, whose lower half comes from the first.
func (g *gen) toBFloat16(lower, upper vec) vec {
	dst := g.fresh(1)
	sources := []operand.Op{lower[0], upper[0]}
	g.Instruction(&ir.Instruction{Opcode: "VCVTNE2PS2BF16", Operands: append(sources, dst...), Inputs: sources, Outputs: dst})
	return dst
}

// pairData writes the loop for groups of the given length, and returns its entry in the table.
func (g *gen) pairData(group int) string {
	name := fmt.Sprint("data", group)
	return name + ": " + g.function(name+"Pairs", "MapArgs", func() {
		g.eachRow([]string{"A", "Dst"}, func(rows []reg.Register) {
			src, dst := g.word(rows[0]), g.word(rows[1])
			g.repeat("group", g.word(g.field("Cols")), func() {
				g.PREFETCHT0(at(src, 0).Idx(g.word(g.stride("A")), 8))
				x := span{gen: g, count: group / g.lanes}.loadBytes(at(src, 0), g.VPMOVSXBD)
				g.into(x, g.VMULPS, x, g.broadcast(at(src, group)))
				halves := g.toBFloat16(x[:1], x[len(x)-1:])[0].(reg.VecVirtual)
				if group == g.lanes {
					g.VMOVUPS(halves.AsY(), at(dst, 0))
				} else {
					g.VMOVUPS(halves, at(dst, 0))
				}
				g.ADDQ(imm(group+8), src)
				g.ADDQ(imm(2*group), dst)
			})
		})
	})
}

// pairWeights writes the loop that unpacks a panel into a panel of pairs, which it stores at the sums.
// It rounds by adding half of the last place, which takes fewer steps than a conversion would.
func (t *blockTile) pairWeights() {
	var upperHalves []uint32
	for i := range uint32(t.lanes) {
		upperHalves = append(upperHalves, 0x0302+i%4*0x0404)
	}
	code := t.floatCodes(0)
	half := t.copies(1, t.bits(0x8000))
	picks := t.copies(1, vec{t.table("upperHalves", upperHalves)})
	lowerHalves := t.K()
	t.KMOVQ(t.table("lowerHalves", []uint32{0x33333333, 0x33333333}), lowerHalves)
	plainNaN := func(x vec) vec { // Rounding could carry out of any other NaN.
		return t.replace(x, t.compare(unordered, x, x), t.bits(0x7fc00000))
	}
	t.ahead = t.panel
	t.eachBlock(func() {
		t.ADDQ(t.field("skip"), t.weights)
		scales := plainNaN(t.scales())
		offsets := plainNaN(t.do(t.VMULPS, scales, t.negatedZeros()))
		weight := func(i int) operand.Op {
			return t.do(t.VPADDD, t.into(code(i), t.VFMADD213PS, scales, offsets), half)[0]
		}
		t.repeat("line", t.word(t.field("steps")), func() {
			t.fetchLines(1)
			pairs := 16 / t.width
			for pair := range pairs {
				words := weight(2*pair + 1)
				t.VPSHUFB(picks[0], weight(2*pair), lowerHalves, words)
				t.VMOVUPS(words, at(t.sums, pair*cacheLine))
			}
			t.ADDQ(imm(cacheLine), t.weights)
			t.ADDQ(imm(pairs*cacheLine), t.sums)
		})
	})
}
