// Package cpu runs every family of package kernel on the host's processor.
//
// [Engine.Bind] turns a kernel and its layouts into a [Task], by the function that the kernel's
// family or packing has registered: see table.go. That function works on a binder, to which it adds
// phases. A phase is a loop over units of work that do not depend on each other. [Task.Run] runs
// the phases in order, and the threads share the units of each. Every thread has a worker, which
// holds its buffers, so a run allocates nothing.
//
// Each family has a general implementation, for any dtype and strides, on elements widened to
// 64 bits. Where the arithmetic is float32 and the strides allow it, a driver cuts the work
// into tiles for the inner loops of package simd instead.
//
// These terms recur:
//
//   - A frame sees the result as a matrix, and a tile is a rectangle of it.
//   - The value is what the family computes. The epilogue turns it into the result.
//   - A tap is one position in the window of a convolution or a pool.
//   - A panel is 16 columns of packed weights, and a strip is the columns that one call of a
//     microkernel takes.
//   - To stage an operand is to copy part of it to a worker, in the form that a loop reads.
//   - Scratch is working memory that the caller lends, for what is too large for a worker.
package cpu

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/backend/host/internal/pool"
	"github.com/tenon/tenon/backend/host/internal/simd"
)

// An Engine is a pool of threads and an instruction-set level. It is safe for concurrent use.
type Engine struct {
	level   *simd.Level
	pool    *pool.Pool
	helpers []*worker // By thread. Thread 0 is whoever calls Run, and has no entry.

	_     [cacheLine]byte        // The helpers read what is above, and each run writes what is below.
	spare atomic.Pointer[worker] // The caller's worker, when there is one caller at a time.
	mu    sync.Mutex
	idle  []*worker // Those of any further callers.
}

// New returns an engine that gives each kernel up to the given number of threads, or for 0
// GOMAXPROCS. The environment variable TENON_ISA, if set, names its level.
func New(threads int) (*Engine, error) {
	if threads < 0 {
		return nil, fmt.Errorf("cannot run on %d threads", threads)
	}
	if threads == 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	level, err := simd.Choose(os.Getenv("TENON_ISA"))
	if err != nil {
		return nil, fmt.Errorf("TENON_ISA: %w", err)
	}
	return newEngine(level, threads), nil
}

func newEngine(level *simd.Level, threads int) *Engine {
	e := &Engine{level: level, pool: pool.New(threads), helpers: make([]*worker, threads)}
	for thread := 1; thread < threads; thread++ {
		e.helpers[thread] = newWorker(level, thread)
	}
	e.spare.Store(newWorker(level, 0))
	return e
}

// Close ends the engine's threads.
func (e *Engine) Close() { e.pool.Close() }

// Level returns the name of the instruction-set level.
func (e *Engine) Level() string { return e.level.Name }

// borrow returns a worker for a caller. It allocates only when there are more callers than ever before.
func (e *Engine) borrow() *worker {
	if w := e.spare.Swap(nil); w != nil {
		return w
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.idle) == 0 {
		return newWorker(e.level, 0)
	}
	w := e.idle[len(e.idle)-1]
	e.idle = e.idle[:len(e.idle)-1]
	return w
}

func (e *Engine) giveBack(w *worker) {
	if !e.spare.CompareAndSwap(nil, w) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.idle = append(e.idle, w)
	}
}
