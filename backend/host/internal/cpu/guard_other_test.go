//go:build !unix

package cpu

import (
	"slices"
	"testing"
)

// guarded returns a copy of data, with no guard.
func guarded(_ testing.TB, data []byte, _, _ bool) (placed []byte, release func()) {
	return slices.Clone(data), func() {}
}
