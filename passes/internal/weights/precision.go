package weights

import (
	"cmp"

	"github.com/tenon/tenon/internal/precision"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
)

// Precision chooses how weights and other floats are stored: see [expandBlocks], [narrowWeights],
// [allowRounding], [quantiseWeights] and [widenHalves].
func Precision(m *ir.Module, config env.Env) error {
	if err := config.Precision.Check(); err != nil {
		return err
	}
	if err := expandBlocks(m, config); err != nil {
		return err
	}
	if err := roundWeights(m, config); err != nil {
		return err
	}
	return widenHalves(m, config)
}

// roundWeights rounds the weights as far as is asked, and records that in @main.
func roundWeights(m *ir.Module, config env.Env) error {
	asked := config.Precision
	if asked.DType == 0 || asked == precision.Full {
		return nil
	}
	if main := m.Def(ir.Main); main != nil {
		main.Fn.Attrs = main.Fn.Attrs.With(ir.AttrPrecision, ir.Text(asked.String()))
	}
	if asked.DType == tensor.Int8 {
		return quantiseWeights(m, cmp.Or(asked.WeightBits, 8))
	}
	if asked != precision.TF32 {
		if err := narrowWeights(m, config); err != nil {
			return err
		}
	}
	return allowRounding(m, config)
}

// narrowWeights rounds to 16 bits the factors of products whose weights are constant float32, and
// the large tables that rows are gathered from. Sums stay in float32.
func narrowWeights(m *ir.Module, config env.Env) error {
	d := config.Precision.DType
	narrow := func(b *ir.Builder, v *ir.Value) *ir.Value { return castBeneathViews(b, v, d) }
	targets := env.NewTargets(m, config)
	stored := storedNarrow(m, targets)
	constant := match.Constants{}
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if stored[v] {
			delete(stored, v)
			return ops.Converted(b, narrow(b, match.Reapply(b, v, v.Args...)), tensor.Float32)
		}
		switch {
		case constant.Note(v) || v.DType() != tensor.Float32 || v.Family() == nil || len(v.Args) < 2 || v.Args[0].DType() != tensor.Float32:
		case isNarrowed(v, constant):
			if !isHalf(d) || !targets.Of(v).WidensFloat16 {
				return remultiply(b, v, narrow(b, v.Args[0]), narrow(b, v.Args[1]), tensor.Float32)
			}
			if !isHalf(v.Args[1].DType()) { // The data stays, since this device would only widen it again.
				return remultiply(b, v, v.Args[0], narrow(b, v.Args[1]), 0)
			}
		case ops.KernelGather.Is(v) && constant.Has(v.Args[0]) && isLargeTable(v.Args[0]):
			return ops.Converted(b, match.Reapply(b, v, narrow(b, v.Args[0]), v.Args[1]), tensor.Float32)
		}
		return nil
	}, simplify.ShareValues())
}

// isNarrowed reports whether v is a product whose factors [narrowWeights] rounds.
func isNarrowed(v *ir.Value, constant match.Constants) bool {
	return match.IsUnpackedProduct(v) && v.DType() == tensor.Float32 && v.Args[0].DType() == tensor.Float32 &&
		constant.Has(v.Args[1]) && gainsFromPairs(v)
}

// storedNarrow returns the values that are kept only in 16 bits, so that all their readers see them rounded. They are
// the data of narrowed products on tensor cores, where memory and not arithmetic sets the pace. Otherwise the input
// of a residual block would be written in float32, read back, and written again in 16 bits. Results are never rounded.
func storedNarrow(m *ir.Module, targets *env.Targets) map[*ir.Value]bool {
	stored := map[*ir.Value]bool{}
	constant := match.Constants{}
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if constant.Note(v) || !isNarrowed(v, constant) || !targets.Of(v).RoundsFactors {
				continue
			}
			if data := match.BeneathViews(v.Args[0]); isComputed(data) && !ops.KernelScatter.Is(data) {
				stored[data] = true
			}
		}
		for result := range def.Fn.Body.Result.Leaves() {
			delete(stored, match.BeneathViews(result))
		}
	}
	return stored
}

// gainsFromPairs reports whether the product v is deep and wide enough to repay rounding its data.
// That leaves out depthwise convolutions, and the first layer of an image model.
func gainsFromPairs(v *ir.Value) bool {
	const fewest = 8
	weights, _ := match.MatrixOf(v.Args[1]).Const()
	return weights[0] >= fewest && weights[0]%kernel.Pairs.Def().Rows == 0 && weights[1] >= fewest
}

func isLargeTable(v *ir.Value) bool {
	const smallTable = 1 << 16
	size, _ := match.BeneathViews(v).Shape().Len().Const()
	return size > smallTable
}

// castBeneathViews casts what v is a view of, so that the cast can join the kernel that computes it.
// It undoes a cast from d to float32.
func castBeneathViews(b *ir.Builder, v *ir.Value, d tensor.DType) *ir.Value {
	switch {
	case ops.ViewReshape.Is(v), ops.ViewTranspose.Is(v), ops.ViewBroadcast.Is(v):
		return match.Reapply(b, v, castBeneathViews(b, v.Args[0], d))
	case match.ScalarOp(v) == kernel.Cast && v.DType() == tensor.Float32 && v.Args[0].DType() == d && d.IsFloat() && d.Size() == 2:
		return v.Args[0]
	}
	return ops.Converted(b, v, d)
}

// remultiply applies the product v to other factors, and keeps the sums in dtype out.
func remultiply(b *ir.Builder, v, x, w *ir.Value, out tensor.DType) *ir.Value {
	if a, ok := ops.KernelConv.Match(v); ok {
		a.OutDType = out
		return ops.KernelConv.Call(b, a, x, w)
	}
	return ops.KernelMatMul.Call(b, ops.MatMulKernelAttrs{OutDType: out}, x, w)
}
