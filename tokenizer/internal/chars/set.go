package chars

import (
	"cmp"
	"slices"
	"unicode"
)

// A Range is the code points from First to Last, inclusive.
type Range struct{ First, Last rune }

// A Set is ranges in ascending order, none of which touches another.
type Set []Range

// Has reports whether a character is in the set.
func (s Set) Has(r rune) bool {
	low, high := 0, len(s)
	for low < high {
		middle := (low + high) / 2
		switch {
		case r < s[middle].First:
			high = middle
		case r > s[middle].Last:
			low = middle + 1
		default:
			return true
		}
	}
	return false
}

// Test returns a function like Has, which is faster for ASCII.
func (s Set) Test() func(rune) bool {
	var ascii [unicode.MaxASCII + 1]bool
	for r := range ascii {
		ascii[r] = s.Has(rune(r))
	}
	return func(r rune) bool {
		if r <= unicode.MaxASCII {
			return ascii[r]
		}
		return s.Has(r)
	}
}

// Union returns the characters that are in any of the sets.
func Union(sets ...Set) Set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b Range) int { return cmp.Compare(a.First, b.First) })
	var union Set
	for _, r := range all {
		if last := len(union) - 1; last >= 0 && r.First <= union[last].Last+1 {
			union[last].Last = max(union[last].Last, r.Last)
		} else {
			union = append(union, r)
		}
	}
	return union
}

// Complement returns the characters that are not in the set.
func (s Set) Complement() Set {
	var gaps Set
	next := rune(0)
	for _, r := range s {
		if next < r.First {
			gaps = append(gaps, Range{next, r.First - 1})
		}
		next = r.Last + 1
	}
	if next <= unicode.MaxRune {
		gaps = append(gaps, Range{next, unicode.MaxRune})
	}
	return gaps
}

// Intersect returns the characters that are in both sets.
func (s Set) Intersect(other Set) Set {
	return Union(s.Complement(), other.Complement()).Complement()
}

func fromTable(table *unicode.RangeTable) Set {
	var set Set
	add := func(first, last, stride rune) {
		for r := first; r <= last; r += stride {
			set = append(set, Range{r, r})
		}
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return Union(set)
}
