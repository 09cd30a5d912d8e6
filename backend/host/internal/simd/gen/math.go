package main

import (
	"math"
	"slices"
)

// The coefficients below are minimax fits for relative error, from the constant term up.

var (
	// expCoefficients give exp(r) for |r| <= ln(2)/2.
	expCoefficients = []float64{1, 0.9999997, 0.49999148, 0.16667637, 0.041898098, 0.008290283}
	// logCoefficients give ln(1 + f)/f for 1 + f between sqrt(1/2) and sqrt(2).
	logCoefficients = []float64{1, -0.4999999, 0.3333395, -0.25001764, 0.19962025, -0.16570263, 0.14918265, -0.14309633, 0.087367296}

	erf = sigmoidal{3.95,
		[]float64{1.1283791, 0.20258364, 0.05092336, 0.0038078732, 0.00014381007, -1.9509043e-06, 1.9603808e-08},
		[]float64{1, 0.51286656, 0.11609481, 0.014575812, 0.0009798543}}
	tanh = sigmoidal{9.05,
		[]float64{1, 0.13380745, 0.0034951472, 2.0597661e-05, 1.3331117e-08},
		[]float64{1, 0.46714064, 0.02587558, 0.00032847328, 7.7685513e-07}}
)

// A sigmoidal is an odd function that is x * p(x²) / q(x²) up to a limit, where it reaches 1.
type sigmoidal struct {
	limit float64
	p, q  []float64
}

// ln(2) in two parts, of which the first has few enough bits that its multiples are exact.
const (
	ln2High = 0.693359375
	ln2Low  = math.Ln2 - ln2High
)

// piBeyondFloat64 is what pi exceeds the nearest float64 by.
const piBeyondFloat64 = 1.2246467991473532e-16

const (
	mantissaBits = 23
	exponentBias = 127
	// roundingShift, added to a number, leaves no room for its fraction.
	roundingShift = 3 << (mantissaBits - 1)
	signBit       = 1 << 31
)

func (g *gen) polynomial(x vec, coefficients []float64) vec {
	last := len(coefficients) - 1
	p := g.copies(len(x), g.constant(coefficients[last]))
	for _, c := range slices.Backward(coefficients[:last]) {
		g.into(p, g.VFMADD213PS, x, g.constant(c))
	}
	return p
}

// within clamps x, in place, to constants.
func (g *gen) within(x vec, lo, hi float64) vec {
	g.into(x, g.VMAXPS, g.register(lo), x)
	return g.into(x, g.VMINPS, g.register(hi), x)
}

// exp overwrites x. It scales in two halves, so that it rounds into the denormals and overflows
// where it should.
func (g *gen) exp(x vec) vec {
	g.within(x, -104, 89)
	shifter := g.constant(roundingShift + 2*exponentBias)
	biased := g.into(g.copies(len(x), shifter), g.VFMADD231PS, x, g.constant(math.Log2E))
	n := g.do(g.VSUBPS, biased, shifter)
	g.into(x, g.VFNMADD231PS, n, g.constant(ln2High))
	g.into(x, g.VFNMADD231PS, n, g.constant(ln2Low))
	p, half := g.polynomial(x, expCoefficients), g.do(g.VPSRLD, biased, immediate(1))
	p = g.do(g.VMULPS, p, g.powerOfTwo(half))
	return g.do(g.VMULPS, p, g.powerOfTwo(g.do(g.VPSUBD, biased, half)))
}

// powerOfTwo takes its exponent, with the bias, from the low bits of integers.
func (g *gen) powerOfTwo(biased vec) vec { return g.do(g.VPSLLD, biased, immediate(mantissaBits)) }

// roughExp overwrites x, and returns p and s such that p * s is exp(x), or with a sign of -1
// exp(-x). That is 0 or infinite at the ends of the range in which the caller keeps x. It gives up
// a little accuracy far from 0 by taking ln(2) in one part.
func (g *gen) roughExp(x vec, sign float64) (p, s vec) {
	shifter, reduce := g.constant(roundingShift+exponentBias), g.VFNMADD231PS
	if sign < 0 {
		reduce = g.VFNMSUB231PS
	}
	biased := g.into(g.copies(len(x), shifter), g.VFMADD231PS, x, g.constant(sign*math.Log2E))
	g.into(x, reduce, g.do(g.VSUBPS, biased, shifter), g.constant(math.Ln2))
	return g.polynomial(x, expCoefficients), g.powerOfTwo(biased)
}

// decay overwrites x, which is not positive, and returns exp(x). That is 0 below -87.7.
func (g *gen) decay(x vec) vec {
	p, s := g.roughExp(g.into(x, g.VMAXPS, g.register(-88), x), 1)
	return g.do(g.VMULPS, p, s)
}

// logistic returns 1 + exp(-x).
func (g *gen) logistic(x vec) vec {
	p, s := g.roughExp(g.do(g.VMINPS, g.register(88), g.do(g.VMAXPS, g.register(-89), x)), -1)
	return g.into(p, g.VFMADD213PS, s, g.constant(1))
}

// saturating overwrites x. The result may exceed 1 by a rounding error.
func (g *gen) saturating(x vec, f sigmoidal) vec {
	g.within(x, -f.limit, f.limit)
	square := g.do(g.VMULPS, x, x)
	return g.do(g.VDIVPS, g.do(g.VMULPS, x, g.polynomial(square, f.p)), g.polynomial(square, f.q))
}

func (g *gen) gelu(x vec) vec {
	half := g.do(g.VMULPS, x, g.constant(0.5))
	e := g.saturating(g.do(g.VMULPS, x, g.constant(1/math.Sqrt2)), erf)
	return g.do(g.VMULPS, half, g.do(g.VADDPS, e, g.constant(1)))
}

// geluTanh uses the identity (1 + tanh(y)) / 2 = sigmoid(2y).
func (g *gen) geluTanh(x vec) vec {
	const linear = 2 * math.Sqrt2 / math.SqrtPi
	y := g.do(g.VMULPS, x, g.polynomial(g.do(g.VMULPS, x, x), []float64{linear, 0.044715 * linear}))
	return g.do(g.VDIVPS, x, g.logistic(y))
}

// log splits x into 2^n * (1 + f), having first scaled a denormal up.
func (g *gen) log(x vec) vec {
	tiny := g.compare(less, x, g.constant(0x1p-126))
	normal := g.replace(g.copies(len(x), x), tiny, g.do(g.VMULPS, x, g.constant(1<<mantissaBits)))
	exponent := g.do(g.VPSRAD, g.do(g.VPSUBD, normal, g.constant(math.Sqrt2/2)), immediate(mantissaBits))
	f := g.do(g.VSUBPS, g.do(g.VPSUBD, normal, g.do(g.VPSLLD, exponent, immediate(mantissaBits))), g.constant(1))
	n := g.do(g.VCVTDQ2PS, exponent)
	g.replace(n, tiny, g.do(g.VSUBPS, n, g.constant(mantissaBits)))
	y := g.do(g.VMULPS, f, g.polynomial(f, logCoefficients))
	g.into(y, g.VFMADD231PS, n, g.constant(ln2Low))
	g.into(y, g.VFMADD231PS, n, g.constant(ln2High))

	g.replace(y, g.compare(notLess, x, g.constant(math.Inf(1))), x) // Infinity or NaN.
	g.replace(y, g.compare(less, x, g.constant(0)), g.constant(math.NaN()))
	return g.replace(y, g.compare(equal, x, g.constant(0)), g.constant(math.Inf(-1)))
}

func (g *gen) abs(x vec) vec { return g.do(g.VANDPS, x, g.bits(math.MaxInt32)) }

// taylor returns n coefficients: the reciprocals of every step-th factorial from 1!, each times a
// further power of sign.
func taylor(n, step int, sign float64) []float64 {
	coefficients := make([]float64, n)
	for i := range coefficients {
		coefficients[i] = math.Pow(sign, float64(i)) / math.Gamma(float64(2+i*step))
	}
	return coefficients
}

// expm1 sums the series near 0, where subtracting 1 would cancel.
func (g *gen) expm1(x vec) vec {
	far := g.do(g.VSUBPS, g.exp(g.copies(len(x), x)), g.constant(1))
	near := g.do(g.VMULPS, x, g.polynomial(x, taylor(9, 1, 1)))
	return g.replace(far, g.compare(less, g.abs(x), g.constant(1)), near)
}

// log1p makes up for what is lost in rounding 1 + x.
func (g *gen) log1p(x vec) vec {
	sum := g.do(g.VADDPS, x, g.constant(1))
	lost := g.do(g.VDIVPS, g.do(g.VSUBPS, x, g.do(g.VSUBPS, sum, g.constant(1))), sum)
	g.replace(lost, g.compare(unordered, lost, lost), g.constant(0))
	return g.do(g.VADDPS, g.log(sum), lost)
}

// sine gives sin(x + turn * pi), or else x itself if that is too large to reduce.
func (g *gen) sine(x vec, turn float64) vec {
	const limit = 1 << 15
	shifted := g.into(g.copies(len(x), g.constant(turn)), g.VFMADD231PS, x, g.constant(1/math.Pi))
	shifted = g.do(g.VADDPS, shifted, g.constant(roundingShift))
	n := g.do(g.VSUBPS, g.do(g.VSUBPS, shifted, g.constant(roundingShift)), g.constant(turn))
	r, high := g.copies(len(x), x), float64(float32(math.Pi))
	g.into(r, g.VFNMADD231PS, n, g.constant(high))
	middle := float64(float32(math.Pi - high))
	g.into(r, g.VFNMADD231PS, n, g.constant(middle))
	g.into(r, g.VFNMADD231PS, n, g.constant(piBeyondFloat64+(math.Pi-high-middle)))
	r = g.do(g.VXORPS, r, g.do(g.VPSLLD, shifted, immediate(31)))
	y := g.within(g.do(g.VMULPS, r, g.polynomial(g.do(g.VMULPS, r, r), taylor(6, 2, -1))), -1, 1)
	return g.replace(y, g.compare(notLess, g.abs(x), g.constant(limit)), x)
}
