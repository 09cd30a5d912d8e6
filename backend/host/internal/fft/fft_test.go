package fft

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func requireTransform(t *testing.T, signal, got []complex128) {
	n := len(signal)
	for k := range got {
		var want complex128
		for j, x := range signal {
			want += x * cmplx.Rect(1, -2*math.Pi*float64(j*k%n)/float64(n))
		}
		require.InDelta(t, 0, cmplx.Abs(got[k]-want), 1e-12, "frequency %d of %d", k, n)
	}
}

func TestEveryShortLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 130 {
		room := Room(n)
		require.LessOrEqual(t, room, 3*n)
		signal, x := make([]complex128, n), make([]complex128, room)
		for i := range signal {
			signal[i] = complex(random.NormFloat64(), random.NormFloat64())
		}
		copy(x, signal)
		got := New(n).Transform(x, make([]complex128, room))
		require.Len(t, got, n)
		requireTransform(t, signal, got)
		if n == 0 {
			continue
		}

		var samples []complex128
		for _, pair := range signal {
			samples = append(samples, complex(real(pair), 0), complex(imag(pair), 0))
		}
		x = make([]complex128, room+1)
		copy(x, signal)
		got = NewReal(2*n).Transform(x, make([]complex128, room+1))
		require.Len(t, got, n+1)
		requireTransform(t, samples, got)
	}
}
