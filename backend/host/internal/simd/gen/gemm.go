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
	maxVectors = 8
	gemmUnroll = 4
	// streamRows is the greatest height at which a tile reads B as fast as memory gives it. It
	// then asks for B itself, streamAhead bytes early.
	streamRows  = 2
	streamAhead = 1 << 10

	fetches    = 3
	fetchBytes = 24 // The size of a Fetch.
	cacheLine  = 64
)

func (g *gen) gemms() string { return g.tiles("gemm", gemmTile.multiplyAdd) }

// tiles writes a tile for each height, and for each width up to what the registers hold at the
// greatest height. Low tiles also get a wider one, so as to have enough sums in flight.
func (g *gen) tiles(kind string, step gemmStep) string {
	widest := func(rows int) int {
		vectors := min(maxPanels*panelWidth/g.lanes, maxVectors)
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
				name := g.function(fmt.Sprintf("%s%dx%d", kind, rows, vectors), "GemmArgs", gemmTile{gen: g, rows: rows, vectors: vectors, step: step}.write)
				names = append(names, fmt.Sprintf("%d: %s", vectors-1, name))
			}
		}
		table = append(table, "{"+strings.Join(names, ", ")+"}")
	}
	return literal("tileTable", table)
}

// lastTiles writes the tiles of three vectors, in the two greatest heights that 16 registers hold.
func (g *gen) lastTiles() string {
	const vectors, tallest = 3, 4
	var table []string
	for rows := tallest - 1; rows <= tallest; rows++ {
		t := gemmTile{gen: g, rows: rows, vectors: vectors, step: gemmTile.multiplyAdd}
		name := g.function(fmt.Sprintf("gemm%dx%d", rows, vectors), "GemmArgs", t.write)
		table = append(table, fmt.Sprintf("%d: {%d: %s}", rows-1, vectors-1, name))
	}
	return literal("tileTable", table)
}

// A gemmTile keeps a block of sums in registers, and repeats down the rows.
type gemmTile struct {
	*gen
	rows, vectors int
	step          gemmStep
	isSplit       bool // The weights are as [gen.splitWeights] leaves them.
	addsFours     bool // It takes its steps two at a time where it can, by [gemmTile.multiplyFours].
}

// A gemmStep adds to the sums the products of an element of each row of the data, and a row of
// the weights. Both are in memory.
type gemmStep func(t gemmTile, sums []vec, data func(row int) operand.Mem, weights vec)

func (t gemmTile) multiplyAdd(sums []vec, data func(row int) operand.Mem, weights vec) {
	if t.rows > 1 {
		weights = t.copies(t.vectors, weights)
	}
	for r, sum := range sums {
		t.into(sum, t.VFMADD231PS, t.broadcast(data(r)), weights)
	}
}

func (t gemmTile) write() {
	t.repeat("tile", t.field("tiles"), func() {
		var sums []vec
		s := t.span()
		t.eachRow("Start", func(_ int, row operand.Mem) { sums = append(sums, s.load(row)) })
		for i := range fetches {
			t.fetch(t.field("Fetches").Offset(i * fetchBytes))
		}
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

// fetch does the tile's share of a Fetch.
func (t gemmTile) fetch(f operand.Mem) {
	left := t.word(f.Offset(16))
	t.TESTQ(left, left)
	t.unless(t.JLE, func() {
		upper := t.word(f)
		lower := t.GP64()
		rows := t.strides(f.Offset(8))
		t.IMUL3Q(operand.U32(t.rows), rows.stride, lower)
		t.ADDQ(lower, f)
		top := t.newLabel("fetch")
		t.Label(string(top))
		for r := range t.rows {
			if r == 4 {
				t.LEAQ(at(upper, 0).Idx(rows.stride, 4), lower)
			}
			t.PREFETCHT1(rows.at([]reg.Register{upper, lower}[r/4], r%4))
		}
		t.ADDQ(imm(cacheLine), upper)
		t.SUBQ(imm(cacheLine), left)
		t.JG(top)
	})
}

func (t gemmTile) finish(sums []vec) {
	t.CMPQ(t.field("Addend"), imm(0))
	t.unless(t.JE, func() {
		s := t.span()
		t.eachRow("Addend", func(r int, row operand.Mem) { t.into(sums[r], t.VADDPS, sums[r], s.operand(row)) })
		t.skip("Addend", t.rows)
	})
	t.clampFinite(sums)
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

// A ladder addresses up to four evenly spaced places from one base.
type ladder struct{ stride, triple reg.Register }

func (g *gen) strides(stride operand.Mem) ladder {
	l := ladder{g.word(stride), g.GP64()}
	g.LEAQ(at(l.stride, 0).Idx(l.stride, 2), l.triple)
	return l
}

func (p ladder) at(base reg.Register, i int) operand.Mem {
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
	b := t.word(t.field("B"))
	bStride := t.word(t.stride("B"))
	ahead := t.word(t.field("Ahead"))
	var p ladder
	count := (t.vectors*t.lanes + panelWidth - 1) / panelWidth
	if count > 1 && !t.isSplit {
		p = t.strides(t.field("Panel"))
	}
	var lists operand.Mem
	if t.isSplit {
		lists = t.AllocLocal(8)
		t.MOVQ(t.word(t.field("lists")), lists)
	}
	t.repeat("segment", segments, func() {
		entry, next := t.entry(table), t.newLabel("next")
		if t.isSplit {
			defer t.nextLists(lists)
		}
		defer t.Label(string(next))
		t.ifPadding(entry, func() {
			size := t.word(t.field("Depth"))
			t.IMULQ(bStride, size)
			t.ADDQ(size, b)
			t.JMP(next)
		})
		a, k := t.segment(entry)
		step := func(multiply gemmStep, offset int) {
			weights := make(vec, t.vectors)
			for v := range weights {
				if t.isSplit {
					weights[v] = at(b, v*t.size())
					continue
				}
				weights[v] = p.at(b, v*t.lanes/panelWidth).Offset(v * t.size() % (4 * panelWidth))
			}
			for i := 0; i < count && t.rows <= streamRows && !t.isSplit; i++ {
				t.PREFETCHT0(p.at(b, i).Offset(streamAhead))
			}
			multiply(t, sums, func(r int) operand.Mem { return at(a[r], offset).Idx(k, 1) }, weights)
			t.ADDQ(bStride, b)
		}
		const unrolled = 4 * gemmUnroll
		many, one := t.newLabel("many"), t.newLabel("one")
		t.ADDQ(imm(unrolled), k)
		t.unless(t.JG, func() {
			t.Label(string(many))
			for i := range gemmUnroll {
				if (i == 0 || i < count && !t.isSplit) && t.rows > streamRows {
					t.PREFETCHT1(p.at(ahead, i))
					t.PREFETCHT1(p.at(ahead, i).Offset(cacheLine))
				}
				switch {
				case !t.addsFours:
					step(t.step, 4*i-unrolled)
				case i%2 == 0:
					step(gemmTile.multiplyFours, 4*i-unrolled)
					t.ADDQ(bStride, b)
				}
			}
			if t.rows > streamRows {
				t.ADDQ(t.field("aheadStep"), ahead)
			}
			t.ADDQ(imm(unrolled), k)
			t.JLE(many)
		})
		t.SUBQ(imm(unrolled), k)
		t.unless(t.JZ, func() {
			t.Label(string(one))
			step(t.step, 0)
			t.ADDQ(imm(4), k)
			t.JNZ(one)
		})
		if t.isSplit {
			t.addRemoved(sums, a, b, lists)
		}
	})
	t.MOVQ(ahead, t.field("Ahead"))
}

// entry returns the place of the rows' next segments in the table, and moves on from it.
func (t gemmTile) entry(table operand.Mem) reg.Register {
	entry, next := t.word(table), t.word(t.stride("Table"))
	t.ADDQ(entry, next)
	t.MOVQ(next, table)
	return entry
}

// ifPadding writes code for the case that every row's segment is padding.
func (t gemmTile) ifPadding(entry reg.Register, body func()) {
	padding, data := t.word(t.field("Padding")), t.newLabel("data")
	for r := range t.rows {
		t.CMPQ(padding, at(entry, 8*r))
		t.JNE(data)
	}
	body()
	t.Label(string(data))
}

// segment returns the ends of the rows' segments, and minus their size.
func (t gemmTile) segment(entry reg.Register) (ends []reg.Register, k reg.Register) {
	k = t.bytes("Depth")
	t.ADDQ(t.field("Base"), k)
	for r := range t.rows {
		ends = append(ends, t.word(at(entry, 8*r)))
		t.ADDQ(k, ends[r])
	}
	t.SUBQ(t.field("Base"), k)
	t.NEGQ(k)
	return ends, k
}
