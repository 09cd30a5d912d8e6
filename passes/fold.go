package passes

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// foldLimit is the most elements in an operand or a result that the reference kernels evaluate.
// Anything larger is left for hoist, and so for the device's own kernels, at load.
const foldLimit = 256

// fold evaluates operators whose operands are small constants.
func fold(m *ir.Module, _ Config) error {
	return ir.Rewrite(m, slices.Concat([]ir.Rule{foldConstants}, simplifications())...)
}

func foldConstants(_ *ir.Builder, v *ir.Value) *ir.Value {
	if !isPure(v) || ops.ViewBroadcast.Is(v) || ops.KernelPack.Is(v) {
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
		whole, begin := denseWindow(v.Shape()), types.Int(0)
		for part := range v.Operands() {
			copyWindow(result, whole.slice(a.Axis, begin, part.Shape()[a.Axis], 1), part.Constant(), denseWindow(part.Shape()))
			begin = begin.Add(part.Shape()[a.Axis])
		}
		return true
	}
	if isView(v) || ops.TensorCopy.Is(v) {
		from, ok := denseWindow(v.Args[0].Shape()).view(v)
		_, static := from.offset.Const()
		if ok && static {
			copyWindow(result, denseWindow(v.Shape()), v.Args[0].Constant(), from)
		}
		return ok && static
	}
	return evaluateKernel(v, result)
}

func evaluateKernel(v *ir.Value, result *tensor.Tensor) bool {
	fn, operands := outline([]*ir.Value{v})
	k := fused.Describe(fn)
	if k == nil || len(k.Band) > 0 {
		return false
	}
	call := kernel.Call{Result: kernel.Dense(result.Shape()...)}
	var data [][]byte
	for _, param := range k.Params {
		c := operands[param].Constant()
		call.Operands, data = append(call.Operands, kernel.Dense(c.Shape()...)), append(data, c.Bytes())
	}
	call, err := k.Broadcast(call)
	return err == nil && kernel.Reference(&k.Kernel, call, data, result.Bytes()) == nil
}

// copyWindow copies between constant windows of the same shape.
func copyWindow(dst *tensor.Tensor, to window, src *tensor.Tensor, from window) {
	sources := from.positions()
	for i, at := range to.positions() {
		dst.Set(at, src.At(sources[i]))
	}
}

// positions lists where each element of a constant window is, in row-major order.
func (w window) positions() []int {
	offset, _ := w.offset.Const()
	shape, _ := w.shape.Const()
	strides, _ := w.strides.Const()
	if slices.Contains(shape, 0) {
		return nil
	}
	positions := []int{int(offset)}
	for axis, extent := range shape {
		outer := positions
		positions = nil
		for _, at := range outer {
			for i := range extent {
				positions = append(positions, at+i*strides[axis])
			}
		}
	}
	return positions
}
