package native

import (
	"runtime"
	"time"
)

// Poll calls try until it is done or fails, for libraries whose own waits cannot be cancelled. It
// spins at first, and then sleeps for a small share of the time that it has waited.
func Poll(try func(waited time.Duration) (done bool, err error)) error {
	const spin, longestSleep = 2 * time.Millisecond, 10 * time.Millisecond
	for start := time.Now(); ; {
		waited := time.Since(start)
		if done, err := try(waited); done || err != nil {
			return err
		}
		if waited < spin {
			runtime.Gosched()
		} else {
			time.Sleep(min(waited/32, longestSleep))
		}
	}
}
