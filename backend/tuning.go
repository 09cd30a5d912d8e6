package backend

import (
	"maps"
	"sync"
)

// A Tuning holds the choices that devices have made by timing their kernels. Any number of devices
// may share one, and may use it at once. The zero Tuning is empty.
//
// A problem and a choice are both text that only the device understands. A problem names the device's
// model too. A device ignores a choice that it cannot follow, so one may be kept from release to release.
type Tuning struct {
	// Measure asks a device that meets a problem with no choice to time the candidates, and keep the fastest.
	Measure bool

	mu      sync.Mutex
	choices map[string]string
}

// Choice returns what has been chosen for a problem, if anything has.
func (t *Tuning) Choice(problem string) (choice string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	choice, ok = t.choices[problem]
	return choice, ok
}

// Keep records a choice.
func (t *Tuning) Keep(problem, choice string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.choices == nil {
		t.choices = map[string]string{}
	}
	t.choices[problem] = choice
}

// Choices returns a copy of them all, by problem.
func (t *Tuning) Choices() map[string]string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.choices)
}
