// Package backend is all that the VM knows of a device: its memory, its streams and its kernels.
//
// A back end registers a [Driver] when it is imported, as a database/sql driver does, and [Open]
// returns one of its devices. The compiler asks the device's [Target] what it runs. The VM then
// allocates each [Buffer], binds each kernel to its shapes to get a [Launch], and queues launches and
// transfers on a [Stream]. An [Event] orders the work of two streams.
//
// A [Ledger] does the bookkeeping and the checks that every back end needs. The suite in
// backend/backendtest checks any implementation.
package backend

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// Threads is the symbol that stands for [Description.Threads] in the size of scratch memory.
const Threads = "threads"

// Alignment suits a tensor or scratch memory on any device: it is a cache line, and the widest vector.
const Alignment = 64

// A Device is a processor and its memory. Its methods are safe for concurrent use.
type Device interface {
	Describe() Description

	// Alloc returns size bytes, of no particular content, that start at a multiple of align,
	// which is a power of two. Past the quota, the error wraps [ErrOutOfMemory]. No bytes
	// make the zero Buffer.
	Alloc(size, align int) (Buffer, error)
	// Free releases what Alloc returned, once the work already queued on it is done. It
	// ignores the zero Buffer, and one made by [Buffer.Sub].
	Free(b Buffer) error
	Stats() Stats
	// The device's own transfers are done when they return, and are ordered with no stream.
	Mover

	NewStream() (Stream, error)
	NewEvent() (Event, error)

	// Scratch returns the bytes of working memory that k needs for these shapes, whatever their
	// strides and the instruction set, and whether or not they have been broadcast yet. It may
	// mention the symbol [Threads].
	Scratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim
	// Bind prepares k for one placement of its operands. Slow work, such as choosing tiles or
	// compiling, happens here or in the background, so that a launch need not allocate.
	Bind(k *kernel.Kernel, c kernel.Call) (Launch, error)

	// Close waits for every stream, and releases all that the device holds.
	Close() error
}

// A Mover copies and fills memory. Each method checks its buffers before any byte moves, and
// the two sides of a copy must have the same length. Moving no bytes costs no more than the checks.
type Mover interface {
	// Upload copies from the host. The caller may reuse src as soon as it returns.
	Upload(dst Buffer, src []byte) error
	// Download copies to the host. On a stream, dst is complete after [Stream.Wait].
	Download(dst []byte, src Buffer) error
	// Copy copies within the device. The buffers may overlap.
	Copy(dst, src Buffer) error
	// Fill sets every byte to value.
	Fill(dst Buffer, value byte) error
	// Fill32 repeats a little-endian word. The buffer's address and length are multiples of 4.
	Fill32(dst Buffer, value uint32) error
}

// A Borrower is a [Device] that can use the memory of any other that was opened under the same name.
type Borrower interface {
	// Borrow returns the same bytes as a buffer of this device's. The caller sees to it that they are not
	// freed while any work uses them.
	Borrow(b Buffer) Buffer
}

// A Launch is a kernel bound to its shapes and strides. Only the device that made it can run
// it. It is queued on one stream at a time, and may be queued any number of times.
type Launch interface {
	// String names the implementation that was chosen, for profiles.
	String() string
}

// A Resizable is a [Launch] that can take new extents for far less than [Device.Bind] costs. The VM tries
// that when a state has grown.
type Resizable interface {
	// Resize makes the launch one for the layouts of c, and returns the bytes of scratch that it then needs.
	// It keeps none of c, and on the host it allocates nothing. The launch must not be queued. If it reports
	// false, the launch must not be used again.
	Resize(c kernel.Call) (scratch int, ok bool)
}

// A Description says what a device is.
type Description struct {
	Name        string `json:"name"`  // What [Open] takes: "host", "cuda:0".
	Kind        string `json:"kind"`  // The name of the back end: "host", "cuda".
	Model       string `json:"model"` // The processor's own name.
	Features    string `json:"features"`
	MemoryBytes int64  `json:"memory_bytes"`
	ClockHz     int64  `json:"clock_hz"` // 0 if the system does not say.
	Cores       int    `json:"cores"`
	Threads     int    `json:"threads"` // The host threads that one kernel may use.
	PointerSize int    `json:"pointer_size"`
	// HostMemory says that the device takes a [HostBuffer] wherever it takes its own.
	HostMemory bool `json:"host_memory"`
	// Target tells the compiler what the device runs, and how best. Nil is the baseline: see [TargetOf].
	Target *Target `json:"-"`
}

// Stats counts a device's allocations.
type Stats struct {
	Bytes, PeakBytes int64
	Quota            int64 // 0 if there is none.
	Allocs, Frees    int64
}
