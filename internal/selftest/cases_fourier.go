package selftest

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// fourier returns a transform of two signals of length n, whose data has the given number of parts.
func fourier(f kernel.Fourier, d tensor.DType, n, parts int) spec {
	data, result := ints{2, n, parts}, ints{2, n, 2}
	if f.OneSided && f.Inverse {
		data[1], result[2] = n/2+1, 1
	} else if f.OneSided {
		result[1] = n/2 + 1
	}
	return call(f, d, result, of(d, data...)).summing(n + 1)
}

func fourierCases() []spec {
	forward, inverse := kernel.Fourier{}, kernel.Fourier{Inverse: true}
	spectrum, signal := kernel.Fourier{OneSided: true}, kernel.Fourier{OneSided: true, Inverse: true}
	return slices.Concat(fourier(forward, f32, 12, 2).inEveryStyle(), []spec{
		fourier(forward, f32, 1, 2), fourier(forward, f32, 40, 1), fourier(forward, f64, 29, 2), fourier(forward, f32, 0, 2),
		fourier(inverse, f32, 63, 2), fourier(inverse, f64, 6, 1),
		fourier(spectrum, f32, 320, 1), fourier(spectrum, f32, 62, 1), fourier(spectrum, f32, 9, 1), fourier(spectrum, f32, 8, 2),
		fourier(spectrum, f32, 0, 1),
		fourier(signal, f32, 32, 2), fourier(signal, f32, 7, 2), fourier(signal, f32, 2, 1),
	})
}
