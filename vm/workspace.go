package vm

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/tenon/tenon/backend"
)

// A Workspace is the device memory that runs take, and keep for the next. Machines may share one if
// only one of them runs at a time. The zero Workspace is empty and ready.
type Workspace struct {
	// Reserve, unless nil, is asked before the workspace grows, with the bytes that it would then
	// hold. It may wait. An error from it ends the run.
	Reserve func(total int64) error

	heaps []*heap
	held  atomic.Int64
}

// HeldBytes returns the memory that w holds, on all devices. It may be called during a run.
func (w *Workspace) HeldBytes() int64 { return w.held.Load() }

// Trim gives back all of w's memory. No run may be in progress.
func (w *Workspace) Trim() (err error) {
	for _, h := range w.heaps {
		err = errors.Join(err, h.shrink())
	}
	return err
}

func (w *Workspace) heapOn(device backend.Device, limit int64) *heap {
	for _, h := range w.heaps {
		if h.device == device {
			return h
		}
	}
	w.heaps = append(w.heaps, &heap{workspace: w, device: device, limit: limit})
	return w.heaps[len(w.heaps)-1]
}

// LeastBytes returns memory that a run is certain to take: the largest storage that @main makes
// before it looks at any data. For a straight-line program that is its arena. The map holds
// the symbols of the parameters, and is used as scratch. If they are bad, the run will say so.
func (p *Program) LeastBytes(symbols map[string]int64) (least int64) {
	p.eachStorage(symbols, func(size int64) { least = max(least, size) })
	return least
}

// MostBytes is like [Program.LeastBytes], for memory that the storages of a run are certain to fit in. It
// reports false if there is no knowing, because @main looks at data or makes calls.
func (p *Program) MostBytes(symbols map[string]int64) (most int64, known bool) {
	known = p.eachStorage(symbols, func(size int64) { most += min(size, math.MaxInt64-most) })
	return most, known
}

// eachStorage calls f with the size of each storage that @main makes before it looks at any data or makes
// a call, and reports whether those are all.
func (p *Program) eachStorage(symbols map[string]int64, f func(size int64)) (all bool) {
	main, e := p.exe.main, binder{symbols: symbols}
	symbols[backend.Threads] = p.threads[0]
	for _, in := range main.code {
		switch in.op {
		case opScalar, opUnless, opCase, opCall, opTail:
			return false
		case opBind:
			for i := range main.regions[in.a].items {
				it := &main.regions[in.a].items[i]
				switch it.kind {
				case itemLet:
					e.symbols[it.name] = e.eval(it.dim)
				case itemStorage:
					if size := e.eval(it.dim); e.err == nil {
						f(size)
					}
				}
			}
		}
	}
	return e.err == nil
}
