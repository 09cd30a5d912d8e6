package packing

import (
	"math"
	"slices"
)

// noOffset is the low of a buffer that has been placed, and the floor of a section
// with no unplaced buffer. It is higher than any offset.
const noOffset = math.MaxInt64 / 2

// A state is a partial placement, built from the bottom up, with the bounds
// that it implies for the unplaced buffers. A buffer's low is the least offset
// that it can still have. A section's floor is the least low among its unplaced
// buffers. Every change goes on a trail, so that backtracking can undo it.
//
// In any placement, the buffers can be lowered until each is pinned, or rests
// on offset 0 or on another buffer. So there are only two cases for a buffer
// that has nothing lower around it. Either it lies where it would rest now, or
// it waits, to rest on a neighbour that is not placed yet.
type state struct {
	*graph
	// layers hold the same buffers at different sizes, and one stacking must fit
	// in them all. The search branches on the first layer.
	layers []*layer
	// plain is true without pins, gaps or uneven alignments.
	plain bool

	waiting  []int64   // By buffer: 1 or 0.
	crossing []int64   // By section: the unplaced buffers that are in both it and the next.
	failures []float64 // By section: how often the search has failed there, halved at each restart.
	trail    []change  // What to undo, oldest first.
	steps    int       // The work done so far.
}

type layer struct {
	*problem
	capacity int64

	// By buffer.
	offsets []int64 // Where it was last placed.
	rest    []int64 // Where it would come to rest on those that are placed.
	low     []int64 // The least offset that it can have: more than rest only if it waits or is pinned.

	// By section, of the unplaced buffers.
	floor   []int64 // The least low.
	witness []int32 // A buffer whose low was the floor when last seen.
	total   []int64 // The bytes that are still to be placed.
}

type change struct {
	at  *int64
	old int64
}

func newState(g *graph, problems ...*problem) state {
	p := problems[0]
	s := state{
		graph: g, plain: !p.gapped, waiting: make([]int64, len(p.buffers)),
		crossing: make([]int64, len(p.load)), failures: make([]float64, len(p.load)), steps: g.edges,
	}
	for _, b := range p.live {
		s.plain = s.plain && !p.buffers[b].Pinned && p.buffers[b].align() == p.padding
		for t := p.spans[b].from; t+1 < p.spans[b].to; t++ {
			s.crossing[t]++
		}
	}
	for _, p := range problems {
		l := &layer{
			problem: p, offsets: p.alone(), rest: make([]int64, len(p.buffers)), low: p.alone(),
			floor: make([]int64, len(p.load)), witness: make([]int32, len(p.load)), total: slices.Clone(p.load),
		}
		for t, members := range g.members {
			l.floor[t], l.witness[t] = l.lowestOf(members, 0)
		}
		s.layers = append(s.layers, l)
	}
	return s
}

func (s *state) set(at *int64, value int64) {
	s.trail = append(s.trail, change{at, *at})
	*at = value
}

func (s *state) undoTo(mark int) {
	s.steps += 2 * (len(s.trail) - mark)
	for _, c := range slices.Backward(s.trail[mark:]) {
		*c.at = c.old
	}
	s.trail = s.trail[:mark]
}

// lowestOf returns the least low among some buffers, and a buffer that has it.
// None of the lows may be less than floor, so it stops at the first that equals
// it.
func (l *layer) lowestOf(buffers []int32, floor int64) (low int64, witness int32) {
	low, witness = noOffset, buffers[0]
	for _, b := range buffers {
		if l.low[b] < low {
			low, witness = l.low[b], b
			if low == floor {
				break
			}
		}
	}
	return low, witness
}

// onTop returns the least offset that b can have if it lies above a, and a is
// at the given offset.
func (s *state) onTop(l *layer, a int32, offset int64, b int32) int64 {
	if s.plain {
		return offset + l.size[a]
	}
	distance, _ := l.distance(a, b)
	return roundUp(offset+distance, l.buffers[b].align())
}

// canSink reports whether b can change places with whatever lies beneath it and
// within its span.
//
// The padding of the topmost buffer may reach past the capacity. If b could be
// the only buffer with enough padding to use that room, then moving it down
// might not fit.
func (s *state) canSink(b int32) bool {
	l := s.layers[0]
	overhang := roundUp(l.capacity, l.padding) - l.capacity
	return s.plain && (overhang == 0 || l.size[b]-l.buffers[b].Size < overhang)
}

// place puts b at its low, beneath all its unplaced neighbours, and reports whether they may still fit.
func (s *state) place(b int32) bool {
	first := s.layers[0]
	for t := first.spans[b].from; t+1 < first.spans[b].to; t++ {
		s.set(&s.crossing[t], s.crossing[t]-1)
	}
	for _, n := range s.neighbours[b] {
		// A waiting neighbour may now rest on b, and so stops waiting. The
		// exception is one that has already failed at b's offset and could change
		// places with b, since it would fail on top of b too.
		if s.waiting[n] == 1 && (!s.canSink(n) || first.spans[n] != first.spans[b] || first.rest[n] != first.low[b]) {
			s.set(&s.waiting[n], 0)
		}
	}
	for _, l := range s.layers {
		if !s.placeIn(l, b) {
			return false
		}
	}
	return true
}

func (s *state) placeIn(l *layer, b int32) bool {
	offset, changed := l.low[b], l.spans[b]
	if offset+l.buffers[b].Size > l.capacity {
		return false
	}
	l.offsets[b] = offset
	s.set(&l.low[b], noOffset)
	for _, c := range l.pieces[b] {
		for t := c.from; t < c.to; t++ {
			s.set(&l.total[t], l.total[t]-(c.end-c.begin))
		}
	}
	s.steps += 2 * len(s.neighbours[b])
	for _, n := range s.neighbours[b] {
		if l.low[n] == noOffset {
			continue
		}
		rest := s.onTop(l, b, offset, n)
		if rest > l.rest[n] {
			s.set(&l.rest[n], rest)
		}
		if rest > l.low[n] {
			if !s.plain && l.buffers[n].Pinned {
				return false
			}
			s.set(&l.low[n], rest)
			changed = changed.union(l.spans[n])
		}
	}
	return s.updateFloors(l, changed)
}

// postpone makes b wait for an unplaced neighbour to rest on, and reports whether all may still fit.
func (s *state) postpone(b int32) bool {
	if s.layers[0].buffers[b].Pinned {
		return false
	}
	s.set(&s.waiting[b], 1)
	// Lifting b gains nothing unless some neighbour could use the room that b
	// would take where it rests now.
	inTheWay := false
	for _, l := range s.layers {
		s.steps += len(s.neighbours[b])
		low := int64(noOffset)
		for _, n := range s.neighbours[b] {
			if l.low[n] != noOffset {
				low = min(low, s.onTop(l, n, l.low[n], b))
				inTheWay = inTheWay || l.low[n] < l.rest[b]+l.size[b]
			}
		}
		if low == noOffset {
			return false
		}
		if l == s.layers[0] { // Gaps can make the distance 0.
			low = max(low, l.low[b]+l.buffers[b].align())
		}
		s.set(&l.low[b], max(low, l.low[b]))
		if !s.updateFloors(l, l.spans[b]) {
			return false
		}
	}
	return inTheWay
}

// updateFloors recomputes the floors of some sections. It reports whether each
// section still has room for its unplaced bytes, between its floor and the
// capacity.
func (s *state) updateFloors(l *layer, within span) bool {
	s.steps += int(within.to - within.from)
	ceiling := roundUp(l.capacity, l.padding)
	for t := within.from; t < within.to; t++ {
		if l.low[l.witness[t]] == l.floor[t] {
			continue
		}
		s.steps += len(s.members[t])
		var floor int64
		floor, l.witness[t] = l.lowestOf(s.members[t], l.floor[t])
		if floor == l.floor[t] {
			continue
		}
		s.set(&l.floor[t], floor)
		if floor != noOffset && floor+l.total[t] > ceiling {
			s.failures[t]++
			return false
		}
	}
	return true
}
