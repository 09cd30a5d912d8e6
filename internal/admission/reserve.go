package admission

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tenon/tenon/backend"
)

// The methods in this file let the owner of a slot keep memory outside its arena, as a session keeps its
// state. Such memory is reserved: it comes off the cap until the slot is closed.

// Reserve sets some bytes aside for a slot that is idle. It waits for runs that hold them, but fails at
// once if other reservations leave no room.
func (s *Slot) Reserve(bytes int64) error {
	p := s.pool
	if p.Capped() {
		if _, err := p.admit(s.life, claim{slot: s, need: bytes, retry: true, reserves: true}); err != nil {
			return err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.reserved += bytes
	p.reserved += bytes
	err := p.vacate(s)
	p.wake()
	return err
}

// ReservedBytes returns the sum of what has been set aside for the slot.
func (s *Slot) ReservedBytes() int64 {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.reserved
}

// Own gives the slot the holder of its reserved memory, which it closes when it or its pool is closed.
func (s *Slot) Own(holder io.Closer) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.holder = holder
}

// Close empties every slot, and ends every reservation. No run may be in progress.
func (p *Pool) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Clone(p.slots) {
		err = errors.Join(err, p.discard(s))
	}
	return err
}

// The methods below are called with the mutex held.

// limit returns the part of the cap that is not reserved.
func (p *Pool) limit() int64 { return p.cap - p.reserved }

// unreserve frees the reserved memory of a slot.
func (p *Pool) unreserve(s *Slot) (err error) {
	if s.holder != nil {
		err = s.holder.Close()
	}
	p.reserved -= s.reserved
	s.reserved = 0
	s.holder = nil
	return err
}

// tooLarge returns the error for a claim that is over the limit.
func (p *Pool) tooLarge(c claim) error {
	what := "the run needs at least"
	if c.reserves {
		what = "the session's state needs"
	}
	err := fmt.Errorf("%w: %s %d bytes, and the cap for all runs is %d", backend.ErrOutOfMemory, what, c.need, p.cap)
	if p.reserved > 0 {
		err = fmt.Errorf("%w, of which the states of sessions hold %d", err, p.reserved)
	}
	return err
}

// refuseHopeless ends the waits that a reservation has left no room for.
func (p *Pool) refuseHopeless() {
	if p.reserved == 0 {
		return
	}
	refuse := func(w *waiter) bool {
		if w.need <= p.limit() {
			return false
		}
		w.err = p.tooLarge(w.claim)
		close(w.granted)
		return true
	}
	if p.growing != nil && refuse(p.growing) {
		p.growing = nil
	}
	p.queue = slices.DeleteFunc(p.queue, refuse)
}
