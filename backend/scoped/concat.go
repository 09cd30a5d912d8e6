package scoped

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// Tensor returns the whole backing.
func (b *Backing) Tensor() Tensor { return b.whole }

// Concat checks that the inputs are b's fields, in order, and returns the backing uncopied. It
// must have the given dtype. Unless shape is nil, the result has that shape, which must have as
// many elements as the backing, padding included.
func (b *Backing) Concat(d tensor.DType, shape []int, inputs []Tensor) (Tensor, error) {
	whole := b.whole
	if shape != nil {
		size, err := tensor.ByteSize(whole.DType, shape)
		if err == nil && size != whole.Buffer.Len() {
			err = fmt.Errorf("shape %v for %d elements: %w", shape, whole.Layout.Len(), ErrMismatch)
		}
		if err != nil {
			return Tensor{}, fmt.Errorf("concat of %v: %w", b, err)
		}
		whole.Layout = kernel.Dense(slices.Clone(shape)...)
	}
	if err := b.check(d, inputs); err != nil {
		return Tensor{}, fmt.Errorf("concat of %v: %w", b, err)
	}
	return whole, nil
}

// Split is the inverse of [Backing.Concat]. It checks that whole is b's memory, and the inputs
// its fields, and returns the inputs uncopied.
func (b *Backing) Split(whole Tensor, inputs []Tensor) ([]Tensor, error) {
	err := b.check(whole.DType, inputs)
	if err == nil && !sameBytes(whole.Buffer, b.whole.Buffer) {
		err = fmt.Errorf("the whole is other memory: %w", ErrMismatch)
	}
	if err != nil {
		return nil, fmt.Errorf("split of %v: %w", b, err)
	}
	return inputs, nil
}

func (b *Backing) check(d tensor.DType, inputs []Tensor) error {
	b.step.mu.Lock()
	defer b.step.mu.Unlock()
	switch _, live := b.step.live[b]; {
	case !live:
		return backend.ErrFreed
	case d != b.whole.DType:
		return fmt.Errorf("dtype %q for a backing of %v: %w", d, b.whole.DType, ErrMismatch)
	case len(inputs) != len(b.fields):
		return fmt.Errorf("%d inputs for %d fields: %w", len(inputs), len(b.fields), ErrMismatch)
	}
	for i, input := range inputs {
		if err := b.checkInput(i, input); err != nil {
			return fmt.Errorf("input %d: %w", i, err)
		}
	}
	return nil
}

// checkInput also rules out overlap, since the fields are disjoint.
func (b *Backing) checkInput(i int, input Tensor) error {
	field, whole := b.fields[i], b.whole.Buffer
	offset := int64(input.Buffer.Addr() - whole.Addr())
	switch {
	case input.DType != field.DType:
		return fmt.Errorf("dtype %q in a backing of %v: %w", input.DType, field.DType, ErrMismatch)
	case input.Buffer.Len() == 0: // It is nowhere.
	case offset < 0:
		return fmt.Errorf("%w: it starts before the backing", backend.ErrBounds)
	case offset > int64(whole.Len()-input.Buffer.Len()):
		return fmt.Errorf("%w: it ends after the backing", backend.ErrBounds)
	}
	if !sameBytes(input.Buffer, field.Buffer) || !input.Layout.Equal(field.Layout) {
		return fmt.Errorf("it is %v at byte %d, and its field %v at byte %d: %w",
			input.Layout, offset, field.Layout, field.Buffer.Addr()-whole.Addr(), ErrMismatch)
	}
	return backend.CheckBuffer(b.step.device, input.Buffer)
}

func sameBytes(a, b backend.Buffer) bool {
	return a.Len() == b.Len() && (a.Len() == 0 || a.Addr() == b.Addr())
}
