package search

import (
	"slices"
)

// A uniform loop has no borders to compute twice, so it can be of any length: it may run a whole
// network on one item of a batch. Its body is then a program of its own, which can be tiled again.

// spans returns where uniform loops are worth trying: for each step that one may end at, the steps that it may
// begin at. Such a loop covers all that is over the budget in a run of tasks, and extends each way to a
// point between steps where few bytes are live.
func (s *search) spans() map[int][]int {
	spans := map[int][]int{}
	if len(s.loads) == 0 {
		return spans
	}
	high := max(s.budget, slices.Max(s.loads)/16)
	for begin, end := 0, 1; begin < len(s.Tasks); begin, end = end, end+1 {
		for end < len(s.Tasks) && s.Tasks[end].Follows {
			end++
		}
		first, last := end, begin
		for step := begin; step < end; step++ {
			if s.loads[step] > high {
				first = min(first, step)
				last = step + 1
			}
		}
		if last-first > 1 {
			begins := s.narrowPoints(first, begin, -1)
			for _, at := range s.narrowPoints(last, end, 1) {
				spans[at] = begins
			}
		}
	}
	return spans
}

// narrowPoints returns a few points between steps, from near to far, where a loop might begin or end: the
// first at which few bytes are live, and the two at which the fewest are.
func (s *search) narrowPoints(near, far, direction int) []int {
	var records []int
	for at := near; at != far+direction; at += direction {
		if len(records) == 0 || s.crossing[at] < s.crossing[records[len(records)-1]] {
			records = append(records, at)
		}
	}
	first := slices.IndexFunc(records, func(at int) bool { return s.crossing[at] <= s.budget/8 })
	if narrowest := max(len(records)-2, 0); first >= 0 && first < narrowest {
		return append(records[first:first+1], records[narrowest:]...)
	}
	return records[max(len(records)-2, 0):]
}

// tryUniform offers the uniform loop with the largest slices that fit. If none do, the smallest are tiled.
func (s *sweep) tryUniform(begin, end int) {
	result := s.Tasks[end-1].result()
	axis := leadingAxis(result, s.Buffers[result.Buffer].Len)
	if axis == Whole {
		return
	}
	n := result.Shape[axis]
	var finest slicing
	for count := 2; count <= min(n, s.iterations); count++ {
		if n%count != 0 {
			continue
		}
		finest = (slicing{end, axis, n / count, true})
		if !s.growUniform(finest, begin) {
			return
		}
		if f := s.footprint(); f.peak() <= s.budget {
			s.offer(f.peak(), s.time, nil)
			return
		}
	}
	if finest == (slicing{}) {
		return
	}
	f := s.footprint()
	if !s.beats(s.extend(s.begin, max(f.ahead, f.fixed), s.time), s.best[end]) {
		return
	}
	body, plain := s.body()
	plan, time := fit(body, s.budget-f.fixed, s.iterations/s.count, false)
	s.offer(max(f.ahead, f.fixed+plan.Peak), s.time+float64(s.count)*(time-plain), plan.Loops)
}

// growUniform grows a loop as far as begin, or as near to it as tasks can be sliced.
func (s *sweep) growUniform(sh slicing, begin int) bool {
	if !s.growTo(sh, begin) {
		return false
	}
	for _, m := range slices.Backward(s.members) {
		if m.split != nil {
			return m.step == begin || s.growTo(sh, m.step)
		}
	}
	return false
}

// body returns one iteration of the uniform loop that has been grown, and its time.
func (s *sweep) body() (body Program, time float64) {
	loop := s.loop()
	temps := map[int]*Buffer{}
	for _, t := range loop.Temps {
		temps[t.Buffer] = &Buffer{Len: t.Len, Width: s.Buffers[t.Buffer].Width, Lower: len(loop.Parts)}
	}
	for step, part := range loop.Parts {
		t := s.Tasks[part.Task]
		t.Follows = step > 0
		t.Accesses = nil
		for _, slice := range part.Slices {
			if slice.Axis != Whole {
				slice.Shape = slices.Clone(slice.Shape)
				slice.Shape[slice.Axis] = slice.Pitch
			}
			if b := temps[slice.Buffer]; b != nil {
				b.Lower = min(b.Lower, step)
				b.Upper = step + 1
			}
			t.Accesses = append(t.Accesses, slice.Access)
		}
		body.Tasks, time = append(body.Tasks, t), time+costOf(&t).time()
	}
	for _, b := range s.Buffers {
		body.Buffers = append(body.Buffers, Buffer{Len: b.Len, Upper: len(loop.Parts) + 1})
	}
	for b, temp := range temps {
		body.Buffers[b] = *temp
	}
	return body, time
}
