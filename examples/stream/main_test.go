package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/testing/testdevice"
)

func TestStreamsInConstantMemory(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device string) {
		few, err := stream(t.Context(), device, 10)
		require.NoError(t, err)
		many, err := stream(t.Context(), device, 1000)
		require.NoError(t, err)

		want, average := make([]float32, 1000), float32(0)
		for i := range want {
			average = average*0.75 + float32(i)*0.25
			want[i] = average
		}
		assert.InDeltaSlice(t, want, many.averages, 1e-3)
		assert.Positive(t, many.heldBytes)
		assert.Equal(t, few.heldBytes, many.heldBytes)
	})
}
