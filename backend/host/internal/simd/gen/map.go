package main

import (
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

// spareRegisters are for what all the vectors of a span share, such as a mask or a bound.
const spareRegisters = 6

// A mapOp is an elementwise operation.
type mapOp struct {
	name     string
	operands int
	live     int // The most registers that one vector needs at once.
	f        func(x []vec) vec
}

func (g *gen) mapOps() []mapOp {
	plain := func(f instruction) func([]vec) vec { return func(x []vec) vec { return g.do(f, x...) } }
	rounding := func(mode uint8) func([]vec) vec { return func(x []vec) vec { return g.round(x[0], mode) } }
	comparing := func(predicate uint8) func([]vec) vec {
		return func(x []vec) vec {
			return g.replace(g.zeros(len(x[0])), g.compare(predicate, x[0], x[1]), g.constant(1))
		}
	}
	mulAdd := func(x []vec) vec { return g.into(x[0], g.VFMADD213PS, x[1], x[2]) }
	affine := func(x vec) vec {
		return g.bound(g.into(x, g.VFMADD213PS, g.broadcast(g.field("Scale")), g.broadcast(g.field("Shift"))))
	}
	// Given a NaN or two zeros, VMINPS and VMAXPS return their second operand, so ask both ways.
	both := func(f instruction, x []vec) (a, b vec) { return g.do(f, x[0], x[1]), g.do(f, x[1], x[0]) }
	return []mapOp{
		{"Copy", 1, 1, func(x []vec) vec { return x[0] }},
		{"Clamp", 1, 1, func(x []vec) vec { return g.bound(x[0]) }},
		{"Add", 2, 2, plain(g.VADDPS)},
		{"AddClamp", 2, 2, func(x []vec) vec { return g.bound(g.do(g.VADDPS, x...)) }},
		{"Sub", 2, 2, plain(g.VSUBPS)},
		{"Mul", 2, 2, plain(g.VMULPS)},
		{"MulAdd", 3, 3, mulAdd},
		{"MulAddClamp", 3, 3, func(x []vec) vec { return g.bound(mulAdd(x)) }},
		{"Affine", 1, 2, func(x []vec) vec { return affine(x[0]) }},
		{"Gate", 1, 3, func(x []vec) vec { return g.do(g.VMULPS, x[0], affine(g.copies(len(x[0]), x[0]))) }},
		{"Leak", 2, 4, func(x []vec) vec {
			leaked := g.do(g.VMULPS, x...)
			return g.replace(x[0], g.compare(less, x[0], g.constant(0)), leaked)
		}},
		{"Div", 2, 2, plain(g.VDIVPS)},
		{"Min", 2, 4, func(x []vec) vec {
			a, b := both(g.VMINPS, x)
			return g.do(g.VORPS, a, b)
		}},
		{"Max", 2, 4, func(x []vec) vec {
			a, b := both(g.VMAXPS, x)
			return g.do(g.VSUBPS, g.do(g.VORPS, a, b), g.do(g.VXORPS, a, b))
		}},
		{"Neg", 1, 1, func(x []vec) vec { return g.do(g.VXORPS, x[0], g.bits(signBit)) }},
		{"Abs", 1, 1, func(x []vec) vec { return g.abs(x[0]) }},
		{"Sign", 1, 3, func(x []vec) vec {
			g.replace(x[0], g.compare(less, x[0], g.constant(0)), g.constant(-1))
			return g.replace(x[0], g.compare(less, g.register(0), x[0]), g.constant(1))
		}},
		{"Sqrt", 1, 1, plain(g.VSQRTPS)},
		{"Floor", 1, 1, rounding(1)},
		{"Ceil", 1, 1, rounding(2)},
		{"Trunc", 1, 1, rounding(3)},
		{"Equal", 2, 4, comparing(equal)},
		{"NotEqual", 2, 4, comparing(notEqual)},
		{"Less", 2, 4, comparing(less)},
		{"LessEqual", 2, 4, comparing(lessEqual)},
		{"Select", 3, 4, func(x []vec) vec { return g.replace(x[2], g.compare(notEqual, x[0], g.constant(0)), x[1]) }},
		{"Exp", 1, 3, func(x []vec) vec { return g.exp(x[0]) }},
		{"Log", 1, 7, func(x []vec) vec { return g.log(x[0]) }},
		{"Expm1", 1, 5, func(x []vec) vec { return g.expm1(x[0]) }},
		{"Log1p", 1, 8, func(x []vec) vec { return g.log1p(x[0]) }},
		{"Sin", 1, 6, func(x []vec) vec { return g.sine(x[0], 0) }},
		{"Cos", 1, 6, func(x []vec) vec { return g.sine(x[0], 0.5) }},
		{"Sigmoid", 1, 3, func(x []vec) vec {
			divisor := g.logistic(x[0])
			return g.do(g.VDIVPS, g.register(1), divisor)
		}},
		{"SiLU", 1, 4, func(x []vec) vec { return g.do(g.VDIVPS, x[0], g.logistic(x[0])) }},
		{"Tanh", 1, 3, func(x []vec) vec { return g.within(g.saturating(x[0], tanh), -1, 1) }},
		{"Erf", 1, 3, func(x []vec) vec { return g.within(g.saturating(x[0], erf), -1, 1) }},
		{"GELUTanh", 1, 4, func(x []vec) vec { return g.geluTanh(x[0]) }},
		{"GELU", 1, 4, func(x []vec) vec { return g.gelu(x[0]) }},
	}
}

func (g *gen) maps() string {
	table := []string{"Splat: " + g.function("mapSplat", "MapArgs", g.splat)}
	for _, op := range slices.Concat(g.mapOps(), g.trigonometry(), g.quantisedOps()) {
		table = append(table, op.name+": "+g.function("map"+op.name, "MapArgs", func() { g.mapRows(op) }))
	}
	table = append(table, g.quantisers()...)
	return literal("[mapOps]func(*MapArgs)", table)
}

// eachRow writes a loop over the rows of the named fields, and gives the body their addresses.
func (g *gen) eachRow(fields []string, body func(rows []reg.Register)) {
	var rows []reg.Register
	for _, name := range fields {
		rows = append(rows, g.word(g.field(name)))
	}
	g.repeat("row", g.word(g.field("Rows")), func() {
		body(rows)
		for i, name := range fields {
			g.ADDQ(g.stride(name), rows[i])
		}
	})
}

func (g *gen) mapRows(op mapOp) {
	unroll := 4
	for unroll*op.live > g.registers {
		unroll /= 2
	}
	bytes := g.bytes("Cols")
	g.holding(g.registers-unroll*op.live-spareRegisters, func() {
		g.eachRow([]string{"Dst", "A", "B", "C"}[:1+op.operands], func(rows []reg.Register) {
			g.sweep(bytes, unroll, func(s span) {
				var x []vec
				for _, row := range rows[1:] {
					x = append(x, s.load(s.in(row)))
				}
				s.store(s.in(rows[0]), op.f(x))
			})
		})
	})
}

func (g *gen) splat() {
	bytes := g.bytes("Cols")
	g.eachRow([]string{"Dst", "A"}, func(rows []reg.Register) {
		x := g.broadcast(at(rows[1], 0))
		g.sweep(bytes, 4, func(s span) { s.store(s.in(rows[0]), x) })
	})
}
