package ops_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Each application in the cases is damaged in many ways, one or two at a time. Its decomposition
// may then fail, but must neither panic nor grow without bound.
func TestDamagedApplicationsDoNotPanic(t *testing.T) {
	d := damage{rand.New(rand.NewPCG(1, 2))}
	for _, c := range readCases(t) {
		m, _, err := c.module(static)
		require.NoError(t, err)
		if c.fault != "" || infer(m) != nil {
			continue
		}
		for v := range m.Def(ir.Main).Fn.Body.Walk() {
			if op := v.Operator(); op != nil && slices.Contains(operators(), op) {
				for range 40 {
					e, args := d.application(v)
					expandSafely(t, m, e, args)
				}
			}
		}
	}
}

func expandSafely(t *testing.T, m *ir.Module, e *ir.Apply, args []*ir.Value) {
	defer func() {
		if r := recover(); r != nil {
			t.Errorf("%s%v with %v panics: %v", e.Name, ir.NewTuple(args...).Type, e.Attrs, r)
		}
	}()
	if block, err := ir.Build(m, func(b *ir.Builder) *ir.Value { return b.Expand(e, args...) }); err == nil {
		require.Less(t, len(block.Bindings), 1000, "%s with %v", e.Name, e.Attrs)
	}
}

type damage struct{ *rand.Rand }

func pick[T any](d damage, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d damage) application(v *ir.Value) (*ir.Apply, []*ir.Value) {
	op, attrs, args := v.Operator(), v.Expr.(*ir.Apply).Attrs, slices.Clone(v.Args)
	for range 1 + d.IntN(2) {
		if i := d.IntN(len(args) + len(op.Attrs)); i < len(args) {
			args[i] = d.operand(args[i])
		} else {
			name := op.Attrs[i-len(args)].Name
			attrs = attrs.With(name, d.literal(attrs.Get(name)))
		}
	}
	return &ir.Apply{Name: op.Name, Attrs: attrs}, args
}

func (d damage) integer() int64 {
	return pick[int64](d, 0, 0, 1, -1, 2, -2, 3, -4, 33, math.MaxInt32, -math.MaxInt32, 1<<40, math.MaxInt64, math.MinInt64)
}

func (d damage) literal(was ir.Literal) ir.Literal {
	if list, ok := was.(ir.Array); ok && len(list) > 0 && d.IntN(2) == 0 {
		list, i := slices.Clone(list), d.IntN(len(list))
		list[i] = d.literal(list[i])
		return list
	}
	number := func() ir.Literal { return ir.Dim{Dim: types.Int(d.integer())} }
	return pick[ir.Literal](d, number(), number(), number(), ir.Array{}, ir.Array{number(), number()}, ir.None{},
		ir.Dim{Dim: types.Sym("n")}, ir.Text(pick(d, "", "bool", "N", "...", "->", "NCHW8c")),
		ops.Float(tensor.Float32, pick(d, math.NaN(), math.Inf(1), -1e30)).Expr.(ir.Const))
}

func (d damage) operand(was *ir.Value) *ir.Value {
	t, ok := was.Type.(types.Tensor)
	extent := pick(d, types.Int(0), types.Int(1), types.Int(1<<40), types.Sym("n"))
	switch choice := d.IntN(8); {
	case !ok && len(was.Args) > 0 && choice > 0:
		fields, i := slices.Clone(was.Args), d.IntN(len(was.Args))
		fields[i] = d.operand(fields[i])
		return ir.NewTuple(fields...)
	case !ok || choice == 0:
		return pick(d, ir.NewTuple(), ops.Int(tensor.Int64, d.integer()))
	case choice == 1:
		return ir.NewConst(tensor.Vector([]int64{d.integer(), d.integer()}[:d.IntN(3)]...))
	case choice == 2:
		t.DType = pick(d, tensor.Bool, tensor.Uint8, tensor.Int64, tensor.Float16)
	case choice == 3:
		t.Shape = t.Shape[:d.IntN(t.Rank()+1)]
	case choice == 4 || t.Rank() == 0:
		t.Shape = append(slices.Clone(t.Shape), extent)
	default:
		t.Shape = t.Shape.With(d.IntN(t.Rank()), extent)
	}
	return ir.NewParam("x", t)
}
