package cuda

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
)

// An event wraps one of the driver's. If the work before it is all on the device, the driver's event
// tells when that is done. If some is on the host, such as a callback, the event also has a mark.
type event struct {
	device *device

	life   sync.RWMutex // Shared while the handle is in use.
	closed bool
	handle cu.Event

	mu       sync.Mutex
	recorded bool
	mark     *mark
}

// A mark is a place in a stream's backlog. Recording an event again makes a new one, so those
// who wait for the old one never wait for later work.
type mark struct {
	event   *event // Nil if the driver's event has been recorded already.
	reached chan struct{}
	err     error // Set before reached is closed.
}

func (d *device) NewEvent() (backend.Event, error) {
	e := &event{device: d}
	if err := d.adopt(e, func() (err error) { e.handle, err = cu.NewEvent(); return err }); err != nil {
		return nil, err
	}
	return e, nil
}

func (d *device) ownEvent(e backend.Event) (*event, error) {
	own, ok := e.(*event)
	if !ok || own.device != d {
		return nil, foreign("event")
	}
	own.life.RLock()
	defer own.life.RUnlock()
	if own.closed {
		return nil, errEventClosed
	}
	return own, nil
}

// with calls f with the context current, while the handle is alive.
func (e *event) with(f func() error) error {
	e.life.RLock()
	defer e.life.RUnlock()
	if e.closed {
		return errEventClosed
	}
	return e.device.context.Do(f)
}

func (e *event) state() (m *mark, recorded bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.mark, e.recorded
}

func (s *stream) Record(e backend.Event) error {
	own, err := s.device.ownEvent(e)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return errStreamClosed
	case s.capture != nil:
		return errNotCapturable
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	own.recorded, own.mark = true, nil
	if !s.draining {
		s.fail(own.with(func() error { return own.handle.Record(s.pipe.forOtherWork()) }))
		if len(s.pipe.completions) == 0 && s.err() == nil {
			return nil
		}
	}
	// Even a stream that has failed marks the event, or its waiters would take it for a success.
	own.mark = &mark{reached: make(chan struct{})}
	if s.draining {
		own.mark.event = own
	}
	return cmp.Or(s.submit(task{kind: marking, mark: own.mark}), s.err())
}

// reach is what the backlog's goroutine does when it comes to m.
func (s *stream) reach(m *mark) {
	if e := m.event; e != nil {
		e.mu.Lock()
		if e.mark == m {
			if err := e.with(func() error { return e.handle.Record(s.pipe.forOtherWork()) }); !errors.Is(err, errEventClosed) {
				s.fail(err)
			}
		}
		e.mu.Unlock()
	}
	s.synchronize()
	m.err = s.err()
	close(m.reached)
}

func (s *stream) After(e backend.Event) error {
	own, err := s.device.ownEvent(e)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return err
	}
	m, _ := own.state()
	switch {
	case s.capture != nil:
		return errNotCapturable
	case m == nil:
		// The wait cannot go in the backlog, since e may have been recorded again by its turn. It is
		// safe to put it ahead of the backlog: more work waits for e, but the device will reach e.
		if !s.draining {
			s.pipe.forOtherWork()
		}
		return own.with(func() error { return s.pipe.After(own.handle) })
	case m.done() && m.err == nil:
		return nil
	default:
		return s.submit(task{kind: hosting, function: func() error {
			select {
			case <-m.reached:
				return m.err
			case <-s.failed:
				return nil
			}
		}})
	}
}

func (m *mark) done() bool {
	select {
	case <-m.reached:
		return true
	default:
		return false
	}
}

func (e *event) Done() bool {
	if m, _ := e.state(); m != nil {
		return m.done()
	}
	pending := false
	_ = e.with(func() error { pending = e.handle.Pending(); return nil }) // Wait reports the error.
	return !pending
}

func (e *event) Wait() error {
	if _, err := e.device.ownEvent(e); err != nil {
		return err
	}
	if m, _ := e.state(); m != nil {
		<-m.reached
		return m.err
	}
	return e.with(func() error { return e.handle.Synchronize() })
}

func (e *event) Since(start backend.Event) (elapsed time.Duration, err error) {
	own, err := e.device.ownEvent(start)
	if err != nil {
		return 0, err
	}
	for _, end := range [...]*event{own, e} {
		if err := end.Wait(); err != nil {
			return 0, err
		}
		if _, recorded := end.state(); !recorded {
			return 0, errors.New("a timer needs both of its events to have been recorded")
		}
	}
	if own == e {
		return 0, nil
	}
	err = own.with(func() error {
		return e.with(func() (err error) { elapsed, err = e.handle.Since(own.handle); return err })
	})
	return elapsed, err
}

func (e *event) Close() error {
	e.life.Lock()
	defer e.life.Unlock()
	if e.closed {
		return nil
	}
	e.closed = true
	return e.device.disown(e, e.handle.Destroy)
}
