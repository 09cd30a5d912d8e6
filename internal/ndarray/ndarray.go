// Package ndarray encodes a tensor as TVM does, in a .params file and in the metadata section of
// Relay text: a little-endian header, then the elements in row-major order.
package ndarray

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// An Array is a tensor whose dtype is given by name, so that package tensor can use this one.
type Array struct {
	DType string
	Shape []int
	Data  []byte
}

const (
	magic   = 0xDD5E40F096B4A13F
	hostCPU = 1
)

// prefix is the part of the header that comes before the shape.
type prefix struct {
	Magic, Reserved      uint64
	DeviceType, DeviceID int32
	Rank                 uint32
	Element              element
}

type element struct {
	Code, Bits uint8
	Lanes      uint16
}

var elements = map[string]element{
	"int8": {0, 8, 1}, "int16": {0, 16, 1}, "int32": {0, 32, 1}, "int64": {0, 64, 1},
	"bool": {1, 1, 1}, "uint8": {1, 8, 1}, "uint16": {1, 16, 1}, "uint32": {1, 32, 1}, "uint64": {1, 64, 1},
	"float16": {2, 16, 1}, "float32": {2, 32, 1}, "float64": {2, 64, 1}, "bfloat16": {4, 16, 1},
}

var errShort = errors.New("the tensor is cut short")

// Header returns the bytes that come before a.Data.
func (a Array) Header() []byte {
	fixed := prefix{Magic: magic, DeviceType: hostCPU, Rank: uint32(len(a.Shape)), Element: elements[a.DType]}
	header, _ := binary.Append(nil, binary.LittleEndian, fixed) // A prefix has a fixed size.
	for _, n := range append(slices.Clone(a.Shape), len(a.Data)) {
		header = binary.LittleEndian.AppendUint64(header, uint64(n))
	}
	return header
}

// Cut returns the array at the start of b, whose Data is a part of b, and the bytes after it.
// The caller checks that the shape fits the data.
func Cut(b []byte) (a Array, rest []byte, err error) {
	var fixed prefix
	n, err := binary.Decode(b, binary.LittleEndian, &fixed)
	if err != nil {
		return a, nil, errShort
	}
	if fixed.Magic != magic {
		return a, nil, errors.New("the bytes are not a TVM tensor")
	}
	for name, e := range elements {
		if e == fixed.Element {
			a.DType = name
		}
	}
	if a.DType == "" {
		e := fixed.Element
		return a, nil, fmt.Errorf("unsupported dtype (code %d, %d bits, %d lanes)", e.Code, e.Bits, e.Lanes)
	}
	b = b[n:]
	if uint64(fixed.Rank) >= uint64(len(b)/8) {
		return a, nil, errShort
	}
	for range fixed.Rank {
		a.Shape = append(a.Shape, int(binary.LittleEndian.Uint64(b)))
		b = b[8:]
	}
	size := binary.LittleEndian.Uint64(b)
	b = b[8:]
	if size > uint64(len(b)) {
		return a, nil, errShort
	}
	a.Data = b[:size]
	return a, b[size:], nil
}
