package main

import "math"

// single returns the operation that is one instruction.
func single(f instruction) func(arrayStep, []vec) vec {
	return func(s arrayStep, x []vec) vec { return s.do(f, x...) }
}

// integerOps lists the operations from integers to integers. One that does the same to the bits of
// signed and unsigned elements is listed for the unsigned ones.
func (g *gen) integerOps() []arrayOp {
	ops := []arrayOp{
		{"Not", boolean, 1, func(_ arrayStep, x []vec) vec { return g.do(g.VXORPS, x[0], g.repeated(u8, 1)) }},
		{"ShiftLeft", u32, 2, single(g.VPSLLVD)}, {"ShiftLeft", u64, 2, single(g.VPSLLVQ)},
		{"ShiftRight", u32, 2, single(g.VPSRLVD)}, {"ShiftRight", u64, 2, single(g.VPSRLVQ)},
		{"ShiftRight", i32, 2, single(g.VPSRAVD)},
		{"ShiftRight", i64, 2, func(_ arrayStep, x []vec) vec {
			negative := g.negative(i64, x[0])
			return g.do(g.VXORPS, g.do(g.VPSRLVQ, g.do(g.VXORPS, x[0], negative), x[1]), negative)
		}},
	}
	for _, e := range []element{u8, u16, u32, u64} {
		ops = append(ops,
			arrayOp{"Add", e, 2, single(e.bySize(g.VPADDB, g.VPADDW, g.VPADDD, g.VPADDQ))},
			arrayOp{"Sub", e, 2, single(g.subtraction(e))},
			arrayOp{"Mul", e, 2, func(_ arrayStep, x []vec) vec { return g.multiply(e, x[0], x[1]) }},
			arrayOp{"Neg", e, 1, func(_ arrayStep, x []vec) vec { return g.do(g.subtraction(e), g.zeros(1), x[0]) }},
			arrayOp{"And", e, 2, single(g.VANDPS)}, arrayOp{"Or", e, 2, single(g.VORPS)}, arrayOp{"Xor", e, 2, single(g.VXORPS)},
			arrayOp{"Not", e, 1, func(_ arrayStep, x []vec) vec { return g.not(x[0]) }},
		)
	}
	for _, e := range []element{i8, i16, i32, i64} {
		ops = append(ops,
			arrayOp{"Abs", e, 1, func(_ arrayStep, x []vec) vec {
				negative := g.negative(e, x[0])
				return g.do(g.subtraction(e), g.do(g.VXORPS, x[0], negative), negative)
			}},
			arrayOp{"Sign", e, 1, func(_ arrayStep, x []vec) vec {
				return g.do(g.subtraction(e), g.negative(e, x[0]), g.greater(e, x[0], g.zeros(1)))
			}},
		)
	}
	for _, has := range []struct {
		element
		min, max instruction
	}{
		{u8, g.VPMINUB, g.VPMAXUB}, {u16, g.VPMINUW, g.VPMAXUW}, {u32, g.VPMINUD, g.VPMAXUD},
		{i8, g.VPMINSB, g.VPMAXSB}, {i16, g.VPMINSW, g.VPMAXSW}, {i32, g.VPMINSD, g.VPMAXSD},
	} {
		ops = append(ops, arrayOp{"Min", has.element, 2, single(has.min)}, arrayOp{"Max", has.element, 2, single(has.max)})
	}
	for _, e := range []element{i64, u64} {
		ops = append(ops,
			arrayOp{"Min", e, 2, func(_ arrayStep, x []vec) vec { return g.blend(g.greater(e, x[0], x[1]), x[1], x[0]) }},
			arrayOp{"Max", e, 2, func(_ arrayStep, x []vec) vec { return g.blend(g.greater(e, x[0], x[1]), x[0], x[1]) }},
		)
	}
	return ops
}

func (g *gen) subtraction(e element) instruction {
	return e.bySize(g.VPSUBB, g.VPSUBW, g.VPSUBD, g.VPSUBQ)
}

// multiply gives the low bits of each product. There is no instruction for bytes, whose odd and even
// ones it multiplies as halves of words, nor for 64 bits, which it multiplies by their halves.
func (g *gen) multiply(e element, x, y vec) vec {
	switch e.size {
	case 1:
		even := g.do(g.VANDPS, g.do(g.VPMULLW, x, y), g.repeated(u16, 0x00ff))
		odd := g.do(g.VPMULLW, g.do(g.VPSRLW, x, immediate(8)), g.do(g.VANDPS, y, g.repeated(u16, 0xff00)))
		return g.do(g.VORPS, even, odd)
	case 8:
		high := func(v vec) vec { return g.do(g.VPSRLQ, v, immediate(32)) }
		cross := g.do(g.VPADDQ, g.do(g.VPMULUDQ, high(x), y), g.do(g.VPMULUDQ, x, high(y)))
		return g.do(g.VPADDQ, g.do(g.VPMULUDQ, x, y), g.do(g.VPSLLQ, cross, immediate(32)))
	}
	return g.do(e.bySize(nil, g.VPMULLW, g.VPMULLD), x, y)
}

// equal and greater return conditions, whose lanes are all ones or all zeros.
func (g *gen) equal(e element, x, y vec) vec {
	if e.float {
		return g.compareFloats(e, equal, x, y)
	}
	return g.do(e.bySize(g.VPCMPEQB, g.VPCMPEQW, g.VPCMPEQD, g.VPCMPEQQ), x, y)
}

func (g *gen) greater(e element, x, y vec) vec {
	if !e.signed {
		sign := g.repeated(e, 1<<(8*e.size-1))
		x, y = g.do(g.VXORPS, x, sign), g.do(g.VXORPS, y, sign)
	}
	return g.do(e.bySize(g.VPCMPGTB, g.VPCMPGTW, g.VPCMPGTD, g.VPCMPGTQ), x, y)
}

func (g *gen) negative(e element, x vec) vec { return g.greater(e, g.zeros(1), x) }

func (g *gen) compareFloats(e element, predicate uint8, x, y vec) vec {
	return g.do(e.bySize(nil, nil, g.VCMPPS, g.VCMPPD), x, y, immediate(predicate))
}

// comparisons lists the operations that give conditions.
func (g *gen) comparisons() []arrayOp {
	var ops []arrayOp
	for _, e := range []element{u8, u32, u64, f32, f64} {
		ops = append(ops,
			arrayOp{"Equal", e, 2, func(_ arrayStep, x []vec) vec { return g.equal(e, x[0], x[1]) }},
			arrayOp{"NotEqual", e, 2, func(_ arrayStep, x []vec) vec { return g.not(g.equal(e, x[0], x[1])) }},
		)
	}
	for _, e := range []element{u8, u32, u64, i8, i32, i64} {
		ops = append(ops,
			arrayOp{"Less", e, 2, func(_ arrayStep, x []vec) vec { return g.greater(e, x[1], x[0]) }},
			arrayOp{"LessEqual", e, 2, func(_ arrayStep, x []vec) vec { return g.not(g.greater(e, x[0], x[1])) }},
		)
	}
	for _, e := range []element{f32, f64} {
		ops = append(ops,
			arrayOp{"Less", e, 2, func(_ arrayStep, x []vec) vec { return g.compareFloats(e, less, x[0], x[1]) }},
			arrayOp{"LessEqual", e, 2, func(_ arrayStep, x []vec) vec { return g.compareFloats(e, lessEqual, x[0], x[1]) }},
			arrayOp{"IsNaN", e, 1, func(_ arrayStep, x []vec) vec { return g.compareFloats(e, unordered, x[0], x[0]) }},
		)
	}
	return ops
}

// divisions lists the divisions of integers, as operations on their values in float64. Below 2^51, no
// quotient is rounded to a whole number that it is not, so they are exact.
func (g *gen) divisions(e element) []arrayOp {
	var ops []arrayOp
	for _, division := range []struct {
		quotient, remainder string
		rounding            uint8
	}{{"Div", "Rem", towardZero}, {"FloorDiv", "FloorMod", downward}} {
		// The infinite or NaN results of a division by 0 are not stored, since they are too large.
		quotient := func(_ arrayStep, x []vec) vec { return g.roundFloat64(g.do(g.VDIVPD, x...), division.rounding) }
		remainder := func(s arrayStep, x []vec) vec { return g.into(quotient(s, x), g.VFNMADD213PD, x[1], x[0]) }
		ops = append(ops, arrayOp{division.quotient, e, 2, quotient}, arrayOp{division.remainder, e, 2, remainder})
	}
	return ops
}

// floatKeys makes each float64 its magnitude's bits, negated if it is negative.
func (s arrayStep) floatKeys() {
	x := s.load("a", f64)
	negative := s.negative(i64, x)
	key := s.do(s.VPSUBQ, s.do(s.VXORPS, s.absFloat64(x), negative), negative)
	s.VMOVUPS(s.blend(s.compareFloats(f64, unordered, x, x), s.inRegister(s.repeated(i64, math.MaxInt64)), key)[0], s.at("dst", i64))
}
