package cpu

import (
	"runtime"
	"time"
)

// A yielder lets other goroutines and timers run every few milliseconds. While kernels keep every
// processor busy, a deadline would otherwise go unnoticed until Go preempts one, after 10 to 20.
type yielder struct {
	ticks uint
	last  time.Duration
}

var processStart = time.Now()

// tick is called between small pieces of work.
func (b *yielder) tick() {
	const ticksPerLook, period = 8, 2 * time.Millisecond
	b.ticks++
	if b.ticks%ticksPerLook != 0 {
		return
	}
	if now := time.Since(processStart); now-b.last >= period {
		b.last = now
		runtime.Gosched()
	}
}
