package search

import (
	"math"
	"slices"
)

// A sweep grows a loop backwards from its last task. Each task that joins computes the rows that
// its readers need, and so decides what is needed of its own operands. A task that cannot is run
// whole, ahead of the loop, and then so is everything that it reads.
type sweep struct {
	*search
	slicing
	count   int
	begin   int
	members []member // Last first.
	uses    []use    // By buffer.
	touched []int    // The buffers whose uses are set.

	time, work, plainWork float64 // Of the members so far.
}

// A slicing says how a loop slices its last task, which is the one before the step end: so many rows at a
// time, along an axis.
type slicing struct {
	end, axis, rows int
	// uniform says that every task is to have the same shapes at each iteration, and no borders.
	uniform bool
}

// A member is a task between the first and the last of a loop.
type member struct {
	step    int
	split   *split // Nil if it runs ahead of the loop.
	rows    Band
	scratch int64
}

// A use is what the members so far do with a buffer.
type use struct {
	touched      bool
	period       int  // 0 until a member reads a slice of it.
	needed, held Band // The elements that an iteration reads, and those that it reads or writes.
	read         bool
	whole        bool // Its writers must run ahead of the loop.
	kept         bool // It cannot be a temporary.
	first, last  int  // Positions among the members, while they are measured.
}

// start begins a loop, and reports whether its last task can be sliced so.
func (s *sweep) start(sh slicing) bool {
	for _, b := range s.touched {
		s.uses[b] = use{}
	}
	*s = sweep{search: s.search, slicing: sh, begin: sh.end, members: s.members[:0], uses: s.uses, touched: s.touched[:0]}
	s.count = ceilDiv(s.extent(), sh.rows)
	return s.grow()
}

// extent returns that of the last task, along the axis.
func (s *sweep) extent() int { return s.Tasks[s.end-1].result().Shape[s.axis] }

// canGrow reports whether there is a task before the loop that could join it.
func (s *sweep) canGrow() bool { return s.begin > 0 && s.Tasks[s.begin].Follows }

// grow adds the task before the loop, and reports whether it is sliced.
func (s *sweep) grow() bool {
	s.begin--
	t := &s.Tasks[s.begin]
	for _, a := range t.Accesses {
		if u := &s.uses[a.Buffer]; !u.touched {
			u.touched, s.touched = true, append(s.touched, a.Buffer)
		}
	}
	m := member{step: s.begin, scratch: s.scratches[s.begin]}
	plain := s.costs[s.begin]
	s.plainWork += plain.work()
	m.split, m.rows = s.write(t)
	if m.split == nil {
		for _, a := range t.Accesses[:len(t.Accesses)-1] {
			s.uses[a.Buffer].whole, s.uses[a.Buffer].kept = true, true
		}
		s.uses[t.result().Buffer].kept = true
		s.time, s.work = s.time+plain.time(), s.work+plain.work()
	} else {
		for i, a := range t.Accesses[:len(t.Accesses)-1] {
			s.read(a, m.split.axes[i], m.band(i))
		}
		m.scratch = s.scratchOf(m)
		time, work := plain.sliced(t, m, s.count)
		s.time, s.work = s.time+time, s.work+work
	}
	s.members = append(s.members, m)
	return m.split != nil
}

// band returns the rows that a member takes of one of its accesses.
func (m member) band(access int) Band {
	if access == 0 && m.split.window != nil {
		return m.split.window.reads(m.rows)
	}
	return m.rows
}

// write decides which rows of its result a task computes at each iteration. It returns nil if it cannot.
func (s *sweep) write(t *Task) (*split, Band) {
	a := t.result()
	u := &s.uses[a.Buffer]
	buffer := s.Buffers[a.Buffer]
	axis, rows := s.wanted(a, u)
	if axis == Whole {
		return nil, Band{}
	}
	n := a.Shape[axis]
	split := s.splitOf(s.begin, axis)
	if buffer.Upper > s.end { // Every row is needed later.
		rows = rows.union(Band{After: max(n-rows.Pitch*s.count, 0)})
	}
	if split == nil || !rows.meets(n, s.count) ||
		s.uniform && (split.window != nil || rows != Band{Pitch: n / s.count} || n%s.count != 0) ||
		split.window != nil && !split.window.reads(rows).meets(t.Accesses[0].Shape[1], s.count) {
		return nil, Band{}
	}
	if c, ok := rowPatternOf(a, axis, max(u.period, 1)); ok && u.read {
		u.held = u.held.union(c.elements(rows))
	} else {
		u.kept = true
	}
	return split, rows
}

// wanted returns the rows of a result that each iteration reads. If the loop reads none of it, any axis
// will do, and [sweep.share] chooses one.
func (s *sweep) wanted(a Access, u *use) (axis int, rows Band) {
	switch {
	case len(s.members) == 0:
		return s.axis, Band{Pitch: s.rows}
	case u.whole:
		return Whole, Band{}
	case !u.read:
		return s.share(a)
	}
	axis = leadingAxis(a, u.period)
	if axis != Whole {
		if c, ok := rowPatternOf(a, axis, u.period); ok {
			if rows, ok := c.rows(u.needed); ok {
				return axis, rows
			}
		}
	}
	return Whole, Band{}
}

// share slices a result along the axis that is most like the last task's.
func (s *sweep) share(a Access) (axis int, rows Band) {
	axis = Whole
	least := math.Inf(1)
	for i, n := range a.Shape {
		distance := math.Abs(math.Log(float64(n) / float64(s.extent())))
		if n >= s.count && s.splitOf(s.begin, i) != nil && (distance < least || distance == least && i == s.axis) {
			axis = i
			least = distance
			rows = Band{Pitch: ceilDiv(s.rows*n, s.extent())}
		}
	}
	return axis, rows
}

// read notes that each iteration reads some rows of an access.
func (s *sweep) read(a Access, axis int, rows Band) {
	u := &s.uses[a.Buffer]
	if axis != Whole && !u.whole {
		if !u.read {
			u.period = s.strides.period(a, axis, s.Buffers[a.Buffer].Len)
		}
		c, ok := rowPatternOf(a, axis, u.period)
		if band := c.elements(rows); ok && !u.read {
			u.read = true
			u.needed = band
			u.held = band
			return
		} else if ok && band.Pitch == u.needed.Pitch {
			u.needed, u.held = u.needed.union(band), u.held.union(band)
			return
		}
	}
	u.whole, u.kept = true, true
}

// tempLen returns the elements that a buffer has as a temporary of the loop, or 0 if it is none.
func (s *sweep) tempLen(b int) int {
	u := &s.uses[b]
	buffer := s.Buffers[b]
	if !u.read || u.kept || buffer.Width == 0 || buffer.Lower < s.begin || buffer.Upper > s.end || u.held.width() >= u.period {
		return 0
	}
	return buffer.Len / u.period * u.held.width()
}

// loop returns the loop that has been grown.
func (s *sweep) loop() Loop {
	l := Loop{Count: s.count}
	for _, b := range s.touched {
		if n := s.tempLen(b); n > 0 {
			l.Temps = append(l.Temps, Temp{b, n})
		}
	}
	for _, m := range slices.Backward(s.members) {
		if m.split == nil {
			continue
		}
		t := &s.Tasks[m.step]
		p := Part{Task: t.ID}
		if w := m.split.window; w != nil {
			p.Pads = w.pads[:]
		}
		for i, a := range t.Accesses {
			slice := Slice{Access: a, Band: m.band(i), Axis: m.split.axes[i]}
			if s.tempLen(a.Buffer) > 0 {
				slice = narrowed(slice, s.uses[a.Buffer].period, s.uses[a.Buffer].held)
			}
			p.Slices = append(p.Slices, slice)
		}
		l.Parts = append(l.Parts, p)
	}
	return l
}
