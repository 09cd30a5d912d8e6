// Package lru is a small cache that evicts its least recently used entry.
//
// The cache is a move-to-front list, which is searched by a predicate. That suits a few dozen entries
// whose keys are slices, or are conditions that cannot be hashed, and a search allocates nothing.
package lru

import "slices"

// A List holds entries in order of use, the most recent first. The nil List is empty. It is not safe
// for concurrent use.
type List[T any] []T

// Find returns the first entry that matches, and moves it to the front.
func (l List[T]) Find(matches func(T) bool) (entry T, found bool) {
	at := slices.IndexFunc(l, matches)
	if at < 0 {
		return entry, false
	}
	entry = l[at]
	if at > 0 {
		copy(l[1:], l[:at])
		l[0] = entry
	}
	return entry, true
}

// Add puts an entry at the front. If the list already has as many as its capacity, which must be
// positive, Add first removes the last entry, and returns it.
func (l *List[T]) Add(entry T, capacity int) (evicted T, wasFull bool) {
	if len(*l) >= capacity {
		last := len(*l) - 1
		evicted, wasFull = (*l)[last], true
		*l = (*l)[:last]
	}
	*l = slices.Insert(*l, 0, entry)
	return evicted, wasFull
}
