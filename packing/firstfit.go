package packing

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
)

// firstFit puts the pinned buffers where they must be. It then puts each other
// buffer, in the given order, into the lowest hole that it fits. It is slower
// than [skyline], and its placements are usually higher, but it can use gaps
// and the room beneath pinned buffers. It returns no offsets if ctx ends first.
func firstFit(ctx context.Context, p *problem, order []int32) ([]int64, error) {
	offsets := p.alone()
	taken := newOccupancy(len(p.load))
	pinned := slices.DeleteFunc(slices.Clone(p.live), func(b int32) bool { return !p.buffers[b].Pinned })
	// Adding them from the bottom up makes the sorted lists grow at their ends,
	// which is cheap.
	slices.SortStableFunc(pinned, func(a, b int32) int { return cmp.Compare(offsets[a], offsets[b]) })
	for _, b := range pinned {
		if taken.lowest(p.pieces[b], offsets[b], 1) != offsets[b] {
			return nil, &BufferError{int(b), fmt.Errorf("%w: offset %d overlaps another pinned buffer", ErrCannotFit, offsets[b])}
		}
		taken.add(p.pieces[b], offsets[b])
	}
	for _, b := range order {
		if ctx.Err() != nil {
			return nil, nil
		}
		if !p.buffers[b].Pinned {
			offsets[b] = taken.lowest(p.pieces[b], 0, p.buffers[b].align())
			taken.add(p.pieces[b], offsets[b])
		}
	}
	return offsets, nil
}

// An occupancy records the bytes that are taken in each section. It is a
// segment tree over the sections: a piece is kept at the highest nodes that its
// span contains. Each node has sorted lists of extents, in which those that
// touch are merged.
type occupancy struct {
	root         span
	here, inside [][]extent // By node: the pieces kept at it; and those kept at it or beneath it.
	cursors      []cursor
}

// A cursor is what remains of one list that a piece must avoid.
type cursor struct {
	taken []extent
	piece extent
}

func newOccupancy(sections int) *occupancy {
	leaves := int32(1) << bits.Len(uint(sections))
	return &occupancy{root: span{0, leaves}, here: make([][]extent, 2*leaves), inside: make([][]extent, 2*leaves)}
}

// visit walks down from a node, whose sections are covers. It calls f for each
// node that overlaps s, and does not go below one that s contains.
func visit(node int32, covers, s span, f func(node int32, contained bool)) {
	if !s.overlaps(covers) {
		return
	}
	f(node, s.contains(covers))
	middle := (covers.from + covers.to) / 2
	if !s.contains(covers) {
		visit(2*node, span{covers.from, middle}, s, f)
		visit(2*node+1, span{middle, covers.to}, s, f)
	}
}

func (o *occupancy) add(pieces []piece, offset int64) {
	for _, c := range pieces {
		e := extent{offset + c.begin, offset + c.end}
		visit(1, o.root, c.span, func(node int32, contained bool) {
			o.inside[node] = merge(o.inside[node], e)
			if contained {
				o.here[node] = merge(o.here[node], e)
			}
		})
	}
}

// firstReaching returns the index of the first extent that ends at or above a byte.
func firstReaching(list []extent, at int64) int {
	i, _ := slices.BinarySearchFunc(list, at, func(e extent, at int64) int { return cmp.Compare(e.end, at) })
	return i
}

// merge adds e to a sorted list, and joins it with the extents that it touches.
func merge(list []extent, e extent) []extent {
	from := firstReaching(list, e.begin)
	to := from
	for ; to < len(list) && list[to].begin <= e.end; to++ {
		e = extent{min(e.begin, list[to].begin), max(e.end, list[to].end)}
	}
	return slices.Replace(list, from, to, e)
}

// lowest returns the least aligned offset, from a given one up, at which the pieces are all free.
func (o *occupancy) lowest(pieces []piece, offset, alignment int64) int64 {
	o.cursors = o.cursors[:0]
	for _, c := range pieces {
		visit(1, o.root, c.span, func(node int32, contained bool) {
			list := o.here[node]
			if contained {
				list = o.inside[node]
			}
			if len(list) > 0 {
				o.cursors = append(o.cursors, cursor{list[firstReaching(list, offset):], c.extent})
			}
		})
	}
	for moved := true; moved; {
		moved = false
		for i := range o.cursors {
			for c := &o.cursors[i]; len(c.taken) > 0 && c.taken[0].begin < offset+c.piece.end; c.taken = c.taken[1:] {
				if above := c.taken[0].end - c.piece.begin; above > offset {
					offset = roundUp(above, alignment)
					moved = true
				}
			}
		}
	}
	return offset
}
