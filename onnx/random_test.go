package onnx

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// drawn returns the elements of each output of a model that has no inputs, in one run.
func drawn(t *testing.T, model []byte, seed, run uint64) [][]float64 {
	t.Helper()
	module, err := parse(t, model).Import(Known{})
	require.NoError(t, err)
	results, err := interp.Run(module, values{ir.RandomState: tensor.Vector(seed, run)})
	require.NoError(t, err)
	elements := make([][]float64, len(results))
	for i, result := range results {
		for j := range result.Len() {
			elements[i] = append(elements[i], result.At(j).Float())
		}
	}
	return elements
}

// assertDistributed applies the Kolmogorov-Smirnov test, which a true sample fails once in a thousand.
func assertDistributed(t *testing.T, sample []float64, cdf func(x float64) float64) {
	t.Helper()
	count, distance := float64(len(sample)), 0.0
	for i, x := range slices.Sorted(slices.Values(sample)) {
		distance = max(distance, math.Abs(cdf(x)-(float64(i)+0.5)/count))
	}
	assert.Less(t, distance, 1.95/math.Sqrt(count))
}

func share(sample []float64, value float64) float64 {
	others := slices.DeleteFunc(slices.Clone(sample), func(x float64) bool { return x == value })
	return 1 - float64(len(others))/float64(len(sample))
}

func TestSplitMixGivesItsPublishedNumbers(t *testing.T) {
	im := newImporter(&Model{})
	body, err := im.try(func() *ir.Value { return im.splitMix(word(1234567), im.iota(two)) })
	require.NoError(t, err)
	results, err := interp.Run(&ir.Module{Defs: []*ir.Def{{Name: ir.Main, Fn: &ir.Function{Body: body}}}}, nil)
	require.NoError(t, err)
	assert.Equal(t, tensor.Vector[uint64](6457827717110365317, 3203168211198807973).Bytes(), results[0].Bytes())
}

func TestUniformAndNormalNumbers(t *testing.T) {
	for _, dtype := range []int{1, 10, 11} {
		sample := drawn(t, file(22, "u, n, ul, nl", nodes(fmt.Sprintf(`
			u = RandomUniform() shape=50,80 low=-1.0 high=3.0 dtype=%d
			n = RandomNormal() shape=4000 mean=2.0 scale=0.5 dtype=%[1]d
			ul = RandomUniformLike(n)
			nl = RandomNormalLike(u)`, dtype))), 1, 0)
		assertDistributed(t, sample[0], func(x float64) float64 { return (x + 1) / 4 })
		assertDistributed(t, sample[1], func(x float64) float64 { return math.Erfc((2-x)/0.5/math.Sqrt2) / 2 })
		assertDistributed(t, sample[2], func(x float64) float64 { return x })
		assertDistributed(t, sample[3], func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 })
		assert.Less(t, slices.Max(sample[2]), 1.0)
	}
}

func TestBernoulliAndMultinomial(t *testing.T) {
	sample := drawn(t, file(22, "b, m", weight("chances", "float32[3,1] 0 0.2 1"), weight("size", "int64[2] 3 4000"),
		weight("logits", "float32[2,5] -inf 1000 -inf 1001.0986 -inf  0 -inf -inf -inf 0"), nodes(`
			p = Expand(chances, size)
			b = Bernoulli(p) dtype=9
			m = Multinomial(logits) sample_size=4000`)), 1, 0)
	assert.Zero(t, share(sample[0][:4000], 1))
	assert.InDelta(t, 0.2, share(sample[0][4000:8000], 1), 0.02)
	assert.Zero(t, share(sample[0][8000:], 0))
	for row, want := range [][]float64{{0, 0.25, 0, 0.75, 0}, {0.5, 0, 0, 0, 0.5}} {
		for class, chance := range want {
			assert.InDelta(t, chance, share(sample[1][4000*row:][:4000], float64(class)), min(chance, 0.025))
		}
	}
}

func TestDropoutInTraining(t *testing.T) {
	sample := drawn(t, file(22, "y, mask", weight("three", "float32[] 3"), weight("size", "int64[1] 4000"),
		weight("ratio", "float32[] 0.25"), weight("training", "bool[] 1"), nodes(`
			x = Expand(three, size)
			y, mask = Dropout(x, ratio, training) seed=7`)), 1, 0)
	assert.InDelta(t, 0.25, share(sample[1], 0), 0.025)
	for i, kept := range sample[1] {
		require.InDelta(t, 4*kept, sample[0][i], 0)
	}
}

func TestSeedsDecideTheDraws(t *testing.T) {
	model := file(22, "a, b, own, same, other", nodes(`
		a = RandomUniform() shape=4
		b = RandomUniform() shape=4
		own = RandomUniform() shape=4 seed=1.0
		same = RandomUniform() shape=4 seed=1.0
		other = RandomUniform() shape=4 seed=1.5`))
	first, otherSeed, nextRun := drawn(t, model, 1, 0), drawn(t, model, 2, 0), drawn(t, model, 1, 1)
	assert.Equal(t, first, drawn(t, model, 1, 0))
	assert.NotEqual(t, first[0], first[1])
	assert.NotEqual(t, first[0], otherSeed[0])
	assert.NotEqual(t, first[0], nextRun[0])

	assert.Equal(t, first[2], otherSeed[2])
	assert.Equal(t, first[2], first[3])
	assert.NotEqual(t, first[2], first[4])
	assert.NotEqual(t, first[2], nextRun[2])
}

func TestEachStepOfALoopDrawsAnew(t *testing.T) {
	for _, steps := range []int{2, 9, 70} { // Written out, as a function, and in chunks.
		for _, seed := range []string{"", "seed=3.0"} {
			inner := body("body", "j, d", "d, u", op("u = RandomUniform() shape=1 dtype=11 "+seed))
			outer := body("body", "i, c", "c, row", op("row = Loop(five, )", inner))
			sample := drawn(t, file(22, "y", weight("n", fmt.Sprint("int64[] ", steps)), weight("five", "int64[] 5"),
				op("y = Loop(n, )", outer)), 1, 0)[0]
			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(sample))), 5*steps)
		}
	}
}
