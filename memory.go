package tenon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/types"
)

// Memory is what one run needs, on all its devices together.
type Memory struct {
	// ArenaBytes holds every intermediate tensor and all scratch, without inputs and outputs.
	ArenaBytes int64 `json:"arena_bytes"`
	// ArenaFormula gives ArenaBytes in the dimensions and "threads", as long as the same buffers set
	// the arena's height. It is empty if it would be a constant, or long.
	ArenaFormula string `json:"arena_formula,omitempty"`
	// LowerBoundBytes is the most of those that are live at once. No arena could be smaller.
	LowerBoundBytes int64 `json:"lower_bound_bytes"`
	// WeightBytes is shared by all runs.
	WeightBytes int64 `json:"weight_bytes"`
	InputBytes  int64 `json:"input_bytes"`
	OutputBytes int64 `json:"output_bytes"`
	// TotalBytes is the arena, the weights, the inputs and the outputs.
	TotalBytes int64 `json:"total_bytes"`
	// Exact is false if these figures are only a minimum, because a size depends on data, or the
	// program calls functions that are recursive or are chosen as it runs.
	Exact   bool            `json:"exact"`
	Buffers []passes.Buffer `json:"buffers"`
}

// Memory returns what a run needs at the given dimensions, without running or allocating it.
func (p *Program) Memory(dims Dims) (*Memory, error) {
	return p.measure(nil, func(s *signature) (map[string]int64, error) {
		symbols := map[string]int64{}
		for _, port := range s.inputs {
			for _, d := range port.Type.Shape {
				for name := range d.Symbols() {
					n, given := dims[name]
					if !given || n < 0 {
						return nil, s.refuse("dimension %v needs a value, of 0 or more", types.Sym(name))
					}
					symbols[name] = int64(n)
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(dims)) {
			if _, ok := symbols[name]; !ok {
				return nil, s.refuse("there is no dimension %q%s", name, spell.Hint(name, maps.Keys(symbols)))
			}
		}
		return symbols, nil
	})
}

// MemoryFor is like [Program.Memory], at the dimensions of some inputs.
func (p *Program) MemoryFor(inputs Values) (*Memory, error) {
	if inputs == nil {
		inputs = Values{}
	}
	return p.measure(inputs, func(s *signature) (map[string]int64, error) {
		symbols := map[string]int64{}
		s.measure(inputs, symbols)
		return symbols, nil
	})
}

func (p *Program) measure(inputs Values, bind func(*signature) (map[string]int64, error)) (_ *Memory, err error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.leave()
	if inputs != nil {
		if err := p.checkInputs(inputs); err != nil {
			return nil, err
		}
	}
	v, err := p.variantFor(context.Background(), inputs)
	if err != nil {
		return nil, err
	}
	symbols, err := bind(v.signature)
	if err != nil {
		return nil, errors.Join(err, v.release())
	}
	symbols[backend.Threads] = int64(v.program.Threads())
	if p.config.arenaLimit > 0 {
		if v, err = p.withinAt(context.Background(), v, symbols); err != nil {
			return nil, err
		}
	}
	defer func() { err = errors.Join(err, v.release()) }()
	return v.memory(symbols)
}

func (v *variant) memory(symbols map[string]int64) (*Memory, error) {
	report, err := passes.Measure(v.module, symbols)
	if err != nil {
		return nil, err
	}
	m := &Memory{
		ArenaBytes: report.ArenaBytes, LowerBoundBytes: report.LowerBoundBytes, OutputBytes: report.ResultBytes,
		ArenaFormula: report.ArenaFormula,
		WeightBytes:  v.program.WeightBytes(), Exact: report.Exact, Buffers: append([]passes.Buffer{}, report.Buffers...),
	}
	var inputs types.Dim
	for _, port := range v.signature.inputs {
		inputs = inputs.Add(port.Type.Bytes())
	}
	symbol := func(name string) (int64, bool) { return symbols[name], true }
	if m.InputBytes, err = inputs.Eval(symbol); err != nil {
		return nil, fmt.Errorf("the inputs: %w", err)
	}
	m.TotalBytes, err = inputs.Add(types.Int(m.ArenaBytes)).Add(types.Int(m.WeightBytes)).Add(types.Int(m.OutputBytes)).Eval(symbol)
	return m, err
}
