package admission

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
)

// A Pool holds the slots of one program. It is safe for concurrent use.
type Pool struct {
	life context.Context // Ends when the pool is stopped.
	end  context.CancelCauseFunc
	cap  int64 // 0 if there is none.

	mu       sync.Mutex
	slots    []*Slot
	spare    []*Slot   // The shared slots that are idle, the most recently used last.
	granted  int64     // The sum of the allowances.
	reserved int64     // The sum of the reservations.
	queue    []*waiter // The claims that wait, in order.
	growing  *waiter   // The one run that waits for a larger allowance, or nil.
}

// A claim asks for a slot with room for some bytes.
type claim struct {
	slot     *Slot // Nil for any shared one.
	need     int64
	retry    bool // Whether the run is starting again. It then goes first, in an empty arena.
	reserves bool // Whether the bytes are for a reservation, and not for a run.
}

// A waiter is a claim that could not be granted at once.
type waiter struct {
	claim
	ctx     context.Context
	err     error
	granted chan struct{} // Closed once the slot, or else the error, has been set.
}

// NewPool returns a pool whose arenas stay within a cap, unless that is 0.
func NewPool(capBytes int64) *Pool {
	p := &Pool{cap: capBytes}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Stop ends every run that is waiting or in progress, and every later one, with [ErrClosed].
func (p *Pool) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(ErrClosed)
	for _, s := range p.slots {
		s.Stop()
	}
}

// Capped reports whether the pool has a cap, and so needs [Request.LeastBytes].
func (p *Pool) Capped() bool { return p.cap > 0 }

// NewSlot returns a slot that only the runs which name it will use.
func (p *Pool) NewSlot() *Slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.addSlot(false)
}

// HeldBytes returns the size of all the arenas, in use or not, and of the reservations.
func (p *Pool) HeldBytes() (total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		total += s.HeldBytes() + s.reserved
	}
	return total
}

// Trim empties every idle slot. If no run is in progress, the pool then holds no memory and no executable.
func (p *Pool) Trim() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.slots {
		if s.user == nil {
			err = errors.Join(err, s.empty())
		}
	}
	return err
}

// admit waits for a claim to be granted. The caller releases the slot.
func (p *Pool) admit(ctx context.Context, c claim) (*Slot, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.Capped() {
		return p.grant(ctx, c)
	}
	if c.need > p.limit() {
		return nil, p.tooLarge(c)
	}
	isFirst := p.growing == nil && (c.retry || len(p.queue) == 0)
	if isFirst && c.need <= p.room() {
		return p.grant(ctx, c)
	}
	w := &waiter{claim: c, ctx: ctx, granted: make(chan struct{})}
	if c.retry {
		p.queue = slices.Insert(p.queue, 0, w)
	} else {
		p.queue = append(p.queue, w)
	}
	err := p.await(w)
	return w.slot, err
}

// grow lets the run in a slot hold a total that may be more than it has claimed.
func (p *Pool) grow(s *Slot, total int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case total <= s.allowance:
		return nil
	case total-s.allowance <= p.room():
		return p.allow(s, total)
	case total > p.limit():
		s.refused = total
		return p.tooLarge(claim{need: total})
	case p.growing != nil:
		s.refused = total
		return fmt.Errorf("%w: the run needs %d bytes, and other runs hold the rest of the cap of %d", backend.ErrOutOfMemory, total, p.cap)
	}
	p.growing = &waiter{claim: claim{slot: s, need: total}, ctx: s.user, granted: make(chan struct{})}
	return p.await(p.growing)
}

// release ends the run in a slot, and lets others have its allowance.
func (p *Pool) release(s *Slot) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.vacate(s)
	p.wake()
	return err
}

// mostForRun returns the most that one run could be granted now.
func (p *Pool) mostForRun() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limit()
}

// The methods below are called with the mutex held.

// room returns the part of the cap that is neither reserved nor in any run's allowance.
func (p *Pool) room() int64 { return p.limit() - p.granted }

func (p *Pool) addSlot(shared bool) *Slot {
	s := &Slot{pool: p, shared: shared}
	// The pool's life is not the parent, which would refer to the slot until the slot was stopped.
	s.life, s.end = context.WithCancelCause(context.Background())
	if p.life.Err() != nil {
		s.Stop()
	}
	if p.Capped() {
		s.workspace.Reserve = func(total int64) error { return p.grow(s, total) }
	}
	p.slots = append(p.slots, s)
	return s
}

// await lets go of the mutex until w has been granted, or until its context or its slot's life ends.
func (p *Pool) await(w *waiter) error {
	life := p.life
	if w.slot != nil {
		life = w.slot.life
	}
	p.mu.Unlock()
	select {
	case <-w.granted:
	case <-w.ctx.Done():
	case <-life.Done():
	}
	p.mu.Lock()
	if at := slices.Index(p.queue, w); at >= 0 {
		p.queue = slices.Delete(p.queue, at, at+1)
	} else if p.growing == w {
		p.growing = nil
	} else {
		return w.err // It is no longer waiting, so it has been granted.
	}
	p.wake() // Those behind it may fit.
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return ErrClosed
}

// grant gives a slot to a claim for which there is room.
func (p *Pool) grant(ctx context.Context, c claim) (*Slot, error) {
	s := c.slot
	if s == nil {
		s = p.borrow()
	}
	s.user = ctx
	s.refused = 0
	if !p.Capped() {
		return s, nil
	}
	// The slot keeps an arena that is larger than the claim, unless that would keep others waiting.
	held := s.HeldBytes()
	wasteful := len(p.queue) > 0 && held/2 > c.need
	var err error
	if c.retry || held > p.room() || wasteful {
		err = s.workspace.Trim()
	}
	if err == nil {
		err = p.allow(s, max(c.need, s.HeldBytes()))
	}
	if err != nil {
		return nil, errors.Join(err, p.vacate(s))
	}
	return s, nil
}

// borrow returns the shared slot that was used last, or a new one.
func (p *Pool) borrow() *Slot {
	last := len(p.spare) - 1
	if last < 0 {
		return p.addSlot(true)
	}
	s := p.spare[last]
	p.spare = slices.Delete(p.spare, last, last+1)
	return s
}

// allow sets the allowance of a slot that is in use, and frees the idle arenas that no longer fit.
func (p *Pool) allow(s *Slot, allowance int64) (err error) {
	p.granted += allowance - s.allowance
	s.allowance = allowance
	room := p.room()
	for _, other := range p.slots {
		if other.user != nil {
			continue
		}
		if held := other.HeldBytes(); held <= room {
			room -= held
		} else {
			err = errors.Join(err, other.workspace.Trim())
		}
	}
	return err
}

// wake serves the run that waits to grow, and then the claims in order, for as long as there is room.
func (p *Pool) wake() {
	p.refuseHopeless()
	if w := p.growing; w != nil {
		if w.need-w.slot.allowance > p.room() {
			return
		}
		p.growing = nil
		w.err = p.allow(w.slot, w.need)
		close(w.granted)
	}
	for len(p.queue) > 0 && p.queue[0].need <= p.room() {
		w := p.queue[0]
		p.queue[0] = nil
		p.queue = p.queue[1:]
		w.slot, w.err = p.grant(w.ctx, w.claim)
		close(w.granted)
	}
}

// vacate makes a slot idle. After a burst, only as many shared slots are kept as could run at once.
func (p *Pool) vacate(s *Slot) error {
	p.granted -= s.allowance
	s.allowance = 0
	s.user = nil
	if !s.shared {
		return nil
	}
	p.spare = append(p.spare, s)
	if len(p.spare) == 1 || len(p.spare) <= runtime.GOMAXPROCS(0) { // The first test saves a lock.
		return nil
	}
	oldest := p.spare[0]
	p.spare = slices.Delete(p.spare, 0, 1)
	return p.discard(oldest)
}

func (p *Pool) discard(s *Slot) error {
	p.slots = slices.DeleteFunc(p.slots, func(other *Slot) bool { return other == s })
	return errors.Join(s.empty(), p.unreserve(s))
}
