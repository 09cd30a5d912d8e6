package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A quantiser is a loop that rounds values to the steps of a quantised tensor. It takes about as
// long as the product before it, so it keeps its constants in registers, and skips a division by 1.
type quantiser struct {
	*gen
	scales  bool // It takes A*B + C. Otherwise it takes A.
	fromInt bool // A is int32.
	toBytes bool // It stores uint8. Otherwise it stores float32.
}

func (q quantiser) write() {
	const one = 0x3f800000
	end := q.newLabel("end")
	q.CMPL(q.field("Divisor"), operand.U32(one))
	q.unless(q.JE, func() {
		divisor := q.broadcast(q.field("Divisor"))
		reciprocal := q.do(q.VDIVPS, q.register(1), divisor)
		q.loop(func(x vec) vec { // One correction by the remainder makes the quotient exact.
			var quotients vec
			for one := range slices.Chunk(x, 1) {
				quotient := q.do(q.VMULPS, one, reciprocal)
				quotients = append(quotients, q.into(quotient, q.VFMADD231PS, q.remainder(one, quotient, divisor), reciprocal)...)
			}
			return quotients
		})
		q.JMP(end)
	})
	q.loop(func(x vec) vec { return x })
	q.Label(string(end))
}

// remainder returns x - quotient * divisor, and may overwrite x.
func (q quantiser) remainder(x, quotient, divisor vec) vec {
	if q.toBytes { // Among the narrow loops, the other form is a stand-in.
		return q.into(q.copies(len(x), quotient), q.VFNMADD213PS, divisor, x)
	}
	return q.into(x, q.VFNMADD231PS, quotient, divisor)
}

func (q quantiser) loop(divide func(vec) vec) {
	fields := []string{"Dst", "A"}
	if q.scales {
		fields = append(fields, "B", "C")
	}
	finish := q.floatFinish
	if q.toBytes {
		finish = q.byteFinish
	}
	store := finish(divide)
	bytes := q.bytes("Cols")
	q.eachRow(fields, func(rows []reg.Register) {
		q.sweep(bytes, 4, func(s span) {
			if !q.scales {
				store(s, rows[0], s.load(s.in(rows[1])))
				return
			}
			sums := s.load(s.in(rows[1]))
			if q.fromInt {
				sums = q.do(q.VCVTDQ2PS, sums)
			}
			for i := range sums { // One at a time, to spare registers.
				one := s.only(i)
				q.into(sums[i:i+1], q.VFMADD213PS, one.load(s.in(rows[2]).Offset(i*q.size())), one.load(s.in(rows[3]).Offset(i*q.size())))
			}
			store(s, rows[0], sums)
		})
	})
}

// only returns a span like the i-th vector of s.
func (s span) only(i int) span {
	if i < s.count-1 {
		s.partial = nil
	}
	s.count = 1
	return s
}

// floatFinish loads the constants for a result in float32, and returns the code that stores one.
func (q quantiser) floatFinish(divide func(vec) vec) func(s span, row reg.Register, x vec) {
	lo, hi := q.broadcast(q.field("Bounds")), q.broadcast(q.field("Bounds").Offset(4))
	scale, shift := q.broadcast(q.field("Scale")), q.broadcast(q.field("Shift"))
	return func(s span, row reg.Register, x vec) {
		if q.arch == "arm64" {
			q.replace(x, q.compare(notLess, lo, x), lo)
		} else {
			q.into(x, q.VMAXPS, x, lo) // Given NaN, this takes the second.
		}
		steps := q.round(divide(q.into(x, q.VMINPS, x, hi)), 0)
		s.store(s.in(row), q.into(steps, q.VFMADD213PS, scale, shift))
	}
}

// byteFinish is like floatFinish, for bytes. It needs no lower bound: NaN and whatever is too low
// convert to the least int32, and packing saturates.
func (q quantiser) byteFinish(divide func(vec) vec) func(s span, row reg.Register, x vec) {
	hi := q.broadcast(q.field("Bounds").Offset(4))
	zero := q.do(q.VCVTPS2DQ, q.broadcast(q.field("Shift")))
	q.into(zero, q.VPACKSSDW, zero, zero)
	// Packing works within each 16 bytes. This puts its words of four bytes back in order.
	words := make([]uint32, q.lanes)
	for i := range words {
		quarters := q.lanes / 4
		words[i] = uint32(i%quarters*4 + i/quarters)
	}
	order := q.copies(1, vec{q.table("packed", words)})
	return func(s span, row reg.Register, x vec) {
		steps := q.do(q.VCVTPS2DQ, divide(q.into(x, q.VMINPS, hi, x)))
		var halves vec
		for i := 0; i < len(steps); i += 2 {
			halves = append(halves, q.do(q.VPACKSSDW, vec{steps.at(i)}, vec{steps.at(i + 1)})...)
		}
		q.into(halves, q.VPADDSW, halves, zero)
		packed := q.do(q.VPACKUSWB, halves[:1], vec{halves.at(1)})
		s.storeBytes(s.narrowIn(row), q.into(packed, q.VPERMD, order, packed)[0].(reg.VecVirtual))
	}
}

// narrowIn is like in, for a row of bytes.
func (s span) narrowIn(row reg.Register) operand.Mem {
	column := s.word(s.offset)
	s.SHRQ(operand.U8(2), column)
	return at(row, 0).Idx(column, 1)
}

// storeBytes stores the first bytes of x, one for each lane of a span of one vector or four.
func (s span) storeBytes(dst operand.Mem, x reg.VecVirtual) {
	switch {
	case s.count == 4:
		s.VMOVUPS(x, dst)
	case s.masks && s.partial != nil:
		s.VMOVDQU8(x.AsX(), s.partial[0], dst)
	case s.masks:
		s.VMOVUPS(x.AsX(), dst)
	case s.partial != nil:
		spare := s.AllocLocal(8)
		s.VMOVQ(x.AsX(), spare)
		s.copyBytes(dst, spare)
	default:
		s.VMOVQ(x.AsX(), dst)
	}
}

// copyBytes copies a byte for each lane of a partial vector, where there are no mask registers.
func (s span) copyBytes(dst, src operand.Mem) {
	to, from := s.GP64(), s.GP64()
	s.LEAQ(dst, to)
	s.LEAQ(src, from)
	lanes := s.GP32()
	s.VMOVMSKPS(s.partial[0], lanes)
	top := s.newLabel("byte")
	s.Label(string(top))
	value := s.GP64()
	s.MOVBQZX(at(from, 0), value)
	s.MOVB(value.As8(), at(to, 0))
	s.INCQ(from)
	s.INCQ(to)
	s.SHRL(operand.U8(1), lanes)
	s.JNZ(top)
}

// addBytes writes the loop for A + (B + Shift) * Scale, where B is uint8.
func (g *gen) addBytes() {
	scale, shift := g.broadcast(g.field("Scale")), g.broadcast(g.field("Shift"))
	bytes := g.bytes("Cols")
	g.eachRow([]string{"Dst", "A", "B"}, func(rows []reg.Register) {
		g.sweep(bytes, 4, func(s span) {
			src := s.narrowIn(rows[2])
			whole := s
			if s.partial != nil && !g.masks {
				spare := g.AllocLocal(8)
				s.copyBytes(spare, src)
				src = spare
				whole.partial = nil
			}
			x := whole.loadBytes(src, g.VPMOVZXBD)
			s.store(s.in(rows[0]), g.into(g.into(x, g.VADDPS, x, shift), g.VFMADD213PS, scale, s.operand(s.in(rows[1]))))
		})
	})
}

// quantisers returns the entries of the table of maps that quantise to float32.
func (g *gen) quantisers() []string {
	return []string{
		"Quantise: " + g.function("mapQuantise", "MapArgs", quantiser{gen: g}.write),
		"Requantise: " + g.function("mapRequantise", "MapArgs", quantiser{gen: g, scales: true, fromInt: true}.write),
	}
}

// byteLoops returns the entries of narrowMoves that compute on bytes, which only x86 has.
func (g *gen) byteLoops() []string {
	if g.arch != "amd64" {
		return nil
	}
	return []string{
		"QuantiseBytes: " + g.function("quantiseBytes", "MapArgs", quantiser{gen: g, toBytes: true}.write),
		"RequantiseBytes: " + g.function("requantiseBytes", "MapArgs", quantiser{gen: g, scales: true, fromInt: true, toBytes: true}.write),
		"RescaleBytes: " + g.function("rescaleBytes", "MapArgs", quantiser{gen: g, scales: true, toBytes: true}.write),
		"AddBytes: " + g.function("addBytes", "MapArgs", g.addBytes),
	}
}
