// Package fuzztest holds what the fuzzers of all file formats check.
package fuzztest

import (
	"runtime/metrics"
	"testing"
)

// Bounded calls read, and fails the test if that allocates more than limit bytes on the Go heap.
// The count is of the whole process, so the test must not run beside others.
func Bounded(t testing.TB, limit int, read func()) {
	t.Helper()
	before := allocated()
	read()
	if bytes := allocated() - before; bytes > uint64(limit) {
		t.Fatalf("reading allocated %d bytes, and may allocate %d", bytes, limit)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
