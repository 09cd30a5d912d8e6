package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/reg"
)

// amx is the instruction set of the loops on tile registers.
var amx = isa{name: "AMX", arch: "amd64", lanes: 16, registers: 32, masks: true}

// The tile registers of a product: up to two by two of sums, and two each of data and of weights.
func sumsTile(row, col int) tmm { return tmm(2*row + col) }
func dataTile(row int) tmm      { return tmm(4 + row) }
func weightsTile(col int) tmm   { return tmm(6 + col) }

// amxTables writes the products on tile registers, and the loops that serve them.
func (g *gen) amxTables() string {
	var tables strings.Builder
	for _, kind := range [][2]string{{"quads", "TDPBUSD"}, {"pairs", "TDPBF16PS"}} {
		tables.WriteString(amxProduct{gen: g, multiply: kind[1]}.table(kind[0]))
	}
	g.function("release", "amxArgs", func() { g.tileOp("TILERELEASE") })
	g.function("gather", "GemmArgs", g.gatherSegments)
	return tables.String()
}

// An amxProduct keeps some tiles of sums in registers, and repeats down the rows.
type amxProduct struct {
	*gen
	down, across int
	multiply     string // The instruction.
	// passing says that the data only passes through the first-level cache, which is left to the weights.
	passing bool
}

// table writes a loop like p for each number of tiles, and returns the declaration of their table.
func (p amxProduct) table(name string) string {
	var table []string
	for p.down = 1; p.down <= 2; p.down++ {
		var names []string
		for p.across = 1; p.across <= 2; p.across++ {
			names = append(names, p.function(fmt.Sprintf("%s%dx%d", name, p.down, p.across), "amxArgs", p.write))
		}
		table = append(table, "{"+strings.Join(names, ", ")+"}")
	}
	return fmt.Sprintf("var %sAMX = %s\n\n", name, literal("amxTable", table))
}

func (p amxProduct) write() {
	p.configureTiles(p.field("config"))
	p.repeat("tile", p.field("repeats"), func() {
		p.eachSum("start", p.loadTile)
		p.addProducts()
		p.eachSum("dst", func(sums tmm, base, stride reg.Register, offset int) { p.storeTile(base, stride, offset, sums) })
		for _, rows := range []string{"a", "start", "dst"} {
			p.skip(rows, p.down*panelWidth)
		}
	})
}

// corners returns the first row of each tile, in a field of type Rows.
func (p amxProduct) corners(field string) []reg.Register {
	corners := []reg.Register{p.word(p.field(field))}
	if p.down > 1 {
		lower := p.word(p.stride(field))
		p.IMULQ(p.field("lower"), lower)
		p.ADDQ(corners[0], lower)
		corners = append(corners, lower)
	}
	return corners
}

func (p amxProduct) eachSum(field string, f func(sums tmm, base, stride reg.Register, offset int)) {
	stride := p.word(p.stride(field))
	for row, corner := range p.corners(field) {
		for col := range p.across {
			f(sumsTile(row, col), corner, stride, col*cacheLine)
		}
	}
}

// addProducts loads each tile just before its first use, since tile registers are not renamed, and
// a load must wait for the products that read the old contents.
func (p amxProduct) addProducts() {
	data := p.corners("a")
	dataStride := p.word(p.stride("a"))
	panels := []reg.Register{p.word(p.field("b"))}
	if p.across > 1 {
		panels = append(panels, p.word(panels[0]))
		p.ADDQ(p.field("panel"), panels[1])
	}
	panelStride := p.word(p.stride("b"))
	dataStep := p.bytes("depth")
	panelStep := p.word(p.field("depth"))
	p.IMULQ(panelStride, panelStep)
	loadData := "TILELOADD"
	if p.passing {
		loadData = "TILELOADDT1"
	}
	p.repeat("step", p.word(p.field("steps")), func() {
		for row := range data {
			p.tileOp(loadData, at(data[row], 0).Idx(dataStride, 1), dataTile(row))
			p.ADDQ(dataStep, data[row])
			for col := range panels {
				if row == 0 {
					p.loadTile(weightsTile(col), panels[col], panelStride, 0)
					p.ADDQ(panelStep, panels[col])
				}
				p.multiplyTiles(p.multiply, sumsTile(row, col), dataTile(row), weightsTile(col))
			}
		}
	})
}

// gatherSegments copies the segments of each row of A end to end, into that row of Dst.
func (g *gen) gatherSegments() {
	bytes := g.bytes("Depth")
	g.repeat("segment", g.field("Segments"), func() {
		entry := g.word(g.field("Table"))
		g.eachRow([]string{"Dst"}, func(rows []reg.Register) {
			src := g.word(at(entry, 0))
			g.sweep(bytes, 2, func(s span) { s.store(s.in(rows[0]), s.load(s.in(src))) })
			g.ADDQ(imm(8), entry)
		})
		g.skip("Table", 1)
		g.ADDQ(bytes, g.field("Dst"))
	})
}
