package packing

import (
	"cmp"
	"math/bits"
	"slices"
)

// A Stacking is a placement without its sizes: it says only which buffers lie beneath which. For
// any sizes, putting each buffer on the highest top among those Below it gives no overlap.
type Stacking struct {
	Order []int   // Every buffer, after those beneath it.
	Below [][]int // At most twice as many entries in all as there are buffers.
}

// Offsets returns the placement that the stacking gives to buffers of these sizes, and its height.
func (s Stacking) Offsets(sizes []int64) (offsets []int64, height int64) {
	offsets = make([]int64, len(sizes))
	for _, i := range s.Order {
		for _, below := range s.Below[i] {
			offsets[i] = max(offsets[i], offsets[below]+sizes[below])
		}
		height = max(height, offsets[i]+sizes[i])
	}
	return offsets, height
}

// stack returns the stacking of a placement of buffers that have no gaps, and of which none is
// empty. At the same sizes it is no higher than the placement.
func stack(p *problem, offsets []int64) Stacking {
	n := len(offsets)
	s := Stacking{Order: make([]int, n), Below: make([][]int, n)}
	for i := range s.Order {
		s.Order[i] = i
	}
	slices.SortFunc(s.Order, func(i, j int) int { return cmp.Or(cmp.Compare(offsets[i], offsets[j]), cmp.Compare(i, j)) })
	rank := make([]int, n)
	for r, b := range s.Order {
		rank[b] = r
	}
	// Sweep through time. As each buffer starts, link it to the live buffers
	// just below and just above it. Its order with any others follows by
	// transitivity.
	live := newRankSet(n)
	ending := p.byEnd
	for _, b := range p.byStart {
		for ; p.spans[ending[0]].to <= p.spans[b].from; ending = ending[1:] {
			live.set(rank[ending[0]], false)
		}
		if r, ok := live.nearest(rank[b], downwards); ok {
			s.Below[b] = append(s.Below[b], s.Order[r])
		}
		if r, ok := live.nearest(rank[b], upwards); ok {
			s.Below[s.Order[r]] = append(s.Below[s.Order[r]], int(b))
		}
		live.set(rank[b], true)
	}
	return s
}

// A rankSet is a set of small numbers: a binary tree whose nodes say if any lies beneath them.
type rankSet []bool

// A direction is the way to look in a [rankSet]. Its value is the lowest bit of
// the index of the child on that side.
type direction int

const (
	downwards direction = iota
	upwards
)

func newRankSet(n int) rankSet { return make(rankSet, 2<<bits.Len(uint(n))) }

func (s rankSet) set(rank int, member bool) {
	for node := len(s)/2 + rank; node > 0 && s[node] != member; node /= 2 {
		s[node] = member
		member = member || s[node^1]
	}
}

// nearest returns the member that is closest to rank in a direction, if there
// is one.
func (s rankSet) nearest(rank int, towards direction) (int, bool) {
	side := int(towards)
	node := len(s)/2 + rank
	for node > 1 && (node&1 == side || !s[node^1]) {
		node /= 2
	}
	if node == 1 {
		return 0, false
	}
	for node ^= 1; node < len(s)/2; {
		node = 2*node + 1 - side
		if !s[node] {
			node ^= 1
		}
	}
	return node - len(s)/2, true
}
