package main

import "fmt"

// planarChannels is the most channels of the result that one planar loop computes.
const planarChannels = 4

// planars writes the loops of a convolution whose vectors run along the pixels.
func (g *gen) planars() string {
	var table []string
	for channels := 1; channels <= planarChannels; channels++ {
		table = append(table, g.function(fmt.Sprint("planar", channels), "PlanarArgs", func() { g.planar(channels) }))
	}
	return literal("[PlanarChannels]func(*PlanarArgs)", table)
}

// planar keeps as many vectors of each channel in registers as leave room for those of the data.
func (g *gen) planar(channels int) {
	const mostVectors = 8
	vectors := min(mostVectors, (g.registers-1)/(channels+1))
	if channels == 1 { // The data goes from memory straight to its only use.
		vectors = mostVectors
	}
	s := span{gen: g, count: vectors}
	left := g.word(g.field("Pixels"))
	top := g.newLabel("pixels")
	g.Label(string(top))
	sums := make([]vec, channels)
	row := g.word(g.field("Dst"))
	for i := range sums {
		sums[i] = s.load(at(row, 0))
		g.ADDQ(g.stride("Dst"), row)
	}
	tap := g.word(g.field("Taps"))
	src, weights := g.word(g.field("Src")), g.word(g.field("Weights"))
	g.repeat("tap", g.word(g.field("Count")), func() {
		pixels, weight := g.word(at(tap, 0)), g.word(at(tap, 8))
		g.ADDQ(src, pixels)
		g.ADDQ(weights, weight)
		data := s.operand(at(pixels, 0))
		if channels > 1 {
			data = g.copies(vectors, data)
		}
		for i, sum := range sums {
			g.into(sum, g.VFMADD231PS, g.broadcast(at(weight, 4*i)), data)
		}
		g.ADDQ(imm(tapBytes), tap)
	})
	row = g.word(g.field("Dst"))
	for _, sum := range sums {
		s.store(at(row, 0), sum)
		g.ADDQ(g.stride("Dst"), row)
	}
	for _, field := range []string{"Src", "Dst"} {
		g.ADDQ(imm(vectors*g.size()), g.field(field))
	}
	g.SUBQ(imm(vectors*g.lanes), left)
	g.JG(top)
}
