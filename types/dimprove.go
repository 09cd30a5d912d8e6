package types

import (
	"math"
	"slices"
)

// AtMost reports whether d <= e can be proved for all values of the symbols. False means "not
// proved", not "greater".
func (d Dim) AtMost(e Dim) bool {
	switch {
	case !d.Valid() || !e.Valid():
		return false
	case d.terms == e.terms:
		return d.constant <= e.constant
	case e.Is(math.MaxInt64) || d.Is(math.MinInt64):
		return true
	}
	return orders.of(provablyAtMost, d, e)
}

func provablyAtMost(d, e Dim) bool {
	// Most claims are refuted at once, or need no cases. A harder one is worth a longer look for a
	// counterexample.
	const firstPoints, allPoints = 4, 32
	if d.exceedsSomewhere(e, 0, firstPoints) {
		return false
	}
	difference := e.Sub(d)
	if (&prover{budget: 1}).nonNegative(difference) {
		return true
	}
	return !d.exceedsSomewhere(e, firstPoints, allPoints) && (&prover{budget: 64}).nonNegative(difference)
}

// exceedsSomewhere looks for a counterexample to d <= e at a range of numbered points, which is far
// quicker than failing to find a proof. At point 0 every symbol is 0. At any other, each takes one of
// a few values, by a hash of its name and of the point.
func (d Dim) exceedsSomewhere(e Dim, first, end int) bool {
	values := [...]int64{0, 1, 1, 2, 7, 33, 300, 40_000}
	for point := first; point < end; point++ {
		at := func(name string) (int64, bool) {
			const multiplier = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio.
			hash := uint64(point) * multiplier
			for i := 0; i < len(name) && point > 0; i++ {
				hash = (hash>>32 ^ hash ^ uint64(name[i])) * multiplier
			}
			return values[hash>>61], true
		}
		left, errLeft := d.Eval(at)
		right, errRight := e.Eval(at)
		if errLeft == nil && errRight == nil && left > right {
			return true
		}
	}
	return false
}

// Differs reports whether d != e can be proved for all values of the symbols.
func (d Dim) Differs(e Dim) bool {
	return d != e && (d.Add(Int(1)).AtMost(e) || e.Add(Int(1)).AtMost(d))
}

// A prover splits cases, up to a budget that keeps every question cheap.
type prover struct{ budget int }

// nonNegative proves d >= 0.
func (p *prover) nonNegative(d Dim) bool {
	p.budget--
	if p.budget < 0 || !d.Valid() {
		return false
	}
	terms := d.list()
	if !slices.ContainsFunc(terms, func(t term) bool { return t.coefficient < 0 || !p.allNonNegative(t.atoms()) }) {
		return true
	}
	if p.budget <= 0 {
		return false
	}
	// Replace one function by a bound on it, in the direction that lowers d.
	for _, t := range terms {
		atoms := t.atoms()
		for i, a := range atoms {
			others := slices.Delete(slices.Clone(atoms), i, i+1)
			if a.fn == "" || !p.allNonNegative(others) {
				continue
			}
			scale := term{t.coefficient, product(others...)}.dim()
			if p.bounded(d.Sub(t.dim()), scale, a, t.coefficient > 0) {
				return true
			}
		}
	}
	return false
}

// bounded proves rest + scale*a >= 0, where scale has the given sign.
func (p *prover) bounded(rest, scale Dim, a atom, positive bool) bool {
	holds := func(value Dim) bool { return p.nonNegative(rest.Add(scale.Mul(value))) }
	switch {
	case a.fn == funcFloorDiv:
		if a.b.terms != noTerms {
			return false
		}
		// x - (n-1) <= n * floordiv(x, n) <= x, and an integer above -1 is not negative.
		slack := a.b.Sub(Int(1))
		bound := a.a
		if positive {
			bound = bound.Sub(slack)
		}
		return p.nonNegative(rest.Mul(a.b).Add(scale.Mul(bound)).Add(slack))
	case a.fn == funcMax && positive, a.fn == funcMin && !positive:
		return holds(a.a) || holds(a.b)
	}
	return holds(a.a) && holds(a.b)
}

// allNonNegative proves that none of the atoms is negative.
func (p *prover) allNonNegative(atoms []atom) bool {
	return !slices.ContainsFunc(atoms, func(a atom) bool {
		switch a.fn {
		case "":
			return false
		case funcMax:
			return !p.nonNegative(a.a) && !p.nonNegative(a.b)
		}
		return !p.nonNegative(a.a) || !p.nonNegative(a.b)
	})
}
