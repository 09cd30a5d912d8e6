package gen

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Fourier]{Bind: (*planner).fourier, Scratch: fourierScratch})
}

// fourierScratch has room for two copies of every signal in complex128, between which the passes alternate.
func fourierScratch(f kernel.Fourier, operands []types.Shape, result types.Shape) types.Dim {
	signals := operands[0]
	if f.Inverse {
		signals = result
	}
	return signals[:len(signals)-1].Len().Mul(types.Int(2 * 2 * tensor.Float64.Size()))
}

// radices returns factors of n, each of which is a prime or is at most 16.
func radices(n int) []int {
	const greatestComposite = 16
	factors := []int{1}
	for prime := 2; n > 1; prime++ {
		if prime*prime > n {
			prime = n
		}
		for ; n%prime == 0; n /= prime {
			if last := &factors[len(factors)-1]; *last == 1 || *last*prime <= greatestComposite {
				*last *= prime
			} else {
				factors = append(factors, prime)
			}
		}
	}
	return factors
}

// fourier launches a pass of Stockham's method for each radix.
func (p *planner) fourier(f kernel.Fourier) {
	from, result := p.operand(0), p.result()
	axis := len(from.Shape) - 2
	signals := span(from.Layout, 0, axis).len()
	n := max(from.Shape[axis], result.Shape[axis])
	passes := radices(n)
	var buffers [2]array
	for i := range min(len(passes)-1, len(buffers)) {
		buffers[i] = p.temporary(from.dtype, signals, n, 2)
	}
	count := 1
	for i, radix := range passes {
		isLast := i == len(passes)-1
		to := buffers[i%2]
		if isLast {
			to = result
		}
		s := p.begin("fourier", eachThreads)
		s.printf("typedef %v value_t;", from.dtype)
		s.flag("INVERSE", f.Inverse)
		s.flag("SCALES", f.Inverse && isLast)
		s.flag("MIRRORED", f.Inverse && f.OneSided)
		for j, a := range []array{from, to} {
			name, last := []string{"x", "out"}[j], len(a.Shape)-1
			s.view(name, a, 1, span(a.Layout, 0, last-1), pick(a.Layout, last-1), pick(a.Layout, last))
			s.flag(name+"_is_complex", a.Shape[last] == 2)
		}
		outputs := to.Shape[len(to.Shape)-2]
		s.param("total", signals*outputs)
		s.divisor("outputs", outputs)
		s.param("inputs", from.Shape[len(from.Shape)-2])
		s.param("n", n)
		s.param("radix", radix)
		s.param("count", count)
		s.end(ceilDiv(signals*outputs, eachThreads), "fourier")
		from = to
		count *= radix
	}
}
