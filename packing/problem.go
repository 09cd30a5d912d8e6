package packing

import (
	"cmp"
	"slices"
)

// A span is a run of sections. It includes from, and ends just before to.
type span struct{ from, to int32 }

func (s span) overlaps(t span) bool { return s.from < t.to && t.from < s.to }

func (s span) contains(t span) bool { return s.from <= t.from && t.to <= s.to }

func (s span) union(t span) span { return span{min(s.from, t.from), max(s.to, t.to)} }

// An extent is a range of bytes.
type extent struct{ begin, end int64 }

// A piece is the bytes that a buffer holds for a time. A buffer without gaps has one.
type piece struct {
	span
	extent
}

// A problem is a set of buffers, with time compressed to sections. There is one
// section for each maximal set of pieces that are live together.
type problem struct {
	buffers []Buffer
	padding int64 // Every offset is a multiple of this, so sizes are rounded up to it.
	gapped  bool

	// The buffers that ever hold a byte, in three orders.
	live, byStart, byEnd []int32

	// By buffer.
	size   []int64
	spans  []span
	pieces [][]piece

	load []int64 // The bytes that are live in each section.
	peak int64
}

func newProblem(buffers []Buffer, padding int64) *problem {
	n := len(buffers)
	p := &problem{buffers: buffers, padding: padding, size: make([]int64, n), spans: make([]span, n), pieces: make([][]piece, n)}
	type event struct{ step, piece int }
	starts := make([]event, 0, n)
	ends := make([]event, 0, n)
	all := make([]piece, 0, n)
	counts := make([]int, n)
	for i, b := range buffers {
		p.size[i] = roundUp(b.Size, padding)
		p.gapped = p.gapped || len(b.Gaps) > 0
		for g := range b.holdings {
			starts = append(starts, event{g.Lower, len(all)})
			ends = append(ends, event{g.Upper, len(all)})
			all = append(all, piece{extent: extent{g.Begin, roundUp(g.End, padding)}})
			counts[i]++
		}
	}
	byStep := func(a, b event) int { return cmp.Compare(a.step, b.step) }
	slices.SortFunc(starts, byStep)
	slices.SortFunc(ends, byStep)
	// A section closes at each end of a piece that follows at least one new start.
	var sections int32
	for _, end := range ends {
		opened := int32(0)
		for ; len(starts) > 0 && starts[0].step < end.step; starts = starts[1:] {
			all[starts[0].piece].from = sections
			opened = 1
		}
		sections += opened
		all[end.piece].to = sections
	}
	for i, count := range counts {
		if count > 0 {
			p.live = append(p.live, int32(i))
			p.pieces[i] = all[:count]
			p.spans[i] = all[0].union(all[count-1].span)
			all = all[count:]
		}
	}
	p.byStart = sortBySection(p.live, sections, func(b int32) int32 { return p.spans[b].from })
	p.byEnd = sortBySection(p.live, sections, func(b int32) int32 { return p.spans[b].to - 1 })
	p.computeLoads(int(sections))
	return p
}

// sortBySection is a stable counting sort.
func sortBySection(buffers []int32, sections int32, section func(b int32) int32) []int32 {
	next, sorted := make([]int32, sections+1), make([]int32, len(buffers))
	for _, b := range buffers {
		next[section(b)+1]++
	}
	for t := range sections {
		next[t+1] += next[t]
	}
	for _, b := range buffers {
		sorted[next[section(b)]] = b
		next[section(b)]++
	}
	return sorted
}

// computeLoads sets the load of each section, and the peak.
func (p *problem) computeLoads(sections int) {
	change := make([]int64, sections+1)
	for _, pieces := range p.pieces {
		for _, c := range pieces {
			change[c.from] += c.end - c.begin
			change[c.to] -= c.end - c.begin
		}
	}
	p.load = change[:sections]
	p.peak = 0
	for t, load := range p.load {
		change[t+1] += load
		p.peak = max(p.peak, load)
	}
}

// resized returns a copy of p for other buffers, which have the same lifetimes
// but different sizes. The problem must have no gaps and no padding.
func (p *problem) resized(buffers []Buffer) *problem {
	q := *p
	q.buffers = buffers
	q.size = make([]int64, len(buffers))
	q.pieces = make([][]piece, len(buffers))
	all := make([]piece, len(buffers))
	for _, b := range p.live {
		q.size[b] = buffers[b].Size
		all[b] = piece{p.spans[b], extent{0, q.size[b]}}
		q.pieces[b] = all[b : b+1]
	}
	q.computeLoads(len(p.load))
	return &q
}

func (p *problem) everywhere() span { return span{0, int32(len(p.load))} }

// alone returns the offset that each buffer would have if there were no other.
func (p *problem) alone() []int64 {
	offsets := make([]int64, len(p.buffers))
	for i := range p.buffers {
		offsets[i] = p.buffers[i].lowest()
	}
	return offsets
}

func (p *problem) height(offsets []int64) int64 {
	var height int64
	for i, offset := range offsets {
		height = max(height, offset+p.buffers[i].Size)
	}
	return height
}

// distance returns how far above a's offset b's must be, if b is to lie above a, and whether the
// two are ever live together.
func (p *problem) distance(a, b int32) (bytes int64, meet bool) {
	for below, above := p.pieces[a], p.pieces[b]; len(below) > 0 && len(above) > 0; {
		if below[0].overlaps(above[0].span) {
			bytes = max(bytes, below[0].end-above[0].begin)
			meet = true
		}
		if below[0].to < above[0].to {
			below = below[1:]
		} else {
			above = above[1:]
		}
	}
	return bytes, meet
}

// A graph is the interference graph: it says which buffers are ever live
// together. Its size is quadratic in the number that are live at once.
type graph struct {
	members    [][]int32 // By section: the buffers whose spans have it.
	neighbours [][]int32 // By buffer.
	edges      int
}

// newGraph returns nil if more than about limit pairs of buffers meet.
func newGraph(p *problem, limit int) *graph {
	// A buffer's neighbours are those that start before it ends, less those that
	// end before it starts. Two running counts therefore give the length of each
	// list.
	started, ended := make([]int, len(p.load)+1), make([]int, len(p.load)+1)
	for _, b := range p.live {
		started[p.spans[b].from+1]++
		ended[p.spans[b].to]++
	}
	for t := range p.load {
		started[t+1] += started[t]
		ended[t+1] += ended[t]
	}
	degree := func(s span) int { return started[s.to] - ended[s.from] }
	g := &graph{members: make([][]int32, len(p.load)), neighbours: make([][]int32, len(p.buffers))}
	for _, b := range p.live {
		g.edges += degree(p.spans[b])
	}
	for t := range p.load {
		g.edges += degree(span{int32(t), int32(t + 1)})
	}
	if g.edges > 3*limit {
		return nil
	}
	room := make([]int32, g.edges)
	reserve := func(s span) (list []int32) {
		list, room = room[:0:degree(s)], room[degree(s):]
		return list
	}
	for t := range g.members {
		g.members[t] = reserve(span{int32(t), int32(t + 1)})
	}
	for _, b := range p.byStart {
		s := p.spans[b]
		g.neighbours[b] = reserve(s)
		for _, a := range g.members[s.from] {
			if _, meet := p.distance(a, b); meet {
				g.neighbours[a] = append(g.neighbours[a], b)
				g.neighbours[b] = append(g.neighbours[b], a)
			}
		}
		for t := s.from; t < s.to; t++ {
			g.members[t] = append(g.members[t], b)
		}
	}
	return g
}
