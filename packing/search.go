package packing

import (
	"context"
	"math/bits"
	"math/rand/v2"
)

// A search decides, depth first, whether the buffers fit in their layers'
// capacities. It branches at the section that has failed most often and has the
// fewest choices. It is meant to be restarted often: each attempt tries buffers
// in another order, and remembers the sections in which earlier attempts
// failed.
//
// Its floating-point arithmetic never adds to a product. Some processors would
// fuse the two into one rounding, and the search would then differ between
// machines.
type search struct {
	state
	random *rand.Rand

	ctx        context.Context
	preference []float64 // By buffer.
	bySlack    bool      // Prefer a tight section to one with few choices.
	nodesLeft  int
	stepLimit  int
}

func newSearch(g *graph, random *rand.Rand, layers ...*problem) *search {
	return &search{state: newState(g, layers...), random: random, preference: make([]float64, len(layers[0].buffers))}
}

type outcome int

const (
	undecided outcome = iota
	fits
	doesNotFit
)

// decide makes attempts for about maxSteps.
func (s *search) decide(ctx context.Context, capacities []int64, maxSteps int) outcome {
	result, limit := undecided, s.steps+maxSteps
	for i := 1; result == undecided && s.steps < limit && ctx.Err() == nil; i++ {
		result = s.attempt(ctx, capacities, luby(i), limit-s.steps)
	}
	return result
}

// attempt searches for about as long as it would take to place every buffer 4×effort times, and
// for no more than about maxSteps. If they fit, each layer's offsets say how.
func (s *search) attempt(ctx context.Context, capacities []int64, effort, maxSteps int) outcome {
	for k, l := range s.layers {
		l.capacity = capacities[k]
		if l.peak > roundUp(l.capacity, l.padding) {
			return doesNotFit
		}
	}
	p := s.layers[0]
	s.steps += 10 * len(p.live)
	s.ctx = ctx
	s.nodesLeft = 4*effort*len(p.live) + 16
	s.stepLimit = s.steps + maxSteps
	s.bySlack = s.random.IntN(4) == 0
	inSections := s.random.IntN(2) == 0
	for _, b := range p.live {
		length := p.lifetime(b)
		if inSections {
			length = float64(p.spans[b].to - p.spans[b].from)
		}
		s.preference[b] = length * float64(3000+s.random.IntN(1000))
	}
	for t := range s.failures {
		s.failures[t] /= 2
	}
	defer s.undoTo(0)
	switch {
	case s.solve(p.everywhere()):
		return fits
	case s.nodesLeft < 0:
		return undecided
	}
	return doesNotFit
}

// luby returns term i, counting from 1, of the Luby sequence 1, 1, 2, 1, 1, 2,
// 4, 1, .... Restarts of those lengths are within a logarithmic factor of the
// best fixed length, whatever that is.
func luby(i int) int {
	for i&(i+1) != 0 {
		i -= 1<<(bits.Len(uint(i))-1) - 1
	}
	return (i + 1) / 2
}

// solve places the buffers that lie in part, and reports whether they fit. No
// unplaced buffer may cross either end of part.
//
// It picks a section and a buffer that could lie on that section's floor. It
// first tries placing the buffer there. If that fails, it postpones the buffer,
// and picks again.
func (s *search) solve(part span) bool {
	l := s.layers[0]
	for {
		for part.from < part.to && l.floor[part.from] == noOffset {
			part.from++
		}
		for part.from < part.to && l.floor[part.to-1] == noOffset {
			part.to--
		}
		if part.from == part.to {
			return true
		}
		s.nodesLeft--
		if s.nodesLeft < 0 || s.steps > s.stepLimit || s.ctx.Err() != nil {
			s.nodesLeft = -1
			return false
		}
		t := s.hardestSection(part)
		if joined := s.joinedTo(t); joined != part {
			// No unplaced buffer joins the three parts, so they are independent.
			// If one fails, another placement of the others would not help.
			return s.solve(joined) && s.solve(span{part.from, joined.from}) && s.solve(span{joined.to, part.to})
		}
		b := s.bestCandidate(t, part)
		if s.waiting[b] == 1 {
			if !s.postpone(b) {
				s.failures[t]++
				return false
			}
			continue
		}
		mark := len(s.trail)
		if s.place(b) && s.solve(part) {
			return true
		}
		s.undoTo(mark)
		if s.nodesLeft < 0 || s.spansWholePart(b, part) || !s.postponeEquivalents(b, t) {
			return false
		}
	}
}

// spansWholePart reports whether b covers all of part, and can sink to its
// bottom. If the part has any solution, it then has one with b lowest, so no
// other choice need be tried.
func (s *search) spansWholePart(b int32, part span) bool {
	return s.layers[0].spans[b] == part && s.canSink(b)
}

// joinedTo returns the sections that unplaced buffers connect to t.
func (s *search) joinedTo(t int32) span {
	joined := span{t, t + 1}
	for joined.from > 0 && s.crossing[joined.from-1] > 0 {
		joined.from--
	}
	for s.crossing[joined.to-1] > 0 {
		joined.to++
	}
	return joined
}

// hardestSection chooses the section to branch on: the one with the most
// failures for its freedom. It looks only in valleys, which are runs of
// sections with one floor and no lower floor on either side. A buffer that can
// lie on such a floor has no neighbour that could lie lower.
func (s *search) hardestSection(part span) int32 {
	floor := s.layers[0].floor
	s.steps += 2 * int(part.to-part.from)
	hardest, most := part.from, -1.0
	for from, to := part.from, part.from; from < part.to; from = to {
		for to++; s.crossing[to-1] > 0 && floor[to] == floor[from]; {
			to++
		}
		if floor[from] == noOffset ||
			from > part.from && s.crossing[from-1] > 0 && floor[from-1] < floor[from] ||
			s.crossing[to-1] > 0 && floor[to] < floor[from] {
			continue
		}
		for t := from; t < to; t++ {
			if hardness := (s.failures[t] + 1) / s.freedom(t); hardness > most {
				hardest, most = t, hardness
			}
		}
	}
	return hardest
}

// freedom estimates the number of choices at the floor of a section.
func (s *search) freedom(t int32) float64 {
	slack := 1.0
	for _, l := range s.layers {
		slack = min(slack, float64(max(l.capacity-l.floor[t]-l.total[t], 0))/float64(l.capacity))
	}
	if s.bySlack {
		return slack + 0.01
	}
	choices, l := 0, s.layers[0]
	if slack > 0 {
		choices++ // It may be left empty.
	}
	s.steps += len(s.members[t])
	for _, b := range s.members[t] {
		if l.low[b] == l.floor[t] && s.waiting[b] == 0 {
			choices++
		}
	}
	return float64(choices) + slack + 0.01
}

// bestCandidate returns a buffer whose low is the floor of section t. It
// returns one that is waiting only if all such buffers are.
func (s *search) bestCandidate(t int32, part span) int32 {
	l := s.layers[0]
	best := int32(-1)
	for _, b := range s.members[t] {
		switch {
		case l.low[b] != l.floor[t]:
		case s.waiting[b] == 0 && (s.spansWholePart(b, part) || !s.plain && l.buffers[b].Pinned):
			return b
		case best < 0 || s.waiting[b] < s.waiting[best] || s.waiting[b] == s.waiting[best] && s.preference[b] > s.preference[best]:
			best = b
		}
	}
	return best
}

// postponeEquivalents postpones b, which is in section t, and every buffer with
// the same span, sizes and low. Placing one of those would fail just as placing
// b did.
func (s *search) postponeEquivalents(b, t int32) bool {
	first := s.layers[0]
	low := first.low[b]
	if !s.postpone(b) {
		return false
	}
	for _, other := range s.members[t] {
		equivalent := s.plain && first.low[other] == low && s.waiting[other] == 0 && first.spans[other] == first.spans[b] &&
			first.buffers[other].Size == first.buffers[b].Size
		for _, l := range s.layers {
			equivalent = equivalent && l.size[other] == l.size[b]
		}
		if equivalent && !s.postpone(other) {
			return false
		}
	}
	return true
}
