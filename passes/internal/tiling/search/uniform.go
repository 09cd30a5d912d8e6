package search

import (
	"slices"
)

// A uniform loop has no borders to compute twice, so it can be of any length: it may run a whole
// network on one item of a batch. Its body is then a program of its own, which is tiled in its turn.

// spans returns where uniform loops are worth trying: for each end, the beginnings. One covers all
// that is over the budget in a run of tasks, and stretches each way until few bytes cross its border.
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
				first, last = min(first, step), step+1
			}
		}
		if last-first > 1 {
			begins := s.waists(first, begin, -1)
			for _, at := range s.waists(last, end, 1) {
				spans[at] = begins
			}
		}
	}
	return spans
}

// waists returns a few borders from near to far: the first that is narrow, and the two narrowest.
func (s *search) waists(near, far, direction int) []int {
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
	var finest shape
	for count := 2; count <= min(n, s.turns); count++ {
		if n%count != 0 {
			continue
		}
		if finest = (shape{end, axis, n / count, true}); !s.growUniform(finest, begin) {
			return
		}
		if f := s.footprint(); f.peak() <= s.budget {
			s.offer(f.peak(), s.time, nil)
			return
		}
	}
	if finest == (shape{}) {
		return
	}
	f := s.footprint()
	if !s.beats(s.extend(s.begin, max(f.ahead, f.fixed), s.time), s.best[end]) {
		return
	}
	body, plain := s.body()
	plan, time := fit(body, s.budget-f.fixed, s.turns/s.count, false)
	s.offer(max(f.ahead, f.fixed+plan.Peak), s.time+float64(s.count)*(time-plain), plan.Loops)
}

// growUniform grows a loop as far as begin, or as near to it as tasks can be sliced.
func (s *sweep) growUniform(sh shape, begin int) bool {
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

// body returns one turn of the uniform loop that has been grown, and its time.
func (s *sweep) body() (body Program, time float64) {
	loop, temps := s.loop(), map[int]*Buffer{}
	for _, t := range loop.Temps {
		temps[t.Buffer] = &Buffer{Len: t.Len, Width: s.Buffers[t.Buffer].Width, Lower: len(loop.Parts)}
	}
	for step, part := range loop.Parts {
		t := s.Tasks[part.Task]
		t.Follows, t.Accesses = step > 0, nil
		for _, slice := range part.Slices {
			if slice.Axis != Whole {
				slice.Shape = slices.Clone(slice.Shape)
				slice.Shape[slice.Axis] = slice.Pitch
			}
			if b := temps[slice.Buffer]; b != nil {
				b.Lower, b.Upper = min(b.Lower, step), step+1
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
