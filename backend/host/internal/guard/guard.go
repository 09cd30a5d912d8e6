// Package guard gives tests memory that faults if assembly strays from it, on Unix.
package guard

import "testing"

// Copy returns a copy of data that ends, or else starts, at a page that may not be touched.
func Copy(tb testing.TB, data []byte, atEnd, readOnly bool) (placed []byte, release func()) {
	inside, freeze, release := pages(tb, len(data))
	placed = inside[:len(data)]
	if atEnd {
		placed = inside[len(inside)-len(data):]
	}
	copy(placed, data)
	if readOnly {
		freeze()
	}
	return placed, release
}
