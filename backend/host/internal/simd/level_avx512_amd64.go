//go:build !race

package simd

import "golang.org/x/sys/cpu"

func init() { registerLevel("avx512", 20, avx512Variants) }

func avx512Variants() []*Level {
	// The narrow loops also need BW, which every processor that has DQ and VL has.
	if !hasAVX2() || !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL {
		return nil
	}
	widenedPairs := avx512.microkernel(Pairs, &pairsAVX512)
	plain := avx512.level(movesAVX2, narrowAVX512, 1).withWide(wideAVX512).With(
		columnsAVX2.microkernel(),
		avx512.microkernel(Halves, &halvesAVX512),
		widenedPairs,
		saturatingAVX512.microkernel(avx512.microkernel(Quads, &quadsAVX512)),
	).withBlocks(blocksAVX512, &roundedAVX512)
	var optional []*Microkernel
	if cpu.X86.HasAVX512BF16 {
		optional = append(optional, avx512.microkernel(Pairs, &pairsBF16AVX512))
	}
	if cpu.X86.HasAVX512VNNI {
		optional = append(optional, avx512.microkernel(Quads, &quadsVNNIAVX512))
	}
	extended := plain.With(optional...)
	if cpu.X86.HasAVX512VNNI {
		extended = extended.withBlocks(blocksAVX512, &roundedVNNIAVX512)
	}
	variants := []*Level{plain, extended}
	if cpu.X86.HasAMXBF16 { // Intel's cores that have AMX widen a pair faster than VDPBF16PS multiplies it.
		variants = append(variants, extended.With(widenedPairs))
	}
	return variants
}
