package types

import (
	"cmp"
	"slices"
	"unique"
)

// A Dim is an integer that may depend on symbols, each of which stands for a number that is not
// negative. It is kept as a polynomial in a normal form, so == finds most equal dimensions, and
// never finds two equal that are not. The zero Dim is 0.
//
// Arithmetic that overflows, or that grows past a few thousand terms, gives a Dim that is not
// [Dim.Valid], as does all arithmetic on that.
type Dim struct {
	constant int64
	terms    unique.Handle[termList]
}

// The lists are interned, which is what makes a Dim comparable in constant time.
type (
	termList struct {
		term
		next   unique.Handle[termList]
		weight int // Nodes in the written form of this term and those after it.
	}
	factorList struct {
		atom
		next   unique.Handle[factorList]
		degree int // Counts this atom and those after it.
		weight int // Nodes in their written form.
	}
)

// A term is a coefficient times a sorted product of atoms.
type term struct {
	coefficient int64
	factors     unique.Handle[factorList]
}

// An atom is a symbol, or a function that the normal form cannot see into.
type atom struct {
	fn   dimFunc
	name string
	a, b Dim
}

// A dimFunc is a function of two dimensions, by its name in text.
type dimFunc string

// The functions in a [Dim].
const (
	funcFloorDiv  dimFunc = "floordiv"
	funcMin       dimFunc = "min"
	funcMax       dimFunc = "max"
	funcBroadcast dimFunc = "broadcast"

	funcInvalid dimFunc = "overflow"
)

// maxWeight bounds the weight of a dimension, which is the number of atoms in
// its written form. Without a bound, the weight could double at each step of
// arithmetic.
const maxWeight = 4096

var (
	noTerms   unique.Handle[termList]
	noFactors unique.Handle[factorList]

	// Any is Relay's "?". Type inference replaces it by a fresh symbol wherever a value has it.
	Any = Sym("?")

	invalid = Dim{terms: unique.Make(termList{term: term{1, product(atom{fn: funcInvalid})}, weight: maxWeight + 1})}
)

// Int returns a constant dimension.
func Int[T int | int64](n T) Dim { return Dim{constant: int64(n)} }

// Sym returns the dimension that is the named symbol.
func Sym(name string) Dim { return atom{name: name}.dim() }

// Const returns the value of d, if it is a constant.
func (d Dim) Const() (int64, bool) { return d.constant, d.terms == noTerms }

// Is reports whether d is the constant n.
func (d Dim) Is(n int64) bool { return d == Dim{constant: n} }

// Symbol returns the name of d, if it is one bare symbol.
func (d Dim) Symbol() (string, bool) {
	a, ok := d.atom()
	return a.name, ok && a.fn == ""
}

// Valid reports whether the arithmetic that made d stayed within its limits.
func (d Dim) Valid() bool { return d.weight() <= maxWeight }

// Add returns d + e.
func (d Dim) Add(e Dim) Dim {
	constant, ok := add(d.constant, e.constant)
	switch {
	case !ok || !d.Valid() || !e.Valid():
		return invalid
	case e.terms == noTerms:
		return Dim{constant, d.terms}
	case d.terms == noTerms:
		return Dim{constant, e.terms}
	}
	return sums.of(func(d, e Dim) Dim { return polynomial(append(d.list(), e.list()...)) }, d, e)
}

// Sub returns d - e.
func (d Dim) Sub(e Dim) Dim { return d.Add(e.Mul(Int(-1))) }

// Mul returns d * e.
func (d Dim) Mul(e Dim) Dim {
	switch {
	case d.Is(1):
		return e
	case e.Is(1):
		return d
	case d.terms == noTerms && e.terms == noTerms:
		return d.times(e.constant)
	}
	return products.of(expand, d, e)
}

// expand multiplies each term of d by each of e.
func expand(d, e Dim) Dim {
	switch {
	case e.terms == noTerms:
		return d.times(e.constant)
	case d.terms == noTerms:
		return e.times(d.constant)
	}
	left, right := d.list(), e.list()
	if !d.Valid() || !e.Valid() || len(left)*len(right) > maxWeight {
		return invalid
	}
	terms := make([]term, 0, len(left)*len(right))
	for _, s := range left {
		for _, t := range right {
			coefficient, ok := mul(s.coefficient, t.coefficient)
			if !ok {
				return invalid
			}
			terms = append(terms, term{coefficient, product(append(s.atoms(), t.atoms()...)...)})
		}
	}
	return polynomial(terms)
}

// times multiplies by a constant, which leaves the terms in their order.
func (d Dim) times(n int64) Dim {
	constant, ok := mul(d.constant, n)
	switch {
	case !ok || !d.Valid():
		return invalid
	case n == 0 || d.terms == noTerms:
		return Int(constant)
	}
	first := d.terms.Value()
	rest := Dim{terms: first.next}.times(n)
	if first.coefficient, ok = mul(first.coefficient, n); !ok || !rest.Valid() {
		return invalid
	}
	first.next = rest.terms
	return Dim{constant, unique.Make(first)}
}

func (d Dim) weight() int {
	if d.terms == noTerms {
		return 0
	}
	return d.terms.Value().weight
}

// list returns the terms of d in order, ending with its constant unless that is 0.
func (d Dim) list() []term {
	var terms []term
	for h := d.terms; h != noTerms; h = h.Value().next {
		terms = append(terms, h.Value().term)
	}
	if d.constant != 0 {
		terms = append(terms, term{coefficient: d.constant})
	}
	return terms
}

// atom returns the atom that d consists of, if it is no more than that.
func (d Dim) atom() (atom, bool) {
	if d.constant != 0 || d.terms == noTerms {
		return atom{}, false
	}
	t := d.terms.Value()
	f := t.factors.Value()
	return f.atom, t.coefficient == 1 && t.next == noTerms && f.next == noFactors
}

func (a atom) dim() Dim { return term{1, product(a)}.dim() }

func (t term) dim() Dim { return polynomial([]term{t}) }

func (t term) atoms() []atom {
	atoms := make([]atom, 0, t.first().degree)
	for h := t.factors; h != noFactors; h = h.Value().next {
		atoms = append(atoms, h.Value().atom)
	}
	return atoms
}

// product returns the interned list of the atoms, which it sorts in place.
func product(atoms ...atom) unique.Handle[factorList] {
	slices.SortFunc(atoms, compareAtoms)
	list := noFactors
	weight := 0
	for i, a := range slices.Backward(atoms) {
		weight += 1 + a.a.weight() + a.b.weight()
		list = unique.Make(factorList{a, list, len(atoms) - i, weight})
	}
	return list
}

// first returns the head of the factors of t, which is zero if it has none.
func (t term) first() factorList {
	if t.factors == noFactors {
		return factorList{}
	}
	return t.factors.Value()
}

// polynomial sorts terms and merges like ones.
func polynomial(terms []term) Dim {
	slices.SortFunc(terms, compareProducts)
	var d Dim
	for i := len(terms) - 1; i >= 0; i-- {
		t, ok := terms[i], true
		for ; ok && i > 0 && terms[i-1].factors == t.factors; i-- {
			t.coefficient, ok = add(t.coefficient, terms[i-1].coefficient)
		}
		weight := d.weight() + t.first().weight
		switch {
		case !ok || weight > maxWeight:
			return invalid
		case t.factors == noFactors:
			d.constant = t.coefficient
		case t.coefficient != 0:
			d.terms = unique.Make(termList{t, d.terms, weight})
		}
	}
	return d
}

// compareProducts orders terms by their atoms, with higher degrees first.
// Multiplying two terms by the same atom does not change their order, which the
// long division in [Dim.Quotient] relies on.
func compareProducts(s, t term) int {
	for s.factors != t.factors {
		a, b := s.first(), t.first()
		if a.degree != b.degree {
			return cmp.Compare(b.degree, a.degree)
		}
		if a.atom != b.atom {
			return compareAtoms(a.atom, b.atom)
		}
		s.factors, t.factors = a.next, b.next
	}
	return 0
}

func compareAtoms(a, b atom) int {
	if c := cmp.Or(cmp.Compare(a.fn, b.fn), cmp.Compare(a.name, b.name)); c != 0 {
		return c
	}
	return cmp.Or(compareDims(a.a, b.a), compareDims(a.b, b.b))
}

func compareDims(d, e Dim) int {
	if d.terms == e.terms {
		return cmp.Compare(d.constant, e.constant)
	}
	if d.terms == noTerms || e.terms == noTerms {
		return cmp.Compare(e.weight(), d.weight())
	}
	return slices.CompareFunc(d.list(), e.list(), func(s, t term) int {
		return cmp.Or(compareProducts(s, t), cmp.Compare(s.coefficient, t.coefficient))
	})
}

// add returns a + b, and reports whether it fits in an int64.
func add(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// mul returns a * b, and reports whether it fits in an int64.
func mul(a, b int64) (int64, bool) {
	if a == 0 || b == 0 {
		return 0, true
	}
	p := a * b
	return p, p/b == a && (p < 0) == ((a < 0) != (b < 0))
}
