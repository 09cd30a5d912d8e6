//go:build unix

package cpu

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// guarded returns a copy of data that ends, or else starts, at a page that may not be touched.
func guarded(tb testing.TB, data []byte, atEnd, readOnly bool) (placed []byte, release func()) {
	page := os.Getpagesize()
	all, err := unix.Mmap(-1, 0, roundUp(len(data)+1, page)+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(tb, err)
	inside := all[page : len(all)-page]
	require.NoError(tb, unix.Mprotect(inside, unix.PROT_READ|unix.PROT_WRITE))
	if placed = inside[:len(data)]; atEnd {
		placed = inside[len(inside)-len(data):]
	}
	copy(placed, data)
	if readOnly {
		require.NoError(tb, unix.Mprotect(inside, unix.PROT_READ))
	}
	return placed, func() { require.NoError(tb, unix.Munmap(all)) }
}

// threadTime returns the time for which this thread has run.
func threadTime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		panic(err)
	}
	return time.Duration(now.Nano())
}
