package gen

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func TestADivisorDividesExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, i := rapid.IntRange(1, narrowLimit).Draw(t, "n"), rapid.Uint32Range(0, 1<<31-1).Draw(t, "i")
		words := scalar{value: n, divides: true}.append(nil, false)
		magic, shift := binary.LittleEndian.Uint32(words[4:]), binary.LittleEndian.Uint32(words[8:])
		require.Equal(t, i/uint32(n), (uint32(uint64(i)*uint64(magic)>>32)+i)>>shift)
	})
}

// A site is a float32 kernel whose shapes mention the symbol "seq". The last is the result's.
type site struct {
	family kernel.Family
	shapes []types.Shape
}

func (s site) kernel() *kernel.Kernel {
	k := &kernel.Kernel{Family: s.family, Value: tensor.Float32}
	for range s.shapes[1:] {
		k.Operands = append(k.Operands, tensor.Float32)
	}
	return k
}

func (s site) plan(t *testing.T, seq int) (plan Plan, scratch int) {
	eval := func(d types.Dim) int {
		n, err := d.Eval(func(string) (int64, bool) { return int64(seq), true })
		require.NoError(t, err)
		return int(n)
	}
	var layouts []kernel.Layout
	for _, shape := range s.shapes {
		extents := make([]int, len(shape))
		for i, d := range shape {
			extents[i] = eval(d)
		}
		layouts = append(layouts, kernel.Dense(extents...))
	}
	k, last := s.kernel(), len(layouts)-1
	plan, err := New(k, kernel.Call{Operands: layouts[:last], Result: layouts[last]}, Options{Processors: 132})
	require.NoError(t, err)
	return plan, eval(Scratch(k, s.shapes[:last], s.shapes[last]))
}

func TestAThousandLengthsShareFewSources(t *testing.T) {
	seq, n := types.Sym("seq"), types.Int[int]
	heads := types.Shape{n(12), seq, n(64)}
	for name, s := range map[string]site{
		"dense":     {kernel.MatMul{Packing: kernel.Panels}, []types.Shape{{seq, n(1536)}, types.Ints(24, 1536, 16), {seq, n(384)}}},
		"scores":    {kernel.MatMul{}, []types.Shape{heads, {n(12), n(64), seq}, {n(12), seq, seq}}},
		"softmax":   {kernel.Norm{Kind: kernel.Softmax}, []types.Shape{{n(12), seq, seq}, {n(12), seq, seq}}},
		"attention": {kernel.Attention{Scale: 1}, []types.Shape{heads, heads, heads, heads}},
		"mean":      {kernel.Reduce{Op: kernel.Mean, Axes: []int{0, 1}}, []types.Shape{heads, types.Ints(1, 1, 64)}},
	} {
		sources := map[string]bool{}
		for length := 1; length <= 1000; length++ {
			plan, scratch := s.plan(t, length)
			require.LessOrEqual(t, plan.Scratch, scratch, "%s at %d", name, length)
			for _, step := range plan.Steps {
				sources[step.Source] = true
			}
		}
		t.Log(name, len(sources))
		assert.LessOrEqual(t, len(sources), 30, name)
	}
}

func TestAThousandLengthsShareFewSourcesOnTensorCores(t *testing.T) {
	sources := map[string]map[string]bool{"matmul": {}, "attention": {}}
	for n := 1; n <= 1000; n++ {
		heads := kernel.Dense(12, n, 64)
		for family, call := range map[kernel.Family]kernel.Call{
			kernel.MatMul{}:            {Operands: []kernel.Layout{kernel.Dense(n, 1536), kernel.Dense(1536, 384)}, Result: kernel.Dense(n, 384)},
			kernel.Attention{Scale: 1}: {Operands: []kernel.Layout{heads, heads, heads}, Result: heads},
		} {
			k := &kernel.Kernel{Family: family, Value: tensor.Float16, Operands: slices.Repeat([]tensor.DType{tensor.Float16}, len(call.Operands))}
			plan, err := New(k, call, Options{Processors: 132, Capability: 90})
			require.NoError(t, err)
			require.Len(t, plan.FastPaths, 1)
			for _, step := range plan.Steps {
				sources[family.Traits().Name][step.Source] = true
			}
		}
	}
	for name, all := range sources {
		assert.LessOrEqual(t, len(all), 30, name)
	}
}

func TestIndicesWidenWithTheTensor(t *testing.T) {
	rows := types.Shape{types.Sym("seq"), types.Int(1024)}
	s := site{kernel.Norm{Kind: kernel.Softmax}, []types.Shape{rows, rows}}
	for seq, want := range map[int]string{0: "", 1 << 10: "typedef int32 idx", 1 << 21: "typedef int64 idx"} {
		plan, _ := s.plan(t, seq)
		if want == "" {
			assert.Empty(t, plan.Steps)
		} else {
			assert.Contains(t, plan.Steps[0].Source, want)
		}
	}
}

func TestTooManyOperandsAreRefused(t *testing.T) {
	k, c := &kernel.Kernel{Family: kernel.Map{}}, kernel.Call{Result: kernel.Dense(4)}
	for i := range 600 {
		k.Operands, c.Operands = append(k.Operands, tensor.Float32), append(c.Operands, c.Result)
		k.Epilogue = append(k.Epilogue, kernel.Node{Op: kernel.Load, DType: tensor.Float32, Args: [3]int{i}})
	}
	_, err := New(k, c, Options{Processors: 1})
	assert.ErrorContains(t, err, "the limit is 4096")
}

func TestTheTargetAcceptsOnlyWhatCanBePlanned(t *testing.T) {
	require.NoError(t, Target.Check(&kernel.Kernel{Family: kernel.Conv{Packing: kernel.Panels}}))
	for want, k := range map[string]*kernel.Kernel{
		"does not read the packing winograd4x3.v1": {Family: kernel.Conv{Packing: kernel.Winograd}},
		"does not read the packing panel16x4.v1":   {Family: kernel.Pack{Packing: kernel.Quads}},
		"takes no prologue":                        {Family: kernel.MatMul{}, Prologue: kernel.Expr{{Op: kernel.Load}}},
	} {
		require.ErrorContains(t, Target.Check(k), want)
		_, err := New(k, kernel.Call{Result: kernel.Dense(1)}, Options{Processors: 1})
		require.ErrorIs(t, err, errors.ErrUnsupported)
	}
}
