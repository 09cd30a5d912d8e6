// Package byteset does exact arithmetic on sets of addresses, such as those that strided views
// cover. A repeating pattern is kept as one, so the cost does not grow with the number of rows.
package byteset

import (
	"math"
	"slices"
	"sort"
)

// Limit is more than any address, and leaves room to add a few without overflow.
const Limit = 1 << 60

// A Set is a sorted list of disjoint bands, none of them empty. It is never changed.
type Set []band

// A band is the addresses x in [lo, hi) or, if it has a pattern, those for which
// (x - origin) mod period is in the pattern. It then spans at least one period.
type band struct {
	lo, hi         int64
	origin, period int64
	pattern        Set
}

// Range returns the addresses from lo up to hi, which must be greater.
func Range(lo, hi int64) Set { return Set{{lo: lo, hi: hi}} }

// Empty reports whether s has no address.
func (s Set) Empty() bool { return len(s) == 0 }

// A Calculator combines sets. Patterns whose periods have little in common must be written out
// to be combined, and each repeat that it writes comes out of Budget. Once that is negative, its
// results mean nothing.
type Calculator struct{ Budget int }

// An operation says whether an address is in the result.
type operation func(inA, inB bool) bool

// Union returns the addresses in a or b.
func (c *Calculator) Union(a, b Set) Set {
	switch {
	case a.Empty():
		return b
	case b.Empty() || a.surrounds(b):
		return a
	}
	return c.combine(a, b, func(inA, inB bool) bool { return inA || inB })
}

// Intersect returns the addresses in both a and b.
func (c *Calculator) Intersect(a, b Set) Set {
	return c.combine(a.near(b), b.near(a), func(inA, inB bool) bool { return inA && inB })
}

// Subtract returns the addresses in a but not in b.
func (c *Calculator) Subtract(a, b Set) Set {
	b = b.near(a)
	if a.Empty() || b.surrounds(a) {
		return nil
	}
	return c.combine(a, b, func(inA, inB bool) bool { return inA && !inB })
}

// Repeat returns the union of count copies of s, each a positive stride after the last, and
// whether any two of them meet. The set must not be empty, and count must be at least 2.
func (c *Calculator) Repeat(s Set, count, stride int64) (union Set, overlaps bool) {
	lo, hi := s[0].lo, s[len(s)-1].hi
	if stride >= hi-lo {
		return c.add(nil, band{lo, hi + (count-1)*stride, lo, stride, s.shifted(-lo)}), false
	}
	rest := s.shifted(stride) // Every copy but the first, found by doubling.
	for done := int64(1); done < count-1; {
		more := min(done, count-1-done)
		rest = c.Union(rest, rest.shifted(more*stride))
		done += more
	}
	// If any two copies meet, then so do the first and the one that is as far from it.
	return c.Union(s, rest), !c.Intersect(s, rest).Empty()
}

// near returns the bands of s that reach into the span of t.
func (s Set) near(t Set) Set {
	if t.Empty() {
		return nil
	}
	s = s[sort.Search(len(s), func(i int) bool { return s[i].hi > t[0].lo }):]
	return s[:sort.Search(len(s), func(i int) bool { return s[i].lo >= t[len(t)-1].hi })]
}

// surrounds is the common case of containment: s is one solid band around all of t.
func (s Set) surrounds(t Set) bool {
	return len(s) == 1 && s[0].pattern == nil && s[0].lo <= t[0].lo && t[len(t)-1].hi <= s[0].hi
}

func (s Set) shifted(by int64) Set {
	if by == 0 {
		return s
	}
	s = slices.Clone(s)
	for i, b := range s {
		s[i] = b.shifted(by)
	}
	return s
}

func (b band) shifted(by int64) band {
	b.lo += by
	b.hi += by
	b.origin += by
	return b
}

func (b band) clipped(lo, hi int64) band {
	b.lo = max(b.lo, lo)
	b.hi = min(b.hi, hi)
	return b
}

// combine sweeps over the stretches in which neither set passes from one band to another.
func (c *Calculator) combine(a, b Set, op operation) (out Set) {
	for lo := int64(math.MinInt64); (len(a) > 0 || len(b) > 0) && c.Budget >= 0; {
		x, xEnd := a.at(lo)
		y, yEnd := b.at(lo)
		hi := min(xEnd, yEnd)
		switch {
		case x.repeats() && y.repeats():
			out = c.addBoth(out, x.clipped(lo, hi), y.clipped(lo, hi), op)
		case x.repeats():
			out = c.addOne(out, x.clipped(lo, hi), op(true, y != nil), op(false, y != nil))
		case y.repeats():
			out = c.addOne(out, y.clipped(lo, hi), op(x != nil, true), op(x != nil, false))
		case op(x != nil, y != nil):
			out = c.add(out, band{lo: lo, hi: hi})
		}
		a = a.after(hi)
		b = b.after(hi)
		lo = hi
	}
	return out
}

// at returns the first band of s if it has begun by x, and where that next changes.
func (s Set) at(x int64) (b *band, until int64) {
	switch {
	case s.Empty():
		return nil, math.MaxInt64
	case s[0].lo > x:
		return nil, s[0].lo
	}
	return &s[0], s[0].hi
}

// after drops the first band of s if it has ended by x.
func (s Set) after(x int64) Set {
	if !s.Empty() && s[0].hi <= x {
		return s[1:]
	}
	return s
}

func (b *band) repeats() bool { return b != nil && b.pattern != nil }

// addOne adds the addresses in the span of b that are inside its pattern, outside it, or both.
func (c *Calculator) addOne(out Set, b band, inside, outside bool) Set {
	switch {
	case inside && outside:
		return c.add(out, band{lo: b.lo, hi: b.hi})
	case outside:
		b.pattern = c.Subtract(Range(0, b.period), b.pattern)
	case !inside:
		return out
	}
	if b.pattern.Empty() {
		return out
	}
	return c.add(out, b)
}

// addBoth combines two repeating bands of one span, over one common period if that is shorter.
func (c *Calculator) addBoth(out Set, x, y band, op operation) Set {
	lo := x.lo
	length := x.hi - x.lo
	window := length
	if factor := x.period / gcd(x.period, y.period); factor <= length/y.period {
		window = factor * y.period
	}
	longer := max(x.period, y.period)
	open := func(b band) Set {
		b = b.clipped(lo, lo+window).shifted(-lo)
		if b.period == longer {
			return c.addRepeats(nil, b)
		}
		return c.add(nil, b)
	}
	pattern := c.combine(open(x), open(y), op)
	switch {
	case pattern.Empty():
	case window < length:
		out = c.add(out, band{lo, x.hi, lo, window, pattern})
	default:
		for _, b := range pattern {
			out = c.add(out, b.shifted(lo))
		}
	}
	return out
}

// add appends a band that may be short or empty, and joins it to the last if it continues that.
func (c *Calculator) add(out Set, b band) Set {
	switch {
	case b.lo >= b.hi:
		return out
	case b.pattern == nil:
	case b.pattern.surrounds(Set{{hi: b.period}}):
		b = band{lo: b.lo, hi: b.hi}
	case b.hi-b.lo < b.period:
		return c.addRepeats(out, b)
	}
	if n := len(out); n > 0 && out[n-1].hi == b.lo && out[n-1].matches(b) {
		out[n-1].hi = b.hi
		return out
	}
	return append(out, b)
}

// addRepeats appends each repeat of the pattern of b.
func (c *Calculator) addRepeats(out Set, b band) Set {
	phase := ((b.lo-b.origin)%b.period + b.period) % b.period
	for start := b.lo - phase; start < b.hi && c.Budget >= 0; start += b.period {
		c.Budget -= len(b.pattern)
		for _, inner := range b.pattern {
			out = c.add(out, inner.shifted(start).clipped(b.lo, b.hi))
		}
	}
	return out
}

// matches reports whether two bands are written with the same pattern, in step.
func (b band) matches(other band) bool {
	if b.pattern == nil || other.pattern == nil {
		return b.pattern == nil && other.pattern == nil
	}
	return b.period == other.period && (b.origin-other.origin)%b.period == 0 &&
		slices.EqualFunc(b.pattern, other.pattern, func(x, y band) bool { return x.lo == y.lo && x.hi == y.hi && x.matches(y) })
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
