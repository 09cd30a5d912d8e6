package tenon

import (
	"fmt"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/comm"
)

// WithGroup makes the program one rank of a group, whose other ranks run it too, each with its own
// inputs and weights. Without it, a program that has collectives is a group of one. If a launcher has
// started the process as one of several tasks, that must be asked for, by WithRanks(1).
//
// Each run is a step of the executor, so runs may not overlap. One that fails, for any reason, ends
// the group, and the other ranks get its error. The caller closes the executor after the program, and
// calls [collective.Executor.Abort] if it gives up outside a run, as when loading fails.
func WithGroup(rank *collective.Executor) Option {
	return func(c *config) {
		c.setRanks(rank.Size())
		c.group = rank
	}
}

// WithRanks compiles the program for a group of n ranks without joining one, so that it can be
// checked, lowered or measured.
func WithRanks(n int) Option { return func(c *config) { c.setRanks(n) } }

// setRanks sets the size of the group, unless n is 0, which says nothing.
func (c *config) setRanks(n int) {
	if n == 0 {
		return
	}
	if c.ranks != 0 && c.ranks != n {
		c.conflict(fmt.Errorf("the options give the group both %d ranks and %d", c.ranks, n))
	}
	c.ranks = n
}

// checkMayRunAlone refuses collectives in a process that is one of several tasks, if no option says
// what its group is. Each task would take itself for the whole group, and its results would be wrong.
func (c *config) checkMayRunAlone(m *ir.Module) error {
	task := collective.CurrentTask()
	if c.ranks != 0 || !task.HasPeers() {
		return nil
	}
	first := comm.First(m)
	if first == nil {
		return nil
	}
	return first.Span.Errorf("the program has collectives, but this process is %v, and is in no group with the other tasks\n"+
		"to form one, run it under Open MPI's mpirun (in Go, with collective.Join and WithGroup)\n"+
		"to make each task a group of one, give --ranks 1 (in Go, WithRanks(1))", task)
}

// step calls f as one step of the program's group, if it has one.
func (c *config) step(f func() error) error {
	if c.group == nil {
		return f()
	}
	if err := c.group.Begin(); err != nil {
		return err
	}
	err := f()
	c.group.End(err)
	return err
}
