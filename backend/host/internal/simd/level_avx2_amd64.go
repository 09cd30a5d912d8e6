//go:build !race

package simd

import "golang.org/x/sys/cpu"

func init() { registerLevel("avx2", 10, avx2Variants) }

// hasAVX2 reports whether the processor has AVX2 and FMA. Every processor that has those has F16C.
func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

func avx2Variants() []*Level {
	if !hasAVX2() {
		return nil
	}
	plain := avx2.level(movesAVX2, narrowAVX2, block).withWide(wideAVX2).With(
		columnsAVX2.microkernel(),
		avx2.microkernel(Halves, &halvesAVX2),
		avx2.microkernel(Pairs, &pairsAVX2),
		saturatingAVX2.microkernel(avx2.microkernel(Quads, &quadsAVX2)),
	).withBlocks(blocksAVX2, &roundedAVX2)
	variants := []*Level{plain}
	if cpu.X86.HasAVXVNNI {
		variants = append(variants, plain.With(avx2.microkernel(Quads, &quadsVNNIAVX2)).withBlocks(blocksAVX2, &roundedVNNIAVX2))
	}
	return variants
}
