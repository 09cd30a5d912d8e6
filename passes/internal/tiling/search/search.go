package search

import (
	"cmp"
	"slices"
)

const (
	maxIterations = 4096 // Of a loop and the one around it, multiplied.
	maxRework     = 8    // How many times its tasks' work a loop may do, in borders.
	maxLength     = 32   // The tasks in a loop that is not uniform.
	totalLength   = 2048 // In a program with more steps than this, loops are shorter in proportion.
)

// Fit returns the quickest plan that it finds within a budget, or else the lowest. It may change p.
//
// A plan is a path from the first step to the last, whose edges are single steps and loops. So the
// best plan for the first j steps is the best for some i of them, and then one edge.
func Fit(p Program, budget int64) Plan {
	unflatten(p)
	plan, _ := fit(p, budget, maxIterations, true)
	if plan.Peak > budget { // Parts of it may be tiled more finely than its peak calls for.
		if quicker, _ := fit(p, plan.Peak, maxIterations, true); quicker.Peak <= plan.Peak {
			return quicker
		}
	}
	return plan
}

type search struct {
	Program
	budget     int64
	iterations int
	strides    strides

	loads, scratches []int64 // By step.
	crossing         []int64 // The bytes that are live from before a step.
	costs            []cost
	splits           [][]*split // By step and axis.
	sliceScratches   map[scratchKey]int64

	best []path // By its number of steps.

	order   []int // For measuring.
	changes []int64
}

// A path is a plan for the first steps, by its last edge.
type path struct {
	peak    int64
	time    float64
	begin   int
	slicing slicing // Zero for a single step.
	inner   []Loop
}

// fit is [Fit] with a bound on the iterations of a loop, and also returns the plan's time. If nest is set, it
// tries uniform loops too, which may have others inside them.
func fit(p Program, budget int64, iterations int, nest bool) (Plan, float64) {
	n := len(p.Tasks)
	s := &search{
		Program: p, budget: budget, iterations: iterations, strides: stridesOf(p),
		splits: make([][]*split, n), sliceScratches: map[scratchKey]int64{}, best: make([]path, n+1),
	}
	s.measureSteps()
	w := &sweep{search: s, uses: make([]use, len(p.Buffers))}
	var spans map[int][]int
	if nest {
		spans = s.spans()
	}
	length := max(min(maxLength, maxLength*totalLength/max(n, 1)), 2)
	excess := -maxLength
	for end := 1; end <= n; end++ {
		step := end - 1
		s.best[end] = s.extend(step, s.loads[step], s.costs[step].time())
		if s.loads[step] > budget {
			excess = step
		}
		if s.Tasks[step].Follows && excess >= end-length {
			w.tryLoops(end, max(end-length, 0), excess)
		}
		for _, begin := range spans[end] {
			w.tryUniform(begin, end)
		}
	}
	plan := Plan{Peak: s.best[n].peak}
	for end := n; end > 0; end = s.best[end].begin {
		if edge := s.best[end]; edge.slicing != (slicing{}) {
			w.growTo(edge.slicing, edge.begin)
			loop := w.loop()
			loop.Nested = edge.inner
			plan.Loops = append(plan.Loops, loop)
		}
	}
	slices.Reverse(plan.Loops)
	return plan, s.best[n].time
}

// extend returns the best path to a step, followed by an edge.
func (s *search) extend(begin int, peak int64, time float64) path {
	return path{peak: max(s.best[begin].peak, peak), time: s.best[begin].time + time, begin: begin}
}

// beats reports whether p is better than q: less over the budget, or else quicker.
func (s *search) beats(p, q path) bool {
	return cmp.Or(cmp.Compare(max(p.peak, s.budget), max(q.peak, s.budget)), cmp.Compare(p.time, q.time)) < 0
}

// offer makes the loop that has been grown the last edge of its path, if that is the best so far.
func (s *sweep) offer(peak int64, time float64, inner []Loop) {
	if p := s.extend(s.begin, peak, time); s.beats(p, s.best[s.end]) {
		p.slicing = s.slicing
		p.inner = inner
		s.best[s.end] = p
	}
}

// tryLoops offers the loops that end at the step end, begin no earlier than the step earliest, and include the
// step excess, which is the latest one that is over the budget.
func (s *sweep) tryLoops(end, earliest, excess int) {
	for axis, n := range s.Tasks[end-1].result().Shape {
		if s.splitOf(end-1, axis) == nil {
			continue
		}
		for _, rows := range sliceSizes(n, s.iterations) {
			for ok := s.start(slicing{end: end, axis: axis, rows: rows}); ok && s.begin > earliest && s.canGrow(); {
				sliced := s.grow()
				ok = s.work <= maxRework*s.plainWork
				least := s.extend(s.begin, s.crossing[end], s.time)
				if ok && sliced && s.begin <= excess && s.beats(least, s.best[end]) {
					s.offer(s.footprint().peak(), s.time, nil)
				}
			}
		}
	}
}

func (s *sweep) growTo(sh slicing, begin int) bool {
	ok := s.start(sh)
	for ok && s.begin > begin {
		s.grow()
	}
	return ok
}

// sliceSizes returns the numbers of rows that are worth trying, for an axis of n: round numbers, and
// those that divide it into a few equal slices.
func sliceSizes(n, iterations int) []int {
	var sizes []int
	for rows := 1; rows < n; rows *= 2 {
		sizes = append(sizes, rows, 3*rows)
	}
	for _, count := range []int{2, 3, 4, 5, 7, 8} {
		sizes = append(sizes, ceilDiv(n, count))
	}
	slices.SortFunc(sizes, func(a, b int) int { return cmp.Compare(b, a) })
	return slices.DeleteFunc(slices.Compact(sizes), func(rows int) bool { return rows >= n || ceilDiv(n, rows) > iterations })
}

func (s *search) splitOf(step, axis int) *split {
	if s.splits[step] == nil {
		for axis := range s.Tasks[step].result().Shape {
			s.splits[step] = append(s.splits[step], splitAlong(&s.Tasks[step], axis))
		}
	}
	return s.splits[step][axis]
}
