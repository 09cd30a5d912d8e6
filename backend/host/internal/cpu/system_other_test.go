//go:build !unix

package cpu

import (
	"slices"
	"testing"
	"time"
)

// guarded returns a copy of data, with no guard.
func guarded(_ testing.TB, data []byte, _, _ bool) (placed []byte, release func()) {
	return slices.Clone(data), func() {}
}

// threadTime makes do with the wall clock.
func threadTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
