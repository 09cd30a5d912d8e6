package planning

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/liveness"
	"github.com/tenon/tenon/passes/internal/order"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// Schedule puts independent kernels in the order that keeps the fewest bytes live at once, at
// typical dimensions. If no order is clearly better, the program keeps the one that it has.
func Schedule(m *ir.Module, _ env.Env) error {
	typical := samples(m)[0]
	return liveness.EachFunction(m.Defs, func(fn *ir.Function, t *liveness.Analysis) error {
		if isChain(t.Invokes) {
			return nil
		}
		for _, s := range liveness.FindSegments(m, fn, t) {
			if better := order.Lowest(problem(s, m, t, typical)); better != nil {
				reorder(s, strided.Permute(s.Invocations, better))
			}
		}
		return nil
	})
}

// isChain reports whether each invocation reads the result of the one before, so that they have one order.
func isChain(invocations []liveness.Invocation) bool {
	for i := 1; i < len(invocations); i++ {
		if !slices.Contains(invocations[i].Operands(), invocations[i-1].Result()) {
			return false
		}
	}
	return true
}

// maxWriters bounds the writers of one tensor that each of its readers is made to wait for. Beyond that,
// one writer waits for all the earlier ones, and readers wait only for it and those after it.
const maxWriters = 64

// problem describes a segment to package order, with its sizes at a typical sample.
func problem(s liveness.Segment, m *ir.Module, t *liveness.Analysis, typical Sample) ([]order.Step, []order.Buffer) {
	steps := make([]order.Step, len(s.Invocations))
	first := s.Invocations[0].Step
	last := s.Invocations[len(s.Invocations)-1].Step
	var buffers []order.Buffer
	var writers [][]int
	index := make(map[*ir.Value]int, len(s.Invocations))
	buffer := func(v *ir.Value) int {
		root := dialect.RootTensor(v)
		if _, ok := index[root]; !ok {
			var b order.Buffer
			if l := t.Of[root]; l != nil {
				b = order.Buffer{Size: typical.Size(root.Type.(types.Tensor).Bytes()), Before: l.Lower < first, After: l.Upper > last+1}
			}
			index[root] = len(buffers)
			buffers = append(buffers, b)
			writers = append(writers, nil)
		}
		return index[root]
	}
	for i, invocation := range s.Invocations {
		step := &steps[i]
		result := buffer(invocation.Result())
		step.Uses = []int{result}
		for _, operand := range invocation.Operands() {
			if root := dialect.RootTensor(operand); memory.AllocTensor.Is(root) || memory.Result.Is(root) {
				b := buffer(root)
				step.Needs = append(step.Needs, writers[b]...)
				if !slices.Contains(step.Uses, b) {
					step.Uses = append(step.Uses, b)
				}
			}
		}
		if scratch := invocation.Scratch(); scratch != nil {
			step.Uses = append(step.Uses, buffer(scratch))
		}
		for _, operand := range invocation.Overwrites(m) {
			if b := buffer(operand); buffers[b].Size == buffers[result].Size {
				step.Overwrites = append(step.Overwrites, b)
			}
		}
		if len(writers[result]) == maxWriters {
			step.Needs = append(step.Needs, writers[result]...)
			writers[result] = nil
		}
		writers[result] = append(writers[result], i)
	}
	return steps, buffers
}

// reorder rewrites a segment with its invocations in a new order. What each needs comes just before it,
// except that whatever defines or checks a dimension comes first of all.
func reorder(s liveness.Segment, invocations []liveness.Invocation) {
	old := slices.Clone(s.Block.Bindings[s.Begin:s.End])
	bindings := s.Block.Bindings[s.Begin:s.Begin]
	waiting := map[*ir.Value]bool{}
	var emit func(v *ir.Value)
	emit = func(v *ir.Value) {
		if waiting[v] {
			delete(waiting, v)
			for operand := range v.Operands() {
				emit(operand)
			}
			bindings = append(bindings, v)
		}
	}
	for _, v := range old {
		waiting[v] = true
		if ir.ShapeLet.Is(v) || ir.ShapeCheck.Is(v) {
			emit(v)
		}
	}
	for _, invocation := range invocations {
		emit(invocation.Invoke)
	}
	for _, v := range old {
		emit(v)
	}
}
