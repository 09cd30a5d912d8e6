package ops

import (
	"reflect"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// familyOperators gives, for the Go type of each family that [DefineFamily] has
// registered, a function that applies its operator.
var familyOperators = map[reflect.Type]func(b *ir.Builder, f kernel.Family, args []*ir.Value) *ir.Value{}

// DefineFamily registers the operator that applies the kernel family F, whose parameters are its
// attributes. Its name is the family's, after "kernel.", and its type relation is the family's
// shape rule. Call it as a package is initialised.
func DefineFamily[F kernel.Family](doc string, operands ...string) *ir.Op[F] {
	var zero F
	op := ir.Define(ir.OpDef[F]{
		Name:     "kernel." + zero.Traits().Name,
		Doc:      doc,
		Operands: operands,
		Family:   func(f F) kernel.Family { return f },
		Relation: func(c *ir.Checker, f F, args []*ir.Value) types.Type {
			return familyType(c, f, args, kernel.Open{})
		},
	})
	familyOperators[reflect.TypeFor[F]()] = func(b *ir.Builder, f kernel.Family, args []*ir.Value) *ir.Value {
		return op.Call(b, f.(F), args...)
	}
	return op
}

// Reapplied applies the family operator of v to other operands, with the
// parameters of f. It returns nil if it cannot: that is, if f differs from the
// family of v, and the operator has more attributes than the family's
// parameters, as kernel.conv does.
func Reapplied(b *ir.Builder, v *ir.Value, f kernel.Family, args ...*ir.Value) *ir.Value {
	if reflect.DeepEqual(f, v.Family()) {
		return b.Apply(v.Expr.(*ir.Apply), args...)
	}
	if apply := familyOperators[reflect.TypeOf(f)]; apply != nil {
		return apply(b, f, args)
	}
	return nil
}

// familyType is the type relation of an operator that applies f.
func familyType(c *ir.Checker, f kernel.Family, args []*ir.Value, open kernel.Open) types.Type {
	in := make([]types.Tensor, len(args))
	for i, arg := range args {
		in[i] = c.Tensor(arg)
	}
	return kernel.Infer(f, ruleChecker{c}, in, open)
}

// A ruleChecker passes what a shape rule requires on to type inference.
type ruleChecker struct{ *ir.Checker }

func (c ruleChecker) Stretch(from, to types.Shape) { stretch(c.Checker, from, to) }
