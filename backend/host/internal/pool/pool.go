// Package pool shares the tiles of one job at a time among threads.
//
// Waking a parked thread takes longer than most kernels run, so a helper spins for a moment
// after each job, and only then parks. The caller works too. Every thread starts on its own
// range of tiles, which keeps the rows that it wrote in one layer in its cache for the next,
// and then steals from the far end of the others' ranges.
package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Job is work cut into tiles, which may run in any order and at the same time.
type Job interface {
	// Tile does one tile on the numbered thread. The caller of [Pool.Do] is thread 0.
	Tile(thread, tile int)
}

// MaxTiles is the most tiles that a job may have.
const MaxTiles = 1 << 30

const (
	// patience is how long a helper waits for another job before it parks.
	patience = 200 * time.Microsecond
	// yieldEvery is the number of polls after which a waiting thread lets other goroutines run.
	yieldEvery = 1 << 11
	// open is the bit of the gate that admits helpers. The bits below it count those inside.
	open = 1 << 30
)

// A padding keeps the fields on either side of it out of each other's cache lines.
type padding [128]byte

// A Pool is a set of threads. It is safe for concurrent use.
type Pool struct {
	threads []thread
	exited  sync.WaitGroup
	closed  atomic.Bool
	_       padding
	epoch   atomic.Uint64 // Changes when there is a new job.
	_       padding
	gate    atomic.Int32
	busy    atomic.Bool
	job     Job
	width   int // The threads that take part in the job.
}

type thread struct {
	_      padding
	tiles  atomic.Uint64 // The first unclaimed tile, and above bit 32 the end of the range.
	asleep atomic.Bool
	alarm  chan struct{}
}

// New returns a pool of n threads, of which the caller of [Pool.Do] is one.
func New(n int) *Pool {
	p := &Pool{threads: make([]thread, n)}
	for id := 1; id < n; id++ {
		p.threads[id].alarm = make(chan struct{}, 1)
		p.exited.Go(func() { p.help(id) })
	}
	return p
}

// Close ends the helpers. Later jobs run on their callers alone.
func (p *Pool) Close() {
	p.closed.Store(true)
	p.announce(len(p.threads))
	p.exited.Wait()
}

// Do runs every tile of job, and returns when no thread is in it any more. If the pool is busy
// with another caller's job, the caller does all the tiles itself.
func (p *Pool) Do(job Job, tiles int) {
	width := min(tiles, len(p.threads))
	if width < 2 || !p.busy.CompareAndSwap(false, true) {
		for tile := range tiles {
			job.Tile(0, tile)
		}
		return
	}
	p.job, p.width = job, width
	for id := range width {
		p.threads[id].tiles.Store(uint64((id+1)*tiles/width)<<32 | uint64(id*tiles/width))
	}
	p.gate.Add(open)
	p.announce(width)
	p.work(0)
	p.gate.Add(-open)
	for polls := 1; p.gate.Load() != 0; polls++ {
		if polls%(16*yieldEvery) == 0 {
			runtime.Gosched()
		}
	}
	p.job = nil
	p.busy.Store(false)
}

// announce starts a new epoch, and wakes those of the first width threads that are parked.
func (p *Pool) announce(width int) {
	p.epoch.Add(1)
	for id := 1; id < width; id++ {
		if t := &p.threads[id]; t.asleep.Load() && t.asleep.Swap(false) {
			t.alarm <- struct{}{}
		}
	}
}

// help is the life of a helper.
func (p *Pool) help(id int) {
	var seen uint64
	for wait := time.Duration(0); ; wait = patience {
		seen = p.await(&p.threads[id], seen, wait)
		if p.closed.Load() {
			return
		}
		// A helper that comes late finds the gate shut, and leaves without a look at the job.
		if p.gate.Load()&open != 0 {
			if p.gate.Add(1)&open != 0 && id < p.width {
				p.work(id)
			}
			p.gate.Add(-1)
		}
	}
}

// await returns the first epoch after seen. It spins for as long as wait, and then parks.
func (p *Pool) await(t *thread, seen uint64, wait time.Duration) uint64 {
	start := time.Now()
	for polls := 1; p.epoch.Load() == seen; polls++ {
		switch {
		case time.Since(start) >= wait:
			t.asleep.Store(true)
			// Whoever clears the flag first decides whether the alarm rings.
			if p.epoch.Load() == seen || !t.asleep.Swap(false) {
				<-t.alarm
			}
		case polls%yieldEvery == 0:
			runtime.Gosched()
		}
	}
	return p.epoch.Load()
}

// work does the thread's own tiles in order, and then whatever the others have not reached.
func (p *Pool) work(id int) {
	for i := range p.width {
		owner := &p.threads[(id+i)%p.width]
		for tile := owner.claim(i == 0); tile >= 0; tile = owner.claim(i == 0) {
			p.job.Tile(id, tile)
		}
	}
}

// claim takes the first or the last of t's tiles, or returns -1 if it has none.
func (t *thread) claim(first bool) int {
	for {
		old := t.tiles.Load()
		start, end := int(uint32(old)), int(old>>32)
		switch {
		case start == end:
			return -1
		case first && t.tiles.CompareAndSwap(old, old+1):
			return start
		case !first && t.tiles.CompareAndSwap(old, old-1<<32):
			return end - 1
		}
	}
}
