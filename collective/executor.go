package collective

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/backend"
)

var errClosed = fmt.Errorf("the executor is %w", backend.ErrClosed)

// An Executor carries out one rank's part in the operations of its group. It owns its transport, and
// borrows the device of each call. It is safe for concurrent use.
//
// An operation that fails, for any reason, aborts the group. One that succeeds allocates nothing on
// the Go heap, in a group in one process, once an operation of its shape has been run.
type Executor struct {
	transport Transport
	timeout   time.Duration
	library   libraryState

	mu      sync.Mutex
	step    uint64
	inStep  bool
	closed  bool
	next    Key
	running []*execution
	idle    []*execution
	pending int       // Operations that have not returned, and their callbacks.
	settled sync.Cond // Signals that pending is 0.
}

func newExecutor(t Transport, o Options) *Executor {
	e := &Executor{transport: t, timeout: o.Timeout}
	e.settled.L = &e.mu
	return e
}

// Rank returns the executor's place in its group, from 0.
func (e *Executor) Rank() int { return e.transport.Rank() }

// Size returns the number of ranks in the group.
func (e *Executor) Size() int { return e.transport.Size() }

// Begin starts the next step, such as one run of a program, which [Executor.End] must end. Operations
// of different steps are never paired: the attempt is an [ErrMismatch]. A rank takes one step at a time.
func (e *Executor) Begin() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
		return errClosed
	case e.inStep:
		return fmt.Errorf("a step of rank %d is %w", e.Rank(), ErrDuplicate)
	}
	if err := e.transport.Err(); err != nil {
		return err
	}
	e.step++
	e.inStep = true
	return nil
}

// End ends the step, once its operations and their callbacks are done. If the step has failed,
// the group is first aborted with that cause.
func (e *Executor) End(failure error) {
	if failure != nil {
		e.Abort(failure)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.drain()
	e.inStep = false
}

func (e *Executor) drain() {
	for e.pending > 0 {
		e.settled.Wait()
	}
}

// NextKey returns the next key in sequence, for ranks that all run their
// operations in one order. The sequence carries on from step to step, so a rank
// that has run too few operations is detected at its next one.
func (e *Executor) NextKey() Key {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.next++
	return e.next - 1
}

// Run carries out a call, and returns when its output is complete.
func (e *Executor) Run(ctx context.Context, key Key, c Call) error {
	x, err := e.acquire(ctx, key, c)
	if err != nil {
		return err
	}
	defer e.finish()
	return x.release(x.collective(true))
}

// Start is like [Executor.Run], but returns at once. Unless it returns an
// error, another goroutine later calls done, which must not call End or Close.
// Calls that are in progress together need streams of their own. They always
// use the ring, because a [Library] needs every rank to make its calls in the
// same order.
func (e *Executor) Start(ctx context.Context, key Key, c Call, done func(error)) error {
	x, err := e.acquire(ctx, key, c)
	if err != nil {
		return err
	}
	x.done = done
	go x.background()
	return nil
}

// Send passes a buffer, after the work queued on s, to the rank that calls [Executor.Receive] with the
// same key. It returns when the buffer may be reused.
func (e *Executor) Send(ctx context.Context, key Key, to int, d backend.Device, s backend.Stream, b backend.Buffer) error {
	return e.withPeer(ctx, key, Call{Device: d, Stream: s, In: b}, to, (*execution).sendTo)
}

// Receive fills a buffer from that of [Executor.Send], which must have the same length.
func (e *Executor) Receive(ctx context.Context, key Key, from int, d backend.Device, s backend.Stream, b backend.Buffer) error {
	return e.withPeer(ctx, key, Call{Device: d, Stream: s, Out: b}, from, (*execution).receiveFrom)
}

func (e *Executor) withPeer(ctx context.Context, key Key, c Call, peer int, move func(*execution, int) error) error {
	x, err := e.acquire(ctx, key, c)
	if err != nil {
		return err
	}
	defer e.finish()
	if peer < 0 || peer >= x.ranks || peer == x.rank {
		return x.release(fmt.Errorf("rank %d is not a peer in a group of %d", peer, x.ranks))
	}
	if err = c.Stream.Wait(); err == nil {
		err = move(x, peer)
	}
	return x.release(err)
}

// acquire begins an operation, which [execution.release] and then finish must end.
func (e *Executor) acquire(ctx context.Context, key Key, c Call) (*execution, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
		return nil, errClosed
	case ctx.Err() != nil:
		return nil, e.fail(context.Cause(ctx))
	case c.Device == nil || c.Stream == nil:
		return nil, e.fail(errors.New("a collective needs a device and a stream"))
	case slices.ContainsFunc(e.running, func(x *execution) bool { return x.key == key }):
		return nil, e.fail(fmt.Errorf("an operation with key %d is %w", key, ErrDuplicate))
	}
	if err := e.transport.Err(); err != nil {
		return nil, err
	}
	if len(e.idle) == 0 {
		e.idle = append(e.idle, newExecution(e))
	}
	x := e.idle[len(e.idle)-1]
	e.idle = e.idle[:len(e.idle)-1]
	e.running = append(e.running, x)
	e.pending++
	x.ctx = ctx
	x.key = key
	x.step = e.step
	x.call = c
	x.deviceInfo = c.Device.Describe()
	return x, nil
}

func (e *Executor) finish() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pending--
	if e.pending == 0 {
		e.settled.Broadcast()
	}
}

// Abort ends the group at once, unless it has ended. Every operation in progress or to come, on every
// rank, fails with the first cause, as a [*RankError].
func (e *Executor) Abort(cause error) {
	e.transport.Abort(&RankError{e.Rank(), cmp.Or(cause, errors.New("aborted"))})
}

// Err returns the cause that the group was aborted with, or nil.
func (e *Executor) Err() error { return e.transport.Err() }

// fail aborts the group, and returns the first cause.
func (e *Executor) fail(cause error) error {
	e.Abort(cause)
	return e.Err()
}

// Close leaves the group, so that a rank which waits for this one gets [ErrLeft]. If operations are in
// progress, it aborts the group, and waits for them. Under a launcher, it waits for every rank to leave.
func (e *Executor) Close() error {
	e.mu.Lock()
	if e.closed {
		e.mu.Unlock()
		return nil
	}
	e.closed = true
	if len(e.running) > 0 {
		e.Abort(ErrLeft)
	}
	e.drain()
	e.idle = nil
	e.mu.Unlock()
	// The transport goes first, so that no peer waits for this rank while a library waits for the peer.
	return errors.Join(e.transport.Close(), e.library.close())
}

// An execution is one operation in progress. It is reused, with all that it has allocated.
type execution struct {
	executor    *Executor
	transport   Transport
	rank, ranks int
	background  func() // Bound once, so that starting it allocates nothing.

	ctx        context.Context
	key        Key
	step       uint64
	call       Call
	deviceInfo backend.Description // Of the call's device.
	done       func(error)

	encoded, headers   []byte
	offers             []Offer
	outgoing, incoming []byte // A chunk on its way from or to a device that the host cannot address.
	kernels            kernelCache
}

func newExecution(e *Executor) *execution {
	x := &execution{executor: e, transport: e.transport, rank: e.Rank(), ranks: e.Size()}
	x.background = func() {
		defer e.finish()
		done := x.done
		done(x.release(x.collective(false)))
	}
	return x
}

// release gives up the key, and returns the outcome of an operation that ended with err.
func (x *execution) release(err error) error {
	e := x.executor
	if err != nil {
		err = e.fail(err)
	}
	x.ctx = nil
	x.call = Call{}
	x.done = nil
	e.mu.Lock()
	defer e.mu.Unlock()
	at := slices.Index(e.running, x)
	e.running = slices.Delete(e.running, at, at+1)
	e.idle = append(e.idle, x)
	return err
}

// collective carries out the call. If inOrder is set, the caller waits for it,
// so all ranks make such calls in one order, and a library may be used.
func (x *execution) collective(inOrder bool) error {
	c, library := &x.call, &x.executor.library
	if err := c.check(x.ranks); err != nil {
		return fmt.Errorf("%s: %w", c.Kind, err)
	}
	claimed := inOrder && library.claim(x.deviceInfo)
	if claimed {
		defer library.mu.Unlock()
	}
	unanimous, err := x.agree(claimed)
	if err != nil || c.In.Len() == 0 {
		return err
	}
	if unanimous {
		if ran, err := library.run(x); ran || err != nil {
			return err
		}
	}
	if err := c.Stream.Wait(); err != nil {
		return err
	}
	if err := x.ring(); err != nil {
		return err
	}
	return c.Stream.Wait()
}
