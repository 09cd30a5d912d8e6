package tenon

import "github.com/tenon/tenon/collective"

// WithGroup makes the program one rank of a group, whose other ranks run it too, each with its own
// inputs and weights. Without it, a program that has collectives is a group of one.
//
// Each run is a step of the executor, so runs may not overlap. One that fails, for any reason, ends
// the group, and the other ranks get its error. The caller closes the executor after the program, and
// calls [collective.Executor.Abort] if it gives up outside a run, as when loading fails.
func WithGroup(rank *collective.Executor) Option {
	return func(c *config) { c.group, c.ranks = rank, rank.Size() }
}

// WithRanks compiles the program for a group of n ranks without joining one, so that it can be
// checked, lowered or measured.
func WithRanks(n int) Option { return func(c *config) { c.group, c.ranks = nil, n } }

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
