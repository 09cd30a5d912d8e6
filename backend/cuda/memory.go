package cuda

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
)

// captureMu is held while a graph is captured, and shared by calls that may wait for a whole
// context, which would spoil the capture. Devices can have one context, so they have one lock.
var captureMu sync.RWMutex

// outsideCapture calls f with c current, while no graph is being captured.
func outsideCapture(c cu.Context, f func() error) error {
	captureMu.RLock()
	defer captureMu.RUnlock()
	return c.Do(f)
}

type allocator struct{ context cu.Context }

func (a allocator) Reserve(size, align int) (r backend.Region, err error) {
	r.Size = size + max(align-cu.AllocAlignment, 0)
	err = outsideCapture(a.context, func() error {
		r.Addr, err = cu.Alloc(r.Size)
		return err
	})
	if cu.HasCode(err, cu.ErrorOutOfMemory) {
		err = backend.ErrOutOfMemory
	}
	return r, err
}

// Release waits for the work that the driver has. Work that waits in a backlog holds its buffers.
func (a allocator) Release(r backend.Region) error {
	return outsideCapture(a.context, func() error { return errors.Join(cu.Synchronize(), cu.Free(r.Addr)) })
}

func (d *device) Alloc(size, align int) (backend.Buffer, error) { return d.ledger.Alloc(size, align) }

func (d *device) Free(b backend.Buffer) error { return d.ledger.Free(b) }

// Borrow implements [backend.Borrower]. All that open one card share its primary context, and so its addresses.
func (d *device) Borrow(b backend.Buffer) backend.Buffer { return d.ledger.Borrow(b) }

func (d *device) Stats() backend.Stats { return d.ledger.Stats() }

// now queues a transfer on the device's own stream, and waits for it.
func (d *device) now(queue func() error) error {
	d.ownMu.Lock()
	defer d.ownMu.Unlock()
	if err := queue(); err != nil {
		return err
	}
	return d.own.Wait()
}

func (d *device) Upload(dst backend.Buffer, src []byte) error {
	return d.now(func() error { return d.own.Upload(dst, src) })
}

func (d *device) Download(dst []byte, src backend.Buffer) error {
	return d.now(func() error { return d.own.Download(dst, src) })
}

func (d *device) Copy(dst, src backend.Buffer) error {
	return d.now(func() error { return d.own.Copy(dst, src) })
}

func (d *device) Fill(dst backend.Buffer, value byte) error {
	if dst.Len() == 0 { // This is how a buffer is checked, so it must be quick.
		return d.ledger.Check(dst)
	}
	return d.now(func() error { return d.own.Fill(dst, value) })
}

func (d *device) Fill32(dst backend.Buffer, value uint32) error {
	return d.now(func() error { return d.own.Fill32(dst, value) })
}

// pageBytes is the unit in which pinned memory is taken from the driver.
const pageBytes = 2 << 20

// A pinnedPool keeps pinned memory for reuse until the device closes, since pinning is slow.
type pinnedPool struct {
	context cu.Context

	mu         sync.Mutex
	all, spare []cu.Pinned
	faults     []cu.Pinned // Spare ones.
	uncut      cu.Pinned   // What is left of the page that faults are cut from.
	closed     bool
}

func (p *pinnedPool) page() (cu.Pinned, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pageLocked()
}

func (p *pinnedPool) pageLocked() (page cu.Pinned, err error) {
	if len(p.spare) > 0 {
		return pop(&p.spare), nil
	}
	if p.closed {
		return nil, errDeviceClosed
	}
	err = outsideCapture(p.context, func() error {
		page, err = cu.AllocPinned(pageBytes)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("pinning host memory: %w", err)
	}
	p.all = append(p.all, page)
	return page, nil
}

func (p *pinnedPool) returnPages(pages []cu.Pinned) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare = append(p.spare, pages...)
}

// faultBytes is the size of the record in which a kernel reports a bad index.
const faultBytes = 16

// fault returns a record that reports nothing yet.
func (p *pinnedPool) fault() (record cu.Pinned, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errDeviceClosed
	}
	if len(p.faults) > 0 {
		return pop(&p.faults), nil
	}
	if len(p.uncut) == 0 {
		if p.uncut, err = p.pageLocked(); err != nil {
			return nil, err
		}
	}
	record, p.uncut = p.uncut[:faultBytes], p.uncut[faultBytes:]
	clear(record)
	return record, nil
}

func (p *pinnedPool) returnFault(record cu.Pinned) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, record)
}

func (p *pinnedPool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed, p.spare = true, nil
	return outsideCapture(p.context, func() (err error) {
		for _, page := range p.all {
			err = errors.Join(err, page.Free())
		}
		return err
	})
}

func pop(list *[]cu.Pinned) cu.Pinned {
	last := len(*list) - 1
	item := (*list)[last]
	*list = (*list)[:last]
	return item
}
