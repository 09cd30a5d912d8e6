package solver

import "fmt"

// The limits on a type that the [Solver] will look at, as it would be written out. Without them,
// a short chain of pairs of pairs would take for ever.
const (
	maxParts = 1 << 17
	maxDepth = 1 << 11
)

// ErrTooLarge reports a type that is past the limits.
var ErrTooLarge = fmt.Errorf("the type is too large: the limits are %d parts and %d levels of nesting", maxParts, maxDepth)

// A budget counts the parts that one walk over a type has visited.
type budget int

func (b *budget) spend(depth int) error {
	*b++
	if *b > maxParts || depth > maxDepth {
		return ErrTooLarge
	}
	return nil
}
