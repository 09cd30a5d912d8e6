package packing

import (
	"cmp"
	"slices"
)

// A Stacking is a placement without its sizes: it says only which buffers lie beneath which. For
// any sizes, putting each buffer on the highest top among those Below it gives no overlap, and for
// the sizes that it came from it is no higher than the placement was.
type Stacking struct {
	Order []int   // Every buffer, after those beneath it.
	Below [][]int // At most twice as many entries in all as there are buffers.
}

// Stack returns the stacking of a placement in which no size is 0.
func Stack(buffers []Buffer, offsets []int64) Stacking {
	s := Stacking{Order: make([]int, len(buffers)), Below: make([][]int, len(buffers))}
	byOffset := func(i, j int) int { return cmp.Compare(offsets[i], offsets[j]) }
	for i := range s.Order {
		s.Order[i] = i
	}
	slices.SortStableFunc(s.Order, byOffset)

	// Linking a buffer to its two live neighbours is enough: the others follow by transitivity.
	var live []int
	for _, e := range events(buffers) {
		at, _ := slices.BinarySearchFunc(live, e.buffer, byOffset)
		if !e.starts {
			live = slices.Delete(live, at, at+1)
			continue
		}
		if at > 0 {
			s.Below[e.buffer] = append(s.Below[e.buffer], live[at-1])
		}
		if at < len(live) {
			s.Below[live[at]] = append(s.Below[live[at]], e.buffer)
		}
		live = slices.Insert(live, at, e.buffer)
	}
	return s
}
