package variants

import (
	"errors"
	"maps"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
)

// Inspect calls f with the module of a program, after the named passes. Nothing is loaded on a device.
// The config's example need give only the inputs that the module depends on.
func Inspect(o Origin, config Config, passNames []string, f func(*ir.Module) error) error {
	s, err := openSource(o, &config)
	if err != nil {
		return err
	}
	example := config.Example
	devices := &devices{config: &config}
	err = s.files.guard(func() error {
		m, err := s.moduleFor(example)
		if err := s.preferDamage(err); err != nil {
			return err
		}
		if len(passNames) > 0 {
			if err := runPasses(m, devices, example, passNames); err != nil {
				return err
			}
			if err := s.checkTextExample(m, example); err != nil {
				return err
			}
		}
		return f(m)
	})
	return errors.Join(err, devices.close(), s.close())
}

// moduleFor returns the module for an example that may lack some inputs.
func (s *source) moduleFor(example Values) (*ir.Module, error) {
	var args arguments
	if s.declared != nil {
		var err error
		args, err = checker{s.declared, s}.acceptSome(example)
		if err != nil {
			return nil, err
		}
	}
	v, err := s.variantFor(args)
	if err != nil {
		return nil, args.explain(err)
	}
	if s.declared == nil {
		return v.module, nil
	}
	optional, err := s.optional()
	if err != nil {
		return nil, err
	}
	return v.module, v.stateAssumptions(optional)
}

// checkTextExample refuses an example that a program from text does not take. That can only be told
// once its module m is typed, whereas a model declares its inputs.
func (s *source) checkTextExample(m *ir.Module, example Values) error {
	main := m.Def(ir.Main)
	if s.declared != nil || main == nil || len(example) == 0 {
		return nil
	}
	required, err := signatureOf(main)
	if err != nil {
		return err
	}
	_, err = checker{required, s}.acceptSome(example)
	return err
}

// acceptSome is like accept, but takes an input that is missing as one of which nothing is known.
func (c checker) acceptSome(values Values) (arguments, error) {
	if len(values) == 0 {
		return c.required.unknown(), nil
	}
	optional, err := c.source.optional()
	if err != nil {
		return nil, err
	}
	var in Inputs
	values, err = in.carryFrom(c.source.states.list, values)
	if err != nil {
		return nil, err
	}
	if err := c.take(slices.Concat(c.required.inputs, optional), values, &in); err != nil {
		return nil, err
	}
	if len(in.Given) < len(values) {
		return nil, c.refuseNames(values)
	}
	args := c.required.unknown()
	for _, given := range in.args {
		at := slices.IndexFunc(args, func(arg argument) bool { return arg.name == given.name })
		if at < 0 {
			args = append(args, given)
		} else {
			args[at] = given
		}
	}
	return args, nil
}

func runPasses(m *ir.Module, devices *devices, example Values, names []string) error {
	target, err := devices.target()
	if err != nil {
		return err
	}
	if err := prelude.Link(m); err != nil {
		return err
	}
	if limit := devices.config.ArenaLimit; limit > 0 {
		own, err := devices.open("")
		if err != nil {
			return err
		}
		target.ArenaLimit = limit
		target.Dims = map[string]int64{backend.Threads: int64(max(own.Describe().Threads, 1))}
		maps.Copy(target.Dims, exampleSymbols(m, example))
	}
	return passes.Run(m, target, names...)
}

// exampleSymbols returns the values that an example gives to the symbols in the parameters of @main,
// which need not have been inferred.
func exampleSymbols(m *ir.Module, example Values) map[string]int64 {
	main := m.Def(ir.Main)
	if main == nil {
		return nil
	}
	var inputs []Port
	for _, param := range main.Fn.Params {
		ports, _ := portsOf(param)
		inputs = append(inputs, ports...)
	}
	sig := newSignature(inputs)
	args := sig.unknown()
	for i, port := range inputs {
		if t := example[port.Name]; t != nil {
			args[i] = argumentOf(port.Name, t)
		}
	}
	symbols := map[string]int64{}
	sig.measure(args, symbols)
	return symbols
}
