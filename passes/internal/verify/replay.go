package verify

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/verify/internal/byteset"
	"github.com/tenon/tenon/types"
)

// A step is one entry of a trace: a [place], an [access], a [signature], a [scratchCheck], a [branch],
// a [loop], a [let] or a [check].
type step interface {
	replay(r *replay) error
}

// errStopped is the result of a step at which the program itself stops with an error, so that
// the rest of its block does not run.
var errStopped = errors.New("the program stops here")

// A replay runs a trace with the symbols that are known.
type replay struct {
	trace  *trace
	symbol func(name string) (int64, bool)
	lookup func(name string) (int64, bool) // r.resolve, made once.
	lets   map[string]int64

	missing  bool // Whether a symbol had no value in what is being evaluated.
	sampling bool // Whether the symbols have made-up values.
	skipped  bool // Whether any step has been passed over.

	repeated int64 // The steps that its loops take.

	time    int
	slots   []slot // By the id of a place.
	axes    []axis // Backs the slots' lists.
	sets    byteset.Calculator
	nesting int      // The number of branches around the current step.
	undo    []change // The contents from before each change made inside a branch.
}

// A slot is what a replay knows of a place.
type slot struct {
	geometry
	contents

	reached bool   // Whether it is defined on a path that does not stop first.
	entry   entry  // Its entry in its store's index, as a holder.
	indexed bool   // Whether that has been added.
	holders *entry // The index of a store.
	vague   bool   // Whether the family of a root has been written at an unknown position.
}

// The budget for set arithmetic is far more than views with related strides need.
const (
	baseBudget = 1 << 20
	stepBudget = 1 << 10
)

func newReplay(t *trace, symbol func(string) (int64, bool)) *replay {
	r := &replay{trace: t, symbol: symbol, slots: make([]slot, t.places), lets: make(map[string]int64, len(t.lets))}
	r.lookup = r.resolve
	r.axes = make([]axis, 0, t.places)
	r.sets.Budget = baseBudget + min(t.time, baseBudget)*stepBudget
	return r
}

func (r *replay) run() error {
	if err := r.block(r.trace.steps); !errors.Is(err, errStopped) {
		return err
	}
	return nil
}

func (r *replay) block(steps []step) error {
	for _, s := range steps {
		r.time++
		if err := s.replay(r); err != nil {
			r.skipped = true
			return err
		}
	}
	return nil
}

// resolve notes a symbol that has no value, and lets evaluation go on, which costs less than an error.
func (r *replay) resolve(symbol string) (int64, bool) {
	n, ok := r.lets[symbol]
	if !ok && !r.trace.keyed[symbol] { // Under such a name the VM may hold the value of another definition.
		n, ok = r.symbol(symbol)
	}
	r.missing = r.missing || !ok
	return n, true
}

// eval returns the value of d, if its symbols are known.
func (r *replay) eval(d types.Dim) (n int64, known bool, err error) {
	if n, ok := d.Const(); ok {
		return n, true, nil
	}
	r.missing = false
	n, err = d.Eval(r.lookup)
	if r.missing {
		return 0, false, nil
	}
	return n, err == nil, err
}

func (r *replay) knows(d types.Dim) bool {
	_, known, _ := r.eval(d)
	return known
}

// A let gives a symbol the value of a dimension, as shape.let does. A replay evaluates it for itself,
// since the VM may not have come to it yet.
type let struct {
	symbol string
	dim    types.Dim
	def    *ir.Value
}

func (l *let) replay(r *replay) error {
	switch n, known, err := r.eval(l.dim); {
	case err != nil:
		return l.def.Span.Errorf("%v: %w", types.Sym(l.symbol), err)
	case !known:
		delete(r.lets, l.symbol)
	case n < 0:
		return errStopped
	default:
		r.lets[l.symbol] = n
	}
	return nil
}

// A check is an application of shape.check. What follows one that fails need not make sense: it
// may be an arm that is not meant for these sizes.
type check ir.Condition

func (c *check) replay(r *replay) error {
	left, leftKnown, _ := r.eval(c.Left) // An overflow is the VM's to report, and excuses nothing.
	right, rightKnown, _ := r.eval(c.Right)
	if leftKnown && rightKnown {
		if holds, _ := (ir.Condition{Left: types.Int(left), Test: c.Test, Right: types.Int(right)}).Decide(); !holds {
			return errStopped
		}
	}
	return nil
}

// A branch is an if or a match. Its time comes after those of its arms.
type branch struct {
	span ir.Span
	arms []*arm
}

// A change is what a holder held before something changed that.
type change struct {
	holder *place
	before contents
}

// set changes what a holder holds.
func (r *replay) set(holder *place, c contents) {
	s := &r.slots[holder.id]
	if r.nesting > 0 {
		r.undo = append(r.undo, change{holder, s.contents})
	}
	s.contents = c
}

// An outcome is what an arm that runs to its end leaves in the holders that it changes.
type outcome struct {
	*arm
	changed map[*place]contents
}

func (b *branch) replay(r *replay) error {
	var outcomes []outcome
	var holders []*place
	for _, a := range b.arms {
		mark := len(r.undo)
		r.time = a.begin
		r.nesting++
		err := r.block(a.steps)
		if err != nil && !errors.Is(err, errStopped) {
			return err
		}
		r.time = a.end + 1
		r.nesting--
		o := outcome{a, map[*place]contents{}}
		for _, c := range slices.Backward(r.undo[mark:]) {
			s := &r.slots[c.holder.id]
			if _, seen := o.changed[c.holder]; !seen && err == nil && c.holder.neededAfter(r.time) {
				o.changed[c.holder] = s.contents
				holders = append(holders, c.holder)
			}
			s.contents = c.before
		}
		r.undo = r.undo[:mark]
		if err == nil {
			outcomes = append(outcomes, o)
		}
	}
	if outcomes == nil {
		return errStopped
	}
	merged := make([]contents, len(holders))
	for i, holder := range holders {
		merged[i] = r.merge(holder, outcomes)
	}
	for i, holder := range holders {
		r.set(holder, merged[i])
	}
	return r.withinBudget(b.span)
}

// merge returns what a holder holds on every path through a branch on which it exists.
func (r *replay) merge(holder *place, outcomes []outcome) (merged contents) {
	for i, o := range outcomes {
		c, changed := o.changed[holder]
		if !changed {
			c = r.slots[holder.id].contents
		}
		switch {
		case o.begin < holder.born && holder.born <= o.end:
			return c
		case i == 0:
			merged = c
		default:
			merged = contents{r.sets.Intersect(merged.valid, c.valid), merged.touched && c.touched, either(merged.damage, c.damage)}
		}
	}
	return merged
}

// neededAfter reports whether the contents of a holder can matter after a time.
func (p *place) neededAfter(time int) bool { return p.lastRead > time }

func (r *replay) withinBudget(at ir.Span) error {
	if r.sets.Budget < 0 {
		return at.Errorf("the strides of the views here have too little in common for their overlap to be verified")
	}
	return nil
}
