package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// winogradIn is the side of a tile of data in F(4x4, 3x3).
const winogradIn = 6

// plusTimes returns a + c*b, in the registers of a.
func (g *gen) plusTimes(a vec, c float64, b vec) vec {
	return g.into(a, g.VFMADD231PS, b, g.constant(c))
}

// transformIn multiplies six vectors by the matrix that evaluates them at 0, ±1, ±2 and infinity.
func (g *gen) transformIn(d []vec) []vec {
	r, s := g.do(g.VSUBPS, d[4], d[2]), g.do(g.VSUBPS, d[3], d[1])
	first := g.into(g.do(g.VSUBPS, d[0], d[2]), g.VFMADD132PS, r, g.constant(4))
	last := g.plusTimes(g.do(g.VSUBPS, d[5], d[3]), -4, s)
	p, q := g.plusTimes(d[4], -4, d[2]), g.plusTimes(d[3], -4, d[1])
	third := g.plusTimes(g.copies(1, r), 2, s)
	return []vec{first, g.do(g.VADDPS, p, q), g.do(g.VSUBPS, p, q), third, g.plusTimes(r, -2, s), last}
}

// transformOut turns the products at those six points into four results.
func (g *gen) transformOut(m []vec) []vec {
	p, q := g.do(g.VADDPS, m[1], m[2]), g.do(g.VSUBPS, m[1], m[2])
	r, s := g.do(g.VADDPS, m[3], m[4]), g.do(g.VSUBPS, m[3], m[4])
	first := g.do(g.VADDPS, g.do(g.VADDPS, m[0], p), r)
	last := g.plusTimes(g.do(g.VADDPS, q, m[5]), 8, s)
	return []vec{first, g.plusTimes(q, 2, s), g.plusTimes(p, 4, r), last}
}

// transformTile applies a transform down each column of a tile and then along each line, by way
// of the stack. It loads column by column, and stores line by line.
func (g *gen) transformTile(stack reg.Register, transform func([]vec) []vec, load func(y, x int) vec, store func(i int, v vec)) {
	slot := func(y, x int) operand.Mem { return at(stack, (y*winogradIn+x)*g.size()) }
	lines := 0
	for x := range winogradIn {
		var column []vec
		for y := range winogradIn {
			column = append(column, load(y, x))
		}
		column = transform(column)
		for y, v := range column {
			g.VMOVUPS(v[0], slot(y, x))
		}
		lines = len(column)
	}
	for y := range lines {
		var line []vec
		for x := range winogradIn {
			line = append(line, g.copies(1, vec{slot(y, x)}))
		}
		for x, v := range transform(line) {
			store(y*lines+x, v)
		}
	}
}

// tileStack returns aligned room on the stack for a tile of vectors.
func (g *gen) tileStack() reg.Register {
	stack := g.GP64()
	g.LEAQ(g.AllocLocal((winogradIn*winogradIn+1)*g.size()).Offset(g.size()), stack)
	g.ANDQ(imm(-g.size()), stack)
	return stack
}

// pixel returns the span's place in the i-th pixel of an array of addresses.
func (s span) pixel(field string, i int) operand.Mem {
	return s.in(s.word(s.field(field).Offset(8 * i)))
}

func (g *gen) winogradIn() string {
	return g.function("winogradIn", "WinogradArgs", func() {
		stack, stride := g.tileStack(), g.word(g.stride("Points"))
		g.sweep(g.bytes("Cols"), 1, func(s span) {
			point := g.word(g.field("Points"))
			g.transformTile(stack, g.transformIn,
				func(y, x int) vec { return s.load(s.pixel("Pixels", y*winogradIn+x)) },
				func(_ int, v vec) {
					s.store(s.in(point), v)
					g.ADDQ(stride, point)
				})
		})
	})
}

func (g *gen) winogradOut() string {
	return g.function("winogradOut", "WinogradArgs", func() {
		stack, stride, line := g.tileStack(), g.word(g.stride("Points")), g.GP64()
		g.IMUL3Q(operand.U32(winogradIn), stride, line)
		lo, hi := g.broadcast(g.field("Bounds")), g.broadcast(g.field("Bounds").Offset(4))
		g.sweep(g.bytes("Cols"), 1, func(s span) {
			column, point := g.word(g.field("Points")), g.GP64()
			bias := s.load(s.in(g.word(g.field("Bias"))))
			g.transformTile(stack, g.transformOut,
				func(y, _ int) vec {
					if y == 0 {
						g.MOVQ(column, point)
						g.ADDQ(stride, column)
					} else {
						g.ADDQ(line, point)
					}
					return s.load(s.in(point))
				},
				func(i int, v vec) {
					v = g.do(g.VADDPS, g.do(g.VADDPS, v, bias), s.operand(s.pixel("Addends", i)))
					s.store(s.pixel("Pixels", i), g.clamp(v, lo, hi))
				})
		})
	})
}
