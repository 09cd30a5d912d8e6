// Package order finds an order of independent steps that keeps few bytes live at once. It works on
// numbers, and knows nothing of the IR. Its effort is bounded, and the same on every machine.
package order

import (
	"cmp"
	"slices"
)

// A Step uses some buffers. Each is live from the first step that uses it to the last.
type Step struct {
	Needs []int // The steps that must come first, which are earlier in the list.
	Uses  []int // Each buffer once.
	// Overwrites lists the buffers whose bytes Uses[0] may take over, if they die as it is born.
	Overwrites []int
}

// A Buffer is some bytes, which may also be live before all the steps, or after them.
type Buffer struct {
	Size          int64
	Before, After bool
}

// Lowest returns an order of the steps with a peak that is plainly lower than their own, or nil.
//
// It starts from their own order or from a depth-first one, whichever is lower, and then searches
// for the best order of the steps around the peak, for as long as that helps.
func Lowest(steps []Step, buffers []Buffer) []int {
	p := problem{steps, buffers}
	order := make([]int, len(steps))
	for i := range order {
		order[i] = i
	}
	loads := p.loads(order)
	own := slices.Max(loads)
	enough := own - own/margin // A new order must be lower than this.
	floor := p.floor()
	if floor >= enough {
		return nil
	}
	if other := p.depthFirst(); slices.Max(p.loads(other)) < own {
		order = other
		loads = p.loads(other)
	}
	for range min(maxRounds, 1+maxEffort/len(steps)) {
		peak := slices.Index(loads, slices.Max(loads))
		begin := max(min(peak-windowLength/2, len(order)-windowLength), 0)
		if loads[peak] <= floor || !p.window(order, begin, min(begin+windowLength, len(order))).lower() {
			break
		}
		loads = p.loads(order)
	}
	if slices.Max(loads) >= enough {
		return nil
	}
	return order
}

const (
	maxRounds = 128
	maxEffort = 1 << 20 // Rounds times steps.
	// A new order must lower the peak by more than 1/margin of it, because the order that a program was
	// written in tends to be good for the cache.
	margin = 128
)

type problem struct {
	steps   []Step
	buffers []Buffer
}

// floor returns a peak that no order is below: the most that one step needs for its own buffers.
func (p problem) floor() (floor int64) {
	for _, s := range p.steps {
		var load int64
		for i, b := range s.Uses {
			if i > 0 || len(s.Overwrites) == 0 {
				load += p.buffers[b].Size
			}
		}
		floor = max(floor, load)
	}
	return floor
}

// intervals returns the first and the last position at which each buffer is live.
func (p problem) intervals(order []int) (first, last []int) {
	first = slices.Repeat([]int{len(order)}, len(p.buffers))
	last = make([]int, len(p.buffers))
	for at, step := range order {
		for _, b := range p.steps[step].Uses {
			first[b] = min(first[b], at)
			last[b] = at
		}
	}
	for b, buffer := range p.buffers {
		if buffer.Before {
			first[b] = -1
		}
		if buffer.After {
			last[b] = len(order)
		}
	}
	return first, last
}

// loads returns the bytes that are live at each position of an order.
func (p problem) loads(order []int) []int64 {
	first, last := p.intervals(order)
	loads := make([]int64, len(order))
	live := int64(0)
	for _, b := range p.buffers {
		if b.Before {
			live += b.Size
		}
	}
	for at, step := range order {
		load, change := p.take(step, func(b int) bool { return first[b] == at }, func(b int) bool { return last[b] == at })
		loads[at], live = live+load, live+change
	}
	return loads
}

// take returns the bytes that a step adds while it runs, and once it has run.
func (p problem) take(step int, born, dies func(buffer int) bool) (load, change int64) {
	s := &p.steps[step]
	for _, b := range s.Uses {
		if born(b) {
			load += p.buffers[b].Size
		}
		if dies(b) {
			change -= p.buffers[b].Size
		}
	}
	change += load
	if slices.ContainsFunc(s.Overwrites, dies) && born(s.Uses[0]) {
		load -= p.buffers[s.Uses[0]].Size
	}
	return load, change
}

// depthFirst returns an order in which each step comes just before the first that needs it. Among the steps
// that one needs, the first is the one whose peak most exceeds the result that it leaves, as in Sethi and
// Ullman's ordering of expressions.
func (p problem) depthFirst() []int {
	needs := make([][]int, len(p.steps))
	peaks := make([]int64, len(p.steps))
	leaves := make([]int64, len(p.steps))
	needed := make([]bool, len(p.steps))
	for i, s := range p.steps {
		needs[i] = slices.Clone(s.Needs)
		slices.SortStableFunc(needs[i], func(a, b int) int { return cmp.Compare(peaks[b]-leaves[b], peaks[a]-leaves[a]) })
		if len(s.Uses) > 0 {
			leaves[i] = p.buffers[s.Uses[0]].Size
		}
		var held int64
		for _, need := range needs[i] {
			peaks[i] = max(peaks[i], held+peaks[need])
			held += leaves[need]
			needed[need] = true
		}
		peaks[i] = max(peaks[i], held+leaves[i])
	}
	var order, stack []int
	seen := make([]bool, len(p.steps))
	for root := range p.steps {
		if !needed[root] {
			stack = append(stack, root)
		}
		for len(stack) > 0 {
			top := stack[len(stack)-1]
			if len(needs[top]) == 0 {
				order = append(order, top)
				stack = stack[:len(stack)-1]
				continue
			}
			next := needs[top][0]
			needs[top] = needs[top][1:]
			if !seen[next] {
				seen[next] = true
				stack = append(stack, next)
			}
		}
	}
	return order
}
