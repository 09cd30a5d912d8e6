//go:build unix

package cpu

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadTime returns the time for which this thread has run.
func threadTime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		panic(err)
	}
	return time.Duration(now.Nano())
}
