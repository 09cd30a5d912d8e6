package tenon

import (
	"fmt"
	"slices"
)

// WithOutputs makes the program give only the named outputs, in that order. Whatever only the others
// need is not computed, planned or packed. The inputs stay the same. Several such options add up, and
// the default, with no names, is every output. A compiled file keeps the outputs that it was made with.
func WithOutputs(names ...string) Option {
	return func(c *config) {
		for _, name := range names {
			if slices.Contains(c.Outputs, name) {
				c.refuse(fmt.Errorf("%w: output %q is chosen twice", ErrInput, name))
			}
			c.Outputs = append(c.Outputs, name)
		}
	}
}
