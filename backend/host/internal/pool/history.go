package pool

import "time"

const (
	// trialRuns is the number of times that a job is timed each way, and trialPeriod is the number of
	// runs from one trial to the next.
	trialRuns   = 12
	trialPeriod = 2048
	// longJob is a time beyond which the cost of sharing a job is sure to be repaid.
	longJob = 30 * time.Microsecond
)

// A History is what a pool knows of a job that it runs again and again.
//
// Sharing a job moves some cache lines between cores. What that costs differs tenfold among processors,
// and may be more than a short job saves. So a short job is tried both ways from time to time, and stays
// on its caller if that was quicker. Its tiles are the same either way, and so is its result.
type History struct {
	// Estimate is roughly how long one thread would take. It decides whether helpers are woken at once.
	Estimate time.Duration

	runs          int           // Since the latest trial began.
	shared, alone time.Duration // The least times in that trial.
}

// shares reports whether the next run of the job should be offered to the helpers.
func (h *History) shares() bool {
	switch {
	case h.runs < trialRuns || h.shared > longJob:
		return true
	case h.runs < 2*trialRuns:
		return false
	}
	// A tie goes to sharing, which leaves each core's rows in its own cache for the jobs on either side.
	return h.shared <= h.alone+h.alone/16
}

// runAlone runs the job on its caller. It looks at the clock only during a trial.
func (h *History) runAlone(job Job, tiles int) {
	if h.runs >= 2*trialRuns {
		doAlone(job, tiles)
		h.note(0)
		return
	}
	start := clock()
	doAlone(job, tiles)
	h.note(clock() - start)
}

// note records the time of a run that went as [History.shares] said.
func (h *History) note(took time.Duration) {
	switch {
	case h.runs == 0:
		h.shared = took
	case h.runs < trialRuns:
		h.shared = min(h.shared, took)
	case h.runs == trialRuns:
		h.alone = took
	case h.runs < 2*trialRuns:
		h.alone = min(h.alone, took)
	}
	h.runs = (h.runs + 1) % trialPeriod
}
