package graph

import (
	"slices"
	"sync"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
)

// Commute exchanges operators where the other order is less work. Its rules are [poolFirst], [enlargeLast],
// [scaler], [rescaler] and [tabulate].
func Commute(m *ir.Module, _ env.Env) error {
	var rules []ir.Rule
	uses := sync.OnceValue(func() map[*ir.Value]int { return countUses(m) })
	if match.Applies(m, ops.KernelPool.Operator) {
		rules = append(rules, poolFirst(uses()))
	}
	if match.Applies(m, ops.KernelConv.Operator) {
		rules = append(rules, enlargeLast(uses()))
	}
	if match.Applies(m, ops.Multiply.Operator) || match.Applies(m, ops.Divide.Operator) {
		rules = append(rules, scaler{uses(), match.Constants{}, map[*ir.Value]bool{}}.rule)
	}
	if match.Applies(m, ops.RoundEven.Operator) {
		rules = append(rules, rescaler{uses(), match.Constants{}}.rule)
	}
	if match.Applies(m, ops.KernelGather.Operator) {
		rules = append(rules, tabulate(m))
	}
	if rules == nil {
		return nil
	}
	return ir.Rewrite(m, append(rules, simplify.MergeViews)...)
}

// unbiased matches x + bias, where x is a family's result and the bias varies only along the last axis.
// If v is not such a sum, or has several readers, it returns v and nil.
func unbiased(v *ir.Value, uses map[*ir.Value]int) (x, bias *ir.Value) {
	if match.ScalarOp(v) == kernel.Add && uses[v] == 1 {
		for i, x := range v.Args {
			if x.Family() != nil && slices.Equal(x.Shape(), v.Shape()) && isRow(v.Args[1-i]) {
				return x, v.Args[1-i]
			}
		}
	}
	return v, nil
}

// poolFirst returns a rule that averages before a pointwise convolution and its bias, instead of
// after them, so that they have fewer pixels. Only the rounding changes.
func poolFirst(uses map[*ir.Value]int) ir.Rule {
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		pool, ok := ops.KernelPool.Match(v)
		if !ok || pool.Op != kernel.Mean || len(pool.Size) == 0 || slices.Max(pool.Pads) > 0 || slices.Min(pool.Strides) < 2 {
			return nil
		}
		conv, bias := unbiased(v.Args[0], uses)
		if uses[conv] != 1 || !isPointwise(conv) {
			return nil
		}
		y := match.Reapply(b, conv, match.Reapply(b, v, conv.Args[0]), conv.Args[1])
		return ops.Affine(b, y, nil, bias)
	}
}

// isRow reports whether v varies along its last axis at most.
func isRow(v *ir.Value) bool { return v.Shape()[:max(v.Rank()-1, 0)].Len().Is(1) }

// isPointwise reports whether v convolves floats, each pixel by itself.
func isPointwise(v *ir.Value) bool {
	a, ok := ops.KernelConv.Match(v)
	return ok && a.Packing == kernel.Unpacked && v.DType().IsFloat() && v.DType() == v.Args[0].DType() &&
		match.BatchOf(v.Args[1]).Len().Is(1) && slices.Max(a.Strides) == 1 && slices.Max(a.Pads) == 0
}
