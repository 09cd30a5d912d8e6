package ops_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/tensor"
)

// These tests hold the decompositions whose index arithmetic has many corners against a loop that
// follows the definition, at small random sizes.

func checkInEveryForm(t *testing.T, c *opCase) {
	for _, f := range []form{static, symbolic, constant} {
		m, inputs, err := c.module(f)
		require.NoError(t, err)
		got, err := interpret(t, m, inputs)
		c.check(t, got, err)
	}
}

func shaped(t *testing.T, data []int32, shape ...int) *tensor.Tensor {
	x, err := tensor.New(data, shape...)
	require.NoError(t, err)
	return x
}

// counting returns 1 to n, times a scale.
func counting(n int, scale int32) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i+1) * scale
	}
	return values
}

func TestTransposedConvolutionFollowsItsDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 150 {
		x, w := counting(1+random.IntN(4), 1), counting(1+random.IntN(5), 7)
		stride, dilation, before, after := 1+random.IntN(4), 1+random.IntN(4), random.IntN(9)-3, random.IntN(9)-3
		n := (len(x)-1)*stride + (len(w)-1)*dilation + 1 - before - after
		if n < 1 {
			continue
		}
		want := make([]int32, n)
		for i := range x {
			for k := range w {
				if at := i*stride + k*dilation - before; 0 <= at && at < n {
					want[at] += x[i] * w[k]
				}
			}
		}
		checkInEveryForm(t, &opCase{
			program: fmt.Sprintf("nn.conv1d_transpose(%%x, %%W, strides=[%d], dilation=[%d], padding=[%d, %d])", stride, dilation, before, after),
			inputs:  map[string]*tensor.Tensor{"x": shaped(t, x, 1, 1, len(x)), "W": shaped(t, w, 1, 1, len(w))},
			want:    []*tensor.Tensor{shaped(t, want, 1, 1, n)},
		})
	}
}

func TestTransposedConvolutionKeepsItsChannelsApart(t *testing.T) {
	const in, out, lines, pixels, down = 2, 3, 2, 3, 3
	random := rand.New(rand.NewPCG(7, 8))
	for range 30 {
		across, stride, before := 2+random.IntN(9), 2+random.IntN(4), random.IntN(4)
		x, w := counting(in*lines*pixels, 1), counting(in*out*down*across, 3)
		height, width := (lines-1)*2+down, (pixels-1)*stride+across-before
		want := make([]int32, out*height*width)
		for i, datum := range x {
			c, line, pixel := i/pixels/lines, i/pixels%lines, i%pixels
			for k, weight := range w[c*out*down*across:][:out*down*across] {
				if at := pixel*stride + k%across - before; at >= 0 {
					want[(k/across/down*height+line*2+k/across%down)*width+at] += datum * weight
				}
			}
		}
		checkInEveryForm(t, &opCase{
			program: fmt.Sprintf("nn.conv2d_transpose(%%x, %%W, strides=[2, %d], padding=[0, %d, 0, 0])", stride, before),
			inputs:  map[string]*tensor.Tensor{"x": shaped(t, x, 1, in, lines, pixels), "W": shaped(t, w, in, out, down, across)},
			want:    []*tensor.Tensor{shaped(t, want, 1, out, height, width)},
		})
	}
}

func TestSlicesFollowPython(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 150 {
		x, begin, end, step := counting(random.IntN(5), 1), random.IntN(13)-6, random.IntN(13)-6, []int{-3, -1, 1, 2}[random.IntN(4)]
		place := func(bound int) int {
			if bound < 0 {
				bound += len(x)
			}
			low := min(max(step, -1), 0)
			return min(max(bound, low), len(x)+low)
		}
		var picked []int32
		for i := place(begin); (place(end)-i)*step > 0; i += step {
			picked = append(picked, x[i])
		}
		want := tensor.Vector(picked...)
		checkInEveryForm(t, &opCase{
			program: fmt.Sprintf("(strided_slice(%%x, begin=[%d], end=[%d], strides=[%[3]d]), "+
				"dyn.strided_slice(%%x, %%B, %%E, %[3]d), dyn.strided_slice(%%x, %%B, %%E, %%S))", begin, end, step),
			inputs: map[string]*tensor.Tensor{
				"x": tensor.Vector(x...), "B": tensor.Vector(int64(begin)), "E": tensor.Vector(int64(end)), "S": tensor.Vector(int64(step)),
			},
			want: []*tensor.Tensor{want, want, want},
		})
	}
}
