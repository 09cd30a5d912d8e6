package tenon

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tenon/tenon/vm"
)

// A KernelTime is what one kernel of a program has taken, at one set of shapes.
type KernelTime struct {
	Source    string  // Its node in a model, or its place in text.
	Operators string  // Those that are fused in it.
	Launch    string  // The implementation that the device chose.
	Shapes    [][]int // Of its operands, and then of its result.
	Calls     int
	Time      time.Duration // Of all the calls.
	Flops     int64         // Of one call.
	Bytes     int64         // That one call's operands and result span.
}

// Profile runs the program n times, and returns how long each of its kernels took, slowest first.
// The strings are for people, and may change between releases.
func (r *Runner) Profile(ctx context.Context, inputs Values, n int) ([]KernelTime, error) {
	if n < 1 {
		return nil, fmt.Errorf("a profile needs at least one run, but %d were asked for", n)
	}
	var samples []vm.Sample
	profile := func(m *vm.Machine, call vm.Call) (err error) {
		samples, err = m.Profile(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = m.Run(ctx, call)
			}
			return err
		})
		return err
	}
	if err := r.run(ctx, request{inputs: inputs, outputs: Values{}, drive: profile}); err != nil {
		return nil, err
	}
	times := make([]KernelTime, len(samples))
	for i, s := range samples {
		times[i] = KernelTime{cmp.Or(s.Span.Node, s.Span.String()), s.Operators, s.Launch, s.Shapes, s.Calls, s.Time, s.Flops, s.Bytes}
	}
	slices.SortStableFunc(times, func(a, b KernelTime) int { return cmp.Compare(b.Time, a.Time) })
	return times, nil
}
