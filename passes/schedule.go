package passes

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/order"
	"github.com/tenon/tenon/types"
)

// schedule puts independent kernels in the order that keeps the fewest bytes live at once, at
// typical dimensions. Where none is plainly better, the program keeps its own.
func schedule(m *ir.Module, _ Config) error {
	typical := samples(m)[0]
	return eachFunction(m.Defs, func(fn *ir.Function, t *lifetimes) error {
		if isChain(t.invokes) {
			return nil
		}
		for _, s := range findStretches(m, fn, t) {
			if better := order.Lowest(s.problem(m, t, typical)); better != nil {
				s.reorder(permute(s.tasks, better))
			}
		}
		return nil
	})
}

// isChain reports whether each task reads the result of the one before, so that they have one order.
func isChain(tasks []task) bool {
	for i := 1; i < len(tasks); i++ {
		if !slices.Contains(tasks[i].operands(), tasks[i-1].result()) {
			return false
		}
	}
	return true
}

// maxWriters bounds the writers of one tensor that each of its readers is made to wait for. Past it,
// a writer waits for the earlier ones in their place.
const maxWriters = 64

func (s stretch) problem(m *ir.Module, t *lifetimes, typical sample) ([]order.Step, []order.Buffer) {
	steps, first, last := make([]order.Step, len(s.tasks)), s.tasks[0].step, s.tasks[len(s.tasks)-1].step
	var buffers []order.Buffer
	var writers [][]int
	index := make(map[*ir.Value]int, len(s.tasks))
	buffer := func(v *ir.Value) int {
		root := rootTensor(v)
		if _, ok := index[root]; !ok {
			var b order.Buffer
			if l := t.of[root]; l != nil {
				b = order.Buffer{Size: typical.size(root.Type.(types.Tensor).Bytes()), Before: l.lower < first, After: l.upper > last+1}
			}
			index[root], buffers, writers = len(buffers), append(buffers, b), append(writers, nil)
		}
		return index[root]
	}
	for i, task := range s.tasks {
		step, result := &steps[i], buffer(task.result())
		step.Uses = []int{result}
		for _, operand := range task.operands() {
			if root := rootTensor(operand); memory.AllocTensor.Is(root) || memory.Result.Is(root) {
				b := buffer(root)
				if step.Needs = append(step.Needs, writers[b]...); !slices.Contains(step.Uses, b) {
					step.Uses = append(step.Uses, b)
				}
			}
		}
		if scratch := task.scratch(); scratch != nil {
			step.Uses = append(step.Uses, buffer(scratch))
		}
		for _, operand := range task.overwrites(m) {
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
func (s stretch) reorder(tasks []task) {
	old := slices.Clone(s.block.Bindings[s.begin:s.end])
	bindings, waiting := s.block.Bindings[s.begin:s.begin], map[*ir.Value]bool{}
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
		emit(task.invoke)
	}
	for _, v := range old {
		emit(v)
	}
}
