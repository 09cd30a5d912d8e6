package onnx

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func TestAFamilyAgreesWithItsDecompositionForADeviceThatLacksIt(t *testing.T) {
	for _, c := range []struct {
		node, kernel string
		shape        []int
	}{
		{"y = DFT(x)", "kernel.fourier", []int{2, 6, 2}},
		{"y = DFT(x, nine) onesided=1", "kernel.fourier", []int{2, 6, 1}},
		{"y = DFT(x, four) inverse=1", "kernel.fourier", []int{2, 6, 2}},
		{"y = DFT(x, nine) inverse=1 onesided=1", "kernel.fourier", []int{2, 4, 2}},
		{"y = STFT(x, four, window)", "kernel.fourier", []int{2, 17, 1}},
		{"y = STFT(x, four, , nine) onesided=0", "kernel.fourier", []int{2, 17, 2}},
		{"y = NonZero(x)", "kernel.nonzero", []int{2, 3, 4}},
		{"y = NonMaxSuppression(boxes, x, nine, third)", "kernel.suppress", []int{1, 2, 4}},
		{"y = NonMaxSuppression(boxes, x, one, third, third) center_point_box=1", "kernel.suppress", []int{1, 2, 4}},
		{"y = RoiAlign(x, regions, images) output_height=2 output_width=3", "kernel.regions", []int{2, 3, 5, 6}},
		{"y = RoiAlign(x, regions, images) mode=max sampling_ratio=2", "kernel.regions", []int{2, 3, 5, 6}},
		{"y = MaxRoiPool(x, numbered) pooled_shape=2,2", "kernel.regions", []int{2, 3, 5, 6}},
	} {
		t.Run(c.node, func(t *testing.T) {
			m := parse(t, file(19, "y", input("x", "float32"), op(c.node),
				weight("one", "int64[] 1"), weight("four", "int64[] 4"), weight("nine", "int64[] 9"), weight("third", "float32[] 0.33"),
				weight("window", wave(6)), weight("boxes", "float32[1,4,4] 0 0 2 2  0 0 2 3  3 3 1 1  5 5 6 6"),
				weight("regions", "float32[2,4] 0.5 1 5 4  -3 2 4 9"), weight("images", "int64[2] 1 0"),
				weight("numbered", "float32[2,5] 1 0.5 1 5 4  0 -9 2 4 9")))
			run := func(hasKernel bool, kernels int) *tensor.Tensor {
				module, err := m.Import(Known{Shapes: map[string][]int{"x": c.shape}, Runs: func(kernel.Family) bool { return hasKernel }})
				require.NoError(t, err)
				assert.Equal(t, kernels, census(module)[c.kernel])
				results, err := interp.Run(module, values{"x": literal(wave(c.shape...))})
				require.NoError(t, err)
				return results[0]
			}
			want, got := run(false, 0), run(true, 1)
			require.Equal(t, want.Shape(), got.Shape())
			require.Positive(t, got.Len())
			for i := range got.Len() {
				assert.InDelta(t, want.At(i).Float(), got.At(i).Float(), 1e-5, "element %d", i)
			}
		})
	}
}

func TestAScatterIntoAConstantBlockHasAnIndexForEachRow(t *testing.T) {
	for indices, want := range map[string]string{
		"int64[2,2,2] 1 0 1 1 2 0 2 1": "int32[3,3] 0 0 0 1 2 0 3 4 0",
		"int64[2,2,2] 0 1 0 2 1 1 1 2": "int32[3,3] 0 1 2 0 3 4 0 0 0",
		"int64[2,2,2] 0 0 1 0 0 1 1 1": "int32[3,3] 1 3 0 2 4 0 0 0 0", // These are not in row-major order.
	} {
		m := parse(t, file(19, "y", input("x", "int32[n,3]"), input("u", "int32[2,2]"), weight("at", indices), op("y = ScatterND(x, at, u)")))
		module := expect(t, m, []string{"int32[3,3] 0 0 0 0 0 0 0 0 0", "int32[2,2] 1 2 3 4"}, want)
		assert.Equal(t, indices == "int64[2,2,2] 0 0 1 0 0 1 1 1", census(module)["kernel.gather"] > 0, indices)
		_, err := interp.Run(module, values{"x": literal("int32[1,3] 0 0 0"), "u": literal("int32[2,2] 1 2 3 4")})
		require.ErrorContains(t, err, "out of range")
	}
}

func TestAGatherOfEvenlySpacedConstantsIsAView(t *testing.T) {
	m := parse(t, file(19, "y", input("x", "int32[n,5]"), weight("at", "int64[3] 4 2 0"), op("y = Gather(x, at) axis=1")))
	module := expect(t, m, []string{"int32[1,5] 5 6 7 8 9"}, "int32[1,3] 9 7 5")
	assert.Zero(t, census(module)["kernel.gather"])
}

func TestManyChannelsAreSampledAsOneIs(t *testing.T) {
	const channels = 5
	for _, attributes := range []string{"mode=linear", "mode=cubic padding_mode=reflection", "mode=linear padding_mode=border"} {
		m := parse(t, file(20, "y", input("x", "float32"), op("y = GridSample(x, grid) "+attributes),
			weight("grid", "float32[2,1,3,2] 0.3 -0.2 -1 0.9 5 0 0 0 0.99 0.99 -0.6 -7")))
		run := func(channels int) *tensor.Tensor {
			x := make([]float32, 2*channels*12)
			for i := range x {
				x[i] = float32(i%12*(i%12) + 50*(i/12/channels)) // Every channel of an image is the same.
			}
			image, err := tensor.New(x, 2, channels, 3, 4)
			require.NoError(t, err)
			module, err := specialised(m, values{"x": image})
			require.NoError(t, err)
			assert.Equal(t, channels > 1, census(module)["kernel.resample"] == 1)
			results, err := interp.Run(module, values{"x": image})
			require.NoError(t, err)
			return results[0]
		}
		want, got := run(1), run(channels)
		require.Equal(t, []int{2, channels, 1, 3}, got.Shape())
		for i := range got.Len() {
			assert.InDelta(t, want.At(i/3/channels*3+i%3).Float(), got.At(i).Float(), 1e-4, "%s: element %d", attributes, i)
		}
	}
}
