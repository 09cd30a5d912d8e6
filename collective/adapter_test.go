package collective_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/tensor"
)

func array(dtype tensor.DType, shape ...int) transfer.Array {
	size, _ := tensor.ByteSize(dtype, shape)
	return transfer.Array{Buffer: backend.HostBuffer(make([]byte, size)), DType: dtype, Shape: shape}
}

func TestAlignedChunksDoNotGrow(t *testing.T) {
	for floats, want := range map[int][]int{64: {16, 16, 16, 16}, 65: {32, 32, 1, 0}, 3: {3, 0, 0, 0}, 0: {0, 0, 0, 0}} {
		a, err := collective.NewAdapter(array(tensor.Float32, floats), 4, 64, backend.Buffer{})
		require.NoError(t, err)
		for i := range want {
			bytes, err := a.ChunkBytes(i)
			require.NoError(t, err)
			assert.Equal(t, 4*want[i], bytes, "chunk %d of %d floats", i, floats)
		}
	}
}

func TestChunksTileTheValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := array(tensor.DType(rapid.IntRange(1, 13).Draw(t, "dtype")), rapid.IntRange(0, 500).Draw(t, "length"))
		chunks, alignment := rapid.IntRange(1, 20).Draw(t, "chunks"), 1<<rapid.IntRange(0, 8).Draw(t, "shift")
		a, err := collective.NewAdapter(value, chunks, alignment, backend.Buffer{})
		require.NoError(t, err)
		covered := 0
		for i := range chunks {
			chunk, err := a.Chunk(i)
			require.NoError(t, err)
			if chunk.Len() > 0 {
				require.Equal(t, value.Buffer.Addr()+uint64(covered), chunk.Addr())
				require.Zero(t, covered%max(alignment, value.DType.Size()))
			}
			covered += chunk.Len()
		}
		require.Equal(t, value.Buffer.Len(), covered)
	})
}

func TestTheAdapterChecksItsArguments(t *testing.T) {
	value := array(tensor.Int16, 10)
	_, err := collective.NewAdapter(value, 0, 64, backend.Buffer{})
	require.ErrorIs(t, err, backend.ErrBounds)
	_, err = collective.NewAdapter(value, 2, 48, backend.Buffer{})
	require.ErrorIs(t, err, backend.ErrAlignment)
	_, err = collective.NewAdapter(transfer.Array{Buffer: value.Buffer, DType: tensor.Int32, Shape: value.Shape}, 2, 64, backend.Buffer{})
	require.ErrorIs(t, err, backend.ErrBounds)

	a, err := collective.NewAdapter(value, math.MaxInt, 1<<62, backend.Buffer{})
	require.NoError(t, err)
	last, err := a.ChunkBytes(math.MaxInt - 1)
	require.NoError(t, err)
	assert.Zero(t, last)
	for _, i := range []int{-1, math.MaxInt} {
		_, err = a.Chunk(i)
		require.ErrorIs(t, err, backend.ErrBounds)
		_, err = a.Temp(i)
		require.ErrorIs(t, err, backend.ErrBounds)
	}
}

func TestTemporariesComeFromThePlan(t *testing.T) {
	d, plan := host(t), make([]byte, 128)
	a, err := collective.NewAdapter(array(tensor.Float16, 40), 2, 64, backend.HostBuffer(plan))
	require.NoError(t, err)
	tail, err := a.Temp(1)
	require.NoError(t, err)
	assert.Equal(t, 16, tail.Len())
	three, err := a.DeviceScalar(d, 3)
	require.NoError(t, err)
	assert.Equal(t, tail.Addr()+64, three.Addr())
	scalar, err := a.Scalar(3)
	require.NoError(t, err)
	assert.Equal(t, tensor.FloatScalar(tensor.Float16, 3), scalar)
	assert.Equal(t, scalar, tensor.LoadScalar(tensor.Float16, plan[64:]))

	_, err = a.Temp(0)
	require.ErrorContains(t, err, "too little memory was planned")
	a.Recycle()
	head, err := a.Temp(0)
	require.NoError(t, err)
	assert.Equal(t, tail.Addr(), head.Addr())
	assert.Zero(t, d.Stats().Allocs)
}

func TestNothingIsUsedAfterHandBack(t *testing.T) {
	value := array(tensor.Float64, 3, 5)
	a, err := collective.NewAdapter(value, 2, 64, backend.Buffer{})
	require.NoError(t, err)
	assert.Regexp(t, `^float64\[3 5\] at \[0x\w+, 0x\w+\) in 2 chunks of 64 bytes$`, a.String())
	whole, err := a.Value()
	require.NoError(t, err)
	assert.Equal(t, value.Buffer, whole)
	back, err := a.HandBack()
	require.NoError(t, err)
	assert.Equal(t, value, back)

	for _, err := range []error{
		second(a.Value()), second(a.Chunk(0)), second(a.ChunkBytes(0)), second(a.Temp(0)),
		second(a.Scalar(1)), second(a.DeviceScalar(host(t), 1)), second(a.HandBack()),
	} {
		assert.ErrorIs(t, err, collective.ErrHandedBack)
	}
}

func second[T any](_ T, err error) error { return err }
