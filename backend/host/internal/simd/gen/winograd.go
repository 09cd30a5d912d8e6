package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// winogradIn is the side of a tile of data in F(4x4, 3x3).
const winogradIn = 6

// transformIn returns the function that multiplies six vectors by the matrix that evaluates them
// at 0, ±1, ±2 and infinity. It overwrites them.
func (g *gen) transformIn() func(d []vec) []vec {
	two, four := g.register(2), g.register(4)
	return func(d []vec) []vec {
		r, s := g.do(g.VSUBPS, d[4], d[2]), g.do(g.VSUBPS, d[3], d[1])
		first := g.into(g.do(g.VSUBPS, d[0], d[2]), g.VFMADD213PS, four, r)
		last := g.into(g.do(g.VSUBPS, d[5], d[3]), g.VFNMADD231PS, four, s)
		p, q := g.into(d[4], g.VFNMADD231PS, four, d[2]), g.into(d[3], g.VFNMADD231PS, four, d[1])
		s = g.do(g.VMULPS, s, two)
		return []vec{first, g.do(g.VADDPS, p, q), g.do(g.VSUBPS, p, q), g.do(g.VADDPS, r, s), g.do(g.VSUBPS, r, s), last}
	}
}

// transformOut returns the function that turns the products at those six points into four results.
func (g *gen) transformOut() func(m []vec) []vec {
	two, four, eight := g.register(2), g.register(4), g.register(8)
	return func(m []vec) []vec {
		p, q := g.do(g.VADDPS, m[1], m[2]), g.do(g.VSUBPS, m[1], m[2])
		r, s := g.do(g.VADDPS, m[3], m[4]), g.do(g.VSUBPS, m[3], m[4])
		first := g.do(g.VADDPS, g.do(g.VADDPS, m[0], p), r)
		last := g.into(g.do(g.VADDPS, q, m[5]), g.VFMADD231PS, eight, s)
		return []vec{first, g.into(q, g.VFMADD231PS, two, s), g.into(p, g.VFMADD231PS, four, r), last}
	}
}

// A tileSpan is a span of the channels of a tile. It is a whole cache line where it can be, but
// there are registers for only one of its vectors at a time.
type tileSpan struct {
	span
	stack reg.Register // Aligned room for a tile.
}

// eachTile writes a loop over the tiles and the spans of their channels. It gives the body the
// distance from the first tile's start to the span, for each of the named steps.
func (g *gen) eachTile(steps []string, body func(s tileSpan, shifts []reg.Register)) {
	stack := g.GP64()
	g.LEAQ(g.AllocLocal((winogradIn*winogradIn+1)*cacheLine).Offset(cacheLine), stack)
	g.ANDQ(imm(-cacheLine), stack)
	var starts []operand.Mem
	for range steps {
		starts = append(starts, g.AllocLocal(8))
		g.MOVQ(imm(0), starts[len(starts)-1])
	}
	bytes := g.bytes("Cols")
	g.repeat("tile", g.field("Tiles"), func() {
		g.sweep(bytes, cacheLine/g.size(), func(s span) {
			var shifts []reg.Register
			for _, start := range starts {
				shifts = append(shifts, g.word(start))
				g.ADDQ(s.offset, shifts[len(shifts)-1])
			}
			body(tileSpan{s, stack}, shifts)
		})
		for i, step := range steps {
			g.ADDQ(g.word(g.field(step)), starts[i])
		}
	})
}

// transform applies f down each column of a tile and then along each line, by way of the stack.
// For each column, sources returns where it is; for each line, store takes the results.
func (s tileSpan) transform(f func([]vec) []vec, sources func(x int) []operand.Mem, store func(y int) func(one span, offset int, line []vec)) {
	one := span{gen: s.gen, count: 1, partial: s.partial}
	slot := func(y, x, offset int) operand.Mem { return at(s.stack, (y*winogradIn+x)*cacheLine+offset) }
	lines := 0
	for x := range winogradIn {
		places := sources(x)
		for offset := 0; offset < s.count*s.size(); offset += s.size() {
			var column []vec
			for _, m := range places {
				column = append(column, one.load(m.Offset(offset)))
			}
			column = f(column)
			for y, v := range column {
				s.VMOVUPS(v[0], slot(y, x, offset))
			}
			lines = len(column)
		}
	}
	for y := range lines {
		storeLine := store(y)
		for offset := 0; offset < s.count*s.size(); offset += s.size() {
			var line []vec
			for x := range winogradIn {
				line = append(line, s.copies(1, vec{slot(y, x, offset)}))
			}
			storeLine(one, offset, f(line))
		}
	}
}

// pixel returns the place that lies shift beyond the i-th of an array of addresses.
func (g *gen) pixel(field string, i int, shift reg.Register) operand.Mem {
	return at(g.word(g.field(field).Offset(8*i)), 0).Idx(shift, 1)
}

// fetchPixels fetches ahead of the given pixels.
func (s tileSpan) fetchPixels(shift reg.Register, pixels ...int) {
	if s.count*s.size() == cacheLine {
		ahead := s.word(shift)
		s.ADDQ(s.field("Ahead"), ahead)
		for _, i := range pixels {
			s.fetch(s.pixel("Pixels", i, ahead))
		}
	}
}

// six returns the places that lie at multiples of a stride from base, up to five.
func (g *gen) six(base reg.Register, l ladder) []operand.Mem {
	lower := g.GP64()
	g.LEAQ(at(base, 0).Idx(l.stride, 4), lower)
	return []operand.Mem{l.at(base, 0), l.at(base, 1), l.at(base, 2), l.at(base, 3), l.at(lower, 0), l.at(lower, 1)}
}

func (g *gen) winogradIn() string {
	return g.function("winogradIn", "WinogradArgs", func() {
		f := g.transformIn()
		g.eachTile([]string{"PixelStep", "PointStep"}, func(s tileSpan, shifts []reg.Register) {
			var points ladder
			s.transform(f, func(x int) (column []operand.Mem) {
				if x >= 2 { // The tiles above and to the left have read the others.
					s.fetchPixels(shifts[0], 2*winogradIn+x, 3*winogradIn+x, 4*winogradIn+x, 5*winogradIn+x)
				}
				for y := range winogradIn {
					column = append(column, g.pixel("Pixels", y*winogradIn+x, shifts[0]))
				}
				return column
			}, func(y int) func(span, int, []vec) {
				if y == 0 {
					points = g.strides(g.stride("Points"))
					g.ADDQ(g.field("Points"), shifts[1])
				} else {
					g.LEAQ(at(shifts[1], 0).Idx(points.triple, 2), shifts[1])
				}
				places := g.six(shifts[1], points)
				return func(one span, offset int, line []vec) {
					for x, v := range line {
						one.store(places[x].Offset(offset), v)
					}
				}
			})
		})
	})
}

func (g *gen) winogradOut() string {
	const side = winogradIn - 2
	return g.function("winogradOut", "WinogradArgs", func() {
		f := g.transformOut()
		lo, hi := g.broadcast(g.field("Bounds")), g.broadcast(g.field("Bounds").Offset(4))
		g.eachTile([]string{"PixelStep", "PointStep", "AddendStep"}, func(s tileSpan, shifts []reg.Register) {
			bias, lines := s.load(s.in(g.word(g.field("Bias")))), ladder{g.GP64(), g.GP64()}
			g.IMUL3Q(operand.U32(winogradIn), g.stride("Points"), lines.stride)
			g.IMUL3Q(operand.U32(3), lines.stride, lines.triple)
			g.ADDQ(g.field("Points"), shifts[1])
			s.transform(f, func(x int) []operand.Mem {
				if x > 0 {
					g.ADDQ(g.stride("Points"), shifts[1])
				}
				return g.six(shifts[1], lines)
			}, func(y int) func(span, int, []vec) {
				s.fetchPixels(shifts[0], y*side, y*side+1, y*side+2, y*side+3)
				return func(one span, offset int, line []vec) {
					for x, v := range line {
						addend := one.operand(g.pixel("Addends", y*side+x, shifts[2]).Offset(offset))
						v = g.do(g.VADDPS, g.do(g.VADDPS, v, vec{bias[offset/g.size()]}), addend)
						one.store(g.pixel("Pixels", y*side+x, shifts[0]).Offset(offset), g.clamp(v, lo, hi))
					}
				}
			})
		})
	})
}
