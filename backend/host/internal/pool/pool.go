// Package pool shares the tiles of one job at a time among threads.
//
// Waking a parked thread takes longer than most kernels run, so a helper spins for a moment
// after each job, and only then parks. Whether it is woken, and how long it spins, depend on how
// much work there has lately been to share: see [demand].
//
// The caller works too. Every thread starts on its own range of tiles, which keeps the rows that it
// wrote in one layer in its cache for the next, and then steals from the far end of the others' ranges.
package pool

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/internal/pages"
)

// A Job is work cut into tiles, which may run in any order and at the same time.
type Job interface {
	// Tile does one tile on the numbered thread. The caller of [Pool.Do] is thread 0.
	Tile(thread, tile int)
}

// tilesPerThread is the most tiles in a range. A job that needs more is not shared.
const tilesPerThread = 1<<countBits - 1

const (
	// clockEvery and yieldEvery are the polls after which a waiting thread looks at the clock, and
	// after which it lets other goroutines run.
	clockEvery = 1 << 7
	yieldEvery = 1 << 16

	// A stamp is the number of a job, above epochShift bits that say something about it.
	epochShift = 20
	countBits  = epochShift / 2
	lowBits    = 1<<epochShift - 1
)

// A padding keeps the fields on either side of it out of each other's cache lines.
type padding [128]byte

// A Pool is a set of threads. It is safe for concurrent use.
//
// A cache line can take 250 ns to pass between cores, so a job moves few. The caller writes one,
// from which each thread works out its own range, and the helpers report back in another.
type Pool struct {
	threads  []thread
	exited   sync.WaitGroup
	closed   atomic.Bool
	parked   atomic.Int32 // The helpers that are asleep, or nearly.
	_        padding
	current  atomic.Uint64 // A stamp with the job's number of tiles.
	job      Job           // Only a thread that holds one of its tiles reads it.
	patience atomic.Int64  // How long a helper waits for the next job before it parks, as a [time.Duration].
	_        padding
	helped   atomic.Int64 // The tiles that helpers have ever finished.
	_        padding
	busy     atomic.Bool
	epoch    uint64
	demand   demand
	// wakeAt, unless it is 0, is the time at which the current job will have proved worth waking the helpers.
	wakeAt time.Duration
	owed   int64                       // What helped was when the last job ended.
	fault  atomic.Pointer[pages.Fault] // One that a tile of the current job has met.
	_      padding
}

type thread struct {
	_ padding
	// taken is a stamp with the number of tiles claimed from the far end of the thread's range,
	// and below that from the near end. One from an earlier job means that there are none.
	taken  atomic.Uint64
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
	p.wake(len(p.threads))
	p.exited.Wait()
}

// Do runs every tile of job, and returns when no thread is in it any more. If the pool is busy
// with another caller's job, the caller does all the tiles itself. So it does if the job's history
// says that sharing does not pay.
//
// If a tile faults on any thread, as it does on reading a mapped file that has been truncated, Do
// panics on its caller's goroutine, where [pages.Guard] can catch it. The pool is unharmed.
func (p *Pool) Do(job Job, tiles int, history *History) {
	width := min(tiles, len(p.threads))
	if !history.shares() {
		history.runAlone(job, tiles)
		return
	}
	if width < 2 || tiles > min(width*tilesPerThread, lowBits) || !p.busy.CompareAndSwap(false, true) {
		doAlone(job, tiles)
		return
	}
	start := clock()
	awake := p.parked.Load() <= int32(len(p.threads)-width)
	own := p.share(job, tiles, start, history.Estimate)
	end := clock()
	threads := min(float64(tiles)/float64(own), float64(width)) // How many worked, in effect.
	p.demand.end(end, time.Duration(float64(end-start)*threads))
	if awake { // Otherwise the time says nothing of sharing.
		history.note(end - start)
	}
	fault := p.fault.Load()
	if fault != nil {
		p.fault.Store(nil)
	}
	p.busy.Store(false)
	if fault != nil {
		panic(fault)
	}
}

func doAlone(job Job, tiles int) {
	for tile := range tiles {
		job.Tile(0, tile)
	}
}

// share offers a job to the helpers, works on it until it is done, and returns the number of tiles
// that the caller did.
func (p *Pool) share(job Job, tiles int, now, estimate time.Duration) (own int64) {
	width := min(tiles, len(p.threads))
	level := p.demand.begin(now)
	p.epoch++
	stamp := p.epoch<<epochShift | uint64(tiles)
	p.job = job
	p.patience.Store(int64(patienceAt(level + estimate)))
	p.current.Store(stamp)
	p.wakeAt = 0
	if level+estimate >= worthWaking {
		p.wake(width)
	} else if p.parked.Load() > 0 {
		p.wakeAt = now + worthWaking - level
	}
	p.owed += int64(tiles)
	for i := 0; i < width && p.helped.Load() != p.owed; i++ {
		done := p.drain(0, i, stamp)
		p.owed -= done
		own += done
	}
	for polls := 1; p.helped.Load() != p.owed; polls++ {
		if polls%yieldEvery == 0 {
			runtime.Gosched()
		}
	}
	return own
}

// Mirror returns the tile that lies as far from the end of its thread's range as the given one
// does from the start.
func (p *Pool) Mirror(tile, tiles int) int {
	width := min(tiles, len(p.threads))
	owner := ((tile+1)*width - 1) / tiles
	return owner*tiles/width + (owner+1)*tiles/width - 1 - tile
}

// wake rouses those of the first width threads that are parked.
func (p *Pool) wake(width int) {
	for id := 1; id < width && p.parked.Load() > 0; id++ {
		if t := &p.threads[id]; t.asleep.Load() && t.asleep.Swap(false) {
			t.alarm <- struct{}{}
		}
	}
}

// help is the life of a helper. It does its own tiles in order, and then whatever the others have
// not reached. Jobs that are too small to need it do not keep it awake.
func (p *Pool) help(id int) {
	var stamp uint64
	for deadline := clock(); ; {
		stamp = p.await(&p.threads[id], stamp, deadline)
		if p.closed.Load() {
			return
		}
		width := min(int(stamp&lowBits), len(p.threads))
		if id >= width {
			continue
		}
		for i := 0; i < width && p.current.Load() == stamp; i++ {
			if done := p.drain(id, (id+i)%width, stamp); done > 0 {
				p.helped.Add(done)
			}
		}
		deadline = clock() + time.Duration(p.patience.Load())
	}
}

// await returns the first stamp after seen, unless the pool closes. It spins until the deadline,
// and then parks.
func (p *Pool) await(t *thread, seen uint64, deadline time.Duration) uint64 {
	idle := func() bool { return p.current.Load() == seen && !p.closed.Load() }
	for polls := 1; idle(); polls++ {
		switch {
		case polls%clockEvery != 0:
		case clock() >= deadline:
			p.parked.Add(1)
			t.asleep.Store(true)
			// Whoever clears the flag first decides whether the alarm rings.
			if idle() || !t.asleep.Swap(false) {
				<-t.alarm
			}
			p.parked.Add(-1)
		case polls%yieldEvery == 0:
			runtime.Gosched()
		}
	}
	return p.current.Load()
}

// drain has a thread do what is left of the owner's range, and returns how many tiles that was.
func (p *Pool) drain(id, owner int, stamp uint64) (done int64) {
	tiles := int(stamp & lowBits)
	width := min(tiles, len(p.threads))
	first, end := owner*tiles/width, (owner+1)*tiles/width
	for taken := &p.threads[owner].taken; ; {
		old := taken.Load()
		now := old
		if (old^stamp)>>epochShift != 0 {
			if p.current.Load() != stamp { // The job is over.
				return done
			}
			now = stamp &^ lowBits
		}
		near, far := int(now&tilesPerThread), int(now>>countBits&tilesPerThread)
		tile := first + near
		step := uint64(1)
		if id != owner {
			tile = end - 1 - far
			step = 1 << countBits
		}
		if near+far == end-first {
			return done
		}
		if id == 0 && p.wakeAt != 0 && end-first-near-far > 1 && clock() >= p.wakeAt {
			p.wakeAt = 0
			p.wake(width)
		}
		if taken.CompareAndSwap(old, now+step) {
			p.runTile(id, tile)
			done++
		}
	}
}

// runTile does one tile of the current job, and keeps any fault for the job's caller.
func (p *Pool) runTile(id, tile int) {
	err := pages.Guard(func() error {
		p.job.Tile(id, tile)
		return nil
	})
	if err != nil {
		fault, _ := errors.AsType[*pages.Fault](err)
		p.fault.Store(fault)
	}
}
