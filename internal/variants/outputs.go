package variants

// This file narrows a program to the outputs that its config chooses. An ONNX model is narrowed as it
// is parsed, and a module by changing its result. A program that has been lowered cannot be narrowed.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/vm"
)

// parse reads the model's file, for the chosen outputs.
func (m *model) parse(external func(location string) ([]byte, error)) (*onnx.Model, error) {
	parsed, err := onnx.ParseFor(m.name, m.data, external, m.chosen)
	if unknown, ok := errors.AsType[*onnx.OutputError](err); ok {
		return nil, noSuchOutput(unknown.Name, unknown.Outputs)
	}
	return parsed, err
}

// choose sets the outputs that a model is parsed for. Those that a pattern names are known only once it
// has been parsed for all.
func (m *model) choose(c *Config, external func(location string) ([]byte, error)) error {
	if len(c.Outputs) > 0 && c.hasPatterns() {
		whole, err := m.parse(external)
		if err != nil {
			return err
		}
		var names []string
		for _, output := range whole.Outputs() {
			names = append(names, output.Name)
		}
		if err := c.expandPatterns(names); err != nil {
			return err
		}
	}
	m.chosen = c.computedOutputs()
	return nil
}

func noSuchOutput(name string, outputs []string) error {
	hint := spell.Hint(name, slices.Values(outputs))
	return fmt.Errorf("%w: there is no output %q%s\nthe program gives:\n  %s", ErrInput, name, hint, strings.Join(abridged(outputs), "\n  "))
}

// chooseOutputs narrows a module, or checks that a compiled file gives just the chosen outputs.
func (s *source) chooseOutputs(c *Config) error {
	switch {
	case len(c.Outputs) == 0:
		return nil
	case s.module != nil:
		return s.narrowModule(c)
	case s.compiled != nil:
		return s.preferDamage(s.checkStoredOutputs(c.Outputs))
	}
	return nil
}

// narrowModule makes @main give only the chosen outputs. The passes then drop the work that is dead.
func (s *source) narrowModule(c *Config) error {
	m := s.module
	main := m.Def(ir.Main)
	if main == nil {
		return errorIn(s.path, vm.ErrNoMain)
	}
	if err := linkAndInfer(m, c.Ranks); err != nil {
		return err
	}
	names, err := outputNames(main)
	if err != nil {
		return err
	}
	if slices.Equal(names, c.Outputs) || main.Fn.Attrs.Get(ir.AttrDevice) != nil || main.Fn.Attrs.Get(states.Attr) != nil {
		return s.checkFixedOutputs(names, c.Outputs)
	}
	if isCalled(m, ir.Main) {
		return main.Span.Errorf("outputs cannot be chosen, because the program itself calls @main")
	}
	if err := c.expandPatterns(names); err != nil {
		return err
	}
	wanted := c.computedOutputs()
	positions := make([]int, len(wanted))
	var chosen ir.Array
	for i, name := range wanted {
		positions[i] = slices.Index(names, name)
		if positions[i] < 0 {
			return noSuchOutput(name, names)
		}
		chosen = append(chosen, ir.Text(name))
	}
	main.Fn.Attrs = main.Fn.Attrs.With(ir.AttrOutputs, chosen)
	return keepResults(m, main.Fn, positions)
}

// keepResults makes a typed function give those of its flattened results that are at some positions.
func keepResults(m *ir.Module, fn *ir.Function, positions []int) error {
	tail, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		b.Span = fn.Body.Span
		leaves := memory.Leaves(b, fn.Body.Result)
		kept := make([]*ir.Value, len(positions))
		for i, position := range positions {
			kept[i] = leaves[position]
		}
		return ir.NewTuple(kept...)
	})
	if err != nil {
		return err
	}
	for _, param := range fn.Params { // The result's annotation, which goes, may be what gave one its type.
		param.Annotation = param.Type
	}
	fn.Result = nil
	fn.Body.Bindings = append(fn.Body.Bindings, tail.Bindings...)
	fn.Body.Result = tail.Result
	return nil
}

func isCalled(m *ir.Module, name string) bool {
	for _, def := range m.Defs {
		for use := range def.Fn.Body.Uses() {
			if global, ok := use.Expr.(ir.Global); ok && global.Name == name {
				return true
			}
		}
	}
	return false
}

// outputNames returns the names of the flattened results of a @main that has been inferred.
func outputNames(main *ir.Def) ([]string, error) {
	sig, err := signatureOf(main)
	if err != nil {
		return nil, err
	}
	return namesOf(sig.outputs), nil
}

func namesOf(ports []Port) []string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = port.Name
	}
	return names
}

func (s *source) checkStoredOutputs(chosen []string) error {
	if len(s.compiled.variants) == 0 {
		ports, err := s.model.outputs()
		if err != nil {
			return err
		}
		return s.checkFixedOutputs(namesOf(slices.DeleteFunc(ports, s.states.hasOutput)), chosen)
	}
	v, err := s.compiled.variant(s.compiled.variants[0])
	if err != nil {
		return err
	}
	main := v.module.Def(ir.Main)
	if main == nil {
		return errorIn(s.path, vm.ErrNoMain)
	}
	if err := passes.Infer(v.module); err != nil {
		return s.compiled.locate(err)
	}
	names, err := outputNames(main)
	if err != nil {
		return s.compiled.locate(err)
	}
	return s.checkFixedOutputs(names, chosen)
}

// checkFixedOutputs refuses to choose other outputs than those that a lowered program gives.
func (s *source) checkFixedOutputs(names, chosen []string) error {
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return noSuchOutput(name, names)
		}
	}
	if !slices.Equal(names, chosen) {
		return fmt.Errorf("%w: %s was compiled for the outputs %q, and cannot give just %q: choose them when it is compiled",
			ErrInput, s.path, abridged(names), chosen)
	}
	return nil
}
