package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Lookup rewrites the product of one-hot rows and a constant table as a gather of the table's
// rows. An index outside the table gives zeros, as its empty row did. It applies only to a finite
// table, where it is exact but for the sign of a zero.
func Lookup(m *ir.Module, _ env.Env) error {
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !match.IsPlainProduct(v) || !match.IsLinear(v) {
			return nil
		}
		index := hotIndex(v.Args[0])
		table := v.Args[1]
		if index == nil || !isFinite(match.BeneathViews(table).Constant()) {
			return nil
		}
		// A row of zeros on each side of the table serves the indices that are outside it.
		zeros := ops.Stretched(b, ops.Float(v.DType(), 0), types.Int(1), table.Shape()[1])
		table = ops.Joined(b, 0, zeros, table, zeros)
		index = ops.Add.Of(b, ops.Converted(b, index, tensor.Int64), ops.Int(tensor.Int64, 1))
		gather := kernel.Gather{Axis: 0, Mode: kernel.Clamp}
		rows := ops.KernelGather.Call(b, gather, table, ops.Reshaped(b, index, index.Shape().Len(), types.Int(1)))
		return ops.Reshaped(b, rows, v.Shape()...)
	})
}

// hotIndex returns the integers, with a last axis of extent 1, that v is the one-hot form of.
func hotIndex(v *ir.Value) *ir.Value {
	selects := match.ScalarOp(v) == kernel.Select && match.IsUniform(v.Args[1], 1) && match.IsUniform(v.Args[2], 0)
	if !selects && match.ScalarOp(v) != kernel.Cast {
		return nil
	}
	test := v.Args[0]
	if match.ScalarOp(test) != kernel.Equal || !test.Args[0].DType().IsInteger() || !slices.Equal(test.Shape(), v.Shape()) {
		return nil
	}
	rows := v.Shape().With(v.Rank()-1, types.Int(1))
	for i, index := range test.Args {
		if slices.Equal(index.Shape(), rows) && countsUp(test.Args[1-i], v.Shape()[v.Rank()-1]) {
			return index
		}
	}
	return nil
}

// countsUp reports whether v holds 0 to n-1 along its last axis, and nothing else.
func countsUp(v *ir.Value, n types.Dim) bool {
	if v.Rank() == 0 || v.Shape().Len() != n || v.Shape()[v.Rank()-1] != n {
		return false
	}
	for ops.ViewReshape.Is(v) {
		v = v.Args[0]
	}
	c := v.Constant()
	if c == nil {
		return ops.KernelIota.Is(v)
	}
	for i := range c.Len() {
		if c.At(i).Int() != int64(i) {
			return false
		}
	}
	return true
}

func isFinite(t *tensor.Tensor) bool {
	if t == nil {
		return false
	}
	for i := range t.Len() {
		if x := t.At(i).Float(); x*0 != 0 {
			return false
		}
	}
	return true
}
