// Package wide computes on elements of any dtype, a run of them at a time.
//
// Each element is widened to 64 bits: a float to a float64, and an integer or a bool by
// extending its sign or with zeros. So three loops serve thirteen dtypes.
package wide

import (
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// Lanes holds widened elements.
type Lanes []uint64

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	number interface{ integer | float32 | float64 }
	// A lane is what an element widens to.
	lane interface{ int64 | uint64 | float64 }
)

func as[T lane](l Lanes) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(l))), len(l))
}

// Floats returns the lanes of a floating-point dtype.
func (l Lanes) Floats() []float64 { return as[float64](l) }

// Ints returns the lanes of an integer dtype.
func (l Lanes) Ints() []int64 { return as[int64](l) }

// Fill sets every lane.
func (l Lanes) Fill(word uint64) {
	for i := range l {
		l[i] = word
	}
}

// Plane returns l as rows of the given length, whose dtype is a [Carrier].
func (l Lanes) Plane(cols int) view.Plane { return view.Plane{Addr: view.Of(l), Row: 8 * cols, Col: 8} }

// Carrier returns the dtype that d widens to.
func Carrier(d tensor.DType) tensor.DType {
	switch {
	case d.IsFloat():
		return tensor.Float64
	case d == tensor.Uint64:
		return d
	}
	return tensor.Int64
}

// Load fills l from elements of dtype d that lie stride bytes apart.
func (l Lanes) Load(d tensor.DType, src view.Addr, stride int) {
	switch d {
	case tensor.Bool, tensor.Uint8:
		load[uint8](l, src, stride)
	case tensor.Uint16:
		load[uint16](l, src, stride)
	case tensor.Uint32:
		load[uint32](l, src, stride)
	case tensor.Int8:
		load[int8](l, src, stride)
	case tensor.Int16:
		load[int16](l, src, stride)
	case tensor.Int32:
		load[int32](l, src, stride)
	case tensor.Float32:
		load[float32](l.Floats(), src, stride)
	case tensor.Float16, tensor.BFloat16:
		for i := range l {
			l[i] = math.Float64bits(float64(FromHalf(d, *view.At[uint16](src.Plus(i * stride)))))
		}
	default:
		load[uint64](l, src, stride)
	}
}

func load[S number, T lane](dst []T, src view.Addr, stride int) {
	for i := range dst {
		dst[i] = T(*view.At[S](src))
		src = src.Plus(stride)
	}
}

// Store narrows l to elements of dtype d that lie stride bytes apart.
func (l Lanes) Store(d tensor.DType, dst view.Addr, stride int) {
	switch d {
	case tensor.Bool, tensor.Int8, tensor.Uint8:
		store[uint8](l, dst, stride)
	case tensor.Int16, tensor.Uint16:
		store[uint16](l, dst, stride)
	case tensor.Int32, tensor.Uint32:
		store[uint32](l, dst, stride)
	case tensor.Float32:
		store[float32](l.Floats(), dst, stride)
	case tensor.Float16, tensor.BFloat16:
		for i, x := range l.Floats() {
			*view.At[uint16](dst.Plus(i * stride)) = ToHalf(d, float32(x))
		}
	default:
		store[uint64](l, dst, stride)
	}
}

func store[D number, T lane](src []T, dst view.Addr, stride int) {
	for _, x := range src {
		*view.At[D](dst) = D(x)
		dst = dst.Plus(stride)
	}
}

// FromHalf returns the value of a float16 or a bfloat16.
func FromHalf(d tensor.DType, bits uint16) float32 {
	if d == tensor.BFloat16 {
		return math.Float32frombits(uint32(bits) << 16)
	}
	return float16.Frombits(bits).Float32()
}

// ToHalf rounds x to a float16 or a bfloat16.
func ToHalf(d tensor.DType, x float32) uint16 {
	if d == tensor.BFloat16 {
		return uint16(tensor.FloatScalar(d, float64(x)).Bits())
	}
	return float16.Fromfloat32(x).Bits()
}

// Round rounds or wraps each lane to a value that dtype d can hold.
func (l Lanes) Round(d tensor.DType) {
	switch d {
	case tensor.Bool:
		for i, x := range l {
			l[i] = min(x, 1)
		}
	case tensor.Uint8:
		round[uint8](l)
	case tensor.Uint16:
		round[uint16](l)
	case tensor.Uint32:
		round[uint32](l)
	case tensor.Int8:
		round[int8](l)
	case tensor.Int16:
		round[int16](l)
	case tensor.Int32:
		round[int32](l)
	case tensor.Float32:
		round[float32](l.Floats())
	case tensor.Float16, tensor.BFloat16:
		for i, x := range l.Floats() {
			l[i] = math.Float64bits(float64(FromHalf(d, ToHalf(d, float32(x)))))
		}
	}
}

func round[N number, T lane](l []T) {
	for i, x := range l {
		l[i] = T(N(x))
	}
}

// Cast converts l in place, as [tensor.Scalar.Cast] does.
func (l Lanes) Cast(from, to tensor.DType) {
	switch {
	case from == to:
	case from.IsFloat() == to.IsFloat():
		l.Round(to)
	case from.IsFloat():
		for i, x := range l.Floats() {
			l[i] = uint64(tensor.FloatScalar(to, x).Int())
		}
	case from == tensor.Uint64:
		convert(l.Floats(), l)
		l.Round(to)
	case to == tensor.Float32: // By way of float64 it would round twice.
		for i, x := range l.Ints() {
			l[i] = math.Float64bits(float64(float32(x)))
		}
	default:
		convert(l.Floats(), l.Ints())
		l.Round(to)
	}
}

func convert[D, S lane](dst []D, src []S) {
	for i, x := range src {
		dst[i] = D(x)
	}
}

// AddProduct adds x times each lane of b to l.
func (l Lanes) AddProduct(d tensor.DType, x uint64, b Lanes) {
	if d.IsFloat() {
		addProduct(l.Floats(), math.Float64frombits(x), b.Floats())
	} else {
		addProduct(l, x, b)
	}
}

func addProduct[T lane](sums []T, x T, b []T) {
	for i, y := range b[:len(sums)] {
		sums[i] += x * y
	}
}
