package order

import (
	"cmp"
	"slices"
)

const (
	windowLength = 64 // So that a set of its steps is one word.
	beamWidth    = 32
)

// A window is up to 64 consecutive steps of an order, which a beam search may rearrange. A set of those
// steps is a word, with one bit for each position.
type window struct {
	problem
	order []int
	needs []uint64
	users map[int]users // By buffer.
}

// users are the steps of a window that use a buffer, and whether it is first or last used among them.
type users struct {
	set          uint64
	begins, ends bool
}

func (p problem) window(order []int, begin, end int) *window {
	first, last := p.intervals(order)
	w := &window{problem: p, order: order[begin:end], users: map[int]users{}}
	bits := map[int]uint64{}
	for at, step := range w.order {
		bits[step] = 1 << at
		var needs uint64
		for _, need := range p.steps[step].Needs {
			needs |= bits[need]
		}
		w.needs = append(w.needs, needs)
		for _, b := range p.steps[step].Uses {
			w.users[b] = users{w.users[b].set | bits[step], first[b] >= begin, last[b] < end}
		}
	}
	return w
}

// A state is some steps that have been taken. Its bytes count from those live before the window.
type state struct {
	done       uint64
	live, peak int64
	from, at   int // The state before, and the step that led here.
}

func (w *window) next(s state, from, at int) state {
	done := s.done | 1<<at
	load, change := w.take(w.order[at],
		func(b int) bool { return w.users[b].begins && w.users[b].set&s.done == 0 },
		func(b int) bool { return w.users[b].ends && w.users[b].set&^done == 0 })
	return state{done, s.live + change, max(s.peak, s.live+load), from, at}
}

// lower reorders the window in place, and reports true, if a beam search finds a lower peak. What is
// live after a set of steps does not depend on their order, so only the best way to each set is kept.
func (w *window) lower() bool {
	var own state
	for at := range w.order {
		own = w.next(own, 0, at)
	}
	levels := [][]state{{{}}}
	for range w.order {
		var level []state
		for from, s := range levels[len(levels)-1] {
			for at, needs := range w.needs {
				if s.done>>at&1 == 0 && needs&^s.done == 0 {
					if next := w.next(s, from, at); next.peak < own.peak {
						level = append(level, next)
					}
				}
			}
		}
		if len(level) == 0 {
			return false
		}
		slices.SortStableFunc(level, func(a, b state) int {
			return cmp.Or(cmp.Compare(a.live, b.live), cmp.Compare(a.done, b.done), cmp.Compare(a.peak, b.peak))
		})
		level = slices.CompactFunc(level, func(a, b state) bool { return a.done == b.done })
		levels = append(levels, level[:min(len(level), beamWidth)])
	}
	old := slices.Clone(w.order)
	from := 0
	for at, level := range slices.Backward(levels[1:]) {
		w.order[at] = old[level[from].at]
		from = level[from].from
	}
	return true
}
