package lowering

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
)

// LowerScoped turns the scoped allocations that manifest-alloc made into the views that they are.
func LowerScoped(m *ir.Module, _ env.Env) error {
	if !match.Applies(m, memory.Concat.Operator) && !match.Applies(m, memory.PaddedConcat.Operator) {
		return nil
	}
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !match.InDialect(v) || v.Operator().Primitive {
			return nil
		}
		return b.Expand(v.Expr.(*ir.Apply), v.Args...)
	}, dropWholeView)
}

// dropWholeView removes a view that shows all of a tensor as it is.
func dropWholeView(_ *ir.Builder, v *ir.Value) *ir.Value {
	if memory.View.Is(v) && memory.AllocTensor.Is(v.Args[0]) && dialect.ViewLayout(v).Same(strided.Dense(v.Args[0].Shape())) {
		return v.Args[0]
	}
	return nil
}
