package packing

import (
	"cmp"
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A repairer lowers a placement that is too large to search whole. For each
// buffer that reaches above the capacity, it frees that buffer and some near
// it, pins the rest where they are, and runs the exact search on the free ones.
type repairer struct {
	layers     []*problem // As in a [state].
	offsets    [][]int64  // By layer, then by buffer.
	capacities []int64
	random     *rand.Rand
	latestEnd  []int32 // A segment tree over byStart: the latest end of a span beneath each node.
	steps      int
}

func newRepairer(random *rand.Rand, layers ...*problem) *repairer {
	p := layers[0]
	leaves := 1 << bits.Len(uint(len(p.live)))
	tree := make([]int32, 2*leaves)
	for i, b := range p.byStart {
		tree[leaves+i] = p.spans[b].to
	}
	for node := leaves - 1; node > 0; node-- {
		tree[node] = max(tree[2*node], tree[2*node+1])
	}
	return &repairer{layers: layers, random: random, latestEnd: tree}
}

// repair lowers the placement in each layer until it fits that layer's
// capacity, and reports whether it got there within about maxSteps. It never
// raises a buffer above a capacity.
func (r *repairer) repair(ctx context.Context, offsets [][]int64, capacities []int64, maxSteps int) bool {
	const maxTries = 12
	r.offsets = offsets
	r.capacities = capacities
	r.steps = 0
	for at, b := range r.layers[0].byStart {
		for try := 0; r.tooHigh(b); try++ {
			if try == maxTries || r.steps > maxSteps || ctx.Err() != nil {
				return false
			}
			r.rearrange(ctx, r.around(at, 16<<(try/2)), maxSteps-r.steps)
		}
	}
	return true
}

func (r *repairer) tooHigh(b int32) bool {
	for k, p := range r.layers {
		if r.offsets[k][b]+p.buffers[b].Size > r.capacities[k] {
			return true
		}
	}
	return false
}

// around chooses the buffers to free. They are byStart[at], and up to count
// others that are near it in time. If there are more than count, it prefers the
// highest.
func (r *repairer) around(at, count int) []int32 {
	p := r.layers[0]
	centre := p.byStart[at]
	width := count << r.random.IntN(3)
	first := max(at-width/4-r.random.IntN(width/2), 0)
	last := min(first+width, len(p.byStart)-1)
	window := p.spans[centre].union(span{p.spans[p.byStart[first]].from, p.spans[p.byStart[last]].from + 1})
	near := slices.DeleteFunc(r.overlapping(window), func(b int32) bool {
		return b == centre || p.buffers[b].Pinned || !window.contains(p.spans[b])
	})
	slices.SortStableFunc(near, func(a, b int32) int { return cmp.Compare(r.offsets[0][b]+p.size[b], r.offsets[0][a]+p.size[a]) })
	return append(near[:min(len(near), count)], centre)
}

// overlapping returns the buffers whose spans overlap s.
func (r *repairer) overlapping(s span) (found []int32) {
	p := r.layers[0]
	leaves := int32(len(r.latestEnd) / 2)
	started, _ := slices.BinarySearchFunc(p.byStart, s.to, func(b, t int32) int { return cmp.Compare(p.spans[b].from, t) })
	var walk func(node, first, count int32)
	walk = func(node, first, count int32) {
		switch {
		case int(first) >= started || r.latestEnd[node] <= s.from:
		case count == 1:
			found = append(found, p.byStart[first])
		default:
			walk(2*node, first, count/2)
			walk(2*node+1, first+count/2, count/2)
		}
	}
	walk(1, 0, leaves)
	r.steps += 30 * len(found)
	return found
}

// rearrange moves the free buffers so that they all fit, if it finds a way.
func (r *repairer) rearrange(ctx context.Context, free []int32, maxSteps int) {
	layers := r.subproblem(free)
	g := newGraph(layers[0], 200*len(free))
	r.steps += 300 * len(layers) * len(layers[0].buffers)
	if g == nil {
		return
	}
	s := newSearch(g, r.random, layers...)
	defer func() { r.steps += s.steps }()
	if s.decide(ctx, r.capacities, min(maxSteps, 1000*len(free)*len(free))) != fits {
		return
	}
	for k, l := range s.layers {
		for i, b := range free {
			r.offsets[k][b] = l.offsets[i]
		}
	}
}

// subproblem returns, for each layer, the problem of placing just the free
// buffers. They come first in it, and are followed by pinned buffers that stand
// for everything in their way. Its steps are the sections of the whole problem.
func (r *repairer) subproblem(free []int32) []*problem {
	p := r.layers[0]
	hull := p.spans[free[0]]
	isFree := map[int32]bool{}
	for _, b := range free {
		hull = hull.union(p.spans[b])
		isFree[b] = true
	}
	others := slices.DeleteFunc(r.overlapping(hull), func(b int32) bool { return isFree[b] })
	buffers := make([][]Buffer, len(r.layers))
	rooms := make([]extent, len(r.layers))
	// pin adds the part of an obstacle that lies within some bytes.
	pin := func(k int, s span, e, within extent) {
		begin, end := min(max(e.begin, within.begin), within.end), max(min(e.end, within.end), within.begin)
		buffers[k] = append(buffers[k], Buffer{
			Lower: int(max(s.from, hull.from)), Upper: int(min(s.to, hull.to)), Size: end - begin, Pinned: true, Offset: begin,
		})
	}
	for k, l := range r.layers {
		rooms[k] = extent{r.capacities[k], r.capacities[k]}
		for _, b := range free {
			buffers[k] = append(buffers[k], l.inSections(b))
			rooms[k].begin = min(rooms[k].begin, r.offsets[k][b])
		}
		pin(k, hull, extent{0, rooms[k].begin}, extent{0, rooms[k].begin})
	}
	for _, b := range others {
		for i, c := range p.pieces[b] {
			if !c.overlaps(hull) || r.offsets[0][b]+c.end <= rooms[0].begin {
				continue
			}
			for k, l := range r.layers {
				offset, held := r.offsets[k][b], l.pieces[b][i]
				pin(k, c.span, extent{offset + held.begin, offset + held.end}, rooms[k])
			}
		}
	}
	layers := []*problem{newProblem(buffers[0], 1)}
	for _, resized := range buffers[1:] {
		layers = append(layers, layers[0].resized(resized))
	}
	return layers
}

// inSections returns buffer b with its lifetime counted in sections, and not in
// steps.
func (p *problem) inSections(b int32) Buffer {
	buffer := Buffer{Lower: int(p.spans[b].from), Upper: int(p.spans[b].to), Size: p.buffers[b].Size, Alignment: p.buffers[b].Alignment}
	if len(p.buffers[b].Gaps) > 0 {
		step := buffer.Lower
		for _, c := range p.pieces[b] {
			buffer.Gaps = append(buffer.Gaps, Gap{Lower: step, Upper: int(c.from)}, Gap{int(c.from), int(c.to), c.begin, min(c.end, buffer.Size)})
			step = int(c.to)
		}
	}
	return buffer
}
