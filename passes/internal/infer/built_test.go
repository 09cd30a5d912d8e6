package infer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/infer"
	"github.com/tenon/tenon/passes/internal/infer/solver"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func vector(d types.Dim) types.Tensor {
	return types.Tensor{Shape: types.Shape{d}, DType: tensor.Float32}
}

func TestSymbolsNamedByABuilderAreKept(t *testing.T) {
	m := &ir.Module{}
	x, c := ir.NewParam("x", vector(types.Sym("n"))), ir.NewParam("c", types.Tensor{DType: tensor.Bool})
	body, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		k := types.Sym("k")
		either := b.Emit(&ir.If{
			Then: b.Block(func() *ir.Value { return ops.Joined(b, 0, x, x) }),
			Else: b.Block(func() *ir.Value { return x }),
		}, vector(k), c)
		return ops.Reshaped(b, either, types.Int(1), k)
	})
	require.NoError(t, err)
	m.Defs = []*ir.Def{{Name: ir.Main, Fn: &ir.Function{Params: []*ir.Value{x, c}, Body: body}}}

	require.NoError(t, infer.Module(m))
	assert.Equal(t, "Tensor[(1, k), float32]", m.Defs[0].Type.Result.String())
	assert.Equal(t, vector(types.Sym("k")), body.Bindings[0].Annotation)
	assert.Zero(t, m.Symbols)
}

// chain returns an untyped module that applies step to its parameter n times.
func chain(n int, param types.Type, step func(*ir.Value) *ir.Value) *ir.Module {
	x := &ir.Value{Name: "x", Expr: ir.Param{}, Annotation: param}
	body := &ir.Block{Result: x}
	for range n {
		body.Result = step(body.Result)
		body.Bindings = append(body.Bindings, body.Result)
	}
	return &ir.Module{Defs: []*ir.Def{{Name: ir.Main, Fn: &ir.Function{Params: []*ir.Value{x}, Body: body}}}}
}

func double(x *ir.Value) *ir.Value {
	return &ir.Value{Expr: &ir.Apply{Name: "add"}, Args: []*ir.Value{x, x}}
}

func tuple(fields ...*ir.Value) *ir.Value { return &ir.Value{Expr: ir.Tuple{}, Args: fields} }

func alias(x *ir.Value) *ir.Value { return &ir.Value{Expr: ir.Alias{}, Args: []*ir.Value{x}} }

func TestLongChainThatWaitsForItsParameter(t *testing.T) {
	m := chain(20_000, nil, double)
	fn := m.Defs[0].Fn
	last := alias(fn.Params[0])
	last.Annotation = vector(types.Int(3))
	fn.Body.Bindings = append(fn.Body.Bindings, last)

	require.NoError(t, infer.Module(m))
	assert.Equal(t, vector(types.Int(3)), m.Defs[0].Type.Result)
}

func TestHugeTypesAreRefused(t *testing.T) {
	shared := chain(0, vector(types.Int(3)), nil)
	body := shared.Defs[0].Fn.Body
	for range 100 {
		body.Result = tuple(body.Result, body.Result)
	}
	deep := types.Type(types.Unit)
	for range 2000 {
		deep = types.Tuple{deep}
	}
	for name, m := range map[string]*ir.Module{
		"pairs of pairs":       chain(100, vector(types.Int(3)), func(x *ir.Value) *ir.Value { return alias(tuple(x, x)) }),
		"pairs of shared atom": shared,
		"deep":                 chain(100, deep, func(x *ir.Value) *ir.Value { return alias(tuple(x)) }),
	} {
		t.Run(name, func(t *testing.T) { assert.ErrorIs(t, infer.Module(m), solver.ErrTooLarge) })
	}
}

func BenchmarkChain(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		m := chain(100_000, vector(types.Any), double)
		b.StartTimer()
		require.NoError(b, infer.Module(m))
	}
}
