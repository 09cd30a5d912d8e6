package host

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/tenon/tenon/backend"
)

// An outcome is when a stream reached a point, and with what error.
type outcome struct {
	at  time.Time
	err error
}

// A point is a place in a stream's queue. Recording an event again makes a new one, so those
// who wait for the old one never wait for later work.
type point struct {
	reached chan struct{}
	outcome // Set before reached is closed.
}

// A mark is what an event stands for: a point, or else an outcome known when it was recorded.
type mark struct {
	point *point
	outcome
}

func (m mark) done() bool {
	if m.point == nil {
		return true
	}
	select {
	case <-m.point.reached:
		return true
	default:
		return false
	}
}

func (m mark) wait() outcome {
	if m.point == nil {
		return m.outcome
	}
	<-m.point.reached
	return m.point.outcome
}

type event struct {
	device *device
	mu     sync.Mutex
	mark   mark
	closed bool
}

func (d *device) ownEvent(e backend.Event) (*event, error) {
	if own, ok := e.(*event); ok && own.device == d {
		return own, nil
	}
	return nil, errOtherEvent
}

func (e *event) get() (mark, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return mark{}, errEventClosed
	}
	return e.mark, nil
}

func (e *event) set(m mark) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return errEventClosed
	}
	e.mark = m
	return nil
}

func (e *event) wait() outcome {
	m, err := e.get()
	if err != nil {
		return outcome{err: err}
	}
	return m.wait()
}

func (e *event) Done() bool {
	m, _ := e.get()
	return m.done()
}

func (e *event) Wait() error { return e.wait().err }

func (e *event) Since(start backend.Event) (time.Duration, error) {
	own, err := e.device.ownEvent(start)
	if err != nil {
		return 0, err
	}
	from, to := own.wait(), e.wait()
	if err := cmp.Or(from.err, to.err); err != nil {
		return 0, err
	}
	if from.at.IsZero() || to.at.IsZero() {
		return 0, errors.New("a timer needs both of its events to have been recorded")
	}
	return to.at.Sub(from.at), nil
}

func (e *event) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	return nil
}
