package winograd

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func times(m [][]float64, x []float64) []float64 {
	y := make([]float64, len(m))
	for i, row := range m {
		for j, a := range row {
			y[i] += a * x[j]
		}
	}
	return y
}

func TestEachTransformConvolves(t *testing.T) {
	g, d := []float64{3, -1, 4, 1, -5, 9, 2}, []float64{2, 7, -1, 8, 2, -8, 1, 6}
	for name, f := range transforms {
		want := make([]float64, f.Results)
		for i := range want {
			want[i] = times([][]float64{g[:f.Taps]}, d[i:])[0]
		}
		points := times(f.Weights, g)
		assert.InDeltaSlice(t, g[:f.Taps], times(f.Inverse(), points), 1e-12, name)
		for i, x := range times(f.In, d) {
			points[i] *= x
		}
		assert.InDeltaSlice(t, want, times(f.Out, points), 1e-12, name)
	}
}

func TestWindows(t *testing.T) {
	square, line := Of("winograd4x3.v1"), Of("winograd4x5.line.v1")
	packed, ok := line.Packed([]int{1, 5, 1})
	assert.True(t, ok)
	assert.Equal(t, []int{1, 8, 1}, packed)
	for _, window := range [][]int{{}, {1}, {3}, {5, 5}, {5, 2}, {3, 3, 1}} {
		_, asLine := line.Packed(window)
		_, asSquare := square.Packed(window)
		assert.False(t, asLine || asSquare, "%v", window)
	}
	ones := []int{1, 1}
	assert.True(t, line.Slides([]int{5, 1}, ones, ones, []int{2, 0, 2, 0}))
	assert.False(t, line.Slides([]int{5, 1}, ones, ones, []int{2, 0, 2, 1}))
	assert.False(t, line.Slides([]int{5, 1}, []int{1, 2}, ones, []int{2, 0, 2, 0}))
}
