package tenon

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tenon/tenon/tensor"
)

// A sink gives a run the tensors to write its results to.
type sink struct {
	ports   []Port
	outputs Values
	inputs  []*tensor.Tensor
	given   []*tensor.Tensor // By result.
	limit   int64
}

func (s *sink) begin(v *variant, inputs, outputs Values) {
	s.ports, s.outputs, s.limit = v.signature.outputs, outputs, v.program.MemoryBytes()
	for _, port := range v.signature.inputs {
		s.inputs = append(s.inputs, inputs[port.Name])
	}
	s.given = slices.Grow(s.given, len(s.ports))[:len(s.ports)]
}

func (s *sink) reset() {
	clear(s.inputs)
	clear(s.given)
	s.outputs, s.inputs, s.given = nil, s.inputs[:0], s.given[:0]
}

// Output implements [vm.Outputs].
func (s *sink) Output(i int, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	name := s.ports[i].Name
	t := cmp.Or(s.given[i], s.outputs[name])
	s.given[i] = nil
	if t == nil || t.DType() != dtype || !slices.Equal(t.Shape(), shape) || sharesMemory(t, s.inputs) || sharesMemory(t, s.given) {
		size, err := tensor.ByteSize(dtype, shape)
		if err == nil && int64(size) > s.limit {
			err = fmt.Errorf("%w: %d bytes are more than the machine has", ErrOutOfMemory, size)
		}
		if err == nil {
			t, err = tensor.Zeros(dtype, shape...)
		}
		if err != nil {
			return nil, fmt.Errorf("output %q: %w", name, err)
		}
		s.outputs[name] = t
	}
	s.given[i] = t
	return t, nil
}

func sharesMemory(t *tensor.Tensor, others []*tensor.Tensor) bool {
	span := func(t *tensor.Tensor) (begin, end uintptr) {
		begin = uintptr(unsafe.Pointer(unsafe.SliceData(t.Bytes())))
		return begin, begin + uintptr(len(t.Bytes()))
	}
	begin, end := span(t)
	for _, other := range others {
		if other != nil {
			if low, high := span(other); max(low, begin) < min(high, end) {
				return true
			}
		}
	}
	return false
}
