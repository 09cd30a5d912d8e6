// Package nccl runs collectives between NVIDIA GPUs with NCCL, which it loads at run time. Importing
// it registers NCCL with package collective.
//
// A group uses it if every rank has it, and has a GPU to itself. Otherwise, and for the reductions
// that NCCL lacks, the group uses the ring. The environment variable TENON_NCCL names the library's
// file, which must then load, or is "off".
package nccl

import (
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/native"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { collective.RegisterLibrary("cuda", open) }

// A lender is a stream of package cuda. Lend calls f with the driver's handle, and its context current.
type lender interface {
	Lend(f func(stream uintptr) error) error
}

func lend(s backend.Stream, f func(stream uintptr) error) error {
	l, ok := s.(lender)
	if !ok {
		return fmt.Errorf("NCCL cannot use the stream: %w", backend.ErrForeign)
	}
	return l.Lend(f)
}

// A communicator is one rank's part of NCCL. It has the GPU open itself, so that the context
// outlives the devices of the calls.
type communicator struct {
	handle uintptr
	device backend.Device
	stream backend.Stream
}

func open(rank int, device string, gather func([]byte) ([][]byte, error)) (collective.Library, error) {
	own, err := identify(device)
	if err != nil {
		return nil, err
	}
	gpus, err := gather([]byte(own))
	if err != nil || !distinct(gpus) {
		return nil, err
	}
	c := &communicator{}
	if err := c.connect(rank, device, gather); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// identify names a GPU among those of all machines, or returns "" if this rank has no NCCL.
func identify(device string) (string, error) {
	setting := os.Getenv(variable)
	if setting == "off" {
		return "", nil
	}
	switch err := library.Load(); {
	case err != nil && setting != "":
		return "", err
	case err != nil:
		return "", nil
	}
	machine, err := os.Hostname()
	return fmt.Sprintln(machine, os.Getenv("CUDA_VISIBLE_DEVICES"), device), err
}

// distinct reports whether every rank has named a GPU, and no two the same.
func distinct(gpus [][]byte) bool {
	seen := map[string]bool{"": true}
	for _, gpu := range gpus {
		seen[string(gpu)] = true
	}
	return len(seen) == len(gpus)+1
}

func (c *communicator) connect(rank int, device string, gather func([]byte) ([][]byte, error)) (err error) {
	if c.device, err = backend.Open(device, backend.Options{}); err != nil {
		return err
	}
	if c.stream, err = c.device.NewStream(); err != nil {
		return err
	}
	id := make([]byte, uniqueIDBytes)
	if rank == 0 {
		if err := check("making an id", ncclGetUniqueID.Call(uintptr(unsafe.Pointer(&id[0])))); err != nil {
			return err
		}
	}
	// This also shows that every rank has come as far as the next call, which cannot be cancelled.
	ids, err := gather(id)
	if err != nil {
		return err
	}
	return lend(c.stream, func(uintptr) error {
		return check("connecting", ncclCommInitRankScalable.Call(
			uintptr(unsafe.Pointer(&c.handle)), uintptr(len(ids)), uintptr(rank), 1, uintptr(unsafe.Pointer(&ids[0][0])), 0))
	})
}

// Supports refuses to reduce 16-bit integers, which NCCL lacks. It also refuses
// the minimum and maximum of floats, because NCCL's do not propagate a NaN.
func (*communicator) Supports(o collective.Op) bool {
	if o.Kind == collective.AllGather || o.Kind == collective.Broadcast {
		return true
	}
	_, known := dtypes[o.DType]
	return known && (!o.DType.IsFloat() || o.Reducer == kernel.Sum || o.Reducer == kernel.Product)
}

func (c *communicator) Run(call collective.Call, stopped func() error) error {
	done, err := call.Device.NewEvent()
	if err != nil {
		return err
	}
	defer done.Close()
	if err = lend(call.Stream, func(stream uintptr) error { return c.queue(call, stream) }); err == nil {
		err = call.Stream.Record(done)
	}
	if err == nil {
		err = native.Poll(func(time.Duration) (bool, error) {
			if done.Done() {
				return true, nil
			}
			return false, errors.Join(c.failure(), stopped())
		})
	}
	if err != nil { // NCCL's kernel would otherwise wait on the GPU for ever.
		return errors.Join(err, c.disconnect())
	}
	return call.Stream.Wait()
}

func (c *communicator) queue(call collective.Call, stream uintptr) error {
	in := uintptr(call.In.Addr())
	out := uintptr(call.Out.Addr())
	what := string(call.Kind)
	bytes := uintptr(call.In.Len())
	octet := dtypes[tensor.Uint8].value
	count := uintptr(call.Out.Len() / call.DType.Size())
	dtype := dtypes[call.DType].value
	reducer := reducers[call.Reducer].value
	switch call.Kind {
	case collective.AllReduce:
		return check(what, ncclAllReduce.Call(in, out, count, dtype, reducer, c.handle, stream))
	case collective.ReduceScatter:
		return check(what, ncclReduceScatter.Call(in, out, count, dtype, reducer, c.handle, stream))
	case collective.AllGather:
		return check(what, ncclAllGather.Call(in, out, bytes, octet, c.handle, stream))
	}
	return check(what, ncclBroadcast.Call(in, out, bytes, octet, uintptr(call.Root), c.handle, stream))
}

// failure returns any error that NCCL has met in the background, such as a broken connection.
func (c *communicator) failure() error {
	var result int32
	if err := check("asking for errors", ncclCommGetAsyncError.Call(c.handle, uintptr(unsafe.Pointer(&result)))); err != nil {
		return err
	}
	return check("communicating", uintptr(result))
}

// disconnect frees the communicator. It uses ncclCommAbort, because
// ncclCommDestroy may wait for the other ranks.
func (c *communicator) disconnect() error {
	handle := c.handle
	c.handle = 0
	if handle == 0 {
		return nil
	}
	return lend(c.stream, func(uintptr) error { return check("disconnecting", ncclCommAbort.Call(handle)) })
}

func (c *communicator) Close() error {
	if c.device == nil {
		return nil
	}
	return errors.Join(c.disconnect(), c.device.Close())
}
