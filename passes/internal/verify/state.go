package verify

import (
	"slices"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// This file traces the states that are in place. The buffer of one that grows is a place whose first rows
// are written and have escaped. So a kernel may write only the rows beyond them, and may read those
// only once they are written. The buffer of any other state is read-only. The operators of package
// memory that do change a state's rows count as reads, since the VM keeps what they overwrite.

// declareStates gives a place to the buffer of each state of @main that is in place.
func (t *tracer) declareStates() error {
	if t.def == nil || t.def.Name != ir.Main {
		return nil
	}
	list, err := states.Of(t.def)
	if err != nil {
		return err
	}
	if len(list) > 0 && mentionsMain(t.module) {
		return t.def.Span.Errorf("@main cannot have state, since the program itself calls it")
	}
	t.states = map[*place]states.State{}
	for _, s := range list {
		if !s.InPlace {
			continue
		}
		param := t.def.Fn.Params[s.Param]
		width := int64(param.DType().Size())
		buffer := t.define(place{kind: whole, def: param, shape: param.Shape(), width: width, readOnly: !s.Grows()})
		t.locals[param].places = []*place{buffer}
		t.states[buffer] = s
		if s.Grows() {
			t.holdRows(buffer, s.Type.Shape)
		}
	}
	return nil
}

// holdRows makes the first rows of a buffer written, and keeps them from being written again.
func (t *tracer) holdRows(buffer *place, shape types.Shape) {
	rows := t.define(place{kind: view, def: buffer.def, parent: buffer, width: buffer.width, shape: shape, strides: buffer.shape.Strides()})
	buffer.lastWrite = t.time + 1
	t.add(&access{span: buffer.def.Span, writes: []write{{place: rows}}})
	t.escape(buffer.def, []*place{rows})
}

// onState traces an operator on a state, which gives its first operand.
func (t *tracer) onState(v *ir.Value) (value, error) {
	operand := t.valueOf(v.Args[0])
	t.read(v.Span, t.appendPlaces(nil, v.Args...))
	if operand.outside() && t.awaitsLowering(v.Args[0]) {
		return value{}, nil
	}
	if len(operand.places) != 1 || !t.isState(operand.places[0].root) {
		return value{}, v.Span.Errorf("%s must be a view of a state that is in place", name(v.Args[0]))
	}
	if !memory.StateKeep.Is(v) {
		return operand, nil
	}
	if !t.showsFirstRows(operand.places[0]) {
		return value{}, v.Span.Errorf("%s must be the first rows of its state's buffer, in their order", name(v.Args[0]))
	}
	return value{}, nil
}

// awaitsLowering reports whether v is the result of an ordinary operator, which has no place yet.
func (t *tracer) awaitsLowering(v *ir.Value) bool {
	return len(t.states) > 0 && v.Operator() != nil && !match.InDialect(v)
}

func (t *tracer) isState(p *place) bool {
	_, ok := t.states[p]
	return ok
}

// showsFirstRows reports whether p begins where its state's buffer does, and has the same strides. The VM
// compares their extents.
func (t *tracer) showsFirstRows(p *place) bool {
	buffer := p.root
	if p == buffer {
		return true
	}
	if p.parent != buffer || !p.offset.Is(0) || len(p.shape) != len(buffer.shape) {
		return false
	}
	strides := buffer.shape.Strides()
	for axis, extent := range p.shape {
		if extent.Is(1) {
			strides[axis] = p.strides[axis]
		}
	}
	return slices.Equal(p.strides, strides)
}
