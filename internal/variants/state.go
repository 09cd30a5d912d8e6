package variants

// This file gives sizes to the states of a program, for a session or for a plan.

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/types"
	"github.com/tenon/tenon/vm"
)

// States returns what the program carries from run to run. The caller must not change it. Like
// [Set.Inputs], it may follow Close.
func (s *Set) States() []State { return s.source.states.list }

// NewState returns an empty state at some dimensions. It asks reserve before it takes any memory.
func (s *Set) NewState(dims map[string]int, reserve func(bytes int64) error) (*vm.State, error) {
	specs, err := s.stateSpecs(dims)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(dims)) {
		if !s.hasDimension(name) {
			return nil, fmt.Errorf("%w: there is no dimension %q%s", ErrInput, name, spell.Hint(name, maps.Keys(s.checker.required.axes)))
		}
	}
	state, err := vm.NewState(s.device, specs)
	if err != nil {
		return nil, err
	}
	state.Reserve = reserve
	var program *vm.Program // Nil if the model is waiting for its inputs.
	if v := s.find(s.checker.required.unknown()); v != nil {
		defer v.Release() //nolint:errcheck // The set has a reference too, unless it has just been evicted.
		program = v.program
	}
	if err := state.Prepare(program); err != nil {
		return nil, errors.Join(err, state.Close())
	}
	return state, nil
}

// hasDimension reports whether an input or a state has an axis of that name.
func (s *Set) hasDimension(name string) bool {
	_, declared := s.checker.required.axes[name]
	return declared || slices.ContainsFunc(s.States(), func(state State) bool { return slices.Contains(state.Type.Shape, types.Sym(name)) })
}

// stateSpecs returns the states at some dimensions. Any but a capacity is 1 if it is not given.
func (s *Set) stateSpecs(dims map[string]int) ([]vm.StateSpec, error) {
	var specs []vm.StateSpec
	for _, state := range s.States() {
		spec := vm.StateSpec{Name: state.Input, DType: state.Type.DType, Axis: state.Axis}
		for axis, d := range state.Type.Shape {
			extent, err := d.Eval(func(name string) (int64, bool) {
				n, given := dims[name]
				if !given && axis != state.Axis {
					return 1, true
				}
				return int64(n), given && n >= 0
			})
			if err != nil {
				return nil, fmt.Errorf("%w: dimension %v needs a value, of 0 or more: it is %s of the state %q", ErrInput, d, roleOf(axis, state), state.Input)
			}
			spec.Shape = append(spec.Shape, int(extent))
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func roleOf(axis int, state State) string {
	if axis == state.Axis {
		return "the capacity"
	}
	return fmt.Sprint("axis ", axis)
}

// carry notes the shapes that a session's state has now.
func (in *Inputs) carry(list []State, state *vm.State) {
	in.carried = in.carried[:0]
	for i := range list {
		in.carried = append(in.carried, argument{name: list[i].Input, hasShape: true, shape: state.Shape(i), capacity: state.Capacity(i)})
	}
}

// carryFrom takes the shapes of the states from any values of their names, and returns the other values.
// It is for an example or a plan, which have no session.
func (in *Inputs) carryFrom(list []State, values Values) (Values, error) {
	in.carried = in.carried[:0]
	others := maps.Clone(values)
	for _, state := range list {
		arg := argument{name: state.Input}
		if t := values[state.Input]; t != nil {
			if !(Port{Type: types.Tensor{Shape: state.Type.Shape, DType: t.DType()}}).accepts(t) {
				return nil, fmt.Errorf("%w: the state %q is %v, but is given as %v", ErrInput, state.Input, state.Type, types.Of(t))
			}
			arg = argument{name: state.Input, hasShape: true, shape: t.Shape()}
		}
		in.carried = append(in.carried, arg)
		delete(others, state.Input)
	}
	return others, nil
}

// assumeNewSession gives each state among some arguments that has no shape the one of a new session. Its
// symbols take their values from the other arguments, or else are 1.
func (s *Set) assumeNewSession(args arguments) error {
	symbols := map[string]int64{}
	s.checker.required.measure(args, symbols)
	dims := map[string]int{}
	for name, n := range symbols {
		dims[name] = int(n)
	}
	for _, state := range s.States() {
		if state.Axis != states.None {
			length, _ := state.Type.Shape[state.Axis].Symbol()
			dims[length] = int(symbols[length])
		}
	}
	specs, err := s.stateSpecs(dims)
	if err != nil {
		return err
	}
	for i, arg := range args {
		if at, isState := s.source.states.at[arg.name]; isState && !arg.hasShape {
			args[i] = argument{name: arg.name, hasShape: true, shape: specs[at].Shape}
		}
	}
	return nil
}

// withStateDims returns some dimensions, together with the defaults that the specs have taken for others.
func (s *Set) withStateDims(dims map[string]int, specs []vm.StateSpec) map[string]int {
	all := map[string]int{}
	for i, state := range s.States() {
		for axis, d := range state.Type.Shape {
			if name, free := d.Symbol(); free {
				all[name] = specs[i].Shape[axis]
			}
		}
	}
	maps.Copy(all, dims)
	return all
}

// withFullStates gives each state among some arguments the shape that it has when it is full.
func (s *Set) withFullStates(args arguments, specs []vm.StateSpec) arguments {
	for i, arg := range args {
		at, isState := s.source.states.at[arg.name]
		if !isState {
			continue
		}
		spec := specs[at]
		args[i] = argument{name: arg.name, hasShape: true, shape: spec.Shape}
		if spec.Axis != states.None {
			args[i].capacity = spec.Shape[spec.Axis]
		}
	}
	return args
}

// A stateOf is a state as one variant has it.
type stateOf struct {
	states.State
	next     types.Shape // What it has after a run.
	capacity string      // The symbol of its capacity, if it grows in place.
}

// lengthAfter returns the length that a state which grows has after a run. If that depends on data, it
// is taken to be one more than before.
func (s stateOf) lengthAfter(symbols map[string]int64) (before, after int64) {
	valueOf := func(name string) (int64, bool) {
		n, ok := symbols[name]
		return n, ok
	}
	before, _ = s.Type.Shape[s.Axis].Eval(valueOf)
	after, err := s.next[s.Axis].Eval(valueOf)
	if err != nil {
		return before, before + 1
	}
	return before, after
}

// shortenStates takes symbols at which every state is full, and lowers the lengths to those of the run
// that fills them. It returns the capacities, by state.
func (s *signature) shortenStates(symbols map[string]int64) []int64 {
	full := maps.Clone(symbols)
	capacities := make([]int64, len(s.states))
	for i, state := range s.states {
		if !state.Grows() {
			continue
		}
		capacity, after := state.lengthAfter(full)
		capacities[i] = capacity
		if length, free := state.Type.Shape[state.Axis].Symbol(); free && after > capacity {
			symbols[length] = max(capacity-(after-capacity), 0)
		}
	}
	return capacities
}

// leastCapacities gives each state just the room for a run at some symbols. It returns that, by state.
func (s *signature) leastCapacities(symbols map[string]int64) []int64 {
	capacities := make([]int64, len(s.states))
	for i, state := range s.states {
		if !state.Grows() {
			continue
		}
		capacities[i] = max(state.lengthAfter(symbols))
		if state.capacity != "" {
			symbols[state.capacity] = max(symbols[state.capacity], capacities[i])
		}
	}
	return capacities
}

// stateBytes returns the memory of a session, given the capacities by state.
func (s *signature) stateBytes(capacities []int64) (total types.Dim) {
	for i, state := range s.states {
		t := state.Type
		if state.Grows() {
			t.Shape = t.Shape.With(state.Axis, types.Int(capacities[i]))
		}
		total = total.Add(t.Bytes())
		if !state.InPlace {
			total = total.Add(t.Bytes())
		}
	}
	return total
}
