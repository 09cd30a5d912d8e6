package types

import (
	"math"
	"slices"
)

// apply returns f(a, b). It is not [Dim.Valid] if f is none of the functions of this package.
func (f dimFunc) apply(a, b Dim) Dim {
	switch f {
	case funcFloorDiv:
		return a.FloorDiv(b)
	case funcMin:
		return Min(a, b)
	case funcMax:
		return Max(a, b)
	case funcBroadcast:
		return Broadcast(a, b)
	}
	return invalid
}

// FloorDiv returns d / e, rounded toward minus infinity. Where e divides d as a polynomial, the
// quotient stands even when e is 0: rows * n / n is rows. Any other division by 0 gives 0.
func (d Dim) FloorDiv(e Dim) Dim {
	if !d.Valid() || !e.Valid() {
		return invalid
	}
	if n, ok := e.Const(); ok {
		return d.divideByConstant(n)
	}
	if quotient, ok := d.Quotient(e); ok {
		return quotient
	}
	return atom{fn: funcFloorDiv, a: d, b: e}.dim()
}

// CeilDiv returns d / e, rounded up, for a positive e.
func (d Dim) CeilDiv(e Dim) Dim { return d.Add(e).Sub(Int(1)).FloorDiv(e) }

// Quotient returns d / e if e divides d as a polynomial.
func (d Dim) Quotient(e Dim) (Dim, bool) {
	if e.Is(0) || !e.Valid() {
		return Dim{}, false
	}
	var quotient Dim
	lead := e.list()[0]
	for !d.Is(0) {
		t := d.list()[0]
		atoms := t.atoms()
		for _, a := range lead.atoms() {
			i := slices.Index(atoms, a)
			if i < 0 {
				return Dim{}, false
			}
			atoms = slices.Delete(atoms, i, i+1)
		}
		if !d.Valid() || !quotient.Valid() || t.coefficient%lead.coefficient != 0 {
			return Dim{}, false
		}
		step := term{t.coefficient / lead.coefficient, product(atoms...)}.dim()
		quotient = quotient.Add(step)
		d = d.Sub(step.Mul(e))
	}
	return quotient, quotient.Valid()
}

// divideByConstant returns floordiv(d, n) in normal form. For example,
// floordiv(8*a + 2*b + 5, 4) becomes 2*a + floordiv(b, 2) + 1.
func (d Dim) divideByConstant(n int64) Dim {
	switch {
	case n == 0:
		return Dim{}
	case n == math.MinInt64:
		return invalid
	case n < 0:
		return d.Mul(Int(-1)).divideByConstant(-n)
	case d.terms == noTerms:
		return Int(floorDiv(d.constant, n))
	}
	// Take out the multiples of n, and cancel what the rest has in common with it.
	whole := []term{{coefficient: floorDiv(d.constant, n)}}
	var rest []term
	common := n
	for _, t := range (Dim{terms: d.terms}).list() {
		if t.coefficient%n == 0 {
			whole = append(whole, term{t.coefficient / n, t.factors})
		} else {
			rest = append(rest, t)
			common = gcd(common, t.coefficient%n)
		}
	}
	if len(rest) == 0 {
		return polynomial(whole)
	}
	for i := range rest {
		rest[i].coefficient /= common
	}
	remainder := Int((d.constant - whole[0].coefficient*n) / common)
	numerator := polynomial(rest)
	divisor := Int(n / common)
	if inner, ok := numerator.atom(); ok && inner.fn == funcFloorDiv && inner.b.terms == noTerms {
		// (x/a + r) / b = (x + r*a) / (a*b), so a chain of strided layers stays one division.
		return polynomial(whole).Add(inner.a.Add(remainder.Mul(inner.b)).FloorDiv(inner.b.Mul(divisor)))
	}
	return polynomial(whole).Add(atom{fn: funcFloorDiv, a: numerator.Add(remainder), b: divisor}.dim())
}

// Min returns the lesser of a and b.
func Min(a, b Dim) Dim {
	switch {
	case a.AtMost(b):
		return a
	case b.AtMost(a):
		return b
	}
	return commutative(funcMin, a, b)
}

// Max returns the greater of a and b.
func Max(a, b Dim) Dim {
	switch {
	case b.AtMost(a):
		return a
	case a.AtMost(b):
		return b
	}
	return commutative(funcMax, a, b)
}

// Broadcast returns the extent that a and b stretch to, assuming that they are equal or that one
// is 1. The caller checks that assumption.
func Broadcast(a, b Dim) Dim {
	switch {
	case a.absorbs(b):
		return a
	case b.absorbs(a):
		return b
	}
	return commutative(funcBroadcast, a, b)
}

// absorbs reports whether a valid broadcast of d and e must give d.
func (d Dim) absorbs(e Dim) bool {
	if !e.Valid() {
		return false
	}
	if d == e || e.Is(1) || d.Is(0) {
		return true
	}
	if a, ok := d.atom(); ok && a.fn == funcBroadcast {
		return a.a.absorbs(e) || a.b.absorbs(e)
	}
	if Int(2).AtMost(d) {
		return true
	}
	// Take e = min(d, n) with n >= 1, as when a table of positions is cut to the
	// length of a sequence. If d is 1 then so is e, so d is never the one that
	// stretches.
	a, ok := e.atom()
	return ok && a.fn == funcMin && (a.a == d && Int(1).AtMost(a.b) || a.b == d && Int(1).AtMost(a.a))
}

// commutative returns the atom f(a, b) with its operands sorted, so that it
// equals f(b, a).
func commutative(f dimFunc, a, b Dim) Dim {
	if compareDims(a, b) > 0 {
		a, b = b, a
	}
	return atom{fn: f, a: a, b: b}.dim()
}

func floorDiv(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	q := a / b
	if a%b != 0 && (a < 0) != (b < 0) {
		q--
	}
	return q
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
