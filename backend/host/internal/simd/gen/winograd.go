package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The sides of a tile of data in F(2x2, 3x3) and in F(4x4, 3x3).
const smallTile, largeTile = 4, 6

func (g *gen) winograds() string {
	var table []string
	for _, side := range []int{smallTile, largeTile} {
		table = append(table, fmt.Sprintf("%d: {%s, %s}", side-2, g.winogradIn(side), g.winogradOut(side)))
	}
	return literal("map[int]WinogradLoops", table)
}

// transformIn returns the function that multiplies a line of a tile by the matrix that evaluates it
// at 0, ±1, in a large tile ±2, and infinity. It overwrites the line.
func (g *gen) transformIn(side int) func(d []vec) []vec {
	if side == smallTile {
		return func(d []vec) []vec {
			return []vec{g.do(g.VSUBPS, d[2], d[0]), g.do(g.VADDPS, d[1], d[2]), g.do(g.VSUBPS, d[2], d[1]), g.do(g.VSUBPS, d[3], d[1])}
		}
	}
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

// transformOut returns the function that turns the products at those points into results.
func (g *gen) transformOut(side int) func(m []vec) []vec {
	if side == smallTile {
		return func(m []vec) []vec {
			return []vec{g.do(g.VADDPS, g.do(g.VADDPS, m[0], m[1]), m[2]), g.do(g.VADDPS, g.do(g.VSUBPS, m[1], m[2]), m[3])}
		}
	}
	two := g.register(2)
	four := g.register(4)
	eight := g.register(8)
	return func(m []vec) []vec {
		p, q := g.do(g.VADDPS, m[1], m[2]), g.do(g.VSUBPS, m[1], m[2])
		r, s := g.do(g.VADDPS, m[3], m[4]), g.do(g.VSUBPS, m[3], m[4])
		first := g.do(g.VADDPS, g.do(g.VADDPS, m[0], p), r)
		last := g.into(g.do(g.VADDPS, q, m[5]), g.VFMADD231PS, eight, s)
		return []vec{first, g.into(q, g.VFMADD231PS, two, s), g.into(p, g.VFMADD231PS, four, r), last}
	}
}

// A tileSpan is one vector of the channels of a tile.
type tileSpan struct {
	span
	side  int
	stack reg.Register // Aligned room for a tile of vectors.
}

// eachTile writes a loop over the tiles and their channels. It gives the body the distance from
// the first tile's start to the span, for each of the named steps. It calls finish after each tile.
func (g *gen) eachTile(side int, steps []string, body func(s tileSpan, shifts []reg.Register), finish func()) {
	stack := g.GP64()
	g.LEAQ(g.AllocLocal((side*side+1)*g.size()).Offset(g.size()), stack)
	g.ANDQ(imm(-g.size()), stack)
	var starts []operand.Mem
	for range steps {
		starts = append(starts, g.AllocLocal(8))
		g.MOVQ(imm(0), starts[len(starts)-1])
	}
	bytes := g.bytes("Cols")
	g.repeat("tile", g.field("Tiles"), func() {
		g.sweep(bytes, 1, func(s span) {
			var shifts []reg.Register
			for _, start := range starts {
				shifts = append(shifts, g.word(start))
				g.ADDQ(s.offset, shifts[len(shifts)-1])
			}
			body(tileSpan{s, side, stack}, shifts)
		})
		finish()
		for i, step := range steps {
			g.ADDQ(g.word(g.field(step)), starts[i])
		}
	})
}

// transform applies f down each column of a tile and then along each line, by way of the stack.
func (s tileSpan) transform(f func([]vec) []vec, load func(x int) []vec, store func(y int, line []vec)) {
	slot := func(y, x int) operand.Mem { return at(s.stack, (y*s.side+x)*s.size()) }
	var column []vec
	for x := range s.side {
		column = f(load(x))
		for y, v := range column {
			s.VMOVUPS(v[0], slot(y, x))
		}
	}
	for y := range column {
		var line []vec
		for x := range s.side {
			line = append(line, s.copies(1, vec{slot(y, x)}))
		}
		store(y, f(line))
	}
}

// pixel returns the place that lies shift beyond the i-th of an array of addresses.
func (g *gen) pixel(field string, i int, shift reg.Register) operand.Mem {
	return at(g.word(g.field(field).Offset(8*i)), 0).Idx(shift, 1)
}

// ahead returns the shift of the pixels that are to be fetched.
func (g *gen) ahead(shift reg.Register) reg.Register {
	ahead := g.word(g.field("Ahead"))
	g.ADDQ(shift, ahead)
	return ahead
}

// six returns the places that lie at multiples of a stride from base, up to five.
func (g *gen) six(base reg.Register, l ladder) []operand.Mem {
	lower := g.GP64()
	g.LEAQ(at(base, 0).Idx(l.stride, 4), lower)
	return []operand.Mem{l.at(base, 0), l.at(base, 1), l.at(base, 2), l.at(base, 3), l.at(lower, 0), l.at(lower, 1)}
}

// An energyMeter sums squares for a tile's simd.Energy, lane by lane. Its sums are on the stack,
// since the transform needs the registers.
type energyMeter struct {
	*gen
	sums []operand.Mem // That of all the pixels, and then that of each core.
}

func (g *gen) newEnergyMeter() energyMeter {
	const cores = 4
	base := g.GP64()
	g.LEAQ(g.AllocLocal((cores+2)*g.size()).Offset(g.size()), base)
	g.ANDQ(imm(-g.size()), base)
	m := energyMeter{gen: g}
	for i := range 1 + cores {
		m.sums = append(m.sums, at(base, i*g.size()))
	}
	m.reset()
	return m
}

func (m energyMeter) reset() {
	zero := m.zeros(1)
	for _, sum := range m.sums {
		m.VMOVUPS(zero[0], sum)
	}
}

// add adds the squares of some vectors to a sum. They are summed apart first, so that one call
// does not wait long for the last.
func (m energyMeter) add(sum operand.Mem, vectors ...vec) {
	squares := m.do(m.VMULPS, vectors[0], vectors[0])
	for _, x := range vectors[1:] {
		m.into(squares, m.VFMADD231PS, x, x)
	}
	m.VMOVUPS(m.do(m.VADDPS, squares, vec{sum})[0], sum)
}

func (m energyMeter) addPixels(pixels []vec) { m.add(m.sums[0], pixels...) }

func (m energyMeter) addCores(s span, shift reg.Register) {
	for i, sum := range m.sums[1:] {
		m.add(sum, s.load(m.pixel("Cores", i, shift)))
	}
}

// finish writes the tile's energy. Taking the least core of each lane gives a lower bound on the
// least core, and saves summing the lanes of all four.
func (m energyMeter) finish() {
	const energyBytes = 8
	dst := m.word(m.field("Energies"))
	m.fold(at(dst, 0), m.copies(1, vec{m.sums[0]}), m.sum().combine)
	least := m.copies(1, vec{m.sums[1]})
	for _, sum := range m.sums[2:] {
		m.into(least, m.VMINPS, least, vec{sum})
	}
	m.fold(at(dst, 4), least, m.sum().combine)
	m.ADDQ(imm(energyBytes), m.field("Energies"))
	m.reset()
}

func (g *gen) winogradIn(side int) string {
	return g.function(fmt.Sprint("winogradIn", side), "WinogradArgs", func() {
		f, points := g.transformIn(side), g.strides(g.stride("Points"))
		meter := g.newEnergyMeter()
		g.eachTile(side, []string{"PixelStep", "PointStep"}, func(s tileSpan, shifts []reg.Register) {
			ahead, point := g.ahead(shifts[0]), shifts[1]
			g.ADDQ(g.field("Points"), point)
			meter.addCores(s.span, shifts[0])
			s.transform(f, func(x int) (column []vec) {
				for y := range side {
					pixel := g.pixel("Pixels", y*side+x, shifts[0])
					column = append(column, s.load(pixel))
					if x >= 2 && y >= 2 { // Earlier tiles have read the others.
						s.fetch(pixel.Idx(ahead, 1))
					}
				}
				meter.addPixels(column)
				return column
			}, func(_ int, line []vec) {
				for x, place := range g.six(point, points)[:side] {
					s.store(place, line[x])
				}
				if side == smallTile {
					g.LEAQ(at(point, 0).Idx(points.stride, 4), point)
				} else {
					g.LEAQ(at(point, 0).Idx(points.triple, 2), point)
				}
			})
		}, meter.finish)
	})
}

func (g *gen) winogradOut(side int) string {
	return g.function(fmt.Sprint("winogradOut", side), "WinogradArgs", func() {
		f, lines := g.transformOut(side), ladder{g.GP64(), g.GP64()}
		g.IMUL3Q(operand.U32(side), g.stride("Points"), lines.stride)
		g.IMUL3Q(operand.U32(3), lines.stride, lines.triple)
		lo, hi := g.broadcast(g.field("Bounds")), g.broadcast(g.field("Bounds").Offset(4))
		g.eachTile(side, []string{"PixelStep", "PointStep", "AddendStep"}, func(s tileSpan, shifts []reg.Register) {
			bias := s.load(s.in(g.word(g.field("Bias"))))
			ahead := g.ahead(shifts[0])
			point := shifts[1]
			g.ADDQ(g.field("Points"), point)
			s.transform(f, func(int) (column []vec) {
				for _, place := range g.six(point, lines)[:side] {
					column = append(column, s.load(place))
				}
				g.ADDQ(g.stride("Points"), point)
				return column
			}, func(y int, line []vec) {
				for x, v := range line {
					i := y*len(line) + x
					v = g.do(g.VADDPS, g.do(g.VADDPS, v, bias), s.operand(g.pixel("Addends", i, shifts[2])))
					pixel := g.pixel("Pixels", i, shifts[0])
					s.store(pixel, g.clamp(v, lo, hi))
					s.fetch(pixel.Idx(ahead, 1))
				}
			})
		}, func() {})
	})
}
