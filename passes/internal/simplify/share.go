package simplify

import (
	"reflect"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
)

// ShareValues returns a rule that reuses an earlier binding of the same expression. It is the last
// of its set, since it assumes that a binding which it does not replace is added.
func ShareValues() ir.Rule {
	// An operand is a value or, since equal literals need not be one value, a scalar.
	type operand struct {
		value   *ir.Value
		literal tensor.Scalar
	}
	type key struct {
		op   *ir.Operator
		args [4]operand
	}
	type binding struct {
		value *ir.Value
		block *ir.Block
	}
	const maxCandidates = 16 // That differ only in their attributes.
	seen := map[key][]binding{}
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		k := key{op: v.Operator()}
		if !match.IsPure(v) || len(v.Args) > len(k.args) {
			return nil
		}
		for i, arg := range v.Args {
			if c, ok := arg.Expr.(ir.Const); ok && arg.Rank() == 0 {
				k.args[i].literal = c.Tensor.At(0)
			} else {
				k.args[i].value = arg
			}
		}
		for _, earlier := range seen[k] {
			if b.Within(earlier.block) && reflect.DeepEqual(earlier.value.Expr.(*ir.Apply).Attrs, v.Expr.(*ir.Apply).Attrs) {
				return earlier.value
			}
		}
		recent := seen[k][max(len(seen[k])-maxCandidates, 0):]
		seen[k] = append(recent, binding{v, b.Current()})
		return nil
	}
}
