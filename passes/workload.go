package passes

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes/internal/tiling"
	"github.com/tenon/tenon/types"
)

// A workload is a function as package tiling sees it, with the way back to its values.
type workload struct {
	tiling.Program
	module *ir.Module
	fn     *ir.Function
	config Config

	roots []*ir.Value // By buffer.
	index map[*ir.Value]int
	jobs  map[int]job // By step.
}

// A job is a task whose shapes are all constant.
type job struct {
	task
	described *fused.Kernel
	device    string
}

func readWorkload(m *ir.Module, fn *ir.Function, config Config) *workload {
	t := findLifetimes(closure{fn: fn})
	w := &workload{module: m, fn: fn, config: config, index: map[*ir.Value]int{}, jobs: map[int]job{}}
	w.Tasks = make([]tiling.Task, t.steps)
	for _, l := range t.lives {
		w.addLife(l)
	}
	for _, s := range findStretches(m, fn, t) {
		follows := false
		for _, task := range s.tasks {
			follows = w.addTask(task, follows)
		}
	}
	return w
}

// addLife counts a tensor in the arena, unless its size depends on data.
func (w *workload) addLife(l *life) {
	length, err := l.tensor.Shape().Len().Eval(w.config.symbol)
	if err != nil || l.upper == 0 {
		return
	}
	b := tiling.Buffer{Len: int(length), Width: l.tensor.DType().Size(), Lower: l.lower, Upper: l.upper}
	if l.escapes {
		b.Upper = len(w.Tasks)
	}
	w.add(l.tensor, b)
}

func (w *workload) add(root *ir.Value, b tiling.Buffer) {
	w.index[root], w.roots, w.Buffers = len(w.roots), append(w.roots, root), append(w.Buffers, b)
}

// addTask reports false, and leaves the step as it is, if its shapes are not constant or are empty.
func (w *workload) addTask(t task, follows bool) bool {
	j := job{task: t, described: fused.Describe(t.kernel())}
	if j.described == nil || len(j.described.Band) > 0 {
		return false
	}
	out := tiling.Task{ID: t.step, Kernel: &j.described.Kernel, Follows: follows}
	overwritten := t.overwrites(w.module)
	for i, v := range j.tensors() {
		a, ok := w.access(v)
		if !ok {
			return false
		}
		if out.Accesses = append(out.Accesses, a); slices.Contains(overwritten, v) {
			out.Overwrites = append(out.Overwrites, i)
		}
	}
	j.device = deviceOf(rootTensor(t.result()))
	if t.scratch() != nil {
		if b, ok := w.index[rootTensor(t.scratch())]; ok {
			w.Buffers[b].Width = 0 // The task accounts for it.
		}
		out.Scratch = func(shapes [][]int) int64 {
			size, _ := w.scratch(j, j.described.At(nil), shapes) // The error comes again when the loop is written.
			return exactly(w.config.Dims).size(paddedSize(size))
		}
	}
	w.Tasks[t.step], w.jobs[t.step] = out, j
	return true
}

// tensors returns the operands of the job's kernel, and then its result.
func (j job) tensors() []*ir.Value {
	return append(permute(j.operands(), j.described.Params), j.result())
}

func (w *workload) access(v *ir.Value) (tiling.Access, bool) {
	root, at := rooted(v)
	length, sized := root.Shape().Len().Const()
	offset, placed := at.offset.Const()
	shape, shaped := at.shape.Const()
	strides, strided := at.strides.Const()
	if !sized || !placed || !shaped || !strided || slices.Contains(shape, 0) {
		return tiling.Access{}, false
	}
	if _, ok := w.index[root]; !ok {
		w.add(root, tiling.Buffer{Len: int(length), Upper: len(w.Tasks) + 1})
	}
	return tiling.Access{Layout: kernel.Layout{Shape: shape, Strides: strides}, Buffer: w.index[root], Offset: int(offset)}, true
}

// scratch returns what a job's kernel needs for operands, and then a result, of other shapes.
func (w *workload) scratch(j job, k *kernel.Kernel, extents [][]int) (types.Dim, error) {
	shapes := make([]types.Shape, len(extents))
	for i, shape := range extents {
		shapes[i] = types.Ints(shape...)
	}
	return w.config.scratch(j.device, k, shapes[:len(shapes)-1], shapes[len(shapes)-1])
}
