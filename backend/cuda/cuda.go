// Package cuda is the back end for NVIDIA GPUs. Importing it registers the kind "cuda" with
// [backend.Open].
//
// It loads the driver and NVRTC when a device is opened, so it builds without cgo or a toolkit.
// Kernels are generated as CUDA C, compiled in the background from the moment that they are bound,
// and cached on disk. No kind of kernel is bound until it has matched the reference on the card: see proof.go.
// Its streams are each a [backend.Capturer].
//
// The layers are, from the top: a stream, which checks each call and makes a task of it; a pipe,
// which stages transfers in pinned memory; and a channel, which gives tasks to the driver.
//
// These environment variables replace the defaults:
//
//	TENON_CUDA_DRIVER  the driver's library (libcuda.so.1)
//	TENON_CUDA_NVRTC   NVRTC's library (libnvrtc.so.13 or .12)
//	TENON_CUDA_BLAS    cuBLAS's library (libcublas.so.13 or .12), which is optional
//	TENON_CUDA_BLASLT  cuBLASLt's library, which is optional
//	TENON_CUDA_CACHE   the folder of compiled kernels (tenon/cuda in the user's cache), or "off"
package cuda

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
)

const kind = "cuda"

var (
	errDeviceClosed = fmt.Errorf("the device is %w", backend.ErrClosed)
	errStreamClosed = fmt.Errorf("the stream is %w", backend.ErrClosed)
	errEventClosed  = fmt.Errorf("the event is %w", backend.ErrClosed)
	errGraphClosed  = fmt.Errorf("the graph is %w", backend.ErrClosed)
)

func foreign(what string) error {
	return fmt.Errorf("the %s cannot be used here: %w", what, backend.ErrForeign)
}

func init() { backend.Register(kind, driver{}) }

type device struct {
	card
	context cu.Context
	// proofs is nil for a device that is itself used to check kernels.
	proofs *proofs
	tuning *backend.Tuning // It may be nil.

	ledger  *backend.Ledger
	pinned  pinnedPool
	kernels kernels
	library library
	resized resized

	ownMu sync.Mutex
	own   *stream // For the device's own transfers.

	mu    sync.Mutex
	owned map[io.Closer]struct{} // All that holds a handle of the driver's. Nil once the device is closed.
}

func (d *device) Describe() backend.Description { return d.description }

// adopt calls create with the context current, and has the device close c if nobody else does.
func (d *device) adopt(c io.Closer, create func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.owned == nil {
		return errDeviceClosed
	}
	if err := d.context.Do(create); err != nil {
		return err
	}
	d.owned[c] = struct{}{}
	return nil
}

// disown undoes adopt. The caller sees to it that this happens once.
func (d *device) disown(c io.Closer, destroy func() error) error {
	err := d.context.Do(destroy)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.owned, c)
	return err
}

func (d *device) Close() error {
	d.mu.Lock()
	open := d.owned != nil
	owned := slices.Collect(maps.Keys(d.owned))
	d.owned = nil
	d.mu.Unlock()
	if !open {
		return nil
	}
	var errs []error
	for _, c := range owned { // Their work may still need the rest, the device's own stream included.
		if s, ok := c.(*stream); ok && s != d.own {
			errs = append(errs, s.Close())
		}
	}
	for _, c := range owned {
		errs = append(errs, c.Close())
	}
	return errors.Join(append(errs, d.ledger.Close(), d.kernels.close(), d.library.close(d.context), d.pinned.close(), d.handle.Release())...)
}
