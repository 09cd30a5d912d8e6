package interp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func matrix(t *testing.T, rows, columns int, data ...int32) *tensor.Tensor {
	x, err := tensor.New(data, rows, columns)
	require.NoError(t, err)
	return x
}

func TestPrimitives(t *testing.T) {
	n := types.Sym("n")
	x := ir.NewParam("x", types.Tensor{Shape: types.Shape{n, types.Int(3)}, DType: tensor.Int32})
	m := &ir.Module{}
	body, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		turned := ops.Permuted(b, x, 1, 0)
		return ir.NewTuple(
			turned,
			ops.ViewSlice.Call(b, ops.SliceAttrs{Axis: 1, Begin: types.Int(2), Extent: types.Int(2), Step: -2}, x),
			ops.Joined(b, 1, x, ops.Stretched(b, ops.Extent(b, tensor.Int32, n), n, types.Int(1))),
			ops.KernelMatMul.Of(b, x, turned),
			ops.Where.Of(b, ops.Subtract.Of(b, x, ops.Int(tensor.Int32, 2)), x, ops.Negative.Of(b, x)),
			ops.KernelReduce.Call(b, kernel.Reduce{Op: kernel.Sum, Axes: []int{1}}, ops.Reshaped(b, x, types.Int(3), n)),
		)
	})
	require.NoError(t, err)
	m.Defs = []*ir.Def{{Name: ir.Main, Fn: &ir.Function{Params: []*ir.Value{x}, Body: body}}}

	got, err := interp.Run(m, map[string]*tensor.Tensor{"x": matrix(t, 2, 3, 1, 2, 3, 4, 5, 6)})
	require.NoError(t, err)
	assert.Equal(t, []*tensor.Tensor{
		matrix(t, 3, 2, 1, 4, 2, 5, 3, 6),
		matrix(t, 2, 2, 3, 1, 6, 4),
		matrix(t, 2, 4, 1, 2, 3, 2, 4, 5, 6, 2),
		matrix(t, 2, 2, 14, 32, 32, 77),
		matrix(t, 2, 3, 1, -2, 3, 4, 5, 6),
		matrix(t, 3, 1, 3, 7, 11),
	}, got)

	_, err = interp.Run(m, map[string]*tensor.Tensor{"x": matrix(t, 1, 2, 1, 2)})
	require.ErrorIs(t, err, ir.ErrShape)
	_, err = interp.Run(m, nil)
	require.ErrorContains(t, err, "no input for %x")
}
