package pool

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/internal/pages"
)

// A tally counts without synchronising, so that the race detector checks the pool's.
type tally struct{ byTile, byThread []int }

func (t *tally) Tile(thread, tile int) {
	t.byTile[tile]++
	t.byThread[thread]++
}

func checkEachTileRunsOnce(t *testing.T, p *Pool, tiles int) {
	job := &tally{make([]int, tiles), make([]int, len(p.threads))}
	p.Do(job, tiles)
	assert.Equal(t, slices.Repeat([]int{1}, tiles), job.byTile)
}

// A faulty job's tiles meet at a barrier, so that each has its own thread. Then one of them faults.
type faulty struct {
	arrived sync.WaitGroup
	thread  int
}

func (f *faulty) Tile(thread, _ int) {
	f.arrived.Done()
	f.arrived.Wait()
	if thread == f.thread {
		panic(&pages.Fault{})
	}
}

func TestAFaultOnAnyThreadReachesTheCaller(t *testing.T) {
	const threads = 3
	p := New(threads)
	defer p.Close()
	for thread := range threads {
		job := &faulty{thread: thread}
		job.arrived.Add(threads)
		err := pages.Guard(func() error {
			p.Do(job, threads)
			return nil
		})
		assert.Equal(t, &pages.Fault{}, err)
		checkEachTileRunsOnce(t, p, 10)
	}
}

func TestSeveralCallersShareAPool(t *testing.T) {
	for _, threads := range []int{1, 2, 5, 64} {
		p := New(threads)
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				for tiles := range 100 {
					checkEachTileRunsOnce(t, p, tiles)
				}
			})
		}
		callers.Wait()
		p.Close()
		checkEachTileRunsOnce(t, p, 10)
	}
}

// A meeting ends only once every one of its tiles has begun, which takes as many threads.
type meeting struct{ sync.WaitGroup }

func (m *meeting) Tile(_, _ int) {
	m.Done()
	m.Wait()
}

func TestHelpersParkAndWake(t *testing.T) {
	const threads = 4
	p := New(threads)
	defer p.Close()
	for range 3 {
		for id := 1; id < threads; id++ {
			assert.Eventually(t, p.threads[id].asleep.Load, time.Minute, time.Millisecond)
		}
		m := new(meeting)
		m.Add(threads)
		p.Do(m, threads)
	}
}

type counter struct{ atomic.Int64 }

func (c *counter) Tile(_, _ int) { c.Add(1) }

func TestDoDoesNotAllocate(t *testing.T) {
	p, job := New(3), new(counter)
	defer p.Close()
	assert.Zero(t, testing.AllocsPerRun(100, func() { p.Do(job, 50) }))
}

func TestMirrorReversesEachRange(t *testing.T) {
	p := New(3)
	defer p.Close()
	for _, want := range [][]int{{0}, {0, 1}, {0, 1, 3, 2}, {1, 0, 4, 3, 2, 7, 6, 5}} {
		for tile, mirror := range want {
			assert.Equal(t, mirror, p.Mirror(tile, len(want)), "tile %d of %d", tile, len(want))
		}
	}
}
