package tensor

import (
	"fmt"
	"slices"
)

// A DType is the type of a tensor's elements. The zero DType means "not set".
type DType uint8

// The element types. A Bool takes one byte, which is 0 or 1.
const (
	Bool DType = iota + 1
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
)

var dtypeNames = [...]string{
	Bool: "bool", Int8: "int8", Int16: "int16", Int32: "int32", Int64: "int64",
	Uint8: "uint8", Uint16: "uint16", Uint32: "uint32", Uint64: "uint64",
	Float16: "float16", BFloat16: "bfloat16", Float32: "float32", Float64: "float64",
}

var dtypeSizes = [...]uint8{
	Bool: 1, Int8: 1, Int16: 2, Int32: 4, Int64: 8, Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8,
	Float16: 2, BFloat16: 2, Float32: 4, Float64: 8,
}

// ParseDType returns the DType with the given name. As in Relay, "int", "uint" and
// "float" have 32 bits, and "" is the zero DType.
func ParseDType(name string) (DType, error) {
	if name == "int" || name == "uint" || name == "float" {
		name += "32"
	}
	i := slices.Index(dtypeNames[:], name)
	if i < 0 {
		return 0, fmt.Errorf("unsupported dtype %q", name)
	}
	return DType(i), nil
}

// String returns the name that [ParseDType] reads.
func (d DType) String() string {
	if int(d) >= len(dtypeNames) {
		return fmt.Sprintf("dtype(%d)", uint8(d))
	}
	return dtypeNames[d]
}

// Size returns the bytes in one element, or 0 if d is not an element type.
func (d DType) Size() int {
	if int(d) >= len(dtypeSizes) {
		return 0
	}
	return int(dtypeSizes[d])
}

// IsFloat reports whether d is a floating-point type.
func (d DType) IsFloat() bool { return Float16 <= d && d <= Float64 }

// IsInteger reports whether d is a signed or an unsigned integer type. Bool is neither.
func (d DType) IsInteger() bool { return Int8 <= d && d <= Uint64 }

// IsUnsigned reports whether d is an unsigned integer type.
func (d DType) IsUnsigned() bool { return Uint8 <= d && d <= Uint64 }
