package verify

import (
	"errors"
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// maxLoopSteps bounds the steps that one replay takes inside loops, and so its time.
const maxLoopSteps = 1 << 24

// A loop is a step that repeats others. Its time comes after theirs. The places that they define
// are new at each iteration.
type loop struct {
	span       ir.Span
	index      string
	count      types.Dim
	steps      []step
	breaks     bool // Whether it has a vm.break: see break.go.
	begin, end int  // The times of its steps are in (begin, end].
	first, own int  // The id of the first place that it defines, and how many it does.
}

func (t *tracer) loop(v *ir.Value, e *ir.Loop) error {
	for _, inner := range e.Body.Bindings {
		if err := t.mayRepeat(inner); err != nil {
			return err
		}
	}
	index, _ := e.Index.Symbol()
	breaks, err := checkBreaks(v, e, index)
	if err != nil {
		return err
	}
	l := &loop{span: v.Span, index: index, count: e.Count, breaks: breaks, begin: t.time, first: t.places}
	outer := t.steps
	holders := len(t.holders)
	t.steps, t.lets[index] = nil, true
	t.loops++
	if _, err := t.block(e.Body); err != nil {
		return err
	}
	t.loops--
	l.steps = t.steps
	l.end = t.time
	l.own = t.places - l.first
	t.steps = outer
	l.outlive(l.steps)
	for _, p := range t.holders[holders:] { // There may be no iteration at all.
		p.holds = false
	}
	t.holders = t.holders[:holders]
	t.add(l)
	return nil
}

// mayRepeat refuses a binding that a replay could not follow from one iteration to the next.
func (t *tracer) mayRepeat(v *ir.Value) error {
	ok := false
	switch e := v.Expr.(type) {
	case *ir.Apply:
		if isKill(v) && t.locals[v.Args[0]] != nil {
			return v.Span.Errorf("%s is killed at each iteration of the loop", name(v.Args[0]))
		}
		ok = !ir.ShapeBind.Is(v)
	case *ir.Function:
		ok = e.Attrs.Flag(ir.AttrPrimitive)
	case ir.Alias, ir.Project, *ir.Loop:
		ok = true
	}
	if !ok || v.Annotation != nil {
		return v.Span.Errorf("a loop holds only operators, kernels and loops: no branch, call or annotation, and no size that depends on data")
	}
	return nil
}

// outlive keeps what the steps read from outside needed until the last iteration has ended.
func (l *loop) outlive(steps []step) {
	for _, s := range steps {
		switch s := s.(type) {
		case *loop:
			l.outlive(s.steps)
		case *access:
			for _, in := range s.reads {
				if in.from.id < l.first {
					in.from.lastRead = max(in.from.lastRead, l.end+1)
				}
			}
		}
	}
}

func (l *loop) replay(r *replay) error {
	defer func() { r.time = l.end + 1 }()
	if l.breaks {
		return l.replayUntilBreak(r)
	}
	count, known, err := r.eval(l.count)
	if err != nil {
		return l.span.Errorf("the count of the loop: %w", err)
	}
	if !known {
		delete(r.lets, l.index)
		if err := l.iteration(r); !errors.Is(err, errStopped) {
			return err
		}
		return nil
	}
	length := int64(len(l.steps) + 1)
	if count > (maxLoopSteps-r.repeated)/length {
		return l.span.Errorf("a loop of %d iterations is too long to verify: the limit is %d steps in all", count, maxLoopSteps)
	}
	r.repeated += max(count, 0) * length
	for i := range count {
		r.lets[l.index] = i
		if r.sets.Budget < math.MaxInt32 {
			r.sets.Budget += int(length) * stepBudget
		}
		if err := l.iteration(r); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) iteration(r *replay) error {
	own := r.slots[l.first:][:l.own]
	axes := len(r.axes)
	clear(own)
	r.time = l.begin
	if err := r.block(l.steps); err != nil {
		return err
	}
	for i := range own {
		if s := &own[i]; s.indexed {
			store := &r.slots[s.entry.holder.store.id]
			store.holders = store.holders.visit(s.lo, s.hi, l.end, func(*place) {})
		}
	}
	r.axes = r.axes[:axes]
	return nil
}
