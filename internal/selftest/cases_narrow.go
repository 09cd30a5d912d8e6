package selftest

import (
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// factorsIn gives a product or an attention factors of the dtype d, and leaves its sums in float32. An
// attention keeps its queries in float32 too. Whatever factors are float32 may be rounded.
func (s spec) factorsIn(d tensor.DType) spec {
	s.operands = slices.Clone(s.operands)
	first := 0
	switch f := s.family.(type) {
	case kernel.MatMul:
		f.RoundFactors = d == f32
		s.family = f
	case kernel.Conv:
		f.RoundFactors = d == f32
		s.family = f
	case kernel.Attention:
		f.RoundFactors = true
		s.family = f
		first = 1
	}
	s.operands[first].dtype, s.operands[first+1].dtype = d, d
	if s.operands[0].dtype != f32 {
		return s
	}
	s.roundedTo = d
	if d == f32 {
		s.roundedTo = f16 // TF32 has the same precision.
	}
	return s.noted("with rounded factors")
}

// narrowCases are those that a device may give to its units for matrices. Their rows are multiples of
// 16 bytes, as those of real models are.
func narrowCases() []spec {
	var specs []spec
	causal := func(i, j int) bool { return j > i }
	for _, d := range []tensor.DType{f16, bf16, f32} {
		byTransposed := call(kernel.MatMul{}, f32, ints{24, 40}, of(f32, 24, 136), of(f32, 136, 40).laid(transposed)).summing(136)
		specs = append(specs,
			byTransposed.noted("by transposed").biased().residual().factorsIn(d),
			matMul(f32, kernel.Panels, 20, 264, 40).biased().factorsIn(d),
			conv(of(f32, 1, 4, 5, 32), same3, 1, 24, kernel.Panels).biased().factorsIn(d),
			attention(f32, 17, 70, 32, 32).masked(true, "causal", causal).factorsIn(d))
	}
	for _, d := range []tensor.DType{f16, bf16} {
		specs = append(specs,
			matMul(d, kernel.Unpacked, 24, 40, 16).biased().relu(),
			attention(d, 17, 70, 32, 32).masked(true, "causal", causal))
	}
	return specs
}
