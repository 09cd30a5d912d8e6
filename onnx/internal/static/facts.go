package static

import (
	"maps"
	"math"
	"slices"

	"github.com/tenon/tenon/types"
)

// Facts holds lower bounds that the form of a dimension does not show: that the extent of a
// convolution's result is not negative, say.
type Facts struct {
	// Suppose is called with a dimension that is negative only if its symbols
	// are small. It reports whether the dimension may be assumed not to be
	// negative. If it says so, it must arrange to check that at run time. It may
	// be nil.
	Suppose func(d types.Dim) bool

	// least holds the known lower bounds. Each key is the varying part of a
	// dimension, as [split] gives it.
	least  map[types.Dim]int64
	proved map[types.Dim]bool
}

// dividendShortfall is how far below 0 a dividend may be able to go, and still be supposed not to.
// Exporters write the extent of a convolution's result as (n - window) / stride + 1.
const dividendShortfall = 1024

func newFacts() Facts { return Facts{least: map[types.Dim]int64{}, proved: map[types.Dim]bool{}} }

// Scope returns a function that forgets what has been assumed since, as at the end of a branch.
func (f *Facts) Scope() (end func()) {
	outer := f.least
	f.least = maps.Clone(outer)
	return func() { f.least = outer }
}

// split returns d as a part that is 0 where every symbol is, and a constant.
func split(d types.Dim) (varying types.Dim, constant int64) {
	constant, _ = d.Eval(func(string) (int64, bool) { return 0, true }) // Any constant would be sound.
	return d.Sub(types.Int(constant)), constant
}

// Assume records that d is not negative.
func (f *Facts) Assume(d types.Dim) {
	varying, constant := split(d)
	if known, ok := f.least[varying]; varying.Valid() && (!ok || known < -constant) {
		f.least[varying] = -constant
	}
}

// Natural reports whether d is known not to be negative.
func (f *Facts) Natural(d types.Dim) bool {
	if n, ok := d.Const(); ok {
		return n >= 0
	}
	varying, constant := split(d)
	if known, ok := f.least[varying]; ok && known >= -constant {
		return true
	}
	natural, ok := f.proved[d]
	if !ok {
		natural = zero.AtMost(d)
		f.proved[d] = natural
	}
	return natural
}

// Likely reports whether each of the dimensions is known not to be negative, or
// may be assumed not to be, and makes those assumptions. It assumes so only of
// a dimension that is negative just while its symbols are small, and then by no
// more than shortfall.
func (f *Facts) Likely(shortfall int64, dims ...types.Dim) bool {
	doubtful := slices.DeleteFunc(slices.Clone(dims), f.Natural)
	for _, d := range doubtful {
		if f.Suppose == nil || lowest(d, 0) < -shortfall || lowest(d, large) < 0 {
			return false
		}
	}
	for _, d := range doubtful {
		if !f.Suppose(d) {
			return false
		}
		f.Assume(d)
	}
	return true
}

// large is an extent at which windows, strides and margins no longer decide a sign.
const large = 1 << 12

// lowest estimates the least value of d, by trying a few scattered points at
// which each symbol is between low and 2 * low. It proves nothing.
func lowest(d types.Dim, low int64) int64 {
	least := int64(math.MaxInt64)
	for point := range uint32(16) {
		value, err := d.Eval(func(name string) (int64, bool) {
			hash := (point + 1) * 2654435761
			for i := range len(name) {
				hash = (hash ^ uint32(name[i])) * 16777619
				hash ^= hash >> 15
			}
			return low + int64(hash)%(low+1), true
		})
		if err != nil {
			return math.MinInt64
		}
		least = min(least, value)
	}
	return least
}

// Min returns the lesser of a and b.
func (f *Facts) Min(a, b types.Dim) types.Dim {
	switch {
	case f.Natural(b.Sub(a)):
		return a
	case f.Natural(a.Sub(b)):
		return b
	}
	return types.Min(a, b)
}

// Max returns the greater of a and b.
func (f *Facts) Max(a, b types.Dim) types.Dim {
	switch f.Min(a, b) {
	case a:
		return b
	case b:
		return a
	}
	return types.Max(a, b)
}

// Floored returns the greater of d and 0.
func (f *Facts) Floored(d types.Dim) types.Dim { return f.Max(d, zero) }

// Positive returns 1 where d is above 0, and otherwise 0.
func (f *Facts) Positive(d types.Dim) types.Dim { return f.Min(f.Floored(d), one) }
