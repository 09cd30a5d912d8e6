//go:build !race

package simd

import "golang.org/x/sys/cpu"

// narrowChoices returns what a level can use on this processor, from the slowest.
func narrowChoices(level string) []Narrow {
	var choices []Narrow
	switch level {
	case "avx2":
		choices = append(choices, avx2.narrow(pairsAVX2, quadsAVX2, halvesAVX2, narrowAVX2, block))
		if cpu.X86.HasAVXVNNI {
			choices = append(choices, avx2.narrow(pairsAVX2, quadsVNNIAVX2, halvesAVX2, narrowAVX2, block))
		}
	case "avx512": // Every processor that has DQ and VL has BW.
		pairs, quads := pairsAVX512, quadsAVX512
		choices = append(choices, avx512.narrow(pairs, quads, halvesAVX512, narrowAVX512, 1))
		if cpu.X86.HasAVX512BF16 {
			pairs = pairsBF16AVX512
		}
		if cpu.X86.HasAVX512VNNI {
			quads = quadsVNNIAVX512
		}
		choices = append(choices, avx512.narrow(pairs, quads, halvesAVX512, narrowAVX512, 1))
		if cpu.X86.HasAMXBF16 { // Intel's cores that have AMX widen a pair faster than VDPBF16PS multiplies it.
			choices = append(choices, avx512.narrow(pairsAVX512, quads, halvesAVX512, narrowAVX512, 1))
		}
	}
	return choices
}
