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
// typical dimensions. Where none is plainly better, the program keeps its own.
func Schedule(m *ir.Module, _ env.Env) error {
	typical := samples(m)[0]
	return liveness.EachFunction(m.Defs, func(fn *ir.Function, t *liveness.Analysis) error {
		if isChain(t.Invokes) {
			return nil
		}
		for _, s := range liveness.FindSegments(m, fn, t) {
			if better := order.Lowest(problem(s, m, t, typical)); better != nil {
				reorder(s, strided.Permute(s.Tasks, better))
			}
		}
		return nil
	})
}

// isChain reports whether each task reads the result of the one before, so that they have one order.
func isChain(tasks []liveness.Invocation) bool {
	for i := 1; i < len(tasks); i++ {
		if !slices.Contains(tasks[i].Operands(), tasks[i-1].Result()) {
			return false
		}
	}
	return true
}

// maxWriters bounds the writers of one tensor that each of its readers is made to wait for. Past it,
// a writer waits for the earlier ones in their place.
const maxWriters = 64

func problem(s liveness.Segment, m *ir.Module, t *liveness.Analysis, typical Sample) ([]order.Step, []order.Buffer) {
	steps, first, last := make([]order.Step, len(s.Tasks)), s.Tasks[0].Step, s.Tasks[len(s.Tasks)-1].Step
	var buffers []order.Buffer
	var writers [][]int
	index := make(map[*ir.Value]int, len(s.Tasks))
	buffer := func(v *ir.Value) int {
		root := dialect.RootTensor(v)
		if _, ok := index[root]; !ok {
			var b order.Buffer
			if l := t.Of[root]; l != nil {
				b = order.Buffer{Size: typical.Size(root.Type.(types.Tensor).Bytes()), Before: l.Lower < first, After: l.Upper > last+1}
			}
			index[root], buffers, writers = len(buffers), append(buffers, b), append(writers, nil)
		}
		return index[root]
	}
	for i, task := range s.Tasks {
		step, result := &steps[i], buffer(task.Result())
		step.Uses = []int{result}
		for _, operand := range task.Operands() {
			if root := dialect.RootTensor(operand); memory.AllocTensor.Is(root) || memory.Result.Is(root) {
				b := buffer(root)
				if step.Needs = append(step.Needs, writers[b]...); !slices.Contains(step.Uses, b) {
					step.Uses = append(step.Uses, b)
				}
			}
		}
		if scratch := task.Scratch(); scratch != nil {
			step.Uses = append(step.Uses, buffer(scratch))
		}
		for _, operand := range task.Overwrites(m) {
			if b := buffer(operand); buffers[b].Size == buffers[result].Size {
				step.Overwrites = append(step.Overwrites, b)
			}
		}
		if len(writers[result]) == maxWriters {
			step.Needs, writers[result] = append(step.Needs, writers[result]...), nil
		}
		writers[result] = append(writers[result], i)
	}
	return steps, buffers
}

// reorder rewrites the stretch with its tasks in a new order. What a task needs comes just before it,
// except that whatever defines or checks a dimension comes first of all.
func reorder(s liveness.Segment, tasks []liveness.Invocation) {
	old := slices.Clone(s.Block.Bindings[s.Begin:s.End])
	bindings, waiting := s.Block.Bindings[s.Begin:s.Begin], map[*ir.Value]bool{}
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
		if waiting[v] = true; ir.ShapeLet.Is(v) || ir.ShapeCheck.Is(v) {
			emit(v)
		}
	}
	for _, task := range tasks {
		emit(task.Invoke)
	}
	for _, v := range old {
		emit(v)
	}
}
