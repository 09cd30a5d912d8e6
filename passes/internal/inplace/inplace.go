// Package inplace has the pass "state", which lets a run update a state where it lies.
//
// The chain of a state is the operators that lead from its parameter to its result, each of which takes
// the one before as its first operand. A state goes in place if every link of its chain is one of these:
//
//   - a concatenation along the axis that grows, which appends rows;
//   - a scatter that replaces whole rows, or a where that puts zeros in their place;
//   - a transpose or a reshape that moves no element.
//
// Links of the second kind destroy what the state held, so nothing else may read the values before them.
// They become state.scatter and state.clear. The concatenations stay, and manifest-alloc copies only
// their later parts. So
//
//	let %present = tensor.concat((%past, %new), axis=1);
//	(attend(%present), %present)
//
// becomes the following, in which %past is now the whole buffer, as package states describes:
//
//	let %rows = view.slice(%past, axis=1, extent=n);
//	let %present = tensor.concat((%rows, %new), axis=1);
//	state.keep(%present);
//	attend(%present)
//
// Any other state is left to alternate between two places. Beforehand, the pass makes float16 of the
// states that ask for it: see halve.go.
package inplace

import (
	"slices"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// Run puts in place each state of @main that can be.
func Run(m *ir.Module, _ env.Env) error {
	main := m.Def(ir.Main)
	if main == nil {
		return nil
	}
	list, err := states.Of(main)
	if err != nil || len(list) == 0 {
		return err
	}
	if err := halve(m, main.Fn, list); err != nil {
		return err
	}
	r := &rewriter{module: m, fn: main.Fn, params: slices.Clone(main.Fn.Params), capacities: map[types.Dim]types.Dim{}}
	if err := r.flattenResult(); err != nil {
		return err
	}
	finder := newFinder(main.Fn)
	declared := make([]states.Declaration, len(list))
	for i, s := range list {
		declared[i] = s.Declaration
		if s.InPlace {
			continue
		}
		if chain, found := finder.chain(s, r.params[s.Param], r.results[s.Result]); found {
			if err := r.putInPlace(s, chain); err != nil {
				return err
			}
			declared[i].InPlace = true
		}
	}
	r.finish()
	states.Declare(main.Fn, declared)
	main.Type = main.Fn.Type()
	return nil
}

// A rewriter changes @main, one state at a time.
type rewriter struct {
	module *ir.Module
	fn     *ir.Function

	params  []*ir.Value // As they were before the pass.
	results []*ir.Value // Flattened. That of a state is nil once the state is in place.

	capacities map[types.Dim]types.Dim // By length. States that share the one share the other.
	first      []*ir.Value             // Bindings to come before all others.
}

// flattenResult makes the result a flat tuple that is written out.
func (r *rewriter) flattenResult() error {
	body := r.fn.Body
	tail, err := ir.Build(r.module, func(b *ir.Builder) *ir.Value {
		b.Span = body.Span
		r.results = memory.Leaves(b, body.Result)
		return ir.NewTuple(slices.Clone(r.results)...)
	})
	if err != nil {
		return err
	}
	body.Bindings = append(body.Bindings, tail.Bindings...)
	body.Result = tail.Result
	return nil
}

func (r *rewriter) putInPlace(s states.State, chain []*ir.Value) error {
	result := r.results[s.Result]
	r.results[s.Result] = nil
	for _, link := range chain {
		if scatter, ok := ops.KernelScatter.Match(link); ok {
			link.Expr = &ir.Apply{Name: memory.StateScatter.Name, Attrs: ir.Attrs{{Name: "axis", Value: ir.Dim{Dim: types.Int(scatter.Axis)}}}}
		} else if ops.Where.Is(link) {
			link.Expr = &ir.Apply{Name: memory.StateClear.Name}
			link.Args = []*ir.Value{link.Args[1], link.Args[0]}
		}
	}
	var capacity types.Dim
	if s.Grows() {
		capacity = r.useBuffer(s)
	}
	tail, err := ir.Build(r.module, func(b *ir.Builder) *ir.Value {
		b.Span = result.Span
		return memory.StateKeep.Of(b, result)
	})
	if err != nil {
		return err
	}
	body := r.fn.Body
	body.Bindings = append(body.Bindings, tail.Bindings...)
	for _, link := range chain {
		if a, ok := ops.TensorConcat.Match(link); ok {
			room := ir.Condition{Left: link.Shape()[a.Axis], Test: ir.AtMost, Right: capacity, Reason: memory.StateFull}
			if err := r.checkBefore(link, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// useBuffer makes the parameter of a state that grows its whole buffer, and returns its capacity. The
// value that was the parameter becomes the slice of the buffer that is in use.
func (r *rewriter) useBuffer(s states.State) (capacity types.Dim) {
	rows := r.params[s.Param]
	length := s.Type.Shape[s.Axis]
	capacity, known := r.capacities[length]
	if !known || match.IsConst(length) {
		capacity = r.module.Fresh()
		r.capacities[length] = capacity
	}
	buffer := ir.NewParam(rows.Name, types.Tensor{Shape: s.Type.Shape.With(s.Axis, capacity), DType: s.Type.DType})
	witness := ir.NewParam(states.LengthName(rows.Name), states.LengthType(length))
	buffer.Span, witness.Span = rows.Span, rows.Span
	at := slices.Index(r.fn.Params, rows)
	r.fn.Params = slices.Replace(r.fn.Params, at, at+1, buffer, witness)

	attrs := ir.Attrs{{Name: "axis", Value: ir.Dim{Dim: types.Int(s.Axis)}}, {Name: "extent", Value: ir.Dim{Dim: length}}}
	*rows = ir.Value{Expr: &ir.Apply{Name: ops.ViewSlice.Name, Attrs: attrs}, Args: []*ir.Value{buffer}, Type: rows.Type, Span: rows.Span}
	r.first = append(r.first, rows)
	return capacity
}

// checkBefore adds a check just before a binding, unless the same one comes earlier.
func (r *rewriter) checkBefore(v *ir.Value, condition ir.Condition) error {
	body := r.fn.Body
	at := slices.Index(body.Bindings, v)
	if slices.ContainsFunc(body.Bindings[:at], func(earlier *ir.Value) bool {
		c, ok := ir.ShapeCheck.Match(earlier)
		return ok && c == condition
	}) {
		return nil
	}
	check, err := ir.Build(r.module, func(b *ir.Builder) *ir.Value {
		b.Span = v.Span
		return ir.ShapeCheck.Call(b, condition)
	})
	if err != nil {
		return err
	}
	body.Bindings = slices.Insert(body.Bindings, at, check.Bindings...)
	return nil
}

// finish gives @main the results that are left, under the names that they had.
func (r *rewriter) finish() {
	names := ir.Array{}
	var results []*ir.Value
	for i, name := range states.OutputNames(r.fn, len(r.results)) {
		if r.results[i] != nil {
			names = append(names, ir.Text(name))
			results = append(results, r.results[i])
		}
	}
	r.fn.Attrs = r.fn.Attrs.With(ir.AttrOutputs, names)
	r.fn.Result = nil
	r.fn.Body.Result = ir.NewTuple(results...)
	r.fn.Body.Bindings = append(r.first, r.fn.Body.Bindings...)
}
