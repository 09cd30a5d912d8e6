package tensor

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// A Scalar is one element of any dtype. Two Scalars are == when their dtypes and bits are.
type Scalar struct {
	dtype DType
	bits  uint64
}

// BitsScalar returns the element whose representation is the low bytes of bits.
func BitsScalar(d DType, bits uint64) Scalar {
	bits &= math.MaxUint64 >> (64 - 8*d.Size())
	if d == Bool {
		bits = min(bits, 1)
	}
	return Scalar{d, bits}
}

// IntScalar converts v to d. An integer that does not fit wraps around.
func IntScalar(d DType, v int64) Scalar {
	switch {
	case d == Float32:
		return Scalar{d, uint64(math.Float32bits(float32(v)))}
	case d.IsFloat() || d == Bool:
		return FloatScalar(d, float64(v))
	}
	return BitsScalar(d, uint64(v))
}

// FloatScalar converts v to d. A float rounds to the nearest, ties to even; float16 and
// bfloat16 round by way of float32. An integer rounds toward zero, saturates at 64 bits
// and then wraps to its width, and NaN becomes 0.
func FloatScalar(d DType, v float64) Scalar {
	switch {
	case d == Float64:
		return Scalar{d, math.Float64bits(v)}
	case d == Float32:
		return Scalar{d, uint64(math.Float32bits(float32(v)))}
	case d == Float16:
		return Scalar{d, uint64(float16.Fromfloat32(float32(v)).Bits())}
	case d == BFloat16:
		return Scalar{d, uint64(toBFloat16(float32(v)))}
	case d == Bool && v != 0:
		return Scalar{d, 1}
	case math.IsNaN(v):
		return Scalar{d, 0}
	case d == Uint64 && v >= 1<<64:
		return Scalar{d, math.MaxUint64}
	case d == Uint64 && v >= 0:
		return Scalar{d, uint64(v)}
	case v >= 1<<63:
		return BitsScalar(d, math.MaxInt64)
	}
	return BitsScalar(d, uint64(int64(max(v, math.MinInt64))))
}

// toBFloat16 rounds to the nearest bfloat16, with ties to even. A NaN stays a
// NaN, and is made quiet.
func toBFloat16(v float32) uint16 {
	bits := math.Float32bits(v)
	if math.IsNaN(float64(v)) {
		return uint16(bits>>16) | 0x40
	}
	return uint16((bits + 0x7fff + bits>>16&1) >> 16)
}

// LoadScalar reads the little-endian element at the start of b.
func LoadScalar(d DType, b []byte) Scalar {
	var word [8]byte
	copy(word[:], b[:d.Size()])
	return BitsScalar(d, binary.LittleEndian.Uint64(word[:]))
}

// Store writes s, little-endian, at the start of b.
func (s Scalar) Store(b []byte) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], s.bits)
	copy(b[:s.dtype.Size()], word[:])
}

// DType returns the type of s.
func (s Scalar) DType() DType { return s.dtype }

// Bits returns the representation of s, extended with zeros.
func (s Scalar) Bits() uint64 { return s.bits }

// Int returns s as an int64, converted as [Scalar.Cast] converts.
func (s Scalar) Int() int64 {
	switch {
	case s.dtype.IsFloat():
		return int64(FloatScalar(Int64, s.Float()).bits)
	case s.dtype.IsUnsigned():
		return int64(s.bits)
	}
	unused := 64 - 8*s.dtype.Size()
	return int64(s.bits<<unused) >> unused
}

// Float returns s as a float64.
func (s Scalar) Float() float64 {
	switch s.dtype {
	case Float64:
		return math.Float64frombits(s.bits)
	case Float32:
		return float64(math.Float32frombits(uint32(s.bits)))
	case BFloat16:
		return float64(math.Float32frombits(uint32(s.bits) << 16))
	case Float16:
		return float64(float16.Frombits(uint16(s.bits)).Float32())
	case Uint64:
		return float64(s.bits)
	}
	return float64(s.Int())
}

// Cast converts s to d, by the rules of [IntScalar] and [FloatScalar].
func (s Scalar) Cast(d DType) Scalar {
	switch {
	case d == s.dtype:
		return s
	case s.dtype.IsFloat() || s.dtype == Uint64 && d.IsFloat():
		return FloatScalar(d, s.Float())
	}
	return IntScalar(d, s.Int())
}
