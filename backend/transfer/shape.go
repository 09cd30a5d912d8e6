package transfer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// ErrShape is wrapped by errors about a value that is not what its place has room for.
var ErrShape = errors.New("the shapes differ")

// A Value is a tensor on the host or, if Tensor is nil, a tuple of values.
type Value struct {
	Tensor *tensor.Tensor
	Tuple  []Value
}

// Leaves returns the tensors in v, depth first.
func (v Value) Leaves() []*tensor.Tensor {
	if v.Tensor != nil {
		return []*tensor.Tensor{v.Tensor}
	}
	var leaves []*tensor.Tensor
	for _, element := range v.Tuple {
		leaves = append(leaves, element.Leaves()...)
	}
	return leaves
}

// Shape returns the static, row-major shape of v.
func (v Value) Shape() Shape {
	if v.Tensor != nil {
		return Shape{DType: v.Tensor.DType(), Extents: v.Tensor.Shape()}
	}
	var s Shape
	for _, element := range v.Tuple {
		s.Tuple = append(s.Tuple, element.Shape())
	}
	return s
}

// A Shape says how a value lies on a device: as an array or, if DType is zero, as a tuple.
type Shape struct {
	DType   tensor.DType
	Extents []int
	// Order lists the axes from the one that varies slowest in memory. Nil is row-major.
	Order []int
	// Dynamic makes Extents upper bounds. The elements lie densely at the start of the buffer,
	// which has room for the most there can be, and ends with the true extents as int32s.
	Dynamic bool

	Tuple []Shape
}

const extentSize = 4

func (s Shape) isTuple() bool { return s.DType == 0 }

// String describes s, as in "(float32[2 3], (int8[]))".
func (s Shape) String() string {
	switch {
	case s.Dynamic:
		return fmt.Sprintf("%v up to %v", s.DType, s.Extents)
	case !s.isTuple():
		return fmt.Sprintf("%v%v", s.DType, s.Extents)
	}
	elements := make([]string, len(s.Tuple))
	for i, element := range s.Tuple {
		elements[i] = element.String()
	}
	return "(" + strings.Join(elements, ", ") + ")"
}

// Zeros returns a value with room for any of shape s.
func (s Shape) Zeros() (v Value, err error) {
	if !s.isTuple() {
		v.Tensor, err = tensor.Zeros(s.DType, s.Extents...)
		return v, err
	}
	for _, element := range s.Tuple {
		zeros, err := element.Zeros()
		if err != nil {
			return Value{}, err
		}
		v.Tuple = append(v.Tuple, zeros)
	}
	return v, nil
}

// nodes appends s and then, depth first, all that it contains.
func (s Shape) nodes(list []Shape) []Shape {
	list = append(list, s)
	for _, element := range s.Tuple {
		list = element.nodes(list)
	}
	return list
}

// count returns the number of nodes in s, itself included.
func (s Shape) count() int {
	n := 1
	for _, element := range s.Tuple {
		n += element.count()
	}
	return n
}

// arrayBytes validates an array, and returns the size of its buffer.
func (s Shape) arrayBytes() (int, error) {
	size, err := tensor.ByteSize(s.DType, s.Extents)
	switch {
	case err != nil:
		return 0, err
	case len(s.Tuple) > 0:
		return 0, fmt.Errorf("%w: %v is both an array and a tuple", tensor.ErrShape, s)
	case s.Order != nil && !slices.Equal(slices.Sorted(slices.Values(s.Order)), s.axes()):
		return 0, fmt.Errorf("%w: order %v must name each axis of %v once", tensor.ErrShape, s.Order, s)
	case !s.Dynamic:
		return size, nil
	case slices.ContainsFunc(s.Extents, func(n int) bool { return n > math.MaxInt32 }) || size > math.MaxInt-s.trailer():
		return 0, fmt.Errorf("%w: %v is too large to be dynamic", tensor.ErrShape, s)
	}
	return size + s.trailer(), nil
}

func (s Shape) axes() []int {
	axes := make([]int, len(s.Extents))
	for i := range axes {
		axes[i] = i
	}
	return axes
}

// trailer returns the bytes of a dynamic array's extents.
func (s Shape) trailer() int { return extentSize * len(s.Extents) }

// admits reports whether an array of shape s can have these extents.
func (s Shape) admits(extents []int) bool {
	return slices.EqualFunc(extents, s.Extents, func(n, bound int) bool { return n == bound || s.Dynamic && 0 <= n && n < bound })
}

// plain reports whether an array has the same bytes on the device as on the host.
func (s Shape) plain() bool { return !s.Dynamic && slices.IsSorted(s.Order) }

// encode returns the bytes of t as they lie on the device.
func (s Shape) encode(t *tensor.Tensor, size int) []byte {
	if s.plain() {
		return t.Bytes()
	}
	data := make([]byte, size)
	s.relayout(t.Shape(), func(host, device, size int) { copy(data[device:], t.Bytes()[host:host+size]) })
	if s.Dynamic {
		for i, n := range t.Shape() {
			binary.LittleEndian.PutUint32(data[size-s.trailer()+extentSize*i:], uint32(n))
		}
	}
	return data
}

// decode is the inverse of encode. The result shares the memory of dst.
func (s Shape) decode(dst *tensor.Tensor, data []byte) (*tensor.Tensor, error) {
	if s.Dynamic {
		var extents []int
		for word := range slices.Chunk(data[len(data)-s.trailer():], extentSize) {
			extents = append(extents, int(int32(binary.LittleEndian.Uint32(word))))
		}
		if !s.admits(extents) {
			return nil, fmt.Errorf("%w: the device gives extents %v for %v", ErrShape, extents, s)
		}
		var err error
		if dst, err = tensor.FromBytes(s.DType, dst.Bytes()[:kernel.Dense(extents...).Len()*s.DType.Size()], extents...); err != nil {
			return nil, err
		}
	}
	s.relayout(dst.Shape(), func(host, device, size int) { copy(dst.Bytes()[host:], data[device:device+size]) })
	return dst, nil
}

// relayout visits each run of bytes that lies together both on the host and on the device.
func (s Shape) relayout(extents []int, visit func(host, device, size int)) {
	order, run := s.Order, s.DType.Size()
	if order == nil {
		order = s.axes()
	}
	for last := len(order) - 1; last >= 0 && order[last] == last; last-- {
		order, run = order[:last], run*extents[last]
	}
	strides, device := kernel.Dense(extents...).Strides, 0
	var walk func(order []int, host int)
	walk = func(order []int, host int) {
		if len(order) == 0 {
			visit(host*s.DType.Size(), device, run)
			device += run
			return
		}
		for i := range extents[order[0]] {
			walk(order[1:], host+i*strides[order[0]])
		}
	}
	if !slices.Contains(extents, 0) {
		walk(order, 0)
	}
}
