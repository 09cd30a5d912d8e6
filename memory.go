package tenon

import (
	"github.com/tenon/tenon/internal/variants"
	"github.com/tenon/tenon/passes"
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
	// StateBytes is what a [Session] keeps between steps.
	StateBytes  int64 `json:"state_bytes"`
	InputBytes  int64 `json:"input_bytes"`
	OutputBytes int64 `json:"output_bytes"`
	// TotalBytes is the arena, the weights, the state, the inputs and the outputs.
	TotalBytes int64 `json:"total_bytes"`
	// Exact is false if these figures are only a minimum, because a size depends on data, or the
	// program calls functions that are recursive or are chosen as it runs.
	Exact   bool            `json:"exact"`
	Buffers []passes.Buffer `json:"buffers"`
}

// Memory returns what a run needs at the given dimensions, without running or allocating it.
//
// If the program has state, the dimensions are those of [Program.NewSession] and those of a step's inputs.
// The run is then the step that fills the session.
//
// A model whose ranks or axes depend on its inputs is compiled for the shapes that the dimensions give,
// and for any values that it needs of [WithExample]. If it must know more than that, the error is an
// [*onnx.NeedError], which names the inputs: give them to [Program.MemoryFor].
func (p *Program) Memory(dims Dims) (*Memory, error) {
	return p.measure(func() (*variants.Plan, error) { return p.variants.PlanAt(dims) })
}

// MemoryFor is like [Program.Memory], for some inputs. They may give the states too, as a step
// finds them, and the session then has just the room for that step.
func (p *Program) MemoryFor(inputs Values) (*Memory, error) {
	return p.measure(func() (*variants.Plan, error) { return p.variants.PlanFor(inputs) })
}

func (p *Program) measure(makePlan func() (*variants.Plan, error)) (*Memory, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.leave()
	plan, err := makePlan()
	if err != nil {
		return nil, err
	}
	return &Memory{
		ArenaBytes: plan.ArenaBytes, ArenaFormula: plan.ArenaFormula, LowerBoundBytes: plan.LowerBoundBytes,
		WeightBytes: plan.WeightBytes, StateBytes: plan.StateBytes,
		InputBytes: plan.InputBytes, OutputBytes: plan.ResultBytes, TotalBytes: plan.TotalBytes,
		Exact: plan.Exact, Buffers: append([]passes.Buffer{}, plan.Buffers...),
	}, nil
}
