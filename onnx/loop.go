package onnx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// shortLoop is the most steps of a loop that is unrolled even though it could be a function.
const shortLoop = 4

// A loop runs its body for i = 0, 1, ... while i is below the limit and the
// condition holds. Each step takes the carried values and gives new ones. It
// may also give rows, which ONNX calls scan outputs. The loop's results are the
// last carried values, and then a stack for each row, which holds that row of
// every step.
type loop struct {
	limit, condition *ir.Value  // An int64 and a bool scalar. One of them may be nil.
	count            *types.Dim // The limit as a dimension, if there are rows to stack.
	// from, unless it is nil, is the first i, and makes the loop a stage of a longer one. Its results
	// then end with the i and the condition at which it stopped.
	from    *ir.Value
	carried []*ir.Value
	body    func(i *ir.Value, carried []*ir.Value) step
}

// A step is what the body of a loop gives. It has a condition if the loop has.
type step struct {
	condition     *ir.Value
	carried, rows []*ir.Value
}

// scanRows loops over the rows of some sequences, of which there is at least one.
func (im *importer) scanRows(carried, sequences []*ir.Value, body func(carried, rows []*ir.Value) step) []*ir.Value {
	count := im.dim(sequences[0], 0)
	for _, x := range sequences {
		im.Equal(im.dim(x, 0), count, "the sequences differ in length")
	}
	return im.loop(loop{
		limit: ops.Extent(im.Builder, tensor.Int64, count), count: &count, carried: carried,
		body: func(i *ir.Value, carried []*ir.Value) step {
			rows := make([]*ir.Value, len(sequences))
			for j, x := range sequences {
				rows[j] = im.lookUp(x, i, 0)
			}
			return body(carried, rows)
		},
	})
}

// loop builds l as a tail-recursive function. It unrolls the loop instead if
// there are few steps, or if no one set of types fits them all.
func (im *importer) loop(l loop) []*ir.Value {
	l.body = im.random.inLoop(l.body)
	unrolled := func() []*ir.Value { return im.unroll(l) }
	if l.limit != nil && l.limit.Constant() != nil && l.limit.Constant().At(0).Int() <= shortLoop {
		if results, err := im.attempt(unrolled); err == nil {
			return results
		}
	}
	switch {
	case slices.Contains(l.carried, nil):
		return unrolled()
	case slices.ContainsFunc(l.carried, im.isPacked):
		return im.rollSequences(l)
	case slices.ContainsFunc(l.carried, isSequence):
		return im.loopWithSequences(l)
	}
	results, err := im.attempt(func() []*ir.Value { return im.roll(l) })
	if err == nil {
		return results
	}
	if !isNeed(err) && l.limit != nil {
		results, other := im.attempt(unrolled)
		if other == nil {
			return results
		} else if isNeed(other) {
			err = other
		}
	}
	im.rethrow(err)
	return nil
}

// loopWithSequences builds a loop that carries sequences. It unrolls the loop,
// so that the sequences stay tuples and cost nothing. If the number of steps
// depends on data, it packs them instead.
func (im *importer) loopWithSequences(l loop) []*ir.Value {
	results, err := im.attempt(func() []*ir.Value { return im.unroll(l) })
	if err == nil {
		return results
	}
	if isNeed(err) {
		im.rethrow(err)
	}
	return im.rollSequences(l)
}

func (im *importer) unroll(l loop) []*ir.Value {
	const what = "the number of steps"
	s := step{condition: l.condition, carried: l.carried}
	var stacks [][]*ir.Value
	for i := int64(0); l.limit == nil || i < im.fixedScalar(l.limit, what).Int(); i++ {
		if s.condition != nil && im.fixedScalar(s.condition, what).Int() == 0 {
			break
		}
		im.countNode()
		s = l.body(ops.Int(tensor.Int64, i), s.carried)
		if stacks == nil {
			stacks = make([][]*ir.Value, len(s.rows))
		}
		for j, row := range s.rows {
			stacks[j] = append(stacks[j], im.row(row))
		}
	}
	if stacks == nil && l.count != nil {
		im.unsupported("with no steps, the types of the stacked outputs are not known")
	}
	results := slices.Clone(s.carried)
	for _, rows := range stacks {
		results = append(results, im.concat(0, rows...))
	}
	return results
}

// row returns what one step adds to a stack.
func (im *importer) row(v *ir.Value) *ir.Value {
	if v == nil || v.DType() == 0 {
		im.Failf("only tensors can be stacked")
	}
	return im.unsqueeze(v, 0)
}

// A recursion builds the tail-recursive function for a loop.
type recursion struct {
	*importer
	loop

	outside int          // The symbols that were made before the function was begun.
	types   []types.Type // Of the results: the carried values, then the stacks. Extents that vary are Any.
	settled bool         // Each step gives back the types that it takes.

	self   *ir.Value
	state  []*ir.Value // The parameters that hold the results so far.
	stacks []types.Tensor
}

// roll builds l as a tail-recursive function, and calls it. The carried values
// may change their extents from step to step. So it builds the function again
// and again, each time widening to Any the extents that a step has changed,
// until none does.
func (im *importer) roll(l loop) []*ir.Value {
	r := &recursion{importer: im, loop: l, outside: im.module.Symbols}
	for _, v := range l.carried {
		r.types = append(r.types, v.Type)
	}
	for !r.settled {
		r.define()
	}
	if r.suitsStages() {
		return r.inStages()
	}
	im.Append(r.self)
	state := slices.Clone(l.carried)
	for _, t := range r.stacks {
		state = append(state, im.zeros(t.DType, t.Shape...))
	}
	return im.Fields(r.recur(cmp.Or(l.from, ops.Int(tensor.Int64, 0)), l.condition, state))
}

// define builds the function for the carried types found so far. If a step
// widens them, it leaves settled false, and the function is discarded.
func (r *recursion) define() {
	fn := &ir.Function{}
	r.self = &ir.Value{Name: "loop", Expr: fn, Span: r.Span}
	r.types = r.types[:len(r.carried)]
	r.state, r.stacks = nil, nil
	r.settled = true
	for _, t := range r.types {
		r.state = append(r.state, ir.NewParam("carried", r.instance(t)))
	}
	i := ir.NewParam("i", types.Tensor{DType: tensor.Int64})
	fn.Params = []*ir.Value{i}
	var more []*ir.Value
	if r.condition != nil {
		more = append(more, ir.NewParam("more", types.Tensor{DType: tensor.Bool}))
		fn.Params = append(fn.Params, more[0])
	}
	var err error
	fn.Body, err = r.try(func() *ir.Value {
		if r.limit != nil {
			more = append(more, r.less(i, r.limit))
		}
		condition := r.combine(ops.BitwiseAnd, more)
		again := r.Block(func() *ir.Value { return r.advance(i) })
		if !r.settled {
			return ir.NewTuple()
		}
		return r.choose(condition, again, r.Block(func() *ir.Value { return r.finish(i, fn.Params[1:]) }))
	})
	if err != nil {
		r.rethrow(err)
	}
	fn.Params = append(fn.Params, r.state...)
	fn.Result = r.resultType()
	t := fn.Type()
	t.Result = fn.Result
	r.self.Type = t
}

// advance builds one step, and the call that takes the next.
func (r *recursion) advance(i *ir.Value) *ir.Value {
	s := r.body(i, slices.Clone(r.state))
	for j, v := range s.carried {
		var joined types.Type
		if v != nil {
			joined = join(r.types[j], v.Type, func(types.Dim, types.Dim) types.Dim { return types.Any })
		}
		if joined == nil {
			r.unsupported("carried value %d begins as %v, and changes its rank or its dtype", j, r.carried[j].Type)
		}
		r.settled = r.settled && types.Equal(joined, r.types[j])
		r.types[j] = joined
	}
	exact := r.count != nil && (r.condition == nil || is(r.condition.Constant(), 1) && is(s.condition.Constant(), 1))
	next := slices.Clone(s.carried)
	for _, v := range s.rows {
		next = append(next, r.push(r.row(v), i, exact))
	}
	return r.recur(r.shifted(i, 1), s.condition, next)
}

// resultType returns the type of the function's result.
func (r *recursion) resultType() types.Tuple {
	if r.from == nil {
		return r.types
	}
	return append(slices.Clone(r.types), r.from.Type, r.condition.Type)
}

// finish returns the results at step i, where the condition, if there is one, is as given. A stack that
// has grown is cut to the rows that were written.
func (r *recursion) finish(i *ir.Value, condition []*ir.Value) *ir.Value {
	results := slices.Clone(r.state)
	steps := sync.OnceValue(func() types.Dim { return r.Bind(i) })
	for j := len(r.carried); j < len(results); j++ {
		if r.types[j].(types.Tensor).Shape[0] == types.Any {
			results[j] = r.slice(results[j], 0, zero, steps())
		}
	}
	if r.from != nil {
		results = append(results, i, condition[0])
	}
	return ir.NewTuple(results...)
}

// seenOutside returns d as it is seen from outside a loop or a branch. That is
// Any if d mentions a symbol that is defined inside. Fresh symbols are numbered
// in order, and outside is how many had been made when the loop or the branch
// began.
func seenOutside(d types.Dim, outside int) types.Dim {
	for name := range d.Symbols() {
		if number, fresh := strings.CutPrefix(name, "?"); fresh {
			if n, _ := strconv.Atoi(number); n > outside {
				return types.Any
			}
		}
	}
	return d
}

// instance gives each extent that varies a symbol of its own.
func (r *recursion) instance(t types.Type) types.Type { return replaceAny(t, r.Fresh) }

func replaceAny(t types.Type, with func() types.Dim) types.Type {
	return types.MapDims(t, func(d types.Dim) types.Dim {
		if d == types.Any {
			return with()
		}
		return d
	})
}

// recur calls the function.
func (r *recursion) recur(i, condition *ir.Value, state []*ir.Value) *ir.Value {
	args := []*ir.Value{r.self, i}
	if condition != nil {
		args = append(args, condition)
	}
	call := r.Emit(ir.Call{}, r.instance(r.resultType()), append(args, state...)...)
	if !types.Equal(call.Type, r.resultType()) {
		call.Annotation = call.Type
	}
	return call
}
