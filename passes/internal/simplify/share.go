package simplify

import (
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
)

// ShareValues returns a rule that reuses an earlier binding of the same expression. It is the last
// of its set, since it assumes that a binding which it does not replace is added.
func ShareValues() ir.Rule {
	type binding struct {
		value   *ir.Value
		block   *ir.Block
		earlier int // The index of the one before it with the same key, or 0.
	}
	const maxCandidates = 16
	bindings := make([]binding, 1)
	latest := map[shareKey]int{}
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !match.IsPure(v) {
			return nil
		}
		key := shareKeyOf(v)
		newest := latest[key]
		for i, tried := newest, 0; i > 0 && tried < maxCandidates; tried++ {
			if b.Within(bindings[i].block) && sameExpression(bindings[i].value, v) {
				return bindings[i].value
			}
			i = bindings[i].earlier
		}
		latest[key] = len(bindings)
		bindings = append(bindings, binding{v, b.Current(), newest})
		return nil
	}
}

// A shareKey is equal for any two bindings of the same expression, and for few others.
type shareKey struct {
	op       *ir.Operator
	operands uint64 // A hash.
}

var shareSeed = maphash.MakeSeed()

func shareKeyOf(v *ir.Value) shareKey {
	key := shareKey{op: v.Operator()}
	for _, arg := range v.Args {
		hash := maphash.Comparable(shareSeed, arg)
		if s, ok := literalOf(arg); ok {
			hash = maphash.Comparable(shareSeed, s.Bits())
		}
		key.operands = 31*key.operands + hash
	}
	return key
}

// literalOf returns the value of v, if it is a constant scalar. Equal ones need not be one value.
func literalOf(v *ir.Value) (tensor.Scalar, bool) {
	if c, ok := v.Expr.(ir.Const); ok && v.Rank() == 0 {
		return c.Tensor.At(0), true
	}
	return tensor.Scalar{}, false
}

// sameExpression reports whether two bindings of one operator have the same operands and attributes.
func sameExpression(v, w *ir.Value) bool {
	sameOperand := func(x, y *ir.Value) bool {
		a, isLiteral := literalOf(x)
		b, _ := literalOf(y)
		return x == y || isLiteral && a == b
	}
	return slices.EqualFunc(v.Args, w.Args, sameOperand) && reflect.DeepEqual(v.Expr.(*ir.Apply).Attrs, w.Expr.(*ir.Apply).Attrs)
}
