package main

import (
	"math"
	"slices"
)

// The directions of rounding.
const (
	toEven = iota
	downward
	upward
	towardZero
)

const (
	doubleMantissaBits = 52
	doubleSign         = 1 << 63
	// ln2BeyondFloat64 is what ln(2) exceeds the nearest float64 by.
	ln2BeyondFloat64 = 2.3190468138462996e-17
	// piBeyondBoth is what pi exceeds the nearest float64 and [piBeyondFloat64] by.
	piBeyondBoth = -2.9947698097183397e-33
)

// float64Ops lists the operations from float64 to float64. The functions among them sum Taylor
// series, and take only arguments whose results are ordinary numbers.
func (g *gen) float64Ops() []arrayOp {
	unary := func(name string, f func(arrayStep, vec) vec) arrayOp {
		return arrayOp{name, f64, 1, func(s arrayStep, x []vec) vec { return f(s, x[0]) }}
	}
	rounding := func(name string, mode uint8) arrayOp {
		return unary(name, func(_ arrayStep, x vec) vec { return g.roundFloat64(x, mode) })
	}
	return append(g.extremes(f64),
		arrayOp{"Add", f64, 2, single(g.VADDPD)}, arrayOp{"Sub", f64, 2, single(g.VSUBPD)},
		arrayOp{"Mul", f64, 2, single(g.VMULPD)}, arrayOp{"Div", f64, 2, single(g.VDIVPD)},
		arrayOp{"Sqrt", f64, 1, single(g.VSQRTPD)},
		arrayOp{"RoundEven", f32, 1, func(_ arrayStep, x []vec) vec { return g.round(x[0], toEven) }},
		rounding("RoundEven", toEven), rounding("Floor", downward), rounding("Ceil", upward), rounding("Trunc", towardZero),
		unary("Neg", func(_ arrayStep, x vec) vec { return g.do(g.VXORPS, x, g.repeated(f64, doubleSign)) }),
		unary("Abs", func(_ arrayStep, x vec) vec { return g.absFloat64(x) }),
		unary("Sign", func(_ arrayStep, x vec) vec {
			return g.blend(g.compareFloats(f64, less, g.zeros(1), g.absFloat64(x)), g.withSignOf(x, g.double(1)), x)
		}),
		unary("Exp", arrayStep.exp), unary("Log", arrayStep.log), unary("Tanh", arrayStep.tanh),
		unary("Sigmoid", func(s arrayStep, x vec) vec {
			divisor := g.do(g.VADDPD, s.exp(g.do(g.VSUBPD, g.zeros(1), x)), g.double(1))
			return g.do(g.VDIVPD, g.inRegister(g.double(1)), divisor)
		}),
		unary("Sin", func(s arrayStep, x vec) vec { return s.sine(x, 0) }),
		unary("Cos", func(s arrayStep, x vec) vec { return s.sine(x, 0.5) }),
	)
}

// extremes lists the minimum and the maximum of floats. Given a NaN or two zeros, the instructions
// return their second operand, so these ask both ways.
func (g *gen) extremes(e element) []arrayOp {
	both := func(f instruction, x []vec) (a, b vec) { return g.do(f, x[0], x[1]), g.do(f, x[1], x[0]) }
	return []arrayOp{
		{"Min", e, 2, func(_ arrayStep, x []vec) vec {
			a, b := both(e.bySize(nil, nil, g.VMINPS, g.VMINPD), x)
			return g.do(g.VORPS, a, b)
		}},
		{"Max", e, 2, func(_ arrayStep, x []vec) vec {
			a, b := both(e.bySize(nil, nil, g.VMAXPS, g.VMAXPD), x)
			return g.do(e.bySize(nil, nil, g.VSUBPS, g.VSUBPD), g.do(g.VORPS, a, b), g.do(g.VXORPS, a, b))
		}},
	}
}

// byWayOfFloat64 lists the operations on two operands of other dtypes that compute in float64.
func (g *gen) byWayOfFloat64() []arrayOp {
	power := arrayOp{"Pow", f32, 2, func(s arrayStep, x []vec) vec { return s.exp(g.do(g.VMULPD, s.log(x[0]), x[1])) }}
	return append(slices.Concat(g.divisions(i32), g.divisions(i64)), power)
}

func (g *gen) roundFloat64(x vec, mode uint8) vec {
	const quietly = 8
	return g.do(threeOperands(g.VROUNDPD), x, immediate(mode|quietly))
}

// withSignOf gives a magnitude the sign of x.
func (g *gen) withSignOf(x, magnitude vec) vec {
	return g.do(g.VORPS, g.do(g.VANDPS, x, g.repeated(f64, doubleSign)), magnitude)
}

// series evaluates a polynomial. It takes the odd and the even terms apart, to halve the latency.
func (g *gen) series(x vec, coefficients []float64) vec {
	square := g.do(g.VMULPD, x, x)
	var halves [2]vec
	for i, c := range slices.Backward(coefficients) {
		if halves[i%2] == nil {
			halves[i%2] = g.inRegister(g.double(c))
		} else {
			g.into(halves[i%2], g.VFMADD213PD, square, g.double(c))
		}
	}
	return g.into(halves[0], g.VFMADD231PD, halves[1], x)
}

// nearest returns the whole number that is nearest to scale*x + shift, as a float64 and in the low
// bits of an integer.
func (g *gen) nearest(x vec, scale, shift float64) (whole, bits vec) {
	bits = g.do(g.VADDPD, g.into(g.inRegister(g.double(shift)), g.VFMADD231PD, x, g.double(scale)), g.double(exactShift))
	return g.do(g.VSUBPD, bits, g.double(exactShift)), bits
}

// reduced subtracts n times a constant, given in parts, from x.
func (g *gen) reduced(x, n vec, parts ...float64) vec {
	r := g.inRegister(x)
	for _, part := range parts {
		g.into(r, g.VFNMADD231PD, n, g.double(part))
	}
	return r
}

// splitExp returns a power of two and a small growth, such that exp(x) is power * (1 + growth).
func (s arrayStep) splitExp(x vec) (power, growth vec) {
	s.requireBelow(x, 700)
	n, bits := s.nearest(x, math.Log2E, 0)
	r := s.reduced(x, n, math.Ln2, ln2BeyondFloat64)
	power = s.do(s.VPADDQ, s.do(s.VPSLLQ, bits, immediate(doubleMantissaBits)), s.double(1))
	return power, s.into(s.do(s.VMULPD, s.series(r, taylor(13, 1, 1)[1:]), r), s.VFMADD213PD, r, r)
}

func (s arrayStep) exp(x vec) vec {
	power, growth := s.splitExp(x)
	return s.into(growth, s.VFMADD213PD, power, power)
}

// tanh is t/(t + 2), where t is exp(2x) - 1.
func (s arrayStep) tanh(x vec) vec {
	const saturated = 20
	size := s.do(s.VMINPD, s.inRegister(s.double(saturated)), s.absFloat64(x))
	power, growth := s.splitExp(s.do(s.VADDPD, size, size))
	t := s.into(growth, s.VFMADD213PD, power, s.do(s.VSUBPD, power, s.double(1)))
	return s.withSignOf(x, s.do(s.VDIVPD, t, s.do(s.VADDPD, t, s.double(2))))
}

// log splits x into 2^n * m, where m is from sqrt(1/2) to sqrt(2). Then log(m) is 2*atanh((m - 1)/(m + 1)).
func (s arrayStep) log(x vec) vec {
	const exponentBias = 1023
	s.requireBelow(x, math.Inf(1))
	s.require(s.compareFloats(f64, lessEqual, s.inRegister(s.double(0x1p-1022)), x))
	rounded := s.do(s.VPADDQ, x, s.repeated(f64, math.Float64bits(1)-math.Float64bits(math.Sqrt2/2)))
	biased := s.do(s.VPSRLQ, rounded, immediate(doubleMantissaBits))
	m := s.do(s.VPADDQ, s.do(s.VPSUBQ, x, s.do(s.VPSLLQ, biased, immediate(doubleMantissaBits))), s.double(1))
	n := s.do(s.VSUBPD, s.do(s.VPADDQ, biased, s.double(exactShift)), s.double(exactShift+exponentBias))
	ratio := s.do(s.VDIVPD, s.do(s.VSUBPD, m, s.double(1)), s.do(s.VADDPD, m, s.double(1)))
	coefficients := make([]float64, 10)
	for i := range coefficients {
		coefficients[i] = 2 / float64(2*i+3)
	}
	square := s.do(s.VMULPD, ratio, ratio)
	y := s.into(s.do(s.VMULPD, s.series(square, coefficients), square), s.VFMADD213PD, ratio, s.do(s.VADDPD, ratio, ratio))
	return s.into(s.into(y, s.VFMADD231PD, n, s.double(ln2BeyondFloat64)), s.VFMADD231PD, n, s.double(math.Ln2))
}

// sine gives sin(x + turn*pi).
func (s arrayStep) sine(x vec, turn float64) vec {
	s.requireBelow(x, 1<<30)
	n, bits := s.nearest(x, 1/math.Pi, turn)
	r := s.reduced(x, s.do(s.VSUBPD, n, s.double(turn)), math.Pi, piBeyondFloat64, piBeyondBoth)
	size := s.absFloat64(r)
	square := s.do(s.VMULPD, r, r)
	y := s.into(s.do(s.VMULPD, s.series(square, taylor(11, 2, -1)[1:]), square), s.VFMADD213PD, size, size)
	y = s.do(s.VMINPD, y, s.double(1))
	return s.withSignOf(s.do(s.VXORPS, r, s.do(s.VPSLLQ, bits, immediate(63))), y)
}
