// Package resident keeps tensors in a device's memory, between the runs of any programs.
//
// A [Tensor] opens the device for itself, so it outlives the program that wrote it. A run takes its tensors
// as a [Loan], and copies between them and its arena within the device. Where a program's device cannot
// borrow that memory, as the host or another card cannot, the elements go through the host.
package resident

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// ErrEmpty is the error of reading a tensor that holds nothing.
var ErrEmpty = errors.New("the device tensor is empty: it is new or closed, or the last run that wrote it failed")

// mostOnHost is the most elements of a tensor that is kept on the host instead. A program may be compiled
// for the value of so small an input, such as a shape, and moving it costs no more than a copy on the device.
const mostOnHost = 256

// A Tensor is the latest result that a run has written to it. The zero Tensor is empty.
type Tensor struct {
	use sync.RWMutex // A run holds it, for writing if the tensor is an output.

	// mirror has the dtype and the shape, and is nil if the tensor is empty. Unless the elements are on
	// the host, nothing touches its memory, so that takes addresses but no pages.
	mirror   *tensor.Tensor
	elements backend.Buffer // Empty if they are only in the mirror.
	room     *room

	fetching sync.Mutex
	mirrored bool // Whether the mirror holds the elements.
}

// A room is memory that a tensor reuses from one result to the next.
type room struct {
	name   string
	device backend.Device
	buffer backend.Buffer
}

// Type returns t's dtype and shape, which are zero if it is empty.
func (t *Tensor) Type() (tensor.DType, []int) {
	t.use.RLock()
	defer t.use.RUnlock()
	if t.mirror == nil {
		return 0, nil
	}
	return t.mirror.DType(), slices.Clone(t.mirror.Shape())
}

// Read returns a copy of t on the host.
func (t *Tensor) Read() (*tensor.Tensor, error) {
	t.use.RLock()
	defer t.use.RUnlock()
	if t.mirror == nil {
		return nil, ErrEmpty
	}
	if err := t.fetch(); err != nil {
		return nil, err
	}
	return t.mirror.Clone(), nil
}

// Close waits for the runs that use t, frees its memory, and leaves it empty.
func (t *Tensor) Close() error {
	t.use.Lock()
	defer t.use.Unlock()
	t.clear()
	return t.leaveRoom()
}

func (t *Tensor) clear() {
	t.mirror = nil
	t.elements = backend.Buffer{}
}

func (t *Tensor) isOnDevice() bool { return t.elements.Len() > 0 }

// fetch makes the mirror hold the elements.
func (t *Tensor) fetch() error {
	t.fetching.Lock()
	defer t.fetching.Unlock()
	if t.mirrored {
		return nil
	}
	err := t.room.device.Download(t.mirror.Bytes(), t.elements)
	t.mirrored = err == nil
	return err
}

// reshape prepares t for a result that a device will write.
func (t *Tensor) reshape(writer backend.Device, dtype tensor.DType, shape []int) (err error) {
	if t.mirror == nil || t.mirror.DType() != dtype || !slices.Equal(t.mirror.Shape(), shape) {
		if t.mirror, err = tensor.Zeros(dtype, shape...); err != nil {
			return err
		}
	}
	t.elements = backend.Buffer{}
	t.mirrored = !borrows(writer) || t.mirror.Len() <= mostOnHost
	if t.mirrored {
		return nil
	}
	if err := t.enterRoom(writer.Describe().Name); err != nil {
		return err
	}
	t.elements, err = t.room.take(len(t.mirror.Bytes()))
	return err
}

// borrows reports whether a device has memory of its own, and can use that of a [room].
func borrows(d backend.Device) bool {
	_, can := d.(backend.Borrower)
	return can && !d.Describe().HostMemory
}

// enterRoom gives t a room on the named device, unless it has one there.
func (t *Tensor) enterRoom(name string) error {
	if t.room != nil && t.room.name == name {
		return nil
	}
	if err := t.leaveRoom(); err != nil {
		return err
	}
	device, err := backend.Open(name, backend.Options{Threads: 1})
	if err != nil {
		return err
	}
	t.room = &room{name: name, device: device}
	runtime.AddCleanup(t.room, func(d backend.Device) { go d.Close() }, device) //nolint:errcheck // No one is left to hear of an error.
	return nil
}

func (t *Tensor) leaveRoom() error {
	left := t.room
	if left == nil {
		return nil
	}
	t.room = nil
	return left.device.Close()
}

// take returns the room's first bytes, and enlarges it if need be.
func (r *room) take(size int) (_ backend.Buffer, err error) {
	if size > r.buffer.Len() {
		if err := r.device.Free(r.buffer); err != nil {
			return backend.Buffer{}, err
		}
		if r.buffer, err = r.device.Alloc(size, backend.Alignment); err != nil {
			return backend.Buffer{}, err
		}
	}
	return r.buffer.Sub(0, size)
}
