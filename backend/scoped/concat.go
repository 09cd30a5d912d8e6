package scoped

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/backing"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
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
	_, live := b.step.live[b]
	switch {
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

// checkInput checks that an input is field i.
func (b *Backing) checkInput(i int, input Tensor) error {
	field := b.fields[i]
	switch {
	case input.DType != field.DType:
		return fmt.Errorf("dtype %q in a backing of %v: %w", input.DType, field.DType, ErrMismatch)
	case len(input.Layout.Shape) != len(field.Layout.Shape) || len(input.Layout.Strides) != len(field.Layout.Shape):
		return fmt.Errorf("it is %v, and its field %v: %w", input.Layout, field.Layout, ErrMismatch)
	}
	got, err := b.locate(input)
	if err != nil {
		return err
	}
	want, err := b.locate(field)
	if err != nil {
		return err
	}
	backing.RequireAt(i, got, want, func(x, y types.Dim, reason string) {
		if err == nil && x != y {
			err = fmt.Errorf("%s (%v, not %v): %w", reason, x, y, ErrMismatch)
		}
	})
	if err != nil {
		return err
	}
	if input.Buffer.Len() != field.Buffer.Len() {
		return fmt.Errorf("it has %d bytes, and its field %d: %w", input.Buffer.Len(), field.Buffer.Len(), ErrMismatch)
	}
	return backend.CheckBuffer(b.step.device, input.Buffer)
}

// locate returns the view of the backing that t is. An empty tensor is nowhere, and gets the offset 0.
func (b *Backing) locate(t Tensor) (Field, error) {
	view := Field{Shape: types.Ints(t.Layout.Shape...), Strides: types.Ints(t.Layout.Strides...)}
	if t.Buffer.Len() == 0 {
		return view, nil
	}
	whole := b.whole.Buffer
	offset := int64(t.Buffer.Addr() - whole.Addr())
	size := int64(t.DType.Size())
	switch {
	case offset < 0:
		return Field{}, fmt.Errorf("%w: it starts before the backing", backend.ErrBounds)
	case offset > int64(whole.Len()-t.Buffer.Len()):
		return Field{}, fmt.Errorf("%w: it ends after the backing", backend.ErrBounds)
	case offset%size != 0:
		return Field{}, fmt.Errorf("it starts at byte %d, within an element: %w", offset, ErrMismatch)
	}
	view.Offset = types.Int(offset / size)
	return view, nil
}

func sameBytes(a, b backend.Buffer) bool {
	return a.Len() == b.Len() && (a.Len() == 0 || a.Addr() == b.Addr())
}
