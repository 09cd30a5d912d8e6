package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	windowRows   = 4 // The rows that share each load of a tap and its weights.
	windowUnroll = 2
	tapBytes     = 16
)

// A windowOp says how to start the totals of a span, add a tap's row to them, and end them.
type windowOp struct {
	name    string
	start   func(s span) vec
	weights func(s span, tap reg.Register) vec
	add     func(s span, totals vec, row operand.Mem, weights vec)
	finish  func(totals vec) vec // Works in place.
	bytes   bool                 // Whether the rows are uint8. They are then whole vectors, and only one row is done at a time.
}

func (g *gen) windowOps() []windowOp {
	weights := func(tap reg.Register) reg.Register { return g.word(at(tap, 8)) }
	weigh := func(s span, totals vec, row operand.Mem, weights vec) {
		g.into(totals, g.VFMADD231PS, weights, s.operand(row))
	}
	same := func(totals vec) vec { return totals }
	totalling := func(name string, t total, finish func(vec) vec) windowOp {
		return windowOp{
			name:    name,
			start:   func(s span) vec { return g.copies(s.count, g.constant(t.identity)) },
			weights: func(span, reg.Register) vec { return nil },
			add:     func(s span, totals vec, row operand.Mem, _ vec) { t.combine(totals, s.load(row)) },
			finish:  finish,
		}
	}
	return []windowOp{{
		name:    "Dot",
		start:   func(s span) vec { return s.load(s.in(g.word(g.field("Bias")))) },
		weights: func(s span, tap reg.Register) vec { return s.load(s.in(weights(tap))) },
		add:     weigh,
		finish:  g.bound,
	}, {
		name:    "Blend",
		start:   func(s span) vec { return g.zeros(s.count) },
		weights: func(_ span, tap reg.Register) vec { return g.broadcast(at(weights(tap), 0)) },
		add:     weigh,
		finish:  same,
	},
		totalling("Sum", g.sum(), func(totals vec) vec { return g.into(totals, g.VMULPS, totals, g.broadcast(g.field("Scale"))) }),
		totalling("Max", g.greatest(), same),
		totalling("Min", g.least(), same),
		{
			name:    "BlendBytes",
			start:   func(s span) vec { return g.zeros(s.count) },
			weights: func(_ span, tap reg.Register) vec { return g.broadcast(at(weights(tap), 0)) },
			add: func(s span, totals vec, row operand.Mem, weights vec) {
				g.into(totals, g.VFMADD231PS, weights, s.loadBytes(row, g.VPMOVZXBD))
			},
			finish: same,
			bytes:  true,
		},
	}
}

func (g *gen) windows() string {
	var table []string
	for _, op := range g.windowOps() {
		var names []string
		for rows := 1; rows == 1 || rows <= windowRows && !op.bytes; rows++ {
			names = append(names, g.function(fmt.Sprintf("window%s%d", op.name, rows), "WindowArgs", func() { g.window(op, rows) }))
		}
		table = append(table, "Window"+op.name+": {"+strings.Join(names, ", ")+"}")
	}
	return literal("[windowOps][]func(*WindowArgs)", table)
}

// window writes a tile of the given height, which sweeps the columns and repeats down the rows.
func (g *gen) window(op windowOp, rows int) {
	src := g.strides(g.stride("Src"))
	bytes := g.bytes("Cols")
	first := g.word(g.field("Taps"))
	end := g.GP64()
	g.IMUL3Q(operand.U32(tapBytes), g.field("Count"), end)
	g.ADDQ(first, end)
	unroll := windowUnroll
	if op.bytes { // There are no other rows to keep the registers busy.
		unroll *= 2
	}
	g.repeat("tile", g.field("tiles"), func() {
		g.sweep(bytes, unroll, func(s span) {
			if op.bytes && s.partial != nil {
				return
			}
			totals := make([]vec, rows)
			for r := range totals {
				totals[r] = op.start(s)
			}
			origin, tap := g.word(g.field("Src")), g.word(first)
			offset := s.offset
			if op.bytes {
				offset = g.word(offset)
				g.SHRQ(operand.U8(2), offset)
			}
			g.ADDQ(offset, origin)
			g.CMPQ(tap, end)
			g.unless(g.JE, func() {
				top := g.newLabel("tap")
				g.Label(string(top))
				weights, row := op.weights(s, tap), g.word(at(tap, 0))
				g.ADDQ(origin, row)
				for r := range totals {
					op.add(s, totals[r], src.at(row, r), weights)
				}
				g.ADDQ(imm(tapBytes), tap)
				g.CMPQ(tap, end)
				g.JNE(top)
			})
			s.hints(rows, src, origin, tap)
			op.finish(slices.Concat(totals...))
			dst := g.word(g.field("Dst"))
			for r := range totals {
				s.store(s.in(dst), totals[r])
				g.ADDQ(g.stride("Dst"), dst)
			}
		})
		if rows == 1 {
			g.ADDQ(g.field("TapStride"), first)
			g.ADDQ(g.field("TapStride"), end)
		}
		g.skip("Src", rows)
		g.skip("Dst", rows)
	})
}

// hints fetches the span under each hint, of which tap is the first, and that ahead of Dst.
func (s span) hints(rows int, src ladder, origin, tap reg.Register) {
	if s.count*s.size() < cacheLine {
		return
	}
	left := s.word(s.field("Hints"))
	s.TESTQ(left, left)
	s.unless(s.JZ, func() {
		s.repeat("hint", left, func() {
			row := s.word(at(tap, 0))
			s.ADDQ(origin, row)
			for r := range rows {
				s.fetch(src.at(row, r))
			}
			s.ADDQ(imm(tapBytes), tap)
		})
		dst := s.word(s.field("Dst"))
		s.ADDQ(s.field("DstAhead"), dst)
		for range rows {
			s.fetch(s.in(dst))
			s.ADDQ(s.stride("Dst"), dst)
		}
	})
}
