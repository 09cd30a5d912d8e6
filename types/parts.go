package types

import (
	"fmt"
	"slices"
)

// The limits on a type that the [Solver] will look at, as it would be written out. Without them,
// a short chain of pairs of pairs would take for ever.
const (
	maxParts = 1 << 17
	maxDepth = 1 << 11
)

// ErrTooLarge reports a type that is past the limits.
var ErrTooLarge = fmt.Errorf("the type is too large: the limits are %d parts and %d levels of nesting", maxParts, maxDepth)

// Parts returns the types that nest directly in t, which the caller must not change. The last
// part of a function is its result.
func Parts(t Type) []Type {
	switch t := t.(type) {
	case Tuple:
		return t
	case Function:
		return append(slices.Clip(t.Params), t.Result)
	case Ref:
		return []Type{t.Elem}
	case Named:
		return t.Args
	}
	return nil
}

// MapParts returns t with f applied to each of its [Parts].
func MapParts(t Type, f func(Type) Type) Type {
	parts := slices.Clone(Parts(t))
	for i, part := range parts {
		parts[i] = f(part)
	}
	switch t := t.(type) {
	case Tuple:
		return Tuple(parts)
	case Function:
		last := len(t.Params)
		return Function{t.TypeParams, parts[:last:last], parts[last]}
	case Ref:
		return Ref{parts[0]}
	case Named:
		return Named{t.Name, parts}
	}
	return t
}

// A budget counts the parts that one walk over a type has visited.
type budget int

func (b *budget) spend(depth int) error {
	*b++
	if *b > maxParts || depth > maxDepth {
		return ErrTooLarge
	}
	return nil
}
