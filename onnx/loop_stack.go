package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The methods in this file collect the rows that the steps of a loop give. Each row is written into its
// stack in place. If the number of steps is not known, a stack doubles whenever it is full, so that the rows
// that are copied in all are fewer than twice the steps.

// doubled returns the number of rows that a full stack grows to.
func doubled(rows types.Dim) types.Dim {
	const firstRows = 8
	return rows.Mul(two).Add(types.Int(firstRows))
}

// withRows returns a stack with zeros added, up to the given number of rows.
func (b builder) withRows(stack *ir.Value, rows types.Dim) *ir.Value {
	return b.concat(0, stack, b.zeros(stack.DType(), stack.Shape().With(0, rows.Sub(b.dim(stack, 0)))...))
}

// withRow returns a stack with a row, whose first extent is 1, at position i.
func (b builder) withRow(stack, i, row *ir.Value) *ir.Value {
	return b.scatter(kernel.Replace, stack, b.reshape(i, ones(row.Rank())...), row, 0)
}

// push adds a parameter for a stack, and returns it with row i written. If the number of steps is
// exact and the rows' shape is known outside, the stack has its final size from the start.
func (r *recursion) push(row, i *ir.Value, exact bool) *ir.Value {
	t := types.MapDims(row.Type, func(d types.Dim) types.Dim { return seenOutside(d, r.outside) }).(types.Tensor)
	t.Shape[0] = types.Any
	if exact && !slices.Contains(t.Shape[1:], types.Any) {
		t.Shape[0] = *r.count
	}
	stack := ir.NewParam("stack", r.instance(t))
	r.types, r.state = append(r.types, t), append(r.state, stack)
	r.stacks = append(r.stacks, replaceAny(t, func() types.Dim { return zero }).(types.Tensor))
	if t.Shape[0] != types.Any {
		return r.withRow(stack, i, row)
	}
	capacity := r.dim(stack, 0)
	stack = r.reshape(stack, row.Shape().With(0, capacity)...)
	same := r.Block(func() *ir.Value { return stack })
	grown := r.Block(func() *ir.Value { return r.withRows(stack, doubled(capacity)) })
	return r.withRow(r.choose(r.less(i, r.dimLike(i, capacity)), same, grown), i, row)
}

// suitsStages reports whether the loop has a condition, and stacks that grow, and no other extent that varies.
func (r *recursion) suitsStages() bool {
	for j, t := range r.types {
		array, isTensor := t.(types.Tensor)
		extents := array.Shape
		if j >= len(r.carried) && extents[0] != types.Any {
			return false
		} else if j >= len(r.carried) {
			extents = extents[1:]
		}
		if !isTensor || slices.Contains(extents, types.Any) {
			return false
		}
	}
	return r.condition != nil && len(r.stacks) > 0
}

// inStages builds the loop as two. The outer one doubles the stacks, and the inner one fills them. No type
// changes in the inner loop, so it is planned, and its steps are much quicker.
func (r *recursion) inStages() []*ir.Value {
	carried := len(r.carried)
	first := ops.Int(tensor.Int64, 0)
	state := slices.Clone(r.carried)
	for _, t := range r.stacks {
		state = append(state, r.zeros(t.DType, t.Shape...))
	}
	results := r.roll(loop{
		condition: r.goesOn(first, r.condition), carried: append(state, first),
		body: func(_ *ir.Value, state []*ir.Value) step {
			state, condition := r.stage(state)
			return step{condition: r.goesOn(state[len(state)-1], condition), carried: state}
		},
	})
	last := len(results) - 1
	steps := r.Bind(results[last])
	for j := carried; j < last; j++ {
		results[j] = r.slice(results[j], 0, zero, steps)
	}
	return results[:last]
}

// goesOn returns whether the loop takes step i, given its condition.
func (r *recursion) goesOn(i, condition *ir.Value) *ir.Value {
	if r.limit == nil {
		return condition
	}
	return r.and(condition, r.less(i, r.limit))
}

// stage doubles the stacks, and takes steps until they are full or the loop ends. Its state is the carried
// values, the stacks, and the number of steps so far. It returns that anew, and the loop's condition.
func (r *recursion) stage(state []*ir.Value) (_ []*ir.Value, condition *ir.Value) {
	carried, last := len(r.carried), len(state)-1
	capacity := doubled(r.dim(state[carried], 0))
	for j := carried; j < last; j++ {
		state[j] = r.withRows(state[j], capacity)
	}
	limit := r.dimLike(state[last], capacity)
	if r.limit != nil {
		limit = r.min(limit, r.limit)
	}
	results := r.roll(loop{
		from: state[last], limit: limit, condition: ops.Int(tensor.Bool, 1), carried: state[:last],
		body: func(i *ir.Value, state []*ir.Value) step {
			s := r.body(i, slices.Clone(state[:carried]))
			next := slices.Clone(s.carried)
			for j, row := range s.rows {
				next = append(next, r.withRow(state[carried+j], i, r.row(row)))
			}
			return step{condition: s.condition, carried: next}
		},
	})
	return results[:last+1], results[last+1]
}
