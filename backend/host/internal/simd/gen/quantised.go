package main

import "math"

// quantisedOps are the elementwise operations on int32, and the steps of a requantisation.
func (g *gen) quantisedOps() []mapOp {
	plain := func(f instruction) func([]vec) vec { return func(x []vec) vec { return g.do(f, x...) } }
	roundAdd := func(x, offset vec) vec { return g.bound(g.do(g.VADDPS, g.round(x, 0), offset)) }
	return []mapOp{
		{"AddInt", 2, 2, plain(g.VPADDD)},
		{"SubInt", 2, 2, plain(g.VPSUBD)},
		{"MulInt", 2, 2, plain(g.VPMULLD)},
		{"MinInt", 2, 2, plain(g.VPMINSD)},
		{"MaxInt", 2, 2, plain(g.VPMAXSD)},
		{"AndInt", 2, 2, plain(g.VANDPS)},
		{"ShiftRightInt", 2, 4, plain(g.VPSRAVD)},
		{"ToInt", 1, 4, func(x []vec) vec { return g.toInt(x[0]) }},
		{"FromInt", 1, 1, plain(g.VCVTDQ2PS)},
		{"ScaleInt", 3, 3, func(x []vec) vec { return g.bound(g.into(g.do(g.VCVTDQ2PS, x[0]), g.VFMADD213PS, x[1], x[2])) }},
		{"RoundAdd", 2, 2, func(x []vec) vec { return roundAdd(x[0], x[1]) }},
		{"DivRoundAdd", 3, 3, func(x []vec) vec { return roundAdd(g.do(g.VDIVPS, x[0], x[1]), x[2]) }},
	}
}

// toInt casts to int32, which wraps around. The multiples of 2^32 come off exactly, and leave
// from -2^31 up to just under 2^31.
func (g *gen) toInt(x vec) vec {
	turns := g.do(g.VMULPS, g.round(g.do(g.VMULPS, x, g.constant(0x1p-32)), 0), g.constant(0x1p32))
	rest := g.do(g.VSUBPS, x, turns)
	g.replace(rest, g.compare(unordered, rest, rest), g.constant(0))
	g.replace(rest, g.compare(equal, rest, g.constant(0x1p31)), g.constant(-0x1p31))
	return g.saturated(g.do(g.VCVTTPS2DQ, rest), x)
}

// saturated sets every bit of those words whose x is beyond the greatest int64, as a cast does.
func (g *gen) saturated(words, x vec) vec {
	return g.replace(words, g.compare(lessEqual, g.register(0x1p63), x), g.bits(math.MaxUint32))
}
