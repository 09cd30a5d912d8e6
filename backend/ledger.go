package backend

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// An Allocator is a device's raw memory. Its methods are safe for concurrent use.
type Allocator interface {
	// Reserve returns a region that has size bytes from its first multiple of align. The size is
	// positive, align is a power of two, and their sum does not overflow.
	Reserve(size, align int) (Region, error)
	// Release takes back a region, just as Reserve returned it.
	Release(r Region) error
}

// A Region is memory from an [Allocator].
type Region struct {
	Addr uint64 // Every address in it is below 2^63.
	Size int
	Host []byte // The same bytes, if the host can address them.
}

// A Ledger keeps the books for an implementation of [Device]: it makes the device's buffers,
// holds them to the quota, and knows which are still alive. Alloc, Free and Stats are the
// device's own methods. It is safe for concurrent use, and its checks allocate only to fail.
type Ledger struct {
	allocator  Allocator
	hostMemory bool
	borrowed   block // It stands for all the memory that is another ledger's, and is never freed.

	closed atomic.Bool // Set with mu held.
	mu     sync.Mutex
	live   map[*block]struct{}
	stats  Stats
	late   error // The errors of releases that had no caller to report to. Close returns them.
}

// A block is one allocation, shared by the buffers cut from it.
type block struct {
	ledger *Ledger
	region Region
	size   int
	// state is held times the number of holds, plus freed if the block has been freed. Both are in
	// one word, so that exactly one caller sees a freed block lose its last hold.
	state atomic.Int64
}

const (
	freed = 1
	held  = 2
)

// NewLedger returns a ledger over a's memory. A quota of 0 is no limit, and hostMemory is as in
// [Description].
func NewLedger(a Allocator, quota int64, hostMemory bool) *Ledger {
	l := &Ledger{allocator: a, hostMemory: hostMemory, live: map[*block]struct{}{}, stats: Stats{Quota: quota}}
	l.borrowed.ledger = l
	return l
}

// Borrow implements [Borrower], for a device whose addresses mean the same under every ledger.
func (l *Ledger) Borrow(b Buffer) Buffer {
	b.block = &l.borrowed
	b.at |= partBit
	return b
}

// Alloc implements [Device.Alloc].
func (l *Ledger) Alloc(size, align int) (Buffer, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.stats
	switch {
	case l.closed.Load():
		return Buffer{}, errDeviceClosed
	case align <= 0 || align&(align-1) != 0:
		return Buffer{}, fmt.Errorf("%w: an alignment of %d is not a power of two", ErrAlignment, align)
	case size < 0:
		return Buffer{}, fmt.Errorf("%w: a size of %d bytes is negative", ErrBounds, size)
	case size == 0:
		return Buffer{}, nil
	case s.Quota != 0 && int64(size) > s.Quota-s.Bytes:
		return Buffer{}, fmt.Errorf("%w: asked for %d bytes with %d of a quota of %d in use", ErrOutOfMemory, size, s.Bytes, s.Quota)
	case size > math.MaxInt-align:
		return Buffer{}, fmt.Errorf("%w: asked for %d bytes at an alignment of %d", ErrOutOfMemory, size, align)
	}
	r, err := l.allocator.Reserve(size, align)
	if err != nil {
		return Buffer{}, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	whole := Buffer{block: &block{ledger: l, region: r, size: size}, host: unsafe.Pointer(unsafe.SliceData(r.Host)), at: r.Addr, size: r.Size}
	b, err := whole.Sub(int(-r.Addr&uint64(align-1)), size)
	if err != nil {
		return Buffer{}, errors.Join(fmt.Errorf("the allocator reserved too little: %w", err), l.allocator.Release(r))
	}
	b.at &^= partBit
	l.live[b.block] = struct{}{}
	l.stats.Allocs++
	l.stats.Bytes += int64(size)
	l.stats.PeakBytes = max(l.stats.PeakBytes, l.stats.Bytes)
	return b, nil
}

// Free implements [Device.Free]. The region is released now, or else when its last hold is dropped.
func (l *Ledger) Free(b Buffer) error {
	err := l.Check(b)
	switch {
	case err != nil:
		return err
	case b.at&partBit != 0 || b.size == 0:
		return nil
	case b.block == nil:
		return fmt.Errorf("freeing memory that the host lent: %w", ErrForeign)
	}
	return l.free(b.block)
}

func (l *Ledger) free(b *block) error {
	before := b.state.Or(freed)
	switch {
	case before&freed != 0:
		return ErrFreed
	case before == 0:
		return l.release(b)
	}
	return nil
}

func (l *Ledger) release(b *block) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, ok := l.live[b]; !ok { // A refused hold may also see the count fall to 0.
		return nil
	}
	delete(l.live, b)
	l.stats.Frees++
	l.stats.Bytes -= int64(b.size)
	r := b.region
	b.region = Region{}
	return l.allocator.Release(r)
}

// Stats implements [Device.Stats].
func (l *Ledger) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stats
}

// Close frees every buffer, and makes later calls fail with [ErrClosed].
func (l *Ledger) Close() error {
	l.mu.Lock()
	l.closed.Store(true)
	blocks := slices.Collect(maps.Keys(l.live))
	errs := []error{l.late}
	l.late = nil
	l.mu.Unlock()
	for _, b := range blocks {
		if err := l.free(b); !errors.Is(err, ErrFreed) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Hold keeps checked buffers from being released until [Ledger.Drop], even if they are freed
// meanwhile. A device holds the buffers of work while it is queued or running, unless its
// allocator's Release waits for that work. On an error nothing is held.
func (l *Ledger) Hold(buffers ...Buffer) error {
	for i := range buffers {
		if b := newBlockAt(buffers, i); b != nil && b.state.Add(held)&freed != 0 {
			l.Drop(buffers[:i+1]...)
			return ErrFreed
		}
	}
	return nil
}

// Drop undoes a [Ledger.Hold] of the same buffers in the same order.
func (l *Ledger) Drop(buffers ...Buffer) {
	for i := range buffers {
		if b := newBlockAt(buffers, i); b != nil && b.state.Add(-held) == freed {
			if err := l.release(b); err != nil {
				l.mu.Lock()
				l.late = errors.Join(l.late, err)
				l.mu.Unlock()
			}
		}
	}
}

// newBlockAt returns the block of buffer i, or nil if one of the few before it has the same block. Most
// buffers of a launch lie in the arena or among the weights, so this saves most of the atomic operations.
func newBlockAt(buffers []Buffer, i int) *block {
	const recent = 4
	for _, earlier := range buffers[max(i-recent, 0):i] {
		if earlier.block == buffers[i].block {
			return nil
		}
	}
	return buffers[i].block
}
