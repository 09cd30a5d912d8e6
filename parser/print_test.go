package parser_test

import (
	"errors"
	"io"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// These tests print modules that were built and not parsed, as those of importers and passes are.

func moduleOf(params []*ir.Value, result *ir.Value, bindings ...*ir.Value) *ir.Module {
	f := &ir.Function{Params: params, Body: &ir.Block{Bindings: bindings, Result: result}}
	return &ir.Module{Defs: []*ir.Def{{Name: ir.Main, Fn: f}}}
}

func TestConstantsKeepTheirBits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dtype := tensor.DType(rapid.IntRange(int(tensor.Bool), int(tensor.Float64)).Draw(t, "dtype"))
		x, err := tensor.Zeros(dtype, rapid.SliceOfN(rapid.IntRange(0, 3), 0, 2).Draw(t, "shape")...)
		require.NoError(t, err)
		for i := range x.Len() {
			bits := rapid.Uint64().Draw(t, "bits") ^ rapid.SampledFrom([]uint64{0, math.MaxUint64}).Draw(t, "mask")
			x.Set(i, tensor.BitsScalar(dtype, bits))
		}
		c := ir.NewConst(x)
		v := &ir.Value{Expr: &ir.Apply{Name: "memory.op", Attrs: ir.Attrs{{Name: "a", Value: ir.Const{Tensor: x}}}}, Args: []*ir.Value{c}}
		requireRoundTrip(t, moduleOf(nil, ir.NewTuple(v, c), v))
	})
}

func TestEveryHalfKeepsItsBits(t *testing.T) {
	all := ir.NewTuple()
	for bits := range uint64(1 << 15) {
		all.Args = append(all.Args, ir.NewConst(tensor.FromScalar(tensor.BitsScalar(tensor.Float16, bits))))
	}
	for bits, v := range parse(t, moduleOf(nil, all).String()).Defs[0].Fn.Body.Result.Args {
		require.Equal(t, tensor.BitsScalar(tensor.Float16, uint64(bits)), v.Constant().At(0))
	}
}

func TestAnyNameSurvives(t *testing.T) {
	awkward := rapid.OneOf(
		rapid.StringMatching(`[a_0./:]{1,4}`), rapid.StringN(1, 4, -1),
		rapid.SampledFrom([]string{"type", "None", "True", "nanf", "inff7", "meta", "Tensor", "min", "match?", "_", "\xff", `'"\`}),
	)
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(awkward, 1, 4, rapid.ID).Draw(t, "inputs")
		var params, bindings []*ir.Value
		for _, name := range names {
			symbol := types.Sym(name)
			param := ir.NewParam(name, types.Tensor{Shape: types.Shape{symbol}, DType: tensor.Int8})
			record := ir.Record{Name: name, Fields: ir.Attrs{{Name: name, Value: ir.Array{ir.Text(name), ir.Global{Name: name}, ir.Dim{Dim: symbol}}}}}
			field := &ir.Value{Name: awkward.Draw(t, "local"), Expr: ir.Project{}, Args: []*ir.Value{param}}
			apply := &ir.Value{Expr: &ir.Apply{Name: name, Attrs: ir.Attrs{{Name: name, Value: record}}}, Args: []*ir.Value{field}}
			params, bindings = append(params, param), append(bindings, field, apply)
		}
		again := requireRoundTrip(t, moduleOf(params, ir.NewTuple(bindings...), bindings...))
		for i, param := range again.Defs[0].Fn.Params {
			require.Equal(t, names[i], param.Name)
		}
	})
}

func TestDimensionsSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dims := []types.Dim{types.Sym("m"), types.Sym("n"), types.Int(64), types.Int(rapid.Int64().Draw(t, "constant"))}
		operations := []func(a, b types.Dim) types.Dim{
			types.Dim.Add, types.Dim.Sub, types.Dim.Mul, types.Dim.FloorDiv, types.Min, types.Max, types.Broadcast,
		}
		for range 5 {
			operand := rapid.SampledFrom(dims)
			if d := rapid.SampledFrom(operations).Draw(t, "operation")(operand.Draw(t, "a"), operand.Draw(t, "b")); d.Valid() {
				dims = append(dims, d)
			}
		}
		v := &ir.Value{Expr: &ir.Apply{Name: "memory.op"}, Args: []*ir.Value{ir.NewList(dims)}}
		requireRoundTrip(t, moduleOf(nil, v, v))
	})
}

type fullDisk struct{}

var errFull = errors.New("the disk is full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestPrintReportsWhatItCannotWrite(t *testing.T) {
	weights := ir.NewConst(tensor.Vector(make([]float32, 10_000)...))
	require.ErrorIs(t, moduleOf(nil, weights).Print(fullDisk{}), errFull)
	for want, m := range map[string]*ir.Module{
		"lost (out of scope)":   moduleOf(nil, ir.NewParam("lost", nil)),
		"only memory.* takes":   moduleOf(nil, ir.NewDim(types.Int(3))),
		"which is no binding":   moduleOf(nil, ir.NewTuple(), weights),
		"that it does not hold": moduleOf(nil, ir.NewTuple(weights, &ir.Value{Expr: ir.Meta{Key: "relay.Constant"}})),
	} {
		assert.ErrorContains(t, m.Print(io.Discard), want)
	}
}
