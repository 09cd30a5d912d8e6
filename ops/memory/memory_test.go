package memory_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// lower returns the canonical primitives of the last binding of a body.
func lower(t *testing.T, body string) *ir.Block {
	m, err := infer(t, body)
	require.NoError(t, err)
	v := m.Def(ir.Main).Fn.Body.Result
	block, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		if v.Operator().Primitive {
			return memory.Canonical(b, v.Expr.(*ir.Apply), v.Args)
		}
		return b.Expand(v.Expr.(*ir.Apply), v.Args...)
	})
	require.NoError(t, err)
	for _, v := range block.Bindings {
		if v.Operator() != nil {
			assert.True(t, memory.IsCanonical(v))
		}
	}
	return block
}

func count(block *ir.Block, op *ir.Operator) (n int) {
	for _, v := range block.Bindings {
		if op.Is(v) {
			n++
		}
	}
	return n
}

func TestCanonicalDropsHints(t *testing.T) {
	v := lower(t, `memory.alloc_storage(on_device(24i64), %extents, 64i64, dtype="int8", device="host")`).Result
	require.Len(t, v.Args, 2)
	assert.Equal(t, types.Int(24), memory.DimOf(v.Args[0]))
	assert.Equal(t, types.Int(64), memory.DimOf(v.Args[1]))
	assert.Equal(t, ir.Attrs{{Name: "device", Value: ir.Text("host")}}, v.Expr.(*ir.Apply).Attrs)
}

func TestCanonicalNeedsNoTensorForAKnownShape(t *testing.T) {
	block := lower(t, `memory.alloc_tensor(%s, 0i64, vm.shape_of(%x), assert_shape=[n, 4])`)
	assert.Len(t, block.Bindings, 1)
	assert.Equal(t, "(n, 4)", memory.ShapeOf(block.Result.Args[2]).String())
}

func TestCanonicalBindsAndChecksWhatIsComputed(t *testing.T) {
	block := lower(t, `memory.alloc_tensor(%s, %k, %extents, assert_shape=[2, ?])`)
	assert.Equal(t, 3, count(block, ir.ShapeBind.Operator))
	assert.Equal(t, 1, count(block, ir.ShapeCheck.Operator))
	assert.Equal(t, types.Int(2), block.Result.Shape()[0])
}

func TestCanonicalStrideMayBeNegative(t *testing.T) {
	stride := memory.ShapeOf(lower(t, `memory.view(%x, 3, [4], [%k])`).Result.Args[3])[0]
	assert.False(t, types.Int(0).AtMost(stride), "%v", stride)
}

func TestCanonicalWritesOutTuples(t *testing.T) {
	v := lower(t, `vm.invoke_tvm_op(@twice, (%x,), %pair)`).Result
	assert.True(t, memory.Invoke.Is(v))
	assert.Equal(t, ir.Tuple{}, v.Args[2].Expr)
	assert.Equal(t, []int{2, 3}, memory.Written(v))
}

func TestExtentsKeepAllTheirBits(t *testing.T) {
	shape := tensor.Vector[int64](1<<40, 2)
	block, err := ir.Build(&ir.Module{}, func(b *ir.Builder) *ir.Value {
		a := memory.TensorAttrs{DType: tensor.Int8, ConstShape: ir.Const{Tensor: shape}}
		return memory.AllocTensor.Call(b, a, ir.NewParam("s", types.Storage), ops.Int(tensor.Int64, 0), ir.NewConst(shape))
	})
	require.NoError(t, err)
	assert.Equal(t, types.Ints[int64](1<<40, 2), block.Result.Shape())
}

func TestOnlyAViewMayBeDroppedOrMoved(t *testing.T) {
	assert.False(t, memory.View.Effect)
	for _, op := range []*ir.Operator{
		memory.AllocStorage.Operator, memory.AllocTensor.Operator, memory.Result.Operator, memory.Kill.Operator,
		memory.Invoke.Operator, memory.Copy.Operator, memory.Infeed.Operator, memory.InfeedInto.Operator, memory.Outfeed.Operator,
	} {
		assert.True(t, op.Effect, op.Name)
	}
}

func TestFieldOfAStridedBacking(t *testing.T) {
	block := lower(t, `
		let %transposed = memory.view(%x, 0, [4, n], [1, 4]);
		scoped.field(scoped.field(%transposed, begin=1, extent=3), axis=1, begin=2, extent=n - 2)`)
	require.Len(t, block.Bindings, 1)
	v := block.Result
	assert.True(t, memory.View.Is(v))
	assert.Equal(t, types.Int(8), memory.DimOf(v.Args[1]))
	assert.Equal(t, "(3, n - 2)", v.Shape().String())
	assert.Equal(t, types.Ints(1, 4), memory.ShapeOf(v.Args[3]))
}

func TestConcatCopiesNothing(t *testing.T) {
	block := lower(t, `scoped.concat(%x, scoped.split(%x, axis=1, extents=[1, 3]), axis=1)`)
	require.Len(t, block.Bindings, 1)
	assert.True(t, memory.View.Is(block.Result))
}

func TestOnlyRealPaddingIsZeroed(t *testing.T) {
	block := lower(t, `scoped.padded_concat(%bytes, scoped.padded_split(%bytes, shapes=[[64], [60]]))`)
	assert.Equal(t, 1, count(block, memory.Invoke.Operator))
}

func TestPaddedOffsets(t *testing.T) {
	shapes := []types.Shape{types.Ints(16), types.Ints(0), types.Ints(17), {}}
	assert.EqualValues(t, types.Ints(0, 16, 16, 48, 64), memory.PaddedOffsets(tensor.Float32, shapes, 64))
	assert.EqualValues(t, types.Ints(0, 16, 16, 33, 34), memory.PaddedOffsets(tensor.Float64, shapes, 1))
}

func TestTuples(t *testing.T) {
	a, b := types.Tensor{DType: tensor.Int8}, types.Tensor{Shape: types.Ints(2), DType: tensor.Bool}
	nested := types.Tuple{types.Tuple{a, types.Unit}, b, types.Tuple{types.Tuple{a}}}
	flat, err := memory.FlattenType(nested)
	require.NoError(t, err)
	assert.Equal(t, []types.Tensor{a, b, a}, flat)
	_, err = memory.FlattenType(types.Tuple{a, types.Ref{Elem: a}})
	require.ErrorContains(t, err, "got ref(int8)")

	var leaves []*ir.Value
	_, err = ir.Build(&ir.Module{}, func(b *ir.Builder) *ir.Value {
		leaves = memory.Leaves(b, ir.NewParam("p", nested))
		return ir.NewTuple()
	})
	require.NoError(t, err)
	rebuilt, err := memory.Rebuild(nested, leaves)
	require.NoError(t, err)
	assert.True(t, types.Equal(nested, rebuilt.Type))
	assert.Same(t, leaves[2], rebuilt.Args[2].Args[0].Args[0])

	_, err = memory.Rebuild(nested, leaves[:2])
	require.ErrorContains(t, err, "has 3 leaves, but 2 are given")
	_, err = memory.Rebuild(nested, append(leaves, leaves[0]))
	require.ErrorContains(t, err, "has 3 leaves, but 4 are given")
}
