// Package fft takes discrete Fourier transforms of any length n, in time n log n.
//
// A length whose prime factors are all small takes one pass for each factor, by Stockham's method. That
// alternates between two buffers, and so needs no reordering at the end. Any other length goes by
// Bluestein's method. Since 2jk = j² + k² - (k-j)², the transform is a convolution with the chirp
// exp(πi j²/n), and a convolution can be padded to a length that does have small factors.
//
// Every transform here is forward and unscaled. The inverse is the conjugate of the transform of the conjugate.
package fft

import (
	"math"
	"math/bits"
	"math/cmplx"
)

// A Plan holds the tables for one length. Any number of threads may use it at once.
type Plan struct {
	n       int
	radices []int        // The factors of the length that the passes take, which is n or a padded one.
	roots   []complex128 // The powers of the root of unity of that length.
	// These are nil unless the plan uses Bluestein's method. The filter is the transform of the chirp, scaled.
	conjugateChirp, filter []complex128
}

// greatestRadix is the greatest prime that a pass takes. The work of a pass grows with its radix.
const greatestRadix = 23

// factors returns the radices of n, or false if it has a prime factor that is too large.
func factors(n int) (radices []int, ok bool) {
	for _, radix := range []int{4, 2, 3, 5, 7, 11, 13, 17, 19, greatestRadix} {
		for ; n > 1 && n%radix == 0; n /= radix {
			radices = append(radices, radix)
		}
	}
	return radices, n <= 1
}

// Room returns the length of each of the two buffers that a transform of n elements needs. It is at most 3n.
func Room(n int) int {
	if _, ok := factors(n); ok {
		return n
	}
	padded := 1 << bits.Len(uint(2*n-2))
	if padded/4*3 >= 2*n-1 {
		return padded / 4 * 3
	}
	return padded
}

// root returns exp(-2πi k/n). It is exact at the quarters of the circle.
func root(k, n int) complex128 {
	quarters := 4 * k / n
	sin, cos := math.Sincos(math.Pi / 2 * float64(4*k-quarters*n) / float64(n))
	return [...]complex128{complex(cos, -sin), complex(-sin, -cos), complex(-cos, sin), complex(sin, cos)}[quarters]
}

// New returns the plan for a length.
func New(n int) *Plan {
	room := Room(n)
	p := &Plan{n: n, roots: make([]complex128, room)}
	p.radices, _ = factors(room)
	for k := range p.roots {
		p.roots[k] = root(k, room)
	}
	if room == n {
		return p
	}
	p.conjugateChirp = make([]complex128, n)
	chirp := make([]complex128, room)
	for j := range n {
		p.conjugateChirp[j] = root(j*j%(2*n), 2*n)
		chirp[j] = scaled(cmplx.Conj(p.conjugateChirp[j]), 1/float64(room))
		chirp[(room-j)%room] = chirp[j]
	}
	p.filter, _ = p.passes(chirp, make([]complex128, room))
	return p
}

// Transform takes the transform of the first n elements of x. Both buffers have the length that [Room]
// gives, and are overwritten. The result is the start of one of them.
func (p *Plan) Transform(x, spare []complex128) []complex128 {
	if p.filter == nil {
		x, _ = p.passes(x, spare)
		return x[:p.n]
	}
	for j, chirp := range p.conjugateChirp {
		x[j] *= chirp
	}
	clear(x[p.n:])
	x, spare = p.passes(x, spare)
	for k, filter := range p.filter {
		x[k] = cmplx.Conj(x[k] * filter)
	}
	x, _ = p.passes(x, spare)
	for k, chirp := range p.conjugateChirp {
		x[k] = cmplx.Conj(x[k]) * chirp
	}
	return x[:p.n]
}

// A RealPlan transforms a real signal of an even length n, at half the cost. It takes each pair of
// samples for one complex number, and then parts the transforms of the even and the odd samples.
type RealPlan struct {
	pairs *Plan
	roots []complex128 // The first half of those of n.
}

// NewReal returns the plan for a real signal of an even length, which is not 0.
func NewReal(n int) *RealPlan {
	p := &RealPlan{New(n / 2), make([]complex128, n/2)}
	for k := range p.roots {
		p.roots[k] = root(k, n)
	}
	return p
}

// Transform takes the pairs of samples at the start of x, and returns the frequencies from 0 to n/2. Each
// buffer has one element more than the room for n/2, and is overwritten. The result is the start of one of them.
func (p *RealPlan) Transform(x, spare []complex128) []complex128 {
	half := len(p.roots)
	z := p.pairs.Transform(x[:len(x)-1], spare[:len(spare)-1])[:half+1]
	z[half] = z[0]
	for k, root := range p.roots[:half/2+1] {
		mirrored := cmplx.Conj(z[half-k])
		even, odd := scaled(z[k]+mirrored, 0.5), root*turned(scaled(z[k]-mirrored, 0.5))
		z[k], z[half-k] = even+odd, cmplx.Conj(even-odd)
	}
	return z
}

func scaled(z complex128, by float64) complex128 { return complex(real(z)*by, imag(z)*by) }

// turned returns z times -i.
func turned(z complex128) complex128 { return complex(imag(z), -real(z)) }
