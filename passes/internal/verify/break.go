package verify

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// A loop with a vm.break takes a number of iterations that depends on data, so a replay cannot take them
// all. Its body may not mention its index, and so does the same to memory each time. An iteration adds
// certain bytes to what each holder has and takes certain others away, and doing that again changes
// nothing more. So the third iteration begins as the second did, and two stand for any number.

// checkBreaks reports whether a loop has a break, and refuses it if it then mentions its index.
func checkBreaks(v *ir.Value, e *ir.Loop, index string) (breaks bool, err error) {
	if !slices.ContainsFunc(e.Body.Bindings, memory.Break.Is) {
		return false, nil
	}
	mentioned := false
	note := func(d types.Dim) types.Dim {
		for name := range d.Symbols() {
			mentioned = mentioned || name == index
		}
		return d
	}
	for inner := range e.Body.Walk() {
		types.MapDims(inner.Type, note)
		switch e := inner.Expr.(type) {
		case *ir.Apply:
			e.Attrs.MapDims(note)
		case *ir.Loop:
			note(e.Count)
		}
	}
	for use := range e.Body.Uses() {
		if d, ok := use.Expr.(ir.Dim); ok {
			note(d.Dim)
		}
	}
	if mentioned {
		return true, v.Span.Errorf("a loop with a vm.break cannot use its index, %v: count in a tensor instead", e.Index)
	}
	return true, nil
}

// replayUntilBreak replays a loop that may end anywhere. Afterwards a holder has only the bytes that it
// had at every point on the way.
func (l *loop) replayUntilBreak(r *replay) error {
	mark := len(r.undo)
	r.nesting++
	err := l.iteration(r)
	if err == nil {
		err = l.iteration(r)
	}
	r.nesting--
	if err != nil && !errors.Is(err, errStopped) { // The loop may end before the step that stops the program.
		return err
	}
	for _, c := range r.undo[mark:] {
		held := &r.slots[c.holder.id].contents
		if c.holder.id < l.first {
			*held = contents{r.sets.Intersect(held.valid, c.before.valid), held.touched && c.before.touched, either(held.damage, c.before.damage)}
		}
	}
	if r.nesting == 0 {
		r.undo = r.undo[:mark]
	}
	return r.withinBudget(l.span)
}
