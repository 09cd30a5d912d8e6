package tenon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/internal/admission"
	"github.com/tenon/tenon/vm"
)

// A Runner runs a [Program] in an arena of its own, one call at a time.
//
// [Runner.Close] frees the arena at once. If the runner is dropped instead, as a [sync.Pool] does, the
// arena is freed after the garbage collector finds that.
type Runner struct {
	program *Program
	slot    *admission.Slot

	mu     sync.Mutex
	closed bool
	call   *call
}

// NewRunner returns a runner, which takes memory as its runs need it.
func (p *Program) NewRunner() (*Runner, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.leave()
	r := &Runner{program: p, slot: p.pool.NewSlot(), call: new(call)}
	runtime.AddCleanup(r, func(slot *admission.Slot) { go slot.Close() }, r.slot) //nolint:errcheck // No one is left to hear of an error.
	return r, nil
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
// new tensor takes its place in the map. It is an error if the map has a name that no output has. After
// an error, the outputs may hold anything.
//
// It allocates nothing on the Go heap, at shapes that are among the last 16 that r has run.
func (r *Runner) RunInto(ctx context.Context, inputs, outputs Values) error {
	if outputs == nil {
		return errors.New("the map of outputs is nil")
	}
	return r.run(ctx, request{inputs: inputs, outputs: outputs})
}

// Stream is like [Runner.Run], for a program that takes batches by device.infeed and emits them by
// device.outfeed. Either queue may be nil, and the infeed must be if the program takes no batches. Both
// are closed when the run ends, with its error.
func (r *Runner) Stream(ctx context.Context, inputs Values, infeed, outfeed *transfer.Queue) (Values, error) {
	return r.stream(ctx, request{inputs: inputs, infeed: infeed, outfeed: outfeed})
}

func (r *Runner) stream(ctx context.Context, q request) (Values, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	unwatch := r.slot.AfterStop(func() { cancel(ErrClosed) }) // So that Close ends a wait for a queue.
	defer unwatch()
	q.outputs = Values{}
	err := r.run(ctx, q)
	for _, queue := range []*transfer.Queue{q.infeed, q.outfeed} {
		if queue != nil && err != nil {
			queue.CloseWithError(err)
		} else if queue != nil {
			queue.Close()
		}
	}
	if err != nil {
		return nil, err
	}
	return q.outputs, nil
}

func (r *Runner) run(ctx context.Context, q request) error {
	return r.locked(func() error { return r.call.run(ctx, r.program.resources, r.slot, q) })
}

// locked calls f while the runner and its program are open, and no other call is using the runner.
func (r *Runner) locked(f func() error) error {
	if err := r.program.enter(); err != nil {
		return err
	}
	defer r.program.leave()
	r.mu.Lock()
	defer r.mu.Unlock() // This use of r also keeps it from being collected during f.
	if r.closed {
		return ErrClosed
	}
	return f()
}

// HeldBytes returns the size of r's arena, which is that of its largest run since it was trimmed.
func (r *Runner) HeldBytes() int64 { return r.slot.HeldBytes() }

// Trim gives back the memory that r keeps between runs.
func (r *Runner) Trim() error { return r.locked(r.slot.Trim) }

// Close stops a run in progress, which fails with [ErrClosed], and frees the runner's arena.
func (r *Runner) Close() error {
	r.slot.Stop()
	err := r.locked(func() error {
		r.closed = true
		return r.slot.Close()
	})
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

// A KernelTime is what one kernel of a program has taken, at one set of shapes.
type KernelTime struct {
	Source    string  // Its node in a model, or its place in text.
	Operators string  // Those that are fused in it.
	Launch    string  // The implementation that the device chose.
	Shapes    [][]int // Of its operands, and then of its result.
	Calls     int
	Time      time.Duration // Of all the calls.
	Flops     int64         // Of one call.
	Bytes     int64         // That one call's operands and result span.
}

// Profile runs the program n times, and returns how long each of its kernels took, slowest first.
// The strings are for people, and may change between releases.
func (r *Runner) Profile(ctx context.Context, inputs Values, n int) ([]KernelTime, error) {
	return r.profile(ctx, request{inputs: inputs}, n)
}

func (r *Runner) profile(ctx context.Context, q request, n int) ([]KernelTime, error) {
	if n < 1 {
		return nil, fmt.Errorf("a profile needs at least one run, but %d were asked for", n)
	}
	var samples []vm.Sample
	q.outputs = Values{}
	q.drive = func(m *vm.Machine, call vm.Call) (err error) {
		call.Rehearsal = true
		samples, err = m.Profile(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = m.Run(ctx, call)
			}
			return err
		})
		return err
	}
	if err := r.run(ctx, q); err != nil {
		return nil, err
	}
	times := make([]KernelTime, len(samples))
	for i, s := range samples {
		times[i] = KernelTime{cmp.Or(s.Span.Node, s.Span.String()), s.Operators, s.Launch, s.Shapes, s.Calls, s.Time, s.Flops, s.Bytes}
	}
	slices.SortStableFunc(times, func(a, b KernelTime) int { return cmp.Compare(b.Time, a.Time) })
	return times, nil
}
