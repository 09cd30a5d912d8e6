package verify_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/verify"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// planned returns a lowered program in which each kernel adds the result of the one before to
// that of the one which ran live kernels earlier. Its offsets are named, as the planner's are.
func planned(t require.TestingT, kernels, live int) *ir.Module {
	m, typ := &ir.Module{}, types.Tensor{Shape: types.Shape{types.Sym("n"), types.Int(16)}, DType: tensor.Float32}
	x := ir.NewParam("x", typ)
	body, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		offsets := make([]types.Dim, live+2)
		for i := range live + 1 {
			offsets[i+1] = b.Fresh()
			ir.ShapeLet.Call(b, ir.LetAttrs{Name: offsets[i+1], Dim: offsets[i].Add(typ.Bytes())})
		}
		arena := memory.AllocStorage.Of(b, ir.NewDim(offsets[live+1]), ir.NewDim(types.Int(64)))
		shape, strides := ir.NewList(typ.Shape), ir.NewList(typ.Shape.Strides())
		values := []*ir.Value{x}
		for i := range kernels {
			add := &ir.Function{Params: []*ir.Value{ir.NewParam("p", typ), ir.NewParam("q", typ)}}
			add.Body = b.Block(func() *ir.Value { return ops.Add.Of(b, add.Params...) })
			out := memory.AllocTensor.Of(b, arena, ir.NewDim(offsets[i%(live+1)]), shape)
			out = memory.View.Of(b, out, ir.NewDim(types.Int(0)), shape, strides)
			old := values[max(i+1-live, 0)]
			memory.Invoke.Of(b, b.Emit(add, add.Type()), ir.NewTuple(values[i], old), ir.NewTuple(out))
			if values = append(values, out); old != x {
				memory.Kill.Of(b, old)
			}
		}
		return values[kernels]
	})
	require.NoError(t, err)
	m.Defs = []*ir.Def{{Name: ir.Main, Fn: &ir.Function{Params: []*ir.Value{x}, Body: body}}}
	return m
}

func rows(n int64) func(string) (int64, bool) {
	return func(name string) (int64, bool) { return n, name == "n" }
}

func TestLongProgram(t *testing.T) {
	m := planned(t, 20_000, 1000)
	residue, err := verify.Module(m, verify.Options{})
	require.NoError(t, err)
	require.NotNil(t, residue)
	require.NoError(t, residue.Check(m.Defs[0].Fn, rows(8)))
}

func BenchmarkVerify(b *testing.B) {
	for _, size := range []struct{ kernels, live int }{{500, 10}, {10_000, 1000}, {100_000, 1000}} {
		b.Run(fmt.Sprint(size.kernels), func(b *testing.B) {
			m := planned(b, size.kernels, size.live)
			residue, err := verify.Module(m, verify.Options{})
			require.NoError(b, err)
			b.Run("compile", func(b *testing.B) {
				for b.Loop() {
					_, err = verify.Module(m, verify.Options{})
				}
				require.NoError(b, err)
			})
			b.Run("bind", func(b *testing.B) {
				for n := int64(1); b.Loop(); n++ {
					err = residue.Check(m.Defs[0].Fn, rows(n))
				}
				require.NoError(b, err)
			})
		})
	}
}
