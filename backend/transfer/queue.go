package transfer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// MaxCapacity is the most batches that a [Queue] may hold.
const MaxCapacity = 1 << 16

var errQueueClosed = fmt.Errorf("the queue is %w", backend.ErrClosed)

// A Queue carries batches, each a list of tensors, into or out of a running program. It copies
// them into memory that it reuses, so while their shapes stay the same, [Queue.Put],
// [Queue.GetInto] and the feeds allocate nothing. It is safe for concurrent use.
type Queue struct {
	// Each batch is in one of these, or with a caller who is filling or emptying it.
	free, full chan batch

	mu     sync.Mutex
	closed chan struct{}
	cause  error // Not nil once the queue is closed.
}

type batch []*tensor.Tensor

// NewQueue returns a queue that holds up to capacity batches.
func NewQueue(capacity int) (*Queue, error) {
	if capacity < 1 || capacity > MaxCapacity {
		return nil, fmt.Errorf("a queue holds 1 to %d batches, not %d", MaxCapacity, capacity)
	}
	q := &Queue{free: make(chan batch, capacity), full: make(chan batch, capacity), closed: make(chan struct{})}
	for range capacity {
		q.free <- nil
	}
	return q, nil
}

// Put adds a copy of the tensors as one batch. It blocks while the queue is full. Once the queue
// is closed, the error wraps [backend.ErrClosed].
func (q *Queue) Put(ctx context.Context, tensors ...*tensor.Tensor) error {
	if i := slices.Index(tensors, nil); i >= 0 {
		return fmt.Errorf("tensor %d is nil", i)
	}
	return q.produce(ctx, context.Background(), len(tensors), func(b batch) error {
		for i, t := range tensors {
			if err := b.prepare(i, t.DType(), t.Shape()); err != nil {
				return err
			}
			copy(b[i].Bytes(), t.Bytes())
		}
		return nil
	})
}

// Get removes the oldest batch, which is the caller's to keep. It blocks while the queue is empty.
// Once the queue is closed and empty, it returns [io.EOF], or the cause that it was closed with.
func (q *Queue) Get(ctx context.Context) (tensors []*tensor.Tensor, err error) {
	err = q.consume(ctx, context.Background(), func(b batch) error {
		tensors = slices.Clone(b)
		clear(b)
		return nil
	})
	return tensors, err
}

// GetInto is like [Queue.Get], but copies the batch to tensors of the same dtypes and shapes. A
// batch that does not fit is dropped, with an error, and nothing is written.
func (q *Queue) GetInto(ctx context.Context, dst ...*tensor.Tensor) error {
	if i := slices.Index(dst, nil); i >= 0 {
		return fmt.Errorf("tensor %d is nil", i)
	}
	return q.consume(ctx, context.Background(), func(b batch) error {
		err := b.check(len(dst), func(i int) (tensor.DType, []int) { return dst[i].DType(), dst[i].Shape() })
		for i := 0; err == nil && i < len(b); i++ {
			copy(dst[i].Bytes(), b[i].Bytes())
		}
		return err
	})
}

// Close ends the stream of batches. Those in the queue can still be taken. Either side may call it.
func (q *Queue) Close() { q.CloseWithError(nil) }

// CloseWithError is like [Queue.Close], but the other side gets cause, unless the queue was
// already closed.
func (q *Queue) CloseWithError(cause error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.cause == nil {
		q.cause = cmp.Or(cause, io.EOF)
		close(q.closed)
	}
}

func (q *Queue) reset() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for b, ok := q.poll(); ok; b, ok = q.poll() {
		q.free <- b
	}
	if q.cause != nil {
		q.cause, q.closed = nil, make(chan struct{})
	}
}

func (q *Queue) poll() (batch, bool) {
	select {
	case b := <-q.full:
		return b, true
	default:
		return nil, false
	}
}

// receive takes a batch from one of the queue's channels. It gives up, with neither a batch nor an
// error, when the queue closes, and with an error when either context ends.
func (q *Queue) receive(ctx, lifetime context.Context, from chan batch) (b batch, ok bool, err error) {
	if err := context.Cause(ctx); err != nil {
		return nil, false, err
	}
	q.mu.Lock()
	closed := q.closed
	q.mu.Unlock()
	select {
	case b := <-from:
		return b, true, nil
	case <-closed:
		return nil, false, nil
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	case <-lifetime.Done():
		return nil, false, context.Cause(lifetime)
	}
}

// produce adds a batch of n tensors, which fill sets.
func (q *Queue) produce(ctx, lifetime context.Context, n int, fill func(batch) error) error {
	b, ok, err := q.receive(ctx, lifetime, q.free)
	if err != nil {
		return err
	}
	if ok {
		b = slices.Grow(b[:0], n)[:n]
		err = fill(b)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	err = cmp.Or(err, context.Cause(lifetime), q.refusal(ok))
	if err == nil {
		q.full <- b
	} else if ok {
		q.free <- b
	}
	return err
}

// refusal returns the error for a producer, who may have seen the queue closed already.
func (q *Queue) refusal(sawOpen bool) error {
	switch {
	case q.cause == nil && sawOpen:
		return nil
	case q.cause == nil, q.cause == io.EOF: //nolint:errorlint // It is what Close stored.
		return errQueueClosed
	}
	return fmt.Errorf("%w: %w", errQueueClosed, q.cause)
}

// consume removes a batch, and lends it to use.
func (q *Queue) consume(ctx, lifetime context.Context, use func(batch) error) error {
	b, ok, err := q.receive(ctx, lifetime, q.full)
	if err != nil {
		return err
	}
	if !ok {
		if b, ok = q.poll(); !ok {
			q.mu.Lock()
			defer q.mu.Unlock()
			return cmp.Or(q.cause, ErrReset)
		}
	}
	err = use(b)
	q.free <- b
	return err
}

// prepare makes b[i] a tensor of the given type, unless it is one.
func (b batch) prepare(i int, d tensor.DType, shape []int) (err error) {
	if !hasType(b[i], d, shape) {
		b[i], err = tensor.Zeros(d, shape...)
	}
	return err
}

// check holds b against the n types that its taker wants.
func (b batch) check(n int, want func(i int) (tensor.DType, []int)) error {
	if len(b) != n {
		return fmt.Errorf("%w: the batch has %d tensors, want %d", ErrShape, len(b), n)
	}
	for i, t := range b {
		if d, shape := want(i); !hasType(t, d, shape) {
			return fmt.Errorf("%w: tensor %d of the batch is %v, want %v%v", ErrShape, i, t, d, slices.Clone(shape))
		}
	}
	return nil
}

func hasType(t *tensor.Tensor, d tensor.DType, shape []int) bool {
	return t != nil && t.DType() == d && slices.Equal(t.Shape(), shape)
}
