package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	tileRows   = 6 // Each needs a general register.
	panelWidth = 16
	maxPanels  = 4
	gemmUnroll = 4
)

// gemms writes a tile for each height, and for each width up to what the registers hold at the
// greatest height. Low tiles also get a wider one, so as to have enough sums in flight.
func (g *gen) gemms() string {
	widest := func(rows int) int {
		vectors := maxPanels * panelWidth / g.lanes
		for rows*vectors+min(rows-1, 1)*vectors+2 > g.registers {
			vectors /= 2
		}
		return vectors
	}
	var table []string
	for rows := 1; rows <= tileRows; rows++ {
		var names []string
		for vectors := 1; vectors <= widest(rows); vectors++ {
			if vectors <= widest(tileRows) || vectors == widest(rows) {
				name := g.function(fmt.Sprintf("gemm%dx%d", rows, vectors), "GemmArgs", gemmTile{g, rows, vectors}.write)
				names = append(names, fmt.Sprintf("%d: %s", vectors-1, name))
			}
		}
		table = append(table, "{"+strings.Join(names, ", ")+"}")
	}
	return literal("[TileRows][8]func(*GemmArgs)", table)
}

// A gemmTile keeps a block of sums in registers, and repeats down the rows.
type gemmTile struct {
	*gen
	rows, vectors int
}

func (t gemmTile) write() {
	t.repeat("tile", t.field("tiles"), func() {
		var sums []vec
		s := t.span()
		t.eachRow("Start", func(_ int, row operand.Mem) { sums = append(sums, s.load(row)) })
		t.ifAddend(func() { t.eachRow("Addend", func(_ int, row operand.Mem) { t.fetch(row) }) })
		t.multiply(sums)
		t.finish(sums)
		t.ADDQ(imm(8*t.rows), t.field("Table"))
		t.skip("Start", t.rows)
		t.skip("Dst", t.rows)
	})
}

// span returns the columns of the tile. The last vector may be partial.
func (t gemmTile) span() span {
	minus := t.word(imm((t.vectors - 1) * t.size()))
	t.SUBQ(t.bytes("Cols"), minus)
	return span{gen: t.gen, count: t.vectors, partial: t.firstLanes(minus)}
}

func (t gemmTile) eachRow(field string, f func(r int, row operand.Mem)) {
	row := t.word(t.field(field))
	for r := range t.rows {
		if r > 0 {
			t.ADDQ(t.stride(field), row)
		}
		f(r, at(row, 0))
	}
}

func (t gemmTile) fetch(row operand.Mem) {
	for offset := 0; offset < t.vectors*t.size(); offset += 64 {
		t.PREFETCHT0(row.Offset(offset))
	}
}

func (t gemmTile) ifAddend(body func()) {
	t.CMPQ(t.field("Addend"), imm(0))
	t.unless(t.JE, body)
}

func (t gemmTile) finish(sums []vec) {
	t.ifAddend(func() {
		s := t.span()
		t.eachRow("Addend", func(r int, row operand.Mem) { t.into(sums[r], t.VADDPS, sums[r], s.operand(row)) })
		t.skip("Addend", t.rows)
	})
	for i, side := range []struct {
		infinity uint32
		f        instruction
	}{{0xff800000, t.VMAXPS}, {0x7f800000, t.VMINPS}} {
		limit := t.field("Bounds").Offset(4 * i)
		t.CMPL(limit, operand.U32(side.infinity))
		t.unless(t.JE, func() {
			bound := t.broadcast(limit)
			for _, sum := range sums {
				t.into(sum, side.f, bound, sum)
			}
		})
	}
	store := func(s span) { t.eachRow("Dst", func(r int, row operand.Mem) { s.store(row, sums[r]) }) }
	if t.masks {
		store(t.span())
		return
	}
	end := t.newLabel("stored")
	t.CMPQ(t.field("Cols"), imm(t.vectors*t.lanes))
	t.unless(t.JNE, func() {
		store(span{gen: t.gen, count: t.vectors})
		t.JMP(end)
	})
	store(t.span())
	t.Label(string(end))
}

// panels addresses up to four panels from one base.
type panels struct{ stride, triple reg.Register }

func (p panels) at(base reg.Register, i int) operand.Mem {
	switch i {
	case 0:
		return at(base, 0)
	case 3:
		return at(base, 0).Idx(p.triple, 1)
	}
	return at(base, 0).Idx(p.stride, uint8(i))
}

// multiply adds A * B to the sums. Its index runs from minus the size of a segment up to 0.
func (t gemmTile) multiply(sums []vec) {
	table, segments := t.AllocLocal(8), t.AllocLocal(8)
	t.MOVQ(t.word(t.field("Table")), table)
	t.MOVQ(t.word(t.field("Segments")), segments)
	b, bStride, ahead := t.word(t.field("B")), t.word(t.stride("B")), t.word(t.field("Ahead"))
	var p panels
	count := (t.vectors*t.lanes + panelWidth - 1) / panelWidth
	if count > 1 {
		p.stride = t.word(t.field("Panel"))
	}
	if count > 3 {
		p.triple = t.GP64()
		t.LEAQ(at(p.stride, 0).Idx(p.stride, 2), p.triple)
	}
	t.repeat("segment", segments, func() {
		a, k := t.segment(table)
		step := func(offset int) {
			weights := make(vec, t.vectors)
			for v := range weights {
				weights[v] = p.at(b, v*t.lanes/panelWidth).Offset(v * t.size() % (4 * panelWidth))
			}
			if t.rows > 1 {
				weights = t.copies(t.vectors, weights)
			}
			for r, sum := range sums {
				t.into(sum, t.VFMADD231PS, t.broadcast(at(a[r], offset).Idx(k, 1)), weights)
			}
			t.ADDQ(bStride, b)
		}
		const unrolled = 4 * gemmUnroll
		many, one := t.newLabel("many"), t.newLabel("one")
		t.ADDQ(imm(unrolled), k)
		t.unless(t.JG, func() {
			t.Label(string(many))
			for i := range gemmUnroll {
				if i < count {
					t.PREFETCHT1(p.at(ahead, i))
				}
				step(4*i - unrolled)
			}
			t.ADDQ(t.field("aheadStep"), ahead)
			t.ADDQ(imm(unrolled), k)
			t.JLE(many)
		})
		t.SUBQ(imm(unrolled), k)
		t.unless(t.JZ, func() {
			t.Label(string(one))
			step(0)
			t.ADDQ(imm(4), k)
			t.JNZ(one)
		})
	})
	t.MOVQ(ahead, t.field("Ahead"))
}

// segment returns the ends of the rows' next segments, and minus their size.
func (t gemmTile) segment(table operand.Mem) (ends []reg.Register, k reg.Register) {
	k = t.bytes("Depth")
	entry := t.word(t.stride("Table"))
	t.ADDQ(table, entry)
	t.MOVQ(entry, table)
	t.SUBQ(t.stride("Table"), entry)
	for r := range t.rows {
		ends = append(ends, t.word(at(entry, 8*r)))
		t.ADDQ(k, ends[r])
	}
	t.NEGQ(k)
	return ends, k
}
