package main

import "math"

// These coefficients are Chebyshev fits, from the constant term up.
var (
	// asinCoefficients give (asin(x)/x - 1)/x² as a polynomial in x², for |x| <= 1/2.
	asinCoefficients = []float64{0.16666673, 0.07498855, 0.04500138, 0.026554542, 0.038085025}
	// atanCoefficients give (atan(x)/x - 1)/x² as a polynomial in x², for |x| <= 1.
	atanCoefficients = []float64{-0.33333322, 0.19998682, -0.14257045, 0.10865759, -0.08009682, 0.04891432, -0.020026747, 0.0038667389}
)

// trigonometry lists the inverse circular functions and the hyperbolic ones, other than tanh.
func (g *gen) trigonometry() []mapOp {
	unary := func(name string, live int, f func(vec) vec) mapOp {
		return mapOp{name, 1, live, func(x []vec) vec { return f(x[0]) }}
	}
	return []mapOp{
		unary("Asin", 7, g.odd(g.asin)), unary("Acos", 7, g.acos), unary("Atan", 6, g.odd(g.atan)),
		unary("Sinh", 7, g.odd(g.sinh)), unary("Cosh", 5, g.cosh),
		unary("Asinh", 11, g.odd(g.asinh)), unary("Acosh", 11, g.acosh), unary("Atanh", 10, g.odd(g.atanh)),
	}
}

// odd extends a function of magnitudes to negative numbers.
func (g *gen) odd(f func(vec) vec) func(vec) vec {
	return func(x vec) vec {
		y := f(g.abs(x))
		return g.do(g.VXORPS, y, g.do(g.VANDPS, x, g.bits(signBit)))
	}
}

// oddSeries returns x + x³ * p(x²), given x² too.
func (g *gen) oddSeries(x, square vec, p []float64) vec {
	return g.into(g.do(g.VMULPS, g.polynomial(square, p), square), g.VFMADD213PS, x, x)
}

// reducedAsin takes a magnitude. It returns its arcsine if it is up to 1/2, and otherwise half its
// arccosine, which is asin(sqrt((1 - x)/2)). The mask says which were beyond 1/2.
func (g *gen) reducedAsin(x vec) (vec, mask) {
	far := g.compare(less, g.register(0.5), x)
	rest := g.into(g.copies(len(x), g.constant(0.5)), g.VFNMADD231PS, x, g.constant(0.5))
	square := g.replace(g.do(g.VMULPS, x, x), far, rest)
	return g.oddSeries(g.replace(x, far, g.do(g.VSQRTPS, rest)), square, asinCoefficients), far
}

func (g *gen) asin(x vec) vec {
	y, far := g.reducedAsin(x)
	return g.replace(y, far, g.into(g.copies(len(x), g.constant(math.Pi/2)), g.VFNMADD231PS, y, g.constant(2)))
}

func (g *gen) acos(x vec) vec {
	y, far := g.reducedAsin(g.abs(x))
	y = g.replace(g.do(g.VSUBPS, g.register(math.Pi/2), y), far, g.do(g.VADDPS, y, y))
	return g.replace(y, g.compare(less, x, g.constant(0)), g.do(g.VSUBPS, g.register(math.Pi), y))
}

// atan takes the reciprocal of a magnitude above 1, whose arctangent is the complementary angle.
func (g *gen) atan(x vec) vec {
	far := g.compare(less, g.register(1), x)
	g.replace(x, far, g.do(g.VDIVPS, g.register(1), x))
	y := g.oddSeries(x, g.do(g.VMULPS, x, x), atanCoefficients)
	return g.replace(y, far, g.do(g.VSUBPS, g.register(math.Pi/2), y))
}

// halfExponentials returns exp(x)/2 and exp(-x)/2 of a magnitude. The first is a square, so that it
// overflows no sooner than it should.
func (g *gen) halfExponentials(x vec) (rising, falling vec) {
	root := g.exp(g.do(g.VMULPS, x, g.constant(0.5)))
	rising = g.do(g.VMULPS, g.do(g.VMULPS, root, g.constant(0.5)), root)
	return rising, g.do(g.VDIVPS, g.register(0.25), rising)
}

func (g *gen) cosh(x vec) vec {
	rising, falling := g.halfExponentials(g.abs(x))
	return g.do(g.VADDPS, rising, falling)
}

// sinh sums the series near 0, where the difference would cancel.
func (g *gen) sinh(x vec) vec {
	rising, falling := g.halfExponentials(x)
	far := g.do(g.VSUBPS, rising, falling)
	near := g.oddSeries(x, g.do(g.VMULPS, x, x), taylor(6, 2, 1)[1:])
	return g.replace(far, g.compare(less, x, g.constant(1.25)), near)
}

// logOfGrowth returns log1p(growth). Where x is so large that its square might overflow, it returns
// log(2x) instead, which both asinh and acosh then equal.
func (g *gen) logOfGrowth(x, growth vec) vec {
	huge := g.compare(less, g.register(1<<30), x)
	y := g.log1p(g.replace(growth, huge, x))
	return g.replace(y, huge, g.do(g.VADDPS, y, g.constant(math.Ln2)))
}

// asinh is log1p(x + x²/(1 + sqrt(1 + x²))).
func (g *gen) asinh(x vec) vec {
	square := g.do(g.VMULPS, x, x)
	divisor := g.do(g.VADDPS, g.do(g.VSQRTPS, g.do(g.VADDPS, square, g.constant(1))), g.constant(1))
	return g.logOfGrowth(x, g.do(g.VADDPS, x, g.do(g.VDIVPS, square, divisor)))
}

// acosh is log1p(t + sqrt(t² + 2t)), where t is x - 1.
func (g *gen) acosh(x vec) vec {
	t := g.do(g.VSUBPS, x, g.constant(1))
	root := g.do(g.VSQRTPS, g.into(g.do(g.VADDPS, t, t), g.VFMADD231PS, t, t))
	y := g.logOfGrowth(x, g.do(g.VADDPS, t, root))
	return g.replace(y, g.compare(less, x, g.constant(1)), g.constant(math.NaN()))
}

// atanh is log1p(2x/(1 - x))/2.
func (g *gen) atanh(x vec) vec {
	growth := g.do(g.VDIVPS, g.do(g.VADDPS, x, x), g.do(g.VSUBPS, g.register(1), x))
	return g.do(g.VMULPS, g.log1p(growth), g.constant(0.5))
}
