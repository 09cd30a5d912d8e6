package vm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// ErrFull is wrapped by the error of a run that would take a state past its capacity.
var ErrFull = errors.New("the session is full")

// A StateSpec describes one tensor of a [State].
type StateSpec struct {
	Name  string // That of its parameter.
	DType tensor.DType
	Shape []int // With its capacity along the axis.
	Axis  int   // The one along which it grows, or -1.
}

// A State is the tensors that a program carries from run to run, in the memory of its device. They are
// in the order in which @main declares them. A State is not safe for concurrent use, and may serve any
// programs that declare the same states, one after another.
type State struct {
	// Reserve, unless it is nil, is asked before the state takes some more bytes. An error refuses them.
	Reserve func(bytes int64) error

	device   backend.Device
	tensors  []stateTensor
	held     int64
	prepared *Program // The one that the tensors are arranged for, or nil.
	journal  journal
}

// A stateTensor is one tensor of a state.
//
// In memory it is a dense tensor whose extent along the axis is its pitch. A program that updates it in
// place wants the capacity there, so that rows can be added. Any other wants the length, reads it from
// the current place, and writes its successor to the spare one.
type stateTensor struct {
	StateSpec
	bytes          int // Of each place.
	current, spare backend.Buffer

	shape   []int // With its length along the axis.
	pitch   int
	inPlace bool
	// rewritten says that a run has done more than append rows, so that earlier states are lost.
	rewritten bool

	next            int // The length that the run in progress will leave.
	layout, witness layout
}

// NewState returns a state that has no memory yet. [State.Prepare] gives it some.
func NewState(device backend.Device, specs []StateSpec) (*State, error) {
	s := &State{device: device, tensors: make([]stateTensor, len(specs))}
	for i, spec := range specs {
		size, err := tensor.ByteSize(spec.DType, spec.Shape)
		if err != nil {
			return nil, fmt.Errorf("the state %q: %w", spec.Name, err)
		}
		t := &s.tensors[i]
		*t = stateTensor{StateSpec: spec, bytes: size, shape: slices.Clone(spec.Shape)}
		t.setLength(0)
	}
	return s, nil
}

func (t *stateTensor) grows() bool { return t.Axis != states.None }

// length returns the rows that t has. One that does not grow is a single row.
func (t *stateTensor) length() int {
	if !t.grows() {
		return 1
	}
	return t.shape[t.Axis]
}

func (t *stateTensor) capacity() int {
	if !t.grows() {
		return 1
	}
	return t.Shape[t.Axis]
}

// setLength gives t a length, and the pitch that goes with it. It moves nothing.
func (t *stateTensor) setLength(n int) {
	if t.grows() {
		t.shape[t.Axis] = n
	}
	t.pitch = t.wantedPitch()
}

func (t *stateTensor) wantedPitch() int {
	if t.inPlace {
		return t.capacity()
	}
	return t.length()
}

// rows returns the number of runs of consecutive rows in t, and the bytes of one row.
func (t *stateTensor) rows() (runs, rowBytes int) {
	runs, rowBytes = 1, t.DType.Size()
	for axis, extent := range t.Shape {
		if axis < t.Axis {
			runs *= extent
		} else if axis > t.Axis {
			rowBytes *= extent
		}
	}
	return runs, rowBytes
}

// eachRun calls f with the memory of each run of t's rows, and with its offset in a dense copy of t.
func (t *stateTensor) eachRun(f func(rows backend.Buffer, offset int) error) error {
	runs, rowBytes := t.rows()
	size := t.length() * rowBytes
	for i := 0; i < runs && size > 0; i++ {
		rows, err := t.current.Sub(i*t.pitch*rowBytes, size)
		if err == nil {
			err = f(rows, i*size)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Prepare allocates the memory that p needs, and arranges the tensors as p wants them. If p is nil, it
// only gives each tensor one place. It must have succeeded before any method but Close is called, and a
// run calls it too.
func (s *State) Prepare(p *Program) error {
	if p != nil && p == s.prepared {
		return nil
	}
	if err := s.suits(p); err != nil {
		return err
	}
	if err := s.allocate(p); err != nil || p == nil {
		return err
	}
	s.prepared = nil
	for i := range s.tensors {
		t := &s.tensors[i]
		t.inPlace = p.exe.states[i].InPlace
		if t.length() == 0 || t.pitch == t.wantedPitch() {
			t.setLength(t.length())
			continue
		}
		contents, err := s.Read(i)
		if err == nil {
			err = s.store(t, contents)
		}
		if err != nil {
			return err
		}
	}
	s.prepared = p
	return nil
}

func (s *State) suits(p *Program) error {
	same := func(t stateTensor, declared states.State) bool {
		return t.Name == declared.Input && t.Axis == declared.Axis && t.DType == declared.Type.DType && len(t.Shape) == declared.Type.Rank()
	}
	if p != nil && (p.devices[0] != s.device || !slices.EqualFunc(s.tensors, p.exe.states, same)) {
		return errors.New("the state was made for a program that carries other tensors, or for another device")
	}
	return nil
}

// allocate gives every tensor a current place, and a spare one if p makes it alternate.
func (s *State) allocate(p *Program) error {
	type place struct {
		buffer *backend.Buffer
		of     *stateTensor
	}
	var missing []place
	var total types.Dim // A dimension, because its sum cannot overflow unnoticed.
	for i := range s.tensors {
		t := &s.tensors[i]
		wanted := []*backend.Buffer{&t.current}
		if p != nil && !p.exe.states[i].InPlace {
			wanted = append(wanted, &t.spare)
		}
		for _, buffer := range wanted {
			if buffer.Len() < t.bytes {
				missing = append(missing, place{buffer, t})
				total = total.Add(types.Int(t.bytes))
			}
		}
	}
	if err := s.reserve(total); err != nil {
		return err
	}
	for _, m := range missing {
		var err error
		if *m.buffer, err = s.device.Alloc(m.of.bytes, backend.Alignment); err != nil {
			return err
		}
		s.held += int64(m.of.bytes)
		if !m.of.grows() {
			err = s.device.Fill(*m.buffer, 0)
		} else if p != nil && p.poison {
			err = s.device.Fill(*m.buffer, poison)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *State) reserve(total types.Dim) error {
	bytes, fits := total.Const()
	if limit := s.device.Describe().MemoryBytes; !fits || limit > 0 && bytes > limit-s.held {
		return fmt.Errorf("%w: the state needs more than the %d bytes that the device has", backend.ErrOutOfMemory, limit)
	}
	if s.Reserve == nil || bytes == 0 {
		return nil
	}
	return s.Reserve(bytes)
}

// HeldBytes returns the device memory that s has.
func (s *State) HeldBytes() int64 { return s.held }

// Shape returns the shape that tensor i has now. The caller must not change it or keep it.
func (s *State) Shape(i int) []int { return s.tensors[i].shape }

// Capacity returns the most rows that tensor i may have.
func (s *State) Capacity(i int) int { return s.tensors[i].capacity() }

// Reset empties each tensor that grows, and fills each other with zeros.
func (s *State) Reset() error {
	for i := range s.tensors {
		t := &s.tensors[i]
		t.setLength(0)
		t.rewritten = false
		if t.grows() {
			continue
		}
		if err := s.device.Fill(t.current, 0); err != nil {
			return err
		}
	}
	return nil
}

// Truncate drops the rows beyond a length. That gives the state as it once was only if runs have done
// nothing to it but append rows, as many to each tensor. Otherwise the error wraps [errors.ErrUnsupported].
func (s *State) Truncate(length int) error {
	var first *stateTensor // Of those that grow.
	for i := range s.tensors {
		t := &s.tensors[i]
		if t.rewritten {
			return fmt.Errorf("steps rewrite the state %q, so it cannot go back: %w", t.Name, errors.ErrUnsupported)
		}
		if !t.grows() {
			continue
		}
		first = cmp.Or(first, t)
		if t.length() != first.length() {
			return fmt.Errorf("the states %q and %q differ in length, so they cannot go back together: %w", first.Name, t.Name, errors.ErrUnsupported)
		}
	}
	for i := range s.tensors {
		t := &s.tensors[i]
		if t.grows() && t.length() > length {
			t.shape[t.Axis] = length
		}
		if t.pitch != t.wantedPitch() {
			s.prepared = nil
		}
	}
	return nil
}

// Read returns a copy of tensor i.
func (s *State) Read(i int) (*tensor.Tensor, error) {
	t := &s.tensors[i]
	contents, err := tensor.Zeros(t.DType, t.shape...)
	if err != nil {
		return nil, err
	}
	return contents, t.eachRun(func(rows backend.Buffer, offset int) error {
		return s.device.Download(contents.Bytes()[offset:][:rows.Len()], rows)
	})
}

// Write replaces the tensors by copies of some others, except where those are nil. If any is of the
// wrong type or is too long, it replaces none.
func (s *State) Write(contents []*tensor.Tensor) error {
	for i, x := range contents {
		if x == nil {
			continue
		}
		if err := s.tensors[i].accepts(x.DType(), x.Shape()); err != nil {
			return err
		}
	}
	for i, x := range contents {
		if x == nil {
			continue
		}
		if err := s.store(&s.tensors[i], x); err != nil {
			return err
		}
		s.tensors[i].rewritten = false
	}
	return nil
}

// accepts returns an error unless t can hold a tensor of some type.
func (t *stateTensor) accepts(dtype tensor.DType, shape []int) error {
	fits := dtype == t.DType && len(shape) == len(t.Shape)
	for axis := 0; fits && axis < len(shape); axis++ {
		fits = axis == t.Axis || shape[axis] == t.Shape[axis]
	}
	if !fits {
		return fmt.Errorf("%w: the state %q is %v%v, and cannot become %v%v", ir.ErrShape, t.Name, t.DType, types.Ints(t.shape...), dtype, types.Ints(shape...))
	}
	if t.grows() && shape[t.Axis] > t.capacity() {
		return fmt.Errorf("%w: the state %q would have %d rows, and has room for %d", ErrFull, t.Name, shape[t.Axis], t.capacity())
	}
	return nil
}

// lengthIn returns the length that t would have if it had a shape that it accepts.
func (t *stateTensor) lengthIn(shape []int) int {
	if !t.grows() {
		return 1
	}
	return shape[t.Axis]
}

func (s *State) store(t *stateTensor, contents *tensor.Tensor) error {
	t.setLength(t.lengthIn(contents.Shape()))
	return t.eachRun(func(rows backend.Buffer, offset int) error {
		return s.device.Upload(rows, contents.Bytes()[offset:][:rows.Len()])
	})
}

// CopyFrom makes s hold what another state does, which was made from the same specs. Nothing leaves
// the device.
func (s *State) CopyFrom(other *State) error {
	for i := range s.tensors {
		t, from := &s.tensors[i], &other.tensors[i]
		copy(t.shape, from.shape)
		t.pitch = from.pitch
		t.rewritten = from.rewritten
		if err := from.eachRun(func(rows backend.Buffer, _ int) error {
			same, err := t.current.Sub(int(rows.Addr()-from.current.Addr()), rows.Len())
			if err != nil {
				return err
			}
			return s.device.Copy(same, rows)
		}); err != nil {
			return err
		}
	}
	s.prepared = nil
	return nil
}

// Close frees the state's memory.
func (s *State) Close() (err error) {
	for _, t := range s.tensors {
		err = errors.Join(err, s.device.Free(t.current), s.device.Free(t.spare))
	}
	s.tensors = nil
	s.held = 0
	return err
}
