package host

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/pages"
)

type stream struct {
	mover
	device *device

	failure atomic.Pointer[error]
	stop    atomic.Bool   // Set after failure, for kernels to poll.
	failed  chan struct{} // Closed after failure, for waits to select on.

	mu     sync.Mutex // Held while work runs inline, but not while queued work does.
	closed bool
	queue
	views [][]byte // The buffers of the running launch.
}

func newStream(d *device) *stream {
	s := &stream{device: d, failed: make(chan struct{})}
	s.mover = mover{d.ledger, s.move}
	s.emptied.L = &s.mu
	s.start = s.drain
	return s
}

func (s *stream) err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// refusal returns the reason that the stream takes no more work. The caller holds mu.
func (s *stream) refusal() error {
	if s.closed {
		return errStreamClosed
	}
	return s.err()
}

func (s *stream) Abort(cause error) {
	cause = cmp.Or(cause, errors.New("the stream was aborted"))
	if s.failure.CompareAndSwap(nil, &cause) {
		s.stop.Store(true)
		close(s.failed)
	}
}

func (s *stream) move(m move) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return err
	}
	if s.idle() {
		return s.device.runNow(m)
	}
	w := s.newWork()
	w.move = m
	if m.borrowed {
		if err := w.stage(&s.device.memory); err != nil {
			return err
		}
	}
	return s.push(w, m.dst, m.src)
}

func (s *stream) Launch(l backend.Launch, buffers []backend.Buffer) error {
	own, ok := l.(*launch)
	if !ok || own.device != s.device {
		return errOtherLaunch
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return err
	}
	if err := s.ledger.CheckLaunch(own.footprint, buffers); err != nil {
		return fmt.Errorf("%v: %w", l, err)
	}
	if !s.idle() {
		w := s.newWork()
		w.launch = own
		return s.push(w, buffers...)
	}
	if err := s.ledger.Hold(buffers...); err != nil {
		return err
	}
	s.runKernel(own, buffers)
	s.ledger.Drop(buffers...)
	return s.err()
}

func (s *stream) runKernel(l *launch, buffers []backend.Buffer) {
	s.views = s.views[:0]
	for _, b := range buffers {
		s.views = append(s.views, b.Bytes())
	}
	err := pages.Guard(func() error { return l.Run(s.views, &s.stop) }) // An operand may lie in a mapped file.
	if err != nil {
		s.Abort(&backend.LaunchError{Launch: l, Err: err})
	}
	clear(s.views)
}

// Callback never runs f inline: f may block, and its caller must not.
func (s *stream) Callback(f func() error) error {
	if f == nil {
		return errors.New("the callback is nil")
	}
	return s.callback(f)
}

func (s *stream) callback(f func() error, uses ...backend.Buffer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return err
	}
	w := s.newWork()
	w.callback = f
	return s.push(w, uses...)
}

func (s *stream) Record(e backend.Event) error {
	own, err := s.device.ownEvent(e)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Even a stream that has failed marks the event, or its waiters would take it for a success.
	refusal := s.refusal()
	if s.idle() {
		return cmp.Or(own.set(mark{outcome: outcome{time.Now(), refusal}}), refusal)
	}
	w := s.newWork()
	w.reach = &point{reached: make(chan struct{})}
	if err := own.set(mark{point: w.reach}); err != nil {
		return err
	}
	return cmp.Or(s.push(w), refusal)
}

func (s *stream) After(e backend.Event) error {
	own, err := s.device.ownEvent(e)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	m, err := own.get()
	if err := cmp.Or(s.refusal(), err); err != nil {
		return err
	}
	if m.done() && m.wait().err == nil {
		return nil // There is nothing to wait for, and no failure to pass on.
	}
	w := s.newWork()
	w.await = m
	return s.push(w)
}

func (s *stream) Wait() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waitUntilIdle()
	return s.refusal()
}

func (s *stream) Close() error {
	s.close()
	s.device.forget(s)
	return nil
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.waitUntilIdle()
	s.spare = nil
}
