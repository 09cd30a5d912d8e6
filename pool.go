package tenon

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// A pool holds a program's seats, and keeps the memory of them all within the cap.
//
// A run claims what it is certain to need, and claims are granted in order of arrival. A run may
// then find that it needs more. One such run at a time waits where it is, ahead of the queue, for the
// others to end. A second would deadlock with it, so the second fails, and is started again.
//
// A seat is touched only by the run that it has been granted to or, between runs, with mu held.
type pool struct {
	life context.Context
	cap  int64 // 0 if there is none.

	mu      sync.Mutex
	seats   []*seat
	spare   []*seat // The shared seats that are not in use, most recent last.
	granted int64   // The sum of the allowances.
	queue   []*waiter
	growing *waiter
	symbols map[string]int64 // Reused by leastBytes.
}

// A claim asks for a seat with room for some bytes.
type claim struct {
	seat  *seat // Nil for any shared one.
	need  int64
	again bool // Whether the run has given way. It goes first, in an empty arena.
}

type waiter struct {
	claim
	ctx     context.Context
	err     error
	granted chan struct{}
}

// leastBytes returns what a run must claim.
func (p *pool) leastBytes(v *variant, inputs Values) int64 {
	if p.cap == 0 {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.symbols == nil {
		p.symbols = map[string]int64{}
	}
	clear(p.symbols)
	v.signature.measure(inputs, p.symbols)
	return v.program.LeastBytes(p.symbols)
}

func (p *pool) newSeat(shared bool) *seat {
	s := &seat{shared: shared}
	if s.life, s.end = context.WithCancelCause(p.life); p.cap > 0 {
		s.workspace.Reserve = func(total int64) error { return p.grow(s, total) }
	}
	p.seats = append(p.seats, s)
	return s
}

// ownSeat returns a seat for a runner.
func (p *pool) ownSeat() *seat {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.newSeat(false)
}

// evictedVariant returns a variant for the inputs that the program has dropped and a runner's seat
// still holds, with a reference to it, or nil.
func (p *pool) evictedVariant(own *seat, inputs Values) *variant {
	if own == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range own.machines {
		if m.variant.evicted.Load() && m.variant.suits(inputs) {
			m.variant.refs.Add(1)
			return m.variant
		}
	}
	return nil
}

// admit waits for a claim to be granted. The caller releases the seat.
func (p *pool) admit(ctx context.Context, c claim) (*seat, error) {
	if c.need > p.cap {
		return nil, p.tooLarge(c.need)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if (c.again || len(p.queue) == 0) && p.growing == nil && c.need <= p.cap-p.granted {
		return p.grant(ctx, c)
	}
	w, at := &waiter{claim: c, ctx: ctx, granted: make(chan struct{})}, len(p.queue)
	if c.again {
		at = 0
	}
	p.queue = slices.Insert(p.queue, at, w)
	err := p.await(w)
	return w.seat, err
}

func (p *pool) tooLarge(need int64) error {
	return fmt.Errorf("%w: the run needs at least %d bytes, and the cap for all runs is %d", ErrOutOfMemory, need, p.cap)
}

// await lets go of mu until w has been granted, or has given up its place.
func (p *pool) await(w *waiter) error {
	life := p.life
	if w.seat != nil {
		life = w.seat.life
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
		return w.err
	}
	p.wake()
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return ErrClosed
}

// grant gives a seat to a claim for which there is room.
func (p *pool) grant(ctx context.Context, c claim) (_ *seat, err error) {
	s := c.seat
	if last := len(p.spare) - 1; s == nil && last >= 0 {
		s = p.spare[last]
		p.spare = slices.Delete(p.spare, last, last+1)
	} else if s == nil {
		s = p.newSeat(true)
	}
	if s.user, s.wanted = ctx, 0; p.cap == 0 {
		return s, nil
	}
	// An arena that is far too large is kept, unless that would keep others waiting.
	held := s.workspace.HeldBytes()
	if c.again || held > p.cap-p.granted || len(p.queue) > 0 && held/2 > c.need {
		err = s.workspace.Trim()
	}
	if err == nil {
		err = p.allow(s, max(c.need, s.workspace.HeldBytes()))
	}
	if err != nil {
		return nil, errors.Join(err, p.vacate(s))
	}
	return s, nil
}

// allow sets the allowance of a seat in use, and makes room for it among the idle arenas.
func (p *pool) allow(s *seat, allowance int64) (err error) {
	p.granted, s.allowance = p.granted+allowance-s.allowance, allowance
	room := p.cap - p.granted
	for _, other := range p.seats {
		if held := other.workspace.HeldBytes(); other.user == nil && held <= room {
			room -= held
		} else if other.user == nil {
			err = errors.Join(err, other.workspace.Trim())
		}
	}
	return err
}

// grow lets the run in a seat hold more than it has claimed.
func (p *pool) grow(s *seat, total int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case total <= s.allowance:
		return nil
	case total-s.allowance <= p.cap-p.granted:
		return p.allow(s, total)
	case total > p.cap:
		s.wanted = total
		return p.tooLarge(total)
	case p.growing != nil:
		s.wanted = total
		return fmt.Errorf("%w: the run needs %d bytes, and other runs hold the rest of the cap of %d", ErrOutOfMemory, total, p.cap)
	}
	p.growing = &waiter{claim: claim{seat: s, need: total}, ctx: s.user, granted: make(chan struct{})}
	return p.await(p.growing)
}

// wake grants the claims at the head of the queue, for as long as there is room.
func (p *pool) wake() {
	if w := p.growing; w != nil {
		if w.need-w.seat.allowance > p.cap-p.granted {
			return
		}
		p.growing, w.err = nil, p.allow(w.seat, w.need)
		close(w.granted)
	}
	for len(p.queue) > 0 && p.queue[0].need <= p.cap-p.granted {
		w := p.queue[0]
		p.queue[0], p.queue = nil, p.queue[1:]
		w.seat, w.err = p.grant(w.ctx, w.claim)
		close(w.granted)
	}
}

// release ends the run in a seat. After a burst, only as many shared seats are kept as could all be
// at work at once.
func (p *pool) release(s *seat) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = p.vacate(s)
	p.wake()
	return err
}

func (p *pool) vacate(s *seat) error {
	p.granted, s.allowance, s.user = p.granted-s.allowance, 0, nil
	if !s.shared {
		return nil
	}
	if p.spare = append(p.spare, s); len(p.spare) > 1 && len(p.spare) > runtime.GOMAXPROCS(0) {
		oldest := p.spare[0]
		p.spare = slices.Delete(p.spare, 0, 1)
		return p.discard(oldest)
	}
	return nil
}

func (p *pool) discard(s *seat) error {
	p.seats = slices.DeleteFunc(p.seats, func(other *seat) bool { return other == s })
	defer s.end(ErrClosed)
	return s.empty()
}

// remove frees the seat of a runner that is not running.
func (p *pool) remove(s *seat) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.discard(s)
}

// trimSeat empties the seat of a runner that is not running.
func (p *pool) trimSeat(s *seat) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return s.empty()
}

func (p *pool) trim() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.seats {
		if s.user == nil {
			err = errors.Join(err, s.empty())
		}
	}
	return err
}

func (p *pool) heldBytes() (total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.seats {
		total += s.workspace.HeldBytes()
	}
	return total
}
