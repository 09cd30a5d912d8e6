package order

import (
	"math/bits"
	"slices"
)

const (
	windowLength = 64 // So that a set of its steps is one word.
	beamWidth    = 32
)

// A window is up to 64 consecutive steps of an order, which a beam search may rearrange. A set of those
// steps is a word, with one bit for each position.
type window struct {
	order []int
	steps []windowStep // By position.
}

// A windowStep is a [Step] in terms of its window.
type windowStep struct {
	needs uint64
	uses  []use // In the order of [Step.Uses].
}

// A use is a buffer that a step uses.
type use struct {
	size        int64
	users       uint64 // The steps of the window that use it.
	begins      bool   // Whether it is first used within the window.
	ends        bool   // Whether it is last used there.
	overwritten bool   // Whether the step's result may take it over.
}

func (p problem) window(order []int, begin, end int) *window {
	first, last := p.intervals(order)
	w := &window{order: order[begin:end], steps: make([]windowStep, end-begin)}
	bit, users := map[int]uint64{}, map[int]uint64{}
	for at, step := range w.order {
		bit[step] = 1 << at
		for _, b := range p.steps[step].Uses {
			users[b] |= 1 << at
		}
	}
	for at, step := range w.order {
		s := &w.steps[at]
		for _, need := range p.steps[step].Needs {
			s.needs |= bit[need]
		}
		for _, b := range p.steps[step].Uses {
			s.uses = append(s.uses, use{
				size: p.buffers[b].Size, users: users[b], begins: first[b] >= begin, ends: last[b] < end,
				overwritten: slices.Contains(p.steps[step].Overwrites, b),
			})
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

// next returns the state after one more step. It counts bytes as [problem.take] does.
func (w *window) next(s *state, from, at int) state {
	done := s.done | 1<<at
	var born, result, freed, reused int64
	for i, u := range w.steps[at].uses {
		if u.begins && u.users&s.done == 0 {
			born += u.size
			if i == 0 {
				result = u.size
			}
		}
		if u.ends && u.users&^done == 0 {
			freed += u.size
			if u.overwritten {
				reused = result
			}
		}
	}
	return state{done, s.live + born - freed, max(s.peak, s.live+born-reused), from, at}
}

// A beam holds the best states of one length, by rising live bytes. What is live after a set of steps
// does not depend on their order, so only the best way to each set is kept.
type beam []state

func (b beam) with(s state) beam {
	at := len(b)
	for at > 0 && (b[at-1].live > s.live || b[at-1].live == s.live && b[at-1].done >= s.done) {
		at--
	}
	switch {
	case at == beamWidth:
	case at == len(b) || b[at].done != s.done:
		return slices.Insert(b[:min(len(b), beamWidth-1)], at, s)
	case s.peak < b[at].peak:
		b[at] = s
	}
	return b
}

// lower reorders the window in place, and reports true, if a beam search finds a lower peak.
func (w *window) lower() bool {
	var own state
	for at := range w.order {
		own = w.next(&own, 0, at)
	}
	levels := []beam{{{}}}
	for range w.order {
		before, level := levels[len(levels)-1], make(beam, 0, beamWidth)
		for from := range before {
			s := &before[from]
			for left := own.done &^ s.done; left != 0; left &= left - 1 {
				at := bits.TrailingZeros64(left)
				if w.steps[at].needs&^s.done != 0 {
					continue
				}
				if next := w.next(s, from, at); next.peak < own.peak {
					level = level.with(next)
				}
			}
		}
		if len(level) == 0 {
			return false
		}
		levels = append(levels, level)
	}
	old := slices.Clone(w.order)
	from := 0
	for at, level := range slices.Backward(levels[1:]) {
		w.order[at] = old[level[from].at]
		from = level[from].from
	}
	return true
}
