package packing

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A ledge is a level segment of the skyline, which is the top of all that has
// been placed.
type ledge struct {
	span
	height int64
}

// skyline places buffers from the bottom up. It finds a valley, which is a
// ledge that is lower than those on both sides, and puts there the first buffer
// in the order whose span fits within it. If none fits, it raises the valley to
// the lower of its sides, and that room is wasted.
//
// It takes near linear time however many buffers are live at once. But it makes
// no use of gaps, and starts above the highest pinned buffer.
func skyline(p *problem, index *spanIndex, order []int32) []int64 {
	// The skyline is the current ledge, and a stack of those on each side, with the nearest on top.
	wall := ledge{height: math.MaxInt64}
	left := []ledge{wall}
	here := ledge{span: p.everywhere()}
	right := []ledge{wall}
	order = slices.DeleteFunc(slices.Clone(order), func(b int32) bool {
		if p.buffers[b].Pinned {
			here.height = max(here.height, p.buffers[b].Offset+p.size[b])
		}
		return p.buffers[b].Pinned
	})
	offsets := p.alone()
	unplaced := index.pool(order)
	for remaining := len(order); remaining > 0; {
		l, r := left[len(left)-1], right[len(right)-1]
		switch {
		case l.height == here.height:
			left = left[:len(left)-1]
			here.from = l.from
		case r.height == here.height:
			right = right[:len(right)-1]
			here.to = r.to
		case l.height < here.height:
			right = append(right, here)
			here = l
			left = left[:len(left)-1]
		case r.height < here.height:
			left = append(left, here)
			here = r
			right = right[:len(right)-1]
		default:
			b, ok := unplaced.takeFirstWithin(here.span)
			if !ok {
				here.height = min(l.height, r.height)
				continue
			}
			s := p.spans[b]
			if here.from < s.from {
				left = append(left, ledge{span{here.from, s.from}, here.height})
			}
			if s.to < here.to {
				right = append(right, ledge{span{s.to, here.to}, here.height})
			}
			offsets[b] = roundUp(here.height, p.buffers[b].align())
			here = ledge{s, offsets[b] + p.size[b]}
			remaining--
		}
	}
	return offsets
}

// A spanIndex lays buffers out as the leaves of a binary tree, in the Z-order of their spans, so
// that those under one node start near each other and end near each other.
type spanIndex struct {
	spans  []span
	leaf   []int32 // By buffer.
	leaves int32
}

func newSpanIndex(p *problem) *spanIndex {
	type entry struct {
		code   uint64
		buffer int32
	}
	entries := make([]entry, len(p.live))
	for i, b := range p.live {
		entries[i] = entry{spread(p.spans[b].from) | spread(p.spans[b].to)<<1, b}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.code, b.code) })
	index := &spanIndex{p.spans, make([]int32, len(p.spans)), 1 << bits.Len(uint(len(entries)))}
	for i, e := range entries {
		index.leaf[e.buffer] = index.leaves + int32(i)
	}
	return index
}

// spread moves bit i of n to bit 2i.
func spread(n int32) uint64 {
	x := uint64(n)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & 0x5555555555555555
}

// A pool is the buffers of an order that have not been taken yet.
type pool struct {
	*spanIndex
	order []int32
	nodes []poolNode
}

// A poolNode summarises the buffers beneath it: the least rank in the order,
// the latest start and the earliest end.
type poolNode struct{ first, from, to int32 }

var emptyNode = poolNode{math.MaxInt32, -1, math.MaxInt32}

func (x *spanIndex) pool(order []int32) *pool {
	p := &pool{x, order, slices.Repeat([]poolNode{emptyNode}, int(2*x.leaves))}
	for rank, b := range order {
		p.nodes[x.leaf[b]] = poolNode{int32(rank), x.spans[b].from, x.spans[b].to}
	}
	for node := x.leaves - 1; node > 0; node-- {
		p.sumUp(node)
	}
	return p
}

func (p *pool) sumUp(node int32) {
	l, r := p.nodes[2*node], p.nodes[2*node+1]
	p.nodes[node] = poolNode{min(l.first, r.first), max(l.from, r.from), min(l.to, r.to)}
}

func (p *pool) takeFirstWithin(s span) (buffer int32, ok bool) {
	rank := p.firstWithin(s, 1, emptyNode.first)
	if rank == emptyNode.first {
		return 0, false
	}
	buffer = p.order[rank]
	p.nodes[p.leaf[buffer]] = emptyNode
	for node := p.leaf[buffer] / 2; node > 0; node /= 2 {
		p.sumUp(node)
	}
	return buffer, true
}

// firstWithin finds, among the buffers beneath a node, the first in the order
// whose span lies within s. It returns that buffer's rank, or best if that is
// less.
func (p *pool) firstWithin(s span, node, best int32) int32 {
	n := p.nodes[node]
	switch {
	case n.first >= best || n.from < s.from || n.to > s.to:
		return best
	case s.contains(p.spans[p.order[n.first]]):
		return n.first
	}
	child := 2 * node
	if p.nodes[child].first != n.first {
		child++
	}
	return p.firstWithin(s, child^1, p.firstWithin(s, child, best))
}
