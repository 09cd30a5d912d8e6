package cpu

import (
	"runtime"
	"time"
)

// A yielder lets other goroutines and timers run every few milliseconds. While kernels keep every
// processor busy, a deadline would otherwise go unnoticed until Go preempts one, after 10 to 20.
type yielder struct {
	ticks uint
	last  time.Duration // When it last looked at the clock.
	busy  time.Duration // The time spent working since it last yielded.
}

var processStart = time.Now()

// tick is called between small pieces of work.
func (b *yielder) tick() {
	const ticksPerLook = 8
	b.ticks++
	if b.ticks%ticksPerLook == 0 {
		b.look()
	}
}

// look yields if it is time to. A long interval counts only in part, since it may have been a pause
// between runs, and yielding wakes another thread.
func (b *yielder) look() {
	const period, longest = 2 * time.Millisecond, 500 * time.Microsecond
	now := time.Since(processStart)
	b.busy += min(now-b.last, longest)
	b.last = now
	if b.busy >= period {
		b.busy = 0
		runtime.Gosched()
	}
}
