package main

// The loops on block-quantised weights. Package kernel defines their blocks, records, lines and groups.
//
// A loop adds to a tile of sums, which is some rows by one or two panels. It walks down the panels
// once. Registers hold the partial sums of one block or one group. At the end of that they are scaled
// and added to the tile, which stays in the first-level cache.

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// stripBytes is the size of a row of the sums, and the distance from the scales to the zero points.
	stripBytes = 4 * 4 * panelWidth
	// The weights are asked for twice: far ahead from memory, and then from the second-level cache.
	// That keeps more reads in flight than the processor's own prefetchers do.
	farAhead, nearAhead = 4096, 512
	// streamingRows is the height up to which a tile waits for memory more than for arithmetic.
	streamingRows = 4
)

// A byteDot is a way to add to each word the products of four codes and four signed bytes.
type byteDot struct {
	name string
	// native is the instruction that does so. If it is nil, pairs of products are summed in 16 bits,
	// which is exact for a group of codes of up to 4 bits.
	native instruction
	signed bool // The instruction takes signed codes.
}

func (g *gen) byteDots() []byteDot {
	switch {
	case g.arch == "arm64":
		return []byteDot{{name: "rounded"}, {name: "roundedDotProd", native: g.named("VPDPBSSD"), signed: true}}
	case g.masks:
		return []byteDot{{name: "rounded"}, {name: "roundedVNNI", native: g.VPDPBUSD}}
	}
	return []byteDot{{name: "rounded"}, {name: "roundedVNNI", native: g.VFNMADD231PS}} // See [standIn].
}

func (g *gen) blockTables() string {
	var tables strings.Builder
	fmt.Fprintf(&tables, "var blocks%s = %s\n", g.name, literal("blockLoops", []string{
		g.rounding(16), g.rounding(32), "floats: &" + g.blockTiles("floats", (*blockTile).multiplyFloats),
		"unpack: " + g.panelLoops("unpack", (*blockTile).unpackWeights),
	}))
	for _, d := range g.byteDots() {
		fmt.Fprintf(&tables, "\nvar %s%s = %s\n", d.name, g.name, g.blockTiles(d.name, d.multiply))
	}
	return tables.String()
}

// blockTiles writes a loop for each number of bits and each height, and returns their table.
func (g *gen) blockTiles(name string, body func(*blockTile)) string {
	heights := []int{1, 2, 4, 5}
	if g.lanes == panelWidth {
		heights = []int{1, 2, 4, 8, 12}
	}
	var table []string
	for _, bits := range []int{2, 4, 8} {
		var tiles []string
		for _, rows := range heights {
			panels := 1
			if g.lanes == panelWidth && rows > streamingRows {
				panels = 2
			}
			loop := g.function(fmt.Sprintf("%s%dBits%dRows", name, bits, rows), "blockTileArgs", func() {
				body(g.newBlockTile(bits, rows, panels))
			})
			tiles = append(tiles, fmt.Sprintf("{%d, %d, %s}", rows, panels, loop))
		}
		table = append(table, literal(fmt.Sprint(bits, ": "), tiles))
	}
	return literal("blockTiles", table)
}

// panelLoops writes, for each number of bits, a loop that reads one panel and no data. It returns their table.
func (g *gen) panelLoops(name string, body func(*blockTile)) string {
	var table []string
	for _, bits := range []int{2, 4, 8} {
		loop := g.function(fmt.Sprintf("%s%dBits", name, bits), "blockTileArgs", func() { body(g.newBlockTile(bits, 0, 1)) })
		table = append(table, fmt.Sprint(bits, ": ", loop))
	}
	return literal("panelLoops", table)
}

// A blockTile is the state of one loop.
type blockTile struct {
	*gen
	width        int // Of a code, in bits.
	rows, panels int
	vectors      int // In a row of the tile.

	weights, panel reg.Register
	data           []reg.Register // Each reaches three rows.
	dataStride     reg.Register
	sums, sides    reg.Register
	// ahead, unless it is nil, holds the distance to the weights that will be wanted next. Otherwise they follow on.
	ahead reg.Register
}

func (g *gen) newBlockTile(bits, rows, panels int) *blockTile {
	t := &blockTile{gen: g, width: bits, rows: rows, panels: panels, vectors: panels * panelWidth / g.lanes}
	t.weights = g.word(g.field("weights"))
	t.panel = g.word(g.field("panel"))
	t.sums = g.word(g.field("sums"))
	t.sides = g.word(g.field("sides"))
	t.dataStride = g.word(g.stride("data"))
	for row := 0; row < rows; row += 3 {
		base := g.GP64()
		g.IMUL3Q(operand.U32(row), t.dataStride, base)
		g.ADDQ(g.field("data"), base)
		t.data = append(t.data, base)
	}
	return t
}

// datum broadcasts a word of a row of the data.
func (t *blockTile) datum(row, offset int) vec {
	m := at(t.data[row/3], offset)
	if row%3 > 0 {
		m = m.Idx(t.dataStride, uint8(row%3))
	}
	return t.broadcast(m)
}

// moveData adds to the address of every row, or subtracts from it.
func (t *blockTile) moveData(move func(distance, address operand.Op), distance operand.Op) {
	for _, base := range t.data {
		move(distance, base)
	}
}

// record returns the place of each vector's columns, in a part of the records that has elements of the given size.
func (t *blockTile) record(offset, size int) vec {
	v := make(vec, t.vectors)
	for i := range v {
		column := i * t.lanes
		m := at(t.weights, offset+column%panelWidth*size)
		if column >= panelWidth {
			m = m.Idx(t.panel, 1)
		}
		v[i] = m
	}
	return v
}

// fetchLines asks for as many lines of each panel as the loop is about to read, from further on.
func (t *blockTile) fetchLines(lines int) {
	for line := range lines {
		if t.ahead != nil {
			t.PREFETCHT1(at(t.weights, line*cacheLine).Idx(t.ahead, 1))
			t.PREFETCHT0(at(t.weights, line*cacheLine+nearAhead))
			continue
		}
		places := t.record(line*cacheLine, 0)
		for _, m := range places[:t.panels] {
			t.PREFETCHT1(m.(operand.Mem).Offset(farAhead))
			if t.rows <= streamingRows {
				t.PREFETCHT0(m.(operand.Mem).Offset(nearAhead))
			}
		}
	}
}

func (t *blockTile) row() span { return span{gen: t.gen, count: t.vectors} }

func (t *blockTile) scales() vec { return t.row().load(at(t.sides, 0)) }

func (t *blockTile) negatedZeros() vec { return t.row().operand(at(t.sides, stripBytes)) }

// eachBlock writes the loop over the blocks. Before the body, it converts the block's scales and zero
// points, and leaves the weights at its codes.
func (t *blockTile) eachBlock(body func()) {
	convert := func(size, to int, widen func(vec) vec) func() {
		return func() {
			t.row().store(at(t.sides, to), widen(t.record(0, size)))
			t.ADDQ(imm(size*panelWidth), t.weights)
		}
	}
	negated := func(x vec) vec { return t.do(t.VXORPS, x, t.bits(1<<31)) }
	t.repeat("block", t.word(t.field("blocks")), func() {
		t.fetchLines(1)
		t.choose(t.field("scaleKind"),
			convert(2, 0, func(m vec) vec { return t.do(t.VCVTPH2PS, m) }),
			convert(2, 0, func(m vec) vec { return t.do(t.VPSLLD, t.do(t.VPMOVZXWD, m), immediate(16)) }),
			convert(4, 0, func(m vec) vec { return t.copies(len(m), m) }))
		t.choose(t.field("zeroKind"),
			func() {},
			convert(1, stripBytes, func(m vec) vec { return negated(t.do(t.VCVTDQ2PS, t.do(t.VPMOVZXBD, m))) }),
			convert(4, stripBytes, func(m vec) vec { return negated(t.copies(len(m), m)) }))
		body()
	})
}

// choose writes a switch that runs the numbered case.
func (g *gen) choose(number operand.Mem, cases ...func()) {
	end := g.newLabel("chosen")
	last := len(cases) - 1
	for i, body := range cases[:last] {
		g.CMPQ(number, imm(i))
		g.unless(g.JNE, func() {
			body()
			g.JMP(end)
		})
	}
	cases[last]()
	g.Label(string(end))
}

// shift returns the number of bits below the i-th code of a word.
func (t *blockTile) shift(i int) int { return 8*(i%4) + i/4*t.width }

// codes returns the words of a line, shifted down and masked. The mask may be nil.
func (t *blockTile) codes(line, shift int, mask vec) vec {
	x := t.copies(t.vectors, t.record(line*cacheLine, 4))
	if shift > 0 {
		t.into(x, t.VPSRLD, x, immediate(uint8(shift)))
	}
	if mask != nil {
		t.into(x, t.VANDPS, x, mask)
	}
	return x
}

// mask returns a constant, in a register if there is one to spare.
func (t *blockTile) mask(word uint32) vec {
	if t.registers == 16 && t.rows > streamingRows {
		return t.bits(word)
	}
	return t.copies(1, t.bits(word))
}

// addScaled adds x times the scales to a row of the sums. It overwrites x.
func (t *blockTile) addScaled(row int, x, scales vec) {
	place := at(t.sums, row*stripBytes)
	t.row().store(place, t.into(x, t.VFMADD213PS, scales, t.row().operand(place)))
}

// looksUp reports whether one permutation can turn codes into floats. It looks at only the low 4 bits of each word.
func (t *blockTile) looksUp() bool { return t.lanes == 16 && t.width <= 4 }

// floatCodes returns a function that gives the i-th codes of a line in float32. If [blockTile.looksUp], it
// subtracts the origin from them, which must otherwise be 0.
func (t *blockTile) floatCodes(origin int) func(i int) vec {
	if !t.looksUp() {
		mask := t.mask(1<<t.width - 1)
		return func(i int) vec {
			x := t.codes(0, t.shift(i), mask)
			return t.into(x, t.VCVTDQ2PS, x)
		}
	}
	values := make([]uint32, t.lanes)
	for i := range values {
		values[i] = math.Float32bits(float32(i%(1<<t.width) - origin))
	}
	table := t.copies(1, vec{t.table(fmt.Sprintf("codes%dLess%d", t.width, origin), values)})
	return func(i int) vec {
		x := t.codes(0, t.shift(i), nil)
		return t.into(x, t.VPERMPS, x, table)
	}
}

// multiplyFloats is the loop for float32 data. It converts each code, less its zero point, to float32.
func (t *blockTile) multiplyFloats() {
	anyZeros := func() {
		codes := t.floatCodes(0)
		t.sumFloats(func(i int) vec {
			w := codes(i)
			return t.into(w, t.VADDPS, w, t.negatedZeros())
		})
	}
	if t.looksUp() {
		t.choose(t.field("zeroKind"), func() { t.sumFloats(t.floatCodes(1 << (t.width - 1))) }, anyZeros)
	} else {
		anyZeros()
	}
}

// sumFloats multiplies float32 data by the i-th weights of each line, which lack only their scales.
func (t *blockTile) sumFloats(weights func(i int) vec) {
	terms := 32 / t.width                  // In a line.
	chains := max(4/(t.rows*t.vectors), 1) // A small tile sums in several parts, so as not to wait for each addition.
	t.eachBlock(func() {
		partial := make([]vec, chains*t.rows)
		for i := range partial {
			partial[i] = t.zeros(t.vectors)
		}
		t.repeat("line", t.word(t.field("steps")), func() {
			t.fetchLines(1)
			for i := range terms {
				w := weights(i)
				for row := range t.rows {
					t.into(partial[i%chains*t.rows+row], t.VFMADD231PS, t.datum(row, 4*i), w)
				}
			}
			t.ADDQ(imm(cacheLine), t.weights)
			t.moveData(t.ADDQ, imm(4*terms))
		})
		scales := t.scales()
		for row, x := range partial[:t.rows] {
			for chain := 1; chain < chains; chain++ {
				t.into(x, t.VADDPS, x, partial[chain*t.rows+row])
			}
			t.addScaled(row, x, scales)
		}
	})
}

// unpackWeights is the loop that turns a panel into one of float32, which it stores at the sums.
func (t *blockTile) unpackWeights() {
	codes := t.floatCodes(0)
	terms := 32 / t.width
	t.eachBlock(func() {
		t.ADDQ(t.field("skip"), t.weights)
		scales := t.scales()
		zeros := t.copies(t.vectors, t.negatedZeros())
		t.repeat("line", t.word(t.field("steps")), func() {
			t.fetchLines(1)
			for i := range terms {
				w := codes(i)
				t.row().store(at(t.sums, i*cacheLine), t.into(w, t.VMULPS, t.into(w, t.VADDPS, w, zeros), scales))
			}
			t.ADDQ(imm(cacheLine), t.weights)
			t.ADDQ(imm(terms*cacheLine), t.sums)
		})
	})
}

// A codePart is some of the bits of each code, which are multiplied in one pass over a group.
type codePart struct{ low, bits int }

// multiply is the loop for rounded data. It multiplies the codes as they are, and then corrects for
// the zero point with the group's total: sum((code - zero) * x) = sum(code * x) - zero * sum(x).
func (d byteDot) multiply(t *blockTile) {
	parts := []codePart{{0, t.width}}
	if t.width == 8 && d.native == nil {
		parts = []codePart{{0, 4}, {4, 4}}
	}
	var mask vec
	if bits := parts[0].bits; bits < 8 {
		mask = t.mask((1<<bits - 1) * 0x01010101)
	}
	group := t.field("group")
	t.eachBlock(func() {
		t.repeat("group", t.word(t.field("steps")), func() {
			t.fetchLines(t.width)
			for i, part := range parts {
				if i > 0 {
					t.moveData(t.SUBQ, group)
				}
				partial := d.sumGroup(t, part, mask)
				t.moveData(t.ADDQ, group)
				d.addGroup(t, part, partial)
			}
			t.moveData(t.ADDQ, imm(8))
			codeBytes := t.GP64()
			t.IMUL3Q(operand.U32(panelWidth*t.width/8), group, codeBytes)
			t.ADDQ(codeBytes, t.weights)
		})
	})
}

// sumGroup returns, for each row, the sums of the products of one group.
func (d byteDot) sumGroup(t *blockTile, part codePart, mask vec) []vec {
	partial := make([]vec, t.rows)
	quads := func(first, end int) { // A quad is four terms.
		perLine := 8 / t.width
		for quad := first; quad < end; quad++ {
			w := t.codes(quad/perLine, quad%perLine*t.width+part.low, mask)
			if d.signed && part.bits == 8 {
				t.into(w, t.VXORPS, w, t.bits(0x80808080))
			}
			for row := range partial {
				partial[row] = d.add(t, partial[row], w, t.datum(row, 4*quad))
			}
		}
	}
	quads(0, 4)
	t.CMPQ(t.field("group"), imm(16))
	t.unless(t.JE, func() { quads(4, 8) })
	return partial
}

// add returns sum, which may be nil, plus the products of some codes and a word of the data.
func (d byteDot) add(t *blockTile, sum, codes, data vec) vec {
	switch {
	case d.native != nil && sum == nil:
		return t.into(t.zeros(t.vectors), d.native, codes, data)
	case d.native != nil:
		return t.into(sum, d.native, codes, data)
	case sum == nil:
		return t.do(t.VPMADDUBSW, codes, data)
	}
	for v := range sum {
		t.into(sum[v:v+1], t.VPADDW, sum[v:v+1], t.do(t.VPMADDUBSW, codes[v:v+1], data))
	}
	return sum
}

// addGroup scales the sums of a group, and adds them to the tile. The data is at the group's scale and total.
func (d byteDot) addGroup(t *blockTile, part codePart, partial []vec) {
	scales := t.scales()
	for row, x := range partial {
		if d.native == nil {
			t.into(x, t.VPMADDWD, x, t.bits(0x00010001<<part.low))
		}
		t.into(x, t.VMULPS, t.into(x, t.VCVTDQ2PS, x), t.datum(row, 0))
		if part.low == 0 {
			total := t.datum(row, 4)
			t.into(x, t.VFMADD231PS, total, t.negatedZeros())
			if d.signed && part.bits == 8 { // The codes were taken less 128.
				t.into(x, t.VFMADD231PS, total, t.constant(128))
			}
		}
		t.addScaled(row, x, scales)
	}
}

// rounding writes the loop that rounds groups of the given length to 8 bits, and returns its entry in the table.
func (g *gen) rounding(group int) string {
	name := fmt.Sprint("round", group)
	return name + ": " + g.function(name, "RoundArgs", func() {
		src, dst := g.word(g.field("Src")), g.word(g.field("Dst"))
		scaleAt, totalAt := at(dst, group), at(dst, group+4)
		g.repeat("group", g.word(g.field("Groups")), func() {
			x := span{gen: g, count: group / g.lanes}.load(at(src, 0))
			// Magnitudes are in the order of their bits, with NaN above all others.
			greater := func(peak, x vec) { g.into(peak, g.VPMAXSD, peak, x) }
			magnitudes := g.do(g.VANDPS, x, g.bits(1<<31-1))
			peak := magnitudes[:1]
			greater(peak, g.constant(0x1p-100))
			g.fold(scaleAt, magnitudes, greater)

			x = g.round(g.do(g.VMULPS, x, g.do(g.VDIVPS, g.register(127), peak)), 0)
			for i, integers := range g.do(g.VCVTTPS2DQ, x) {
				if g.lanes == 8 {
					g.storeLow(at(dst, i*g.lanes), integers, 1)
				} else {
					g.VPMOVDB(integers, at(dst, i*g.lanes))
				}
			}
			g.fold(totalAt, x, g.sum().combine)
			scale := g.do(g.VMULPS, peak, g.constant(1.0/127))
			g.VMOVSS(scale[0].(reg.VecVirtual).AsX(), scaleAt)
			g.VMOVSS(g.do(g.VMULPS, scale, x[:1])[0].(reg.VecVirtual).AsX(), totalAt)
			g.ADDQ(imm(4*group), src)
			g.ADDQ(imm(group+8), dst)
		})
	})
}
