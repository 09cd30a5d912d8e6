package tensor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
)

func TestNewSharesItsData(t *testing.T) {
	data := []int16{1, -2, 3, 4, 5, 6}
	x, err := New(data, 2, 3)
	require.NoError(t, err)
	x.Set(0, FloatScalar(Float64, -7.9))
	assert.Equal(t, "int16[2 3]", x.String())
	assert.Equal(t, int16(-7), data[0])
	assert.Equal(t, int64(-2), x.At(1).Int())
	assert.Equal(t, Float16, Vector(float16.Fromfloat32(1)).DType())

	_, err = Data[uint16](x)
	require.EqualError(t, err, "the tensor holds int16, not uint16")
}

func TestBadShapes(t *testing.T) {
	for _, shape := range [][]int{{5}, {}, {-2, -3}, {1 << 40, 1 << 40}, {0, 1 << 40, 1 << 40}} {
		_, err := New(make([]float32, 6), shape...)
		assert.ErrorIs(t, err, ErrShape, "%v", shape)
	}
}

func TestCasts(t *testing.T) {
	f64 := func(x float64) Scalar { return FloatScalar(Float64, x) }
	for _, c := range []struct {
		from Scalar
		to   DType
		bits uint64
	}{
		{f64(math.NaN()), Int32, 0},
		{f64(math.NaN()), Bool, 1},
		{f64(math.Inf(1)), Int64, math.MaxInt64},
		{f64(-1e30), Int64, 1 << 63},
		{f64(1e19), Uint64, 1e19},
		{f64(300.7), Uint8, 44},
		{f64(1 + 1.0/256), BFloat16, 0x3f80}, // A tie goes to even.
		{f64(1 + 3.0/256), BFloat16, 0x3f82},
		{f64(65520), Float16, 0x7c00},
		{IntScalar(Int8, -1), Uint32, math.MaxUint32},
		{IntScalar(Int32, 256), Bool, 1},
		{BitsScalar(Uint64, 1<<63), Float32, uint64(math.Float32bits(1 << 63))},
	} {
		assert.Equal(t, BitsScalar(c.to, c.bits), c.from.Cast(c.to), "%v to %v", c.from.Float(), c.to)
	}
}

func TestDataRefusesATensorThatIsNotThere(t *testing.T) {
	outputs := map[string]*Tensor{}
	_, err := Data[float32](outputs["misspelt"])
	assert.ErrorContains(t, err, "the tensor is nil")
}
