package main

import (
	"math"

	"github.com/mmcloughlin/avo/reg"
)

const (
	rowUnroll    = 4
	rowRegisters = 18 // The most that a loop needs, besides its constants.
)

// A total is a way to combine vectors.
type total struct {
	identity float64
	combine  func(total, x vec)
}

func (g *gen) sum() total {
	return total{0, func(t, x vec) { g.into(t, g.VADDPS, t, x) }}
}

func (g *gen) greatest() total {
	return total{math.Inf(-1), func(t, x vec) { g.extend(t, g.VMAXPS, x) }}
}

func (g *gen) least() total {
	return total{math.Inf(1), func(t, x vec) { g.extend(t, g.VMINPS, x) }}
}

// A rowOp maps the elements of a row, and then stores them, totals them, or both.
type rowOp struct {
	name    string
	scalars []string // The fields that give f one number for each row.
	f       func(x vec, scalars []vec) vec
	stores  bool
	weighs  bool // It multiplies by what Dst holds.
	total   total
	sums    int // The totals that are kept side by side.
}

func (g *gen) rowOps() string {
	same := func(x vec, _ []vec) vec { return x }
	centred := func(x vec, scalars []vec) vec { return g.do(g.VSUBPS, x, scalars[0]) }
	centres := []string{"Centres"}
	var table []string
	for _, op := range []rowOp{
		{name: "Sum", f: same, total: g.sum(), sums: rowUnroll},
		{name: "Max", f: same, total: g.greatest(), sums: rowUnroll},
		{name: "Min", f: same, total: g.least(), sums: rowUnroll},
		{name: "Peak", f: same, total: total{math.Inf(-1), func(t, x vec) { g.into(t, g.VMAXPS, x, t) }}, sums: rowUnroll},
		{name: "Dot", f: same, weighs: true, total: g.sum(), sums: rowUnroll},
		{name: "Squares", scalars: centres, total: g.sum(), sums: rowUnroll, f: func(x vec, scalars []vec) vec {
			x = centred(x, scalars)
			return g.do(g.VMULPS, x, x)
		}},
		{name: "Exp", scalars: centres, stores: true, total: g.sum(), sums: 2, f: func(x vec, scalars []vec) vec {
			return g.decay(centred(x, scalars))
		}},
		{name: "Scale", scalars: []string{"Centres", "Scales"}, stores: true, f: func(x vec, scalars []vec) vec {
			return g.do(g.VMULPS, centred(x, scalars), scalars[1])
		}},
	} {
		table = append(table, "Row"+op.name+": "+g.function("row"+op.name, "RowArgs", func() { g.holding(g.registers-rowRegisters, func() { g.rows(op) }) }))
	}
	return literal("[rowOps]func(*RowArgs)", table)
}

func (g *gen) rows(op rowOp) {
	bytes, index := g.bytes("Cols"), g.word(imm(0))
	g.eachRow([]string{"Src", "Dst"}, func(rows []reg.Register) {
		var scalars []vec
		for _, name := range op.scalars {
			scalars = append(scalars, g.broadcast(at(g.word(g.field(name)), 0).Idx(index, 4)))
		}
		totals := g.copies(op.sums, g.constant(op.total.identity))
		g.sweep(bytes, rowUnroll, func(s span) {
			x := op.f(s.load(s.in(rows[0])), scalars)
			if op.weighs {
				x = g.do(g.VMULPS, x, s.operand(s.in(rows[1])))
			}
			if op.stores {
				s.store(s.in(rows[1]), x)
			}
			for i := 0; i < len(x) && op.sums > 0; i++ {
				op.total.combine(vec{totals.at(i)}, s.padded(x[i:i+1], op.total.identity))
			}
		})
		if op.sums > 0 {
			g.fold(at(g.word(g.field("Totals")), 0).Idx(index, 4), totals, op.total.combine)
		}
		g.INCQ(index)
	})
}
