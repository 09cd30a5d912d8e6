package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// moves writes the transposition and the conversions, for vectors of up to eight lanes.
func (g *gen) moves() string {
	return literal("moves", []string{
		"transpose: " + g.function("transpose", "MapArgs", g.transpose),
		g.weaves("weave", true),
		g.alternates(),
		g.weaves("unweave", false),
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

const mostStrands = 4

// weaves writes the loops that merge a few rows into one, or that part them, where there is an
// instruction to permute lanes. It returns their entry in the table.
func (g *gen) weaves(name string, merges bool) string {
	var table []string
	for n := 2; n <= mostStrands && g.arch == "amd64"; n++ {
		table = append(table, fmt.Sprint(n, ": ", g.function(fmt.Sprint(name, n), "MapArgs", func() { g.weave(n, merges) })))
	}
	return name + ": " + literal("[mostStrands + 1]func(*MapArgs)", table)
}

// weave takes a vector of each of n rows at a time. The last ones may overlap those before.
func (g *gen) weave(n int, merges bool) {
	apart, together := "Dst", "A"
	if merges {
		apart, together = together, apart
	}
	rows := g.strides(g.stride(apart))
	offset := g.word(imm(0))
	last := g.bytes("Cols")
	top := g.newLabel("vector")
	g.SUBQ(imm(g.size()), last)
	g.Label(string(top))
	g.CMPQ(offset, last)
	g.unless(g.JLE, func() { g.MOVQ(last, offset) })
	strand, woven := g.word(g.field(apart)), g.GP64()
	g.ADDQ(offset, strand)
	g.IMUL3Q(operand.U32(n), offset, woven)
	g.ADDQ(g.field(together), woven)
	var dst, src vec
	for i := range n {
		dst, src = append(dst, rows.at(strand, i)), append(src, at(woven, i*g.size()))
	}
	if merges {
		dst, src = src, dst
	}
	src = g.copies(n, src)
	for i, to := range dst {
		g.VMOVUPS(g.pick(src, func(lane int) (vector, from int) {
			if element := i*g.lanes + lane; merges {
				return element % n, element / n
			}
			return (lane*n + i) / g.lanes, (lane*n + i) % g.lanes
		})[0], to)
	}
	g.ADDQ(imm(g.size()), offset)
	g.CMPQ(offset, g.bytes("Cols"))
	g.JL(top)
}

// alternates writes the loop that reads every other element of some rows, where there is an instruction
// to permute lanes. It returns its entry in the table.
func (g *gen) alternates() string {
	if g.arch != "amd64" {
		return "fromAlternate: nil"
	}
	// The second vector starts one element early, so that neither goes beyond the last that is wanted.
	second := g.size() - 4
	return g.conversion("fromAlternate", 4, 8, func(dst, src operand.Mem) {
		g.VMOVUPS(g.pick(g.copies(2, vec{src, src.Offset(second)}), func(lane int) (vector, from int) {
			vector = 2 * lane / g.lanes
			return vector, 2*lane%g.lanes + vector
		})[0], dst)
	})
}

// pick returns a vector, each of whose lanes comes from where source says.
func (g *gen) pick(src vec, source func(lane int) (vector, from int)) vec {
	lanes, masks := make([]uint32, g.lanes), make([]uint8, len(src))
	for lane := range lanes {
		vector, from := source(lane)
		lanes[lane], masks[vector] = uint32(from), masks[vector]|1<<lane
	}
	name := "lanes" + strings.NewReplacer("[", "", " ", "", "]", "").Replace(fmt.Sprint(lanes))
	moved := g.do(g.VPERMPS, g.copies(1, vec{g.table(name, lanes)}), src)
	for i := 1; i < len(src); i++ {
		g.VBLENDPS(operand.U8(masks[i]), moved[i], moved[0], moved[0])
	}
	return moved[:1]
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
		src := g.word(g.field("A"))
		dst := g.word(g.field("Dst"))
		across := g.word(g.field("Cols"))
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
