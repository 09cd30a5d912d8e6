package kernel

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A NormKind names a way to normalise a row.
type NormKind string

// The kinds of [Norm].
const (
	Softmax    NormKind = "softmax"
	LogSoftmax NormKind = "log_softmax"
	LayerNorm  NormKind = "layer" // (x - mean) / sqrt(variance + epsilon)
	RMSNorm    NormKind = "rms"   // x / sqrt(mean(x*x) + epsilon)
)

// Norm normalises floats along the last axis. A scale and a bias belong in the epilogue.
type Norm struct {
	Kind    NormKind
	Epsilon float64
}

// Traits implements [Family].
func (Norm) Traits() Traits {
	return Traits{Name: "norm", Operands: 1, Epilogue: true, UnitStride: true, Arithmetic: true}
}

func init() {
	const flopsPerElement = 5
	Define(FamilyDef[Norm]{
		Rule:      Norm.rule,
		Reference: Norm.reference,
		Axis:      betweenRows[Norm],
		Transpose: Norm.transpose,
		Flops:     func(_ Norm, c Call) int { return flopsPerElement * c.Result.Len() },
	})
}

func (f Norm) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	requireOneOf(c, "kind", f.Kind, Softmax, LogSoftmax, LayerNorm, RMSNorm)
	requireFloats(c, in[0])
	requireRank(c, "the data", in[0], 1, anyRank)
	return in[0]
}

// transpose allows any permutation that keeps the last axis last.
func (f Norm) transpose(axes []int, _ []types.Shape) (Norm, int) {
	if fromEnd(axes, 1) != len(axes)-1 {
		return f, 0
	}
	return f, 1
}

func (f Norm) reference(in []View, value View) error {
	x := in[0]
	last := len(value.Shape) - 1
	row := make([]float64, x.Shape[last])
	for at := range value.Coordinates() {
		if at[last] == 0 {
			for i := range row {
				row[i] = x.along(at, last, i).Float()
			}
			f.normalise(row)
		}
		value.Set(at, tensor.FloatScalar(x.DType, row[at[last]]))
	}
	return nil
}

func (f Norm) normalise(row []float64) {
	n := float64(len(row))
	sum := func(term func(x float64) float64) (total float64) {
		for _, x := range row {
			total += term(x)
		}
		return total
	}
	apply := func(fn func(x float64) float64) {
		for i, x := range row {
			row[i] = fn(x)
		}
	}
	switch f.Kind {
	case Softmax, LogSoftmax:
		peak := slices.Max(row)
		total := sum(func(x float64) float64 { return math.Exp(x - peak) })
		if f.Kind == Softmax {
			apply(func(x float64) float64 { return math.Exp(x-peak) / total })
		} else {
			apply(func(x float64) float64 { return x - peak - math.Log(total) })
		}
	case LayerNorm:
		mean := sum(func(x float64) float64 { return x }) / n
		apply(func(x float64) float64 { return x - mean })
		fallthrough
	case RMSNorm:
		deviation := math.Sqrt(sum(func(x float64) float64 { return x * x })/n + f.Epsilon)
		apply(func(x float64) float64 { return x / deviation })
	}
}
