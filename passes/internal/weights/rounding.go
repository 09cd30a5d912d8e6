package weights

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
)

// allowRounding lets a device that gains from it round the factors of every product and attention that is
// still in float32. TF32 is at least as precise as any precision that leads here.
//
// Where 16 bits are asked for, an attention also gets its keys and values in those, if kernels compute them
// and so can store them that way at no cost. Its mask and its result stay in float32: a mask's large
// negative numbers would overflow float16, and a row of infinities means something else.
func allowRounding(m *ir.Module, config env.Env) error {
	targets := env.NewTargets(m, config)
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Family() == nil || len(v.Args) < 2 || v.Args[0].DType() != tensor.Float32 || !targets.Of(v).RoundsFactors {
			return nil
		}
		if a, ok := ops.KernelMatMul.Match(v); ok && !a.RoundFactors {
			a.RoundFactors = true
			return ops.KernelMatMul.Call(b, a, v.Args...)
		}
		if a, ok := ops.KernelConv.Match(v); ok && !a.RoundFactors {
			a.RoundFactors = true
			return ops.KernelConv.Call(b, a, v.Args...)
		}
		if a, ok := ops.KernelAttention.Match(v); ok && !a.RoundFactors {
			a.RoundFactors = true
			return ops.KernelAttention.Call(b, a, narrowKeys(b, v.Args, config.Precision.DType)...)
		}
		return nil
	}, simplify.ShareValues())
}

// narrowKeys returns the operands of an attention with the keys and the values in the dtype d, unless either is
// read from a cache, which would have to be converted whole.
func narrowKeys(b *ir.Builder, operands []*ir.Value, d tensor.DType) []*ir.Value {
	queries, keys, values := operands[0], operands[1], operands[2]
	convertible := func(v *ir.Value) bool {
		source := match.BeneathViews(v)
		return v.DType() == tensor.Float32 && isComputed(source) && !ops.KernelScatter.Is(source)
	}
	if d == tensor.Float32 || !convertible(keys) || !convertible(values) {
		return operands
	}
	return append([]*ir.Value{queries, castBeneathViews(b, keys, d), castBeneathViews(b, values, d)}, operands[3:]...)
}
