package host

import (
	"errors"
	"sync"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/pages"
)

// A queue is the work that a stream could not run inline. The stream's mutex guards it.
type queue struct {
	head, tail *work // The head stays in the list while it runs.
	spare      *work
	emptied    sync.Cond
	start      func() // The stream's drain, bound once so that starting it allocates nothing.
}

// A work is one item in a queue: a move, a launch, a callback, a point to reach or a mark to wait for.
type work struct {
	move     move
	launch   *launch
	callback func() error
	reach    *point
	await    mark

	held   []backend.Buffer
	small  []byte         // The copy of a small upload. It is kept for the next.
	mapped backend.Region // The copy of a large one.
	next   *work
}

func (q *queue) idle() bool { return q.head == nil }

func (q *queue) waitUntilIdle() {
	for !q.idle() {
		q.emptied.Wait()
	}
}

func (q *queue) newWork() *work {
	w := q.spare
	if w == nil {
		return &work{}
	}
	q.spare, w.next = w.next, nil
	return w
}

// stage makes an upload read from a copy of its source.
func (w *work) stage(m *memory) (err error) {
	src := w.move.src.Bytes()
	if len(src) < smallBytes {
		w.small = append(w.small[:0], src...)
		w.move.src = backend.HostBuffer(w.small)
		return nil
	}
	w.mapped, err = m.Reserve(len(src), 1)
	copy(w.mapped.Host, src)
	w.move.src = backend.HostBuffer(w.mapped.Host)
	return err
}

// runGuarded runs a move whose source may lie in a mapped file.
func (m *move) runGuarded() error {
	return pages.Guard(func() error {
		m.run()
		return nil
	})
}

// push queues w, and keeps its buffers alive until it is done.
func (s *stream) push(w *work, buffers ...backend.Buffer) error {
	if err := s.ledger.Hold(buffers...); err != nil {
		return errors.Join(err, s.device.memory.Release(w.mapped))
	}
	w.held = append(w.held, buffers...)
	if s.idle() {
		s.head = w
		go s.start()
	} else {
		s.tail.next = w
	}
	s.tail = w
	return nil
}

func (s *stream) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.idle() {
		w := s.head
		s.mu.Unlock()
		s.run(w)
		s.mu.Lock()
		s.head = w.next
		clear(w.held)
		*w = work{held: w.held[:0], small: w.small, next: s.spare}
		s.spare = w
	}
	s.emptied.Broadcast()
}

func (s *stream) run(w *work) {
	var err error
	failure := s.err()
	switch {
	case w.reach != nil:
		w.reach.outcome = outcome{time.Now(), failure}
		close(w.reach.reached)
	case failure != nil:
	case w.launch != nil:
		s.runKernel(w.launch, w.held)
	case w.callback != nil:
		err = w.callback()
	case w.await.point != nil || w.await.err != nil:
		err = s.await(w.await)
	default:
		err = w.move.runGuarded()
	}
	s.ledger.Drop(w.held...)
	if w.mapped.Size > 0 {
		err = errors.Join(err, s.device.memory.Release(w.mapped))
	}
	if err != nil {
		s.Abort(err)
	}
}

// await returns the error of the stream that made m, unless this one is aborted first.
func (s *stream) await(m mark) error {
	if m.point != nil {
		select {
		case <-m.point.reached:
		case <-s.failed:
			return nil
		}
	}
	return m.wait().err
}
