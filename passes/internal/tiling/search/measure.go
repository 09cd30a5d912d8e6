package search

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

// Times are in nanoseconds. The rates are round figures for a few cores: only their ratios matter.
const (
	launchTime = 3000
	flopRate   = 150
	byteRate   = 40
)

// A cost is what a task takes when it is run whole.
type cost struct {
	arithmetic, traffic float64
	rereads             bool // Whether each slice reads all of an operand that is not sliced.
}

func costOf(t *Task) cost {
	var c cost
	if t.Kernel == nil {
		return c
	}
	call := kernel.Call{Result: t.result().Layout}
	for _, a := range t.Accesses[:len(t.Accesses)-1] {
		call.Operands = append(call.Operands, a.Layout)
	}
	c.rereads = t.Kernel.Family.Traits().Rereads
	c.arithmetic = float64(t.Kernel.Flops(call)) / flopRate
	c.traffic = 2 * float64(call.Result.Len()*t.Kernel.Result().Size()) / byteRate
	return c
}

func (c cost) work() float64 { return c.arithmetic + c.traffic }

func (c cost) time() float64 { return launchTime + c.work() }

// sliced returns the time of all the iterations of a member, and how much of that is its own work.
func (c cost) sliced(t *Task, m member, count int) (time, work float64) {
	n := t.result().Shape[m.split.axes[len(t.Accesses)-1]]
	rows := m.rows.width()
	if w := m.split.window; w != nil {
		rows = ceilDiv(rows, w.tile) * w.tile
	}
	work = c.work() * float64(min(n+(count-1)*(rows-m.rows.Pitch), n*count)) / float64(n)
	overhead := float64(launchTime) // Of each iteration.
	for i, dtype := range t.Kernel.Operands {
		if c.rereads && m.split.axes[i] == Whole {
			overhead += float64(t.Accesses[i].Len()*dtype.Size()) / byteRate
		}
	}
	return work + overhead + float64(count-1)*overhead, work
}

// measureSteps works out the bytes that are live at each step of the program, and between steps.
func (s *search) measureSteps() {
	n := len(s.Tasks)
	s.loads = make([]int64, n)
	s.crossing = make([]int64, n+1)
	s.scratches = make([]int64, n)
	s.costs = make([]cost, n)
	born, dying := make([]int64, n), make([]int64, n)
	for _, b := range s.Buffers {
		if b.Width > 0 {
			born[b.Lower] += b.bytes(b.Len)
			dying[b.Upper-1] += b.bytes(b.Len)
		}
	}
	for step := range s.Tasks {
		t := &s.Tasks[step]
		s.costs[step] = costOf(t)
		if t.Scratch != nil {
			s.scratches[step] = t.Scratch(t.shapes())
		}
		s.loads[step] = s.crossing[step] + born[step] + s.scratches[step] - t.saving(step, func(i int) (int64, int, int) {
			b := s.Buffers[i]
			return b.bytes(b.Len), b.Lower, b.Upper - 1
		})
		s.crossing[step+1] = s.crossing[step] + born[step] - dying[step]
	}
}

// saving returns the bytes that a task saves by working in place, given each buffer's size and interval.
func (t *Task) saving(step int, interval func(buffer int) (bytes int64, first, last int)) int64 {
	for _, i := range t.Overwrites {
		own, first, _ := interval(t.result().Buffer)
		if bytes, _, last := interval(t.Accesses[i].Buffer); first == step && last == step && bytes == own {
			return own
		}
	}
	return 0
}

// A footprint is the bytes that are live in a loop.
type footprint struct {
	ahead  int64 // The most, among the tasks that run ahead of it.
	fixed  int64 // Throughout the loop.
	moving int64 // The most of its temporaries and scratch.
}

func (f footprint) peak() int64 { return max(f.ahead, f.fixed+f.moving) }

// footprint puts the members in their order, those that run ahead first, and follows the bytes.
func (s *sweep) footprint() footprint {
	s.order = s.order[:0]
	var head int // The position of the loop's first part.
	for _, sliced := range []bool{false, true} {
		head = len(s.order)
		for i, m := range slices.Backward(s.members) {
			if (m.split != nil) == sliced {
				s.order = append(s.order, i)
			}
		}
	}
	for _, b := range s.touched {
		s.uses[b].first = len(s.order)
	}
	for at, i := range s.order {
		for _, a := range s.Tasks[s.members[i].step].Accesses {
			u := &s.uses[a.Buffer]
			u.first = min(u.first, at)
			u.last = at
		}
	}
	var f footprint
	live := s.crossing[s.begin]
	temps := int64(0)
	s.changes = append(s.changes[:0], make([]int64, len(s.order)+1)...)
	for _, b := range s.touched {
		u := &s.uses[b]
		buffer := s.Buffers[b]
		if n := s.tempLen(b); n > 0 {
			s.changes[u.first] += buffer.bytes(n)
			s.changes[u.last+1] -= buffer.bytes(n)
			continue
		}
		if bytes := buffer.bytes(buffer.Len); buffer.Lower >= s.begin && u.first >= head {
			f.fixed += bytes
		} else if buffer.Lower >= s.begin {
			s.changes[u.first] += bytes
		}
	}
	for at, i := range s.order {
		m := s.members[i]
		if at < head {
			live += s.changes[at]
			f.ahead = max(f.ahead, live+m.scratch)
			live -= s.freedAt(at)
			continue
		}
		temps += s.changes[at]
		f.moving = max(f.moving, temps+m.scratch-s.Tasks[m.step].saving(at, func(b int) (int64, int, int) {
			return s.Buffers[b].bytes(s.tempLen(b)), s.uses[b].first, s.uses[b].last
		}))
	}
	f.fixed += live
	return f
}

// freedAt returns the bytes whose last use is by the member that runs ahead at a position.
func (s *sweep) freedAt(at int) (bytes int64) {
	accesses := s.Tasks[s.members[s.order[at]].step].Accesses
	for i, a := range accesses {
		again := slices.ContainsFunc(accesses[:i], func(other Access) bool { return other.Buffer == a.Buffer })
		if b := s.Buffers[a.Buffer]; !again && s.uses[a.Buffer].last == at && b.Upper <= s.end {
			bytes += b.bytes(b.Len)
		}
	}
	return bytes
}

// scratchOf returns the scratch of a member at its largest iteration.
func (s *search) scratchOf(m member) int64 {
	t := &s.Tasks[m.step]
	if t.Scratch == nil {
		return 0
	}
	key := scratchKey{m.split, m.rows.width()}
	if _, ok := s.sliceScratches[key]; !ok {
		shapes := t.shapes()
		for i, axis := range m.split.axes {
			if axis != Whole {
				shapes[i] = slices.Clone(shapes[i])
				shapes[i][axis] = min(shapes[i][axis], m.band(i).width())
			}
		}
		s.sliceScratches[key] = t.Scratch(shapes)
	}
	return s.sliceScratches[key]
}

type scratchKey struct {
	split *split
	rows  int
}
