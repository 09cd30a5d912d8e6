package types

import (
	"slices"
)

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
