package collective

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A rendezvous is where the ranks of one process meet. A consumer reads the producer's own memory,
// so nothing is copied, and the producer is done when the consumer releases it.
type rendezvous struct {
	timeout time.Duration
	aborted chan struct{}
	left    []chan struct{} // By rank.

	mu      sync.Mutex
	cause   error
	inboxes [][]*meeting // By consumer: those that have not been released.
	spare   []*meeting
}

// A meeting is the state of one message. It begins when the first of the
// producer and the consumer arrives.
type meeting struct {
	rendezvous         *rendezvous
	message            Message
	data               []byte
	held               bool // Whether the consumer is reading the data.
	producer, consumer side
}

type side struct {
	present bool
	// wake gets one signal. The consumer's comes when the data is offered, and
	// the producer's when it is released.
	wake  chan struct{}
	timer *time.Timer
}

func newSide() side {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return side{wake: make(chan struct{}, 1), timer: timer}
}

func newRendezvous(ranks int, timeout time.Duration) *rendezvous {
	r := &rendezvous{timeout: timeout, aborted: make(chan struct{}), inboxes: make([][]*meeting, ranks)}
	for range ranks {
		r.left = append(r.left, make(chan struct{}))
	}
	return r
}

// An endpoint is one rank's [Transport] on a rendezvous.
type endpoint struct {
	*rendezvous
	rank int
}

func (e endpoint) Rank() int { return e.rank }

func (e endpoint) Close() error {
	close(e.left[e.rank])
	return nil
}

func (r *rendezvous) Size() int { return len(r.left) }

func (r *rendezvous) Abort(cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cause == nil {
		r.cause = cause
		close(r.aborted)
	}
}

func (r *rendezvous) Err() error {
	select {
	case <-r.aborted: // The cause does not change after that.
		return r.cause
	default:
		return nil
	}
}

// arrive brings one side to the meeting for a message, which begins if it is the first to come.
func (r *rendezvous) arrive(message Message, produces bool) (*meeting, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cause != nil {
		return nil, r.cause
	}
	inbox := &r.inboxes[message.To]
	at := slices.IndexFunc(*inbox, func(m *meeting) bool { return m.message == message })
	if at < 0 {
		at = len(*inbox)
		*inbox = append(*inbox, r.newMeeting(message))
	}
	m := (*inbox)[at]
	s, role := &m.consumer, "receive"
	if produces {
		s, role = &m.producer, "send"
	}
	if s.present {
		return nil, fmt.Errorf("a %s of %+v is %w", role, message, ErrDuplicate)
	}
	s.present = true
	return m, nil
}

func (r *rendezvous) newMeeting(message Message) *meeting {
	last := len(r.spare) - 1
	if last < 0 {
		return &meeting{rendezvous: r, message: message, producer: newSide(), consumer: newSide()}
	}
	m := r.spare[last]
	r.spare = r.spare[:last]
	m.message = message
	return m
}

func (r *rendezvous) Offer(message Message, data []byte) (Offer, error) {
	m, err := r.arrive(message, true)
	if err != nil {
		return nil, err
	}
	m.data = data
	m.consumer.wake <- struct{}{}
	return m, nil
}

func (r *rendezvous) Take(ctx context.Context, message Message, _ []byte) (Delivery, error) {
	m, err := r.arrive(message, false)
	if err != nil {
		return nil, err
	}
	if err := r.await(ctx, &m.consumer, message.To, message.From); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cause != nil { // The producer may have gone, and its memory with it.
		return nil, r.cause
	}
	m.held = true
	return m, nil
}

func (m *meeting) Bytes() []byte { return m.data }

func (m *meeting) Release() {
	r := m.rendezvous
	r.mu.Lock()
	defer r.mu.Unlock()
	inbox := &r.inboxes[m.message.To]
	at := slices.Index(*inbox, m)
	*inbox = slices.Delete(*inbox, at, at+1)
	m.held = false
	m.producer.wake <- struct{}{}
}

func (m *meeting) Wait(ctx context.Context) error {
	r := m.rendezvous
	err := r.await(ctx, &m.producer, m.message.From, m.message.To)
	r.mu.Lock()
	held := m.held
	if err == nil {
		m.data = nil
		m.producer.present = false
		m.consumer.present = false
		r.spare = append(r.spare, m)
	}
	r.mu.Unlock()
	if held { // The consumer is still reading the data, which the caller may reuse once Wait returns.
		<-m.producer.wake
	}
	return err
}

// await waits for the signal that peer owes to one side of a meeting, or else aborts the group.
func (r *rendezvous) await(ctx context.Context, s *side, rank, peer int) error {
	if s.signalled() {
		return nil
	}
	s.timer.Reset(r.timeout)
	defer s.timer.Stop()
	var cause error
	select {
	case <-s.wake:
		return nil
	case <-r.aborted:
	case <-r.left[peer]:
		cause = &RankError{peer, ErrLeft}
	case <-s.timer.C:
		cause = &RankError{peer, fmt.Errorf("%w within %v", ErrTimeout, r.timeout)}
	case <-ctx.Done():
		cause = &RankError{rank, fmt.Errorf("waiting for rank %d: %w", peer, context.Cause(ctx))}
	}
	if s.signalled() { // Both came at once.
		return nil
	}
	r.Abort(cause) // If that is nil, the group has its cause already.
	return r.Err()
}

func (s *side) signalled() bool {
	select {
	case <-s.wake:
		return true
	default:
		return false
	}
}
