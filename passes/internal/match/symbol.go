package match

import (
	"github.com/tenon/tenon/types"
)

// EachExtent pairs the extents of the tensors at the top of two types, or inside their tuples.
func EachExtent(a, b types.Type, f func(a, b types.Dim)) {
	switch a := a.(type) {
	case types.Tensor:
		if b, ok := b.(types.Tensor); ok && a.Rank() == b.Rank() {
			for i, d := range a.Shape {
				f(d, b.Shape[i])
			}
		}
	case types.Tuple:
		if b, ok := b.(types.Tuple); ok && len(a) == len(b) {
			for i := range a {
				EachExtent(a[i], b[i], f)
			}
		}
	}
}

// BareSymbols returns the symbols that are whole extents in t, as n is in (n, 2 * m). A value of that type
// can define them.
func BareSymbols(t types.Type) []string {
	var names []string
	EachExtent(t, t, func(d, _ types.Dim) {
		if name, ok := d.Symbol(); ok {
			names = append(names, name)
		}
	})
	return names
}

// IsConst reports whether d has no symbols.
func IsConst(d types.Dim) bool {
	_, ok := d.Const()
	return ok
}
