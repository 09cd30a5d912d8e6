package admission

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tenon/tenon/vm"
)

// A Slot is an arena, and a machine for each executable that has run in it. It is touched only by the
// run that it has been granted to or, between runs, with its pool's mutex held.
type Slot struct {
	pool   *Pool
	shared bool            // Whether any run may borrow it.
	life   context.Context // Ends when the slot is stopped, or its pool is.
	end    context.CancelCauseFunc

	workspace vm.Workspace
	machines  []machine

	user      context.Context // That of the run in progress, or nil if the slot is idle.
	allowance int64           // The bytes that this run may hold.
	refused   int64           // The bytes that it asked for in vain, or 0.

	reserved int64
	holder   io.Closer // Of the reserved bytes, or nil.
}

// A machine holds a reference to its executable.
type machine struct {
	*vm.Machine
	executable Executable
	detach     func() bool // Stops the slot's life from being watched for this machine.
}

// HeldBytes returns the size of the slot's arena. It may be called during a run.
func (s *Slot) HeldBytes() int64 { return s.workspace.HeldBytes() }

// Stop ends the run in progress, and every later one, with [ErrClosed].
func (s *Slot) Stop() { s.end(ErrClosed) }

// AfterStop is [context.AfterFunc] for the stopping of the slot or of its pool.
func (s *Slot) AfterStop(f func()) (cancel func() bool) { return context.AfterFunc(s.life, f) }

// Trim gives back the arena and the machines of a slot that is idle. It can still be used.
func (s *Slot) Trim() error {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.empty()
}

// Close removes a slot that is idle from its pool. It may follow the pool's own closing.
func (s *Slot) Close() error {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	defer s.pool.wake()
	return s.pool.discard(s)
}

func (s *Slot) run(ctx context.Context, r Request) error {
	m, err := s.machineFor(r.Executable)
	if err != nil {
		return err
	}
	if r.Drive != nil {
		return r.Drive(m, r.Call)
	}
	return m.Run(ctx, r.Call)
}

func (s *Slot) machineFor(e Executable) (*vm.Machine, error) {
	for _, m := range s.machines {
		if m.executable == e {
			return m.Machine, nil
		}
	}
	if err := s.dropMachines(Executable.Retired); err != nil {
		return nil, err
	}
	m, err := e.Program().NewMachine(&s.workspace)
	if err != nil {
		return nil, err
	}
	e.Retain()
	detach := s.AfterStop(func() { m.Stop(ErrClosed) })
	s.machines = append(s.machines, machine{m, e, detach})
	return m, nil
}

func (s *Slot) dropMachines(unwanted func(Executable) bool) (err error) {
	s.machines = slices.DeleteFunc(s.machines, func(m machine) bool {
		if !unwanted(m.executable) {
			return false
		}
		m.detach()
		err = errors.Join(err, m.Close(), m.executable.Release())
		return true
	})
	return err
}

func (s *Slot) empty() error {
	return errors.Join(s.dropMachines(func(Executable) bool { return true }), s.workspace.Trim())
}
