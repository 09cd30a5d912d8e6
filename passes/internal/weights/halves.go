package weights

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// widenHalves keeps a float16 value in float32 where only arithmetic reads it, on a device that
// computes in float32 anyway. Such a value is not rounded. Weights stay in float16.
func widenHalves(m *ir.Module, config env.Env) error {
	if !holdsDType(m, isHalf) {
		return nil
	}
	w := widener{stored: map[*ir.Value]bool{}, wide: map[*ir.Value]*ir.Value{}, constant: match.Constants{}, targets: env.NewTargets(m, config)}
	for _, def := range m.Defs {
		w.noteStored(def.Fn.Body)
	}
	return ir.Rewrite(m, simplify.DropIdentity, w.rewrite, simplify.ShareValues())
}

func isHalf(d tensor.DType) bool { return d == tensor.Float16 }

type widener struct {
	stored   map[*ir.Value]bool      // Values that some reader needs in float16. All their readers then see them rounded.
	wide     map[*ir.Value]*ir.Value // What a float16 value is rounded from, if its readers may take that.
	constant match.Constants
	targets  *env.Targets
}

// isArithmetic reports whether v takes float32 in place of any float16 operand, at no cost.
func isArithmetic(v *ir.Value) bool {
	family := v.Family()
	switch {
	case family == nil:
		return match.ScalarOp(v) != 0
	case match.IsUnpackedProduct(v):
		return v.DType() != tensor.Float64
	case ops.KernelAttention.Is(v): // Unless it reads a cache, which would be converted whole.
		return !slices.ContainsFunc(v.Args[:3], func(x *ir.Value) bool { return !isComputed(match.BeneathViews(x)) })
	}
	return family.Traits().Arithmetic && family.Traits().Packing == kernel.Unpacked
}

// isComputed reports whether a kernel gives v.
func isComputed(v *ir.Value) bool { return match.ScalarOp(v) != 0 || v.Family() != nil }

func (w widener) noteStored(block *ir.Block) {
	for leaf := range block.Result.Leaves() {
		w.stored[leaf] = true
	}
	for _, v := range slices.Backward(block.Bindings) {
		for _, inner := range v.Blocks() {
			w.noteStored(inner)
		}
		if rearranges := match.IsView(v) || ops.TensorConcat.Is(v); !isArithmetic(v) && (!rearranges || w.stored[v]) {
			for operand := range v.Operands() {
				w.stored[operand] = true
			}
		}
	}
}

func (w widener) rewrite(b *ir.Builder, v *ir.Value) *ir.Value {
	if w.constant.Note(v) || !w.targets.Of(v).WidensFloat16 {
		return nil
	}
	result := w.compute(b, v)
	if result == nil || result.DType() == v.DType() {
		return result
	}
	rounded := ops.Converted(b, result, v.DType())
	if !w.stored[v] {
		w.wide[rounded] = result
	}
	return rounded
}

// compute returns v before it is rounded, or nil to leave it alone.
func (w widener) compute(b *ir.Builder, v *ir.Value) *ir.Value {
	if match.IsUnpackedProduct(v) && isArithmetic(v) {
		return w.multiply(b, v)
	}
	operands := slices.Collect(v.Operands())
	if !slices.ContainsFunc(operands, func(x *ir.Value) bool { return w.wide[x] != nil }) && !w.startsWide(v) {
		return nil
	}
	for i, x := range operands {
		operands[i] = w.widen(b, x)
	}
	if a, ok := ops.TensorConcat.Match(v); ok {
		return ops.Joined(b, a.Axis, operands...)
	}
	return match.Reapply(b, v, operands...)
}

// startsWide reports whether v should give float32 although its operands are stored in float16.
func (w widener) startsWide(v *ir.Value) bool {
	reduce, reduces := ops.KernelReduce.Match(v)
	across := ops.KernelPool.Is(v) || reduces && !slices.Contains(reduce.Axes, v.Rank()-1) // These loops read only float32.
	return isHalf(v.DType()) && (across || !w.stored[v] && match.ScalarOp(v) != 0 && match.ScalarOp(v) != kernel.Cast)
}

func (w widener) widen(b *ir.Builder, x *ir.Value) *ir.Value {
	if wide := w.wide[x]; wide != nil {
		return wide
	}
	if !isHalf(x.DType()) {
		return x
	}
	if c := x.Constant(); c != nil && x.Rank() == 0 {
		return ops.Float(tensor.Float32, c.At(0).Float())
	}
	return castBeneathViews(b, x, tensor.Float32)
}

// multiply gives a product float32 data. Its weights stay in float16, even where the program casts them
// to float32, because the kernel widens them as it reads. The exception is a convolution with narrow
// groups, whose weights are few, and are converted.
func (w widener) multiply(b *ir.Builder, v *ir.Value) *ir.Value {
	x, weights := v.Args[0], v.Args[1]
	conv, isConv := v.Family().(kernel.Conv)
	narrow := isConv && conv.Groups > 1 && match.DepthOf(v).AtMost(types.Int(kernel.PanelWidth/2))
	switch {
	case isHalf(x.DType()) && (narrow || w.wide[weights] != nil):
		weights = w.widen(b, weights)
	case isHalf(x.DType()):
	case x.DType() == tensor.Float32 && !narrow && w.constant.Has(weights) && isWidened(match.BeneathViews(weights)):
		weights = castBeneathViews(b, weights, tensor.Float16)
	default:
		return nil
	}
	return remultiply(b, v, w.widen(b, x), weights, 0)
}

// isWidened reports whether v casts float16 to float32.
func isWidened(v *ir.Value) bool {
	return match.ScalarOp(v) == kernel.Cast && isHalf(v.Args[0].DType()) && v.DType() == tensor.Float32
}
