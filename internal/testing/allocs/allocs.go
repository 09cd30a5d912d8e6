// Package allocs counts a function's allocations on the Go heap.
package allocs

import (
	"testing"
	"time"
)

// PerRun is [testing.AllocsPerRun], but gives the least of several counts. That function counts the
// allocations of every goroutine, such as one that frees what an earlier test has dropped. Those pass,
// whereas f's own are in every count.
func PerRun(runs int, f func()) float64 {
	const attempts = 5
	least := testing.AllocsPerRun(runs, f)
	for i := 1; i < attempts && least > 0; i++ {
		time.Sleep(20 * time.Millisecond)
		least = min(least, testing.AllocsPerRun(runs, f))
	}
	return least
}
