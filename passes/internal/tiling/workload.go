package tiling

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/liveness"
	"github.com/tenon/tenon/passes/internal/planning"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/passes/internal/tiling/search"
	"github.com/tenon/tenon/types"
)

// A workload is a function as package search sees it, with the way back to its values.
type workload struct {
	search.Program
	module *ir.Module
	fn     *ir.Function
	config env.Env

	roots []*ir.Value // By buffer.
	index map[*ir.Value]int
	jobs  map[int]job // By step.
}

// A job is an invocation whose shapes are all constant. Package search knows it as a [search.Task].
type job struct {
	liveness.Invocation
	described *fused.Kernel
	device    string
}

// readWorkload describes a function, in which each tensor has a storage of its own, to package search.
func readWorkload(m *ir.Module, fn *ir.Function, config env.Env) *workload {
	t := liveness.Analyse(fn)
	w := &workload{module: m, fn: fn, config: config, index: map[*ir.Value]int{}, jobs: map[int]job{}}
	w.Tasks = make([]search.Task, t.Steps)
	for _, l := range t.Intervals {
		w.addInterval(l)
	}
	for _, s := range liveness.FindSegments(m, fn, t) {
		follows := false
		for _, invocation := range s.Invocations {
			follows = w.addTask(invocation, follows)
		}
	}
	return w
}

// addInterval counts a tensor in the arena, unless its size depends on data.
func (w *workload) addInterval(l *liveness.Interval) {
	length, err := l.Tensor.Shape().Len().Eval(w.config.Symbol)
	if err != nil || l.Upper == 0 {
		return
	}
	b := search.Buffer{Len: int(length), Width: l.Tensor.DType().Size(), Lower: l.Lower, Upper: l.Upper}
	if l.Escapes {
		b.Upper = len(w.Tasks)
	}
	w.add(l.Tensor, b)
}

func (w *workload) add(root *ir.Value, b search.Buffer) {
	w.index[root] = len(w.roots)
	w.roots = append(w.roots, root)
	w.Buffers = append(w.Buffers, b)
}

// addTask describes an invocation as a task that may be sliced. It reports false, and the step then stays
// as it is, if any shape is not constant or is empty.
func (w *workload) addTask(t liveness.Invocation, follows bool) bool {
	j := job{Invocation: t, described: fused.Describe(t.Kernel())}
	if j.described == nil || len(j.described.Band) > 0 {
		return false
	}
	out := search.Task{ID: t.Step, Kernel: &j.described.Kernel, Follows: follows}
	overwritten := t.Overwrites(w.module)
	for i, v := range j.tensors() {
		a, ok := w.access(v)
		if !ok {
			return false
		}
		out.Accesses = append(out.Accesses, a)
		if slices.Contains(overwritten, v) {
			out.Overwrites = append(out.Overwrites, i)
		}
	}
	j.device = dialect.DeviceOf(dialect.RootTensor(t.Result()))
	if t.Scratch() != nil {
		if b, ok := w.index[dialect.RootTensor(t.Scratch())]; ok {
			w.Buffers[b].Width = 0 // The task accounts for it.
		}
		out.Scratch = func(shapes [][]int) int64 {
			size, _ := w.scratch(j, j.described.At(nil), shapes) // The error comes again when the loop is written.
			return planning.SampleAt(w.config.Dims).Size(dialect.PaddedSize(size))
		}
	}
	w.Tasks[t.Step], w.jobs[t.Step] = out, j
	return true
}

// tensors returns the operands of the job's kernel, and then its result.
func (j job) tensors() []*ir.Value {
	return append(strided.Permute(j.Operands(), j.described.Params), j.Result())
}

func (w *workload) access(v *ir.Value) (search.Access, bool) {
	root, at := dialect.RootAndLayout(v)
	length, sized := root.Shape().Len().Const()
	offset, placed := at.Offset.Const()
	shape, shaped := at.Shape.Const()
	strides, strided := at.Strides.Const()
	if !sized || !placed || !shaped || !strided || slices.Contains(shape, 0) {
		return search.Access{}, false
	}
	if _, ok := w.index[root]; !ok {
		w.add(root, search.Buffer{Len: int(length), Upper: len(w.Tasks) + 1})
	}
	return search.Access{Layout: kernel.Layout{Shape: shape, Strides: strides}, Buffer: w.index[root], Offset: int(offset)}, true
}

// scratch returns what a job's kernel needs for operands, and then a result, of other shapes.
func (w *workload) scratch(j job, k *kernel.Kernel, extents [][]int) (types.Dim, error) {
	shapes := make([]types.Shape, len(extents))
	for i, shape := range extents {
		shapes[i] = types.Ints(shape...)
	}
	return w.config.Scratch(j.device, k, shapes[:len(shapes)-1], shapes[len(shapes)-1])
}
