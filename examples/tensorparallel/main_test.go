package main

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/tensor"
)

func TestTheSplitBlockMatchesTheWhole(t *testing.T) {
	whole, err := run(t.Context(), bytes.ReplaceAll(source, []byte("collective.all_reduce"), nil), tenon.WithWeights(weights(0, 1)))
	require.NoError(t, err)
	want, err := tensor.Data[float32](whole.output)
	require.NoError(t, err)
	const split = 4 * (4*width + 2*hidden) * width // The bytes of the weights that ranks share out.
	require.InDelta(t, split, whole.memory.WeightBytes, 1024, "all but the gains and biases")

	testdevice.Each(t, func(t *testing.T, device string) {
		for _, ranks := range []int{2, 4} {
			results, err := runGroup(t.Context(), ranks, device)
			require.NoError(t, err)
			for _, r := range results {
				got, err := tensor.Data[float32](r.output)
				require.NoError(t, err)
				assert.InDeltaSlice(t, want, got, 1e-4)
				assert.Equal(t, results[0].output.Bytes(), r.output.Bytes())
				assert.InDelta(t, split/ranks, r.memory.WeightBytes, 1024)
			}
		}
	})
}
