package lowering

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
)

// This file lowers the states that package inplace has put in place. Every value of such a state's
// chain is a view of the state's buffer.

// noteChains records the values that lead from a state's buffer to a state.keep.
func (d *destinations) noteChains(body *ir.Block) {
	for _, keep := range body.Bindings {
		if !memory.StateKeep.Is(keep) {
			continue
		}
		for v := keep.Args[0]; memory.OnState(v) || match.IsView(v) || ops.TensorConcat.Is(v); {
			d.inState[v] = true
			for first := range v.Operands() {
				v = first
				break
			}
		}
	}
}

// appendRows lowers a concatenation whose first part is a state. It copies the other parts to the rows
// that follow.
func (l *lowerer) appendRows(v *ir.Value) *location {
	a, _ := ops.TensorConcat.Match(v)
	parts := l.unpack(l.lookup(v.Args[0])).fields
	state := parts[0].location
	all := strided.Layout{Offset: state.Offset, Shape: v.Shape(), Strides: state.Strides}
	begin := state.Shape[a.Axis]
	for _, part := range parts[1:] {
		rows := part.Shape[a.Axis]
		l.put(part.location, &location{buffer: state.buffer, Layout: all.Slice(a.Axis, begin, rows, 1)})
		begin = begin.Add(rows)
	}
	return &location{buffer: state.buffer, Layout: all}
}

// onState lowers an operator on a state. Its operands may have any strides, and it leaves the state
// where it is.
func (l *lowerer) onState(v *ir.Value) lowered {
	state := l.lookup(v.Args[0])
	for i, arg := range v.Args {
		v.Args[i] = l.tensor(l.on(l.lookup(arg).location, ""))
	}
	l.Apply(v.Expr.(*ir.Apply), v.Args...)
	if memory.StateKeep.Is(v) {
		return lowered{other: ir.NewTuple()}
	}
	return state
}
