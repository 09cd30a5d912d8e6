package variants

// This file turns the pairs of outputs and inputs that a config gives into the states of a program, and
// declares those in each of its modules.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/groupsize"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A State is a tensor that a program carries from run to run. Package tenon documents its fields.
type State struct {
	Input, Output string
	Type          types.Tensor
	Axis          int
}

// carried is the states of a source, in the order of their inputs.
type carried struct {
	list []State
	at   map[string]int // Their positions in the list, by input.
	half bool           // Whether those that grow are to hold float16 in place of float32.
	// settled says that the axes are final. Those of a model are guesses until it has been imported.
	settled bool
}

func newCarried(list []State) carried {
	c := carried{list: list, at: map[string]int{}, settled: true}
	for i, s := range list {
		c.at[s.Input] = i
	}
	return c
}

func (c *carried) hasInput(p Port) bool {
	_, ok := c.at[p.Name]
	return ok
}

func (c *carried) hasOutput(p Port) bool {
	return slices.ContainsFunc(c.list, func(s State) bool { return s.Output == p.Name })
}

// findStates sets the states of a source that has just been read.
func (s *source) findStates(c *Config) error {
	switch {
	case s.compiled != nil:
		return s.checkFixedStates(c)
	case s.module != nil:
		return s.findModuleStates(c)
	case len(c.State) == 0:
		return nil
	}
	outputs, err := s.model.outputs()
	if err != nil {
		return err
	}
	if err := s.pair(c, s.declared.inputs, outputs); err != nil {
		return err
	}
	for i := range s.states.list {
		state := &s.states.list[i]
		state.Axis = s.labelledAxis(*state, portNamed(outputs, state.Output))
	}
	return nil
}

// findModuleStates takes the states that a module declares itself, or else declares those of the config.
func (s *source) findModuleStates(c *Config) error {
	m := s.module
	main := m.Def(ir.Main)
	if main == nil {
		return nil // Compiling it will say so.
	}
	declares := main.Fn.Attrs.Get(states.Attr) != nil
	if !declares && (len(c.State) == 0 || main.Fn.Attrs.Get(ir.AttrDevice) != nil) {
		return s.checkFixedStates(c)
	}
	if err := linkAndInfer(m, c.Ranks); err != nil {
		return err
	}
	if declares {
		return s.adoptStates(main, c)
	}
	sig, err := signatureOf(main)
	if err != nil {
		return err
	}
	if err := s.pair(c, sig.inputs, sig.outputs); err != nil {
		return err
	}
	if err := s.states.findAxes(main); err != nil {
		return err
	}
	splitParams(main.Fn, slices.Collect(maps.Values(c.State)))
	main.Type = main.Fn.Type()
	return s.declareStates(main)
}

func (s *source) adoptStates(main *ir.Def, c *Config) error {
	declared, err := states.Of(main)
	if err != nil {
		return err
	}
	var list []State
	for _, d := range declared {
		state := State{d.Input, d.Output, withLabels(d.Input, d.Type), d.Axis}
		if d.Half {
			state.Type.DType = tensor.Float16
		}
		list = append(list, state)
	}
	s.states = newCarried(list)
	return s.checkFixedStates(c)
}

// checkFixedStates refuses a config that asks for other states than those that a program has already.
func (s *source) checkFixedStates(c *Config) error {
	pairs := map[string]string{}
	for _, state := range s.states.list {
		pairs[state.Output] = state.Input
		if c.StatePrecision == tensor.Float16 && state.Axis != states.None && state.Type.DType == tensor.Float32 {
			return fmt.Errorf("%s keeps its state in float32: ask for float16 when it is compiled", s.path)
		}
	}
	if len(c.State) > 0 && (c.expandPatterns(slices.Collect(maps.Keys(pairs))) != nil || !maps.Equal(c.State, pairs)) {
		return fmt.Errorf("%w: %s has other states than those given, and they were fixed when it was made: give them when it is compiled", ErrInput, s.path)
	}
	return nil
}

// pair finds the ports that a config pairs, and makes each pair a state that does not grow.
func (s *source) pair(c *Config, inputs, outputs []Port) error {
	if err := c.expandPatterns(namesOf(outputs)); err != nil {
		return err
	}
	outputOf := map[string]string{}
	for _, output := range slices.Sorted(maps.Keys(c.State)) {
		input := c.State[output]
		other, taken := outputOf[input]
		switch {
		case portNamed(outputs, output).Name == "":
			return noSuchOutput(output, namesOf(outputs))
		case portNamed(inputs, input).Name == "":
			return fmt.Errorf("%w: there is no input %q for the output %q to feed%s", ErrInput, input, output, spell.Hint(input, slices.Values(namesOf(inputs))))
		case portNamed(inputs, input).AnyRank:
			return fmt.Errorf("%w: input %q cannot be a state, because the model declares no shape for it", ErrInput, input)
		case taken:
			return fmt.Errorf("%w: both the outputs %q and %q are to feed the input %q", ErrInput, other, output, input)
		}
		outputOf[input] = output
	}
	var list []State
	for _, port := range inputs {
		if output, ok := outputOf[port.Name]; ok {
			list = append(list, State{port.Name, output, withLabels(port.Name, port.Type), states.None})
		}
	}
	s.states = newCarried(list)
	s.states.half = c.StatePrecision == tensor.Float16
	s.states.settled = false
	return nil
}

// portNamed returns the port of that name, or else the zero Port.
func portNamed(ports []Port, name string) Port {
	if at := slices.IndexFunc(ports, func(p Port) bool { return p.Name == name }); at >= 0 {
		return ports[at]
	}
	return Port{}
}

// withLabels gives each axis of a state's type that has no label one such as "state.1".
func withLabels(input string, t types.Tensor) types.Tensor {
	for axis, d := range t.Shape {
		if name, isSymbol := d.Symbol(); isSymbol && strings.HasPrefix(name, "?") {
			t.Shape = t.Shape.With(axis, types.Sym(input+"."+strconv.Itoa(axis)))
		}
	}
	return t
}

// declareStates writes the states into a typed @main.
func (s *source) declareStates(main *ir.Def) error {
	if len(s.states.list) == 0 {
		return nil
	}
	var list []states.Declaration
	for _, state := range s.states.list {
		at := slices.IndexFunc(main.Fn.Params, func(p *ir.Value) bool { return p.Name == state.Input })
		half := at >= 0 && main.Fn.Params[at].DType() != state.Type.DType
		list = append(list, states.Declaration{Input: state.Input, Output: state.Output, Axis: state.Axis, Half: half})
	}
	states.Declare(main.Fn, list)
	_, err := states.Of(main)
	return err
}

// splitParams replaces each parameter that is a tuple with any of the named tensors in it by one
// parameter for each of its tensors.
func splitParams(fn *ir.Function, names []string) {
	var params, rebuilt []*ir.Value
	for _, param := range fn.Params {
		ports, _ := portsOf(param)
		if !slices.ContainsFunc(ports, func(p Port) bool { return p.Name != param.Name && slices.Contains(names, p.Name) }) {
			params = append(params, param)
			continue
		}
		first := len(params)
		for _, port := range ports {
			leaf := ir.NewParam(port.Name, port.Type)
			leaf.Span = param.Span
			params = append(params, leaf)
		}
		tuple, _ := memory.Rebuild(typeOf(param), params[first:]) // There is a leaf for each tensor of the type.
		param.Expr = ir.Alias{}
		param.Args = []*ir.Value{tuple}
		rebuilt = append(rebuilt, param)
	}
	fn.Params = params
	fn.Body.Bindings = slices.Insert(fn.Body.Bindings, 0, rebuilt...)
}

// linkAndInfer gives types to a module that has only been read, so that its @main can be rewritten before it is compiled.
func linkAndInfer(m *ir.Module, ranks int) error {
	if err := prelude.Link(m); err != nil {
		return err
	}
	if err := groupsize.Bind(m, ranks); err != nil {
		return err
	}
	return passes.Infer(m)
}
