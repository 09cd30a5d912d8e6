package tenon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
	"github.com/tenon/tenon/vm"
)

// A State is a tensor that a program carries from one step of a [Session] to the next: see [WithState].
type State struct {
	// Input and Output are its names in the model.
	Input, Output string
	// Type is the input's, with the dtype that a session stores. An axis that the model leaves unlabelled
	// has a symbol such as "state.1", which is the input's name and the axis.
	Type types.Tensor
	// Axis is the one along which the state grows, or -1 if its shape never changes. The extent of Type
	// along it is a symbol, by which [Program.NewSession] is given the capacity.
	Axis int
}

// States returns what the program carries from step to step, in the order of their inputs.
func (p *Program) States() []State {
	var list []State
	for _, state := range p.variants.States() {
		list = append(list, State(state))
	}
	return list
}

// A Session runs a [Program] step by step, and keeps its states on the device in between. A step that
// fails or is cancelled leaves them as they were.
//
// A session has an arena of its own, as a [Runner] does, and takes one call at a time. Any number of
// sessions may run side by side. One that is dropped without [Session.Close] is freed after the garbage
// collector finds that.
type Session struct {
	runner *Runner // Its lock guards the state.
	state  *vm.State
	dims   Dims
}

// NewSession returns a session whose states are empty if they grow, and are zeros if not.
//
// The dimensions give the symbols in the types of [Program.States]. That of an axis which grows is the
// capacity, and must be given. Any other, such as a batch size, is 1 by default. The states take their
// memory at once, and it counts against [WithMemoryCap] until the session is closed.
func (p *Program) NewSession(dims Dims) (*Session, error) {
	runner, err := p.NewRunner()
	if err != nil {
		return nil, err
	}
	s := &Session{runner: runner, dims: maps.Clone(dims)}
	err = runner.locked(func() (err error) {
		if s.state, err = p.variants.NewState(dims, runner.slot.Reserve); err == nil {
			runner.slot.Own(s.state)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, runner.Close())
	}
	return s, nil
}

// Run runs one step, and returns new tensors. The states are neither among its inputs nor among its
// outputs. A step that would take a state past its capacity fails with [ErrFull].
func (s *Session) Run(ctx context.Context, inputs Values) (Values, error) {
	outputs := Values{}
	if err := s.RunInto(ctx, inputs, outputs); err != nil {
		return nil, err
	}
	return outputs, nil
}

// RunInto runs one step, and writes its results as [Runner.RunInto] does. After the first few steps
// that add some number of rows, more such steps allocate nothing on the Go heap.
func (s *Session) RunInto(ctx context.Context, inputs, outputs Values) error {
	if outputs == nil {
		return errors.New("the map of outputs is nil")
	}
	return s.runner.run(ctx, request{inputs: inputs, outputs: outputs, state: s.state})
}

// Stream runs one step as [Runner.Stream] does.
func (s *Session) Stream(ctx context.Context, inputs Values, infeed, outfeed *transfer.Queue) (Values, error) {
	return s.runner.stream(ctx, request{inputs: inputs, infeed: infeed, outfeed: outfeed, state: s.state})
}

// Profile times the next step as [Runner.Profile] does, and leaves the states as they were.
func (s *Session) Profile(ctx context.Context, inputs Values, n int) ([]KernelTime, error) {
	return s.runner.profile(ctx, request{inputs: inputs, state: s.state}, n)
}

// Len returns the most rows that any state which grows has. It is 0 if none grows, or if s is closed.
func (s *Session) Len() int {
	return s.greatest(func(i, axis int) int { return s.state.Shape(i)[axis] })
}

// Cap is like [Session.Len], for the capacities.
func (s *Session) Cap() int {
	return s.greatest(func(i, _ int) int { return s.state.Capacity(i) })
}

// greatest returns the greatest value of f among the states that grow, given their positions and axes.
func (s *Session) greatest(f func(i, axis int) int) (n int) {
	_ = s.runner.locked(func() error { // It fails only if the session is closed.
		n = s.greatestLocked(f)
		return nil
	})
	return n
}

func (s *Session) greatestLocked(f func(i, axis int) int) (n int) {
	for i, state := range s.runner.program.variants.States() {
		if state.Axis >= 0 {
			n = max(n, f(i, state.Axis))
		}
	}
	return n
}

// Reset makes the states what they were when the session was new.
func (s *Session) Reset() error { return s.runner.locked(s.state.Reset) }

// Rewind goes back to when [Session.Len] was length, by dropping the later rows. That is possible only
// if steps do nothing to the states but append to them. With a recurrent state or a sliding window, the
// error wraps [errors.ErrUnsupported]: keep a [Session.Clone] instead.
func (s *Session) Rewind(length int) error {
	return s.runner.locked(func() error {
		if now := s.greatestLocked(func(i, axis int) int { return s.state.Shape(i)[axis] }); length < 0 || length > now {
			return fmt.Errorf("%w: the session cannot go back to the length %d, since it has %d", ErrInput, length, now)
		}
		return s.state.Truncate(length)
	})
}

// Clone returns a new session with the same capacity, and a copy of the states.
func (s *Session) Clone() (*Session, error) {
	clone, err := s.runner.program.NewSession(s.dims)
	if err != nil {
		return nil, err
	}
	if err := s.runner.locked(func() error { return clone.state.CopyFrom(s.state) }); err != nil {
		return nil, errors.Join(err, clone.Close())
	}
	return clone, nil
}

// State returns a copy of each state, by the name of its input.
func (s *Session) State() (Values, error) {
	values := Values{}
	err := s.runner.locked(func() (err error) {
		for i, state := range s.runner.program.variants.States() {
			if values[state.Input], err = s.state.Read(i); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// SetState replaces the states that the values name by copies of them. One that grows may have any
// length up to its capacity, and may be float32 where the session stores float16. If any value is refused, no state changes.
func (s *Session) SetState(values Values) error {
	states := s.runner.program.variants.States()
	names := make([]string, len(states))
	contents := make([]*tensor.Tensor, len(states))
	for i, state := range states {
		names[i] = state.Input
		contents[i] = storedAs(state.Type.DType, values[state.Input])
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%w: there is no state %q%s", ErrInput, name, spell.Hint(name, slices.Values(names)))
		}
		if values[name] == nil {
			return fmt.Errorf("%w: the value for the state %q is nil", ErrInput, name)
		}
	}
	return s.runner.locked(func() error { return s.state.Write(contents) })
}

// storedAs rounds a tensor of float32 if a state is of float16. It returns any other, or nil, as it is.
func storedAs(dtype tensor.DType, t *tensor.Tensor) *tensor.Tensor {
	if t == nil || t.DType() != tensor.Float32 || dtype != tensor.Float16 {
		return t
	}
	rounded, _ := tensor.Zeros(dtype, t.Shape()...) // It is smaller than t, so its size is valid.
	for i := range t.Len() {
		rounded.Set(i, t.At(i).Cast(dtype))
	}
	return rounded
}

// HeldBytes returns the memory of the session's states and of its arena.
func (s *Session) HeldBytes() int64 { return s.runner.HeldBytes() + s.runner.slot.ReservedBytes() }

// Trim gives back the session's arena, which the next step takes again. The states stay.
func (s *Session) Trim() error { return s.runner.Trim() }

// Close stops a step in progress, which fails with [ErrClosed], and frees the states and the arena.
func (s *Session) Close() error { return s.runner.Close() }
