package forest

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// passes applies a branch's test as ONNX defines it.
func passes(b Branch, x float64) bool {
	t := b.Threshold
	answers := []bool{x <= t, x < t, x >= t, x > t, x == t, x != t, slices.Contains(b.Members, x)}
	return answers[b.Test] || b.MissingIsTrue && math.IsNaN(x)
}

// evaluate runs the kernel's reference on a column of data.
func evaluate(t *testing.T, e *Ensemble, data *tensor.Tensor) *tensor.Tensor {
	tables, err := e.Tables(data.DType())
	require.NoError(t, err)
	result := data.Clone()
	k := &kernel.Kernel{Family: e.Forest, Value: data.DType()}
	call := kernel.Call{Result: kernel.Dense(result.Shape()...)}
	var buffers [][]byte
	for _, operand := range slices.Concat([]*tensor.Tensor{data}, tables) {
		k.Operands = append(k.Operands, operand.DType())
		call.Operands = append(call.Operands, kernel.Dense(operand.Shape()...))
		buffers = append(buffers, operand.Bytes())
	}
	require.NoError(t, kernel.Reference(k, call, buffers, result.Bytes()))
	return result
}

func TestEveryTestKeepsItsMeaningAtTheEdges(t *testing.T) {
	edges := []float64{
		math.Inf(-1), -math.MaxFloat64, -math.MaxFloat32, -1, math.Copysign(0, -1), 0, math.SmallestNonzeroFloat32, 0.1,
		float64(float32(0.1)), math.Nextafter(1, 0), 1, math.MaxFloat32, 1e300, math.Inf(1), math.NaN(),
	}
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		data, err := tensor.Zeros(dtype, len(edges), 1)
		require.NoError(t, err)
		for i, x := range edges {
			data.Set(i, tensor.FloatScalar(dtype, x))
		}
		for test := AtMost; test <= Member; test++ {
			for i, threshold := range edges {
				for _, missingIsTrue := range []bool{false, true} {
					b := Branch{Test: test, Threshold: threshold, Members: edges[i/2 : i], MissingIsTrue: missingIsTrue, True: LeafLink(1), False: LeafLink(0)}
					got := evaluate(t, &Ensemble{
						Forest: kernel.Forest{Targets: 1, Op: kernel.Sum}, Roots: []Link{0}, Branches: []Branch{b},
						Leaves: 2, Weights: []Weight{{Leaf: 1, Value: 1}},
					}, data)
					for row := range edges {
						x := data.At(row).Float()
						assert.Equal(t, passes(b, x), got.At(row).Float() == 1, "%v %v, %+v", dtype, x, b)
					}
				}
			}
		}
	}
}
