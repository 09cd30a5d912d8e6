package tenon

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/vm"
)

// A request is what one run is given.
type request struct {
	inputs, outputs Values
	infeed, outfeed *transfer.Queue
	instead         func(*vm.Machine, vm.Call) error // Called in place of the machine's Run, unless nil.
}

// run carries out a request in a runner's seat or, if that is nil, in any other.
func (p *Program) run(ctx context.Context, own *seat, q request) error {
	return p.config.step(func() (err error) {
		if err := p.checkInputs(q.inputs); err != nil {
			return err
		}
		v := p.pool.evictedVariant(own, q.inputs)
		if v == nil {
			if v, err = p.variantFor(ctx, q.inputs); err != nil {
				return err
			}
		}
		if v, err = p.within(ctx, v, q.inputs); err != nil {
			return err
		}
		err = p.runVariant(ctx, own, v, q)
		if failure := v.release(); failure != nil {
			return errors.Join(err, failure)
		}
		return err
	})
}

// runVariant starts again, with a larger claim, each time that a run gives way to another. That is
// safe unless it has spoken to a queue or to a group.
func (p *Program) runVariant(ctx context.Context, own *seat, v *variant, q request) error {
	c := claim{seat: own, need: p.pool.leastBytes(v, q.inputs)}
	for {
		s, err := p.pool.admit(ctx, c)
		if err != nil {
			return err
		}
		fresh := s.workspace.HeldBytes() == 0
		err = s.run(ctx, v, q, p.config)
		wanted := s.wanted
		if failure := p.pool.release(s); failure != nil {
			return errors.Join(err, failure)
		}
		repeatable := q.infeed == nil && q.outfeed == nil && p.config.group == nil
		if wanted == 0 || !repeatable || fresh && wanted > p.pool.cap {
			return err
		}
		c.need, c.again = min(wanted, p.pool.cap), true
	}
}

// A seat is all that one run at a time needs: an arena, and a machine for each variant.
type seat struct {
	life context.Context // Ends when its runner or its program is closed.
	end  context.CancelCauseFunc

	workspace vm.Workspace
	machines  []machine
	sink      sink

	// The rest is the pool's.
	shared    bool            // Whether it belongs to no runner.
	user      context.Context // That of the run in progress, or nil.
	allowance int64           // What that run may hold.
	wanted    int64           // What it would have held, if it has been refused.
}

type machine struct {
	*vm.Machine
	variant *variant
	detach  func() bool // From the seat's life.
}

func (s *seat) run(ctx context.Context, v *variant, q request, c *config) error {
	m, err := s.machineFor(v)
	if err != nil {
		return err
	}
	defer s.sink.reset()
	s.sink.begin(ctx, v, q.inputs, q.outputs)
	call := vm.Call{Inputs: s.sink.inputs, Outputs: &s.sink, Infeed: q.infeed, Outfeed: q.outfeed, Group: c.group}
	if q.instead != nil {
		return q.instead(m, call)
	}
	return m.Run(ctx, call)
}

func (s *seat) machineFor(v *variant) (*vm.Machine, error) {
	for _, m := range s.machines {
		if m.variant == v {
			return m.Machine, nil
		}
	}
	if err := s.dropMachines(func(v *variant) bool { return v.evicted.Load() }); err != nil {
		return nil, err
	}
	m, err := v.program.NewMachine(&s.workspace)
	if err != nil {
		return nil, err
	}
	v.refs.Add(1)
	s.machines = append(s.machines, machine{m, v, context.AfterFunc(s.life, func() { m.Stop(ErrClosed) })})
	return m, nil
}

func (s *seat) dropMachines(unwanted func(*variant) bool) (err error) {
	s.machines = slices.DeleteFunc(s.machines, func(m machine) bool {
		drop := unwanted(m.variant)
		if drop {
			m.detach()
			err = errors.Join(err, m.Close(), m.variant.release())
		}
		return drop
	})
	return err
}

// empty gives back all that s holds. It can still be used.
func (s *seat) empty() error {
	return errors.Join(s.dropMachines(func(*variant) bool { return true }), s.workspace.Trim())
}
