package forest

import (
	"math"
	"slices"
)

// A node is one of the kernel's.
type node struct {
	feature   int32
	threshold float64
	links     [3]Link // For a feature that is NaN, at most the threshold, and above it.
}

// A splitter turns branches into nodes. The first node of a branch has the branch's own position, so
// that links keep their meaning, and any others are appended.
type splitter struct {
	narrow bool // Whether the data is float32.
	nodes  []node

	// These are of the branch in hand.
	feature int32
	missing Link
}

// split returns the first node of a branch.
func (s *splitter) split(b Branch) node {
	s.feature = int32(b.Feature)
	s.missing = b.False
	if b.MissingIsTrue || b.Test == NotEqual {
		s.missing = b.True
	}
	switch {
	case b.Test == Member:
		return s.among(sorted(b.Members), b.True, b.False)
	case b.Test == Equal:
		return s.among(sorted([]float64{b.Threshold}), b.True, b.False)
	case b.Test == NotEqual:
		return s.among(sorted([]float64{b.Threshold}), b.False, b.True)
	case math.IsNaN(b.Threshold):
		return s.always(b.False)
	case b.Test == Less:
		return s.below(b.Threshold, b.True, b.False)
	case b.Test == AtLeast:
		return s.below(b.Threshold, b.False, b.True)
	case b.Test == Greater:
		return s.atMost(b.Threshold, b.False, b.True)
	}
	return s.atMost(b.Threshold, b.True, b.False)
}

// sorted returns a set in rising order, without NaN, which nothing equals.
func sorted(set []float64) []float64 {
	set = slices.DeleteFunc(slices.Clone(set), math.IsNaN)
	slices.Sort(set)
	return set
}

// atMost tests x <= t. A threshold that the data's dtype cannot hold is rounded down, which changes no answer.
func (s *splitter) atMost(t float64, yes, no Link) node {
	if s.narrow {
		rounded := float32(t)
		if float64(rounded) > t {
			rounded = math.Nextafter32(rounded, float32(math.Inf(-1)))
		}
		t = float64(rounded)
	}
	return node{feature: s.feature, threshold: t, links: [3]Link{s.missing, yes, no}}
}

// below tests x < t.
func (s *splitter) below(t float64, yes, no Link) node {
	if math.IsInf(t, -1) {
		return s.always(no)
	}
	return s.atMost(math.Nextafter(t, math.Inf(-1)), yes, no)
}

// always follows one link for every number.
func (s *splitter) always(link Link) node { return s.atMost(0, link, link) }

// among tests whether x is in a sorted set, by a binary search.
func (s *splitter) among(set []float64, yes, no Link) node {
	if len(set) == 0 {
		return s.always(no)
	}
	search := func(part []float64) Link {
		if len(part) == 0 {
			return no
		}
		return s.add(s.among(part, yes, no))
	}
	middle := len(set) / 2
	notAbove := s.add(s.below(set[middle], search(set[:middle]), yes))
	return s.atMost(set[middle], notAbove, search(set[middle+1:]))
}

func (s *splitter) add(n node) Link {
	s.nodes = append(s.nodes, n)
	return Link(len(s.nodes) - 1)
}
