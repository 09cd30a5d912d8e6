package cpu

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/backend/host/internal/pool"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

// ErrStopped reports that a task was asked to stop, and may have left its result unfinished.
var ErrStopped = errors.New("the kernel was stopped")

// A Task is a kernel bound to its shapes and strides. One goroutine runs it at a time.
type Task struct {
	engine   *Engine
	family   string
	method   string         // What the task's name adds to its family's.
	operands []view.Operand // The result is the last.
	scratch  int            // Bytes for each thread.
	phases   []phase
	arrange  func() bool // Nil unless the task can be resized: see [binder.arrangeBy].

	// The state of the current run. What the helpers read is written only when it changes, and lies
	// apart from the rest, so that it stays in their caches.
	scratchAddr view.Addr
	stop        *atomic.Bool
	_           [cacheLine]byte
	runs        int      // Counts from 1.
	round       int      // That of the current phase, from 0.
	buffers     [][]byte // Keeps the memory behind every address alive, and off the stack.
	caller      *worker
	failure     failure
}

// A phase is a loop whose units are independent of each other.
type phase struct {
	task *Task
	// rounds is the number of times that the loop runs. Each round ends before the next begins.
	rounds int
	units  int
	tiles  int // The equal ranges of units that the pool hands to threads.
	body   func(w *worker, unit int)
	// microkernel is the one that the body multiplies with. It is nil if the body uses none.
	microkernel *simd.Microkernel
	// copies marks a copy of the first operand to the result, which is skipped if they are one.
	copies bool
	// alternates makes each thread take its units backwards in every other run or round. A kernel that is run
	// again and again, as in a recurrent network, then starts on what is still in the cache.
	alternates bool

	_       [cacheLine]byte // The helpers read what is above, and each round writes what is below.
	history pool.History
	_       [cacheLine]byte
}

// A failure keeps the first bad index in the data, whichever thread finds it when.
type failure struct {
	sync.Mutex
	err   *kernel.IndexError
	order int
}

// String names the implementation that was chosen.
func (t *Task) String() string {
	if t.method == "" {
		return t.family
	}
	return t.family + "/" + t.method
}

// Run computes the result. The buffers are the operands, the result and then the scratch, if
// the kernel has any. Unless it is nil, stop is polled between small pieces of work.
func (t *Task) Run(buffers [][]byte, stop *atomic.Bool) error {
	if err := t.place(buffers); err != nil {
		return err
	}
	t.runs++
	t.caller = t.engine.borrow()
	view.Update(&t.stop, stop)
	for i := range t.phases {
		p := &t.phases[i]
		if p.copies && &buffers[0][0] == &buffers[len(t.operands)-1][0] {
			continue
		}
		for t.round = 0; t.round < p.rounds && (stop == nil || !stop.Load()); t.round++ {
			if p.tiles == 1 {
				p.Tile(0, 0)
			} else {
				t.engine.pool.Do(p, p.tiles, &p.history)
			}
		}
	}
	t.engine.giveBack(t.caller)
	clear(t.buffers)
	if err := t.failure.err; err != nil {
		t.failure.err = nil
		return err
	}
	if stop != nil && stop.Load() {
		return ErrStopped
	}
	return nil
}

// place checks the buffers, which is all that keeps the inner loops within bounds.
func (t *Task) place(buffers [][]byte) error {
	n := len(t.operands)
	if len(buffers) < len(t.buffers) || len(buffers) > n+1 {
		return fmt.Errorf("got %d buffers, want %d", len(buffers), len(t.buffers))
	}
	for i := range t.operands {
		o := &t.operands[i]
		if len(buffers[i]) < o.Bytes {
			return fmt.Errorf("buffer %d has %d bytes, and its layout spans %d", i, len(buffers[i]), o.Bytes)
		}
		o.Place(buffers[i])
	}
	if t.scratch > 0 {
		if want := t.scratch * len(t.engine.helpers); len(buffers[n]) < want {
			return fmt.Errorf("the scratch has %d bytes, want %d", len(buffers[n]), want)
		}
		view.Update(&t.scratchAddr, view.Of(buffers[n]))
	}
	copy(t.buffers, buffers)
	return nil
}

// Tile implements [pool.Job].
func (p *phase) Tile(thread, tile int) {
	t := p.task
	w := t.engine.helpers[thread]
	if thread == 0 {
		w = t.caller
	}
	w.stop = t.stop
	w.microkernel = p.microkernel
	p.run(w, tile)
	if m := p.microkernel; m != nil && m.Release != nil {
		m.Release()
	}
}

// run calls the body for each unit of a tile.
func (p *phase) run(w *worker, tile int) {
	t := p.task
	back := p.alternates && (t.runs+t.round)%2 == 0
	if back {
		tile = t.engine.pool.Mirror(tile, p.tiles)
	}
	first, end := tile*p.units/p.tiles, (tile+1)*p.units/p.tiles
	for unit := first; unit < end && !w.stopped(); unit++ {
		if back {
			p.body(w, first+end-1-unit)
		} else {
			p.body(w, unit)
		}
	}
}

// scratchOf returns the start of w's share of the scratch.
func (t *Task) scratchOf(w *worker) view.Addr { return t.scratchAddr.Plus(w.thread * t.scratch) }

// scratchContents records, for each thread, which item its scratch holds, such as the packed keys of
// one head. A unit that needs the same item as the one before it then does not make it again.
type scratchContents []struct {
	run, item int
	_         [cacheLine]byte
}

// has reports whether w's scratch holds the numbered item in this run, and notes that it now will.
func (h scratchContents) has(w *worker, run, item int) bool {
	held := &h[w.thread]
	had := held.run == run && held.item == item
	held.run, held.item = run, item
	return had
}

// fail records a bad index. Of several, the one with the least order is reported.
func (t *Task) fail(order, index, extent int) {
	f := &t.failure
	f.Lock()
	defer f.Unlock()
	if f.err == nil || order < f.order {
		f.err, f.order = &kernel.IndexError{Index: int64(index), Extent: int64(extent)}, order
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }
