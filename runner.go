package tenon

import (
	"context"
	"errors"
	"sync"

	"github.com/tenon/tenon/backend/transfer"
)

// A Runner runs a [Program] in an arena of its own, one call at a time.
type Runner struct {
	program *Program
	seat    *seat

	mu     sync.Mutex
	closed bool
}

// NewRunner returns a runner, which takes memory as its runs need it.
func (p *Program) NewRunner() (*Runner, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.leave()
	return &Runner{program: p, seat: p.pool.ownSeat()}, nil
}

// Run runs the program, and returns new tensors.
func (r *Runner) Run(ctx context.Context, inputs Values) (Values, error) {
	outputs := Values{}
	if err := r.RunInto(ctx, inputs, outputs); err != nil {
		return nil, err
	}
	return outputs, nil
}

// RunInto runs the program, and writes each result into the tensor of that name in outputs. Where
// there is none, or it has another type, or it shares memory with an input or another result, a
// new tensor takes its place in the map. After an error, the outputs may hold anything.
//
// It allocates nothing on the Go heap, at shapes that are among the last 16 that r has run.
func (r *Runner) RunInto(ctx context.Context, inputs, outputs Values) error {
	if outputs == nil {
		return errors.New("the map of outputs is nil")
	}
	return r.run(ctx, request{inputs: inputs, outputs: outputs})
}

// Stream is like [Runner.Run], for a program that takes batches by device.infeed and emits them by
// device.outfeed. Either queue may be nil. Both are closed when the run ends, with its error.
func (r *Runner) Stream(ctx context.Context, inputs Values, infeed, outfeed *transfer.Queue) (Values, error) {
	ctx, cancel := context.WithCancelCause(ctx) // So that Close ends a wait for a queue.
	defer cancel(nil)
	defer context.AfterFunc(r.seat.life, func() { cancel(ErrClosed) })()
	outputs := Values{}
	err := r.run(ctx, request{inputs: inputs, outputs: outputs, infeed: infeed, outfeed: outfeed})
	for _, q := range []*transfer.Queue{infeed, outfeed} {
		if q != nil && err != nil {
			q.CloseWithError(err)
		} else if q != nil {
			q.Close()
		}
	}
	if err != nil {
		return nil, err
	}
	return outputs, nil
}

func (r *Runner) run(ctx context.Context, q request) error {
	return r.locked(func() error { return r.program.run(ctx, r.seat, q) })
}

func (r *Runner) locked(f func() error) error {
	if err := r.program.enter(); err != nil {
		return err
	}
	defer r.program.leave()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return ErrClosed
	}
	return f()
}

// HeldBytes returns the size of r's arena, which is that of its largest run since it was trimmed.
func (r *Runner) HeldBytes() int64 { return r.seat.workspace.HeldBytes() }

// Trim gives back the memory that r keeps between runs.
func (r *Runner) Trim() error {
	return r.locked(func() error { return r.program.pool.trimSeat(r.seat) })
}

// Close stops a run in progress, which fails with [ErrClosed], and frees the runner's arena.
func (r *Runner) Close() error {
	r.seat.end(ErrClosed)
	err := r.locked(func() error {
		r.closed = true
		return r.program.pool.remove(r.seat)
	})
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}
