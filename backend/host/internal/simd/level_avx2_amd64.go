//go:build !race

package simd

import (
	"golang.org/x/sys/cpu"

	"github.com/tenon/tenon/kernel"
)

func init() { registerLevel("avx2", 10, avx2Variants) }

// hasAVX2 reports whether the processor has AVX2 and FMA. Every processor that has those has F16C.
func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

func avx2Variants() []*Level {
	if !hasAVX2() {
		return nil
	}
	plain := avx2.level(movesAVX2, narrowAVX2, block).withWide(wideAVX2).With(
		floatsAVX2(),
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

// floatsAVX2 returns the microkernel for [Floats], which has leaner tiles for the commonest calls.
func floatsAVX2() *Microkernel {
	const leastRows, termMultiple = 20, 4 // So many rows make only tiles of the two greatest heights.
	m := avx2.microkernel(Floats, &avx2.gemm)
	m.Loop = func(a *GemmArgs) {
		tiles := &avx2.gemm
		inOnePanel := a.Cols == kernel.PanelWidth && a.B.Stride == 4*kernel.PanelWidth
		if inOnePanel && a.Segments == 1 && a.Depth%termMultiple == 0 && a.Rows >= leastRows {
			tiles = &panelTilesAVX2
		}
		tiles.multiply(a, avx2.logLanes)
	}
	return m
}
