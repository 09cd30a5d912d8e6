package simplify

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// ValueOf evaluates a small value that depends only on constants, through at most the given number
// of operators. It returns nil if it cannot.
func ValueOf(v *ir.Value, operators int) *tensor.Tensor {
	const maxLen = 1 << 14
	if c := v.Constant(); c != nil {
		return c
	}
	shape, static := v.Shape().Const()
	if operators == 0 || !match.IsPure(v) || !static || !v.Shape().Len().AtMost(types.Int(maxLen)) {
		return nil
	}
	folded := *v
	folded.Args = make([]*ir.Value, len(v.Args))
	for i, arg := range v.Args {
		c := ValueOf(arg, (operators-1)/len(v.Args))
		if c == nil || c.Len() > maxLen {
			return nil
		}
		folded.Args[i] = ir.NewConst(c)
	}
	result, err := tensor.Zeros(v.DType(), shape...)
	if err != nil || !evaluate(&folded, result) {
		return nil
	}
	return result
}

// foldLimit is the most elements in an operand or a result that the reference kernels evaluate.
// Anything larger is left for hoist, and so for the device's own kernels, at load.
const foldLimit = 256

// Fold evaluates operators whose operands are small constants.
func Fold(m *ir.Module, _ env.Env) error {
	return ir.Rewrite(m, slices.Concat([]ir.Rule{FoldConstants}, rules())...)
}

// FoldConstants is the rule that replaces an operator on small constants by its value.
func FoldConstants(_ *ir.Builder, v *ir.Value) *ir.Value {
	if !match.IsPure(v) || ops.ViewBroadcast.Is(v) || ops.KernelPack.Is(v) {
		return nil // A broadcast is smaller as a view.
	}
	for operand := range v.Operands() {
		if c := operand.Constant(); c == nil || c.Len() > foldLimit {
			return nil
		}
	}
	shape, static := v.Shape().Const()
	if n, _ := v.Shape().Len().Const(); !static || n > foldLimit || v.DType() == 0 {
		return nil
	}
	result, err := tensor.Zeros(v.DType(), shape...)
	if err != nil || !evaluate(v, result) {
		return nil // If it fails here, it will fail when it runs, but it may never run.
	}
	return ir.NewConst(result)
}

// evaluate computes v, whose operands are constants, into result.
func evaluate(v *ir.Value, result *tensor.Tensor) bool {
	if a, ok := ops.ShapeValue.Match(v); ok {
		values, ok := types.Shape(a.Dims).Const()
		for i, n := range values {
			result.Set(i, tensor.IntScalar(tensor.Int64, int64(n)))
		}
		return ok
	}
	if a, ok := ops.TensorConcat.Match(v); ok {
		whole := strided.Dense(v.Shape())
		begin := types.Int(0)
		for part := range v.Operands() {
			copyElements(result, whole.Slice(a.Axis, begin, part.Shape()[a.Axis], 1), part.Constant(), strided.Dense(part.Shape()))
			begin = begin.Add(part.Shape()[a.Axis])
		}
		return true
	}
	if match.IsView(v) || ops.TensorCopy.Is(v) {
		from, ok := strided.Dense(v.Args[0].Shape()).View(v)
		_, static := from.Offset.Const()
		if ok && static {
			copyElements(result, strided.Dense(v.Shape()), v.Args[0].Constant(), from)
		}
		return ok && static
	}
	return evaluateKernel(v, result)
}

func evaluateKernel(v *ir.Value, result *tensor.Tensor) bool {
	fn, operands := fused.Outline([]*ir.Value{v})
	k := fused.Describe(fn)
	if k == nil || len(k.Band) > 0 {
		return false
	}
	call := kernel.Call{Result: kernel.Dense(result.Shape()...)}
	var data [][]byte
	for _, param := range k.Params {
		c := operands[param].Constant()
		call.Operands = append(call.Operands, kernel.Dense(c.Shape()...))
		data = append(data, c.Bytes())
	}
	call, err := k.Broadcast(call)
	return err == nil && kernel.Reference(&k.Kernel, call, data, result.Bytes()) == nil
}

// copyElements copies between two layouts that have the same shape, and no symbols.
func copyElements(dst *tensor.Tensor, to strided.Layout, src *tensor.Tensor, from strided.Layout) {
	if dst.Len() == src.Len() && to.IsDense() && from.IsDense() && to.Shape.Len().Is(int64(dst.Len())) {
		copy(dst.Bytes(), src.Bytes())
		return
	}
	size := dst.DType().Size()
	sources := from.Positions()
	for i, at := range to.Positions() {
		copy(dst.Bytes()[at*size:][:size], src.Bytes()[sources[i]*size:])
	}
}
