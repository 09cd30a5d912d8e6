package backendtest

import (
	"errors"
	"io"
	"math"
	"math/cmplx"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/provider"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

var providedDTypes = []tensor.DType{tensor.Float32, tensor.Float64}

func provided[P io.Closer](f *fixture, r *provider.Registry[P]) P {
	p, err := r.Open(f.device)
	if errors.Is(err, errors.ErrUnsupported) {
		f.Skip(err)
	}
	f.ok(err)
	f.Cleanup(func() { f.ok(p.Close()) })
	return p
}

func (f *fixture) numbers(d tensor.DType, values ...float64) backend.Buffer {
	data := make([]byte, len(values)*d.Size())
	for i, v := range values {
		tensor.FloatScalar(d, v).Store(data[i*d.Size():])
	}
	return f.holding(data)
}

func (f *fixture) readNumbers(d tensor.DType, b backend.Buffer) []float64 {
	var values []float64
	for element := range slices.Chunk(f.read(b), d.Size()) {
		values = append(values, tensor.LoadScalar(d, element).Float())
	}
	return values
}

func testBLAS(f *fixture) {
	blas := provided(f, provider.BLASes)
	s := f.stream()
	nan := math.NaN()
	for _, d := range providedDTypes {
		g := provider.Gemm{
			DType: d, Batch: 2, M: 2, N: 2, K: 3, Alpha: 2,
			A: provider.Matrix{Data: f.numbers(d, 1, 2, 3, 4, 5, 6, 0, 0, 1, 1, 0, 0), Leading: 3, BatchStride: 6},
			B: provider.Matrix{Data: f.numbers(d, 1, 0, 1, nan, 0, 10, 0), ColumnMajor: true, Leading: 4},
			C: provider.Matrix{Data: f.numbers(d, slices.Repeat([]float64{nan}, 8)...), Leading: 2, BatchStride: 4},
		}
		f.ok(blas.Gemm(s, g), s.Wait())
		assert.Equal(f, []float64{8, 40, 20, 100, 2, 0, 2, 0}, f.readNumbers(d, g.C.Data))

		g.Batch = 1
		g.Alpha = 1
		g.Beta = 0.5
		g.C.ColumnMajor = true
		f.ok(blas.Gemm(s, g), s.Wait())
		assert.Equal(f, []float64{8, 30, 30, 100, 2, 0, 2, 0}, f.readNumbers(d, g.C.Data))

		g.Batch = 3
		f.refused(backend.ErrBounds, blas.Gemm(s, g))
		g.Batch, g.A.Leading = 1, 2
		require.Error(f, blas.Gemm(s, g))
	}
}

func testFFT(f *fixture) {
	fft := provided(f, provider.FFTs)
	s := f.stream()
	for i, shape := range [][]int{{1}, {16}, {17}, {12}, {3, 4}, {2, 5, 3}} {
		t := provider.Transform{DType: providedDTypes[i%2], Batch: 2, Shape: shape, Inverse: i%3 == 2}
		parts := make([]float64, 2*t.Batch*kernel.Dense(shape...).Len())
		for j, b := range noise(len(parts)) {
			parts[j] = float64(b)/128 - 1
		}
		src := f.numbers(t.DType, parts...)
		dst := f.alloc(src.Len())
		f.ok(fft.Transform(s, t, dst, src), fft.Transform(s, t, src, src), s.Wait())
		assert.InDeltaSlice(f, directTransform(t, parts), f.readNumbers(t.DType, dst), 1e-4, "%+v", t)
		assert.InDeltaSlice(f, directTransform(t, parts), f.readNumbers(t.DType, src), 1e-4, "%+v in place", t)
		f.refused(backend.ErrBounds, fft.Transform(s, t, dst, f.sub(src, 0, 8)))
	}
}

// directTransform follows the definition.
func directTransform(t provider.Transform, parts []float64) []float64 {
	l := kernel.Dense(t.Shape...)
	turn := -2 * math.Pi
	if t.Inverse {
		turn = -turn
	}
	var result []float64
	for x := range slices.Chunk(parts, 2*l.Len()) {
		for k := range l.Len() {
			var sum complex128
			for j := range l.Len() {
				var turns float64
				for axis, n := range l.Shape {
					turns += float64((j/l.Strides[axis]%n)*(k/l.Strides[axis]%n)) / float64(n)
				}
				sum += complex(x[2*j], x[2*j+1]) * cmplx.Rect(1, turn*turns)
			}
			result = append(result, real(sum), imag(sum))
		}
	}
	return result
}

func testRNG(f *fixture) {
	const n = 10_000
	rng := provided(f, provider.RNGs)
	s := f.stream()
	sample := func(d provider.Distribution) []float64 {
		b := f.alloc(n * d.DType.Size())
		f.ok(rng.Fill(s, d, b), s.Wait())
		return f.readNumbers(d.DType, b)
	}
	moments := func(values []float64, mean, deviation float64) {
		var sum, squares float64
		for _, v := range values {
			sum, squares = sum+v, squares+(v-mean)*(v-mean)
		}
		assert.InDelta(f, mean, sum/n, 0.05*deviation) // Five standard errors.
		assert.InDelta(f, deviation, math.Sqrt(squares/n), 0.05*deviation)
	}
	for _, d := range providedDTypes {
		uniform := provider.Distribution{DType: d}
		f.ok(rng.Seed(7))
		first := sample(uniform)
		moments(first, 0.5, math.Sqrt(1.0/12))
		assert.GreaterOrEqual(f, slices.Min(first), 0.0)
		assert.Less(f, slices.Max(first), 1.0)
		assert.False(f, slices.Equal(first, sample(uniform)), "the next fill is the same")
		moments(sample(provider.Distribution{DType: d, Normal: true, Mean: 3, Deviation: 2}), 3, 2)
		f.ok(rng.Seed(8))
		assert.False(f, slices.Equal(first, sample(uniform)), "another seed gives the same")
		f.ok(rng.Seed(7))
		assert.True(f, slices.Equal(first, sample(uniform)), "the same seed gives something else")
		f.refused(backend.ErrAlignment, rng.Fill(s, uniform, f.alloc(3)))
	}
}
