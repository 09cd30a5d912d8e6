package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const allBits = 1<<32 - 1

// columnTables writes the tiles for weights whose columns are contiguous. Each is as tall as leaves
// registers for its columns.
func (g *gen) columnTables() string {
	const mostColumns = 3
	var table []string
	for cols := 1; cols <= mostColumns; cols++ {
		var names []string
		for rows := 1; rows <= tileRows && (rows+1)*cols < g.registers; rows++ {
			t := columnTile{gemmTile{gen: g, rows: rows}, cols}
			names = append(names, g.function(fmt.Sprintf("columns%dx%d", rows, cols), "GemmArgs", t.write))
		}
		table = append(table, "{"+strings.Join(names, ", ")+"}")
	}
	return fmt.Sprintf("var columns%s = %s\n", g.name, literal("columnTable", table))
}

// A columnTile has a whole vector for each of its sums, whose lanes take different terms.
type columnTile struct {
	gemmTile
	cols int
}

func (t columnTile) write() {
	t.repeat("tile", t.field("tiles"), func() {
		sums := make([]vec, t.rows)
		for r := range sums {
			sums[r] = t.zeros(t.cols)
		}
		t.multiply(sums)
		t.finish(sums)
		t.ADDQ(imm(8*t.rows), t.field("Table"))
	})
}

// multiply takes whole vectors of each segment, and then a masked one for what is left.
func (t columnTile) multiply(sums []vec) {
	table, segments := t.AllocLocal(8), t.AllocLocal(8)
	t.MOVQ(t.word(t.field("Table")), table)
	t.MOVQ(t.word(t.field("Segments")), segments)
	b, column := t.word(t.field("B")), t.word(t.stride("B"))
	t.repeat("segment", segments, func() {
		ends, k := t.segment(t.entry(table))
		step := func(load func(m operand.Mem) vec) {
			var w vec
			for c := range t.cols {
				w = append(w, load(ladder{stride: column}.at(b, c))...)
			}
			for r, sum := range sums {
				t.into(sum, t.VFMADD231PS, load(at(ends[r], -t.size()).Idx(k, 1)), w)
			}
		}
		whole := span{gen: t.gen, count: 1}
		top := t.newLabel("vector")
		t.ADDQ(imm(t.size()), k)
		t.Label(string(top))
		step(whole.load)
		t.ADDQ(imm(t.size()), b)
		t.ADDQ(imm(t.size()), k)
		t.JLE(top)
		// The last vector ends with the segment. Both its factors are cleared where it overlaps the
		// one before, since either may be infinite there.
		t.CMPQ(k, imm(t.size()))
		t.unless(t.JE, func() {
			t.SUBQ(k, b)
			keep := t.GP64()
			t.LEAQ(t.lastLanes(), keep)
			t.SUBQ(k, keep)
			t.XORQ(k, k)
			cleared := func(m operand.Mem) vec {
				x := whole.load(m)
				return t.into(x, t.VANDPS, x, vec{at(keep, t.size())})
			}
			step(cleared)
			t.ADDQ(imm(t.size()), b)
		})
	})
}

// lastLanes returns a vector of zeros that is followed by one of ones.
func (g *gen) lastLanes() operand.Mem {
	words := make([]uint32, 2*g.lanes)
	for i := g.lanes; i < len(words); i++ {
		words[i] = allBits
	}
	return g.table("lastLanes", words)
}

// finish sums the lanes of each row's vectors into one short vector, and completes that.
func (t columnTile) finish(sums []vec) {
	results := make(vec, t.rows)
	for r, sum := range sums {
		results[r] = t.sumLanes(sum)
	}
	wanted := t.XMM()
	t.VMOVUPS(t.table("threeLanes", []uint32{allBits, allBits, allBits, 0, 0, 0}).Offset(4*(3-t.cols)), wanted)
	add := func(field string) {
		t.eachRow(field, func(r int, row operand.Mem) {
			x := t.XMM()
			t.VMASKMOVPS(row, wanted, x)
			t.VADDPS(x, results[r], results[r])
		})
		t.skip(field, t.rows)
	}
	add("Start")
	t.CMPQ(t.field("Addend"), imm(0))
	t.unless(t.JE, func() { add("Addend") })
	lo, hi := t.XMM(), t.XMM()
	t.VBROADCASTSS(t.field("Bounds"), lo)
	t.VBROADCASTSS(t.field("Bounds").Offset(4), hi)
	t.clamp(results, vec{lo}, vec{hi})
	t.eachRow("Dst", func(r int, row operand.Mem) { // A masked store is slow on some processors.
		if t.cols == 1 {
			t.VMOVSS(results[r], row)
			return
		}
		t.VMOVQ(results[r], row)
		if t.cols == 3 {
			t.VEXTRACTPS(operand.U8(2), results[r], row.Offset(8))
		}
	})
	t.skip("Dst", t.rows)
}

// sumLanes returns a vector of four lanes, whose i-th is the sum of those of x[i].
func (g *gen) sumLanes(x vec) operand.Op {
	pairs := vec{x[0], x[len(x)-1]} // It works in place.
	g.VHADDPS(x.at(1), x[0], pairs[0])
	if len(x) > 2 {
		g.VHADDPS(x[2], x[2], pairs[1])
	}
	g.VHADDPS(pairs[1], pairs[0], pairs[0])
	sums := g.XMM()
	g.VEXTRACTF128(operand.U8(1), pairs[0], sums)
	g.VADDPS(pairs[0].(reg.VecVirtual).AsX(), sums, sums)
	return sums
}
