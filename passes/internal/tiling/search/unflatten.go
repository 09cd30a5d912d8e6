package search

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

// maxRank is the rank past which no more axes are split.
const maxRank = 6

// unflatten splits the axes that a program has merged, as when it multiplies (positions * batch,
// width) by a matrix, so that a loop can run over either factor. An axis is split where another
// access to one of its task's buffers has a stride. Two sweeps carry that each way along a chain.
func unflatten(p Program) {
	strides := stridesOf(p)
	refine := func(t *Task) {
		for fromEnd := -2; worksByRows(t) && -fromEnd <= len(t.result().Shape) && len(t.result().Shape) < maxRank; fromEnd-- {
			if inner := innerFactor(t, fromEnd, strides); inner > 0 {
				splitAxis(t, fromEnd, inner)
				strides.note(t)
			}
		}
	}
	for i := range p.Tasks {
		refine(&p.Tasks[i])
	}
	for i := range slices.Backward(p.Tasks) {
		refine(&p.Tasks[i])
	}
}

// worksByRows reports whether all but the last axis of a task only number its rows.
func worksByRows(t *Task) bool {
	if t.Kernel == nil || len(t.Kernel.Prologue) > 0 {
		return false
	}
	switch f := t.Kernel.Family.(type) {
	case kernel.Map, kernel.Norm:
		return true
	case kernel.MatMul:
		rank := len(t.Accesses[1].Shape)
		return rank == 2 || rank == 3 && f.Packing != kernel.Unpacked
	}
	return false
}

// hasRows reports whether an access of a task that worksByRows has an axis, counted from the end.
func hasRows(t *Task, access, fromEnd int) bool {
	_, product := t.Kernel.Family.(kernel.MatMul)
	return -fromEnd <= len(t.Accesses[access].Shape) && (!product || access != 1)
}

// innerFactor returns the least extent into which some stride of the same buffer divides an axis, or 0.
func innerFactor(t *Task, fromEnd int, strides strides) (least int) {
	for i, a := range t.Accesses {
		if axis := len(a.Shape) + fromEnd; hasRows(t, i, fromEnd) && a.Strides[axis] > 0 {
			for _, stride := range strides[a.Buffer] {
				n := stride / a.Strides[axis]
				if stride%a.Strides[axis] == 0 && 1 < n && n < a.Shape[axis] && a.Shape[axis]%n == 0 && (least == 0 || n < least) {
					least = n
				}
			}
		}
	}
	return least
}

func splitAxis(t *Task, fromEnd, inner int) {
	for i := range t.Accesses {
		if a := &t.Accesses[i]; hasRows(t, i, fromEnd) {
			axis := len(a.Shape) + fromEnd
			n := min(inner, a.Shape[axis]) // It stays 1 if it is broadcast.
			a.Shape = slices.Concat(a.Shape[:axis], []int{a.Shape[axis] / n, n}, a.Shape[axis+1:])
			a.Strides = slices.Concat(a.Strides[:axis], []int{a.Strides[axis] * n}, a.Strides[axis:])
		}
	}
}
