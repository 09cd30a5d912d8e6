package pool

import "time"

const (
	// worthWaking is the least demand that repays waking a helper. Waking costs the caller a system
	// call, and the helper arrives tens of microseconds later, with cold caches.
	worthWaking = 150 * time.Microsecond
	// mostDemand bounds the demand, so that a busy spell is soon forgotten.
	mostDemand = 800 * time.Microsecond
	// demandPerWait is the demand that earns a helper one unit of time spent waiting for the next job.
	demandPerWait = 4
)

// A demand measures how much work there has lately been to share. It grows by the time that each job
// would take on one thread, and drains by half of the time between jobs. So it builds up only while jobs
// fill more than a third of their caller's time. A small model that runs once for each frame of audio, or
// one whose time goes to kernels that cannot be shared, never builds up enough to wake a helper.
type demand struct {
	level time.Duration
	idle  time.Duration // The time since which there has been no job, by [clock].
}

var started = time.Now()

// clock returns the time since the process began. It is cheaper than [time.Now].
func clock() time.Duration { return time.Since(started) }

// begin notes that a job begins, and returns the demand before it.
func (d *demand) begin(now time.Duration) time.Duration {
	d.level = max(d.level-(now-d.idle)/2, 0)
	return d.level
}

// end notes that a job has ended, which would have taken one thread the given time.
func (d *demand) end(now, work time.Duration) {
	d.level = min(d.level+work, mostDemand)
	d.idle = now
}

// patienceAt returns how long a helper may wait for another job before it parks, at some demand.
func patienceAt(level time.Duration) time.Duration { return min(level, mostDemand) / demandPerWait }
