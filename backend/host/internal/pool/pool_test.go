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
	p.Do(job, tiles, &History{Estimate: time.Duration(tiles%2) * time.Second})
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
			p.Do(job, threads, &History{Estimate: time.Second})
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
		p.Do(m, threads, &History{Estimate: time.Second})
	}
}

// A vigil's tiles last until a helper has done one, or else for the given time.
type vigil struct {
	tile   time.Duration
	helped atomic.Bool
}

func (v *vigil) Tile(thread, _ int) {
	if thread > 0 {
		v.helped.Store(true)
	} else if !v.helped.Load() {
		time.Sleep(v.tile)
	}
}

func TestAJobThatOutlastsItsEstimateWakesTheHelpers(t *testing.T) {
	p := New(2)
	defer p.Close()
	assert.Eventually(t, p.threads[1].asleep.Load, time.Minute, time.Millisecond)
	job := &vigil{tile: 30 * time.Millisecond}
	p.Do(job, 1000, &History{})
	assert.True(t, job.helped.Load())
}

func TestOnlyDenseWorkBuildsUpDemand(t *testing.T) {
	const us = time.Microsecond
	// peak returns the most demand that jobs of some length meet, in bursts with a pause after each.
	peak := func(length, gap time.Duration, burst int, pause time.Duration) (most time.Duration) {
		var d demand
		var now time.Duration
		for range 100 {
			for range burst {
				most = max(most, d.begin(now))
				now += length
				d.end(now, length)
				now += gap
			}
			now += pause
		}
		return most
	}
	assert.Less(t, peak(10*us, us, 5, 8*time.Millisecond), worthWaking, "paced frames")
	assert.Less(t, peak(30*us, 300*us, 5, 0), worthWaking, "little that can be shared")
	assert.Greater(t, peak(10*us, us, 5, 0), worthWaking, "frames back to back")
	assert.Greater(t, peak(100*us, 10*us, 5, time.Second), worthWaking, "long frames")
}

func TestAShortJobIsNotSharedWhileThatIsSlower(t *testing.T) {
	const us = time.Microsecond
	var h History
	// sharedRuns goes through one period, in which the job takes the given times.
	sharedRuns := func(shared, alone time.Duration) (count int) {
		for range trialPeriod {
			if h.shares() {
				count++
				h.note(shared)
			} else {
				h.note(alone)
			}
		}
		return count
	}
	assert.Equal(t, trialPeriod-trialRuns, sharedRuns(6*us, 10*us))
	assert.Equal(t, trialRuns, sharedRuns(12*us, 10*us))
	assert.Equal(t, trialPeriod, sharedRuns(time.Millisecond, time.Millisecond), "a long job is never tried alone")
}

type counter struct{ atomic.Int64 }

func (c *counter) Tile(_, _ int) { c.Add(1) }

func TestDoDoesNotAllocate(t *testing.T) {
	p, job := New(3), new(counter)
	history := &History{Estimate: time.Second}
	defer p.Close()
	assert.Zero(t, testing.AllocsPerRun(100, func() { p.Do(job, 50, history) }))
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
