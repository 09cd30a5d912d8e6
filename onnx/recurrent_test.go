package onnx

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// wave returns a literal of float32 whose elements are all different.
func wave(shape ...int) string {
	words := []string{"float32" + strings.ReplaceAll(fmt.Sprint(shape), " ", ",")}
	count := kernel.Dense(shape...).Len()
	for i := range count {
		words = append(words, fmt.Sprint(float32(math.Sin(float64(i*i+count))/2)))
	}
	return strings.Join(words, " ")
}

func TestARecurrentKernelAgreesWithTheLoopForADeviceThatLacksIt(t *testing.T) {
	const steps, batch, features, hidden = 5, 3, 2, 3
	for _, c := range []struct {
		node              string
		gates, directions int
	}{
		{"y, h1 = RNN(x, w, r, b, n, h) activations=Relu direction=reverse", 1, 1},
		{"y, h1 = GRU(x, w, r, b, n, h) direction=bidirectional", 3, 2},
		{"y, h1 = GRU(x, w, r, b, , h) direction=bidirectional linear_before_reset=1", 3, 2},
		{"y, h1 = GRU(x, w, r) linear_before_reset=1", 3, 1},
		{"y, h1 = LSTM(x, w, r, b, n, h, h) direction=bidirectional", 4, 2},
		{"unread, y, h1 = LSTM(x, w, r, b) input_forget=1", 4, 1},
		{"y, h1 = LSTM(x, w, r, b, , h, h, p) clip=0.25 direction=bidirectional", 4, 2},
	} {
		t.Run(c.node, func(t *testing.T) {
			width := c.gates * hidden
			m := parse(t, file(22, "y, h1", input("x", fmt.Sprintf("float32[steps,%d,%d]", batch, features)),
				weight("w", wave(c.directions, width, features)), weight("r", wave(c.directions, width, hidden)),
				weight("b", wave(c.directions, 2*width)), weight("h", wave(c.directions, batch, hidden)),
				weight("p", wave(c.directions, 3*hidden)), weight("n", "int32[3] 5 2 0"), op(c.node)))
			run := func(hasKernel bool, kernels int) []*tensor.Tensor {
				module, err := m.Import(Known{Runs: func(kernel.Family) bool { return hasKernel }})
				require.NoError(t, err)
				assert.Equal(t, kernels, census(module)["kernel.recurrent"])
				results, err := interp.Run(module, values{"x": literal(wave(steps, batch, features))})
				require.NoError(t, err)
				return results
			}
			want := run(false, 0)
			for i, got := range run(true, 1) {
				require.Equal(t, want[i].Shape(), got.Shape())
				for j := range got.Len() {
					assert.InDelta(t, want[i].At(j).Float(), got.At(j).Float(), 1e-5, "output %d, element %d", i, j)
				}
			}
		})
	}
}
