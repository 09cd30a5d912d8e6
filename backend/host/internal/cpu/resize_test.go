package cpu

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/guard"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// resizable has a trial of each family that can be resized, at the length n.
var resizable = map[string]func(t *trial, n int){
	"map": func(t *trial, n int) {
		t.family(kernel.Map{}, 0, 2, 3, n)
		t.silu(t.apply(kernel.Add, t.load(f32, 2, 1, n), t.load(f32, 3, 1)))
	},
	"dense map": func(t *trial, n int) {
		t.family(kernel.Map{}, 0, 2, n, 3)
		t.apply(kernel.Add, t.load(tensor.Int64, 2, n, 3), t.load(tensor.Int64, 2, n, 3))
	},
	"iota": func(t *trial, n int) { t.family(kernel.Iota{}, tensor.Int64, 3, n) },
	"reduce": func(t *trial, n int) {
		t.family(kernel.Reduce{Op: kernel.Sum, Axes: []int{1}}, tensor.Int64, 4, 1)
		t.operand(tensor.Int64, 4, n)
	},
	"gather": func(t *trial, n int) {
		t.family(kernel.Gather{Axis: 1, Mode: kernel.Strict}, f32, 2, n, 3)
		t.operand(f32, 2, n+1, 3)
		t.operand(tensor.Int64, 1, n, 1)
	},
	"step of attention":   attentionAt(1),
	"prompt of attention": attentionAt(20),
}

func attentionAt(queries int) func(*trial, int) {
	return func(t *trial, n int) {
		t.family(kernel.Attention{Scale: 0.5, Masked: true}, f32, 2, 3, queries, 8)
		t.operand(f32, 2, 3, queries, 8)
		t.operand(f32, 2, 1, n, 8)
		t.operand(f32, 2, 1, n, 8)
		t.operand(f32, 2, 1, queries, n)
		t.terms = n
	}
}

func TestAResizedTaskIsRightAndAllocatesNothing(t *testing.T) {
	engine := testEngine(t, 2)
	for name, build := range resizable {
		t.Run(name, func(t *testing.T) {
			first := newTrial(t, 0)
			build(first, 2)
			task, _ := first.bind(engine)
			for _, n := range []int{3, 17, 600, 64, 2100, 2} {
				trial := newTrial(t, n)
				build(trial, n)
				_, want := trial.bind(engine)
				_, buffers := trial.bind(engine)
				result := len(trial.data)
				require.NoError(t, kernel.Reference(&trial.kernel, trial.call, want[:result], want[result]))
				require.Zero(t, testing.AllocsPerRun(1, func() {
					task.Resize(first.call)
					if scratch, ok := task.Resize(trial.call); !ok || scratch > len(buffers[result+1]) {
						t.Fatalf("at %d, Resize gave %d, %v", n, scratch, ok)
					}
				}))
				for i := range buffers {
					placed, release := guard.Copy(t, buffers[i], true, i < result)
					buffers[i] = placed
					t.Cleanup(release)
				}
				require.NoError(t, task.Run(buffers, nil))
				require.NoError(t, trial.compare(want[result], buffers[result]), "at %d", n)
			}
		})
	}
}

func TestResizeRefusesOperandsThatDisagree(t *testing.T) {
	engine := testEngine(t, 2)
	for name, build := range resizable {
		if name == "iota" || name == "reduce" { // Only one of their operands has the length.
			continue
		}
		short, long := newTrial(t, 0), newTrial(t, 0)
		build(short, 5)
		build(long, 9)
		task, _ := short.bind(engine)
		long.bind(engine)
		long.call.Operands[1] = short.call.Operands[1]
		_, ok := task.Resize(long.call)
		require.False(t, ok, name)
	}
}
