package main

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

// A dot is a way to multiply words that hold several terms each. It takes the place of the
// multiply-add in a tile of a product, and works on the words in phases.
type dot struct {
	name   string
	phases []phase
}

// A phase takes the same terms out of the words of the data and the weights, and sums their products.
type phase struct {
	data, weights func(words vec) vec // Each works in place.
	add           func(sum, data, weights vec)
}

func (g *gen) dots() []dot {
	whole := func(words vec) vec { return words }
	native := func(f instruction) []phase {
		return []phase{{whole, whole, func(sum, data, weights vec) { g.into(sum, f, data, weights) }}}
	}
	with := func(f instruction, constant func() vec) func(vec) vec {
		return func(words vec) vec { return g.into(words, f, words, constant()) }
	}
	shift := func(f instruction, n uint8) func(vec) vec { return with(f, func() vec { return immediate(n) }) }
	keep := func(bits uint32) func(vec) vec { return with(g.VANDPS, func() vec { return g.bits(bits) }) }

	// Bytes are widened to 16 bits, since VPMADDUBSW would saturate.
	addHalves := func(sum, data, weights vec) {
		for v := range sum {
			g.into(sum[v:v+1], g.VPADDD, sum[v:v+1], g.do(g.VPMADDWD, data, weights[v:v+1]))
		}
	}
	signedLow := func(words vec) vec { return shift(g.VPSRAW, 8)(shift(g.VPSLLW, 8)(words)) }
	addFloats := native(g.VFMADD231PS)[0].add
	dots := []dot{
		{"quads", []phase{{keep(0x00ff00ff), signedLow, addHalves}, {shift(g.VPSRLW, 8), shift(g.VPSRAW, 8), addHalves}}},
		{"pairs", []phase{{shift(g.VPSLLD, 16), shift(g.VPSLLD, 16), addFloats}, {keep(0xffff0000), keep(0xffff0000), addFloats}}},
	}
	switch {
	case g.arch == "arm64":
		// SDOT takes signed data, so 128 comes off each byte, and 128 times the weights goes on after.
		return append(dots, dot{"quadsI8MM", native(g.named("VPDPBUSD"))}, dot{"quadsDotProd", []phase{
			{with(g.VXORPS, func() vec { return g.bits(0x80808080) }), whole, native(g.named("VPDPBSSD"))[0].add},
			{whole, func(words vec) vec { return shift(g.VPSLLD, 7)(g.into(words, g.named("VPHADDBD"), words)) }, func(sum, _, weights vec) {
				g.into(sum, g.VPADDD, sum, weights)
			}},
		}})
	case g.masks:
		return append(dots, dot{"quadsVNNI", native(g.VPDPBUSD)}, dot{"pairsBF16", native(g.VFNMADD231PS)})
	}
	return append(dots, dot{"quadsVNNI", native(g.VFNMADD231PS)})
}

// named returns an instruction that avo does not know, and that only package neon can take.
func (g *gen) named(opcode string) instruction {
	return func(o ...operand.Op) { g.Instruction(&ir.Instruction{Opcode: opcode, Operands: o}) }
}

// step adds the products of one word of each row of the data, and a row of the weights.
func (d dot) step(t gemmTile, sums []vec, data func(row int) operand.Mem, weights vec) {
	group := t.vectors
	if t.rows == 1 { // There are no registers for all of its weights.
		group = min(group, t.registers/8)
	}
	for _, p := range d.phases {
		for first := 0; first < t.vectors; first += group {
			end := min(first+group, t.vectors)
			w := p.weights(t.copies(end-first, weights[first:end]))
			for r, sum := range sums {
				p.add(sum[first:end], p.data(t.broadcast(data(r))), w)
			}
		}
	}
}

// multiplyHalves is the step for weights in float16.
func (t gemmTile) multiplyHalves(sums []vec, data func(row int) operand.Mem, weights vec) {
	widened := func(v int) vec {
		m := weights[v].(operand.Mem)
		m.Disp /= 2
		return t.do(t.VCVTPH2PS, vec{m})
	}
	if t.rows == 1 { // There are no registers for all of its weights.
		x := t.broadcast(data(0))
		for v := range weights {
			t.into(sums[0][v:v+1], t.VFMADD231PS, x, widened(v))
		}
		return
	}
	for v := range weights {
		weights[v] = widened(v)[0]
	}
	for r, sum := range sums {
		t.into(sum, t.VFMADD231PS, t.broadcast(data(r)), weights)
	}
}

// standIn matches an instruction that the assembler lacks. VFNMADD231PS takes the place of one while
// registers are allocated: of VDPBF16PS or, without mask registers, of the VEX form of VPDPBUSD.
var standIn = regexp.MustCompile(`(VFNMADD231PS|VCVTNE2PS2BF16) +[YZ](\d+), [YZ](\d+), [YZ](\d+)`)

func (g *gen) encodeStandIns(code []byte) []byte {
	return standIn.ReplaceAllFunc(code, func(line []byte) []byte {
		var r [3]int
		parts := standIn.FindSubmatch(line)
		for i, digits := range parts[2:] {
			r[i], _ = strconv.Atoi(string(digits))
		}
		rm := r[0]
		v := r[1]
		dst := r[2]
		inverse := func(register, bit, to int) int { return (^register >> bit & 1) << to }
		first, second := inverse(dst, 3, 7)|inverse(rm, 4, 6)|inverse(rm, 3, 5)|map0F38, ^v&15<<3|1<<2
		modRM := 0xc0 | dst&7<<3 | rm&7
		if !g.masks {
			return fmt.Appendf(nil, "LONG $0x50%02x%02xc4; BYTE $0x%02x // VPDPBUSD Y%d, Y%d, Y%d", second|prefix66, first, modRM, rm, v, dst)
		}
		name := "VDPBF16PS"
		prefix, opcode := prefixF3, 0x52
		if string(parts[1]) == "VCVTNE2PS2BF16" {
			name = "VCVTNE2PS2BF16"
			prefix, opcode = prefixF2, 0x72
		}
		const length512 = 2 << 5
		return fmt.Appendf(nil, "LONG $0x%02x%02x%02x62; WORD $0x%02x%02x // %s Z%d, Z%d, Z%d",
			length512|inverse(v, 4, 3), second|prefix, first|inverse(dst, 4, 4), modRM, opcode, name, rm, v, dst)
	})
}
