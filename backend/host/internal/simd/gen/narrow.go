package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// narrowTables writes the loops on elements of one or two bytes.
func (g *gen) narrowTables() string {
	var tables strings.Builder
	fmt.Fprintf(&tables, "var narrow%s = %s\n", g.name, g.narrowMoves())
	for _, d := range g.dots() {
		fmt.Fprintf(&tables, "\nvar %s%s = %s\n", d.name, g.name, g.tiles(d.name, d.step))
	}
	fmt.Fprintf(&tables, "\nvar halves%s = %s\n", g.name, g.tiles("halves", gemmTile.multiplyHalves))
	if g.arch == "amd64" {
		tables.WriteString(g.saturatingTables())
	}
	return tables.String()
}

// narrowMoves writes the conversions between float32 and narrower elements.
func (g *gen) narrowMoves() string {
	return literal("narrowMoves", append([]string{
		g.widening("fromUint8", g.VPMOVZXBD),
		g.widening("fromInt8", g.VPMOVSXBD),
		g.narrowing("toBytes", 1, g.lowInteger),
		g.narrowing("toBFloat16", 2, g.roundedHalves),
		g.interleaving("toQuads", 1, g.VPMOVZXBD),
		g.interleaving("toPairs", 2, g.VPMOVZXWD),
		g.keeping(),
	}, g.byteLoops()...))
}

// resizing writes a loop over rows of float32 and a row of elements of the given size, which the
// named fields place, and returns its entry in the table. Without mask registers it leaves out a
// partial vector.
func (g *gen) resizing(name string, floats []string, narrow string, size int, body func(s span, floats []operand.Mem, narrow operand.Mem)) string {
	return name + ": " + g.function(name, "MapArgs", func() {
		bytes := g.bytes("Cols")
		g.eachRow(append(floats, narrow), func(rows []reg.Register) {
			g.sweep(bytes, g.registers/8, func(s span) {
				if s.partial != nil && !g.masks {
					return
				}
				column := g.word(s.offset)
				g.SHRQ(operand.U8(2), column)
				var places []operand.Mem
				for _, row := range rows[:len(floats)] {
					places = append(places, s.in(row))
				}
				body(s, places, at(rows[len(floats)], 0).Idx(column, uint8(size)))
			})
		})
	})
}

// loadBytes returns the bytes of a span as float32.
func (s span) loadBytes(src operand.Mem, extend instruction) vec {
	x := s.fresh(s.count)
	for i := range x {
		if s.partial == nil {
			extend(src.Offset(i*s.lanes), x[i])
		} else {
			s.into(x, s.VXORPS, x, x)
			extend(src, s.partial[0], x[i])
		}
	}
	return s.do(s.VCVTDQ2PS, x)
}

func (g *gen) widening(name string, extend instruction) string {
	return g.resizing(name, []string{"Dst"}, "A", 1, func(s span, floats []operand.Mem, src operand.Mem) {
		s.store(floats[0], s.loadBytes(src, extend))
	})
}

// keeping writes the loop that replaces an element of Dst by that of B where the byte of A is 0.
func (g *gen) keeping() string {
	return g.resizing("keep", []string{"Dst", "B"}, "A", 1, func(s span, floats []operand.Mem, keep operand.Mem) {
		hidden := g.compare(equal, s.loadBytes(keep, g.VPMOVZXBD), g.constant(0))
		s.store(floats[0], g.replace(s.load(floats[0]), hidden, s.load(floats[1])))
	})
}

// narrowing stores the low bytes of each word that convert gives.
func (g *gen) narrowing(name string, size int, convert func(vec) vec) string {
	return g.resizing(name, []string{"A"}, "Dst", size, func(s span, floats []operand.Mem, dst operand.Mem) {
		for i, x := range convert(s.load(floats[0])) {
			to, truncate := dst.Offset(i*g.lanes*size), []instruction{1: g.VPMOVDB, 2: g.VPMOVDW}[size]
			switch {
			case g.lanes == 8:
				g.storeLow(to, x, size)
			case s.partial == nil:
				truncate(x, to)
			default:
				truncate(x, s.partial[0], to)
			}
		}
	})
}

// interleaving writes a loop that makes each row of a panel of words from several rows of A.
func (g *gen) interleaving(name string, size int, extend instruction) string {
	return name + ": " + g.function(name, "MapArgs", func() {
		src := g.word(g.field("A"))
		g.eachRow([]string{"Dst"}, func(rows []reg.Register) {
			row := span{gen: g, count: panelWidth / g.lanes}
			words := g.zeros(row.count)
			for shift := 0; shift < 32; shift += 8 * size {
				x := g.fresh(row.count)
				for i := range x {
					extend(at(src, i*g.lanes*size), x[i])
				}
				g.into(words, g.VORPS, words, g.do(g.VPSLLD, x, immediate(uint8(shift))))
				g.ADDQ(g.stride("A"), src)
			}
			row.store(row.in(rows[0]), words)
		})
	})
}

// storeLow stores the low bytes of each of eight words.
func (g *gen) storeLow(dst operand.Mem, x operand.Op, size int) {
	picks, order := []uint32{0x0c080400, 0, 0, 0}, []uint32{0, 4, 0, 0, 0, 0, 0, 0}
	if size == 2 {
		picks, order = []uint32{0x05040100, 0x0d0c0908, 0, 0}, []uint32{0, 1, 4, 5, 0, 0, 0, 0}
	}
	g.VPSHUFB(g.table(fmt.Sprint("picks", size), append(picks, picks...)), x, x)
	g.VPERMD(x, g.copies(1, vec{g.table(fmt.Sprint("order", size), order)})[0], x)
	if low := x.(reg.VecVirtual).AsX(); size == 2 {
		g.VMOVUPS(low, dst)
	} else {
		g.VMOVQ(low, dst)
	}
}

// lowInteger gives words whose low bytes are those of x cast to an integer. A float that is too
// large for a word is a multiple of 256, and gives 0 there, as NaN does.
func (g *gen) lowInteger(x vec) vec {
	words := g.do(g.VCVTTPS2DQ, x)
	if g.arch == "arm64" { // There it gives the greatest word.
		g.replace(words, g.compare(lessEqual, g.register(0x1p31), x), g.zeros(1))
	}
	return g.saturated(words, x)
}

// roundedHalves gives words whose low halves are x in bfloat16.
func (g *gen) roundedHalves(x vec) vec {
	odd := g.do(g.VANDPS, g.do(g.VPSRLD, x, immediate(16)), g.bits(1))
	rounded := g.do(g.VPADDD, g.do(g.VPADDD, odd, x), g.bits(0x7fff))
	const quiet = 1 << 22
	return g.do(g.VPSRLD, g.replace(rounded, g.compare(unordered, x, x), g.do(g.VORPS, x, g.bits(quiet))), immediate(16))
}
