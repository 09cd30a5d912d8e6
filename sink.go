package tenon

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tenon/tenon/tensor"
)

// A sink gives a run the tensors to write its results to.
type sink struct {
	ctx     context.Context // The run's.
	ports   []Port
	outputs Values
	inputs  []*tensor.Tensor
	given   []*tensor.Tensor // By result.
	limit   int64
}

func (s *sink) begin(ctx context.Context, v *variant, inputs, outputs Values) {
	s.ctx, s.ports, s.outputs, s.limit = ctx, v.signature.outputs, outputs, v.program.MemoryBytes()
	for _, port := range v.signature.inputs {
		s.inputs = append(s.inputs, inputs[port.Name])
	}
	s.given = slices.Grow(s.given, len(s.ports))[:len(s.ports)]
}

func (s *sink) reset() {
	clear(s.inputs)
	clear(s.given)
	s.ctx, s.outputs, s.inputs, s.given = nil, nil, s.inputs[:0], s.given[:0]
}

// Output implements [vm.Outputs].
func (s *sink) Output(i int, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	name := s.ports[i].Name
	t := cmp.Or(s.given[i], s.outputs[name])
	s.given[i] = nil
	if t == nil || t.DType() != dtype || !slices.Equal(t.Shape(), shape) || sharesMemory(t, s.inputs) || sharesMemory(t, s.given) {
		var err error
		if t, err = s.allocate(name, dtype, shape); err != nil {
			return nil, err
		}
		s.outputs[name] = t
	}
	s.given[i] = t
	return t, nil
}

// allocate returns a new result. Go cannot be interrupted while it clears memory, so a large one is
// made on another goroutine, which a cancelled run leaves behind.
func (s *sink) allocate(name string, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	const large = 4 << 20 // Clearing this takes about a millisecond.
	size, err := tensor.ByteSize(dtype, shape)
	switch {
	case err != nil:
		return nil, fmt.Errorf("output %q: %w", name, err)
	case int64(size) > s.limit:
		return nil, fmt.Errorf("output %q: %w: %d bytes are more than the machine has", name, ErrOutOfMemory, size)
	case size < large || s.ctx.Done() == nil:
		return tensor.Zeros(dtype, shape...)
	}
	return zerosUntil(s.ctx, dtype, slices.Clone(shape))
}

func zerosUntil(ctx context.Context, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	var t *tensor.Tensor
	made := make(chan error, 1)
	go func() {
		var err error
		t, err = tensor.Zeros(dtype, shape...)
		made <- err
	}()
	select {
	case err := <-made:
		return t, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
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
