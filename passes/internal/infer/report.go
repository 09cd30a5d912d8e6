package infer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/infer/solver"
	"github.com/tenon/tenon/types"
)

const (
	maxErrors     = 20  // Reported by one run.
	maxFaults     = 200 // Found, before a round stops looking for more that are not about what is missing.
	maxTypeLength = 400 // Of a type in a message, in characters.
)

// A report collects the faults of a round.
type report struct {
	faults  []*fault
	missing map[string]*fault // The faults that are reported once, however often they recur.
	stopped bool              // A type was too large, so that going on could take for ever.
}

type fault struct {
	ir.Error
	uses int // Of something that is missing; otherwise 0.
}

func (r *report) full() bool { return r.stopped || len(r.faults) >= maxFaults }

func (r *report) errorf(at ir.Span, format string, args ...any) {
	r.add(at, fmt.Errorf(format, args...))
}

// add records err, at its own place if it has one.
func (r *report) add(at ir.Span, err error) {
	if placed, ok := errors.AsType[*ir.Error](err); ok {
		at, err = placed.Span, placed.Err
	}
	if !r.full() {
		r.faults = append(r.faults, &fault{Error: ir.Error{Span: at, Err: err}})
	}
}

// lacks records a use of something that is missing. Only the first use is explained.
func (r *report) lacks(at ir.Span, what string, explain func() error) {
	f := r.missing[what]
	if f == nil {
		if r.stopped || len(r.missing) >= maxErrors {
			return
		}
		if r.missing == nil {
			r.missing = map[string]*fault{}
		}
		f = &fault{Error: ir.Error{Span: at, Err: explain()}}
		r.missing[what] = f
		r.faults = append(r.faults, f)
	}
	f.uses++
}

// stop reports a type that is too large, and ends inference.
func (r *report) stop(at ir.Span) {
	r.add(at, solver.ErrTooLarge)
	r.stopped = true
}

// err joins the faults in source order. If there are too many, those that say what is missing
// are kept first.
func (r *report) err() error {
	slices.SortStableFunc(r.faults, func(a, b *fault) int {
		return cmp.Or(cmp.Compare(a.Span.Line, b.Span.Line), cmp.Compare(a.Span.Column, b.Span.Column))
	})
	var errs []error
	var omitted *fault
	room := maxErrors - len(r.missing)
	for _, f := range r.faults {
		if f.uses == 0 {
			room--
			if room < 0 {
				omitted = cmp.Or(omitted, f)
				continue
			}
		}
		if f.uses > 1 {
			f.Err = fmt.Errorf("%w (%d uses)", f.Err, f.uses)
		}
		errs = append(errs, &f.Error)
	}
	if omitted != nil {
		errs = append(errs, omitted.Span.Errorf("too many errors: this one and others are not shown"))
	}
	return errors.Join(errs...)
}

// show returns a type for a message.
func (c *checker) show(t types.Type) string {
	t, err := c.solver.Resolve(t, nil)
	if err != nil {
		return "a very large type"
	}
	text := []rune(t.String())
	if len(text) > maxTypeLength {
		return string(text[:maxTypeLength]) + "..."
	}
	return string(text)
}

// describe returns what to call a value in a message.
func describe(v *ir.Value) string {
	switch e := v.Expr.(type) {
	case ir.Global:
		return "@" + e.Name
	case ir.Constructor:
		return e.Name
	}
	if v.Name == "" {
		return "the value"
	}
	return "%" + v.Name
}

// count returns, say, "1 field" or "2 fields".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// A complaint words the error for a value of type got where one of type want is needed.
type complaint func(want, got string) string

// agree runs [solver.Solver.Unify] or [solver.Solver.Join], and reports whether it succeeded.
func (c *checker) agree(at ir.Span, unify func(want, got types.Type) error, want, got types.Type, say complaint) bool {
	if want == nil || got == nil || c.stopped {
		return false
	}
	switch err := unify(want, got); {
	case err == nil:
		return true
	case errors.Is(err, solver.ErrTooLarge):
		c.stop(at)
	case errors.Is(err, solver.ErrInfinite):
		c.errorf(at, "%s: %w", say(c.show(want), c.show(got)), err)
	default:
		c.complain(at, want, got, say)
	}
	return false
}

// fits reports whether the extents of got could be those of want, with which it has unified.
func (c *checker) fits(at ir.Span, want, got types.Type, say complaint) bool {
	if differ(want, got, c.solver.Head) {
		c.complain(at, want, got, say)
		return false
	}
	return true
}

// accept reports whether a value of type got can be used as one of type want.
func (c *checker) accept(at ir.Span, want, got types.Type, say complaint) bool {
	return c.agree(at, c.solver.Unify, want, got, say) && c.fits(at, want, got, say)
}

func (c *checker) complain(at ir.Span, want, got types.Type, say complaint) {
	if !c.full() {
		c.add(at, errors.New(say(c.show(want), c.show(got))))
	}
}

// must is the complaint that something has the wrong type.
func must(what string) complaint {
	return func(want, got string) string { return fmt.Sprintf("%s must be %s, but is %s", what, want, got) }
}
