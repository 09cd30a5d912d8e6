package backend

import (
	"errors"
	"fmt"
	"unsafe"
)

// Errors that devices wrap.
var (
	ErrOutOfMemory = errors.New("out of device memory")
	ErrBounds      = errors.New("out of bounds")
	ErrAlignment   = errors.New("misaligned")
	ErrFreed       = errors.New("the buffer has been freed")
	ErrForeign     = errors.New("it belongs to another device")
	ErrClosed      = errors.New("closed")
)

// A Buffer is a range of bytes on a device. It is a small value, made to be copied. The zero
// Buffer is empty, and valid on any device.
type Buffer struct {
	block *block         // Nil for memory borrowed from the host.
	host  unsafe.Pointer // Nil unless the host can address the bytes.
	// at is the address, plus partBit if [Buffer.Sub] made the buffer. With a fifth field Go would no
	// longer keep a Buffer in registers, and copying them would be a large part of each launch.
	at   uint64
	size int
}

const partBit = 1 << 63

// HostBuffer lends b to a device whose [Description.HostMemory] is set.
func HostBuffer(b []byte) Buffer {
	p := unsafe.Pointer(unsafe.SliceData(b))
	return Buffer{host: p, at: uint64(uintptr(p)), size: len(b)}
}

// Len returns the number of bytes.
func (b Buffer) Len() int { return b.size }

// Addr returns the address of the first byte on the device.
func (b Buffer) Addr() uint64 { return b.at &^ partBit }

// Bytes returns the memory itself, or nil if the host cannot address it.
func (b Buffer) Bytes() []byte {
	if b.host == nil {
		return nil
	}
	return unsafe.Slice((*byte)(b.host), b.size)
}

// Sub returns size bytes of b, from offset. They live as long as b's allocation.
func (b Buffer) Sub(offset, size int) (Buffer, error) {
	if offset < 0 || size < 0 || offset > b.size || size > b.size-offset {
		return Buffer{}, fmt.Errorf("%w: %d bytes at offset %d of a buffer of %d", ErrBounds, size, offset, b.size)
	}
	if b.host != nil && size > 0 { // A pointer just past the end would mislead the garbage collector.
		b.host = unsafe.Add(b.host, offset)
	}
	b.at = (b.at + uint64(offset)) | partBit
	b.size = size
	return b, nil
}
