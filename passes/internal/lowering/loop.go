package lowering

import (
	"math"
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// The methods in this file lower a [tailLoop] to a `for` in its caller, which is planned with the rest:
//
//	copy each initial value to a buffer of its own
//	for (i < 9223372036854775807) {
//	  test...
//	  vm.break(%condition, when=False)
//	  step...
//	  copy each next value to its buffer, unless its kernel has written it there
//	};
//	exit...

// carryIn makes a destination the buffer of a loop's parameter, if v is the last value of that
// parameter. It reports whether it did.
func (s destinationSweep) carryIn(v *ir.Value, destination *location) bool {
	field, projects := v.Expr.(ir.Project)
	if !projects || s.loops[v.Args[0]] == nil || !destination.IsDense() {
		return false
	}
	call := v.Args[0]
	loop := s.loops[call]
	if epoch, local := s.epoch[call]; !local || epoch != s.epoch[v] || loop.exit.Result.Expr != (ir.Tuple{}) {
		return false
	}
	i := slices.Index(loop.params, loop.exit.Result.Args[field.Index])
	if i < 0 || loop.carried[i] != nil || loop.isInvariant(i) {
		return false
	}
	loop.carried[i] = destination
	return true
}

// loop gives a buffer to each parameter that changes, and finds the destinations inside the loop.
func (s destinationSweep) loop(t *tailLoop) {
	inPlace := make([]*location, len(t.params))
	for i, p := range t.params {
		if t.carried[i] == nil && !t.isInvariant(i) {
			t.carried[i] = s.fresh(p)
		}
		if first := t.initial(i); t.carried[i] != nil && s.uses()[first] == 1 && s.writesOnlyItself(first) {
			s.request(first, t.carried[i], s.epoch[t.call])
		}
		if t.mayOverwrite(s.module, i) {
			inPlace[i] = t.carried[i]
		}
	}
	s.find(t.test, nil, false)
	s.find(t.step, inPlace, false)
	s.find(t.exit, nil, false)
}

// writesOnlyItself reports whether v can take a destination, and would pass no part of it to another value.
func (s destinationSweep) writesOnlyItself(v *ir.Value) bool {
	if !ops.TensorConcat.Is(v) {
		return match.IsKernelCall(v)
	}
	for part := range v.Operands() {
		if _, local := s.epoch[part]; local && !ops.ViewBroadcast.Is(part) {
			return false
		}
	}
	return true
}

// mayOverwrite reports whether the next value of parameter i can be written over the present one. It can
// if a kernel computes it, after which nothing reads the parameter or a view of it.
func (t *tailLoop) mayOverwrite(m *ir.Module, i int) bool {
	writer := t.next(i)
	for ops.ViewReshape.Is(writer) {
		writer = writer.Args[0]
	}
	if !match.IsKernelCall(writer) || !slices.Contains(t.step.Bindings, writer) {
		return false
	}
	aliases := map[*ir.Value]bool{t.params[i]: true} // The values that may lie in the parameter's buffer.
	written := false
	for _, v := range slices.Concat(t.test.Bindings, t.step.Bindings) {
		reads := readsAny(v, aliases)
		if reads && written {
			return false
		}
		if reads && !match.IsKernelCall(v) {
			aliases[v] = true
		}
		written = written || v == writer
	}
	safe := fused.Overwritable(m, writer.Args[0].Expr.(*ir.Function))
	for j, operand := range writer.Args[1:] {
		sameElements := match.BeneathReshape(operand) == t.params[i] && slices.Equal(operand.Shape(), writer.Shape())
		if aliases[operand] && (!safe[j] || !sameElements) {
			return false
		}
	}
	return !readsAny(t.step.Result, aliases)
}

// readsAny reports whether v, or a block inside it, has an operand in a set.
func readsAny(v *ir.Value, set map[*ir.Value]bool) bool {
	for operand := range v.Operands() {
		if set[operand] {
			return true
		}
	}
	for _, block := range v.Blocks() {
		for use := range block.Uses() {
			if set[use] {
				return true
			}
		}
	}
	return false
}

// loop lowers the call that starts a loop, and returns its result.
func (l *lowerer) loop(t *tailLoop) lowered {
	for i, p := range t.params {
		initial := l.lookup(t.initial(i)).location
		if t.carried[i] != nil {
			initial = l.put(initial, t.carried[i])
		}
		l.values[p] = lowered{location: l.on(initial, "")}
	}
	body := l.Block(func() *ir.Value {
		condition := l.inline(t.test)
		memory.Break.Call(l.Builder, memory.BreakAttrs{When: t.exitsOn}, l.export(condition))
		l.advance(t, l.inline(t.step).fields)
		return ir.NewTuple()
	})
	l.Span = t.call.Span
	l.Emit(&ir.Loop{Index: l.Fresh(), Count: types.Int(math.MaxInt), Body: body}, types.Unit)
	return l.inline(t.exit)
}

// advance copies the next values to the buffers of the parameters. One that lies in such a buffer already,
// as when two parameters change places, is first copied out of the way.
func (l *lowerer) advance(t *tailLoop, next []lowered) {
	sources := make([]*location, len(next))
	for i, to := range t.carried {
		from := next[i].location
		inBuffer := func(s *location) bool { return s != nil && s.buffer == from.buffer }
		if to != nil && !to.holds(from) && slices.ContainsFunc(t.carried, inBuffer) {
			from = l.put(from, like(from, ""))
		}
		sources[i] = from
	}
	for i, to := range t.carried {
		if to != nil {
			l.put(sources[i], to)
		}
	}
}
