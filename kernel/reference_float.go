package kernel

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
)

func (f Norm) reference(x view) valueFunc {
	row, last := make([]float64, fromEnd(x.Shape, 1)), len(x.Shape)-1
	return func(at []int) (tensor.Scalar, error) {
		if at[last] == 0 {
			for i := range row {
				row[i] = x.along(at, last, i).Float()
			}
			f.normalise(row)
		}
		return tensor.FloatScalar(x.dtype, row[at[last]]), nil
	}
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

func (f Attention) reference(in []view) valueFunc {
	v := in[2]
	weights, last := make([]float64, fromEnd(v.Shape, 2)), len(v.Shape)-1
	return func(at []int) (tensor.Scalar, error) {
		if at[last] == 0 && len(weights) > 0 {
			f.weigh(weights, in, at)
		}
		var sum float64
		for j, weight := range weights {
			sum += weight * v.along(at, last-1, j).Float()
		}
		return tensor.FloatScalar(v.dtype, sum), nil
	}
}

// weigh finds the weight of each key for the query in the row of at.
func (f Attention) weigh(weights []float64, in []view, at []int) {
	q, k, last := in[0], in[1], len(at)-1
	for j := range weights {
		key := k.offset(at[:last-1]) + j*k.Strides[last-1]
		var score float64
		for i := range q.Shape[last] {
			score += q.along(at, last, i).Float() * k.load(key+i*k.Strides[last]).Float()
		}
		weights[j] = f.Scale * score
		if f.Masked {
			weights[j] += in[3].along(at, last, j).Float()
		}
		if f.Selects && in[len(in)-2].along(at, last, j).Bits() == 0 {
			weights[j] = in[len(in)-1].along(at, last, j).Float()
		}
	}
	Norm{Kind: Softmax}.normalise(weights)
	if f.ZeroNaN && slices.ContainsFunc(weights, math.IsNaN) {
		clear(weights)
	}
}

func (f Resample) reference(x, positions, weights view) valueFunc {
	tap := make([]int, 2)
	return func(at []int) (tensor.Scalar, error) {
		sum := accumulate(Sum, x.dtype)
		for t := range positions.Shape[1] {
			tap[0], tap[1] = at[f.Axis], t
			i, err := Clamp.resolve(positions.get(tap), x.Shape[f.Axis])
			if err != nil {
				return tensor.Scalar{}, err
			}
			sum.addProduct(weights.get(tap), x.along(at, f.Axis, i))
		}
		return sum.value(), nil
	}
}
