package match

import (
	"slices"

	"github.com/tenon/tenon/ir"
)

// Substituted returns a copy of operands in which values are replaced, inside tuples too.
func Substituted(operands []*ir.Value, replacements map[*ir.Value]*ir.Value) []*ir.Value {
	operands = slices.Clone(operands)
	for i, v := range operands {
		if replacement, ok := replacements[v]; ok {
			operands[i] = replacement
		} else if v.Expr == (ir.Tuple{}) {
			operands[i] = ir.NewTuple(Substituted(v.Args, replacements)...)
		}
	}
	return operands
}

// Reapply applies the operator of v, with its attributes, to other operands.
func Reapply(b *ir.Builder, v *ir.Value, args ...*ir.Value) *ir.Value {
	return b.Apply(v.Expr.(*ir.Apply), args...)
}
