package variants

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/types"
)

// A Plan is the memory that one run needs.
type Plan struct {
	*passes.Report
	WeightBytes, StateBytes, InputBytes, TotalBytes int64
}

// PlanFor returns the plan for some inputs.
func (s *Set) PlanFor(values Values) (*Plan, error) {
	var in Inputs
	if err := s.checker.acceptWithStates(values, &in); err != nil {
		return nil, err
	}
	if err := s.assumeNewSession(in.args); err != nil {
		return nil, err
	}
	v, err := s.variantFor(context.Background(), in.args)
	if err != nil {
		return nil, in.Explain(err)
	}
	symbols := map[string]int64{}
	v.signature.measure(in.args, symbols)
	plan, err := s.plan(v, symbols, v.signature.leastCapacities(symbols))
	return plan, in.Explain(err)
}

// PlanAt returns the plan at some dimensions. If the model must be specialised, it is for the shapes
// that they give, and for the values of the example. If that is not enough, the error is an
// [*onnx.NeedError].
func (s *Set) PlanAt(dims map[string]int) (*Plan, error) {
	specs, err := s.stateSpecs(dims)
	if err != nil {
		return nil, err
	}
	dims = s.withStateDims(dims, specs)
	args := s.withFullStates(s.checker.required.unknown(), specs)
	v, err := s.variantFor(context.Background(), args)
	if _, asks := errors.AsType[*onnx.NeedError](err); asks {
		args = s.withFullStates(s.argumentsAt(dims), specs)
		v, err = s.variantFor(context.Background(), args)
	}
	if err != nil {
		return nil, explainAt(dims, err)
	}
	symbols, err := s.symbolsAt(v.signature, args, dims)
	if err != nil {
		return nil, errors.Join(err, v.Release())
	}
	plan, err := s.plan(v, symbols, v.signature.shortenStates(symbols))
	return plan, explainAt(dims, err)
}

// argumentsAt returns what some dimensions say of the inputs' shapes. An input that has the same shape
// as in the example is taken to have the same value too.
func (s *Set) argumentsAt(dims map[string]int) arguments {
	args := s.checker.required.unknown()
	for i, port := range s.checker.required.inputs {
		args[i].shape, args[i].hasShape = shapeAt(port, dims)
		example := s.example.named(port.Name)
		if args[i].hasShape && slices.Equal(example.shape, args[i].shape) {
			args[i].value = example.value
		}
	}
	return args
}

// shapeAt returns the shape of a port, unless the dimensions leave part of it open.
func shapeAt(port Port, dims map[string]int) ([]int, bool) {
	var shape []int
	for _, d := range port.Type.Shape {
		extent, err := d.Eval(func(name string) (int64, bool) {
			n, given := dims[name]
			return int64(n), given && n >= 0
		})
		if err != nil || d == types.Any {
			return nil, false
		}
		shape = append(shape, int(extent))
	}
	return shape, !port.AnyRank
}

// symbolsAt returns a value for each symbol of a variant's inputs: from the arguments that it was
// chosen for, or else from the dimensions.
func (s *Set) symbolsAt(sig *signature, args arguments, dims map[string]int) (map[string]int64, error) {
	check := checker{sig, s.source}
	symbols := map[string]int64{}
	sig.measure(args, symbols)
	for _, sym := range sig.symbols {
		if _, measured := symbols[sym.name]; measured {
			continue
		}
		n, given := dims[sym.name]
		if !given || n < 0 {
			return nil, check.refuse("dimension %v needs a value, of 0 or more", types.Sym(sym.name))
		}
		symbols[sym.name] = int64(n)
	}
	for _, name := range slices.Sorted(maps.Keys(dims)) {
		_, inVariant := symbols[name]
		if !inVariant && !s.hasDimension(name) { // A specialised variant has a constant in its place.
			return nil, check.refuse("there is no dimension %q%s", name, spell.Hint(name, maps.Keys(symbols)))
		}
	}
	return symbols, nil
}

// plan measures a variant at some values of its symbols, and releases it. The capacities are by state.
func (s *Set) plan(v *Variant, symbols map[string]int64, capacities []int64) (*Plan, error) {
	symbols[backend.Threads] = int64(v.program.Threads())
	v, err := s.withinLimit(context.Background(), v, func(sym symbol) int64 { return symbols[sym.name] })
	if err != nil {
		return nil, err
	}
	var plan *Plan
	err = s.source.files.guard(func() (err error) {
		plan, err = v.measure(symbols, capacities)
		return err
	})
	if err := errors.Join(err, v.Release()); err != nil {
		return nil, err
	}
	return plan, nil
}

func (v *Variant) measure(symbols map[string]int64, capacities []int64) (*Plan, error) {
	report, err := passes.Measure(v.module, symbols)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Report: report, WeightBytes: v.program.WeightBytes()}
	valueOf := func(name string) (int64, bool) { return symbols[name], true }
	// The sums are made as dimensions, whose evaluation reports an overflow.
	var total types.Dim
	for _, port := range v.signature.inputs {
		if !v.set.source.states.hasInput(port) {
			total = total.Add(port.Type.Bytes())
		}
	}
	plan.InputBytes, err = total.Eval(valueOf)
	if err != nil {
		return nil, fmt.Errorf("the inputs: %w", err)
	}
	plan.StateBytes, err = v.signature.stateBytes(capacities).Eval(valueOf)
	if err != nil {
		return nil, fmt.Errorf("the state: %w", err)
	}
	for _, bytes := range []int64{plan.ArenaBytes, plan.StateBytes, plan.WeightBytes, plan.ResultBytes} {
		total = total.Add(types.Int(bytes))
	}
	plan.TotalBytes, err = total.Eval(valueOf)
	return plan, err
}
