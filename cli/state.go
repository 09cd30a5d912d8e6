package cli

// This file has the flags that pair states, and runs one step of a program that has some. The inputs of
// that step give its states too, so the same file serves with and without --state.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// stateFlags say what a program carries from run to run.
type stateFlags struct {
	pairs     []string
	precision string
}

var statePrecisions = map[string]tensor.DType{"": 0, "f32": tensor.Float32, "f16": tensor.Float16}

func (f *stateFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.pairs, "state", nil, "an output that feeds an input in the next run, as `OUTPUT=INPUT` or 'present.*=past.*'; repeatable")
	cmd.Flags().StringVar(&f.precision, "state-precision", "", "f32, or f16 to store the states that grow in float16 (default: f32, or that of a .tenon file)")
}

func (f *stateFlags) options() ([]tenon.Option, error) {
	precision, ok := statePrecisions[f.precision]
	if !ok {
		return nil, usageError{fmt.Errorf("--state-precision must be f32 or f16, not %q", f.precision)}
	}
	options := []tenon.Option{tenon.WithStatePrecision(precision)}
	for _, pair := range f.pairs {
		output, input, _ := strings.Cut(pair, "=")
		if output == "" || input == "" {
			return nil, usageError{fmt.Errorf("--state must be OUTPUT=INPUT, not %q", pair)}
		}
		options = append(options, tenon.WithState(map[string]string{output: input}))
	}
	return options, nil
}

// inputsAndStates returns all that a step may be given.
func inputsAndStates(program *tenon.Program) []tenon.Port {
	ports := program.Inputs()
	for _, state := range program.States() {
		ports = append(ports, tenon.Port{Name: state.Input, Type: state.Type})
	}
	return ports
}

// A step is a session that is ready for one step, with the inputs of that.
type step struct {
	*tenon.Session
	inputs tenon.Values
	before tenon.Values // The states that were given.
	length int
}

// newStep opens a session whose states are those among the values, and are otherwise new. A program that
// has no state gets one too, which is then just a runner.
func newStep(program *tenon.Program, values tenon.Values) (*step, error) {
	s := &step{inputs: maps.Clone(values), before: tenon.Values{}}
	for _, state := range program.States() {
		if t := values[state.Input]; t != nil {
			s.before[state.Input] = t
			delete(s.inputs, state.Input)
		}
	}
	var err error
	if s.Session, err = program.NewSession(sessionDims(program, values)); err != nil {
		return nil, err
	}
	if err := s.SetState(s.before); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.length = s.Len()
	return s, nil
}

// sessionDims reads the dimensions of a session from the inputs of a step. A state that grows gets room
// for as many more rows as the longest axis of any other input has.
func sessionDims(program *tenon.Program, values tenon.Values) tenon.Dims {
	dims := tenon.Dims{}
	for _, port := range inputsAndStates(program) {
		t := values[port.Name]
		for axis := 0; t != nil && axis < min(port.Type.Rank(), len(t.Shape())); axis++ {
			if name, free := port.Type.Shape[axis].Symbol(); free && !strings.HasPrefix(name, "?") {
				dims[name] = t.Shape()[axis]
			}
		}
	}
	room := 1
	for _, port := range program.Inputs() {
		if t := values[port.Name]; t != nil {
			room = slices.Max(append([]int{room}, t.Shape()...))
		}
	}
	capacities := maps.Clone(dims)
	for _, state := range program.States() {
		if state.Axis >= 0 {
			name, _ := state.Type.Shape[state.Axis].Symbol()
			capacities[name] = dims[name] + room
		}
	}
	return capacities
}

// back gives the states that grow the lengths that they had before the step.
func (s *step) back() error {
	if s.Cap() == 0 {
		return nil
	}
	if err := s.Rewind(s.length); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return errors.Join(s.Reset(), s.SetState(s.before))
}

// runStep runs one step, and returns its outputs together with the states, under their outputs' names.
func runStep(ctx context.Context, program *tenon.Program, values tenon.Values) (tenon.Values, error) {
	s, err := newStep(program, values)
	if err != nil {
		return nil, err
	}
	outputs, err := s.Run(ctx, s.inputs)
	if err != nil {
		return nil, err
	}
	after, err := s.State()
	for _, state := range program.States() {
		outputs[state.Output] = after[state.Input]
	}
	return outputs, err
}
