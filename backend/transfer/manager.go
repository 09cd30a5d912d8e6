// Package transfer moves values between the host and any device.
//
// There are three levels. [Manager.Upload] and [Manager.Download] take a flat list of tensors, and
// allocate nothing. [Manager.ToDevice] and [Manager.FromDevice] take nested tuples, in any order
// of axes, with index tables that a kernel can follow. [Manager.Infeed] and [Manager.Outfeed]
// connect a running program to a [Queue] of batches.
//
// Every call checks all its arguments before the first byte moves, and none keeps its source.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/scoped"
	"github.com/tenon/tenon/tensor"
)

// ErrReset is the error of a transfer that [Manager.Reset] cut short.
var ErrReset = errors.New("the device was reset")

// A Manager moves values to and from one device. It is safe for concurrent use, though each
// stream that it is given is not. It holds nothing but the trees that it has allocated, which
// closing the device frees too.
type Manager struct {
	device      backend.Device
	pointerSize int

	mu    sync.Mutex
	epoch *epoch
}

// An epoch is all that has happened since the last reset.
type epoch struct {
	ctx       context.Context //nolint:containedctx // It is the epoch's lifetime, not a call's.
	end       context.CancelCauseFunc
	transfers sync.WaitGroup
	trees     map[*Tree]*scoped.Step // The manager's mutex guards it.
}

func newEpoch() *epoch {
	ctx, end := context.WithCancelCause(context.Background())
	return &epoch{ctx: ctx, end: end, trees: map[*Tree]*scoped.Step{}}
}

// New returns a manager for d.
func New(d backend.Device) *Manager {
	return &Manager{device: d, pointerSize: d.Describe().PointerSize, epoch: newEpoch()}
}

// Reset puts the device back as the manager found it. Transfers in progress and feeds that are
// blocked fail with [ErrReset], as does a stream with an unfinished [Manager.FromDevice]. Every tree
// is freed, and the given queues are emptied and opened again. The manager can then be used as before.
func (m *Manager) Reset(queues ...*Queue) error {
	m.mu.Lock()
	old := m.epoch
	m.epoch = newEpoch()
	m.mu.Unlock()

	old.end(ErrReset)
	old.transfers.Wait()
	for _, q := range queues {
		q.reset()
	}
	var errs []error
	for _, step := range old.trees {
		errs = append(errs, step.Close())
	}
	return errors.Join(errs...)
}

// lifetime returns a context that the next reset cancels.
func (m *Manager) lifetime() context.Context {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.epoch.ctx
}

// Upload queues a copy of each tensor into its buffer, which must be exactly its size.
func (m *Manager) Upload(s backend.Stream, dst []backend.Buffer, src []*tensor.Tensor) error {
	err := m.checkList(dst, src)
	for i := 0; err == nil && i < len(dst); i++ {
		err = s.Upload(dst[i], src[i].Bytes())
	}
	return err
}

// Download queues a copy of each buffer into its tensor, which must be exactly its size. The
// tensors are complete after [backend.Stream.Wait].
func (m *Manager) Download(s backend.Stream, dst []*tensor.Tensor, src []backend.Buffer) error {
	err := m.checkList(src, dst)
	for i := 0; err == nil && i < len(dst); i++ {
		err = s.Download(dst[i].Bytes(), src[i])
	}
	return err
}

func (m *Manager) checkList(buffers []backend.Buffer, tensors []*tensor.Tensor) error {
	if len(buffers) != len(tensors) {
		return fmt.Errorf("%w: %d tensors for %d buffers", ErrShape, len(tensors), len(buffers))
	}
	for i, t := range tensors {
		if t == nil {
			return fmt.Errorf("tensor %d is nil", i)
		}
		if err := m.checkBuffer(buffers[i], len(t.Bytes())); err != nil {
			return fmt.Errorf("tensor %d, %v: %w", i, t, err)
		}
	}
	return nil
}

func (m *Manager) checkBuffer(b backend.Buffer, size int) error {
	if b.Len() != size {
		return fmt.Errorf("%w: it takes %d bytes, and its buffer has %d", backend.ErrBounds, size, b.Len())
	}
	return backend.CheckBuffer(m.device, b)
}
