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

// floatsAVX2 returns the microkernel for [Floats]. It has leaner tiles for the commonest calls, and lower
// ones for a panel and a half.
func floatsAVX2() *Microkernel {
	const leastRows, termMultiple = 20, 4 // So many rows make only tiles of the two greatest heights.
	const lowRows = 4
	m := avx2.microkernel(Floats, &avx2.gemm)
	m.LastStrip = kernel.PanelWidth * 3 / 2
	m.Loop = func(a *GemmArgs) {
		inOnePanel := a.Cols == kernel.PanelWidth && a.B.Stride == 4*kernel.PanelWidth
		switch {
		case inOnePanel && a.Segments == 1 && a.Padding == 0 && a.Depth%termMultiple == 0 && a.Rows >= leastRows:
			panelTilesAVX2.multiply(a, avx2.logLanes)
		case a.Cols > kernel.PanelWidth && a.Rows >= 2*generatedRows:
			lastTilesAVX2.multiplyIn(a, avx2.logLanes, (a.Rows+lowRows-1)/lowRows, lowRows)
		default:
			avx2.gemm.multiply(a, avx2.logLanes)
		}
	}
	return m
}
