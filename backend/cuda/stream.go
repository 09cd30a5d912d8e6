package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
)

// A stream hands its work straight to the driver, on the goroutine that queues it.
//
// But the driver cannot take work back, and a callback or an event can fail. So work that comes
// after one of those waits in a list, the backlog, and a goroutine hands it to the driver in its
// turn. The device therefore never waits for the host, so waiting for the device cannot deadlock.
type stream struct {
	device *device

	failure atomic.Pointer[error]
	failed  chan struct{} // Closed after failure is set.

	mu       sync.Mutex
	closed   bool
	backlog  []task
	draining bool      // Whether the backlog's goroutine runs. If so, it alone uses the pipe.
	drained  sync.Cond // On mu.
	capture  *listing  // Where tasks go while a graph is captured or a batch is listed.
	pair     [2]backend.Buffer
	pipe     pipe
	batcher  batcher
}

func (d *device) NewStream() (backend.Stream, error) {
	s, err := d.newStream()
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (d *device) newStream() (*stream, error) {
	s := &stream{device: d, failed: make(chan struct{}), pipe: pipe{pinned: &d.pinned}}
	s.drained.L = &s.mu
	return s, d.adopt(s, func() (err error) {
		s.pipe.channel, err = d.newChannel()
		return err
	})
}

func (s *stream) err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *stream) Abort(cause error) { s.fail(cmp.Or(cause, errors.New("the stream was aborted"))) }

// fail gives the stream the error, if there is one and it is the first.
func (s *stream) fail(err error) {
	if err != nil && s.failure.CompareAndSwap(nil, new(err)) {
		close(s.failed)
	}
}

// refusal returns the reason that the stream takes no more work. The caller holds mu.
func (s *stream) refusal() error {
	if s.closed {
		return errStreamClosed
	}
	return s.err()
}

func (s *stream) Upload(dst backend.Buffer, src []byte) error {
	return s.move(task{kind: uploading, host: src}, s.device.ledger.CheckTransfer(dst, src), dst)
}

func (s *stream) Download(dst []byte, src backend.Buffer) error {
	return s.move(task{kind: downloading, host: dst}, s.device.ledger.CheckTransfer(src, dst), src)
}

func (s *stream) Fill(dst backend.Buffer, value byte) error {
	return s.move(task{kind: filling, value: uint32(value)}, s.device.ledger.Check(dst), dst)
}

func (s *stream) Fill32(dst backend.Buffer, value uint32) error {
	return s.move(task{kind: filling32, value: value}, s.device.ledger.CheckFill32(dst), dst)
}

func (s *stream) Copy(dst, src backend.Buffer) error {
	t := task{kind: copying}
	invalid := s.device.ledger.CheckCopy(dst, src)
	gap := max(dst.Addr(), src.Addr()) - min(dst.Addr(), src.Addr())
	switch {
	case invalid != nil:
	case gap == 0:
		dst = backend.Buffer{} // There is nothing to do.
	case gap < uint64(dst.Len()):
		t.program = s.device.load(gen.Move(dst.Len()))
	}
	return s.move(t, invalid, dst, src)
}

// move queues a transfer, unless its arguments were found invalid.
func (s *stream) move(t task, invalid error, buffers ...backend.Buffer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.refusal(), invalid); err != nil || buffers[0].Len() == 0 {
		return err
	}
	t.buffers = s.pair[:copy(s.pair[:], buffers)]
	return s.submit(t)
}

func (s *stream) Launch(l backend.Launch, buffers []backend.Buffer) error {
	own, ok := l.(*launch)
	if !ok || own.device != s.device {
		return foreign("launch")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return err
	}
	if err := s.device.ledger.CheckLaunch(own.footprint, buffers); err != nil {
		return fmt.Errorf("%v: %w", l, err)
	}
	p, err := own.programFor(buffers)
	if err != nil || len(p.Steps) == 0 {
		return err
	}
	return s.submit(task{kind: launching, launch: own, program: p, buffers: buffers})
}

func (s *stream) Callback(f func() error) error {
	if f == nil {
		return errors.New("the callback is nil")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusal(); err != nil {
		return err
	}
	return s.submit(task{kind: hosting, function: f})
}

var errNotCapturable = errors.New("only launches, copies and fills can be captured")

// submit lists t, runs it, or adds it to the backlog. The caller holds mu.
func (s *stream) submit(t task) error {
	if s.capture != nil && t.kind > filling32 {
		return errNotCapturable
	}
	if err := s.device.ledger.Hold(t.buffers...); err != nil {
		return err
	}
	if s.capture != nil {
		s.capture.add(t)
		return nil
	}
	if !s.draining && t.kind < hosting {
		s.run(&t)
		return s.err()
	}
	t.buffers = slices.Clone(t.buffers)
	if t.kind == uploading {
		t.host = slices.Clone(t.host)
	}
	s.backlog = append(s.backlog, t)
	if !s.draining {
		s.draining = true
		go s.drain()
	}
	return nil
}

func (s *stream) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.backlog) > 0 {
		t := s.backlog[0]
		s.backlog[0] = task{}
		s.backlog = s.backlog[1:]
		s.mu.Unlock()
		s.run(&t)
		s.mu.Lock()
	}
	s.draining = false
	s.drained.Broadcast()
}

// run does t, unless the stream has failed, and lets go of its buffers.
func (s *stream) run(t *task) {
	defer s.device.ledger.Drop(t.buffers...)
	switch {
	case t.kind == marking:
		s.reach(t.mark)
	case t.kind == hosting:
		s.synchronize()
		if s.err() == nil {
			s.fail(t.function())
		}
	case s.err() == nil:
		s.fail(t.compiled())
		if s.err() == nil {
			s.fail(s.device.context.Do(func() error { return s.pipe.send(t) }))
		}
	}
}

// synchronize waits for all that the driver has been given.
func (s *stream) synchronize() {
	s.fail(s.device.context.Do(s.pipe.synchronize))
}

func (s *stream) Wait() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.capture != nil {
		return errNotCapturable
	}
	s.wait()
	return s.refusal()
}

func (s *stream) wait() {
	for s.draining {
		s.drained.Wait()
	}
	if !s.closed {
		s.synchronize()
	}
}

func (s *stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wait()
	if s.closed {
		return nil
	}
	s.closed = true
	return s.device.disown(s, func() error { return errors.Join(s.batcher.close(), s.pipe.close()) })
}
