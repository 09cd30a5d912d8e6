package fft

import "math"

// passes transforms x, whose length is that of the roots. It returns the buffer that holds the result,
// and then the other.
//
// Before a pass, x holds `count` interleaved sequences that have yet to be transformed. The pass splits
// each into as many as its radix. It takes one element from each of that many equal parts of x, transforms
// those few, and turns each result by a root of unity.
func (p *Plan) passes(x, spare []complex128) (result, other []complex128) {
	x, spare = x[:len(p.roots)], spare[:len(p.roots)]
	count := 1
	for _, radix := range p.radices {
		switch radix {
		case 2:
			passOfTwo(spare, x, p.roots, count)
		case 4:
			passOfFour(spare, x, p.roots, count)
		case 3:
			passOfThree(spare, x, p.roots, count)
		case 5:
			passOfFive(spare, x, p.roots, count)
		default:
			passOfPrime(spare, x, p.roots, count, radix)
		}
		x, spare = spare, x
		count *= radix
	}
	return x, spare
}

func passOfTwo(dst, src, roots []complex128, count int) {
	part := len(src) / 2
	for first := 0; first < part; first += count {
		w, out := roots[first], dst[2*first:]
		for i := range count {
			a, b := src[first+i], src[first+i+part]
			out[i], out[i+count] = a+b, (a-b)*w
		}
	}
}

func passOfFour(dst, src, roots []complex128, count int) {
	part := len(src) / 4
	for first := 0; first < part; first += count {
		out := dst[4*first:]
		w1, w2 := roots[first], roots[2*first]
		w3 := roots[3*first]
		for i := range count {
			a, c := src[first+i], src[first+i+2*part]
			b, d := src[first+i+part], src[first+i+3*part]
			out[i], out[i+2*count] = (a+c)+(b+d), ((a+c)-(b+d))*w2
			out[i+count], out[i+3*count] = ((a-c)+turned(b-d))*w1, ((a-c)-turned(b-d))*w3
		}
	}
}

func passOfThree(dst, src, roots []complex128, count int) {
	part, sin := len(src)/3, math.Sqrt(3)/2
	for first := 0; first < part; first += count {
		out := dst[3*first:]
		w1, w2 := roots[first], roots[2*first]
		for i := range count {
			a := src[first+i]
			b, c := src[first+i+part], src[first+i+2*part]
			even, odd := a-scaled(b+c, 0.5), turned(scaled(b-c, sin))
			out[i] = a + (b + c)
			out[i+count], out[i+2*count] = (even+odd)*w1, (even-odd)*w2
		}
	}
}

func passOfFive(dst, src, roots []complex128, count int) {
	part := len(src) / 5
	cos1, sin1 := real(roots[part]), -imag(roots[part])
	cos2, sin2 := real(roots[2*part]), -imag(roots[2*part])
	for first := 0; first < part; first += count {
		out := dst[5*first:]
		for i := range count {
			a := src[first+i]
			b, e := src[first+i+part], src[first+i+4*part]
			c, d := src[first+i+2*part], src[first+i+3*part]
			out[i] = a + (b + e) + (c + d)
			even, odd := a+scaled(b+e, cos1)+scaled(c+d, cos2), turned(scaled(b-e, sin1)+scaled(c-d, sin2))
			out[i+count], out[i+4*count] = (even+odd)*roots[first], (even-odd)*roots[4*first]
			even, odd = a+scaled(b+e, cos2)+scaled(c+d, cos1), turned(scaled(b-e, sin2)-scaled(c-d, sin1))
			out[i+2*count], out[i+3*count] = (even+odd)*roots[2*first], (even-odd)*roots[3*first]
		}
	}
}

// passOfPrime takes any odd radix. Elements j and radix - j meet conjugate roots, so it pairs them.
func passOfPrime(dst, src, roots []complex128, count, radix int) {
	part := len(src) / radix
	var sums, differences [greatestRadix/2 + 1]complex128
	for first := 0; first < part; first += count {
		for i := range count {
			in, out := src[first+i:], dst[radix*first+i:]
			out[0] = in[0]
			for j := 1; j <= radix/2; j++ {
				sums[j], differences[j] = in[j*part]+in[(radix-j)*part], in[j*part]-in[(radix-j)*part]
				out[0] += sums[j]
			}
			for k := 1; k <= radix/2; k++ {
				even, odd := in[0], complex128(0)
				for j := 1; j <= radix/2; j++ {
					w := roots[j*k%radix*part]
					even += scaled(sums[j], real(w))
					odd -= turned(scaled(differences[j], imag(w)))
				}
				out[k*count], out[(radix-k)*count] = (even+odd)*roots[k*first], (even-odd)*roots[(radix-k)*first]
			}
		}
	}
}
