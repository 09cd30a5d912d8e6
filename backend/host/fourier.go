package host

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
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
		transform := lineTransform(n)
		line := make([]complex128, n)
		for block := range slices.Chunk(data, n*stride) {
			for start := range stride {
				for i := range line {
					line[i] = block[start+i*stride]
				}
				transform(line)
				for i, z := range line {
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

// lineTransform returns the forward transform of n elements, which takes time n log n.
func lineTransform(n int) func([]complex128) {
	if n&(n-1) == 0 {
		return radix2(n)
	}
	// Since 2jk = j² + k² - (k-j)², the transform is a convolution with a chirp (Bluestein's
	// method), and that can be padded to a power of two.
	m := 1 << bits.Len(uint(2*n-2))
	transform := radix2(m)
	chirp := make([]complex128, n)
	filter := make([]complex128, m)
	padded := make([]complex128, m)
	for j := range chirp {
		chirp[j] = cmplx.Rect(1, -math.Pi*float64(j*j%(2*n))/float64(n))
		filter[j], filter[(m-j)%m] = cmplx.Conj(chirp[j]), cmplx.Conj(chirp[j])
	}
	transform(filter)
	return func(x []complex128) {
		clear(padded)
		for j := range x {
			padded[j] = x[j] * chirp[j]
		}
		transform(padded)
		for j := range padded {
			padded[j] = cmplx.Conj(padded[j] * filter[j])
		}
		transform(padded)
		for j := range x {
			x[j] = cmplx.Conj(padded[j]) * chirp[j] / complex(float64(m), 0)
		}
	}
}

// radix2 returns the Cooley-Tukey transform of n elements, a power of two.
func radix2(n int) func([]complex128) {
	roots := make([]complex128, n/2)
	for k := range roots {
		roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	shift := bits.UintSize - bits.TrailingZeros(uint(n))
	return func(x []complex128) {
		for i := range x {
			if j := int(bits.Reverse(uint(i)) >> shift); i < j {
				x[i], x[j] = x[j], x[i]
			}
		}
		for half := 1; half < n; half *= 2 {
			for pair := range slices.Chunk(x, 2*half) {
				for k := range half {
					even := pair[k]
					odd := pair[k+half] * roots[k*(n/(2*half))]
					pair[k] = even + odd
					pair[k+half] = even - odd
				}
			}
		}
	}
}
