package collective

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/tensor"
)

// ErrHandedBack is the error of an [Adapter] that is used after [Adapter.HandBack].
var ErrHandedBack = errors.New("the adapter has handed its value back")

// An Adapter divides a dense tensor into chunks, which alias it. The chunks
// have the least aligned length with which they cover the tensor, except that
// the last ones are cut short, and may be empty. An Adapter allocates nothing:
// its temporaries are parts of a buffer that the caller provides.
type Adapter struct {
	value  transfer.Array
	chunks int // 0 once the value has been handed back.
	stride int // The bytes from one chunk to the next.
	align  int
	temps  backend.Buffer
	used   int // The bytes of temps that have been given out.
}

// NewAdapter takes over a value. Each chunk and temporary begins a multiple of alignment bytes,
// which is a power of two, into its buffer.
func NewAdapter(value transfer.Array, chunks, alignment int, temps backend.Buffer) (Adapter, error) {
	size, err := tensor.ByteSize(value.DType, value.Shape)
	switch {
	case err != nil:
		return Adapter{}, err
	case size != value.Buffer.Len():
		return Adapter{}, fmt.Errorf("%w: %v%v takes %d bytes, and its buffer has %d", backend.ErrBounds, value.DType, value.Shape, size, value.Buffer.Len())
	case chunks <= 0:
		return Adapter{}, fmt.Errorf("%w: there must be at least one chunk, not %d", backend.ErrBounds, chunks)
	case alignment <= 0 || alignment&(alignment-1) != 0:
		return Adapter{}, fmt.Errorf("%w: an alignment of %d is not a power of two", backend.ErrAlignment, alignment)
	}
	return adapt(value, chunks, alignment, temps), nil
}

func adapt(value transfer.Array, chunks, alignment int, temps backend.Buffer) Adapter {
	align := max(alignment, value.DType.Size())
	return Adapter{value: value, chunks: chunks, stride: ceilDiv(ceilDiv(value.Buffer.Len(), chunks), align) * align, align: align, temps: temps}
}

// ceilDiv divides n, which is not negative, and rounds up. It cannot overflow.
func ceilDiv(n, by int) int { return n/by + min(n%by, 1) }

// Value returns the whole value.
func (a *Adapter) Value() (backend.Buffer, error) { return a.value.Buffer, a.check(0) }

// Chunk returns an alias of chunk i.
func (a *Adapter) Chunk(i int) (backend.Buffer, error) {
	if err := a.check(i); err != nil {
		return backend.Buffer{}, err
	}
	return a.chunk(i), nil
}

// ChunkBytes returns the length of chunk i.
func (a *Adapter) ChunkBytes(i int) (int, error) {
	chunk, err := a.Chunk(i)
	return chunk.Len(), err
}

func (a *Adapter) check(i int) error {
	switch {
	case a.chunks == 0:
		return ErrHandedBack
	case i < 0 || i >= a.chunks:
		return fmt.Errorf("%w: chunk %d of %d", backend.ErrBounds, i, a.chunks)
	}
	return nil
}

// chunk is Chunk for an index that is known to be good.
func (a *Adapter) chunk(i int) backend.Buffer {
	size := a.value.Buffer.Len()
	if size == 0 || i >= ceilDiv(size, a.stride) {
		return backend.Buffer{}
	}
	chunk, _ := a.value.Buffer.Sub(i*a.stride, min(a.stride, size-i*a.stride)) // It has been clipped to fit.
	return chunk
}

// Temp returns unwritten memory of the length of chunk i, which is distinct from every other
// temporary since the last [Adapter.Recycle].
func (a *Adapter) Temp(i int) (backend.Buffer, error) {
	size, err := a.ChunkBytes(i)
	if err != nil || size == 0 {
		return backend.Buffer{}, err
	}
	return a.take(size)
}

func (a *Adapter) take(size int) (backend.Buffer, error) {
	offset := ceilDiv(a.used, a.align) * a.align
	temp, err := a.temps.Sub(offset, size)
	if err != nil {
		return backend.Buffer{}, fmt.Errorf("too little memory was planned for temporaries: %w", err)
	}
	a.used = offset + size
	return temp, nil
}

// Recycle ends every temporary, so that their memory is given out again.
func (a *Adapter) Recycle() { a.used = 0 }

// Scalar returns n in the value's dtype.
func (a *Adapter) Scalar(n int) (tensor.Scalar, error) {
	if err := a.check(0); err != nil {
		return tensor.Scalar{}, err
	}
	return tensor.IntScalar(a.value.DType, int64(n)), nil
}

// DeviceScalar converts n to the value's dtype, uploads it through m to a new
// temporary, and returns that.
func (a *Adapter) DeviceScalar(m backend.Mover, n int) (backend.Buffer, error) {
	scalar, err := a.Scalar(n)
	if err != nil {
		return backend.Buffer{}, err
	}
	temp, err := a.take(a.value.DType.Size())
	if err != nil {
		return backend.Buffer{}, err
	}
	return temp, m.Upload(temp, tensor.FromScalar(scalar).Bytes())
}

// HandBack returns the value, in the shape that it came in, and ends the adapter.
func (a *Adapter) HandBack() (transfer.Array, error) {
	value := a.value
	err := a.check(0)
	*a = Adapter{}
	return value, err
}

// String gives the value's type and bounds, and how it is cut.
func (a *Adapter) String() string {
	if a.chunks == 0 {
		return "handed back"
	}
	b := a.value.Buffer
	return fmt.Sprintf("%v%v at [%#x, %#x) in %d chunks of %d bytes", a.value.DType, a.value.Shape, b.Addr(), b.Addr()+uint64(b.Len()), a.chunks, a.stride)
}
