package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// moves writes the transposition and the conversions, for vectors of up to eight lanes.
func (g *gen) moves() string {
	return literal("moves", []string{
		"transpose: " + g.function("transpose", "MapArgs", g.transpose),
		g.conversion("fromFloat16", 4, 2, func(dst, src operand.Mem) {
			g.VMOVUPS(g.do(g.VCVTPH2PS, vec{src})[0], dst)
		}),
		g.conversion("fromBFloat16", 4, 2, func(dst, src operand.Mem) {
			g.VMOVUPS(g.do(g.VPSLLD, g.do(g.VPMOVZXWD, vec{src}), immediate(16))[0], dst)
		}),
		g.conversion("toFloat16", 2, 4, func(dst, src operand.Mem) {
			const nearestEven = 0
			g.VCVTPS2PH(operand.U8(nearestEven), g.copies(1, vec{src})[0], dst)
		}),
	})
}

// conversion writes a loop over whole vectors, between elements of the given sizes, and returns
// its entry in the table.
func (g *gen) conversion(name string, dstSize, srcSize uint8, convert func(dst, src operand.Mem)) string {
	return name + ": " + g.function(name, "MapArgs", func() {
		g.eachRow([]string{"Dst", "A"}, func(rows []reg.Register) {
			i, top := g.word(imm(0)), g.newLabel("vector")
			g.Label(string(top))
			convert(at(rows[0], 0).Idx(i, dstSize), at(rows[1], 0).Idx(i, srcSize))
			g.ADDQ(imm(g.lanes), i)
			g.CMPQ(i, g.field("Cols"))
			g.JL(top)
		})
	})
}

// transpose sets each row of Dst to a column of A, in squares whose side is a vector.
func (g *gen) transpose() {
	from, to := g.strides(g.stride("A")), g.strides(g.stride("Dst"))
	logLanes := operand.U8(g.logLanes())
	g.SHRQ(logLanes, g.field("Rows"))
	g.repeat("down", g.field("Rows"), func() {
		src, dst, across := g.word(g.field("A")), g.word(g.field("Dst")), g.word(g.field("Cols"))
		g.SHRQ(logLanes, across)
		g.repeat("across", across, func() {
			lowerSrc, lowerDst := g.GP64(), g.GP64()
			g.LEAQ(at(src, 0).Idx(from.stride, 4), lowerSrc)
			g.LEAQ(at(dst, 0).Idx(to.stride, 4), lowerDst)
			for half, rows := range []reg.Register{dst, lowerDst}[:g.lanes/4] {
				// Each half of a vector is then a square of four by four.
				x := g.fresh(4)
				for i, v := range x {
					g.VMOVUPS(from.at(src, i).Offset(16*half), v.(reg.VecVirtual).AsX())
					if g.lanes == 8 {
						g.VINSERTF128(operand.U8(1), from.at(lowerSrc, i).Offset(16*half), v, v)
					}
				}
				even, odd := vec{x[0], x[2]}, vec{x[1], x[3]}
				for i, unpack := range []instruction{g.VUNPCKLPS, g.VUNPCKHPS} {
					pairs := g.do(unpack, even, odd)
					g.VMOVUPS(g.do(g.VUNPCKLPD, pairs[:1], pairs[1:])[0], to.at(rows, 2*i))
					g.VMOVUPS(g.do(g.VUNPCKHPD, pairs[:1], pairs[1:])[0], to.at(rows, 2*i+1))
				}
			}
			g.LEAQ(at(src, 0).Idx(from.stride, uint8(g.lanes)), src)
			g.ADDQ(imm(g.size()), dst)
		})
		g.ADDQ(imm(g.size()), g.field("A"))
		g.skip("Dst", g.lanes)
	})
}
