// Package selftest holds a fixed table of kernel calls, and checks a device's
// answers to them against [kernel.Reference].
//
// The tables in cases_*.go write each case as a spec, which gives a family, its
// operands and an epilogue. To run a case, the package lays all of its buffers
// out in one allocation, called an image, with guard bytes between them. It
// runs the device on one copy of the image and the reference on another, and
// compares the two.
//
// The image is first filled with bytes that read as NaN, so a kernel that reads
// what it should not gives a wrong answer. Every byte outside the result's
// elements and the scratch must come back as it was.
package selftest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// A Case is a kernel, a call of it and the data to call it with.
type Case struct {
	Name   string // It begins with the name of the family.
	Kernel *kernel.Kernel
	Call   kernel.Call // Already broadcast.
	spec   spec
}

// Cases returns the table, which is the same each time.
func Cases() []Case {
	specs := slices.Concat(scalarCases(), mapCases(), reduceCases(), matMulCases(), convCases(), poolCases(),
		normCases(), attentionCases(), narrowCases(), resampleCases(), gatherCases(), scatterCases(), rowCases(), packCases(),
		recurrentCases(), forestCases(), blockCases(), fourierCases(), nonzeroCases(), suppressCases(), regionCases())
	cases := make([]Case, len(specs))
	for i, s := range specs {
		cases[i] = s.build()
	}
	return cases
}

// For returns those of the cases that d must pass. It may decline one that is beyond the baseline.
func For(d backend.Device, cases []Case) []Case {
	own, baseline := backend.TargetOf(d.Describe()), backend.TargetOf(backend.Description{})
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		return own.Check(c.Kernel) != nil && baseline.Check(c.Kernel) != nil
	})
}

// A Result says how a case went.
type Result struct {
	Name   string
	Launch string // The implementation that the device chose, if it got that far.
	Err    error
}

// Run checks each case on d, and yields its result. It binds them all first, so that a device
// that compiles in the background can do so in parallel.
func Run(d backend.Device, cases []Case) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		launches := make([]backend.Launch, len(cases))
		errs := make([]error, len(cases))
		for i, c := range cases {
			launches[i], errs[i] = d.Bind(c.Kernel, c.Call)
		}
		for i, c := range cases {
			r := Result{Name: c.Name, Err: errs[i]}
			if r.Err == nil {
				r.Launch = launches[i].String()
				r.Err = c.check(d, launches[i])
			}
			if !yield(r) {
				return
			}
		}
	}
}

func (c *Case) check(d backend.Device, l backend.Launch) error {
	scratch, err := c.scratch(d)
	if err != nil {
		return err
	}
	want := c.newImage(scratch)
	got := slices.Clone(want.bytes)
	failure, err := launch(d, l, got, want.buffers)
	if err != nil {
		return err
	}
	expected := kernel.Reference(c.Kernel, c.Call, want.operands(), want.result())
	if err := sameFailure(failure, expected); err != nil {
		return err
	}
	if expected == nil {
		if err := c.compareElements(want, got); err != nil {
			return err
		}
	}
	return c.compareTheRest(want, got)
}

// scratch returns the bytes of scratch that the compiler would set aside. Like
// the compiler, it asks the device with the operands' shapes before they are
// broadcast.
func (c *Case) scratch(d backend.Device) (int, error) {
	shapes := make([]types.Shape, len(c.spec.operands))
	for i, o := range c.spec.operands {
		shapes[i] = types.Ints(o.shape...)
	}
	size, err := d.Scratch(c.Kernel, shapes, types.Ints(c.spec.result...)).Eval(func(name string) (int64, bool) {
		return int64(d.Describe().Threads), name == backend.Threads
	})
	return int(size), err
}

// launch runs l on a device's copy of memory, and then copies that back. It
// returns the kernel's own error as failure, and any other as err.
func launch(d backend.Device, l backend.Launch, memory []byte, parts []extent) (failure, err error) {
	whole, err := d.Alloc(len(memory), backend.Alignment)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.Free(whole)) }()
	buffers := make([]backend.Buffer, len(parts))
	for i, p := range parts {
		if buffers[i], err = whole.Sub(p.start, p.end-p.start); err != nil {
			return nil, err
		}
	}
	s, err := d.NewStream()
	if err != nil {
		return nil, err
	}
	failure = cmp.Or(s.Upload(whole, memory), s.Launch(l, buffers), s.Wait())
	if failure != nil {
		_ = s.Close() // It has nothing to add.
		return failure, d.Download(memory, whole)
	}
	return nil, errors.Join(s.Close(), d.Download(memory, whole))
}

func sameFailure(got, want error) error {
	var gotIndex, wantIndex *kernel.IndexError
	var launchErr *backend.LaunchError
	switch {
	case !errors.As(want, &wantIndex):
		return errors.Join(got, want)
	case got == nil:
		return fmt.Errorf("it did not report that %w", want)
	case !errors.As(got, &launchErr) || !errors.As(got, &gotIndex) || *gotIndex != *wantIndex:
		return fmt.Errorf("got %w, want a LaunchError that %w", got, want)
	}
	return nil
}
