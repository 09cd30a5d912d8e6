package cu

import (
	"structs"
	"time"
	"unsafe"
)

var (
	cuStreamCreate      = driver.declare("cuStreamCreate", "CUstream*, unsigned")
	cuStreamDestroy     = driver.declare("cuStreamDestroy_v2", "CUstream")
	cuStreamSynchronize = driver.declare("cuStreamSynchronize", "CUstream")
	cuStreamWaitEvent   = driver.declare("cuStreamWaitEvent", "CUstream, CUevent, unsigned")
	cuMemcpyHtoDAsync   = driver.declare("cuMemcpyHtoDAsync_v2", "CUdeviceptr, const void*, size_t, CUstream")
	cuMemcpyDtoHAsync   = driver.declare("cuMemcpyDtoHAsync_v2", "void*, CUdeviceptr, size_t, CUstream")
	cuMemcpyDtoDAsync   = driver.declare("cuMemcpyDtoDAsync_v2", "CUdeviceptr, CUdeviceptr, size_t, CUstream")
	cuMemsetD8Async     = driver.declare("cuMemsetD8Async", "CUdeviceptr, unsigned char, size_t, CUstream")
	cuMemsetD32Async    = driver.declare("cuMemsetD32Async", "CUdeviceptr, unsigned, size_t, CUstream")
	cuLaunchKernelEx    = driver.declare("cuLaunchKernelEx", "const CUlaunchConfig*, CUfunction, void**, void**")
	cuEventCreate       = driver.declare("cuEventCreate", "CUevent*, unsigned")
	cuEventDestroy      = driver.declare("cuEventDestroy_v2", "CUevent")
	cuEventRecord       = driver.declare("cuEventRecord", "CUevent, CUstream")
	cuEventQuery        = driver.declare("cuEventQuery", "CUevent")
	cuEventSynchronize  = driver.declare("cuEventSynchronize", "CUevent")
	cuEventElapsedTime  = driver.declare("cuEventElapsedTime", "float*, CUevent, CUevent")
)

const (
	streamNonBlocking   = 1
	attributeEarlyStart = 6
)

// A Stream is a queue of work.
type Stream uintptr

// An Event is a point in a stream.
type Event uintptr

// NewStream returns a stream that is ordered with no other.
func NewStream() (Stream, error) { return get[Stream](cuStreamCreate, streamNonBlocking) }

// Destroy releases s.
func (s Stream) Destroy() error { return cuStreamDestroy.call(uintptr(s)) }

// Synchronize waits for the work on s.
func (s Stream) Synchronize() error { return cuStreamSynchronize.call(uintptr(s)) }

// After holds later work until the point where e was last recorded.
func (s Stream) After(e Event) error { return cuStreamWaitEvent.call(uintptr(s), uintptr(e), 0) }

// Upload queues a copy to the device.
func (s Stream) Upload(dst uint64, src Pinned) error {
	return cuMemcpyHtoDAsync.call(uintptr(dst), src.Addr(), uintptr(len(src)), uintptr(s))
}

// Download queues a copy from the device.
func (s Stream) Download(dst Pinned, src uint64) error {
	return cuMemcpyDtoHAsync.call(dst.Addr(), uintptr(src), uintptr(len(dst)), uintptr(s))
}

// Copy queues a copy between ranges that do not overlap.
func (s Stream) Copy(dst, src uint64, size int) error {
	return cuMemcpyDtoDAsync.call(uintptr(dst), uintptr(src), uintptr(size), uintptr(s))
}

// Fill queues the setting of so many bytes.
func (s Stream) Fill(dst uint64, value byte, bytes int) error {
	return cuMemsetD8Async.call(uintptr(dst), uintptr(value), uintptr(bytes), uintptr(s))
}

// Fill32 queues the setting of so many words.
func (s Stream) Fill32(dst uint64, value uint32, words int) error {
	return cuMemsetD32Async.call(uintptr(dst), uintptr(value), uintptr(words), uintptr(s))
}

type launchConfig struct {
	_           structs.HostLayout
	grid, block [3]uint32
	sharedBytes uint32
	stream      Stream
	attributes  *launchAttribute
	count       uint32
}

type launchAttribute struct {
	_     structs.HostLayout
	id    uint32
	value [8]uint64
}

// A Launcher holds what the driver reads during a launch, so that a launch allocates nothing.
type Launcher struct {
	config    launchConfig
	attribute launchAttribute
	node      kernelNodeParams
	arguments [1]*[4096]byte
	argument  [4096]byte
}

// NewLauncher returns a launcher, which one goroutine may use at a time.
func NewLauncher() *Launcher {
	l := &Launcher{attribute: launchAttribute{id: attributeEarlyStart, value: [8]uint64{1}}}
	l.config.attributes, l.arguments[0] = &l.attribute, &l.argument
	return l
}

// Argument returns an empty slice, to which the kernel's one argument is to be appended.
func (l *Launcher) Argument() []byte { return l.argument[:0] }

// Launch queues a grid. With early, its blocks may start while the grid before it still runs.
func (l *Launcher) Launch(s Stream, f Function, blocks, threads int, early bool) error {
	c := &l.config
	c.grid = [3]uint32{uint32(blocks), 1, 1}
	c.block = [3]uint32{uint32(threads), 1, 1}
	c.stream = s
	c.count = 0
	if early {
		c.count = 1
	}
	return cuLaunchKernelEx.call(uintptr(unsafe.Pointer(c)), uintptr(f), uintptr(unsafe.Pointer(&l.arguments)), 0)
}

// NewEvent returns an event that keeps time.
func NewEvent() (Event, error) { return get[Event](cuEventCreate, 0) }

// Destroy releases e.
func (e Event) Destroy() error { return cuEventDestroy.call(uintptr(e)) }

// Record makes e stand for the work on s so far.
func (e Event) Record(s Stream) error { return cuEventRecord.call(uintptr(e), uintptr(s)) }

// Pending reports whether that work is still going on.
func (e Event) Pending() bool { return int32(cuEventQuery.CallWords(uintptr(e))) == errorNotReady }

// Synchronize waits for it.
func (e Event) Synchronize() error { return cuEventSynchronize.call(uintptr(e)) }

// Since returns the time between two events that have been reached.
func (e Event) Since(start Event) (time.Duration, error) {
	ms, err := get[float32](cuEventElapsedTime, uintptr(start), uintptr(e))
	return time.Duration(float64(ms) * float64(time.Millisecond)), err
}
