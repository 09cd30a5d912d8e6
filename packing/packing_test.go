package packing

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var someBuffers = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Buffer {
	lower := rapid.IntRange(0, 12).Draw(t, "lower")
	return Buffer{lower, lower + rapid.IntRange(1, 6).Draw(t, "length"), 8 * rapid.Int64Range(1, 9).Draw(t, "size")}
}), 0, 30)

func requireDisjoint(t require.TestingT, buffers []Buffer, offsets []int64) {
	for i, a := range buffers {
		require.GreaterOrEqual(t, offsets[i], int64(0))
		for j, b := range buffers[:i] {
			together := a.Lower < b.Upper && b.Lower < a.Upper && a.Size > 0 && b.Size > 0
			require.False(t, together && offsets[i] < offsets[j]+b.Size && offsets[j] < offsets[i]+a.Size, "%d and %d overlap", i, j)
		}
	}
}

func TestPlacementsAreValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		buffers := someBuffers.Draw(t, "buffers")
		for _, offsets := range [][]int64{Place(buffers), sweep(buffers, events(buffers))} {
			requireDisjoint(t, buffers, offsets)
			require.GreaterOrEqual(t, Height(buffers, offsets), Load(buffers))
			for _, offset := range offsets {
				require.Zero(t, offset%8)
			}
		}
	})
}

func TestPlaceBeatsAnAllocator(t *testing.T) {
	buffers := []Buffer{{0, 2, 1}, {1, 3, 1}, {2, 4, 2}}
	assert.Equal(t, int64(4), Height(buffers, sweep(buffers, events(buffers))))
	assert.Equal(t, int64(3), Height(buffers, Place(buffers)))
}

func TestAStackingHoldsAtAnySizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		buffers := someBuffers.Draw(t, "buffers")
		sizes := rapid.SliceOfN(rapid.Int64Range(0, 100), len(buffers), len(buffers))
		stacking := Plan(buffers, sizes.Draw(t, "sample"))
		others := sizes.Draw(t, "sizes")
		for i, size := range others {
			buffers[i].Size = size
		}
		offsets, height := stacking.Offsets(others)
		requireDisjoint(t, buffers, offsets)
		require.Equal(t, Height(buffers, offsets), height)
	})
}
