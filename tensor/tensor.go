// Package tensor holds the values that go in and out of a program, and reads
// and writes the files that people keep them in.
//
// A [Tensor] is a [DType], a shape and the bytes of its elements, which are
// little-endian and in row-major order. The shape gives the extent of each
// axis, and the rank is the number of axes. A [Scalar] is one element of any
// dtype, for code that must handle them all and need not be fast.
//
// [ReadFile] and [WriteFile] handle NumPy's .npy and .npz, safetensors, and
// TVM's .params. The readers do not trust a file: each checks a declared size
// against the bytes that are there before it allocates.
package tensor

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/x448/float16"
)

// A Tensor is a dense, row-major array in host memory.
type Tensor struct {
	dtype DType
	shape []int
	data  []byte
}

// Element is the set of Go types that match a [DType]. BFloat16 has none: use [Tensor.At].
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float16.Float16 | float32 | float64
}

// ErrShape is wrapped by errors about a shape that is negative, overflows, or does not
// match its data.
var ErrShape = errors.New("bad shape")

// ByteSize returns the bytes that a tensor takes, without allocating them.
func ByteSize(d DType, shape []int) (int, error) {
	size := d.Size()
	if size == 0 {
		return 0, fmt.Errorf("unsupported dtype %q", d)
	}
	for _, n := range shape {
		if n < 0 {
			return 0, fmt.Errorf("%w: %v has a negative extent", ErrShape, slices.Clone(shape))
		}
		if n > 0 && size > math.MaxInt/n {
			return 0, fmt.Errorf("%w: the size of %v overflows", ErrShape, slices.Clone(shape))
		}
		size *= max(n, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	return size, nil
}

// Zeros returns a new tensor of zeros.
func Zeros(d DType, shape ...int) (*Tensor, error) {
	size, err := ByteSize(d, shape)
	if err != nil {
		return nil, err
	}
	words := make([]uint64, (size+7)/8) // Words, so that every dtype is aligned.
	return &Tensor{d, slices.Clone(shape), bytesOf(words)[:size:size]}, nil
}

// New returns a tensor that shares data. With no shape it is a scalar.
func New[T Element](data []T, shape ...int) (*Tensor, error) {
	return FromBytes(dtypeOf[T](), bytesOf(data), shape...)
}

// Vector returns a tensor of rank 1 that shares data.
func Vector[T Element](data ...T) *Tensor {
	return &Tensor{dtypeOf[T](), []int{len(data)}, bytesOf(data)}
}

// FromScalar returns a tensor of rank 0.
func FromScalar(s Scalar) *Tensor {
	return &Tensor{dtype: s.dtype, data: bytesOf([]uint64{s.bits})[:s.dtype.Size()]}
}

// FromBytes returns a tensor that shares data, which holds its little-endian elements.
func FromBytes(d DType, data []byte, shape ...int) (*Tensor, error) {
	size, err := ByteSize(d, shape)
	if err != nil {
		return nil, err
	}
	if size != len(data) {
		return nil, fmt.Errorf("%w: %v%v takes %d bytes, but the data has %d", ErrShape, d, shape, size, len(data))
	}
	return &Tensor{d, slices.Clone(shape), data}, nil
}

// Data returns the elements of t, uncopied. It is an error if T is not t's dtype, or if t is nil, as
// a map of tensors gives for a name that it lacks.
func Data[T Element](t *Tensor) ([]T, error) {
	if t == nil {
		return nil, errors.New("the tensor is nil: if it was looked up by name, there is none of that name")
	}
	if d := dtypeOf[T](); d != t.dtype {
		return nil, fmt.Errorf("the tensor holds %v, not %v", t.dtype, d)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.data))), t.Len()), nil
}

// Clone returns a copy of t that shares no memory with it.
func (t *Tensor) Clone() *Tensor {
	data := bytesOf(make([]uint64, (len(t.data)+7)/8)) // Words, so that every dtype is aligned.
	n := copy(data, t.data)
	return &Tensor{t.dtype, slices.Clone(t.shape), data[:n:n]}
}

// DType returns the type of t's elements.
func (t *Tensor) DType() DType { return t.dtype }

// Shape returns t's extents. The caller must not change them.
func (t *Tensor) Shape() []int { return t.shape }

// Len returns the number of elements.
func (t *Tensor) Len() int { return len(t.data) / max(t.dtype.Size(), 1) }

// Bytes returns t's memory, uncopied.
func (t *Tensor) Bytes() []byte { return t.data }

// At returns element i, counted in row-major order.
func (t *Tensor) At(i int) Scalar { return LoadScalar(t.dtype, t.data[i*t.dtype.Size():]) }

// Set converts s to t's dtype and stores it as element i.
func (t *Tensor) Set(i int, s Scalar) { s.Cast(t.dtype).Store(t.data[i*t.dtype.Size():]) }

// String describes t's type, as in "float32[2 3]".
func (t *Tensor) String() string { return fmt.Sprintf("%v%v", t.dtype, t.shape) }

func bytesOf[T Element](data []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(element)))
}

var dtypeOfKind = [...]DType{
	reflect.Bool: Bool, reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Float32: Float32, reflect.Float64: Float64,
}

func dtypeOf[T Element]() DType {
	t := reflect.TypeFor[T]()
	if t == reflect.TypeFor[float16.Float16]() {
		return Float16
	}
	return dtypeOfKind[t.Kind()]
}
