// Package packing gives offsets to buffers with lifetimes, so that those which are live together
// do not overlap, and the whole is low.
package packing

import (
	"cmp"
	"slices"
)

// A Buffer takes Size bytes from step Lower until just before step Upper.
type Buffer struct {
	Lower, Upper int
	Size         int64
}

// An event is the start or the end of a buffer.
type event struct {
	step, buffer int
	starts       bool
}

// events lists the starts and ends of the buffers that are ever live. At one step the ends come
// first, and then the larger buffers.
func events(buffers []Buffer) []event {
	list := make([]event, 0, 2*len(buffers))
	for i, b := range buffers {
		if b.Lower < b.Upper && b.Size > 0 {
			list = append(list, event{b.Lower, i, true}, event{b.Upper, i, false})
		}
	}
	slices.SortFunc(list, func(a, b event) int {
		switch {
		case a.step != b.step:
			return cmp.Compare(a.step, b.step)
		case a.starts != b.starts && a.starts:
			return 1
		case a.starts != b.starts:
			return -1
		}
		return cmp.Or(cmp.Compare(buffers[b.buffer].Size, buffers[a.buffer].Size), cmp.Compare(a.buffer, b.buffer))
	})
	return list
}

// Load returns the most bytes that are live at once. No placement is lower.
func Load(buffers []Buffer) int64 {
	var live, most int64
	for _, e := range events(buffers) {
		if e.starts {
			live += buffers[e.buffer].Size
			most = max(most, live)
		} else {
			live -= buffers[e.buffer].Size
		}
	}
	return most
}

// Height returns the bytes that a placement takes.
func Height(buffers []Buffer, offsets []int64) int64 {
	var height int64
	for i, b := range buffers {
		if b.Lower < b.Upper {
			height = max(height, offsets[i]+b.Size)
		}
	}
	return height
}
