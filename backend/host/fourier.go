package host

import (
	"math/cmplx"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/fft"
)

// fourier transforms, in place, each dense array of the given shape in data.
func fourier(data []complex128, shape []int, inverse bool) {
	if len(data) == 0 {
		return
	}
	if inverse { // It is the conjugate of the transform of the conjugate.
		conjugate(data)
		defer conjugate(data)
	}
	stride := 1
	for _, n := range slices.Backward(shape) {
		plan := fft.New(n)
		line, spare := make([]complex128, fft.Room(n)), make([]complex128, fft.Room(n))
		for block := range slices.Chunk(data, n*stride) {
			for start := range stride {
				for i := range n {
					line[i] = block[start+i*stride]
				}
				for i, z := range plan.Transform(line, spare) {
					block[start+i*stride] = z
				}
			}
		}
		stride *= n
	}
}

func conjugate(data []complex128) {
	for i, z := range data {
		data[i] = cmplx.Conj(z)
	}
}
