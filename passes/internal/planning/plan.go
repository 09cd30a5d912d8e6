package planning

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/liveness"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// PlanMemory packs the tensors that have a storage to themselves into one storage for each region
// and device. A kernel's result takes over the bytes of an operand that dies there, where the
// kernel allows it.
//
// Lifetimes do not depend on sizes, so the plan is made once for all of them. It is solved at
// a few samples, and what is kept is which buffer lies on which: each offset is the highest
// top among the buffers beneath it. That cannot overlap at any dimensions.
//
// A size that depends on data is planned at its bound, if it has one that is no great waste.
func PlanMemory(m *ir.Module, _ env.Env) error {
	samples := samples(m)
	return liveness.EachFunction(m.Defs, func(fn *ir.Function, t *liveness.Analysis) error {
		return planFunction(m, fn, t, samples, affordableBounds(fn, t, samples))
	})
}

// PlanDefs is [PlanMemory] for some functions of m, at the given samples. It is for a plan that must be as
// small as it can, so it gives no tensor room for its bound.
func PlanDefs(m *ir.Module, defs []*ir.Def, samples []Sample) error {
	return liveness.EachFunction(defs, func(fn *ir.Function, t *liveness.Analysis) error { return planFunction(m, fn, t, samples, nil) })
}

// A slot is a run of bytes in an arena, which tensors use one after another.
type slot struct {
	lower, upper int
	tensors      []*ir.Value
	size         types.Dim
}

// An arenaKey identifies an arena. Its region is the place where the sizes of its tensors become known.
type arenaKey struct {
	region liveness.Site
	device string
}

func planFunction(m *ir.Module, fn *ir.Function, t *liveness.Analysis, samples []Sample, bounded []*liveness.Interval) error {
	slots := map[*liveness.Interval]*slot{}
	for _, l := range t.Intervals {
		if t.OwnsStorage(l) && !l.Escapes {
			slots[l] = &slot{l.Lower, l.Upper, []*ir.Value{l.Tensor}, dialect.PaddedSize(l.Tensor.Type.(types.Tensor).Bytes())}
		}
	}
	for _, l := range bounded {
		l.Tensor.Args[0].Args[0] = ir.NewDim(l.Bound.Bytes) // The tensor keeps this storage unless it joins an arena.
		if s := slots[l]; s != nil {
			s.size, l.Region = dialect.PaddedSize(l.Bound.Bytes), l.Bound.Region
		}
	}
	for _, at := range t.Invokes {
		reuseOperand(t, m, at, slots)
	}
	arenas := map[arenaKey][]*slot{}
	var order []arenaKey
	for _, l := range t.Intervals {
		if s := slots[l]; s != nil && s.tensors[0] == l.Tensor {
			key := arenaKey{l.Region, dialect.DeviceOf(l.Tensor)}
			if arenas[key] == nil {
				order = append(order, key)
			}
			arenas[key] = append(arenas[key], s)
		}
	}
	inserted := map[liveness.Site][]*ir.Value{}
	replaced := map[*ir.Value]bool{}
	for _, key := range order {
		slots := arenas[key]
		if len(slots) == 1 && len(slots[0].tensors) == 1 {
			continue
		}
		block, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
			b.Span = slots[0].tensors[0].Span
			return buildArena(b, key.device, slots, samples, replaced)
		})
		if err != nil {
			return err
		}
		inserted[key.region] = append(inserted[key.region], block.Bindings...)
	}
	splice(fn.Body, inserted, replaced)
	return nil
}

// reuseOperand moves the result of a vm.invoke into the slot of an operand, if it can.
func reuseOperand(t *liveness.Analysis, m *ir.Module, at liveness.Invocation, slots map[*liveness.Interval]*slot) {
	result := t.Of[at.Result()]
	own := slots[result]
	if own == nil || own.lower != at.Step || result.Repeated || !match.IsKernel(at.Invoke.Args[0]) {
		return
	}
	suits := func(operand *ir.Value) bool {
		l := t.Of[operand]
		s := slots[l]
		return s != nil && s != own && s.upper == at.Step+1 && s.size == own.size && !l.Repeated &&
			l.Region == result.Region && dialect.DeviceOf(l.Tensor) == dialect.DeviceOf(result.Tensor)
	}
	if !slices.ContainsFunc(at.Operands(), suits) {
		return
	}
	overwritten := at.Overwrites(m)
	if i := slices.IndexFunc(overwritten, suits); i >= 0 {
		s := slots[t.Of[overwritten[i]]]
		s.upper = own.upper
		s.tensors = append(s.tensors, own.tensors...)
		slots[result] = s
	}
}

// splice inserts bindings at sites in a block and its arms, and removes others.
func splice(block *ir.Block, inserted map[liveness.Site][]*ir.Value, removed map[*ir.Value]bool) {
	var bindings []*ir.Value
	for i, v := range block.Bindings {
		bindings = append(bindings, inserted[liveness.Site{Block: block, Index: i}]...)
		if !removed[v] {
			bindings = append(bindings, v)
		}
		if !match.IsKernel(v) {
			for _, inner := range v.Blocks() {
				splice(inner, inserted, removed)
			}
		}
	}
	block.Bindings = bindings
}
