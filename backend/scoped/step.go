package scoped

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// Errors that this package wraps, besides those of package backend.
var (
	ErrUnknownID = errors.New("no field has that id")
	ErrIDInUse   = errors.New("the id is in use")
	ErrClaimed   = errors.New("the field has been claimed")
	ErrMismatch  = errors.New("it does not match the layout")
)

var errStepClosed = fmt.Errorf("the step is %w", backend.ErrClosed)

// A Tensor is a backing or one of its fields, as a kernel takes it.
type Tensor struct {
	Buffer backend.Buffer // From its first element to its last.
	DType  tensor.DType
	Layout kernel.Layout

	backing *Backing // Set if it was claimed.
	field   int
}

// A Step holds the backings of one step of a program on one device, and finds their fields by id.
// It is safe for concurrent use.
type Step struct {
	device backend.Device

	mu   sync.Mutex
	ids  map[int]*Backing // Those that still expect claims, under every one of their ids.
	live map[*Backing]struct{}
}

// NewStep begins a step, which [Step.Close] ends.
func NewStep(d backend.Device) *Step {
	return &Step{device: d, ids: map[int]*Backing{}, live: map[*Backing]struct{}{}}
}

// A Backing is the memory of a [Layout]. It is freed when all the claims that it expects have
// been made and released, or else at the end of its step.
type Backing struct {
	step   *Step
	name   string
	id     int
	whole  Tensor
	fields []Tensor

	// The step's mutex guards these.
	states               []state
	expected, unreleased int
}

type state uint8

const (
	unclaimed state = iota
	claimed
	released
)

// Allocate makes the backing of a layout whose shapes are constant, and zeroes its padding. The
// backing takes the given id, and field i the id + 1 + i, until the expected claims have been
// made. The name is for errors.
func (s *Step) Allocate(name string, id int, l Layout, claims int) (*Backing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := &Backing{step: s, name: name, id: id, states: make([]state, len(l.Fields)), expected: claims}
	err := s.admit(id, len(l.Fields), claims)
	if err == nil {
		err = b.allocate(l)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", b, err)
	}
	for i := range len(l.Fields) + 1 {
		s.ids[id+i] = b
	}
	s.live[b] = struct{}{}
	return b, nil
}

func (s *Step) admit(id, fields, claims int) error {
	switch {
	case s.live == nil:
		return errStepClosed
	case claims < 1 || claims > fields:
		return fmt.Errorf("%d fields cannot expect %d claims", fields, claims)
	case id < 0 || id > math.MaxInt-fields:
		return fmt.Errorf("id %d is out of range", id)
	}
	for i := range fields + 1 {
		if other := s.ids[id+i]; other != nil {
			return fmt.Errorf("%w: %v has %d", ErrIDInUse, other, id+i)
		}
	}
	return nil
}

func (b *Backing) allocate(l Layout) error {
	shape, ok := l.Backing.Shape.Const()
	if !ok {
		return fmt.Errorf("its shape %v is not constant", l.Backing.Shape)
	}
	size, err := tensor.ByteSize(l.Backing.DType, shape)
	if err != nil {
		return err
	}
	buffer, err := b.step.device.Alloc(size, backend.Alignment)
	if err != nil {
		return err
	}
	b.whole = Tensor{Buffer: buffer, DType: l.Backing.DType, Layout: kernel.Dense(shape...)}
	if err := b.divide(l); err != nil {
		return errors.Join(err, b.step.device.Free(buffer))
	}
	return nil
}

func (b *Backing) divide(l Layout) error {
	for i, f := range l.Fields {
		field, err := b.whole.view(f)
		if err != nil {
			return fmt.Errorf("field %d: %w", i, err)
		}
		b.fields = append(b.fields, field)
	}
	for _, f := range l.Padding {
		padding, err := b.whole.view(f)
		if err == nil {
			err = b.step.device.Fill(padding.Buffer, 0)
		}
		if err != nil {
			return fmt.Errorf("its padding: %w", err)
		}
	}
	return nil
}

func (t Tensor) view(f Field) (Tensor, error) {
	offset, constantOffset := f.Offset.Const()
	shape, constantShape := f.Shape.Const()
	strides, constantStrides := f.Strides.Const()
	if !constantOffset || !constantShape || !constantStrides || len(shape) != len(strides) {
		return Tensor{}, fmt.Errorf("offset %v, shape %v and strides %v are not those of a constant view", f.Offset, f.Shape, f.Strides)
	}
	l := kernel.Layout{Shape: shape, Strides: strides}
	span, _ := l.Span()
	if span == 0 { // A slice of an empty backing may start past its end.
		offset = 0
	}
	part, err := t.Buffer.Sub(int(offset)*t.DType.Size(), span*t.DType.Size())
	return Tensor{Buffer: part, DType: t.DType, Layout: l}, err
}

// Claim returns the field with the given id, for its producer to write. The bytes must be exactly
// those of its elements. The last claim that a backing expects gives up its ids.
func (s *Step) Claim(id, bytes int) (Tensor, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.ids[id]
	switch {
	case s.live == nil:
		return Tensor{}, errStepClosed
	case b == nil || id == b.id:
		return Tensor{}, fmt.Errorf("%w: %d", ErrUnknownID, id)
	}
	i := id - b.id - 1
	field := b.fields[i]
	size := field.Layout.Len() * field.DType.Size()
	switch {
	case b.states[i] != unclaimed:
		return Tensor{}, fmt.Errorf("%v: field %d: %w", b, i, ErrClaimed)
	case bytes != size:
		return Tensor{}, fmt.Errorf("%v: a claim of %d bytes on field %d, of %d: %w", b, bytes, i, size, ErrMismatch)
	}
	b.states[i] = claimed
	b.unreleased++
	b.expected--
	if b.expected == 0 {
		for i := range len(b.fields) + 1 {
			delete(s.ids, b.id+i)
		}
	}
	field.backing = b
	field.field = i
	return field, nil
}

// Release gives back a field that [Step.Claim] returned. Work that is already queued on it is safe.
func (s *Step) Release(field Tensor) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := field.backing
	switch {
	case s.live == nil:
		return errStepClosed
	case b == nil || b.step != s:
		return fmt.Errorf("releasing a tensor that this step did not hand out: %w", backend.ErrForeign)
	case b.states[field.field] == released:
		return fmt.Errorf("%v: field %d: %w", b, field.field, backend.ErrFreed)
	}
	b.states[field.field] = released
	b.unreleased--
	if b.unreleased > 0 || b.expected > 0 {
		return nil
	}
	delete(s.live, b)
	return s.device.Free(b.whole.Buffer)
}

// Close ends the step, and frees the backings that are left.
func (s *Step) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for b := range s.live {
		errs = append(errs, s.device.Free(b.whole.Buffer))
	}
	s.ids, s.live = nil, nil
	return errors.Join(errs...)
}

// String names b.
func (b *Backing) String() string { return fmt.Sprintf("backing %q", b.name) }
