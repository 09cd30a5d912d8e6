package admission

import (
	"context"
	"errors"

	"github.com/tenon/tenon/vm"
)

// ErrClosed is the error of a run whose slot or pool has been closed.
var ErrClosed = errors.New("the program has been closed")

// An Executable is a loaded VM program that several holders share. It is closed with its last reference.
type Executable interface {
	Program() *vm.Program
	// Retain adds a reference, and Release gives one up.
	Retain()
	Release() error
	// Retired reports whether the executable's owner has dropped it, so that slots should too.
	Retired() bool
}

// A Request is one run.
type Request struct {
	// Executable is what to run. The caller holds a reference to it until the run has ended.
	Executable Executable
	// LeastBytes is the arena that the run is certain to need. It matters only under a cap.
	LeastBytes int64
	Call       vm.Call
	// Drive, unless it is nil, is called in place of the machine's Run, as it is to profile it.
	Drive func(*vm.Machine, vm.Call) error
}

// repeatable reports whether the run can be started again without anyone outside it noticing.
func (r *Request) repeatable() bool {
	return r.Call.Infeed == nil && r.Call.Outfeed == nil && r.Call.Group == nil
}

// Run waits until there is room for a request, and carries it out in the given slot or, if that is nil,
// in a shared one. Only one run at a time may name a slot.
func (p *Pool) Run(ctx context.Context, own *Slot, r Request) error {
	c := claim{slot: own, need: r.LeastBytes}
	for {
		s, err := p.admit(ctx, c)
		if err != nil {
			return err
		}
		beganEmpty := s.HeldBytes() == 0
		err = s.run(ctx, r)
		refused := s.refused
		if failure := p.release(s); failure != nil {
			return errors.Join(err, failure)
		}
		if refused == 0 || !r.repeatable() {
			return err
		}
		// An arena that began with the leftovers of other runs might have been large enough without them.
		most := p.mostForRun()
		if beganEmpty && refused > most {
			return err
		}
		c.need = min(refused, most)
		c.retry = true
	}
}
