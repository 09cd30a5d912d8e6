package planning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/backend"
)

// A LimitError reports that no plan was found within an arena limit. It wraps [backend.ErrOutOfMemory].
type LimitError struct {
	Limit int64
	Least int64    // The smallest arena that was reached, which is a limit that can be met.
	Peak  []Buffer // What is live at the peak of that arena, largest first.
}

// NewLimitError returns the error for a limit, given the smallest plan that was found. It reorders r.Buffers.
func NewLimitError(limit int64, r *Report) *LimitError {
	changes := map[int]int64{}
	for _, b := range r.Buffers {
		changes[b.Lower] += b.Size
		changes[b.Upper] -= b.Size
	}
	step := 0
	for live := changes[0]; live < r.LowerBoundBytes; live += changes[step] {
		step++
	}
	peak := slices.DeleteFunc(r.Buffers, func(b Buffer) bool { return step < b.Lower || step >= b.Upper })
	slices.SortStableFunc(peak, func(a, b Buffer) int { return cmp.Compare(b.Size, a.Size) })
	return &LimitError{limit, r.ArenaBytes, peak}
}

func (e *LimitError) Error() string {
	const listed = 6
	var text strings.Builder
	fmt.Fprintf(&text, "the arena limit of %d bytes cannot be met: the smallest arena within reach is %d bytes, set by", e.Limit, e.Least)
	for _, b := range e.Peak[:min(len(e.Peak), listed)] {
		fmt.Fprintf(&text, "\n  %d bytes: %s from %s", b.Size, strings.TrimSpace(b.Name+" "+b.Type), b.Source)
	}
	if len(e.Peak) > listed {
		fmt.Fprintf(&text, "\n  and %d smaller values", len(e.Peak)-listed)
	}
	return text.String()
}

func (e *LimitError) Unwrap() error { return backend.ErrOutOfMemory }
