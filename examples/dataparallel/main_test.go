package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/tensor"
)

func trained(t *testing.T, ranks int, device string, steps int) []model {
	group, err := collective.NewGroup(ranks, collective.Options{})
	require.NoError(t, err)
	models, err := trainAll(t.Context(), group, device, steps)
	require.NoError(t, err)
	return models
}

func floats(t *testing.T, x *tensor.Tensor) []float32 {
	data, err := tensor.Data[float32](x)
	require.NoError(t, err)
	return data
}

func TestRanksLearnWhatOneRankDoes(t *testing.T) {
	steps := 200
	alone := trained(t, 1, "host", steps)[0]
	assert.Less(t, alone.losses[steps-1], alone.losses[0]/5)
	if testing.Short() {
		steps = 5
		alone = trained(t, 1, "host", steps)[0]
	}
	testdevice.Each(t, func(t *testing.T, device string) {
		for _, ranks := range []int{2, 5} {
			models := trained(t, ranks, device, steps)
			assert.InDeltaSlice(t, alone.losses, models[0].losses, 1e-5)
			for _, name := range weightNames {
				assert.InDeltaSlice(t, floats(t, alone.values[name]), floats(t, models[0].values[name]), 1e-5, name)
				for _, m := range models {
					assert.Equal(t, models[0].values[name].Bytes(), m.values[name].Bytes(), "the ranks never drift apart")
				}
			}
		}
	})
}

func TestTheGradientsAreThoseOfTheLoss(t *testing.T) {
	program, err := tenon.LoadBytes("step.relay", source)
	require.NoError(t, err)
	defer program.Close()
	values := start(0, 1)
	step := func(result int) float32 {
		outputs, err := program.Run(t.Context(), values)
		require.NoError(t, err)
		return floats(t, outputs[program.Outputs()[result].Name])[0]
	}
	const rate, nudge = 0.1, 0.01
	for i, name := range weightNames {
		weight := &floats(t, values[name])[0]
		gradient := (*weight - step(i)) / rate
		*weight += nudge
		above := step(len(weightNames))
		*weight -= 2 * nudge
		assert.InDelta(t, (above-step(len(weightNames)))/(2*nudge), gradient, 1e-4, name)
	}
}
